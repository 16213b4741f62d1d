use expect_test::expect;

use super::tools;
use crate::testing::Fixture;

fn running(command: &str, all: &str) -> Fixture {
    let script =
        format!("add_custom_command(OUTPUT v.txt COMMAND {command} > v.txt)\nadd_custom_target(v {all} DEPENDS v.txt)");
    tools().edit("user/CMakeLists.txt", "generate(KIT user_tables)", &script)
}

#[test]
fn the_native_form_is_clean_and_builds() {
    tools().check(&[], expect![""]).build("cross").unwrap();
}

#[test]
fn the_patch_runs_the_native_form() {
    running("$<TARGET_FILE:kit-gen>", "ALL").check(
        &[],
        expect![[r#"
            error[non-native-tool] user/CMakeLists.txt:1 (cross)
              building `v` runs `kit-gen`, which a cross build compiles for the other machine
              safe fix: run `${KIT_GEN_EXE}`
                user/CMakeLists.txt
                -add_custom_command(OUTPUT v.txt COMMAND $<TARGET_FILE:kit-gen> > v.txt)
                +add_custom_command(OUTPUT v.txt COMMAND ${KIT_GEN_EXE} > v.txt DEPENDS ${KIT_GEN_EXE} ${KIT_GEN_TARGET})
        "#]],
    );
    let by_name = running("kit-gen", "ALL");
    by_name.build("static").unwrap();
    assert!(by_name.build("cross").unwrap_err().contains("kit-gen: not found"));
    by_name
        .check(
            &[],
            expect![[r#"
                error[non-native-tool] user/CMakeLists.txt:1 (cross)
                  building `v` runs `kit-gen`, which a cross build compiles for the other machine
                  safe fix: run `${KIT_GEN_EXE}`
                    user/CMakeLists.txt
                    -add_custom_command(OUTPUT v.txt COMMAND kit-gen > v.txt)
                    +add_custom_command(OUTPUT v.txt COMMAND ${KIT_GEN_EXE} > v.txt DEPENDS ${KIT_GEN_EXE} ${KIT_GEN_TARGET})
            "#]],
        )
        .build("cross")
        .unwrap();
}

#[test]
fn a_tool_with_no_native_form_gets_no_patch() {
    let own = running("own", "ALL").edit(
        "user/CMakeLists.txt",
        "add_custom_target",
        "add_executable(own ../main.c)\nadd_custom_target",
    );
    own.check(
        &[],
        expect![[r#"
        error[non-native-tool] user/CMakeLists.txt:1 (cross)
          building `v` runs `own`, which a cross build compiles for the other machine
    "#]],
    );
}

#[test]
fn an_emulator_or_a_target_outside_the_default_build_is_no_fault() {
    running("kit-gen", "").check(&[], expect![""]);
    let emulated = running("kit-gen", "ALL").edit(
        "CMakeLists.txt",
        "include(",
        "set(CMAKE_CROSSCOMPILING_EMULATOR env)\ninclude(",
    );
    emulated.check(&[], expect![""]).build("cross").unwrap();
}

#[test]
fn a_wrapped_tool_is_seen() {
    for command in ["${CMAKE_COMMAND} -E env A=1 $<TARGET_FILE:kit-gen>", "cd . && $<TARGET_FILE:kit-gen>"] {
        assert_eq!(running(command, "ALL").analyze(None, &["non-native-tool"]).findings.len(), 1, "{command}");
    }
    running("${CMAKE_COMMAND} -E echo $<TARGET_FILE:kit-gen>", "ALL").check(&[], expect![""]);
}

#[test]
fn a_build_event_gets_a_dependency_of_its_target() {
    let script =
        "add_executable(app ../main.c)\nadd_custom_command(TARGET app POST_BUILD COMMAND kit-gen COMMAND kit-gen x)";
    tools()
        .edit("user/CMakeLists.txt", "generate(KIT user_tables)", script)
        .check(
            &[],
            expect![[r#"
                error[non-native-tool] user/CMakeLists.txt:2 (cross)
                  building `app` runs `kit-gen`, which a cross build compiles for the other machine
                  safe fix: run `${KIT_GEN_EXE}`
                    user/CMakeLists.txt
                    -add_custom_command(TARGET app POST_BUILD COMMAND kit-gen COMMAND kit-gen x)
                    +add_custom_command(TARGET app POST_BUILD COMMAND ${KIT_GEN_EXE} COMMAND ${KIT_GEN_EXE} x)
                    +add_dependencies(app ${KIT_GEN_TARGET})
            "#]],
        )
        .build("cross")
        .unwrap();
}

#[test]
fn a_tool_is_run_by_its_path() {
    running("${CMAKE_BINARY_DIR}/kit/gen/kit-gen", "ALL")
        .check(
            &[],
            expect![[r#"
        error[non-native-tool] user/CMakeLists.txt:1 (cross)
          building `v` runs `kit-gen`, which a cross build compiles for the other machine
          safe fix: run `${KIT_GEN_EXE}`
            user/CMakeLists.txt
            -add_custom_command(OUTPUT v.txt COMMAND ${CMAKE_BINARY_DIR}/kit/gen/kit-gen > v.txt)
            +add_custom_command(OUTPUT v.txt COMMAND ${KIT_GEN_EXE} > v.txt DEPENDS ${KIT_GEN_EXE} ${KIT_GEN_TARGET})
    "#]],
        )
        .build("cross")
        .unwrap();
    running("/usr/bin/kit-gen", "ALL").check(&[], expect![""]);
}
