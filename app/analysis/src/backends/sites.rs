//! Sites: the functions, enums and lists in which many backends have an entry.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use cmedic_tree::path;

use super::outline::{Kind, Mention, Otherwise, Outline, Role, Scope};
use super::roster::{Family, Member, Roster};

/// The fewest backends from which anything is learnt.
pub(super) const QUORUM: usize = 3;

/// Backends, by their positions in the roster.
pub(super) type Backends = BTreeSet<usize>;

#[derive(Clone)]
pub(super) struct Site {
    pub path: String,
    /// The function, enum or variable, or else the file with what it lists.
    pub name: String,
    pub bytes: Range<usize>,
    pub family: Family,
    /// Each with its word as the family has it.
    pub entries: Vec<Mention>,
    /// The words of the entries, and those that it tests for or leaves to a helper.
    pub handled: BTreeSet<String>,
    pub backends: Backends,
    /// The other families that its entries lead to, as a switch from architectures to machines does.
    pub yields: BTreeSet<Family>,
    /// It is two lists, and a backend belongs in one of them.
    pub is_choice: bool,
    pub otherwise: Otherwise,
}

impl Site {
    pub fn role(&self) -> Role {
        self.entries[0].role
    }

    pub fn entries_of<'a>(&'a self, member: &'a Member) -> impl Iterator<Item = &'a Mention> {
        let keys = member.keys(&self.family);
        self.entries.iter().filter(|entry| keys.contains(&entry.word))
    }

    pub fn lacks<'a>(&'a self, member: &'a Member) -> impl Iterator<Item = &'a String> {
        member.keys(&self.family).difference(&self.handled)
    }
}

type Groups = BTreeMap<(Family, Role), Vec<Mention>>;

/// The sites of a file, or `None` if it has more than `most`.
pub(super) fn find(roster: &Roster, path: &str, outline: &Outline, most: usize) -> Option<Vec<Site>> {
    let sites = outline.iter().flat_map(|scope| in_scope(roster, path, outline, scope));
    let mut sites: Vec<Site> = sites.take(most + 1).collect();
    if sites.len() > most {
        return None;
    }
    join_choices(roster, &mut sites);
    sites.sort_by_key(|site| site.bytes.start);
    Some(sites)
}

fn owners<'a>(roster: &Roster, family: &Family, words: impl IntoIterator<Item = &'a String>) -> Backends {
    let words: BTreeSet<&String> = words.into_iter().collect();
    let is_there = |&index: &usize| roster.members[index].keys(family).iter().any(|key| words.contains(key));
    (0..roster.members.len()).filter(is_there).collect()
}

fn groups(roster: &Roster, path: &str, scope: &Scope) -> Groups {
    let mut groups = Groups::new();
    for mention in &scope.mentions {
        if let Some((family, word)) = roster.key(path, mention) {
            groups.entry((family, mention.role)).or_default().push(Mention { word, ..mention.clone() });
        }
    }
    groups
}

/// A function is one site, keyed by what it switches on. What stands in no function makes one for each family.
fn in_scope(roster: &Roster, path: &str, outline: &Outline, scope: &Scope) -> Vec<Site> {
    if scope.mentions.len() < QUORUM {
        return Vec::new();
    }
    let own = groups(roster, path, scope);
    let count = |family: &Family, entries: &[Mention]| owners(roster, family, entries.iter().map(|e| &e.word)).len();
    let mut lists: Vec<_> =
        own.iter().map(|((family, role), entries)| (count(family, entries), family, *role)).collect();
    lists.retain(|&(count, _, role)| count >= QUORUM && role != Role::Test);
    lists.sort_by_key(|&(count, _, role)| std::cmp::Reverse(if role == Role::Value { count } else { count * 2 }));

    let site = |&(_, family, role): &(usize, &Family, Role)| {
        let entries = own[&(family.clone(), role)].clone();
        let mut handled: BTreeSet<String> = entries.iter().map(|entry| entry.word.clone()).collect();
        let words = |groups: &Groups, role| groups.get(&(family.clone(), role)).cloned().unwrap_or_default();
        if role == Role::Label {
            handled.extend(words(&own, Role::Test).into_iter().map(|test| test.word));
        } else if role == Role::Value {
            for helper in outline.iter().filter(|other| scope.calls.contains(&other.name)) {
                let values = words(&groups(roster, path, helper), Role::Value);
                // A helper that lists many backends is a site of its own.
                if count(family, &values) < QUORUM {
                    handled.extend(values.into_iter().map(|value| value.word));
                }
            }
        }
        let (name, bytes, yields) = match scope.name.as_str() {
            "" => (title(path, family), entries[0].bytes.clone(), BTreeSet::new()),
            name => {
                let others = lists.iter().filter(|list| list.1 != family && list.0 * 2 >= count(family, &entries));
                (name.to_owned(), scope.bytes.clone(), others.map(|list| list.1.clone()).collect())
            }
        };
        let (path, backends, otherwise) = (path.to_owned(), owners(roster, family, &handled), scope.otherwise);
        Site {
            path,
            name,
            bytes,
            family: family.clone(),
            entries,
            handled,
            backends,
            yields,
            is_choice: false,
            otherwise,
        }
    };
    let mut seen = BTreeSet::new();
    let wanted = lists.iter().filter(|list| seen.insert(list.1));
    wanted.take(if scope.name.is_empty() { usize::MAX } else { 1 }).map(site).collect()
}

fn title(path: &str, family: &Family) -> String {
    let what = match family.kind {
        Kind::Architecture => "architectures",
        Kind::Machine => "EM_*",
        Kind::Type => "value types",
        Kind::Prefix => "intrinsic headers",
        Kind::Name => "backends",
        Kind::File => &format!("{}/*.{}", path::file_name(family.directory()), family.extension()),
    };
    match path::file_name(path) {
        name @ "CMakeLists.txt" => format!("{}/{name} ({what})", path::file_name(path::parent(path))),
        name => format!("{name} ({what})"),
    }
}

/// Two lists that share no word, leave out hardly any backend and fail for the rest are one choice, as of a byte order.
fn join_choices(roster: &Roster, sites: &mut Vec<Site>) {
    let completes = |a: &Site, b: &Site| {
        let owned = |word: &String| roster.members.iter().any(|member| member.keys(&a.family).contains(word));
        ([a.otherwise, b.otherwise] == [Otherwise::Fails; 2] && a.family == b.family)
            && a.backends.union(&b.backends).count() * 10 >= roster.members.len() * 8
            && !a.handled.intersection(&b.handled).any(owned)
    };
    let mut first = 0;
    while first < sites.len() {
        if let Some(second) = (first + 1..sites.len()).find(|&other| completes(&sites[first], &sites[other])) {
            let (other, site) = (sites.remove(second), &mut sites[first]);
            site.name = format!("{} or {}", site.name, other.name);
            site.entries.extend(other.entries);
            site.handled.extend(other.handled);
            site.backends.extend(other.backends);
            site.is_choice = true;
        }
        first += 1;
    }
}
