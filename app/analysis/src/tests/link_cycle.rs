use expect_test::expect;

use super::{plain, project};

const RULE: &[&str] = &["link-cycle"];

#[test]
fn a_cycle_breaks_the_shared_build_only() {
    let broken = project().edit(
        "llvm/lib/CMakeLists.txt",
        "Parser.cpp\n\n  LINK_COMPONENTS",
        "Parser.cpp\n\n  LINK_COMPONENTS\n  Passes",
    );
    let patched = broken.check_change(
        &project(),
        &[],
        expect![[r#"
        error[link-cycle] llvm/lib/CMakeLists.txt:9 (shared)
          `LLVMParser` closes a cycle by linking `LLVMPasses`
          llvm/lib/CMakeLists.txt:17: `LLVMPasses` links `LLVMParser`
          the cycle: LLVMParser -> LLVMPasses -> LLVMParser
          unsafe fix: remove `Passes`
            llvm/lib/CMakeLists.txt
            -  Passes
    "#]],
    );
    broken.build("static").unwrap();
    assert!(broken.build("shared").unwrap_err().contains("strongly connected component"));
    patched.build("shared").unwrap();
    assert_eq!(broken.analyze(None, RULE).findings[0].subject, "LLVMPasses");
}

#[test]
fn the_edge_to_cut_is_the_one_on_every_cycle() {
    plain(
        "add_library(top a.c)
        add_library(left a.c)
        add_library(right a.c)
        add_library(bottom a.c)
        target_link_libraries(top left right)
        target_link_libraries(left bottom)
        target_link_libraries(right bottom)
        target_link_libraries(bottom top)",
    )
    .check(
        RULE,
        expect![[r#"
        error[link-cycle] CMakeLists.txt:10 (shared)
          `bottom` closes a cycle by linking `top`
          CMakeLists.txt:7: `top` links `left`
          CMakeLists.txt:8: `left` links `bottom`
          the cycle: bottom -> top -> left -> bottom
          unsafe fix: remove `top`
            CMakeLists.txt
            -target_link_libraries(bottom top)
    "#]],
    );
}

/// Each script is refused by real CMake exactly if it is reported.
#[test]
fn the_cycles_are_those_that_cmake_refuses() {
    let libraries =
        "add_library(a STATIC a.c)\nadd_library(b STATIC a.c)\nadd_library(s SHARED a.c)\nadd_library(i INTERFACE)";
    for (script, refused) in [
        ("target_link_libraries(a b)\ntarget_link_libraries(b a)", false),
        ("target_link_libraries(a PUBLIC a)", true),
        ("target_link_libraries(a INTERFACE a)", false),
        ("add_dependencies(a b)\ntarget_link_libraries(b a)", false),
        ("add_dependencies(a b)\nadd_dependencies(b a)", true),
        ("target_link_libraries(s a)\ntarget_link_libraries(a INTERFACE s)", false),
        ("target_link_libraries(s PRIVATE i)\ntarget_link_libraries(i INTERFACE s)", false),
        ("target_link_libraries(s PRIVATE i)\ntarget_link_libraries(i INTERFACE a)\ntarget_link_libraries(a s)", true),
        ("add_custom_target(gen)\nadd_dependencies(gen a)\nadd_dependencies(a gen)", true),
    ] {
        let project = plain(&format!("{libraries}\n{script}"));
        assert_eq!(project.build("static").is_err(), refused, "CMake on {script}");
        assert_eq!(project.analyze(None, RULE).findings.len(), usize::from(refused), "{script}");
    }
}

#[test]
fn a_link_that_the_code_needs_is_not_removed() {
    let broken = project()
        .edit("llvm/lib/CMakeLists.txt", "Parser.cpp\n\n  LINK_COMPONENTS", "Parser.cpp\n\n  LINK_COMPONENTS\n  Passes")
        .edit("llvm/lib/Parser.cpp", "return 0;", "return llvm::optimize();");
    let report = broken.analyze(Some(&project()), RULE);
    assert!(matches!(report.findings.as_slice(), [only] if only.fix.is_none()), "{:?}", report.findings);
}
