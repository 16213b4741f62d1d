use std::process::Command;

use expect_test::{Expect, expect};

use super::*;
use crate::testing::Fixture;

const RULE: &[&str] = &["incomplete-backend"];
const TRIPLE_H: &str = "llvm/include/llvm/TargetParser/Triple.h";
const TRIPLE: &str = "llvm/lib/TargetParser/Triple.cpp";
const ELF_H: &str = "llvm/include/llvm/BinaryFormat/ELF.h";
const ELF: &str = "llvm/lib/BinaryFormat/ELF.cpp";
const LLD: &str = "lld/ELF/InputFiles.cpp";

const ALL: &[&str] = &["Alder", "Birch", "Cedar", "Elm", "Hazel", "Larch", "Maple", "Rowan", "Yew"];
const WRITERS: &[&str] = &["Alder", "Birch", "Cedar", "Elm", "Hazel", "Larch", "Maple"];
const LINKED: &[&str] = &["Alder", "Birch", "Cedar", "Elm"];
const WITH_INTRINSICS: &[&str] = &["Birch", "Cedar", "Hazel", "Larch", "Yew"];
const LITTLE: &[&str] = &["Alder", "Birch", "Hazel", "Maple", "Yew"];
const BIG: &[&str] = &["Cedar", "Elm", "Larch", "Rowan"];

/// A copy of `row` for each backend, with `$Name`, `$name`, `$NAME`, its intrinsics' `$prefix` and a `$number`.
fn rows(backends: &[&str], row: &str) -> String {
    let fill = |(index, name): (usize, &&str)| {
        let row = row.replace("$Name", name).replace("$name", &name.to_lowercase());
        let row = row.replace("$NAME", &name.to_uppercase()).replace("$prefix", &name[..2].to_lowercase());
        row.replace("$number", &(index + 10).to_string())
    };
    backends.iter().enumerate().map(fill).collect::<Vec<_>>().join("\n")
}

fn registration(name: &str) -> String {
    rows(&[name], "--- llvm/lib/Target/$Name/TargetInfo/Info.cpp\nRegisterTarget<Triple::$name> X(get(), \"$name\");")
}

fn writer(name: &str, machine: &str) -> String {
    format!("--- llvm/lib/Target/{name}/MC/{name}ELFObjectWriter.cpp\nWriter::Writer() : Base(ELF::{machine}) {{}}")
}

