//! The backends of a tree, and the words by which common code knows each of them.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use cmedic_cxx::Tokens;
use cmedic_tree::{Tree, path};
use memchr::memmem;

use super::inputs;
use super::outline::{Kind, Mention, Outline, Role};
use crate::error::Error;

/// Far more than any fork has. Comparing backends with each other costs more than reading them.
const MAX_BACKENDS: usize = 256;

/// A set of words of which each stands for one backend.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Family {
    pub kind: Kind,
    /// For files: their directory and their extension.
    files: Option<(String, String)>,
}

impl Family {
    pub fn of(kind: Kind) -> Self {
        Self { kind, files: None }
    }

    pub fn directory(&self) -> &str {
        self.files.as_ref().map_or("", |(directory, _)| directory)
    }

    pub fn extension(&self) -> &str {
        self.files.as_ref().map_or("", |(_, extension)| extension)
    }
}

/// Where a word was written.
#[derive(Clone)]
pub(super) struct Claim {
    pub path: String,
    pub word: String,
    pub bytes: Range<usize>,
}

#[derive(Default)]
pub(super) struct Member {
    pub name: String,
    pub directory: String,
    /// Where it registers its architectures.
    pub registrations: Vec<Claim>,
    /// The machines that its object writer names.
    pub machines: Vec<Claim>,
    /// What files and types may be named after, in lower case.
    pub aliases: BTreeSet<String>,
    keys: BTreeMap<Family, BTreeSet<String>>,
}

impl Member {
    /// Its words in a family.
    pub fn keys(&self, family: &Family) -> &BTreeSet<String> {
        static NONE: BTreeSet<String> = BTreeSet::new();
        self.keys.get(family).unwrap_or(&NONE)
    }

    pub fn words(&self, kind: Kind) -> &BTreeSet<String> {
        self.keys(&Family::of(kind))
    }

    fn add(&mut self, family: Family, word: &str) {
        self.keys.entry(family).or_default().insert(word.to_owned());
    }

    /// `PowerPC64.def` and `IntrinsicsNVVM.td` are named after a backend, and `ARMErrataFix.cpp` is not.
    pub fn names_file(&self, file: &str) -> bool {
        let stem = file.split('.').next().unwrap_or(file).trim_start_matches("Intrinsics");
        self.aliases.contains(&stem.to_ascii_lowercase())
    }

    pub fn is_namesake_of(&self, machine: &str) -> bool {
        let is_same = |name: &String| machine.strip_prefix("EM_").is_some_and(|rest| rest.eq_ignore_ascii_case(name));
        is_same(&self.name) || self.words(Kind::Architecture).iter().any(is_same)
    }

    /// A value type is a backend's if its name or its comment says so.
    fn owns_type(&self, declaration: &Mention) -> bool {
        let mut comment = declaration.gloss.iter().flat_map(|gloss| gloss.split(|c: char| !c.is_alphanumeric()));
        let name = declaration.word.to_ascii_lowercase();
        comment.any(|word| word == self.name)
            || self.aliases.iter().any(|alias| alias.len() > 2 && name.starts_with(alias.as_str()))
    }
}

#[derive(Default)]
pub(super) struct Roster {
    pub members: Vec<Member>,
    /// Every architecture and machine that the tree declares, whether or not it has a backend.
    pub declared: BTreeMap<Family, BTreeSet<String>>,
    /// The family and word of each listed path, by the file that lists it and the path as written.
    files: BTreeMap<(String, String), (Family, String)>,
}

impl Roster {
    pub fn new(tree: &Tree, root: &str, outlines: &[(String, Outline)]) -> Result<Self, Error> {
        let mut roster = Self::default();
        let mut members: BTreeMap<&str, Member> = BTreeMap::new();
        let mut common = Vec::new();
        for (path, outline) in outlines {
            let mentions = outline.iter().flat_map(|scope| &scope.mentions);
            match inputs::in_backend(path[root.len()..].trim_start_matches('/')) {
                Some((name, file)) => mentions.for_each(|m| claim(members.entry(name).or_default(), path, file, m)),
                None => common.extend(mentions.map(|mention| (path.as_str(), mention))),
            }
        }

        for (_, mention) in common.iter().filter(|(_, mention)| mention.role == Role::Declaration) {
            roster.declared.entry(Family::of(mention.kind)).or_default().insert(mention.word.clone());
        }
        // A backend that registers nothing yet is known by the architecture that has its name.
        let targets = path::child(root, inputs::TARGETS);
        for (name, _) in tree.list(&targets)? {
            let architecture = name.to_lowercase();
            if members.get(name).is_none_or(|member| member.registrations.is_empty()) {
                if roster.is_declared(Kind::Architecture, &architecture)
                    && tree.is_file(&format!("{targets}/{name}/CMakeLists.txt"))?
                {
                    members.entry(name).or_default().add(Family::of(Kind::Architecture), &architecture);
                } else {
                    members.remove(name);
                }
            }
        }
        if members.len() > MAX_BACKENDS {
            return Err(Error::Request(format!("the tree has more than {MAX_BACKENDS} backends")));
        }
        for (name, mut member) in members {
            member.name = name.to_owned();
            member.directory = path::child(&targets, name);
            roster.identify(&mut member, &common);
            roster.members.push(member);
        }
        for (path, mention) in common.iter().filter(|(_, mention)| mention.kind == Kind::File) {
            roster.add_file(tree, root, path, &mention.word)?;
        }
        for member in &mut roster.members {
            add_prefixes(tree, member)?;
        }
        Ok(roster)
    }

