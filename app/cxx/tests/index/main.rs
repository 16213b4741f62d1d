//! The index from the outside: against the compiler, on hostile text, and with and without its cache.

mod compiler;
mod hostile;
mod reuse;

use std::sync::Arc;

use cmedic_cxx::{Index, Indexer, Project, Unit, UnitId};
use cmedic_tree::{Cache, Tree};

/// How surely one unit needs another.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum Verdict {
    No,
    Possibly,
    Certainly,
}

/// One unit for each source, all of which look for headers in `include`.
fn project(sources: &[&str]) -> Project {
    let unit = |&source: &&str| Unit {
        sources: vec![source.into()],
        include_directories: vec!["include".into()],
        definitions: Vec::new(),
    };
    Project { units: sources.iter().map(unit).collect(), ..Project::default() }
}

fn index(tree: &Tree, project: &Project) -> Arc<Index> {
    Indexer::new(Cache::disabled()).index(tree, project).expect("the tree is in memory")
}

/// What the first unit needs of the second.
fn verdict(index: &Index) -> Verdict {
    let needs = index.unit(UnitId(0)).needs.iter().filter(|need| need.suppliers.contains(&UnitId(1)));
    match needs.map(|need| need.certain).max() {
        None => Verdict::No,
        Some(false) => Verdict::Possibly,
        Some(true) => Verdict::Certainly,
    }
}

/// A user, a library and its header, which both of them include.
fn trio(header: impl AsRef<[u8]>, library: &str, user: impl AsRef<[u8]>) -> (Tree, Project) {
    let source = |text: &[u8]| [b"#include \"lib.h\"\n", text, b"\n"].concat();
    let files = [
        ("include/lib.h", header.as_ref().to_vec()),
        ("lib.cpp", source(library.as_bytes())),
        ("user.cpp", source(user.as_ref())),
    ];
    (Tree::from_files(files).expect("the paths are plain"), project(&["user.cpp", "lib.cpp"]))
}
