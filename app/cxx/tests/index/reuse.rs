//! An index that is made from earlier ones equals one that is made afresh.

use cmedic_cxx::Indexer;
use cmedic_tree::{Cache, Tree};

use crate::{index, project};

const SOURCES: [&str; 4] = ["a.cpp", "b.cpp", "c.cpp", "d.cpp"];
const HEADERS: [&str; 4] = ["include/a.h", "include/b.h", "b.h", "include/c.def"];

/// A few lines that declare, define and use the same three names.
fn text(random: &mut fastrand::Rng) -> String {
    const LINES: [&str; 14] = [
        "#include \"a.h\"",
        "#include \"b.h\"",
        "#include \"a.h\"",
        "#include \"c.def\"",
        "",
        "// A comment.",
        "int f$();",
        "int f$() { return f%(); }",
        "inline int g$() { return f%(); }",
        "int h$() { return g%() + S$().get(); }",
        "struct S$ { int get(); };",
        "int S$::get() { static int count; return count; }",
        "static int object$ = S%().get();",
        "#define f$() 0",
    ];
    let line = |_| {
        let line = LINES[random.usize(..LINES.len())];
        line.replace('$', &random.u8(..3).to_string()).replace('%', &random.u8(..3).to_string()) + "\n"
    };
    (0..8).map(line).collect()
}

#[test]
fn reuse_changes_no_result() {
    let mut needs = 0;
    for seed in 0..8 {
        let (mut random, directory) = (fastrand::Rng::with_seed(seed), tempfile::tempdir().unwrap());
        let open = || Indexer::new(Cache::new(directory.path(), 1 << 30, b""));
        let paths = [SOURCES, HEADERS].concat();
        let mut tree = Tree::from_files(paths.iter().map(|path| (path, text(&mut random)))).unwrap();
        let mut indexer = open();
        for step in 0..25 {
            let path = paths[random.usize(..paths.len())];
            let old = tree.read(path).unwrap().map(|old| String::from_utf8_lossy(&old).into_owned());
            let new = match random.u8(..8) {
                0 => None,
                1..4 => Some(text(&mut random)),
                _ => Some(old.unwrap_or_default() + text(&mut random).lines().next().unwrap() + "\n"),
            };
            tree = tree.with_edits([(path, new)]).unwrap();
            if random.u8(..4) == 0 {
                indexer = open();
            }
            let project = project(&SOURCES[usize::from(random.u8(..6) == 0)..]);
            let fresh = index(&tree, &project);
            assert_eq!(indexer.index(&tree, &project).unwrap(), fresh, "seed {seed}, step {step}");
            needs += fresh.unit(cmedic_cxx::UnitId(0)).needs.len();
        }
    }
    assert!(needs > 20, "the programs need too little of each other to show anything: {needs}");
}
