use std::process::Command;

use expect_test::{Expect, expect};

use super::fixture::*;
use crate::Analyzer;
use crate::backends::faults;
use crate::testing::Fixture;

const RULE: &[&str] = &["incomplete-backend"];

/// One line for each finding, with a mark on those that have a patch.
#[track_caller]
fn summary(tree: &Fixture, expected: Expect) {
    let line = |f: crate::Finding| format!("{} {}{}\n", f.target, f.subject, if f.fix.is_some() { " +" } else { "" });
    expected.assert_eq(&tree.analyze(None, RULE).findings.into_iter().map(line).collect::<String>());
}

#[test]
fn sites_that_only_some_backends_need_are_no_findings() {
    llvm().check(RULE, expect![""]);
}

#[test]
fn a_deleted_entry_is_reported_with_an_example() {
    llvm().edit(TRIPLE, "      .Case(\"elm\", Triple::elm)\n", "").check_change(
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
        let broken = llvm().edit(path, entry, "");
        let findings = broken.analyze(None, RULE).findings;
        let patched = crate::combine(&broken.0, findings.iter().filter_map(|finding| finding.fix.as_ref())).unwrap();
        assert_eq!((findings.len(), patched.files), (1, vec![(path.into(), llvm().text(path).into())]), "{entry}");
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
    let patched = files.iter().fold(toy(), |tree, (path, contents)| tree.put(path, contents));
    let main = "int main() { return parseArch(Triple::getArchTypeName(Triple::toy)); }";
    let directory = tempfile::tempdir().unwrap();
    patched.put(TRIPLE, patched.text(TRIPLE) + main).write_to(directory.path());
    let compiler =
        Command::new("c++").current_dir(&directory).args(["-fsyntax-only", "-Illvm/include", TRIPLE]).status();
    assert!(compiler.unwrap().success());
}

#[test]
fn several_new_backends_do_not_excuse_each_other() {
    let strangers = ["moss", "fern", "reed"];
    let tree = llvm().edit(TRIPLE_H, "    yew,", &(rows(&strangers, "    $name,") + "\n    yew,"));
    let tree =
        tree.edit(TRIPLE, "  case yew:", &(rows(&strangers, "  case $name: return \"$name\";") + "\n  case yew:"));
    let tree = ["Toy", "Top", "Kite"].iter().fold(tree, |tree, name| {
        tree.edit(TRIPLE_H, "    yew,", &rows(&[name], "    $name,\n    yew,")).with(&registration(name))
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
    summary(&llvm().put("llvm/CMakeLists.txt", list("LLVM_ALL_TARGETS", &ALL[1..])), expect![""]);
    let both = official + &list("LLVM_ALL_EXPERIMENTAL_TARGETS", &ALL[6..]);
    summary(
        &llvm().put("llvm/CMakeLists.txt", both),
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
        &tree.edit(ELF_H, "};", "  EM_ROWAN = 500,\n};"),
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
        &llvm().edit("lld/ELF/Target.cpp", case, &format!("  case EM_MAPLE:\n{case}")),
        expect![[r#"
            Maple bitcodeMachine +
        "#]],
    );
    summary(
        &llvm().edit("lld/ELF/Target.cpp", case, ""),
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
    let tree = llvm().edit(TRIPLE, "  case Triple::yew64:\n    return 64;", "  // case Triple::yew64:");
    summary(
        &tree.edit(TRIPLE, "return 32;", "return widthOf(Triple::yew64);"),
        expect![[r#"
            Yew getWidth
        "#]],
    );
}

#[test]
fn an_architecture_with_another_name_gets_no_patch() {
    let tree = llvm().edit(TRIPLE, "return \"elm\"", "return \"ulmus\"");
    summary(
        &tree.edit(TRIPLE, ".Case(\"elm\", Triple::elm)", ""),
        expect![[r#"
            Elm parseArch
        "#]],
    );
}

#[test]
fn two_backends_cannot_have_one_machine_number() {
    llvm().edit(ELF_H, "EM_BIRCH = 11", "EM_BIRCH = 0x0E").check_change(
        &llvm(),
        RULE,
        expect![[r#"
        warning[incomplete-backend] llvm/include/llvm/BinaryFormat/ELF.h:4 ()
          `EM_BIRCH` of backend `Birch` is 14, and so is `EM_HAZEL` of `Hazel`
          llvm/include/llvm/BinaryFormat/ELF.h:7: `EM_HAZEL` has the same number
    "#]],
    );
    summary(
        &llvm().edit(ELF_H, "EM_BIRCH = 11", "EM_BIRCH = 99"),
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
    let tree = tree.edit(TRIPLE, "return true;", "case Triple::cedar: return true;");
    summary(
        &tree.edit(TRIPLE, "  case elm: return \"elm\";\n", ""),
        expect![[r#"
            Elm Triple::getArchTypeName +
        "#]],
    );
}

#[test]
fn a_patch_keeps_a_file_as_it_was_saved() {
    let saved = |tree: &Fixture| {
        let body = tree.text(TRIPLE).replace('\n', "\r\n").replace("  ", "\t");
        [b"\xef\xbb\xbf// caf\xe9\r\n", body.as_bytes()].concat()
    };
    let broken = llvm().put(TRIPLE, saved(&llvm().edit(TRIPLE, "      .Case(\"elm\", Triple::elm)\n", "")));
    let fix = broken.analyze(None, RULE).findings.remove(0).fix;
    assert_eq!(crate::combine(&broken.0, &fix).unwrap().files[0].1, saved(&llvm()));
}

#[test]
fn a_table_of_machines_keeps_its_demand_when_two_backends_are_absent() {
    let strangers = ["Moss", "Fern", "Reed", "Rush"];
    let tree = llvm().edit(ELF_H, "};", &(rows(&strangers, "  EM_$NAME = 1$number,") + "\n};"));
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
fn a_vendored_llvm_is_checked_too() {
    let inner = llvm().edit(LLD, "case Triple::elm:", "");
    let outer = Fixture::new("--- CMakeLists.txt\nproject(p NONE)");
    let vendor = |inner: &Fixture| {
        let paths = inner.0.files_under("").unwrap();
        paths
            .iter()
            .fold(outer.clone(), |tree, path| tree.put(&format!("third_party/llvm-project/{path}"), inner.text(path)))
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
        let mut bytes = tree.text(path).into_bytes();
        for _ in 0..bytes.len().min(6) {
            let at = random.usize(..bytes.len());
            bytes[at] = random.choice(*b"{}()<>\"':;#\n\xff ").unwrap();
        }
        bytes.truncate(random.usize(bytes.len() / 2..=bytes.len()));
        let snapshot = crate::Snapshot::new(&Analyzer::new(None), &tree.put(path, bytes).0, Default::default(), vec![]);
        faults(&snapshot).unwrap();
    }
}
