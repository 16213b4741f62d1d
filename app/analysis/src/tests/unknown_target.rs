use expect_test::expect;

use super::{plain, project};

const RULE: &[&str] = &["unknown-target"];

#[test]
fn a_misspelt_component_is_respelt_and_hides_its_symptoms() {
    let broken = project().edit("llvm/lib/CMakeLists.txt", "  Parser\n", "  Praser\n");
    let patched = broken.check_change(
        &project(),
        &[],
        expect![[r#"
        error[unknown-target] llvm/lib/CMakeLists.txt:16 (static, shared, dylib, cross)
          `LLVMPasses` links `LLVMPraser`, which is no target
          safe fix: write `Parser`
            llvm/lib/CMakeLists.txt
            -  Praser
            +  Parser
    "#]],
    );
    assert!(broken.build("static").unwrap_err().contains("-lLLVMPraser"));
    assert_eq!(patched.text("llvm/lib/CMakeLists.txt"), project().text("llvm/lib/CMakeLists.txt"));
}

#[test]
fn a_target_of_another_configuration_comes_with_its_condition() {
    let broken = project().edit("llvm/plugin/CMakeLists.txt", "Loops PRIVATE", "Loops PRIVATE LLVM");
    broken.check(
        RULE,
        expect![[r#"
        error[unknown-target] llvm/plugin/CMakeLists.txt:8 (static, shared, cross)
          `Loops` links `LLVM`, which this configuration does not build
          llvm/CMakeLists.txt:10: `LLVM` would be declared here, as it is in dylib
          llvm/CMakeLists.txt:8: only if `LLVM_LINK_LLVM_DYLIB`
    "#]],
    );
    assert!(broken.build("static").is_err());
    broken.build("dylib").unwrap();
}

#[test]
fn a_target_that_no_configuration_builds_comes_with_its_option() {
    plain(
        "option(WITH_EXTRAS \"\" OFF)
        if(WITH_EXTRAS)
        add_subdirectory(extras)
        endif()
        add_executable(tool main.c)
        target_link_libraries(tool extras)",
    )
    .with("--- extras/CMakeLists.txt\nadd_library(extras ../a.c)")
    .check(
        RULE,
        expect![[r#"
        error[unknown-target] CMakeLists.txt:8 (static, shared)
          `tool` links `extras`, which this configuration does not build
          extras/CMakeLists.txt:1: `extras` would be declared here
          CMakeLists.txt:4: only if `WITH_EXTRAS`
    "#]],
    );
}

#[test]
fn a_removed_member_of_a_family_and_a_lost_dependency_are_unknown() {
    plain(
        "foreach(part Alpha Beta Gamma Delta Epsilon)
        add_library(KIT${part} a.c)
        endforeach()
        add_executable(tool main.c)
        target_link_libraries(tool KITOmega)
        add_dependencies(tool tables)",
    )
    .check(
        RULE,
        expect![[r#"
        error[unknown-target] CMakeLists.txt:7 (static, shared)
          `tool` links `KITOmega`, which is no target
        error[unknown-target] CMakeLists.txt:8 (static, shared)
          `tool` depends on `tables`, which is no target
    "#]],
    );
}

#[test]
fn system_libraries_and_packages_are_left_alone() {
    plain(
        "include(FetchContent)
        FetchContent_Declare(fmt URL https://example.invalid/fmt.zip)
        FetchContent_MakeAvailable(fmt)
        find_package(Threads)
        add_library(mm a.c)
        add_executable(tool main.c)
        target_link_libraries(tool m dl sqlite3 -lfoo /opt/libbar.a fmt::fmt Threads::Threads)",
    )
    .check(RULE, expect![""]);
}

#[test]
fn beside_a_fetched_package_only_a_slip_of_one_letter_is_reported() {
    let script = "foreach(part Alpha Beta Gamma Delta Intrinsics)
        add_library(KIT${part} a.c)
        endforeach()
        add_library(sqlite a.c)
        add_executable(tool main.c)
        target_link_libraries(tool KITGenIntrinsics KITOmega KITAlpah sqlite3)";
    let subjects = |script: &str| {
        Vec::from_iter(plain(script).analyze(None, RULE).findings.into_iter().map(|finding| finding.subject))
    };
    assert_eq!(subjects(script), ["KITGenIntrinsics", "KITOmega", "KITAlpah"]);
    let fetch = "include(FetchContent)\nFetchContent_Declare(vc URL https://example.invalid/vc.zip)\nFetchContent_MakeAvailable(vc)";
    assert_eq!(subjects(&format!("{fetch}\n{script}")), ["KITAlpah"]);
}

#[test]
fn a_pasted_space_is_part_of_the_name() {
    let clean = plain("add_library(parser a.c)\nadd_executable(tool main.c)\ntarget_link_libraries(tool parser m)");
    let pasted = clean.edit("CMakeLists.txt", "tool parser m", "tool \u{a0}\u{a0}parser\u{a0}m");
    assert!(pasted.build("static").is_err());
    let report = pasted.analyze(Some(&clean), RULE);
    let files = crate::combine(&pasted.0, &report.findings[0].fix).unwrap().files;
    assert_eq!(files[0].1, clean.text("CMakeLists.txt").as_bytes());
}

#[test]
fn a_misspelt_keyword_is_respelt() {
    let tool = "llvm/tools/opt/CMakeLists.txt";
    project().edit(tool, "opt.cpp\n", "opt.cpp\n  LINK_LIBS dl LINK_LIB m\n").check(
        RULE,
        expect![[r#"
        error[unknown-target] llvm/tools/opt/CMakeLists.txt:9 (static, shared, dylib, cross)
          `opt` links `LINK_LIB`, which is no target
          unsafe fix: write `LINK_LIBS`
            llvm/tools/opt/CMakeLists.txt
            -  LINK_LIBS dl LINK_LIB m
            +  LINK_LIBS dl LINK_LIBS m
    "#]],
    );
}

#[test]
fn a_directory_that_nothing_adds_is_added() {
    let base = plain("add_subdirectory(core)\nadd_subdirectory(tools)").with(
        "
        --- core/CMakeLists.txt
        --- tools/CMakeLists.txt
        add_executable(tool ../main.c)
        ",
    );
    let unused = base.with("--- parser/CMakeLists.txt\nadd_library(KitParser ../a.c)");
    unused.check_change(
        &base,
        RULE,
        expect![[r#"
        unreached: parser/CMakeLists.txt (nothing adds parser)
    "#]],
    );
    let own_project = unused.edit("parser/CMakeLists.txt", "add_library", "project(parser C)\nadd_library");
    assert_eq!(own_project.analyze(Some(&base), RULE).unreached[0].unlisted, None);
    let broken = unused.edit("tools/CMakeLists.txt", "main.c)", "main.c)\ntarget_link_libraries(tool KitParser)");
    broken
        .check(
            RULE,
            expect![[r#"
        error[unknown-target] tools/CMakeLists.txt:2 (static, shared)
          `tool` links `KitParser`, which this configuration does not build
          parser/CMakeLists.txt:1: `KitParser` would be declared here
          unsafe fix: add the directory `parser`
            CMakeLists.txt
            +add_subdirectory(parser)
    "#]],
        )
        .build("static")
        .unwrap();

    let computed = broken
        .edit("parser/CMakeLists.txt", "add_library(KitParser", "set(part Parser)\nadd_library(Kit${part}")
        .edit("tools/CMakeLists.txt", "target_link_libraries", "add_dependencies");
    computed
        .check_change(
            &base,
            RULE,
            expect![[r#"
        error[unknown-target] tools/CMakeLists.txt:2 (static, shared)
          `tool` depends on `KitParser`, which is no target
          unsafe fix: add the directory `parser`
            CMakeLists.txt
            +add_subdirectory(parser)
        unreached: parser/CMakeLists.txt (nothing adds parser)
    "#]],
        )
        .build("static")
        .unwrap();
}

#[test]
fn a_name_with_a_part_too_few_or_too_many_is_not_taken_for_a_sibling() {
    let help = |name: &str| {
        let names = "KitAMXGen KitAcmeOpsGen KitCore KitLoopUtils KitMathUtils";
        let script = format!(
            "foreach(name {names})\nadd_library(${{name}} a.c)\nendforeach()
            target_link_libraries(KitCore KitMathUtils)\nadd_executable(tool main.c)\nadd_dependencies(tool {name})"
        );
        plain(&script).analyze(None, RULE).findings.remove(0).help
    };
    assert_eq!(help("KitAcmeGen"), "CMake will stop. Did you mean `KitAcmeOpsGen`?");
    assert_eq!(help("KitKitCore"), "CMake will stop. Did you mean `KitCore`?");
    assert_eq!(help("KitUtils"), "CMake will stop. Names like it are `KitMathUtils` and `KitLoopUtils`.");
}
