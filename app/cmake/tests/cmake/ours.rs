//! What the evaluator makes of cases, in the same terms as [`crate::real`].

use cmedic_cmake::model::{Link, Problem, Target};
use cmedic_cmake::{BUILD_ROOT, Model, Settings, evaluate};
use cmedic_tree::{Tree, path};

use crate::case::{self, Case};
use crate::differential::{Errors, Facts, in_order, sorted};

pub fn run(cases: &[&Case], numbers: &[usize]) -> Result<Facts, Errors> {
    let files = numbers.iter().flat_map(|&number| cases[number].placed(number));
    let tree = Tree::from_files(files.chain([("CMakeLists.txt".into(), case::project(numbers))])).unwrap();
    let defines = vec![("CMAKE_BUILD_TYPE".into(), "Release".into())];
    let model = evaluate(&tree, &Settings { defines, ..Settings::default() });

    let error = |problem: &Problem| {
        let stack = problem.call.into_iter().flat_map(|call| model.stack(call)).map(|call| call.span);
        let number = problem.span.into_iter().chain(stack).find_map(|span| case::number_in(model.path(span)));
        (number, problem.message.clone())
    };
    let errors: Errors = model.errors.iter().chain(&model.incomplete).map(error).collect();
    if !errors.is_empty() {
        return Err(errors);
    }
    let mut facts = Facts::new();
    for (file, written) in model.configured_files.iter().filter(|(file, _)| file.ends_with(".h")) {
        let number = case::number_in(file).unwrap();
        if path::parent(file) == format!("{BUILD_ROOT}/cases/{number}") {
            let copied =
                || String::from_utf8_lossy(&tree.read(written.template.as_ref().unwrap()).unwrap().unwrap()).into();
            facts.push((
                number,
                path::file_name(file).into(),
                written.contents.as_deref().map_or_else(copied, String::from),
            ));
        }
    }
    for target in model.targets.iter().filter(|target| !target.imported) {
        let number = case::number_in(&target.directory).unwrap();
        let named = |(what, value)| (number, format!("{}: {what}", target.name), value);
        facts.extend(describe(&model, target).into_iter().map(named));
    }
    Ok(facts)
}

fn describe(model: &Model, target: &Target) -> Vec<(String, String)> {
    let name = |link: &Link| link.target.map_or(&link.name, |id| &model[id].name).clone();
    let linked = |links: &[Link]| in_order(links.iter().filter(|link| !link.compile_only).map(name));
    let tools = target.commands.iter().flat_map(|&id| &model[id].targets).map(|&id| model[id].name.clone());
    let earlier = target.dependencies.iter().chain(&target.objects).map(name).chain(tools);
    let mut facts = vec![
        ("type".into(), target.kind.name().to_owned()),
        ("links".into(), linked(&target.links)),
        ("interface links".into(), linked(&target.interface_links)),
        ("built after".into(), sorted(earlier.filter(|name| *name != target.name))),
    ];
    for source in target.sources.iter().filter(|source| source.compiled) {
        let path = &source.path;
        facts.extend([
            (format!("{path} is generated"), source.generated.to_string()),
            (format!("{path} defines"), sorted(source.definitions.iter().chain(&target.definitions))),
            (
                format!("{path} includes"),
                in_order(source.include_directories.iter().chain(&target.include_directories)),
            ),
            (format!("{path} warns of"), sorted(target.compile_options.iter().filter(|flag| flag.starts_with("-W")))),
        ]);
    }
    facts.push(("link options".into(), sorted(target.link_options.iter().filter(|flag| flag.starts_with("-Wl,-z")))));
    facts
}
