//! Text that no compiler would take, and files as editors really save them.

use cmedic_cxx::Generated;
use cmedic_tree::Tree;

use crate::{Verdict, index, project, trio, verdict};

const HEADER: &str =
    "#ifndef LIB_H\n#define LIB_H\n// A comment.\n#define TWO 2\n#define TWICE(x) \\\n  x + x\nint work();\n#endif\n";
const LIBRARY: &str = "int work() { return 1; }";
const USE: &str = "int f() { return work(); }\n";

fn judge(header: impl AsRef<[u8]>, user: impl AsRef<[u8]>) -> Verdict {
    let (tree, project) = trio(header, LIBRARY, user);
    verdict(&index(&tree, &project))
}

#[test]
fn the_way_a_file_is_saved_changes_nothing() {
    let user = "#define ON 1\n#if ON // Always.\nint f() {\n  return work();\n}\n#endif\n";
    let (tree, project) = trio(HEADER, LIBRARY, user);
    let clean = index(&tree, &project);
    assert_eq!(verdict(&clean), Verdict::Certainly);
    let variants: [fn(&str) -> Vec<u8>; 5] = [
        |text| text.replace('\n', "\r\n").into(),
        |text| text.replace(' ', "\t").into(),
        |text| text.replace("\n#", "\n  #  ").into(),
        |text| text.trim_end().into(),
        |text| text.bytes().flat_map(|byte| if byte == b'.' { b" caf\xe9 '".to_vec() } else { vec![byte] }).collect(),
    ];
    for (number, variant) in variants.iter().enumerate() {
        let (tree, project) = trio(variant(HEADER), LIBRARY, variant(user));
        assert_eq!(index(&tree, &project), clean, "variant {number}");
    }
    assert_eq!(judge(format!("\u{feff}{HEADER}"), user), Verdict::Certainly);
    let wide: Vec<u8> = format!("\u{feff}{HEADER}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(judge(wide, user), Verdict::Certainly);
}

#[test]
fn includes_may_form_a_cycle() {
    let (tree, project) = trio("#include \"other.h\"\n#include \"lib.h\"\n", LIBRARY, USE);
    let other = "#include \"lib.h\"\n#include \"../user.cpp\"\n#include \"../../../etc/passwd\"\nint work();\n";
    let tree = tree.with_edits([("include/other.h", Some(other))]).unwrap();
    assert_eq!(verdict(&index(&tree, &project)), Verdict::Certainly);
}

#[test]
fn a_use_is_found_beside_any_repetition() {
    let pairs = [
        ("namespace a {", "}"),
        ("struct a {", "};"),
        ("struct a : a {};", ""),
        ("extern \"C\" {", "}"),
        ("(", ")"),
        ("a<", ">"),
        ("a::", ""),
        ("a b ", ""),
        ("a, ", ""),
        ("class a ", ""),
        ("struct a : ", ""),
        ("namespace a ", ""),
        ("template <class T> ", ""),
        ("operator ", ""),
        ("using a = a;", ""),
        ("using namespace a;", ""),
        ("void a(); void a() { a(); }", ""),
        ("MACRO(a) ", ""),
        ("#if A\n", "#endif\n"),
        ("#if A\n#elif B\n", ""),
        ("#define A A\n", ""),
        ("#include \"lib.h\"\n", ""),
    ];
    for (open, close) in pairs {
        // What nests is deep enough to overflow the stack of anything that recursed.
        let times = if close.is_empty() { 300 } else { 10_000 };
        let noise = format!("{}{}", open.repeat(times), close.repeat(times));
        assert_eq!(judge(HEADER, format!("{USE}{noise}")), Verdict::Certainly, "{open}");
    }
}

#[test]
fn a_use_is_found_at_the_end_of_a_huge_function() {
    let calls: String = (0..70_000).map(|number| format!("a{number}();\n")).collect();
    assert_eq!(judge(HEADER, format!("void f() {{ {calls} work(); }}")), Verdict::Certainly);
}

#[test]
fn random_text_is_indexed_alike_each_time() {
    const PIECES: &str = "namespace|class|struct|enum|template|typedef|using|operator|extern|friend|static|inline|\
        virtual|const|constexpr|auto|void|int|this|for|if|sizeof|public|override|a|b|work|MACRO|R\"x(|)x\"|\"C\"|\"|'|\
        (|)|(|)|{|}|{|}|[|]|<|>|::|:|;|;|,|=|*|&|~|.|->|...|##|\\|/*|*/|//|0|\n|\n|\r|\u{e9}|\0|\n#if |\n#else\n|\n#elif |\
        \n#endif\n|\n#ifndef a\n|\n#define |\n#undef |\n#include \"lib.h\"\n|\n#include \"a.inc\"\n|\n#include |defined|!|\
        def|let|include|\"a.td\"|[{|}]|cppNamespace|A_Op|Pass|Dialect|\"Name\"";
    let pieces: Vec<&str> = PIECES.split('|').collect();
    let mut project = project(&["user.cpp", "lib.cpp"]);
    let generated = Generated::TableGen { input: "a.td".into(), include_directories: Vec::new(), group: None };
    project.generated.insert("include/a.inc".into(), generated);
    for seed in 0..300 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut text = |start: &str| {
            (0..random.usize(..120)).fold(start.to_owned(), |text, _| {
                text + pieces[random.usize(..pieces.len())] + ["", " ", " "][random.usize(..3)]
            })
        };
        let start = "#include \"lib.h\"\n#include \"a.inc\"\n";
        let files =
            [("user.cpp", text(start)), ("lib.cpp", text(start)), ("include/lib.h", text("")), ("a.td", text(""))];
        let tree = Tree::from_files(files).unwrap();
        assert_eq!(index(&tree, &project), index(&tree, &project), "seed {seed}");
    }
}
