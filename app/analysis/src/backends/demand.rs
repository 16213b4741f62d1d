//! Which backends a site is meant to have, judged by those that it does have.

use std::collections::BTreeSet;

use cmedic_tree::path;

use super::outline::{Kind, Otherwise, Role};
use super::roster::{Family, Member, Roster};
use super::sites::{Backends, QUORUM, Site};

/// Backends that are alike in a way that matters to a site.
#[derive(Clone)]
pub(super) struct Cohort {
    pub backends: Backends,
    /// Goes after "backends".
    pub description: String,
}

pub(super) struct Demand {
    pub cohort: Cohort,
    /// A backend needs an entry for each of its words, and not just for one of them.
    pub every_word: bool,
}

/// `None` for a site that only some backends need.
pub(super) fn demand(roster: &Roster, sites: &[Site], site: &Site) -> Option<Demand> {
    // A backend that no CMake list has is experimental, which is an omission only where those have a list too.
    if site.family.kind == Kind::Name && site.otherwise == Otherwise::Fails && !site.is_choice {
        return None;
    }
    // A fork with several backends of its own can lack them all at once, but only a site that is plainly for every
    // backend can be told from one that is for most.
    let is_for_all = site.family.kind == Kind::Name || takes_strangers(roster, site);
    let fits = |cohort: &Cohort| {
        let (present, absent) =
            (cohort.backends.intersection(&site.backends).count(), cohort.backends.difference(&site.backends).count());
        present >= QUORUM && absent <= (present / if is_for_all { 2 } else { 10 }).max(1)
    };
    let distance = |cohort: &Cohort| match cohort.backends.len() == roster.members.len() {
        true => 0,
        false => cohort.backends.symmetric_difference(&site.backends).count(),
    };
    let cohorts = cohorts(roster, sites, site).into_iter().filter(fits);
    let cohort = cohorts.min_by_key(|cohort| (distance(cohort), std::cmp::Reverse(cohort.backends.len())))?;
    Some(Demand { every_word: is_for_all || is_table(roster, site) || is_thorough(roster, site), cohort })
}

fn cohorts(roster: &Roster, sites: &[Site], site: &Site) -> Vec<Cohort> {
    let those = |description: String, is_one: &dyn Fn(&Member) -> bool| Cohort {
        backends: (0..roster.members.len()).filter(|&index| is_one(&roster.members[index])).collect(),
        description,
    };
    let having = |family: &Family| those(describe(family), &|member| !member.keys(family).is_empty());
    let is_keyed = matches!(site.family.kind, Kind::Architecture | Kind::Machine);
    // Where most backends were deleted, the few that are left agree on many things by chance.
    if is_keyed && is_stripped(roster) {
        let is_demanded = is_table(roster, site) && site.otherwise != Otherwise::FallsBack;
        return Vec::from_iter(is_demanded.then(|| having(&site.family)));
    }
    if returns_prefixes(roster, site) {
        return vec![having(&Family::of(Kind::Prefix))];
    }
    let mut cohorts = Vec::new();
    if site.otherwise != Otherwise::FallsBack && (site.family.kind != Kind::Type || takes_every_type(roster, site)) {
        cohorts.push(having(&site.family));
    }
    cohorts.extend(site.yields.iter().filter(|family| family.kind == Kind::File).map(having));
    if site.yields.iter().chain([&site.family]).any(|family| family.kind == Kind::Machine) {
        cohorts.push(those(" that write ELF objects".into(), &|member| !member.machines.is_empty()));
    }
    let dispatches = is_keyed && site.role() == Role::Label;
    for other in sites.iter().filter(|other| dispatches && path::parent(&other.path) == path::parent(&site.path)) {
        let is_near = |cohort: &Cohort| site.backends.difference(&cohort.backends).count() <= site.backends.len() / 10;
        let cohort = match other.family.kind {
            Kind::File if path::parent(other.family.directory()) == path::parent(&site.path) => having(&other.family),
            _ if feeds(site, other) || feeds(other, site) => {
                Cohort { backends: other.backends.clone(), description: format!(" in `{}`", other.name) }
            }
            _ => continue,
        };
        cohorts.extend(Some(cohort).filter(is_near));
    }
    cohorts
}

