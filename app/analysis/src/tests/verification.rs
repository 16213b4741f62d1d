use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use expect_test::expect;

use super::{plain, project};
use crate::testing::Fixture;
use crate::{Analyzer, Overrides, Request, combine};

const RULE: &[&str] = &["unknown-target"];

/// Respelling `parsers` would close a cycle in the shared build. Respelling `writers` is harmless.
fn two_slips() -> Fixture {
    plain(
        "add_library(parser a.c)
        add_library(writer a.c)
        add_library(reader a.c)
        target_link_libraries(parser reader)
        target_link_libraries(reader parsers)
        add_executable(tool main.c)
        target_link_libraries(tool writers)",
    )
    .with("--- .cmedic.toml\n[rules]\nunused-link = \"off\"\nlink-cycle = \"off\"")
}

#[test]
fn a_patch_that_breaks_another_configuration_is_withheld_and_its_neighbour_is_not() {
    two_slips().check(
        RULE,
        expect![[r#"
        error[unknown-target] CMakeLists.txt:7 (static, shared)
          `reader` links `parsers`, which is no target
        error[unknown-target] CMakeLists.txt:9 (static, shared)
          `tool` links `writers`, which is no target
          safe fix: write `writer`
            CMakeLists.txt
            -target_link_libraries(tool writers)
            +target_link_libraries(tool writer)
    "#]],
    );
}

#[test]
fn a_patch_is_tried_in_configurations_that_were_not_asked_about() {
    let (project, overrides) =
        (two_slips(), Overrides { configurations: vec!["static".into()], ..Overrides::default() });
    let request = Request { overrides, rules: vec![RULE[0].into()], ..Request::new(&project.0) };
    let findings = Analyzer::new(None).analyze(&request).unwrap().findings;
    let fixed: Vec<_> = findings.iter().map(|finding| (&*finding.subject, finding.fix.is_some())).collect();
    assert_eq!(fixed, [("parsers", false), ("writers", true)]);
}

#[test]
fn patches_that_conflict_are_not_both_offered() {
    let project = plain(
        "add_library(parser a.c)
        add_library(writer a.c)
        target_link_libraries(parser writers)
        target_link_libraries(writer parsers)",
    );
    let report = project.with("--- .cmedic.toml\n[rules]\nunused-link = \"off\"").analyze(None, RULE);
    assert_eq!(report.findings.iter().filter(|finding| finding.fix.is_some()).count(), 1);
}

#[test]
fn a_link_that_another_platform_needs_is_not_removed() {
    let banned = project().edit("llvm/lib/CMakeLists.txt", "  Parser\n", "  Parser\n  Extra\n").with(
        "--- .cmedic.toml\n[[forbid]]\ntargets = [\"LLVMPasses\"]\nlibraries = [\"LLVMExtra\"]\n\
         --- llvm/include/Extra.h\nint extra();\n\
         --- llvm/lib/Extra.cpp\n#include \"Extra.h\"\nint extra() { return 0; }\n\
         --- llvm/lib/Apple.cpp\n#include \"Extra.h\"\nint apple() { return extra(); }",
    );
    let with = |condition: &str| {
        let more = format!(
            "add_component(LLVMExtra Extra.cpp)\nif({condition})\n  set(more Apple.cpp)\nendif()\nadd_component(LLVMPasses ${{more}}"
        );
        let base = banned.edit("llvm/lib/CMakeLists.txt", "add_component(LLVMPasses", &more);
        let head =
            base.edit("llvm/lib/CMakeLists.txt", "add_component(LLVMExtra", "set(new 1)\nadd_component(LLVMExtra");
        let base = base.edit("llvm/lib/CMakeLists.txt", "  Extra\n", "");
        [None, Some(&base)].map(|base| head.analyze(base, &["forbidden-link"]).findings[0].fix.is_some())
    };
    assert_eq!(with("FALSE"), [true; 2]);
    assert_eq!(with("APPLE"), [false; 2]);
}

#[test]
fn git_applies_a_patch_and_every_other_byte_stays() {
    let clean = plain("add_library(parser a.c)\nadd_executable(tool main.c)\nadd_subdirectory(\"sü b\")");
    for (start, end) in
        [(&b"\xEF\xBB\xBF"[..], &b"\r\n"[..]), (b"# caf\xE9\n", b"\n"), (b"\t", b" # caf\xE9"), (b"", b"")]
    {
        let text = |word: &str| [start, b"TARGET_LINK_LIBRARIES (tool\t", word.as_bytes(), b")", end].concat();
        let project = clean.put("sü b/CMakeLists.txt", text("parsers"));
        let report = project.with("--- .cmedic.toml\n[rules]\nunused-link = \"off\"").analyze(None, RULE);
        let directory = tempfile::tempdir().unwrap();
        project.write_to(directory.path());
        let patch = combine(&project.0, &report.findings[0].fix).unwrap().patch;
        fs::write(directory.path().join("patch"), &patch).unwrap();
        let script = directory.path().join("sü b/CMakeLists.txt");
        fs::set_permissions(&script, fs::Permissions::from_mode(0o755)).unwrap();
        let applied = Command::new("git").args(["apply", "patch"]).current_dir(&directory).output().unwrap();
        assert!(applied.status.success() && applied.stderr.is_empty(), "{applied:?}\n{patch}");
        assert_eq!(fs::metadata(&script).unwrap().permissions().mode() & 0o100, 0o100);
        assert_eq!(fs::read(script).unwrap(), text("parser"));
    }
}

#[test]
fn a_word_that_the_change_dropped_goes_back_where_it_was() {
    const LIBRARIES: &str = "llvm/lib/CMakeLists.txt";
    let base = project().edit(LIBRARIES, "  Parser\n  Support\n", "  Support\n  Parser\n");
    let head = base.edit(LIBRARIES, "  Parser\n", "");
    // The second change is not undone by the patch, so there it takes an experiment.
    for head in [head.clone(), head.edit("llvm/CMakeLists.txt", "enable_testing()", "enable_testing()\nset(NEW 1)")] {
        let report = head.analyze(Some(&base), &[]);
        let files = combine(&head.0, &report.findings[0].fix).unwrap().files;
        assert_eq!(files, [(LIBRARIES.to_owned(), base.text(LIBRARIES).into_bytes())]);
    }
}

#[test]
fn restoring_the_scripts_is_no_proof_if_a_source_changed_too() {
    let head = project().edit(
        "llvm/lib/CMakeLists.txt",
        "Parser.cpp\n\n  LINK_COMPONENTS",
        "Parser.cpp\n\n  LINK_COMPONENTS\n  Passes",
    );
    let has_fix = |head: &Fixture| head.analyze(Some(&project()), &["link-cycle"]).findings[0].fix.is_some();
    assert!(has_fix(&head) && !has_fix(&head.edit("llvm/lib/Parser.cpp", "return 0;", "return llvm::optimize();")));
}

#[test]
fn a_patch_that_lets_a_stopped_build_go_on_answers_for_what_it_then_does() {
    // Handing the value up gets past the failure, and makes the cross build run the target's own tool.
    let base = super::tools().with("--- user/CMakeLists.txt\ninclude(Pick.cmake)\ngenerate(USER tables)");
    let base = base.with("--- user/Pick.cmake\nset(USER_GEN_EXE cat)");
    let broken = base.with("--- user/Pick.cmake\nfunction(pick)\nset(USER_GEN_EXE cat)\nendfunction()\npick()");
    let wrong = broken.edit("user/Pick.cmake", "cat)", "${tool})").edit(
        "CMakeLists.txt",
        "include(",
        "set(tool kit-gen)\ninclude(",
    );
    let has_fix = |head: &Fixture| head.analyze(Some(&base), &["lost-variable"]).findings.remove(0).fix.is_some();
    assert!(has_fix(&broken));
    assert!(!has_fix(&wrong));
}

#[test]
fn a_fault_of_the_base_on_another_platform_stops_only_the_patch_that_brings_it_back() {
    let is_patched = |user: &str| {
        let base = super::layers(&format!(
            "target_link_libraries(middle PRIVATE base)
            target_link_libraries(app PRIVATE middle)
            add_executable(tool tool.cpp)
            if(APPLE)
            target_sources({user} PRIVATE apple.cpp)
            endif()"
        ));
        let base = base.with(
            "--- .cmedic.toml\n[[forbid]]\ntargets = [\"middle\"]\nlibraries = [\"extra\"]\n\
             --- tool.cpp\nint main() {}\n\
             --- apple.cpp\n#include \"layers.h\"\nint apple() { return extra(); }",
        );
        let head = base.edit("CMakeLists.txt", "middle PRIVATE base)", "middle PRIVATE base PUBLIC extra)\nset(new 1)");
        let findings = head.analyze(Some(&base), &["forbidden-link"]).findings;
        findings.iter().any(|finding| finding.target == "middle" && finding.fix.is_some())
    };
    assert_eq!(["tool", "app"].map(is_patched), [true, false]);
}
