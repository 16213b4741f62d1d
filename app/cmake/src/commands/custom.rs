//! `add_custom_command` and `add_custom_target`.

use super::Sections;
use crate::evaluator::Evaluator;
use crate::failure::{Flow, misuse, wrong_arguments};
use crate::language::names;
use crate::limits;
use crate::model::TargetKind;
use crate::project::CustomCommand;
use crate::text::{Value, list};

const SHARED_KEYWORDS: usize = 10;
const KEYWORDS: &[&str] = &[
    "COMMAND",
    "DEPENDS",
    "BYPRODUCTS",
    "WORKING_DIRECTORY",
    "COMMENT",
    "JOB_POOL",
    "JOB_SERVER_AWARE",
    "VERBATIM",
    "USES_TERMINAL",
    "COMMAND_EXPAND_LISTS", // The rest belong to `add_custom_command` alone.
    "OUTPUT",
    "TARGET",
    "ARGS",
    "MAIN_DEPENDENCY",
    "IMPLICIT_DEPENDS",
    "DEPFILE",
    "APPEND",
    "CODEGEN",
    "DEPENDS_EXPLICIT_ONLY",
    "PRE_BUILD",
    "PRE_LINK",
    "POST_BUILD",
];

fn parse(this: &Evaluator, sections: &Sections<'_>) -> CustomCommand {
    let mut command = CustomCommand { site: this.site, directory: this.directory, ..CustomCommand::default() };
    for (keyword, values) in sections.iter() {
        limits::hold(size_of_val(values) * 4);
        match (keyword, command.lines.last_mut()) {
            ("COMMAND", _) => command.lines.push(values.iter().map(Value::detached).collect()),
            ("ARGS", Some(line)) => line.extend_from_slice(values),
            ("OUTPUT" | "BYPRODUCTS", _) => command.outputs.extend_from_slice(values),
            ("DEPENDS" | "MAIN_DEPENDENCY", _) => command.depends.extend_from_slice(values),
            _ => {}
        }
    }
    command
}

impl Evaluator {
    fn add_command(&mut self, command: CustomCommand) -> usize {
        let id = self.project.custom_commands.len();
        // An output with a generator expression is entered as it is written, which is how APPEND finds it.
        for output in command.outputs.iter().flat_map(list::split) {
            let path = self.binary_path(&output);
            limits::hold(path.len() + 64);
            self.project.producers.entry(path).or_insert(id);
        }
        limits::hold(2 * size_of::<CustomCommand>());
        self.project.custom_commands.push(command);
        id
    }
}

pub fn add_custom_command(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    let sections = Sections::new(arguments, KEYWORDS);
    let command = parse(this, &sections);
    match (sections.all("OUTPUT").next(), sections.one("TARGET")) {
        (Some(output), None) if sections.has("APPEND") => {
            let earlier = this.project.producers.get(&this.binary_path(output)).copied();
            let earlier =
                earlier.ok_or_else(|| misuse(format!("APPEND finds no command with the output \"{output}\"")))?;
            this.project.custom_commands[earlier].lines.extend(command.lines);
            this.project.custom_commands[earlier].depends.extend(command.depends);
        }
        (Some(_), None) => _ = this.add_command(command),
        (None, Some(name)) => {
            let target = this.target_to_change(name)?;
            let id = this.add_command(CustomCommand { target: Some(target), ..command });
            this.project.targets[target].commands.push(id);
        }
        _ => return Err(misuse("needs either OUTPUT or TARGET")),
    }
    Ok(())
}

pub fn add_custom_target(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    let (name, rest) = arguments.split_first().ok_or_else(wrong_arguments)?;
    let in_all = rest.first().is_some_and(|word| *word == "ALL");
    let sections = Sections::new(&rest[usize::from(in_all)..], &[&KEYWORDS[..SHARED_KEYWORDS], &["SOURCES"]].concat());
    let mut command = parse(this, &sections);
    if !sections.leading.is_empty() {
        command.lines.insert(0, sections.leading.to_vec());
    }
    let id = this.declare_target(name, TargetKind::Utility, false, true)?;
    let does_something = !command.lines.is_empty() || !command.depends.is_empty();
    let command = does_something.then(|| this.add_command(command));
    let target = &mut this.project.targets[id];
    target.commands.extend(command);
    target.properties.set(names::EXCLUDE_FROM_ALL, (!in_all).then(|| Value::truth(true)));
    sections.each("SOURCES").for_each(|sources| target.append(names::SOURCES, sources, this.site));
    Ok(())
}