fn describe(family: &Family) -> String {
    match family.kind {
        Kind::Architecture | Kind::Name => String::new(),
        Kind::Machine => " with an ELF machine".into(),
        Kind::Type => " with a value type of their own".into(),
        Kind::Prefix => " with intrinsics".into(),
        Kind::File => format!(" with a file in `{}`", family.directory()),
    }
}

/// Whether one switch produces what the other takes in, which makes them a pair.
fn feeds(producer: &Site, consumer: &Site) -> bool {
    producer.role() == Role::Label && consumer.role() == Role::Label && producer.yields.contains(&consumer.family)
}

/// Whether it gives each backend's intrinsic prefix, even where that is not the name of an architecture.
fn returns_prefixes(roster: &Roster, site: &Site) -> bool {
    let answers = |member: &Member| -> Option<bool> {
        let prefixes = member.words(Kind::Prefix);
        let mut glosses = site.entries_of(member).filter_map(|entry| entry.gloss.as_ref()).peekable();
        (!prefixes.is_empty() && glosses.peek().is_some()).then(|| glosses.all(|gloss| prefixes.contains(gloss)))
    };
    let answers: Vec<bool> = roster.members.iter().filter_map(answers).collect();
    let agreeing = answers.iter().filter(|&&agrees| agrees).count();
    site.role() == Role::Label && agreeing >= QUORUM && agreeing * 10 >= answers.len() * 8
}

/// So few backends have value types that a site counts only if all but one of them have every type there.
fn takes_every_type(roster: &Roster, site: &Site) -> bool {
    site.role() != Role::Value
        && roster.members.iter().filter(|member| site.lacks(member).next().is_some()).count() <= 1
}

fn owned<'a>(roster: &'a Roster, family: &Family) -> BTreeSet<&'a String> {
    roster.members.iter().flat_map(|member| member.keys(family)).collect()
}

fn is_stripped(roster: &Roster) -> bool {
    let family = Family::of(Kind::Architecture);
    roster.declared.get(&family).is_some_and(|declared| owned(roster, &family).len() * 3 < declared.len() * 2)
}

/// Whether it lists even the architectures or machines that have no backend.
fn takes_strangers(roster: &Roster, site: &Site) -> bool {
    let owned = owned(roster, &site.family);
    let strangers = roster.declared.get(&site.family).into_iter().flatten().filter(|word| !owned.contains(word));
    let (listed, absent): (Vec<&String>, Vec<&String>) = strangers.partition(|word| site.handled.contains(*word));
    // A list for one byte order has most architectures, while nothing but a table of names has most machines.
    let slack = listed.len() / if site.family.kind == Kind::Machine { 3 } else { 20 };
    listed.len() >= QUORUM && absent.len() <= slack
}

/// Whether it has nearly every word of its family, those of no backend included.
fn is_table(roster: &Roster, site: &Site) -> bool {
    let mut words = owned(roster, &site.family);
    if site.family.kind != Kind::Type {
        words.extend(roster.declared.get(&site.family).into_iter().flatten());
    }
    let absent = words.iter().filter(|word| !site.handled.contains(**word)).count();
    absent <= (words.len() / 10).max(2)
}

/// Whether the backends that have several words have all of them here, but for one backend at most.
fn is_thorough(roster: &Roster, site: &Site) -> bool {
    let members = site.backends.iter().map(|&index| &roster.members[index]);
    let several = members.filter(|member| member.keys(&site.family).len() > 1);
    let (whole, partial): (Vec<&Member>, Vec<&Member>) =
        several.partition(|member| site.lacks(member).next().is_none());
    whole.len() > QUORUM * 2 && partial.len() <= 1
}