/// Nine backends that are listed wherever they should be. `Yew` has two architectures, and `Rowan` a parser of its own.
fn llvm() -> Fixture {
    let architectures = &[ALL, &["yew64"]].concat();
    let parsed: Vec<&str> = architectures.iter().copied().filter(|name| *name != "Rowan").collect();
    let switch = |signature: &str, cases: String, otherwise: &str| {
        format!("{signature} {{\n  switch (Key) {{\n{cases}\n  default:\n    {otherwise};\n  }}\n}}")
    };
    let labels =
        |backends: &[&str], result: &str| format!("{}\n    {result};", rows(backends, "  case Triple::$name:"));
    let files = [
        "--- CMakeLists.txt\ncmake_minimum_required(VERSION 3.20)\nproject(p NONE)\n--- llvm/CMakeLists.txt".into(),
        ALL.iter().map(|name| registration(name) + "\n").collect(),
        "RegisterTarget<Triple::yew64> Y(get64(), \"yew64\");".into(),
        WRITERS.iter().map(|name| writer(name, &format!("EM_{}", name.to_uppercase())) + "\n").collect(),
        format!("--- {TRIPLE_H}\nstruct Triple {{\n  enum ArchType {{\n    UnknownArch,"),
        rows(architectures, "    $name, // $Name"),
        "    LastArchType = yew64\n  };\n  static const char *getArchTypeName(ArchType);\n};".into(),
        "struct Switch { Switch(const char *); Switch Case(const char *, int); int Default(int); };".into(),
        "[[noreturn]] void llvm_unreachable();".into(),
        format!("--- {TRIPLE}\n#include \"llvm/TargetParser/Triple.h\""),
        switch(
            "const char *Triple::getArchTypeName(ArchType Key)",
            rows(architectures, "  case $name: return \"$name\";"),
            "return \"\"",
        ),
        switch(
            "const char *getPrefix(int Key)",
            rows(WITH_INTRINSICS, "  case Triple::$name: return \"$prefix\";"),
            "return \"\"",
        ),
        "int parseRowan(const char *) { return Triple::rowan; }".into(),
        "int parseArch(const char *Name) {\n  int Arch = Switch(Name)".into(),
        rows(&parsed, "      .Case(\"$name\", Triple::$name)"),
        "      .Default(0);\n  return Arch ? Arch : parseRowan(Name);\n}".into(),
        switch("int getWidth(int Key)", labels(ALL, "return 32") + "\n" + &labels(&["yew64"], "return 64"), "return 0"),
        switch("bool isLittle(int Key)", labels(LITTLE, "return true"), "return false"),
        switch("int toBig(int Key)", labels(&[LITTLE, &["yew64"]].concat(), "return 0"), "llvm_unreachable()"),
        switch("int toLittle(int Key)", labels(BIG, "return 0"), "llvm_unreachable()"),
        format!("--- {ELF_H}\nenum {{\n  EM_RETIRED = 0x63,\n{}\n}};", rows(WRITERS, "  EM_$NAME = $number,")),
        format!("--- {ELF}"),
        switch(
            "StringRef machineName(int Key)",
            rows(WRITERS, "  case EM_$NAME:\n    return \"$name\";"),
            "return \"\"",
        ),
        switch(
            "StringRef formatName(int Key)",
            rows(WRITERS, "  case EM_$NAME: return \"elf32-$name\";"),
            "return \"\"",
        ),
        rows(WRITERS, "--- llvm/include/llvm/BinaryFormat/ELFRelocs/$Name.def\nELF_RELOC(R_$NAME_32, 1)"),
        "--- llvm/include/module.modulemap\nmodule Formats {".into(),
        rows(WRITERS, "  textual header \"llvm/BinaryFormat/ELFRelocs/$Name.def\""),
        "}\n--- llvm/include/llvm/Config/Targets.h.cmake".into(),
        rows(ALL, "/* Whether $Name is built. */\n#cmakedefine01 LLVM_HAS_$NAME_TARGET"),
        rows(WITH_INTRINSICS, "--- llvm/include/llvm/IR/Intrinsics$Name.td\nlet TargetPrefix = \"$prefix\" in {}"),
        "--- llvm/include/llvm/IR/Intrinsics.td".into(),
        rows(WITH_INTRINSICS, "include \"llvm/IR/Intrinsics$Name.td\""),
        "--- llvm/include/llvm/IR/CMakeLists.txt".into(),
        rows(WITH_INTRINSICS, "tablegen(LLVM Intrinsics$Name.h -gen-intrinsic-enums -intrinsic-prefix=$prefix)"),
        "--- llvm/include/llvm/CodeGen/ValueTypes.td".into(),
        rows(LINKED, "def $namemask : ValueType<8>;"),
        "--- llvm/lib/CodeGen/ValueTypes.cpp".into(),
        switch(
            "StringRef typeName(int Key)",
            rows(LINKED, "  case MVT::$namemask: return \"$namemask\";"),
            "llvm_unreachable()",
        ),
        "--- clang/lib/Basic/Targets.cpp".into(),
        switch(
            "Info *allocate(int Key)",
            rows(architectures, "  case Triple::$name:\n    return new $NameInfo();"),
            "return nullptr",
        ),
        "--- clang/lib/CodeGen/CodeGenModule.cpp".into(),
        switch(
            "Abi *createAbi(int Key)",
            rows(&ALL[1..], "  case Triple::$name: return abi$Name();"),
            "return usual(Key)",
        ),
        "--- lld/ELF/Target.cpp".into(),
        switch("void setTarget(int Key)", rows(LINKED, "  case EM_$NAME:\n    return set$Name();"), "fatal()"),
        format!("--- {LLD}"),
        switch("int bitcodeMachine(int Key)", rows(LINKED, "  case Triple::$name:\n    return EM_$NAME;"), "return 0"),
    ];
    Fixture::new(&files.join("\n"))
}

