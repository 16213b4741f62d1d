use expect_test::{Expect, expect};

use super::plain;
use crate::testing::Fixture;

/// Real CMake must stop before the patch, and build after it.
fn mended(broken: &Fixture, expected: Expect) {
    assert!(broken.build("shared").unwrap_err().contains("CMake Error"));
    broken.check(&[], expected).build("shared").unwrap();
}

#[test]
fn signatures_are_mixed_in_one_configuration() {
    let broken = plain(
        "add_library(a a.c)
        target_link_libraries(a PRIVATE m)
        if(BUILD_SHARED_LIBS)
        target_link_libraries(a dl)
        endif()",
    );
    mended(
        &broken,
        expect![[r#"
        error[configure-error] CMakeLists.txt:6 (shared)
          CMake would stop: "a" was linked with PUBLIC, PRIVATE or INTERFACE, so it cannot be linked without them
          safe fix: write `PUBLIC`
            CMakeLists.txt
            -target_link_libraries(a dl)
            +target_link_libraries(a PUBLIC dl)
    "#]],
    );
}

#[test]
fn a_source_is_misspelt() {
    mended(
        &plain("add_executable(tool mian.c)"),
        expect![[r#"
        error[configure-error] CMakeLists.txt:3 (static, shared)
          CMake would stop: mian.c is a source of "tool", but does not exist
          unsafe fix: write `main.c`
            CMakeLists.txt
            -add_executable(tool mian.c)
            +add_executable(tool main.c)
    "#]],
    );
}

#[test]
fn a_helper_finds_an_unlisted_source() {
    let broken = plain(
        "function(add_part name)
        file(GLOB found RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c)
        list(REMOVE_ITEM found ${ARGN})
        if(found)
        message(SEND_ERROR \"Unknown source file ${found}\")
        endif()
        add_library(${name} ${ARGN})
        endfunction()
        add_part(part main.c)",
    );
    mended(
        &broken,
        expect![[r#"
        error[configure-error] CMakeLists.txt:11 (static, shared)
          CMake would stop: Unknown source file a.c
          CMakeLists.txt:7: it stops here
          unsafe fix: list `a.c`
            CMakeLists.txt
            -add_part(part main.c)
            +add_part(part a.c main.c)
    "#]],
    );
}

#[test]
fn what_only_follows_from_a_failure_is_not_reported() {
    plain("add_library(a a.c)\nadd_library(a main.c)\nadd_library(b ALIAS)\ntarget_link_libraries(b m)").check(
        &[],
        expect![[r#"
            error[configure-error] CMakeLists.txt:4 (static, shared)
              CMake would stop: there is already a target "a", from CMakeLists.txt:3
            error[configure-error] CMakeLists.txt:5 (static, shared)
              CMake would stop: add_library: ALIAS takes one target
        "#]],
    );
}

#[test]
fn an_unknown_command_and_a_syntax_error_have_their_lines() {
    plain("add_libary(a a.c)").check(
        &[],
        expect![[r#"
            error[configure-error] CMakeLists.txt:3 (static, shared)
              CMake would stop: unknown command "add_libary"
              unsafe fix: write `add_library`
                CMakeLists.txt
                -add_libary(a a.c)
                +add_library(a a.c)
        "#]],
    );
    plain("add_subdirectory(lib)").with("--- lib/CMakeLists.txt\n\nadd_library(a \"a.c)").check(
        &[],
        expect![[r#"
        error[configure-error] lib/CMakeLists.txt:2 (static, shared)
          CMake would stop: this string is never closed
    "#]],
    );
}

#[test]
fn a_source_that_a_change_deletes_or_renames_leaves_the_list() {
    let base = plain("add_library(part\na.c\nb.c\n)").with("--- b.c");
    let deleted = Fixture(base.0.with_edits([("b.c", None::<&str>)]).unwrap());
    deleted
        .check_change(
            &base,
            &[],
            expect![[r#"
        error[configure-error] CMakeLists.txt:5 (static, shared)
          CMake would stop: b.c is a source of "part", but does not exist
          CMakeLists.txt:3: it stops here
          unsafe fix: remove `b.c`
            CMakeLists.txt
            -b.c
    "#]],
        )
        .build("static")
        .unwrap();
    deleted.with("--- buffer.c").check_change(
        &base,
        &[],
        expect![[r#"
        error[configure-error] CMakeLists.txt:5 (static, shared)
          CMake would stop: b.c is a source of "part", but does not exist
          CMakeLists.txt:3: it stops here
          unsafe fix: write `buffer.c`
            CMakeLists.txt
            -b.c
            +buffer.c
    "#]],
    );
}

#[test]
fn the_help_has_the_rest_of_a_long_message_or_the_keyword_that_is_none() {
    let found = |script: &str| plain(script).analyze(None, &[]).findings.remove(0);
    let long = found(&format!("message(FATAL_ERROR \"No parser.\\n{}\")", "Install one. ".repeat(20)));
    assert_eq!((&*long.message, &long.help[..12]), ("CMake would stop: No parser.", "Install one."));
    let keyword = found("add_library(part a.c\nLINK_LIBS m)");
    assert!(keyword.help.starts_with("`add_library` has no keyword `LINK_LIBS`, and takes it for a file."));
    assert_eq!(keyword.location.line, 4);
}

#[test]
fn what_only_looks_like_space_is_named_and_replaced() {
    let clean = plain("add_library(part a.c)\ntarget_link_libraries(part PRIVATE m)");
    let text = clean.text("CMakeLists.txt");
    for (saved, cause) in [
        (text.replace(" PRIVATE ", "\u{a0}PRIVATE\u{a0}"), "There are no-break spaces"),
        (text.trim_end().replace('\n', "\r") + "\n", "Lines end in a carriage return"),
    ] {
        let broken = clean.put("CMakeLists.txt", saved);
        assert!(broken.build("static").unwrap_err().contains("CMake Error"));
        let finding = broken.analyze(None, &[]).findings.remove(0);
        assert!(finding.help.starts_with(cause), "{}", finding.help);
        assert_eq!(crate::combine(&broken.0, &finding.fix).unwrap().files[0].1, text.as_bytes());
    }
}

#[test]
fn a_script_that_its_line_ends_turn_into_a_comment_is_no_clean_pass() {
    let project = |script: &str| plain("add_subdirectory(lib)").put("lib/CMakeLists.txt", script);
    let swallowed = project("# The library.\rmessage(FATAL_ERROR unread)\r");
    swallowed.build("static").unwrap();
    swallowed.check(
        &[],
        expect![[r#"
        incomplete: the lines of lib/CMakeLists.txt end in a carriage return alone, so CMake reads it as one comment
    "#]],
    );
    project("# Nothing\r\n# yet.\r\n").check(&[], expect![""]);
}

#[test]
fn what_fails_for_want_of_a_directory_is_no_second_finding() {
    let broken = plain(
        "add_subdirectory(Toy)
        message(SEND_ERROR \"Toys are sold out\")
        message(FATAL_ERROR \"Target Toy is not in the set of libraries\")",
    );
    broken.check(
        &[],
        expect![[r#"
        error[configure-error] CMakeLists.txt:3 (static, shared)
          CMake would stop: Toy is not a directory with a CMakeLists.txt
        error[configure-error] CMakeLists.txt:4 (static, shared)
          CMake would stop: Toys are sold out
    "#]],
    );
}

#[test]
fn a_missing_directory_hides_no_error_whose_wording_has_its_name() {
    let findings =
        plain("add_subdirectory(target)\ntarget_link_libraries(nosuch PRIVATE m)").analyze(None, &[]).findings;
    assert_eq!(Vec::from_iter(findings.iter().map(|finding| finding.location.line)), [3, 4]);
}
