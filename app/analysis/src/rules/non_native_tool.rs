//! The rule `non-native-tool`.

use std::collections::BTreeMap;

use cmedic_cmake::Model;
use cmedic_cmake::model::{CustomCommand, CustomCommandId, Link, TargetId, TargetKind};
use cmedic_tree::path;

use super::Rule;
use crate::effect::{Effect, Proposal};
use crate::error::Error;
use crate::finding::Location;
use crate::links::TargetSet;
use crate::patch::{Change, Edit};
use crate::snapshot::Snapshot;
use crate::source::{Source, is_cmake_file};
use crate::story::Story;

pub static RULE: Rule = Rule {
    id: "non-native-tool",
    summary: "a cross build that runs a tool built for the target",
    explanation: r#"
A custom command that runs one of the tree's own executables works in a native build. In a cross build that executable
is for the other machine, so the command fails with "Exec format error", or, where it is named without
`$<TARGET_FILE:...>`, is looked for on `PATH`.

```cmake
add_custom_command(OUTPUT Ops.inc COMMAND $<TARGET_FILE:llvm-tblgen> ...)
```

Only commands that the default target needs are reported, and none whose tool has a `CROSSCOMPILING_EMULATOR`, unless
the tool is run by its path, for which CMake uses no emulator. Where the tree keeps a native form of the tool in a
variable, as LLVM does in `LLVM_TABLEGEN_EXE`, the patch runs that and depends on it.
"#,
    reads: is_cmake_file,
    check,
    ..Rule::DEFAULT
};

fn check(snapshot: &Snapshot) -> Result<Vec<Effect>, Error> {
    let mut effects = Vec::new();
    for build in snapshot.sound_builds().filter(|build| build.model.cross_compiling) {
        let story = Story::new(snapshot, build);
        for (command, target) in default_commands(story.model) {
            let command = &story.model[command];
            for tool in &command.tools {
                let Some(built) = tool.target.map(|id| &story.model[id]) else { continue };
                let has_emulator = built.properties.get("CROSSCOMPILING_EMULATOR").is_some_and(|it| !it.is_empty());
                if !built.imported && (!has_emulator || tool.name.starts_with('/')) {
                    effects.push(effect(story, target, command, tool, &built.name)?);
                }
            }
        }
    }
    Ok(effects)
}

/// The commands that building `all` runs, each with the first target that it is part of.
fn default_commands(model: &Model) -> BTreeMap<CustomCommandId, TargetId> {
    let is_default = |&id: &TargetId| {
        let target = &model[id];
        !target.imported && target.kind != TargetKind::InterfaceLibrary && !target.excluded_from_all
    };
    let mut pending: Vec<TargetId> = model.target_ids().filter(is_default).collect();
    let mut built: TargetSet = pending.iter().copied().collect();
    while let Some(id) = pending.pop() {
        let target = &model[id];
        let edges = [&target.links[..], &target.interface_links, &target.dependencies, &target.objects];
        let needed = edges.into_iter().flatten().filter_map(|link| link.target);
        let needed = needed.chain(target.commands.iter().flat_map(|&command| &model[command].targets).copied());
        pending.extend(needed.filter(|&id| built.insert(id)));
    }
    let mut commands = BTreeMap::new();
    for id in built.iter() {
        model[id].commands.iter().for_each(|&command| _ = commands.entry(command).or_insert(id));
    }
    commands
}

