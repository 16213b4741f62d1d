use expect_test::expect;

use super::{plain, tools};

const RULE: &[&str] = &["lost-variable"];

/// Makes real CMake stop unless a variable has a value.
fn expecting(variable: &str, value: &str) -> String {
    format!("if(NOT \"${{{variable}}}\" STREQUAL \"{value}\")\nmessage(FATAL_ERROR wrong)\nendif()")
}

#[test]
fn a_function_forgets_parent_scope() {
    let broken = plain(&format!("function(pick)\nset(libs m)\nendfunction()\npick()\n{}", expecting("libs", "m")));
    let patched = broken.check(
        &[],
        expect![[r#"
            error[lost-variable] CMakeLists.txt:7 (static, shared)
              `libs` is empty here, because its new value died with the function `pick`
              CMakeLists.txt:4: `libs` is set to `m` here, in the function `pick`
              CMakeLists.txt:6: this enters the function `pick`, and the value dies when that ends
              where it is set: ./ -> pick()
              safe fix: hand `libs` up with `PARENT_SCOPE`
                CMakeLists.txt
                -set(libs m)
                +set(libs m PARENT_SCOPE)
        "#]],
    );
    assert!(broken.build("static").is_err());
    patched.build("static").unwrap();
}

#[test]
fn an_append_changes_only_the_functions_copy() {
    let broken = plain(&format!(
        "function(more)
        list(APPEND libs dl)
        if(UNIX)
        list(APPEND libs rt)
        endif()
        endfunction()
        set(libs m)
        more()
        {}",
        expecting("libs", "m;dl;rt")
    ));
    let patched = broken.check(
        RULE,
        expect![[r#"
            error[lost-variable] CMakeLists.txt:11 (static, shared)
              `libs` is still `m` here, because its new value died with the function `more`
              CMakeLists.txt:6: `libs` becomes `m;dl;rt` here, but only in the function `more`
              CMakeLists.txt:10: this enters the function `more`, and the value dies when that ends
              where it is set: ./ -> more()
              safe fix: hand `libs` up with `PARENT_SCOPE`
                CMakeLists.txt
                +set(libs "${libs}" PARENT_SCOPE)
        "#]],
    );
    assert!(broken.build("static").is_err());
    patched.build("static").unwrap();
}

#[test]
fn the_caller_appends_to_what_it_never_got() {
    let script = "function(pick)\nset(libs m)\nendfunction()\npick()\nlist(APPEND libs dl)";
    plain(&format!("{script}\n{}", expecting("libs", "m;dl")))
        .check(
            RULE,
            expect![[r#"
                error[lost-variable] CMakeLists.txt:7 (static, shared)
                  `libs` is empty here, because its new value died with the function `pick`
                  CMakeLists.txt:4: `libs` is set to `m` here, in the function `pick`
                  CMakeLists.txt:6: this enters the function `pick`, and the value dies when that ends
                  where it is set: ./ -> pick()
                  safe fix: hand `libs` up with `PARENT_SCOPE`
                    CMakeLists.txt
                    -set(libs m)
                    +set(libs m PARENT_SCOPE)
            "#]],
        )
        .build("static")
        .unwrap();
}

#[test]
fn an_append_in_a_subdirectory_does_not_reach_the_parent() {
    let broken = plain(&format!("set(parts one)\nadd_subdirectory(two)\n{}", expecting("parts", "one;two")))
        .with("--- two/CMakeLists.txt\nlist(APPEND parts two)");
    broken
        .check(
            RULE,
            expect![[r#"
                error[lost-variable] CMakeLists.txt:5 (static, shared)
                  `parts` is still `one` here, because its new value died with the directory `two`
                  two/CMakeLists.txt:1: `parts` becomes `one;two` here, but only in the directory `two`
                  CMakeLists.txt:4: this enters the directory `two`, and the value dies when that ends
                  where it is set: ./ -> two/
                  safe fix: hand `parts` up with `PARENT_SCOPE`
                    two/CMakeLists.txt
                    +set(parts "${parts}" PARENT_SCOPE)
            "#]],
        )
        .build("static")
        .unwrap();
}

#[test]
fn parent_scope_stops_one_function_short() {
    let broken = plain(&format!(
        "function(inner out)
        set(${{out}} m PARENT_SCOPE)
        endfunction()
        function(outer)
        inner(libs)
        endfunction()
        outer()
        {}",
        expecting("libs", "m")
    ));
    broken
        .check(
            RULE,
            expect![[r#"
                error[lost-variable] CMakeLists.txt:10 (static, shared)
                  `libs` is empty here, because its new value died with the function `outer`
                  CMakeLists.txt:4: `libs` is set to `m` here, one level up, in the function `outer`
                  CMakeLists.txt:7: in this call of `inner`
                  CMakeLists.txt:9: this enters the function `outer`, and the value dies when that ends
                  where it is set: ./ -> outer()
                  safe fix: hand `libs` up with `PARENT_SCOPE`
                    CMakeLists.txt
                    +set(libs "${libs}" PARENT_SCOPE)
            "#]],
        )
        .build("static")
        .unwrap();
}

#[test]
fn a_value_given_to_the_parent_is_read_back() {
    let script = format!("function(pick)\nset(libs m PARENT_SCOPE)\n{}\nendfunction()\npick()", expecting("libs", "m"));
    let broken = plain(&script);
    let patched = broken.check(
        RULE,
        expect![[r#"
        error[lost-variable] CMakeLists.txt:5 (static, shared)
          `libs` is empty here, because `PARENT_SCOPE` gave its new value only to the top directory
          CMakeLists.txt:4: `libs` is set to `m` here, one level up, in the top directory
          CMakeLists.txt:9: it is read in this call of `pick`
          where it is missed: ./ -> pick()
          safe fix: set `libs` in this scope too
            CMakeLists.txt
            -set(libs m PARENT_SCOPE)
            +set(libs m)
            +set(libs "${libs}" PARENT_SCOPE)
    "#]],
    );
    assert!(broken.build("static").is_err());
    patched.build("static").unwrap();
}

#[test]
fn a_sibling_gets_parent_scope_and_a_cousin_the_cache() {
    let reader = "add_executable(tool ../main.c)\ntarget_link_libraries(tool ${SYSTEM_LIBS})";
    let base =
        plain("add_subdirectory(lib)\nadd_subdirectory(tool)").with(&format!("--- tool/CMakeLists.txt\n{reader}"));
    base.with("--- lib/CMakeLists.txt\nset(SYSTEM_LIBS m)").check(
        RULE,
        expect![[r#"
            error[lost-variable] tool/CMakeLists.txt:2 (static, shared)
              `SYSTEM_LIBS` is empty here, because its value died with the directory `lib`
              lib/CMakeLists.txt:1: `SYSTEM_LIBS` is set to `m` here, in the directory `lib`
              CMakeLists.txt:3: this enters the directory `lib`, and the value dies when that ends
              where it is set: ./ -> lib/
              where it is missed: ./ -> tool/
              safe fix: hand `SYSTEM_LIBS` up with `PARENT_SCOPE`
                lib/CMakeLists.txt
                -set(SYSTEM_LIBS m)
                +set(SYSTEM_LIBS m PARENT_SCOPE)
        "#]],
    );
    base.with("--- lib/CMakeLists.txt\nadd_subdirectory(deep)\n--- lib/deep/CMakeLists.txt\nset(SYSTEM_LIBS m)").check(
        RULE,
        expect![[r#"
            error[lost-variable] tool/CMakeLists.txt:2 (static, shared)
              `SYSTEM_LIBS` is empty here, because its value died with the directory `lib/deep`
              lib/deep/CMakeLists.txt:1: `SYSTEM_LIBS` is set to `m` here, in the directory `lib/deep`
              lib/CMakeLists.txt:1: this enters the directory `lib/deep`, and the value dies when that ends
              where it is set: ./ -> lib/ -> lib/deep/
              where it is missed: ./ -> tool/
              safe fix: export `SYSTEM_LIBS` through the cache
                lib/deep/CMakeLists.txt
                -set(SYSTEM_LIBS m)
                +set(SYSTEM_LIBS m CACHE INTERNAL "")
        "#]],
    );
}

#[test]
fn a_stand_in_is_wrong_only_in_the_cross_build_and_goes_with_its_twin() {
    let broken = tools().edit("kit/CMakeLists.txt", "set(KIT_GEN_EXE \"${KIT_GEN_EXE}\" CACHE INTERNAL \"\")\n", "");
    let broken = broken.edit("kit/CMakeLists.txt", "set(KIT_GEN_TARGET \"${KIT_GEN_TARGET}\" CACHE INTERNAL \"\")", "");
    let broken = broken.edit("user/CMakeLists.txt", "generate(", "set(KIT_GEN_EXE $<TARGET_FILE:kit-gen>)\ngenerate(");
    broken.check(
        &[],
        expect![[r#"
            error[lost-variable] user/CMakeLists.txt:1 (static, cross)
              this stands in for `KIT_GEN_EXE`, whose real value died with the directory `kit`
              Tools.cmake:12: `KIT_GEN_EXE` is set to `<build>/native/kit-gen` here, one level up, in the directory `kit`
              kit/gen/CMakeLists.txt:1: in this call of `add_generator`
              Tools.cmake:2: this enters the directory `kit`, and the value dies when that ends
              where it is set: ./ -> add_project() -> kit/
              where it is missed: ./ -> add_project() -> user/
              safe fix: export `KIT_GEN_EXE` through the cache and delete the stand-in
                kit/CMakeLists.txt
                +set(KIT_GEN_EXE "${KIT_GEN_EXE}" CACHE INTERNAL "")
                +set(KIT_GEN_TARGET "${KIT_GEN_TARGET}" CACHE INTERNAL "")
                user/CMakeLists.txt
                -set(KIT_GEN_EXE $<TARGET_FILE:kit-gen>)
        "#]],
    );
}

#[test]
fn a_stand_in_overrides_what_is_now_exported() {
    let broken = tools().edit("user/CMakeLists.txt", "generate(", "set(KIT_GEN_EXE kit-gen)\ngenerate(");
    broken.check(
        &[],
        expect![[r#"
        error[lost-variable] user/CMakeLists.txt:1 (cross)
          this overrides `KIT_GEN_EXE`, which is exported already, with a value that is not always right
          kit/CMakeLists.txt:2: `KIT_GEN_EXE` is exported here, as `<build>/native/kit-gen`
          safe fix: use the exported value and delete the stand-in
            user/CMakeLists.txt
            -set(KIT_GEN_EXE kit-gen)
    "#]],
    );
}

#[test]
fn removing_an_export_is_blamed_for_the_failure_elsewhere() {
    let broken = tools().edit("kit/CMakeLists.txt", "set(KIT_GEN_EXE \"${KIT_GEN_EXE}\" CACHE INTERNAL \"\")\n", "");
    // Nor is it a rename that the rest of the tree, which sets this variable, no longer runs.
    let later = "--- user/CMakeLists.txt\ngenerate(KIT user_tables)\nset(USER_NAME a)\nmessage(STATUS ${USER_NAME})";
    broken.with(later).check_change(
        &tools().with(later),
        &[],
        expect![[r#"
            error[lost-variable] Tools.cmake:17 (static, cross)
              `KIT_GEN_EXE` is empty here, because its value reaches the directory `kit` and no further
              Tools.cmake:6: `KIT_GEN_EXE` is set to `kit-gen` here, one level up, in the directory `kit`
              kit/gen/CMakeLists.txt:1: in this call of `add_generator`
              Tools.cmake:2: this enters the directory `kit`, and the value dies when that ends
              user/CMakeLists.txt:1: it is read in this call of `generate`
              where it is set: ./ -> add_project() -> kit/
              where it is missed: ./ -> add_project() -> user/ -> generate()
              safe fix: export `KIT_GEN_EXE` through the cache
                kit/CMakeLists.txt
                +set(KIT_GEN_EXE "${KIT_GEN_EXE}" CACHE INTERNAL "")
        "#]],
    );
}

#[test]
fn a_second_export_need_not_reach_those_that_the_first_serves() {
    let second = tools()
        .edit(
            "kit/CMakeLists.txt",
            "generate(KIT",
            "add_subdirectory(more)\nmessage(STATUS ${KIT_GEN_EXE})\ngenerate(KIT",
        )
        .edit("kit/CMakeLists.txt", "set(KIT_GEN_EXE \"${KIT_GEN_EXE}\" CACHE INTERNAL \"\")\n", "")
        .with("--- user/CMakeLists.txt\n--- kit/more/CMakeLists.txt\nadd_subdirectory(gen)")
        .with("--- kit/more/gen/CMakeLists.txt\nadd_generator(other-gen KIT)");
    second.check(RULE, expect![""]);
}

#[test]
fn a_namesake_is_reported_only_on_the_change_that_reads_it() {
    let base = plain("add_subdirectory(one)\nadd_subdirectory(two)").with(
        "--- one/CMakeLists.txt\nset(libs m)\nadd_executable(one ../main.c)\ntarget_link_libraries(one ${libs})
--- two/CMakeLists.txt\nadd_executable(two ../main.c)",
    );
    let copied = base.edit("two/CMakeLists.txt", "main.c)", "main.c)\ntarget_link_libraries(two ${libs})");
    copied.check(RULE, expect![""]);
    copied.check_change(
        &base,
        RULE,
        expect![[r#"
            warning[lost-variable] two/CMakeLists.txt:2 (static, shared)
              `libs` is empty here, because its value died with the directory `one`
              one/CMakeLists.txt:1: `libs` is set to `m` here, in the directory `one`
              CMakeLists.txt:3: this enters the directory `one`, and the value dies when that ends
              where it is set: ./ -> one/
              where it is missed: ./ -> two/
              unsafe fix: hand `libs` up with `PARENT_SCOPE`
                one/CMakeLists.txt
                +set(libs "${libs}" PARENT_SCOPE)
        "#]],
    );
}

#[test]
fn idioms_are_left_alone() {
    plain(
        "function(add_part name)
        add_library(${name} ${CMAKE_SOURCE_DIR}/a.c)
        target_link_libraries(${name} ${EXTRA_LIBS})
        set(scratch ${name})
        message(STATUS ${scratch})
        endfunction()
        function(other)
        list(APPEND scratch x)
        message(STATUS ${scratch})
        endfunction()
        function(probe)
        set(found OFF)
        endfunction()
        add_subdirectory(one)
        add_subdirectory(two)
        other()
        probe()
        if(found)
        endif()",
    )
    .with(
        "--- one/CMakeLists.txt\nset(EXTRA_LIBS m)\nset(OS_LIBS dl)\nadd_part(one)
--- two/CMakeLists.txt\nadd_part(two)\nif(WIN32)\nset(OS_LIBS ole32)\nendif()\ntarget_link_libraries(two ${OS_LIBS})",
    )
    .check(RULE, expect![""]);
}

#[test]
fn a_result_is_handed_up_under_the_name_that_each_caller_gave() {
    let calls = format!("pick(one)\npick(two)\n{}\n{}", expecting("one", "m"), expecting("two", "m"));
    for body in ["set(${out} m)", "list(APPEND ${out} m)"] {
        let broken = plain(&format!("function(pick out)\n{body}\nendfunction()\n{calls}"));
        let report = broken.analyze(None, RULE);
        let patches: Vec<_> = report.findings.iter().map(|finding| &finding.fix.as_ref().unwrap().patch).collect();
        assert!(matches!(patches[..], [patch] if patch.contains("+set(${out} ")), "{patches:?}");
    }
}

#[test]
fn each_of_several_lost_appends_is_mended() {
    plain(&format!("set(parts a)\nadd_subdirectory(b)\nadd_subdirectory(c)\n{}", expecting("parts", "a;b;c")))
        .with("--- b/CMakeLists.txt\nlist(APPEND parts b)\n--- c/CMakeLists.txt\nlist(APPEND parts c PARENT_SCOPE)")
        .check(
            RULE,
            expect![[r#"
            error[lost-variable] CMakeLists.txt:6 (static, shared)
              `parts` is still `a` here, because its new value died with the directory `c`
              c/CMakeLists.txt:1: `parts` becomes `a;c;PARENT_SCOPE` here, but only in the directory `c`
              CMakeLists.txt:5: this enters the directory `c`, and the value dies when that ends
              where it is set: ./ -> c/
              safe fix: hand `parts` up with `PARENT_SCOPE`
                c/CMakeLists.txt
                -list(APPEND parts c PARENT_SCOPE)
                +list(APPEND parts c)
                +set(parts "${parts}" PARENT_SCOPE)
            error[lost-variable] CMakeLists.txt:6 (static, shared)
              `parts` is still `a` here, because its new value died with the directory `b`
              b/CMakeLists.txt:1: `parts` becomes `a;b` here, but only in the directory `b`
              CMakeLists.txt:4: this enters the directory `b`, and the value dies when that ends
              where it is set: ./ -> b/
              safe fix: hand `parts` up with `PARENT_SCOPE`
                b/CMakeLists.txt
                +set(parts "${parts}" PARENT_SCOPE)
        "#]],
        )
        .build("static")
        .unwrap();
}

#[test]
fn a_misspelt_keyword_and_a_block_keep_the_value_too() {
    plain("block()\nset(libs m PARENT_SCOP)\nendblock()\nlink_libraries(${libs})").check(
        RULE,
        expect![[r#"
        error[lost-variable] CMakeLists.txt:6 (static, shared)
          `libs` is empty here, because its new value died with a `block`
          CMakeLists.txt:4: `libs` is set to `m;PARENT_SCOP` here, in a `block`
          CMakeLists.txt:3: this enters a `block`, and the value dies when that ends
          where it is set: ./ -> block()
          safe fix: hand `libs` up with `PARENT_SCOPE`
            CMakeLists.txt
            -set(libs m PARENT_SCOP)
            +set(libs m PARENT_SCOPE)
    "#]],
    );
}

#[test]
fn a_macro_that_becomes_a_function_exports_one_level_less() {
    let broken = tools().edit("Tools.cmake", "endmacro(", "endfunction(").edit("Tools.cmake", "macro(", "function(");
    let report = broken.analyze(Some(&tools()), RULE);
    assert!(report.findings.iter().any(|finding| finding.subject == "KIT_GEN_EXE"), "{:?}", report.findings);
}

#[test]
fn a_local_that_only_another_branch_reads_is_not_lost() {
    plain(
        "function(show path)
        get_filename_component(name ${path} NAME_WE)
        if(VERBOSE)
        message(STATUS ${name})
        endif()
        endfunction()
        set(name app)
        show(a.c)
        add_executable(${name} main.c)",
    )
    .check(RULE, expect![""]);
}

#[test]
fn flags_that_a_function_sets_reach_no_target() {
    let flags = "string(APPEND CMAKE_C_FLAGS \" -DWANTED\")";
    let broken =
        plain(&format!("function(add_part name)\n{flags}\nadd_library(${{name}} a.c)\nendfunction()\nadd_part(a)"))
            .with("--- a.c\n#ifndef WANTED\n#error no flag\n#endif");
    assert!(broken.build("static").unwrap_err().contains("no flag"));
    broken
        .check(
            &[],
            expect![[r#"
        warning[lost-variable] CMakeLists.txt:4 (static, shared)
          CMake never sees this value of `CMAKE_C_FLAGS`, because it dies with the function `add_part`
          CMakeLists.txt:7: this enters the function `add_part`, and the value dies when that ends
          unsafe fix: hand `CMAKE_C_FLAGS` up with `PARENT_SCOPE`
            CMakeLists.txt
            +set(CMAKE_C_FLAGS "${CMAKE_C_FLAGS}" PARENT_SCOPE)
    "#]],
        )
        .build("static")
        .unwrap();
}

#[test]
fn a_setting_of_cmakes_is_lost_only_if_nothing_after_it_can_read_it() {
    let setting = |set: &str, rest: &str| {
        let probe = "macro(compiles)\ntry_compile(ok SOURCES ${CMAKE_SOURCE_DIR}/main.c)\nendmacro()";
        plain(&format!("include(CheckCSourceCompiles)\n{probe}\nfunction(f)\n{set}\n{rest}\nendfunction()\nf()"))
            .with("--- sub/CMakeLists.txt")
    };
    setting("set(CMAKE_C_STANDARD 11)", "").check(
        RULE,
        expect![[r#"
        warning[lost-variable] CMakeLists.txt:8 (static, shared)
          CMake never sees this value of `CMAKE_C_STANDARD`, because it dies with the function `f`
          CMakeLists.txt:11: this enters the function `f`, and the value dies when that ends
          unsafe fix: hand `CMAKE_C_STANDARD` up with `PARENT_SCOPE`
            CMakeLists.txt
            -set(CMAKE_C_STANDARD 11)
            +set(CMAKE_C_STANDARD 11 PARENT_SCOPE)
    "#]],
    );
    setting("set(CMAKE_C_STANDARD 11)", "add_library(a a.c)").check(RULE, expect![""]);
    for rest in [
        "compiles()",
        "add_subdirectory(sub)",
        "if(WIN32)\ncheck_c_source_compiles(\"int main(void) {}\" ok)\nendif()",
        "if(WIN32)\nset(CMAKE_C_FLAGS_DEBUG ${CMAKE_C_FLAGS_DEBUG} PARENT_SCOPE)\nendif()",
    ] {
        assert_eq!(setting("set(CMAKE_C_FLAGS_DEBUG -w)", rest).analyze(None, RULE).findings, [], "{rest}");
    }
}

#[test]
fn a_template_misses_a_value() {
    let broken = plain(
        "function(pick)
        set(KIT_SIZE 4)
        endfunction()
        pick()
        configure_file(size.c.in size.c)
        add_library(size ${CMAKE_BINARY_DIR}/size.c)",
    )
    .with("--- size.c.in\n// @PROJECT_NAME@\nint size = @KIT_SIZE@;");
    assert!(broken.build("static").is_err());
    broken
        .check(
            &[],
            expect![[r#"
        error[lost-variable] CMakeLists.txt:7 (static, shared)
          `KIT_SIZE` is empty here, because its new value died with the function `pick`
          CMakeLists.txt:4: `KIT_SIZE` is set to `4` here, in the function `pick`
          CMakeLists.txt:6: this enters the function `pick`, and the value dies when that ends
          size.c.in:2: the template reads it here
          where it is set: ./ -> pick()
          safe fix: hand `KIT_SIZE` up with `PARENT_SCOPE`
            CMakeLists.txt
            -set(KIT_SIZE 4)
            +set(KIT_SIZE 4 PARENT_SCOPE)
    "#]],
        )
        .build("static")
        .unwrap();
}

#[test]
fn a_template_may_do_without_what_its_usual_helper_gives_it() {
    plain(
        "function(fill)
        set(BANNER generated)
        configure_file(size.in one.txt)
        endfunction()
        fill()
        configure_file(size.in two.txt)",
    )
    .with("--- size.in\n@BANNER@")
    .check(RULE, expect![""]);
}

#[test]
fn a_result_is_given_the_name_of_the_parameter() {
    let picking = |call: &str| plain(&format!("function(pick out)\nset(out m PARENT_SCOPE)\nendfunction()\n{call}"));
    let broken = picking(&format!("pick(libs)\n{}", expecting("libs", "m")));
    assert!(broken.build("static").is_err());
    broken
        .check(
            &[],
            expect![[r#"
        error[lost-variable] CMakeLists.txt:4 (static, shared)
          `pick` sets a variable called `out`, and not `libs`, which its caller named
          CMakeLists.txt:6: `out` is `libs` in this call
          CMakeLists.txt:7: it is read here
          unsafe fix: write `${out}`
            CMakeLists.txt
            -set(out m PARENT_SCOPE)
            +set(${out} m PARENT_SCOPE)
    "#]],
        )
        .build("static")
        .unwrap();

    for call in ["pick(out)", "pick(libs)\nlink_libraries(${libs})"] {
        let found = picking(&format!("{call}\n{}", expecting("out", "m"))).analyze(None, RULE).findings;
        assert_eq!(found, [], "{call}");
    }
}