    pub fn is_declared(&self, kind: Kind, word: &str) -> bool {
        self.declared.get(&Family::of(kind)).is_some_and(|words| words.contains(word))
    }

    pub fn owners<'a>(&'a self, kind: Kind, word: &'a str) -> impl Iterator<Item = &'a Member> {
        self.members.iter().filter(move |member| member.words(kind).contains(word))
    }

    /// The family of a mention in a file, and its word there.
    pub fn key(&self, path: &str, mention: &Mention) -> Option<(Family, String)> {
        let word = &mention.word;
        match mention.kind {
            Kind::File => self.files.get(&(path.to_owned(), word.clone())).cloned(),
            Kind::Name => {
                let inner = word.strip_prefix("LLVM_HAS_").and_then(|rest| rest.strip_suffix("_TARGET"));
                let is_named = |member: &&Member| member.name == *word || inner == Some(&member.name.to_uppercase());
                Some((Family::of(Kind::Name), self.members.iter().find(is_named)?.name.clone()))
            }
            kind => Some((Family::of(kind), word.clone())),
        }
    }

    fn identify(&self, member: &mut Member, common: &[(&str, &Mention)]) {
        member.add(Family::of(Kind::Name), &member.name.clone());
        for claim in member.registrations.clone() {
            member.add(Family::of(Kind::Architecture), &claim.word);
        }
        let mut machines: Vec<String> = member.machines.iter().map(|claim| claim.word.clone()).collect();
        let declared = self.declared.get(&Family::of(Kind::Machine)).into_iter().flatten();
        machines.extend(declared.filter(|machine| member.is_namesake_of(machine)).cloned());
        machines.iter().for_each(|machine| member.add(Family::of(Kind::Machine), machine));

        let architectures = member.words(Kind::Architecture);
        let is_own = |(path, mention): &&(&str, &Mention)| {
            mention.role == Role::Label && path.ends_with("/Triple.cpp") && architectures.contains(&mention.word)
        };
        let spellings = common.iter().filter(is_own).filter_map(|(_, mention)| mention.gloss.as_ref());
        member.aliases = spellings.chain(architectures).chain([&member.name]).map(|a| a.to_ascii_lowercase()).collect();
        for (_, mention) in common.iter().filter(|(_, m)| m.kind == Kind::Type && m.role == Role::Declaration) {
            if member.owns_type(mention) {
                member.add(Family::of(Kind::Type), &mention.word);
            }
        }
    }

    /// A listed file that is named after a backend makes a family of the files beside it.
    fn add_file(&mut self, tree: &Tree, root: &str, lister: &str, written: &str) -> Result<(), Error> {
        let name = path::file_name(written);
        if !self.members.iter().any(|member| member.names_file(name)) {
            return Ok(());
        }
        let places =
            [path::join(path::parent(lister), written), path::join(&path::child(root, "llvm/include"), written)];
        for file in places.into_iter().flatten() {
            if !inputs::reads(&file) || !tree.is_file(&file)? {
                continue;
            }
            let (directory, extension) = (path::parent(&file), path::extension(&file));
            let family =
                Family { kind: Kind::File, files: Some((directory.into(), extension.unwrap_or_default().into())) };
            if self.members.iter().all(|member| member.keys(&family).is_empty()) {
                for (sibling, _) in tree.list(directory)?.into_iter().filter(|e| path::extension(e.0) == extension) {
                    let owners = self.members.iter_mut().filter(|member| member.names_file(sibling));
                    owners.for_each(|member| member.add(family.clone(), sibling));
                }
            }
            self.files.insert((lister.to_owned(), written.to_owned()), (family, name.to_owned()));
            break;
        }
        Ok(())
    }
}

fn claim(member: &mut Member, path: &str, file: &str, mention: &Mention) {
    let claim = Claim { path: path.to_owned(), word: mention.word.clone(), bytes: mention.bytes.clone() };
    match (mention.kind, inputs::registers(file)) {
        (Kind::Architecture, true) => member.registrations.push(claim),
        (Kind::Machine, false) => member.machines.push(claim),
        _ => {}
    }
}

/// Reads each `TargetPrefix` of the backend's intrinsics.
fn add_prefixes(tree: &Tree, member: &mut Member) -> Result<(), Error> {
    let families = member.keys.iter().filter(|(family, _)| family.extension() == "td");
    let files: Vec<String> =
        families.flat_map(|(family, names)| names.iter().map(|name| path::child(family.directory(), name))).collect();
    for file in files {
        let text = tree.read(&file)?.unwrap_or_default();
        for start in memmem::find_iter(&text, "TargetPrefix") {
            let tokens = Tokens::new(&text[start..text.len().min(start + 64)]);
            if let Some(prefix) = tokens.string(2).filter(|prefix| tokens.is(1, "=") && !prefix.is_empty()) {
                member.add(Family::of(Kind::Prefix), prefix);
            }
        }
    }
    Ok(())
}
