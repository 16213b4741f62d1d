//! The rule `configure-error`.

use bstr::ByteSlice;
use cmedic_cmake::model::{CallId, Problem, ProblemKind};
use cmedic_tree::{Kind, path};
use rustc_hash::FxHashSet;

use super::{Family, Rule};
use crate::compare::Past;
use crate::effect::{Effect, Proposal};
use crate::error::Error;
use crate::finding::{Location, Severity};
use crate::patch::{Change, Edit};
use crate::snapshot::Snapshot;
use crate::source::{Source, is_cmake_file, is_cxx_source, is_keyword, is_visibility, whole_words};
use crate::spelling;
use crate::story::{Story, plain_paths};

pub static RULE: Rule = Rule {
    id: "configure-error",
    summary: "a configuration in which CMake would stop",
    explanation: r#"
CMake would refuse to generate the build: a syntax error, `message(FATAL_ERROR)`, an unknown command, a missing source,
a second target of one name, or `target_link_libraries` used both with and without a keyword. The fault is often in a
branch that only one configuration takes.

```cmake
target_link_libraries(Plugin PRIVATE Isl)
target_link_libraries(Plugin m)
```

The finding is at the command that the project's own file wrote, and lists the calls from there to the failure. Where
another rule explains the failure, only that rule reports. The rules about links say nothing of a configuration that
stops, so mend this first.

There is a patch for mixed signatures, for a file or command that is a slip away from a real one, for a source that the
failure names and the command does not list, and for a listed source that a change deletes. No-break spaces and
lone carriage returns are named as the cause, and replaced.
"#,
    family: Family::Scripts,
    reads: is_cmake_file,
    check,
    confirm: deleted,
    ..Rule::DEFAULT
};

/// Of a longer message, the first line says what is wrong and the rest what to do.
const HEADLINE_BYTES: usize = 200;

fn check(snapshot: &Snapshot) -> Result<Vec<Effect>, Error> {
    let mut effects = Vec::new();
    for story in Story::all(snapshot) {
        let (mut failed, mut undeclared) = (FxHashSet::default(), FxHashSet::<String>::default());
        let mut absent: Vec<&str> = Vec::new();
        for problem in &story.model.errors {
            let outermost = problem.call.map(|call| story.build.outermost(call).span).or(problem.span);
            // What fails later in the same call, or for want of the target that it was to declare, only follows.
            let follows = problem.kind == ProblemKind::UnknownTarget && undeclared.contains(&problem.subject);
            // So does what names a directory that could not be entered. In our own messages, the tree's words are quoted.
            let is_ours = problem.kind != ProblemKind::Message;
            let mut parts = problem.message.split('"').skip(usize::from(is_ours)).step_by(1 + usize::from(is_ours));
            let names = |part: &str| absent.iter().any(|name| whole_words(part.as_bytes(), name).next().is_some());
            let names_absent = parts.any(names);
            if problem.kind == ProblemKind::MissingFile {
                let enters = problem.call.is_some_and(|call| &*story.model[call].command == "add_subdirectory");
                absent.extend(enters.then(|| path::file_name(&problem.subject)));
            } else if names_absent {
                continue;
            }
            if follows || !failed.insert(outermost) {
                continue;
            }
            let location = match outermost {
                Some(span) => story.at(span)?,
                None => top_of(story)?,
            };
            let source = snapshot.source(&location.path)?;
            undeclared.extend(
                source.call_at(location.start as usize).and_then(|call| Some(call.words.first()?.text.clone())),
            );
            effects.push(effect(story, problem, location)?);
        }
    }
    Ok(effects)
}

/// Where to put a fault of the settings, which no command caused.
fn top_of(story: Story) -> Result<Location, Error> {
    let script = path::child(&story.build.configuration.settings.source_dir, "CMakeLists.txt");
    Ok(story.snapshot.source(&script)?.locate_line(1))
}

