//! Where common code names a backend, its intrinsics or its types.

use std::collections::BTreeMap;
use std::ops::Range;

use aho_corasick::AhoCorasick;
use cmedic_cxx::Tokens;
use cmedic_tree::{Tree, path};
use serde::Serialize;

use super::outline::Kind;
use super::registry::Registry;
use super::roster::Member;
use super::{Place, PlaceKind, Touched, inputs, line_text};
use crate::analyzer::Analyzer;
use crate::error::Error;
use crate::source::Source;
use crate::{llvm, scan};

const PROJECTS: [&str; 7] = ["bolt", "clang", "flang", "lld", "lldb", "llvm", "mlir"];

/// What holds no code of the compiler.
const ASIDE: [&str; 7] = ["benchmarks", "bindings", "docs", "examples", "gn", "Headers", "Testing"];

#[derive(Clone, Serialize)]
struct Term {
    backend: usize,
    text: String,
    kind: PlaceKind,
    /// It may be part of a longer name.
    is_part: bool,
    /// It is so short that it could mean something else, as `ARC` does in Objective-C.
    is_weak: bool,
}

#[derive(Default)]
pub(super) struct Footprint {
    pub own_files: Vec<String>,
    pub touched: Vec<Touched>,
}

/// The footprint of each backend, in the order of the roster.
pub(super) fn footprints(analyzer: &Analyzer, tree: &Tree, registry: &Registry) -> Result<Vec<Footprint>, Error> {
    let members = &registry.roster.members;
    let terms: Vec<Term> = members.iter().enumerate().flat_map(|(index, member)| terms(index, member)).collect();
    let automaton = AhoCorasick::builder()
        .kind(Some(aho_corasick::AhoCorasickKind::DFA))
        .build(terms.iter().map(|term| &term.text))
        .map_err(|error| Error::Request(format!("the backends have too many names to search for: {error}")))?;
    let finder = Finder { terms: &terms, automaton };

    let enters = |directory: &str| {
        PROJECTS.iter().any(|project| path::is_within(directory, project))
            && !(llvm::is_test(directory) || ASIDE.contains(&path::file_name(directory)))
            && path::parent(directory) != inputs::TARGETS
    };
    let keeps = |file: &str| {
        let is_table = matches!(path::extension(file), Some("td" | "def" | "inc" | "modulemap" | "cmake"));
        file.contains('/') && (is_table || llvm::is_cxx(file) || file.ends_with("/CMakeLists.txt"))
    };
    let paths = llvm::walk(tree, &registry.root, enters, keeps)?;
    let mut footprints: Vec<Footprint> = members.iter().map(|_| Footprint::default()).collect();
    for (path, found) in scan::files(analyzer, tree, &("footprint", &terms), paths, |p, text| finder.look(p, text))? {
        let inner = &path[registry.root.len()..];
        for (backend, places) in found {
            let (member, name) = (&members[backend], path::file_name(&path));
            let is_own = member.names_file(name)
                || name.strip_prefix("Intrinsics").is_some_and(|rest| rest.starts_with(&member.name))
                || finder.hits(inner.as_bytes()).any(|(term, _)| term.backend == backend);
            match is_own {
                true => footprints[backend].own_files.push(path.clone()),
                false => footprints[backend].touched.push(Touched { path: path.clone(), places }),
            }
        }
    }
    Ok(footprints)
}

