//! Describes the builds of a snapshot to the C++ index, as one project that they all share.

use std::collections::BTreeSet;

use cmedic_cmake::model::{CustomCommand, Target, Text};
use cmedic_cmake::{Model, Platform, SOURCE_ROOT};
use cmedic_cxx::{Definition, Generated, Meaning, Project, Unit, UnitId};
use cmedic_tree::path;
use rustc_hash::FxHashMap;

use crate::snapshot::Build;

/// Macros by which code tells platforms apart, with the platforms that define each.
const PLATFORM_MACROS: &[(&str, &[Platform])] = &[
    ("__cplusplus", &[Platform::Linux, Platform::Darwin, Platform::Windows, Platform::Emscripten]),
    ("__linux__", &[Platform::Linux]),
    ("__APPLE__", &[Platform::Darwin]),
    ("_WIN32", &[Platform::Windows]),
    ("_MSC_VER", &[Platform::Windows]),
    ("__EMSCRIPTEN__", &[Platform::Emscripten]),
    ("__CYGWIN__", &[]),
    ("__MINGW32__", &[]),
    ("__MVS__", &[]),
    ("_AIX", &[]),
];

/// The project, and for each build the unit that each target compiles.
///
/// Targets with the same sources share a unit. A macro on which they differ, or the builds do, has no known meaning.
pub(super) fn describe(builds: &[&Build]) -> (Project, Vec<Vec<Option<UnitId>>>) {
    let mut project = Project { predefined: predefined(builds), ..Project::default() };
    let mut known: FxHashMap<Vec<&str>, (UnitId, &Target)> = FxHashMap::default();
    let mut units = Vec::new();
    for model in builds.iter().map(|build| &build.model) {
        let of_model = model.targets.iter().map(|target| {
            let compiled = target.sources.iter().filter(|source| source.compiled && target.kind.compiles());
            let sources: Vec<&str> = compiled.map(|source| &*source.path).collect();
            (!sources.is_empty()).then(|| {
                let &mut (id, first) = known.entry(sources).or_insert_with(|| {
                    project.units.push(unit(target));
                    (UnitId(project.units.len() as u32 - 1), target)
                });
                if first.definitions != target.definitions {
                    let has = |one: &Target, word: &Text| one.definitions.contains(word);
                    let all = first.definitions.iter().chain(&target.definitions);
                    obscure(
                        &mut project.units[id.0 as usize],
                        all.filter(|word| !has(first, word) || !has(target, word)),
                    );
                }
                id
            })
        });
        units.push(of_model.collect());
        add_generated(model, &mut project);
    }
    (project, units)
}

fn predefined(builds: &[&Build]) -> Vec<Definition> {
    let definition = |&(name, platforms): &(&str, &[Platform])| {
        let meaning = match builds.iter().filter(|build| platforms.contains(&build.platform())).count() {
            0 => Meaning::Undefined,
            count if count == builds.len() => Meaning::Defined(None),
            _ => Meaning::Unknown,
        };
        Definition { name: name.into(), meaning }
    };
    PLATFORM_MACROS.iter().map(definition).collect()
}

fn definition(word: &str) -> Definition {
    let (name, value) = word.split_once('=').unwrap_or((word, "1"));
    Definition { name: name.into(), meaning: Meaning::Defined(value.parse().ok()) }
}

fn obscure<'a>(unit: &mut Unit, words: impl Iterator<Item = &'a Text>) {
    for Definition { name, .. } in words.map(|word| definition(word)) {
        match unit.definitions.iter_mut().find(|other| other.name == name) {
            Some(other) => other.meaning = Meaning::Unknown,
            None => unit.definitions.push(Definition { name, meaning: Meaning::Unknown }),
        }
    }
}

fn add_generated(model: &Model, project: &mut Project) {
    for (file, contents) in
        model.configured_files.iter().filter_map(|(file, made)| Some((file, made.contents.as_ref()?)))
    {
        match project.generated.entry(file.clone()).or_insert_with(|| Generated::Configured(contents.clone())) {
            Generated::Configured(first) if first != contents => *first = merge(first, contents).into(),
            _ => {}
        }
    }
    for command in &model.custom_commands {
        for output in command.outputs.iter().filter(|output| could_be_included(output)) {
            if !project.generated.contains_key(output) {
                project.generated.insert(output.clone(), generated_by(command));
            }
        }
    }
}

/// The first text, with an `#undef` of each macro on which the two differ, which leaves its meaning unknown.
fn merge(first: &str, second: &str) -> String {
    fn defines(text: &str) -> BTreeSet<&str> {
        text.lines().filter_map(|line| line.strip_prefix("#define ")).collect()
    }
    let (ours, theirs) = (defines(first), defines(second));
    let names = ours.symmetric_difference(&theirs).filter_map(|rest| rest.split([' ', '(']).next());
    names.fold(first.to_owned(), |text, name| text + "\n#undef " + name)
}

/// Leaves out the many outputs that are documentation, stamps or copies of scripts.
fn could_be_included(output: &str) -> bool {
    !matches!(path::extension(output), None | Some("md" | "rst" | "py" | "pyi" | "d" | "stamp" | "exports"))
}

fn unit(target: &Target) -> Unit {
    let compiled = || target.sources.iter().filter(|source| source.compiled);
    let own = compiled().flat_map(|source| &source.include_directories);
    let mut include_directories: Vec<Text> = own.cloned().collect();
    include_directories.sort_unstable();
    include_directories.dedup();
    include_directories.extend(target.include_directories.iter().cloned());
    let definitions = target.definitions.iter().map(|word| definition(word)).collect();
    let mut unit =
        Unit { sources: compiled().map(|source| source.path.clone()).collect(), include_directories, definitions };
    obscure(&mut unit, compiled().flat_map(|source| &source.definitions));
    unit
}

fn generated_by(command: &CustomCommand) -> Generated {
    let words = || command.lines.iter().flatten().map(|word| &**word);
    let in_tree = |word: &str| path::join("", word.strip_prefix(SOURCE_ROOT)?.trim_start_matches('/')).map(Text::from);
    let Some(input) = words().filter(|word| word.ends_with(".td")).find_map(in_tree) else { return Generated::Opaque };
    let separate = words().zip(words().skip(1)).filter(|(flag, _)| *flag == "-I").map(|(_, directory)| directory);
    let directories = separate.chain(words().filter_map(|word| word.strip_prefix("-I")));
    let named = words().skip_while(|word| !matches!(*word, "-name" | "--name")).nth(1);
    let group = named.or_else(|| words().find_map(|word| word.trim_start_matches('-').strip_prefix("name=")));
    let group = group.or_else(|| words().any(|word| word.ends_with("-gen-pass-decls")).then_some("")).map(Text::from);
    Generated::TableGen { input, include_directories: directories.filter_map(in_tree).collect(), group }
}
