//! Why a file or command was not run: the conditions around it, read from the text alone.

use cmedic_cmake::truth;
use cmedic_tree::path;

use crate::error::Error;
use crate::finding::Location;
use crate::snapshot::{Build, Snapshot};
use crate::source::{Call, Source, is_cmake_file};

/// A condition that must hold, or must not, for a command to run.
pub struct Guard {
    pub location: Location,
    /// The arguments of the `if`.
    pub words: Vec<String>,
    pub must_hold: bool,
}

impl Guard {
    fn new(source: &Source, call: &Call, must_hold: bool) -> Self {
        let words = call.words.iter().map(|word| word.text.clone()).collect();
        Self { location: source.locate(call.span.clone()), words, must_hold }
    }

    /// The condition as one would say it.
    pub fn condition(&self) -> String {
        let text = self.words.join(" ").replace("( ", "(").replace(" )", ")");
        match (self.must_hold, self.variable()) {
            (true, _) => text,
            (false, Some((name, true))) => name.to_owned(),
            (false, Some(_)) => format!("NOT {text}"),
            (false, None) => format!("NOT ({text})"),
        }
    }

    /// The variable that the condition tests, and the value that passes the guard, if that is all there is to it.
    fn variable(&self) -> Option<(&str, bool)> {
        let (name, holds_when) = match self.words.as_slice() {
            [name] => (name, true),
            [not, name] if not == "NOT" => (name, false),
            _ => return None,
        };
        Some((name.trim_matches(['"', '$', '{', '}']), holds_when == self.must_hold))
    }
}

/// The guards of the command at `offset`: the branches around it, and the early returns before it.
pub fn around(source: &Source, offset: usize) -> Vec<Guard> {
    let mut blocks: Vec<Vec<(&Call, bool)>> = Vec::new();
    let (mut returns, mut definitions) = (Vec::new(), 0_u32);
    for call in source.calls().iter().take_while(|call| call.span.end <= offset) {
        let depth = blocks.len();
        match (call.name.as_str(), blocks.last_mut()) {
            ("if", _) => blocks.push(vec![(call, true)]),
            ("elseif" | "else", Some(block)) => {
                block.iter_mut().for_each(|(_, must_hold)| *must_hold = false);
                block.extend((call.name == "elseif").then_some((call, true)));
            }
            ("endif", _) => drop(blocks.pop()),
            ("function" | "macro", _) => definitions += 1,
            ("endfunction" | "endmacro", _) => definitions = definitions.saturating_sub(1),
            ("return", Some(block)) if depth == 1 && definitions == 0 => {
                returns.extend(block.last().map(|&(call, must_hold)| (call, !must_hold)));
            }
            _ => {}
        }
    }
    returns.into_iter().chain(blocks.concat()).map(|(call, must_hold)| Guard::new(source, call, must_hold)).collect()
}

/// The guards between the CMake files that the builds ran and `file`. Outermost first.
pub fn leading_to(snapshot: &Snapshot, builds: &[&Build], file: &str) -> Result<Vec<Guard>, Error> {
    let was_run = |script: &str| builds.iter().any(|build| build.model.files.iter().any(|f| &**f == script));
    let is_list = path::file_name(file) == "CMakeLists.txt";
    let (mut guards, mut wanted) = (Vec::new(), if is_list { path::parent(file) } else { file });
    let mut directory = wanted;
    while !directory.is_empty() && !was_run(file) {
        directory = path::parent(directory);
        let script = snapshot.source(&path::child(directory, "CMakeLists.txt"))?;
        let names = |word: &str| {
            let word = word.trim_start_matches("${CMAKE_CURRENT_SOURCE_DIR}/");
            path::join(directory, word).is_some_and(|named| named == wanted)
                || (is_cmake_file(wanted) && path::file_name(wanted).strip_suffix(".cmake") == Some(word))
        };
        if let Some(call) = script.calls().iter().find(|call| call.words.iter().any(|word| names(word.unquoted()))) {
            guards.splice(0..0, around(&script, call.span.start));
            wanted = directory;
        }
        if was_run(script.path()) {
            break;
        }
    }
    Ok(guards)
}

/// The directory on the way to `file` that a script which ran does not add, though it adds others by name.
pub fn unlisted(snapshot: &Snapshot, file: &str) -> Result<Option<String>, Error> {
    let script = |directory: &str| path::child(directory, "CMakeLists.txt");
    let was_run = |file: &str| snapshot.builds.iter().any(|build| build.model.files.iter().any(|it| &**it == file));
    let upwards = std::iter::successors(Some(path::parent(file)), |it| (!it.is_empty()).then(|| path::parent(it)));
    let outermost = upwards.take_while(|directory| !was_run(&script(directory))).last();
    let Some(directory) = outermost.filter(|directory| !directory.is_empty()) else { return Ok(None) };
    let parent = snapshot.source(&script(path::parent(directory)))?;
    let mut added = parent.calls().iter().filter(|call| call.name == "add_subdirectory").peekable();
    let is_unlisted = added.peek().is_some()
        && added.all(|call| call.words.first().is_some_and(|word| !word.text.contains('$')))
        && parent.mentions(path::file_name(directory)).all(|at| parent.call_at(at).is_none())
        && snapshot.tree.is_file(&script(directory))?
        // One that is a project may be meant to be configured by itself.
        && snapshot.source(&script(directory))?.calls().iter().all(|call| call.name != "project");
    Ok(is_unlisted.then(|| directory.to_owned()))
}

/// The definition that would make a build reach `file`, if one option is all that stands in the way.
pub fn setting_that_reaches(snapshot: &Snapshot, file: &str) -> Result<Option<String>, Error> {
    let Some(build) = snapshot.sound_builds().next() else { return Ok(None) };
    let cache = &build.model.cache;
    let guards = leading_to(snapshot, &Vec::from_iter(snapshot.sound_builds()), file)?;
    let mut closed: Vec<String> = (guards.iter().filter_map(Guard::variable))
        .filter(|(name, wanted)| cache.get(*name).is_some_and(|value| truth::is_on(value.as_bytes()) != *wanted))
        .map(|(name, wanted)| format!("{name}={}", if wanted { "ON" } else { "OFF" }))
        .collect();
    closed.dedup();
    if let [only] = closed.as_slice() {
        return Ok(Some(only.clone()));
    }

    // LLVM's projects are not behind an `if`, but in a list.
    let project = file.split('/').next().unwrap_or_default();
    let script = format!("{project}/CMakeLists.txt");
    let top = snapshot.source(&path::child(&build.configuration.settings.source_dir, "CMakeLists.txt"))?;
    let mut lists = top.calls().iter().filter(|call| call.words.first().is_some_and(|w| w.text.ends_with("_PROJECTS")));
    let is_project = lists.any(|call| call.words.iter().any(|word| word.unquoted().split(';').any(|p| p == project)));
    let enabled =
        cache.get("LLVM_ENABLE_PROJECTS").filter(|_| is_project && !build.model.files.contains(&script.into()));
    Ok(enabled.map(|enabled| format!("LLVM_ENABLE_PROJECTS={}", [enabled, project].join(";").trim_start_matches(';'))))
}
