//! An index that is made from earlier ones equals one that is made afresh.

use cmedic_cxx::{Generated, Indexer};
use cmedic_tree::{Cache, Tree};

use crate::{index, project};

const SOURCES: [&str; 4] = ["a.cpp", "b.cpp", "c.cpp", "d.cpp"];
const OTHERS: [&str; 6] = ["include/a.h", "include/b.h", "b.h", "include/c.def", "ops.td", "other.td"];

/// A few lines that declare, define and use the same three names.
fn text(path: &str, random: &mut fastrand::Rng) -> String {
    const RECORDS: [&str; 6] = [
        "def D$_Dialect : Dialect { let cppNamespace = \"::n%\"; }",
        "def X_A$Op : Op<D%_Dialect, \"a\">;",
        "def X_B$Op : Op<D%_Dialect, \"b\"> { let extraClassDeclaration = [{ int memberOfAnOperation%(); }]; }",
        "def P$ : Pass<\"p\"> { let dependentDialects = [\"n$::D%Dialect\"]; }",
        "def X_C$Op : Op<D%_Dialect, \"c\"> { let extraClassDefinition = [{ f%(); }]; }",
        "",
    ];
    const LINES: [&str; 27] = [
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
        "namespace n$ { int f%(); }",
        "namespace n$ { int f%() { return 0; } }",
        "int k$() { return n%::f$(); }",
        "int undeclaredFunction$() { return 1; }",
        "int m$() { return undeclaredFunction%(); }",
        "#define CALL$(x) undeclared##x()",
        "int p$() { return CALL%(Function0); }",
        "#include \"ops.h.inc\"",
        "#include \"ops.cpp.inc\"",
        "struct D$ : n%::A$Op {}; int q$() { return D$().memberOfAnOperation%(); }",
        "struct T$ { int memberOfAnOperation%(); };",
        "void r$() { n%::A$Op::create(); }",
        "#include \"other.cpp.inc\"",
    ];
    let line = |_| {
        let lines = if path.ends_with(".td") { &RECORDS[..] } else { &LINES[..] };
        let line = lines[random.usize(..lines.len())];
        line.replace('$', &random.u8(..3).to_string()).replace('%', &random.u8(..3).to_string()) + "\n"
    };
    (0..10).map(line).collect()
}

#[test]
fn reuse_changes_no_result() {
    let mut needs = 0;
    for seed in 0..40 {
        let (mut random, directory) = (fastrand::Rng::with_seed(seed), tempfile::tempdir().unwrap());
        let open = || Indexer::new(Cache::new(directory.path(), 1 << 30, b""));
        let paths = [&SOURCES[..], &OTHERS].concat();
        let mut tree = Tree::from_files(paths.iter().map(|path| (path, text(path, &mut random)))).unwrap();
        let mut indexer = open();
        for step in 0..25 {
            let path = paths[random.usize(..paths.len())];
            let old = tree.read(path).unwrap().map(|old| String::from_utf8_lossy(&old).into_owned());
            let new = match random.u8(..8) {
                0 => None,
                1..4 => Some(text(path, &mut random)),
                _ => Some(old.unwrap_or_default() + text(path, &mut random).lines().next().unwrap() + "\n"),
            };
            tree = tree.with_edits([(path, new)]).unwrap();
            if random.u8(..4) == 0 {
                indexer = open();
            }
            let mut project = project(&SOURCES[usize::from(random.u8(..6) == 0)..]);
            for (output, input) in [("ops.h.inc", "ops.td"), ("ops.cpp.inc", "ops.td"), ("other.cpp.inc", "other.td")] {
                let made = Generated::TableGen { input: input.into(), include_directories: Vec::new(), group: None };
                project.generated.insert(format!("include/{output}").into(), made);
            }
            let fresh = index(&tree, &project);
            assert_eq!(indexer.index(&tree, &project).unwrap(), fresh, "seed {seed}, step {step}");
            needs += fresh.unit(cmedic_cxx::UnitId(0)).needs.len();
        }
    }
    assert!(needs > 20, "the programs need too little of each other to show anything: {needs}");
}
