//! Groups effects into causes, lets the first rule that shows a cause report it, and turns causes into findings.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::effect::{About, Effect};
use crate::error::Error;
use crate::finding::{Finding, Location, Related, Severity};
use crate::rules::Rule;

/// The effects that one mistake has.
pub struct Cause {
    pub rule: &'static Rule,
    pub severity: Severity,
    /// The effect that speaks for them all. Its location is the finding's.
    pub lead: Effect,
    /// All of them, the lead's original included.
    pub effects: Vec<Effect>,
}

/// How much a place is the change's to answer for. The last is the best to point at.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Authorship {
    InSubmodule,
    Untouched,
    TouchedLine,
    WroteWord,
}

pub(crate) fn group(
    rule: &'static Rule,
    severity: Severity,
    effects: Vec<Effect>,
    authorship: &mut dyn FnMut(&Location) -> Result<Authorship, Error>,
) -> Result<Vec<Cause>, Error> {
    let mut groups: BTreeMap<String, Vec<Effect>> = BTreeMap::new();
    for effect in effects {
        groups.entry(effect.cause.clone()).or_default().push(effect);
    }
    let mut causes = Vec::new();
    for effects in groups.into_values() {
        let mut candidates = Vec::new();
        for (index, effect) in effects.iter().enumerate() {
            for (order, place) in [&effect.location].into_iter().chain(&effect.suspects).enumerate() {
                let weight = Reverse(effect.at_most.unwrap_or(Severity::Error));
                let authorship = authorship(place)?;
                if order == 0 || authorship > Authorship::Untouched {
                    candidates.push((Reverse(authorship), weight, order, effect.rank, index, place));
                }
            }
        }
        let Some((.., index, place)) = candidates.into_iter().min() else { continue };
        let lead = Effect { location: place.clone(), ..effects[index].clone() };
        let severity = effects.iter().map(|effect| effect.at_most.unwrap_or(severity).min(severity)).max();
        causes.push(Cause { rule, severity: severity.unwrap_or(Severity::Note), lead, effects });
    }
    Ok(causes)
}

/// Drops each cause that an earlier rule's cause explains, and those of the rules that are only consulted.
/// `causes` must be in order of precedence.
pub(crate) fn by_precedence(causes: Vec<Cause>, is_reported: impl Fn(&Rule) -> bool) -> Vec<Cause> {
    let mut kept: Vec<Cause> = Vec::new();
    let mut at_place: FxHashMap<(String, u32), usize> = FxHashMap::default();
    let mut symptoms: FxHashMap<(String, About), Vec<usize>> = FxHashMap::default();
    for cause in causes {
        let lead = &cause.lead;
        let place = (lead.location.path.clone(), lead.location.start);
        let lines = lead.places().map(|place| About::Line(place.path.clone(), place.line));
        let abouts = [About::Anything, About::Target(lead.target.clone()), About::Subject(lead.subject.clone())];
        let named = abouts.into_iter().chain(lines).filter_map(|about| symptoms.get(&(cause.rule.id.into(), about)));
        let overlaps =
            |&&index: &&usize| kept[index].configurations().any(|name| cause.configurations().any(|c| c == name));
        let same_place = at_place.get(&place).filter(|&&index| kept[index].rule.id != cause.rule.id);
        if let Some(&index) = same_place.or(named.flatten().find(overlaps)) {
            let passed_on = lead.passes_on.map_or(Severity::Note, |most| most.min(cause.severity));
            if passed_on > kept[index].severity {
                kept[index].severity = passed_on;
                kept[index].lead.related.push((lead.location.clone(), lead.message.clone()));
            }
        } else if is_reported(cause.rule) {
            at_place.entry(place).or_insert(kept.len());
            for symptom in cause.effects.iter().flat_map(|effect| &effect.explains) {
                symptoms.entry((symptom.rule.clone(), symptom.about.clone())).or_default().push(kept.len());
            }
            kept.push(cause);
        }
    }
    kept
}

impl Cause {
    /// The configurations in which it has an effect. A name may come more than once.
    pub fn configurations(&self) -> impl Iterator<Item = &str> {
        self.effects.iter().flat_map(|effect| &effect.configurations).map(String::as_str)
    }

    /// `order` has the name of every configuration.
    pub(crate) fn to_finding(&self, order: &[&str]) -> Finding {
        let lead = self.lead.clone();
        let others = self.effects.iter().map(|effect| &effect.target).filter(|target| **target != lead.target);
        let mut affected: Vec<String> = others.cloned().collect();
        affected.sort_unstable();
        affected.dedup();
        let configurations = order.iter().filter(|name| self.configurations().any(|other| other == **name));
        let identity = [self.rule.id, &lead.cause].join("\n");
        Finding {
            rule: self.rule.id.to_owned(),
            severity: self.severity,
            fingerprint: format!("{:016x}", xxhash_rust::xxh3::xxh3_64(identity.as_bytes())),
            message: lead.message,
            help: lead.help,
            target: lead.target,
            subject: lead.subject,
            affected,
            configurations: configurations.map(|name| (*name).to_owned()).collect(),
            location: lead.location,
            related: lead.related.into_iter().map(|(location, message)| Related { location, message }).collect(),
            chains: lead.chains,
            inherited: false,
            fix: None,
        }
    }
}