fn terms(backend: usize, member: &Member) -> Vec<Term> {
    let mut terms = BTreeMap::new();
    let mut add = |text: String, kind, is_part, is_weak| {
        terms.entry(text.clone()).or_insert(Term { backend, text, kind, is_part, is_weak });
    };
    let architectures = member.words(Kind::Architecture);
    for name in [&member.name].into_iter().chain(architectures) {
        let is_weak = name.len() <= 3 && name.bytes().all(|byte| byte.is_ascii_alphabetic());
        for text in [name.clone(), name.to_uppercase(), name.to_lowercase()] {
            add(text, PlaceKind::Name, true, is_weak);
        }
    }
    add(format!("is{}", member.name), PlaceKind::Name, false, false);
    add(format!("R_{}_", member.name.to_uppercase()), PlaceKind::Name, true, false);
    let qualified = architectures.iter().map(|architecture| format!("Triple::{architecture}"));
    qualified.chain(member.words(Kind::Machine).clone()).for_each(|text| add(text, PlaceKind::Name, false, false));
    for prefix in member.words(Kind::Prefix) {
        for text in [format!("Intrinsic::{prefix}_"), format!("int_{prefix}_"), format!("llvm.{prefix}.")] {
            add(text, PlaceKind::Intrinsic, true, false);
        }
    }
    for name in member.words(Kind::Type) {
        add(format!("MVT::{name}"), PlaceKind::Type, false, false);
        add(format!("def {name}"), PlaceKind::Type, false, false);
    }
    terms.into_values().collect()
}

struct Finder<'a> {
    terms: &'a [Term],
    automaton: AhoCorasick,
}

impl Finder<'_> {
    fn hits<'a>(&'a self, text: &'a [u8]) -> impl Iterator<Item = (&'a Term, Range<usize>)> {
        let hits = self.automaton.find_overlapping_iter(text).map(|hit| (&self.terms[hit.pattern()], hit.range()));
        hits.filter(move |(term, bytes)| stands_out(term, text, bytes))
    }

    /// The places of one file, by backend.
    fn look(&self, path: &str, text: &[u8]) -> Option<Vec<(usize, Vec<Place>)>> {
        let mut hits: Vec<_> = self.hits(text).collect();
        let mut is_meant = vec![false; self.terms.last()?.backend + 1];
        hits.iter().filter(|(term, _)| !term.is_weak).for_each(|(term, _)| is_meant[term.backend] = true);
        hits.retain(|(term, _)| is_meant[term.backend]);
        hits.first()?;

        let (source, tokens) = (Source::new(path, text.into()), Tokens::new(text));
        let is_code =
            |offset: usize| match path.ends_with(".txt") || (path.ends_with(".cmake") && !path.contains(".h.")) {
                true => !source.is_in_comment_line(offset),
                false => tokens.bytes(tokens.at(offset + 1).wrapping_sub(1)).contains(&offset),
            };
        let mut found: BTreeMap<usize, BTreeMap<u32, Place>> = BTreeMap::new();
        for (term, bytes) in hits.into_iter().filter(|(_, bytes)| is_code(bytes.start)) {
            let line = source.line_of(bytes.start);
            let new = || Place { line, kind: term.kind, text: line_text(&source, bytes.start) };
            let place = found.entry(term.backend).or_default().entry(line).or_insert_with(new);
            place.kind = place.kind.max(term.kind);
        }
        Some(found.into_iter().map(|(backend, places)| (backend, places.into_values().collect())).collect())
    }
}

/// Whether a match is a whole name or, if the term allows it, whole parts of one: `ARM` is in `isARMTarget`, and
/// neither in `WARM` nor in `ARMOR`.
fn stands_out(term: &Term, text: &[u8], bytes: &Range<usize>) -> bool {
    let byte = |index: usize| text.get(index).copied().unwrap_or(b' ');
    let (before, first) = (byte(bytes.start.wrapping_sub(1)), byte(bytes.start));
    let (last, after) = (byte(bytes.end - 1), byte(bytes.end));
    if !term.is_part {
        return [before, after].iter().all(|&byte| !byte.is_ascii_alphanumeric() && byte != b'_');
    }
    let starts = !before.is_ascii_alphanumeric()
        || (first.is_ascii_uppercase() && !((term.is_weak || last == b'_') && before.is_ascii_uppercase()));
    let ends = match after {
        _ if !last.is_ascii_alphanumeric() => true,
        b'a'..=b'z' => false,
        b'A'..=b'Z' if last.is_ascii_uppercase() => byte(bytes.end + 1).is_ascii_lowercase(),
        b'0'..=b'9' => !last.is_ascii_digit() && !term.is_weak,
        _ => true,
    };
    starts && ends
}
