//! Custom commands: what each reads, writes and runs, and which targets they run as part of.

use rustc_hash::FxHashSet;

use super::Generator;
use super::usage::Edge;
use crate::failure::{Flow, Stop};
use crate::genex::{self, Context};
use crate::language::Site;
use crate::model::{self, CustomCommand, CustomCommandId, TargetId, TargetKind};
use crate::text::{Value, list, path};
use crate::{SOURCE_ROOT, limits};

/// The words of a command line that may be run: its first, and a file after a shell operator or a wrapper.
fn programs(line: &[Value]) -> impl Iterator<Item = &Value> {
    let is_run = |at: usize| {
        let mut before = line[..at].iter().rev().take(32).skip_while(|word| word.contains(&b'=')).map(|word| &**word);
        let before = [before.next(), before.next(), before.next()].map(Option::unwrap_or_default);
        matches!(before, [b"&&" | b"||" | b"|", ..] | [b"env" | b"time", b"-E", _] | [_, b"chdir", b"-E"])
    };
    let words = line.iter().enumerate();
    words
        .filter(move |&(at, word)| {
            at == 0 || (word.starts_with(b"$<TARGET_FILE:") || word.starts_with(b"/")) && is_run(at)
        })
        .map(|(_, word)| word)
}

impl Generator<'_> {
    /// With the failures in them, which count only where a target runs the command.
    pub(super) fn custom_commands(&mut self) -> (Vec<CustomCommand>, Vec<(CustomCommandId, Site, Stop)>) {
        let written = std::mem::take(&mut self.state.project.custom_commands);
        let (mut commands, mut failures) = (Vec::with_capacity(written.len()), Vec::new());
        for (id, written) in written.iter().enumerate() {
            let [directory, _] = self.out.directory(self.state, written.directory);
            let mut command = CustomCommand {
                call: self.out.call(self.state, written.site),
                directory,
                outputs: Vec::new(),
                inputs: Vec::new(),
                targets: Vec::new(),
                tools: Vec::new(),
                lines: Vec::new(),
            };
            let failure = self.attempt(written.site, |this| {
                let failure = this.fill(id, written, &mut command).err();
                this.state.check_limits().map(|()| failure)
            });
            failures.extend(failure.map(|failure| (CustomCommandId(id as u32), written.site, failure)));
            commands.push(command);
        }
        // Freed now, they would leave holes all over memory for the model to be scattered in.
        self.state.project.custom_commands = written;
        (commands, failures)
    }

    fn evaluate_all(&mut self, values: &[Value], context: Context) -> Flow<Vec<Value>> {
        let values = if values.iter().any(|value| genex::is_present(value)) {
            &[self.evaluate(&Value::list(values), context)?]
        } else {
            values
        };
        Ok(values.iter().flat_map(list::split).collect())
    }

    fn fill(&mut self, id: usize, written: &crate::project::CustomCommand, command: &mut CustomCommand) -> Flow {
        let context = Context { head: written.target, directory: written.directory };
        self.files_named.clear();
        for output in self.evaluate_all(&written.outputs, context)? {
            let file = path::absolute(&self.state.project.directories[written.directory].binary, &output.text());
            command.outputs.push(self.out.path(&file));
            self.state.project.producers.entry(file).or_insert(id);
        }
        for dependency in self.evaluate_all(&written.depends, context)? {
            let objects =
                dependency.strip_prefix(b"$<TARGET_OBJECTS:").and_then(|rest| rest.strip_suffix(b">")).map(Value::from);
            self.state.check_limits()?;
            match self.depended_on(written.directory, objects.as_ref().unwrap_or(&dependency))? {
                Some(target) => self.files_named.push(target),
                None if dependency.starts_with(b"/") => command.inputs.push(self.out.resolved("/", &dependency)),
                None => {
                    command.inputs.push(self.out.path(&self.state.locate_source(written.directory, &dependency.text())))
                }
            }
        }
        for line in &written.lines {
            for first in programs(line) {
                let named =
                    first.strip_prefix(b"$<TARGET_FILE:").and_then(|rest| rest.strip_suffix(b">")).map(Value::from);
                let name = self.evaluate(named.as_ref().unwrap_or(first), context)?;
                let tool = match name.starts_with(b"/") {
                    true => self.depended_on(written.directory, &name)?,
                    false => self.resolve(written.directory, &name),
                };
                if let Some(tool) = tool.filter(|&tool| self.state.project.targets[tool].kind == TargetKind::Executable)
                {
                    // CMake does not see that a path is a target's, and builds nothing first for it.
                    self.files_named.extend((!name.starts_with(b"/")).then_some(tool));
                    let name = Value::new(&name, first.origin());
                    let edge = Edge {
                        name,
                        target: Some(tool),
                        site: written.site,
                        link_only: false,
                        compile_only: false,
                        whole_archive: false,
                    };
                    command.tools.push(self.link(&edge));
                }
            }
            // An expression that an unquoted list cut into pieces is whole again once they are joined.
            let words =
                if line.iter().any(|word| genex::is_present(word)) { &self.evaluate_all(line, context)? } else { line };
            if !command.outputs.is_empty() {
                command.lines.push(words.iter().map(|word| self.out.text(word)).collect());
            }
        }
        command.targets = self.files_named.drain(..).map(|id| TargetId(id as u32)).collect();
        command.targets.sort_unstable();
        command.targets.dedup();
        Ok(())
    }

    /// The target that a dependency names: by its name, by any relative path that ends in it, or by its file.
    fn depended_on(&mut self, directory: usize, dependency: &Value) -> Flow<Option<usize>> {
        let name = dependency.starting_at(memchr::memrchr(b'/', dependency).map_or(0, |slash| slash + 1));
        if !dependency.starts_with(b"/") {
            return Ok(self.resolve(directory, &name));
        }
        let is_built =
            |&id: &usize| self.state.project.targets[id].kind.compiles() && !self.state.project.targets[id].imported;
        let Some(id) = self.state.project.global_targets.get(&name).copied().filter(is_built) else { return Ok(None) };
        Ok((self.artifact(id, "FILE_DIR")? == path::parent(&path::absolute("/", &dependency.text()))).then_some(id))
    }

    /// A target runs the commands of its own directory that make its sources, and those that make their inputs.
    pub(super) fn commands_of(
        &self,
        id: usize,
        target: &model::Target,
        commands: &[CustomCommand],
    ) -> Vec<CustomCommandId> {
        let producer = |file: &model::Text| {
            limits::spend(limits::ELEMENT_WORK * 4);
            let producers = &self.state.project.producers;
            let found = if file.starts_with('/') {
                producers.get(&**file)
            } else {
                producers.get(&[SOURCE_ROOT, file].join("/"))
            };
            found.copied().filter(|&command| commands[command].directory == target.directory)
        };
        let files = target
            .sources
            .iter()
            .flat_map(|source| source.depends.iter().chain(source.generated.then_some(&source.path)));
        let mut pending: Vec<usize> =
            self.state.project.targets[id].commands.iter().copied().chain(files.filter_map(producer)).collect();
        let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
        while let Some(command) = pending.pop() {
            if seen.insert(command) {
                found.push(CustomCommandId(command as u32));
                pending.extend(commands[command].inputs.iter().filter_map(producer));
            }
        }
        limits::hold(size_of_val(&found[..]));
        found.sort_unstable();
        found
    }
}
