//! Why a target does not exist: a condition skips it, nothing adds its directory, or a change took it away.

use std::sync::Arc;

use cmedic_tree::path;
use rayon::prelude::*;

use super::respelling;
use crate::compare::Past;
use crate::effect::{Effect, Proposal};
use crate::error::Error;
use crate::finding::Location;
use crate::patch::{Edit, place_in_order};
use crate::snapshot::Snapshot;
use crate::source::{Call, Source, is_cmake_file};
use crate::story::is_old;
use crate::{blocks, guards, spelling};

/// A name that was a target in the base is no slip, however like another it is: the change removed or renamed it.
pub(super) fn recall(past: &mut Past, head: &Snapshot, effect: &mut Effect) -> Result<bool, Error> {
    // A helper may make the name from that of the directory, so that no script spells it.
    let is_namesake =
        |directory: &String| effect.subject.to_lowercase().contains(&path::file_name(directory).to_lowercase());
    for script in past.changed.iter().filter(|file| path::file_name(file) == "CMakeLists.txt") {
        if let Some(directory) = guards::unlisted(head, script)?.filter(is_namesake) {
            return list_directory(head, &directory, effect).map(|()| true);
        }
    }
    let is_dropped = past.gains(head, &effect.subject, is_cmake_file)?.iter().any(|&gain| gain < 0);
    if !is_dropped && !is_old(past.files(), head, &effect.location)? {
        return Ok(true);
    }
    let base = past.builds();
    let (name, configuration) = (&effect.subject, effect.configurations.first().map_or("", String::as_str));
    let Some((old, new)) = base.build(configuration).zip(head.build(configuration)) else { return Ok(true) };
    let Some(gone) = old.model.find(name).map(|id| &old.model[id]) else { return Ok(true) };
    if head.builds.iter().any(|build| build.model.find(name).is_some()) || declaration(head, name)?.is_some() {
        return Ok(true);
    }
    let added =
        new.model.targets.iter().filter(|target| target.kind == gone.kind && old.model.find(&target.name).is_none());
    let beside: Vec<&str> =
        added.clone().filter(|target| target.directory == gone.directory).map(|target| &*target.name).collect();
    let heir = match beside.as_slice() {
        [only] => Some(*only),
        _ => spelling::nearest(name, added.map(|target| &*target.name)),
    };
    effect.help = match heir {
        Some(heir) => format!("This change seems to rename it to `{heir}`."),
        None => "This change removes or renames it, and the build will fail here.".to_owned(),
    };
    effect.proposals =
        heir.map(|heir| respelling(head, &effect.location, name, heir)).transpose()?.flatten().into_iter().collect();
    Ok(true)
}

/// Gives the condition under which an absent target exists.
pub(super) fn describe(snapshot: &Snapshot, effect: &mut Effect) -> Result<(), Error> {
    let name = &effect.subject.clone();
    let in_other = snapshot.builds.iter().find_map(|build| Some((build, build.model.find(name)?)));
    let declared = match in_other {
        Some((build, id)) => Some(snapshot.locate(&build.model, build.declaration(id).span)?),
        None => declaration(snapshot, name)?,
    };
    let Some(declared) = declared else { return Ok(()) };
    if let Some(directory) = guards::unlisted(snapshot, &declared.path)? {
        list_directory(snapshot, &directory, effect)?;
    }
    let failing = effect.configurations.first().and_then(|name| snapshot.build(name));
    let mut guards = guards::leading_to(snapshot, failing.as_slice(), &declared.path)?;
    guards.extend(guards::around(&*snapshot.source(&declared.path)?, declared.start as usize));
    let only = in_other.map(|(build, _)| format!(", as it is in {}", build.name())).unwrap_or_default();
    effect.related.push((declared, format!("`{name}` would be declared here{only}")));
    for guard in guards {
        let condition = guard.condition();
        effect.related.push((guard.location, format!("only if `{condition}`")));
    }
    Ok(())
}

/// Blames a directory that nothing adds, and proposes to add it among its siblings.
fn list_directory(snapshot: &Snapshot, directory: &str, effect: &mut Effect) -> Result<(), Error> {
    let (source, name) =
        (snapshot.source(&path::child(path::parent(directory), "CMakeLists.txt"))?, path::file_name(directory));
    let is_plain = |call: &&Call| blocks::statement(&source, call.span.start).is_some_and(|it| it.span == call.span);
    let siblings = source.calls().iter().filter(|call| call.name == "add_subdirectory" && !call.words.is_empty());
    let siblings: Vec<&Call> = siblings.filter(is_plain).collect();
    let place = place_in_order(&Vec::from_iter(siblings.iter().map(|call| call.words[0].unquoted())), name);
    let command = format!("add_subdirectory({name})");
    let insertion = match place.checked_sub(1) {
        Some(previous) => Some((source.end_of_line(siblings[previous].span.end - 1), format!("\n{command}"))),
        None => siblings.first().map(|first| (first.span.start, format!("{command}\n"))),
    };
    effect.help = format!("Nothing adds the directory `{directory}`. Write `{command}` in `{}`.", source.path());
    effect.proposals = Vec::from_iter(insertion.map(|(at, text)| Proposal {
        title: format!("add the directory `{name}`"),
        edits: vec![Edit::splice(source.path(), at..at, text)],
        ..Proposal::default()
    }));
    Ok(())
}

/// The tree's CMake files, whether or not any configuration runs them.
struct Scripts(Vec<Arc<Source>>);

/// Where a script declares a target of this name in so many words.
pub(super) fn declaration(snapshot: &Snapshot, name: &str) -> Result<Option<Location>, Error> {
    let scripts = snapshot.memo.get(|| {
        let files = snapshot.tree.files_named("", is_cmake_file)?;
        Ok(Scripts(files.par_iter().map(|file| snapshot.source(file)).collect::<Result<_, _>>()?))
    })?;
    let finder = memchr::memmem::Finder::new(name);
    Ok(scripts.0.iter().filter(|source| finder.find(source.text()).is_some()).find_map(|source| {
        let names = |call: &&Call| call.words.first().is_some_and(|word| word.unquoted() == name) && declares(call);
        Some(source.locate(source.calls().iter().find(names)?.span.clone()))
    }))
}

fn declares(call: &Call) -> bool {
    let has = |parts: &[&str]| call.name.split('_').any(|part| parts.contains(&part));
    has(&["add", "declare"])
        && has(&["library", "target", "executable", "tool", "module", "plugin"])
        && !call.words.iter().any(|word| word.text == "IMPORTED")
}