/// `command` is the one that the project's own file wrote.
fn effect(story: Story, problem: &Problem, command: Location) -> Result<Effect, Error> {
    let on_one_line = |text: &str| text.split_ascii_whitespace().collect::<Vec<_>>().join(" ");
    let (whole, source) = (plain_paths(&problem.message), story.snapshot.source(&command.path)?);
    let text = on_one_line(&whole);
    let (headline, advice) = match whole.trim().split_once('\n').filter(|_| text.len() > HEADLINE_BYTES) {
        Some((first, rest)) => (on_one_line(first), on_one_line(rest) + " "),
        None => (text.clone(), String::new()),
    };
    let call = source.call_at(command.start as usize).filter(|_| problem.kind == ProblemKind::MissingFile);
    let missing = call.and_then(|call| {
        let word =
            call.words.iter().find(|word| path::file_name(word.unquoted()) == path::file_name(&problem.subject))?;
        Some((call, word))
    });
    let advice = match missing.filter(|(_, word)| is_keyword(&word.text)) {
        Some((call, word)) => format!("`{}` has no keyword `{}`, and takes it for a file. ", call.name, word.text),
        None => advice,
    };
    let stray = stray_characters(&source, &command).filter(|_| problem.kind != ProblemKind::Message);
    let advice = stray.as_ref().map_or(advice, |(advice, _)| (*advice).to_owned());
    let location = missing.map_or(command.clone(), |(_, word)| source.locate(word.span.clone()));
    let mut related = Vec::new();
    if let Some(call) = problem.call {
        related = story.told(call, "it stops here".to_owned())?;
        related.retain(|(place, _)| *place != command || place.line != location.line);
    }
    Ok(Effect {
        // A helper that fails in one way for many callers has one fault.
        cause: text.clone(),
        detail: format!("{}\n{text}", location.path),
        suspects: related.iter().map(|(place, _)| place.clone()).filter(|place| *place != command).collect(),
        help: format!("{advice}Nothing can be built in this configuration, and its links were not checked."),
        passes_on: Some(Severity::Error),
        proposals: stray
            .map(|(_, proposal)| proposal)
            .into_iter()
            .chain(proposals(story, problem, &command)?)
            .collect(),
        related,
        ..Effect::new("", "", story.build.name(), location, format!("CMake would stop: {headline}"))
    })
}

/// What an editor or a web page left on the lines of a place, that looks like space and is none to CMake.
fn stray_characters(source: &Source, place: &Location) -> Option<(&'static str, Proposal)> {
    const STRAYS: [(&str, &str, &str, &str); 2] = [
        ("\u{a0}", " ", "write plain spaces", "There are no-break spaces here, which CMake takes for part of a word. "),
        (
            "\r",
            "\n",
            "end the lines with line feeds",
            "Lines end in a carriage return alone here, which CMake takes for a space. ",
        ),
    ];
    let start = source.line(place.line).start;
    let text = source.text().get(start..source.end_of_line(place.end as usize))?;
    STRAYS.into_iter().find_map(|(stray, plain, title, advice)| {
        let found = text.find_iter(stray).filter(|&at| !text[at..].starts_with(b"\r\n")).map(|at| start + at);
        let edits: Vec<Edit> = found.map(|at| Edit::splice(source.path(), at..at + stray.len(), plain)).collect();
        (!edits.is_empty()).then(|| (advice, Proposal { title: title.into(), edits, ..Proposal::default() }))
    })
}

/// A listed file that the base had is no slip, however like another it is.
fn deleted(past: &mut Past, head: &Snapshot, effect: &mut Effect) -> Result<bool, Error> {
    let word = head.text_at(&effect.location)?;
    let file = path::join(path::parent(&effect.location.path), word.trim_matches('"'));
    let Some(file) = file.filter(|file| past.changed.binary_search(file).is_ok()) else { return Ok(true) };
    if head.tree.is_file(&file)? {
        return Ok(true);
    }
    let is_new = |other: &&String| {
        path::parent(other) == path::parent(&file) && past.files().tree.is_file(other).is_ok_and(|was| !was)
    };
    let (title, edit) =
        match past.changed.iter().filter(is_new).filter(|other| is_cxx_source(other)).collect::<Vec<_>>()[..] {
            [heir] if head.source(&effect.location.path)?.mentions(path::file_name(heir)).next().is_none() => {
                let text = word.replace(path::file_name(&file), path::file_name(heir));
                (format!("write `{}`", path::file_name(heir)), Edit::replace(&effect.location, text))
            }
            _ => (format!("remove `{word}`"), Edit::remove_word(&effect.location)),
        };
    effect.help = format!("This change deletes, moves or renames the file. {}", effect.help);
    effect.proposals = vec![Proposal { title, edits: vec![edit], ..Proposal::default() }];
    Ok(true)
}

