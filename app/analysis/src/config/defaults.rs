//! The configurations that a tree has when its `.cmedic.toml` says nothing.

use cmedic_cmake::Platform;
use cmedic_tree::{Kind, Tree, path};

use super::downstream::Downstream;
use crate::error::Error;
use crate::source::Source;

const PROJECTS: [&str; 8] = ["bolt", "clang", "clang-tools-extra", "flang", "lld", "lldb", "mlir", "polly"];

type Defines = Vec<(String, String)>;

fn defines(pairs: &[(&str, &str)]) -> Defines {
    pairs.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())).collect()
}

/// The directory to configure when none is named.
pub(super) fn source_dir(tree: &Tree) -> Result<String, Error> {
    if is_llvm(tree, "llvm")? && !tree.is_file("CMakeLists.txt")? {
        return Ok("llvm".into());
    }
    Ok(Downstream::of(tree)?.map(|project| project.llvm).unwrap_or_default())
}

pub(super) fn is_llvm(tree: &Tree, source_dir: &str) -> Result<bool, Error> {
    Ok(path::file_name(source_dir) == "llvm"
        && tree.is_file(&path::child(source_dir, "CMakeLists.txt"))?
        && tree.is_file(&path::child(source_dir, "cmake/modules/AddLLVM.cmake"))?)
}

/// The built-in configurations for a source directory, each with the definitions that set it apart.
pub(super) fn variants(tree: &Tree, source_dir: &str) -> Result<Vec<(&'static str, Defines)>, Error> {
    let mut variants = vec![("static", Vec::new()), ("shared", defines(&[("BUILD_SHARED_LIBS", "ON")]))];
    if is_llvm(tree, source_dir)? {
        variants.push(("dylib", defines(&[("LLVM_LINK_LLVM_DYLIB", "ON")])));
        variants.push(("cross", defines(&[("CMAKE_SYSTEM_NAME", "Linux"), ("CMAKE_SYSTEM_PROCESSOR", "x86_64")])));
    }
    Ok(variants)
}

/// The definitions that the built-in configurations share, chosen to reach as much of the tree as one build can.
pub(super) fn common(tree: &Tree, source_dir: &str, platform: Platform) -> Result<Defines, Error> {
    let mut common = defines(&[("CMAKE_BUILD_TYPE", "Release")]);
    if !is_llvm(tree, source_dir)? {
        return Ok(common);
    }
    let projects = subprojects(tree, path::parent(source_dir))?;
    let mut projects: Vec<&str> = PROJECTS.into_iter().filter(|name| projects.contains(name)).collect();
    // Flang refuses a 32-bit target.
    projects.retain(|name| *name != "flang" || platform != Platform::Emscripten);
    if tree.is_mounted(source_dir)
        && let Some(project) = Downstream::of(tree)?
    {
        projects.retain(|name| project.packages.iter().any(|package| package == name));
        common.extend(external_projects(&[(&project.name, "${root}".into())]));
    }
    common.push(("LLVM_ENABLE_PROJECTS".into(), projects.join(";")));
    if projects.contains(&"mlir") {
        common.push(("MLIR_ENABLE_BINDINGS_PYTHON".into(), "ON".into()));
    }

    let top = path::child(source_dir, "CMakeLists.txt");
    let top = Source::new(&top, tree.read(&top)?.unwrap_or_default());
    let lists = top.calls().iter().filter(|call| call.words.iter().take(2).any(|word| word.text == "LLVM_ALL_TARGETS"));
    let lists = lists.filter(|call| matches!(call.name.as_str(), "set" | "list"));
    let known: Vec<&str> = lists.flat_map(|call| &call.words).flat_map(|word| word.text.split(['"', ';'])).collect();
    let mut experimental = subprojects(tree, &path::child(source_dir, "lib/Target"))?;
    experimental.retain(|backend| !known.contains(backend));
    if !experimental.is_empty() {
        common.push(("LLVM_EXPERIMENTAL_TARGETS_TO_BUILD".into(), experimental.join(";")));
    }
    Ok(common)
}

/// The definitions that have LLVM build these projects, each given by name and directory, as part of itself.
pub(super) fn external_projects(projects: &[(&str, String)]) -> Defines {
    let directory = |(name, directory): &(&str, String)| {
        (format!("LLVM_EXTERNAL_{}_SOURCE_DIR", name.to_uppercase().replace('-', "_")), directory.clone())
    };
    let names: Vec<&str> = projects.iter().map(|(name, _)| *name).collect();
    let list = (!names.is_empty()).then(|| ("LLVM_EXTERNAL_PROJECTS".to_owned(), names.join(";")));
    projects.iter().map(directory).chain(list).collect()
}

/// The names of the directories just under `directory` that have a `CMakeLists.txt`.
pub(super) fn subprojects<'a>(tree: &'a Tree, directory: &str) -> Result<Vec<&'a str>, Error> {
    let mut names = Vec::new();
    for (name, kind) in tree.list(directory)? {
        if kind == Kind::Directory && tree.is_file(&format!("{}/CMakeLists.txt", path::child(directory, name)))? {
            names.push(name);
        }
    }
    Ok(names)
}
