use expect_test::expect;

use super::plain;

const RULE: &[&str] = &["leaked-variable"];

#[test]
fn a_function_builds_on_its_callers_list() {
    let broken = plain(
        "function(add_tool name)
        list(APPEND srcs main.c)
        add_executable(${name} ${srcs})
        endfunction()
        set(srcs other.c)
        add_executable(other ${srcs})
        add_tool(tool)",
    )
    .with("--- other.c\nint main(void) {}");
    let patched = broken.check(
        RULE,
        expect![[r#"
            warning[leaked-variable] CMakeLists.txt:4 (static, shared)
              `add_tool` sets `srcs` for itself, but here reads its caller's
              CMakeLists.txt:7: the caller sets `srcs` to `other.c` here
              CMakeLists.txt:9: in this call of `add_tool`
              how it gets in: ./ -> add_tool()
              unsafe fix: clear `srcs` first
                CMakeLists.txt
                +set(srcs)
        "#]],
    );
    assert!(broken.build("static").unwrap_err().contains("multiple definition"));
    patched.build("static").unwrap();
}

#[test]
fn a_function_expects_a_result_that_its_callee_does_not_always_give() {
    let broken = plain(
        "function(find_headers)
        if(ARGN)
        set(headers ${ARGN} PARENT_SCOPE)
        endif()
        endfunction()
        function(add_part name)
        find_headers(${ARGN})
        add_library(${name} a.c ${headers})
        endfunction()
        set(headers main.c)
        add_part(part)",
    );
    broken.check(
        RULE,
        expect![[r#"
            warning[leaked-variable] CMakeLists.txt:10 (static, shared)
              `add_part` sets `headers` for itself, but here reads its caller's
              CMakeLists.txt:12: the caller sets `headers` to `main.c` here
              CMakeLists.txt:13: in this call of `add_part`
              how it gets in: ./ -> add_part()
              unsafe fix: clear `headers` first
                CMakeLists.txt
                +set(headers)
        "#]],
    );
}

#[test]
fn a_macro_overwrites_its_callers_variable() {
    let broken = plain(
        "macro(add_part file)
        get_filename_component(name ${file} NAME_WE)
        add_library(${name} ${file})
        endmacro()
        set(name tool)
        add_part(a.c)
        add_executable(${name} main.c)",
    );
    let patched = broken.check(
        RULE,
        expect![[r#"
        warning[leaked-variable] CMakeLists.txt:4 (static, shared)
          the macro `add_part` overwrites its caller's `name`, which the caller reads afterwards
          CMakeLists.txt:7: the caller sets `name` to `tool` here
          CMakeLists.txt:8: in this call of `add_part`
          CMakeLists.txt:9: and then reads `a` here
          unsafe fix: call it `_add_part_name`
            CMakeLists.txt
            -get_filename_component(name ${file} NAME_WE)
            -add_library(${name} ${file})
            +get_filename_component(_add_part_name ${file} NAME_WE)
            +add_library(${_add_part_name} ${file})
    "#]],
    );
    assert!(broken.build("static").is_err());
    patched.build("static").unwrap();
}

#[test]
fn a_macro_overwrites_through_a_function_and_through_its_keywords() {
    plain(
        "function(gather out)
        set(${out} ${ARGN} PARENT_SCOPE)
        endfunction()
        macro(add_tool name)
        cmake_parse_arguments(ARG \"\" \"\" \"DEPENDS\" ${ARGN})
        gather(files ${ARG_UNPARSED_ARGUMENTS})
        add_executable(${name} ${files})
        endmacro()
        function(add_pair name)
        cmake_parse_arguments(ARG \"\" \"\" \"DEPENDS\" ${ARGN})
        set(files a.c)
        add_tool(${name} main.c)
        add_library(${name}_core ${files})
        add_dependencies(${name}_core ${name} ${ARG_DEPENDS})
        endfunction()
        add_custom_target(tables)
        add_pair(one DEPENDS tables)",
    )
    .check(
        RULE,
        expect![[r#"
        warning[leaked-variable] CMakeLists.txt:7 (static, shared)
          the macro `add_tool` overwrites its caller's `ARG_DEPENDS`, which the caller reads afterwards
          CMakeLists.txt:12: the caller sets `ARG_DEPENDS` to `tables` here
          CMakeLists.txt:14: in this call of `add_tool`
          CMakeLists.txt:19: in this call of `add_pair`
          CMakeLists.txt:16: and then reads an empty string here
        warning[leaked-variable] CMakeLists.txt:8 (static, shared)
          the macro `add_tool` overwrites its caller's `files`, which the caller reads afterwards
          CMakeLists.txt:13: the caller sets `files` to `a.c` here
          CMakeLists.txt:14: in this call of `add_tool`
          CMakeLists.txt:19: in this call of `add_pair`
          CMakeLists.txt:15: and then reads `main.c` here
          unsafe fix: call it `_add_tool_files`
            CMakeLists.txt
            -gather(files ${ARG_UNPARSED_ARGUMENTS})
            -add_executable(${name} ${files})
            +gather(_add_tool_files ${ARG_UNPARSED_ARGUMENTS})
            +add_executable(${name} ${_add_tool_files})
    "#]],
    );
}

#[test]
fn variables_that_are_passed_on_purpose_are_left_alone() {
    plain(
        "option(KIT_LOG \"\" ON)
        option(KIT_TESTS \"\" ON)
        function(add_part name)
        list(APPEND KIT_FLAGS -g)
        if(NOT kind)
        set(kind STATIC)
        endif()
        add_library(${name} ${kind} ${files})
        target_compile_options(${name} PRIVATE ${KIT_FLAGS})
        endfunction()
        macro(double variable)
        set(${variable} ${${variable}} ${${variable}})
        endmacro()
        macro(find_answer)
        set(answer 42)
        endmacro()
        set(KIT_FLAGS -O1)
        set(kind SHARED)
        set(files a.c)
        set(answer 0)
        double(files)
        find_answer()
        add_part(part${answer})",
    )
    .check(RULE, expect![""]);
}

#[test]
fn a_projects_own_capitals_may_be_extended_or_worked_out() {
    plain(
        "function(add_part name)
        list(APPEND FLAGS -g)
        add_library(${name} a.c)
        target_compile_options(${name} PRIVATE ${FLAGS})
        endfunction()
        macro(detect)
        set(ARCH x86)
        message(STATUS ${ARCH})
        endmacro()
        set(FLAGS -O1)
        set(ARCH unknown)
        detect()
        add_part(part_${ARCH})",
    )
    .check(RULE, expect![""]);
}