fn effect(story: Story, target: TargetId, command: &CustomCommand, tool: &Link, name: &str) -> Result<Effect, Error> {
    let (model, written) = (story.model, story.call(command.call)?);
    let word = tool.word.map(|word| story.at(word)).transpose()?;
    // The name may have been written for another purpose, as where the tool is declared, and only passed on to here.
    let calls = story.told(command.call, format!("this command runs `{name}`"))?;
    let is_in =
        |call: &Location, word: &Location| call.path == word.path && call.bytes().contains(&(word.start as usize));
    let is_direct = word.as_ref().is_some_and(|word| is_in(&written, word));
    let is_its_own = |word: &Location| {
        let declared = tool.target.map(|id| story.build.declaration(id).span);
        declared.is_some_and(|span| model.path(span) == word.path && span.range().contains(&(word.start as usize)))
    };
    let location = word.filter(|word| !is_its_own(word)).unwrap_or_else(|| written.clone());

    let (native, source) = (Native::of(story, name), story.snapshot.source(&location.path)?);
    let target = &*model[story.build.graph().owner(target)].name;
    let advice = match &native {
        Some(native) => format!("Run `${{{}}}`, which is built for the build machine.", native.file),
        None => "Build the tool for the build machine too, or skip this step when cross-compiling.".to_owned(),
    };
    let message = format!("building `{target}` runs `{name}`, which a cross build compiles for the other machine");
    Ok(Effect {
        cause: format!("{}\n{name}", location.path),
        help: format!("The build will fail when it comes to this command. {advice}"),
        proposals: native.map(|native| native.proposal(&source, &location, is_direct)).into_iter().collect(),
        related: calls.into_iter().filter(|(call, _)| !is_in(call, &location)).collect(),
        ..Effect::new(target, name, story.build.name(), location, message)
    })
}

/// The variables in which a cross build keeps the build machine's form of a tool.
struct Native<'a> {
    file: &'a str,
    /// Names the target that makes the file.
    target: Option<&'a str>,
}

impl<'a> Native<'a> {
    fn of(story: Story<'a>, tool: &str) -> Option<Self> {
        let model = story.model;
        let values = || model.scopes.variables.iter().filter_map(|(name, it)| Some((&**name, it.value.as_deref()?)));
        let is_made = |file: &str| model.custom_commands.iter().flat_map(|it| &it.outputs).any(|made| **made == *file);
        let names_tool = |value: &str| path::file_name(value).trim_end_matches(".exe") == tool;
        // The one to use is exported, where others are temporaries or copies made for some template.
        let rank = |name: &str| (name.contains(char::is_lowercase), !model.cache.contains_key(name), name.len());
        let (file, value) =
            values().filter(|(_, value)| names_tool(value) && is_made(value)).min_by_key(|it| rank(it.0))?;
        let makes = |name: &str| {
            let commands = model.find(name).into_iter().flat_map(|id| &model[id].commands);
            commands.flat_map(|&id| &model[id].outputs).any(|made| **made == *value)
        };
        Some(Self { file, target: values().find(|(_, value)| makes(value)).map(|(name, _)| name) })
    }

    /// `is_direct` says that `word` is in the custom command itself. Elsewhere it may have other uses too.
    fn proposal(&self, source: &Source, word: &Location, is_direct: bool) -> Proposal {
        let (path, reference) = (source.path(), |name: &str| format!("${{{name}}}"));
        let mut edits = vec![Edit::replace(word, reference(self.file))];
        if let Some(call) = source.call_at(word.start as usize).filter(|_| is_direct) {
            let written = &source.text()[word.bytes()];
            let again = call.words.windows(2).filter(|it| it[0].text == "COMMAND" && it[1].text.as_bytes() == written);
            edits = again.map(|it| Edit::splice(path, it[1].span.clone(), reference(self.file))).chain(edits).collect();
            let (start, end) = (call.span.start, source.end_of_line(call.span.end - 1));
            match &call.words[..] {
                // A build event has no `DEPENDS`.
                [form, owner, ..] if form.text == "TARGET" => edits.extend(self.target.map(|target| {
                    let text = format!(
                        "\n{}add_dependencies({} {})",
                        source.indentation(start),
                        owner.text,
                        reference(target)
                    );
                    Edit::splice(path, end..end, text)
                })),
                _ => edits.extend([self.file].into_iter().chain(self.target).map(|name| Edit {
                    path: path.to_owned(),
                    change: Change::AddWord {
                        call: start as u32,
                        keywords: vec!["DEPENDS".into()],
                        word: reference(name),
                    },
                })),
            }
        }
        Proposal { title: format!("run `{}`", reference(self.file)), safe: is_direct, edits, links: Vec::new() }
    }
}