fn text(tree: &Fixture, path: &str) -> String {
    String::from_utf8(tree.0.read(path).unwrap().unwrap().to_vec()).unwrap()
}

fn put(tree: &Fixture, path: &str, contents: impl AsRef<[u8]>) -> Fixture {
    Fixture(tree.0.with_edits([(path, Some(contents))]).unwrap())
}

#[track_caller]
fn edit(tree: &Fixture, path: &str, old: &str, new: &str) -> Fixture {
    assert!(text(tree, path).contains(old), "{old}");
    put(tree, path, text(tree, path).replacen(old, new, 1))
}

/// One line for each finding, with a mark on those that have a patch.
#[track_caller]
fn summary(tree: &Fixture, expected: Expect) {
    let line = |f: crate::Finding| format!("{} {}{}\n", f.target, f.subject, if f.fix.is_some() { " +" } else { "" });
    expected.assert_eq(&tree.analyze(None, RULE).findings.into_iter().map(line).collect::<String>());
}

fn toy() -> Fixture {
    edit(&llvm(), TRIPLE_H, "    yew,", "    toy,\n    yew,").with(&registration("Toy"))
}

fn described(tree: &Fixture, name: &str) -> Backend {
    find(&describe_all(&Analyzer::new(None), &tree.0).unwrap(), name).unwrap().clone()
}

#[test]
fn sites_that_only_some_backends_need_are_no_findings() {
    llvm().check(RULE, expect![""]);
}

