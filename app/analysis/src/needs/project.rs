//! Describes the builds of a snapshot to the C++ index, as one project that they all share.

use cmedic_cmake::model::{CustomCommand, Target, Text};
use cmedic_cmake::{Model, SOURCE_ROOT};
use cmedic_cxx::{Generated, Project, Unit, UnitId};
use cmedic_tree::path;
use rustc_hash::FxHashMap;

/// The project, and for each model the unit that each target compiles.
///
/// Targets with the same sources share a unit, and where the models differ on a generated file the first one counts.
pub(super) fn describe(models: &[&Model]) -> (Project, Vec<Vec<Option<UnitId>>>) {
    let mut project = Project::default();
    let mut known: FxHashMap<Vec<&str>, UnitId> = FxHashMap::default();
    let mut units = Vec::new();
    for model in models {
        let of_model = model.targets.iter().map(|target| {
            let compiled = target.sources.iter().filter(|source| source.compiled && target.kind.compiles());
            let sources: Vec<&str> = compiled.map(|source| &*source.path).collect();
            (!sources.is_empty()).then(|| {
                *known.entry(sources).or_insert_with(|| {
                    project.units.push(unit(target));
                    UnitId(project.units.len() as u32 - 1)
                })
            })
        });
        units.push(of_model.collect());
        for (file, configured) in &model.configured_files {
            if let Some(contents) = &configured.contents {
                project.generated.entry(file.clone()).or_insert_with(|| Generated::Configured(contents.clone()));
            }
        }
        for command in &model.custom_commands {
            for output in command.outputs.iter().filter(|output| could_be_included(output)) {
                project.generated.entry(output.clone()).or_insert_with(|| generated_by(command));
            }
        }
    }
    (project, units)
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
    Unit { sources: compiled().map(|source| source.path.clone()).collect(), include_directories }
}

fn generated_by(command: &CustomCommand) -> Generated {
    let words = || command.lines.iter().flatten().map(|word| &**word);
    let in_tree = |word: &str| path::join("", word.strip_prefix(SOURCE_ROOT)?.trim_start_matches('/')).map(Text::from);
    let Some(input) = words().filter(|word| word.ends_with(".td")).find_map(in_tree) else { return Generated::Opaque };
    let separate = words().zip(words().skip(1)).filter(|(flag, _)| *flag == "-I").map(|(_, directory)| directory);
    let directories = separate.chain(words().filter_map(|word| word.strip_prefix("-I")));
    let named = words().skip_while(|word| !matches!(*word, "-name" | "--name")).nth(1);
let group = named.or_else(|| words().find_map(|word| word.trim_start_matches('-').strip_prefix("name="))).map(Text::from);
Generated::TableGen { input, include_directories: directories.filter_map(in_tree).collect(), group }
}