fn proposals(story: Story, problem: &Problem, location: &Location) -> Result<Vec<Proposal>, Error> {
    Ok(Vec::from_iter(match (problem.kind, problem.call) {
        (ProblemKind::MixedSignatures, Some(call)) => keywords(story, &problem.subject, call)?,
        (ProblemKind::MissingFile, _) => respelling(story.snapshot, &problem.subject, location)?,
        (ProblemKind::UnknownCommand, Some(call)) => command(story, &problem.subject, call)?,
        (ProblemKind::Message, _) => listing(story.snapshot, &problem.message, location)?,
        _ => None,
    }))
}

/// Writes `PUBLIC`, which is what no keyword means, into the target's link commands that have none.
fn keywords(story: Story, target: &str, failed: CallId) -> Result<Option<Proposal>, Error> {
    let earlier = story.model.find(target).into_iter().flat_map(|id| &story.model[id].links).map(|link| link.call);
    let mut edits = Vec::new();
    for call in earlier.chain([failed]).filter(|&call| &*story.model[call].command == "target_link_libraries") {
        let place = story.at(story.build.outermost(call).span)?;
        let source = story.snapshot.source(&place.path)?;
        let written = source.call_at(place.start as usize).filter(|call| call.name.ends_with("link_libraries"));
        if let Some([name, next, ..]) = written.map(|call| call.words.as_slice())
            && !is_visibility(&next.text)
        {
            edits.push(Edit::splice(&place.path, name.span.end..name.span.end, " PUBLIC"));
        }
    }
    edits.dedup();
    Ok((!edits.is_empty()).then(|| Proposal { title: "write `PUBLIC`".into(), safe: true, edits, links: Vec::new() }))
}

/// Puts the name of a file that exists in the place of one that nearly spells it.
fn respelling(snapshot: &Snapshot, missing: &str, location: &Location) -> Result<Option<Proposal>, Error> {
    let (source, name) = (snapshot.source(&location.path)?, path::file_name(missing));
    let words = source.call_at(location.start as usize).map_or(&[][..], |call| &call.words);
    let Some(word) = words.iter().find(|word| path::file_name(word.unquoted()) == name) else { return Ok(None) };
    let Some(written) = path::join(path::parent(&location.path), word.unquoted()) else { return Ok(None) };
    let unlisted = |name: &&str| words.iter().all(|word| path::file_name(word.unquoted()) != *name);
    let neighbours = snapshot.tree.list(path::parent(&written))?;
    let likely = spelling::nearest(name, neighbours.iter().map(|(name, _)| *name).filter(unlisted));
    Ok(likely.map(|likely| Proposal {
        title: format!("write `{likely}`"),
        edits: vec![Edit::splice(&location.path, word.span.clone(), word.text.replace(name, likely))],
        ..Proposal::default()
    }))
}

/// Puts a command that exists in the place of one that nearly spells it.
fn command(story: Story, unknown: &str, call: CallId) -> Result<Option<Proposal>, Error> {
    let (file, start) = story.place(call);
    let mut known: Vec<&str> = cmedic_cmake::builtin_commands().collect();
    known.extend(story.model.calls.iter().map(|call| &*call.command));
    known.sort_unstable();
    known.dedup();
    Ok(spelling::nearest(unknown, known).map(|likely| Proposal {
        title: format!("write `{likely}`"),
        edits: vec![Edit::splice(file, start as usize..start as usize + unknown.len(), likely)],
        ..Proposal::default()
    }))
}

/// Adds to the command the sources beside it that the failure names and that it does not list.
fn listing(snapshot: &Snapshot, message: &str, location: &Location) -> Result<Option<Proposal>, Error> {
    let source = snapshot.source(&location.path)?;
    let words = source.call_at(location.start as usize).map_or(&[][..], |call| &call.words);
    let named: Vec<&str> = message.split_whitespace().map(path::file_name).collect();
    let mut unlisted = snapshot.tree.list(path::parent(&location.path))?;
    unlisted.retain(|(name, kind)| {
        *kind == Kind::File
            && is_cxx_source(name)
            && named.contains(name)
            && words.iter().all(|word| word.unquoted() != *name)
    });
    let add = |(name, _): &(&str, Kind)| Edit {
        path: location.path.clone(),
        change: Change::AddWord { call: location.start, keywords: Vec::new(), word: (*name).to_owned() },
    };
    Ok(unlisted.first().map(|(name, _)| Proposal {
        title: format!("list `{name}`"),
        edits: unlisted.iter().map(add).collect(),
        ..Proposal::default()
    }))
}