#[test]
fn a_deleted_entry_is_reported_with_an_example() {
    edit(&llvm(), TRIPLE, "      .Case(\"elm\", Triple::elm)\n", "").check_change(
        &llvm(),
        RULE,
        expect![[r#"
        warning[incomplete-backend] llvm/lib/TargetParser/Triple.cpp:30 ()
          backend `Elm` has no entry for `elm` in `parseArch`
          llvm/lib/TargetParser/Triple.cpp:32: `Alder` has `.Case("alder", Triple::alder)`
          llvm/lib/Target/Elm/TargetInfo/Info.cpp:1: `Elm` uses `elm` here
          unsafe fix: add `elm` to `parseArch`
            llvm/lib/TargetParser/Triple.cpp
            +      .Case("elm", Triple::elm)
    "#]],
    );
}

#[test]
fn a_mechanical_entry_is_put_back_as_it_was() {
    for (path, entry) in [
        (TRIPLE, "  case cedar: return \"cedar\";\n"),
        (TRIPLE, "  case Triple::cedar: return \"ce\";\n"),
        (TRIPLE, "      .Case(\"yew\", Triple::yew)\n"),
        (ELF, "  case EM_CEDAR:\n    return \"cedar\";\n"),
        (LLD, "  case Triple::cedar:\n    return EM_CEDAR;\n"),
        ("llvm/include/module.modulemap", "  textual header \"llvm/BinaryFormat/ELFRelocs/Cedar.def\"\n"),
        ("llvm/include/llvm/IR/Intrinsics.td", "include \"llvm/IR/IntrinsicsCedar.td\"\n"),
        ("llvm/lib/CodeGen/ValueTypes.cpp", "  case MVT::cedarmask: return \"cedarmask\";\n"),
        (
            "llvm/include/llvm/IR/CMakeLists.txt",
            "tablegen(LLVM IntrinsicsCedar.h -gen-intrinsic-enums -intrinsic-prefix=ce)\n",
        ),
    ] {
        let broken = edit(&llvm(), path, entry, "");
        let findings = broken.analyze(None, RULE).findings;
        let patched = crate::combine(&broken.0, findings.iter().filter_map(|finding| finding.fix.as_ref())).unwrap();
        assert_eq!((findings.len(), patched.files), (1, vec![(path.into(), text(&llvm(), path).into())]), "{entry}");
    }
}

#[test]
fn a_new_backend_gets_no_guesses_and_its_patches_compile() {
    summary(
        &toy(),
        expect![[r#"
            Toy allocate
            Toy Targets.h.cmake (backends) +
            Toy Triple::getArchTypeName +
            Toy parseArch +
            Toy getWidth
            Toy toBig or toLittle
        "#]],
    );
    let findings = toy().analyze(None, RULE).findings;
    let files = crate::combine(&toy().0, findings.iter().filter_map(|finding| finding.fix.as_ref())).unwrap().files;
    let patched = files.iter().fold(toy(), |tree, (path, contents)| put(&tree, path, contents));
    let main = "int main() { return parseArch(Triple::getArchTypeName(Triple::toy)); }";
    let directory = tempfile::tempdir().unwrap();
    put(&patched, TRIPLE, text(&patched, TRIPLE) + main).write_to(directory.path());
    let compiler =
        Command::new("c++").current_dir(&directory).args(["-fsyntax-only", "-Illvm/include", TRIPLE]).status();
    assert!(compiler.unwrap().success());
}

#[test]
fn several_new_backends_do_not_excuse_each_other() {
    let strangers = ["moss", "fern", "reed"];
    let tree = edit(&llvm(), TRIPLE_H, "    yew,", &(rows(&strangers, "    $name,") + "\n    yew,"));
    let tree =
        edit(&tree, TRIPLE, "  case yew:", &(rows(&strangers, "  case $name: return \"$name\";") + "\n  case yew:"));
    let tree = ["Toy", "Top", "Kite"].iter().fold(tree, |tree, name| {
        edit(&tree, TRIPLE_H, "    yew,", &rows(&[name], "    $name,\n    yew,")).with(&registration(name))
    });
    summary(
        &tree,
        expect![[r#"
        Toy Targets.h.cmake (backends) +
        Kite Targets.h.cmake (backends) +
        Top Targets.h.cmake (backends) +
        Kite Triple::getArchTypeName +
        Top Triple::getArchTypeName +
        Toy Triple::getArchTypeName +
    "#]],
    );
}

#[test]
fn an_experimental_backend_is_listed_only_where_there_is_a_list_for_it() {
    let list = |name: &str, backends: &[&str]| format!("set({name}\n{}\n)\n", rows(backends, "  $Name"));
    let official = list("LLVM_ALL_TARGETS", &ALL[..5]);
    summary(&put(&llvm(), "llvm/CMakeLists.txt", list("LLVM_ALL_TARGETS", &ALL[1..])), expect![""]);
    let both = official + &list("LLVM_ALL_EXPERIMENTAL_TARGETS", &ALL[6..]);
    summary(
        &put(&llvm(), "llvm/CMakeLists.txt", both),
        expect![[r#"
        Larch LLVM_ALL_TARGETS or LLVM_ALL_EXPERIMENTAL_TARGETS
    "#]],
    );
}

#[test]
fn an_elf_writer_needs_the_elf_sites_and_chooses_its_own_number() {
    let tree = llvm().with(&writer("Rowan", "EM_ROWAN"));
    summary(
        &tree,
        expect![[r#"
            Rowan ELF.h (EM_*)
            Rowan machineName
            Rowan formatName
        "#]],
    );
    summary(
        &edit(&tree, ELF_H, "};", "  EM_ROWAN = 500,\n};"),
        expect![[r#"
            Rowan machineName +
            Rowan formatName
        "#]],
    );
}

#[test]
fn either_half_of_a_pair_asks_for_the_other() {
    let case = "  case EM_ELM:\n";
    summary(
        &edit(&llvm(), "lld/ELF/Target.cpp", case, &format!("  case EM_MAPLE:\n{case}")),
        expect![[r#"
            Maple bitcodeMachine +
        "#]],
    );
    summary(
        &edit(&llvm(), "lld/ELF/Target.cpp", case, ""),
        expect![[r#"
            Elm setTarget
        "#]],
    );
}

#[test]
fn a_site_that_upstream_adds_is_learnt() {
    let cases = rows(&[&ALL[1..], &["yew64"]].concat(), "  case Triple::$name: return layoutOf$Name();");
    let site =
        format!("--- llvm/lib/Support/TargetLayout.cpp\nint layout(int A) {{\n  switch (A) {{\n{cases}\n  }}\n}}");
    llvm().with(&site).check_change(
        &llvm(),
        RULE,
        expect![[r#"
        warning[incomplete-backend] llvm/lib/Support/TargetLayout.cpp:1 ()
          backend `Alder` has no entry for `alder` in `layout`
          llvm/lib/Support/TargetLayout.cpp:5: `Elm` has `case Triple::elm: return layoutOfElm();`
          llvm/lib/Target/Alder/TargetInfo/Info.cpp:1: `Alder` uses `alder` here
    "#]],
    );
}

#[test]
fn a_comment_or_a_use_in_another_case_is_no_entry() {
    let tree = edit(&llvm(), TRIPLE, "  case Triple::yew64:\n    return 64;", "  // case Triple::yew64:");
    summary(
        &edit(&tree, TRIPLE, "return 32;", "return widthOf(Triple::yew64);"),
        expect![[r#"
            Yew getWidth
        "#]],
    );
}

#[test]
fn an_architecture_with_another_name_gets_no_patch() {
    let tree = edit(&llvm(), TRIPLE, "return \"elm\"", "return \"ulmus\"");
    summary(
        &edit(&tree, TRIPLE, ".Case(\"elm\", Triple::elm)", ""),
        expect![[r#"
            Elm parseArch
        "#]],
    );
}

#[test]
fn two_backends_cannot_have_one_machine_number() {
    edit(&llvm(), ELF_H, "EM_BIRCH = 11", "EM_BIRCH = 0x0E").check_change(
        &llvm(),
        RULE,
        expect![[r#"
        warning[incomplete-backend] llvm/include/llvm/BinaryFormat/ELF.h:4 ()
          `EM_BIRCH` of backend `Birch` is 14, and so is `EM_HAZEL` of `Hazel`
          llvm/include/llvm/BinaryFormat/ELF.h:7: `EM_HAZEL` has the same number
    "#]],
    );
    summary(
        &edit(&llvm(), ELF_H, "EM_BIRCH = 11", "EM_BIRCH = 99"),
        expect![[r#"
            Birch EM_BIRCH
        "#]],
    );
    llvm().with(&writer("Rowan", "EM_ELM")).check_change(
        &llvm(),
        RULE,
        expect![[r#"
            warning[incomplete-backend] lld/ELF/InputFiles.cpp:1 ()
              backend `Rowan` has no entry for `rowan` in `bitcodeMachine`
              lld/ELF/InputFiles.cpp:3: `Alder` has `case Triple::alder:`
              llvm/lib/Target/Rowan/TargetInfo/Info.cpp:1: `Rowan` uses `rowan` here
            warning[incomplete-backend] llvm/lib/Target/Rowan/MC/RowanELFObjectWriter.cpp:1 ()
              backend `Rowan` marks its objects `EM_ELM`, and so does `Elm`
              llvm/lib/Target/Elm/MC/ElmELFObjectWriter.cpp:1: `Elm` uses it here
        "#]],
    );
}

#[test]
fn the_few_backends_left_in_a_stripped_tree_prove_little() {
    let gone = ["Hazel", "Larch", "Maple", "Rowan", "Yew"].map(|name| format!("llvm/lib/Target/{name}"));
    let tree = Fixture(llvm().0.with_edits(gone.map(|path| (path, None::<&str>))).unwrap());
    let tree = edit(&tree, TRIPLE, "return true;", "case Triple::cedar: return true;");
    summary(
        &edit(&tree, TRIPLE, "  case elm: return \"elm\";\n", ""),
        expect![[r#"
            Elm Triple::getArchTypeName +
        "#]],
    );
}

#[test]
fn a_patch_keeps_a_file_as_it_was_saved() {
    let saved = |tree: &Fixture| {
        let body = text(tree, TRIPLE).replace('\n', "\r\n").replace("  ", "\t");
        [b"\xef\xbb\xbf// caf\xe9\r\n", body.as_bytes()].concat()
    };
    let broken = put(&llvm(), TRIPLE, saved(&edit(&llvm(), TRIPLE, "      .Case(\"elm\", Triple::elm)\n", "")));
    let fix = broken.analyze(None, RULE).findings.remove(0).fix;
    assert_eq!(crate::combine(&broken.0, &fix).unwrap().files[0].1, saved(&llvm()));
}

#[test]
fn a_table_of_machines_keeps_its_demand_when_two_backends_are_absent() {
    let strangers = ["Moss", "Fern", "Reed", "Rush"];
    let tree = edit(&llvm(), ELF_H, "};", &(rows(&strangers, "  EM_$NAME = 1$number,") + "\n};"));
    let names = rows(&[&WRITERS[2..], &strangers].concat(), "  {EM_$NAME, \"The $number\"},");
    summary(
        &tree.with(&format!("--- llvm/tools/dump/ELFDumper.cpp\nconst Row Names[] = {{\n{names}\n}};")),
        expect![[r#"
        Birch Names
        Alder Names
    "#]],
    );
}

#[test]
fn a_tree_with_sites_beyond_the_limit_is_refused() {
    let site = |index| format!("int f{index}() {{ return any({}); }}\n", rows(LINKED, "Triple::$name,"));
    let tree = put(&llvm(), "llvm/lib/Support/Targets.cpp", (0..2000).map(site).collect::<String>());
    let error = describe_all(&Analyzer::new(None), &tree.0).unwrap_err();
    assert_eq!(error.to_string(), "the tree lists its backends in more than 2000 places");
}

#[test]
fn a_vendored_llvm_is_checked_too() {
    let inner = edit(&llvm(), LLD, "case Triple::elm:", "");
    let outer = Fixture::new("--- CMakeLists.txt\nproject(p NONE)");
    let vendor = |inner: &Fixture| {
        let paths = inner.0.files_under("").unwrap();
        paths.iter().fold(outer.clone(), |tree, path| {
            put(&tree, &format!("third_party/llvm-project/{path}"), text(inner, path))
        })
    };
    let findings = vendor(&inner).analyze(Some(&vendor(&llvm())), RULE).findings;
    assert_eq!(findings[0].location.path, format!("third_party/llvm-project/{LLD}"));
}

#[test]
fn damaged_files_are_survived() {
    let (mut random, tree) = (fastrand::Rng::with_seed(9), toy());
    let paths = tree.0.files_under("").unwrap();
    for _ in 0..150 {
        let path = if random.bool() { TRIPLE } else { &paths[random.usize(..paths.len())] };
        let mut bytes = text(&tree, path).into_bytes();
        for _ in 0..bytes.len().min(6) {
            let at = random.usize(..bytes.len());
            bytes[at] = random.choice(*b"{}()<>\"':;#\n\xff ").unwrap();
        }
        bytes.truncate(random.usize(bytes.len() / 2..=bytes.len()));
        let snapshot =
            crate::Snapshot::new(&Analyzer::new(None), &put(&tree, path, bytes).0, Default::default(), vec![]);
        faults(&snapshot).unwrap();
    }
}

#[test]
fn the_checklist_has_what_is_done_missing_and_optional() {
    let backend = described(&toy(), "toy");
    let lines = backend.checklist.iter().map(|item| format!("{:?} {}: {}\n", item.status, item.site, item.reason));
    expect![[r#"
        Missing allocate: all 9 other backends are there
        Optional createAbi: 8 of the 9 other backends are there
        Optional bitcodeMachine: 4 of the 9 other backends are there
        Optional setTarget: 4 of the 9 other backends are there
        Optional ELF.h (EM_*): 7 of the 9 other backends are there
        Optional ValueTypes.td (value types): 4 of the 9 other backends are there
        Missing Targets.h.cmake (backends): all 9 other backends are there
        Optional IR/CMakeLists.txt (intrinsic headers): 5 of the 9 other backends are there
        Optional Intrinsics.td (IR/*.td): 5 of the 9 other backends are there
        Done ArchType: all 9 other backends are there
        Optional module.modulemap (ELFRelocs/*.def): 7 of the 9 other backends are there
        Optional machineName: 7 of the 9 other backends are there
        Optional formatName: 7 of the 9 other backends are there
        Optional typeName: 4 of the 9 other backends are there
        Missing Triple::getArchTypeName: all 9 other backends are there
        Optional getPrefix: 5 of the 9 other backends are there
        Missing parseArch: all 9 other backends are there
        Missing getWidth: all 9 other backends are there
        Optional isLittle: 5 of the 9 other backends are there
        Missing toBig or toLittle: all 9 other backends are there
    "#]]
    .assert_eq(&lines.collect::<String>());
}

#[test]
fn the_footprint_of_a_change_is_the_common_code_that_it_made_name_the_backend() {
    let base = llvm().with("--- llvm/lib/Transforms/Fold.cpp\nif (T.isBirch())\n  fold();");
    let head = base.with(
        "
        --- llvm/lib/Transforms/Fold.cpp
        // Birch needs this.
        if (ID == Intrinsic::bi_add || Birchwood)
          widen(MVT::birchmask);
        if (T.isBirch())
          fold();
        if (T.isBirch())
          foldForBirchCores(Elm, HELMET, isElmShaped, ERR_ELM_X);
        --- lld/ELF/Arch/Birch.cpp
        void setBirch() {}
        --- llvm/lib/Target/Birch/Lowering.cpp
        BirchLowering::BirchLowering() {}
        --- llvm/unittests/FoldTest.cpp
        Triple T(Triple::birch);
        ",
    );
    let added = described(&head, "Birch").since(&described(&base, "Birch"));
    let places = added.footprint.iter().flat_map(|file| file.places.iter().map(|p| (&*file.path, p.line, p.kind)));
    let fold = "llvm/lib/Transforms/Fold.cpp";
    let kinds = [(2, PlaceKind::Intrinsic), (3, PlaceKind::Type), (6, PlaceKind::Name), (7, PlaceKind::Name)];
    assert_eq!(places.collect::<Vec<_>>(), kinds.map(|(line, kind)| (fold, line, kind)));
    assert_eq!(added.own_files, ["lld/ELF/Arch/Birch.cpp"]);
    assert!(added.checklist.iter().all(|item| item.before == Some(item.status)));
    // A short name counts only in a file that surely means the backend.
    assert!(described(&head, "Elm").footprint.iter().all(|file| file.path != fold));
}

#[test]
fn the_cache_changes_no_result() {
    let directory = tempfile::tempdir().unwrap();
    for tree in [llvm(), toy(), edit(&toy(), LLD, "case Triple::elm:", ""), llvm()] {
        let cached = describe_all(&Analyzer::new(Some(directory.path())), &tree.0).unwrap();
        assert_eq!(cached, describe_all(&Analyzer::new(None), &tree.0).unwrap());
    }
}

#[test]
fn every_deletion_at_a_site_that_all_backends_have_is_caught() {
    let trials = recall::measure(&Analyzer::new(None), &llvm().0).unwrap();
    let universal: Vec<_> = trials.iter().filter(|trial| trial.is_universal).collect();
    let missed: Vec<_> = universal.iter().filter(|trial| !trial.caught).map(|t| (&t.backend, &t.site)).collect();
    // Seven sites and nine backends, of which one is parsed by a helper.
    assert_eq!((universal.len(), missed), (7 * 9 - 1, vec![]));
}
