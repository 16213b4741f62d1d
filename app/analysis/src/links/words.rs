//! From a link back to the word that a maintainer wrote for it.

use cmedic_cmake::model::{Link, Span, TargetId};
use cmedic_tree::path;

use crate::effect::Effect;
use crate::error::Error;
use crate::finding::{Chain, ChainKind, Location, Step};
use crate::snapshot::{Build, Snapshot};

/// The entry by which `target` links `library`, directly or for its consumers.
pub fn edge(build: &Build, target: TargetId, library: TargetId) -> Option<&Link> {
    let target = &build.model[target];
    let lists = [&target.links[..], &target.interface_links, &target.dependencies, &target.objects];
    lists.into_iter().flatten().find(|link| link.target == Some(library))
}

/// What a link names, with an alias resolved.
pub fn name<'a>(build: &'a Build, link: &'a Link) -> &'a str {
    link.target.map_or(&link.name, |target| &build.model[target].name)
}

/// The argument that spells this link of `target` and no other, so that removing it removes the link. `None` for a
/// link that comes out of a computed list, such as "all backends".
///
/// A look-up table can lose a word's origin. The word is then guessed, and the patch's experiment tests the guess.
pub fn written(snapshot: &Snapshot, build: &Build, target: TargetId, link: &Link) -> Result<Option<Location>, Error> {
    let model = &build.model;
    let links = || model[target].links.iter().chain(&model[target].interface_links);
    // `Support` ends both `LLVMSupport` and `LLVMTestingSupport`, and stands for the shorter.
    let spells = |word: &str| {
        let is_shorter = |other: &Link| other.name.len() < link.name.len() && ends_with(&other.name, word);
        ends_with(&link.name, word)
            && !links().any(|other| is_shorter(other) && other.name.bytes().next() == link.name.bytes().next())
    };
    let declares_library = |span: Span| {
        let own = link.target.filter(|&library| !model[library].imported).map(|library| &model[library]);
        own.is_some_and(|own| {
            own.declaration.first().is_some_and(|name| name.span == Some(span))
                || model
                    .stack(own.declared)
                    .any(|call| call.span.file == span.file && call.span.range().contains(&span.range().start))
        })
    };
    if let Some(span) = link.word.filter(|&span| !declares_library(span)) {
        let place = snapshot.locate(model, span)?;
        let word = snapshot.text_at(&place)?;
        return Ok(spells(word.trim_matches('"')).then_some(place));
    }

    // A word that is known to spell another link is no guess for this one.
    let is_taken = |word: &str| {
        links().any(|other| {
            other.name != link.name
                && other.word.is_some_and(|span| span.range().len() == word.len())
                && ends_with(&other.name, word)
        })
    };
    let could_spell = |word: &str| spells(word) && has_plain_prefix(&link.name, word) && !is_taken(word);
    for word in model[target].declaration.iter().skip(1).filter(|word| could_spell(&word.text)) {
        if let Some(span) = word.span.filter(|&span| !declares_library(span)) {
            let place = snapshot.locate(model, span)?;
            if spells(snapshot.text_at(&place)?.trim_matches('"')) {
                return Ok(Some(place));
            }
        }
    }
    // The lists that were set before the declaration, nearest first, in its directory and then in those above.
    let declared = build.declaration(target).span;
    let (mut source, mut end) = (snapshot.source(model.path(declared))?, declared.start as usize);
    let mut directory = path::parent(model.path(declared));
    loop {
        let lists =
            source.calls().iter().rev().filter(|call| call.span.end <= end && matches!(&*call.name, "set" | "list"));
        let mut words = lists.flat_map(|call| call.words.iter().skip(call.leading_words()));
        if let Some(word) = words.find(|word| word.unquoted() != &*link.name && could_spell(word.unquoted())) {
            return Ok(Some(source.locate(word.span.clone())));
        }
        directory = path::parent(directory);
        if !directory.contains('/') {
            return Ok(None);
        }
        (source, end) = (snapshot.source(&path::child(directory, "CMakeLists.txt"))?, usize::MAX);
    }
}

/// Whether what `name` has before `word` could be a project's prefix: `LLVM` is, and `MLIRAffine` is not.
fn has_plain_prefix(name: &str, word: &str) -> bool {
    let prefix = &name[..name.len() - word.len()];
    !prefix.contains(char::is_lowercase) || !prefix.chars().skip(1).any(char::is_uppercase)
}

fn ends_with(name: &str, word: &str) -> bool {
    let tail = name.len().checked_sub(word.len()).and_then(|start| name.get(start..));
    !word.is_empty() && tail.is_some_and(|tail| tail.eq_ignore_ascii_case(word))
}

/// Where to point for a link: its word, unless a shared helper wrote that, or else the command that made the link.
pub fn place(snapshot: &Snapshot, build: &Build, target: TargetId, link: &Link) -> Result<Location, Error> {
    let model = &build.model;
    let (declared, linked) = (build.declaration(target).span, build.outermost(link.call).span);
    let is_own = |file: &str| path::file_name(file) == "CMakeLists.txt" || file == model.path(declared);
    if let Some(word) = written(snapshot, build, target, link)?.filter(|word| is_own(&word.path)) {
        return Ok(word);
    }
    match link.word.filter(|word| word.file == declared.file) {
        Some(word) => snapshot.locate(model, word),
        None if path::is_within(model.path(linked), &model[target].directory) => snapshot.locate(model, linked),
        None => snapshot.locate(model, declared),
    }
}

/// The place of each link of a path.
pub fn places_along(snapshot: &Snapshot, build: &Build, path: &[TargetId]) -> Result<Vec<Location>, Error> {
    let links = path.windows(2).filter_map(|pair| Some((pair[0], edge(build, pair[0], pair[1])?)));
    links.map(|(from, link)| place(snapshot, build, from, link)).collect()
}

/// Adds a path to an effect's story: as a picture, and as a related location for each link not shown yet.
pub fn tell(
    snapshot: &Snapshot,
    build: &Build,
    effect: &mut Effect,
    title: &str,
    path: &[TargetId],
) -> Result<(), Error> {
    let chain = chain(snapshot, build, title, path)?;
    for pair in chain.steps.windows(2) {
        let is_new =
            |place: &&Location| **place != effect.location && effect.related.iter().all(|(old, _)| old != *place);
        if let Some(place) = pair[1].location.as_ref().filter(is_new) {
            effect.related.push((place.clone(), format!("`{}` {} `{}`", pair[0].name, pair[1].note, pair[1].name)));
        }
    }
    effect.chains.push(chain);
    Ok(())
}

/// A path of links as a picture, with the place of each.
pub fn chain(snapshot: &Snapshot, build: &Build, title: &str, path: &[TargetId]) -> Result<Chain, Error> {
    let name = |target: TargetId| build.model[target].name.to_string();
    let mut steps: Vec<Step> =
        path.first().map(|&first| Step { name: name(first), ..Step::default() }).into_iter().collect();
    for pair in path.windows(2) {
        let (from, to, link) = (&build.model[pair[0]], pair[1], edge(build, pair[0], pair[1]));
        let is_in = |links: &[Link]| links.iter().any(|link| link.target == Some(to));
        let note = match link {
            _ if is_in(&from.links) || is_in(&from.interface_links) => "links",
            _ if is_in(&from.objects) => "takes the objects of",
            _ => "depends on",
        };
        let location = link.map(|link| place(snapshot, build, pair[0], link)).transpose()?;
        steps.push(Step { name: name(to), note: note.to_owned(), location });
    }
    Ok(Chain { kind: ChainKind::Links, title: title.to_owned(), steps })
}
