use expect_test::expect;

use super::{layers, project};
use crate::testing::Fixture;

const RULE: &[&str] = &["unused-link"];

/// `middle` links `extra` and uses nothing of it.
fn idle(more: &str) -> Fixture {
    layers(&format!(
        "target_link_libraries(middle PUBLIC base extra)\ntarget_link_libraries(app PRIVATE middle)\n{more}"
    ))
}

#[track_caller]
fn is_kept(project: Fixture) {
    project.check(RULE, expect![""]);
}

#[test]
fn the_word_goes() {
    let patched = idle("").check(
        RULE,
        expect![[r#"
        note[unused-link] CMakeLists.txt:10 (static, shared)
          `middle` links `extra`, but uses nothing of it
          unsafe fix: remove `extra`
            CMakeLists.txt
            -target_link_libraries(middle PUBLIC base extra)
            +target_link_libraries(middle PUBLIC base)
    "#]],
    );
    patched.build("static").unwrap();
    patched.build("shared").unwrap();
}

#[test]
fn a_link_that_only_a_dependent_needs_moves_there() {
    let project = idle("").edit("app.cpp", "middle()", "middle() + extra()");
    project
        .check(
            RULE,
            expect![[r#"
        note[unused-link] CMakeLists.txt:10 (static, shared)
          `middle` links `extra`, but uses nothing of it
          unsafe fix: remove `extra`, and link `app` to `extra`
            CMakeLists.txt
            -target_link_libraries(middle PUBLIC base extra)
            -target_link_libraries(app PRIVATE middle)
            +target_link_libraries(middle PUBLIC base)
            +target_link_libraries(app PRIVATE extra middle)
    "#]],
        )
        .build("shared")
        .unwrap();
}

#[test]
fn what_came_with_the_link_is_linked_directly() {
    let links = "target_link_libraries(extra PUBLIC base)
                 target_link_libraries(middle PRIVATE extra)
                 target_link_libraries(app PRIVATE middle)";
    let project = layers(links).edit("extra.cpp", "return 0", "return base()");
    project
        .check(
            RULE,
            expect![[r#"
        note[unused-link] CMakeLists.txt:11 (static, shared)
          `middle` links `extra`, but uses nothing of it
          unsafe fix: remove `extra`, and link `middle` to `base`
            CMakeLists.txt
            -target_link_libraries(middle PRIVATE extra)
            +target_link_libraries(middle PRIVATE base)
    "#]],
        )
        .build("shared")
        .unwrap();
}

#[test]
fn a_word_is_followed_through_helpers_into_a_module_and_takes_its_keyword_along() {
    let files = r#"
        --- llvm/plugin/CMakeLists.txt
        function(declare_extension name)
          cmake_parse_arguments(ARG "" "" "SOURCES;PRIVATE_LINK_LIBS" ${ARGN})
          add_library(${name}.parts INTERFACE)
          target_link_libraries(${name}.parts INTERFACE ${ARG_PRIVATE_LINK_LIBS})
          add_library(${name} MODULE ${ARG_SOURCES})
          target_link_libraries(${name} PRIVATE ${name}.parts)
        endfunction()

        declare_extension(Loops
          SOURCES
            Loops.cpp
          PRIVATE_LINK_LIBS
            LLVMSupport
        )
        --- llvm/plugin/Loops.cpp
        // No llvm::cl::opt is left.
        namespace bindings::llvm::cl { struct opt { opt(const char *) {} }; }
        namespace bindings { llvm::cl::opt Name("llvm::cl::opt"); }
    "#;
    project()
        .with(files)
        .check(
            RULE,
            expect![[r#"
        warning[unused-link] llvm/plugin/CMakeLists.txt:13 (static, shared, dylib, cross)
          `Loops` links `LLVMSupport`, but uses nothing of it
          llvm/plugin/CMakeLists.txt:13: `Loops` holds a second copy of `LLVMSupport`, beside the one in its host `opt`
          unsafe fix: remove `LLVMSupport`
            llvm/plugin/CMakeLists.txt
            -  PRIVATE_LINK_LIBS
            -    LLVMSupport
    "#]],
        )
        .build("static")
        .unwrap();
}

#[test]
fn any_possible_use_keeps_a_link() {
    for code in ["throughHeader();", "assert(extra());", "\n#ifdef _WIN32\nextra();\n#endif\n"] {
        is_kept(idle("").edit("middle.cpp", "return", &format!("{code} return")));
    }
}

#[test]
fn a_comment_keeps_a_link() {
    is_kept(idle("").edit("CMakeLists.txt", "base extra)", "base\n  extra # Needed on AIX.\n)"));
}

#[test]
fn a_registration_keeps_a_link() {
    let code = "static int Count;\nstruct Plugin { Plugin() { ++Count; } };\nstatic Plugin Registered;";
    is_kept(idle("target_sources(extra PRIVATE plugin.cpp)").with(&format!("--- plugin.cpp\n{code}")));
}

#[test]
fn a_usage_requirement_keeps_a_link() {
    is_kept(idle("target_compile_definitions(extra PUBLIC HAVE_EXTRA)"));
    let project = idle("target_include_directories(extra PUBLIC include)").with("--- include/limits.inc");
    assert_eq!(project.analyze(None, RULE).findings.len(), 1);
    is_kept(project.edit("middle.cpp", "int middle", "#include \"limits.inc\"\nint middle"));
}

#[test]
fn ordering_a_generated_header_keeps_a_link() {
    let script = "add_custom_command(OUTPUT made.h COMMAND touch made.h)\ntarget_sources(extra PRIVATE made.h)";
    is_kept(idle(script).edit("layers.h", "int base", "#include \"made.h\"\nint base"));
}

#[test]
fn a_source_for_another_platform_keeps_a_link() {
    let script = "if(APPLE)\ntarget_sources(middle PRIVATE mac.mm)\nendif()";
    is_kept(idle(script).with("--- mac.mm\nint mac() { return extra(); }"));
}

#[test]
fn a_list_of_exports_keeps_an_archive() {
    let script = "add_library(api SHARED base.cpp)
                  target_link_libraries(api PRIVATE extra)
                  target_link_options(api PRIVATE -Wl,--version-script=api.map)";
    is_kept(layers(script));
}

#[test]
fn a_runtime_that_is_looked_up_by_name_is_kept() {
    let script = "add_library(runtime SHARED runtime.cpp)\ntarget_link_libraries(app PRIVATE runtime)";
    is_kept(layers(script).with("--- runtime.cpp\nextern \"C\" int print_i32(int x) { return x; }"));
}

#[test]
fn a_library_that_stands_for_a_computed_list_is_kept() {
    let script = "get_target_property(plugin base NAME)
                  target_link_libraries(extra PUBLIC ${plugin})
                  target_link_libraries(middle PRIVATE extra)";
    is_kept(layers(script));
}

#[test]
fn passes_that_are_registered_as_a_nameless_group_keep_their_library() {
    let command =
        "add_custom_command(OUTPUT Passes.h.inc COMMAND tblgen -gen-pass-decls ${CMAKE_SOURCE_DIR}/Passes.td)";
    let project = idle(command)
        .with("--- Passes.td\ndef Fold : Pass<\"fold\"> { let constructor = \"createFoldingPass()\"; }")
        .edit("layers.h", "int base", "int createFoldingPass();\n#include \"Passes.h.inc\"\nint base")
        .edit("extra.cpp", "int extra", "int createFoldingPass() { return 0; }\nint extra");
    assert_eq!(project.analyze(None, RULE).findings.len(), 1);
    is_kept(project.edit("middle.cpp", "return", "registerPasses(); return"));
}

#[test]
fn a_link_that_orders_a_header_for_a_dependent_is_not_removed_and_others_are() {
    let script = "add_custom_command(OUTPUT made.h COMMAND touch made.h)
                  add_custom_target(made DEPENDS made.h)
                  add_dependencies(extra made)
                  add_library(spare base.cpp)
                  target_link_libraries(extra PRIVATE spare)";
    let project =
        idle(script).with("--- app.h\n#include \"made.h\"").edit("app.cpp", "int main", "#include \"app.h\"\nint main");
    let findings = project.analyze(None, RULE).findings;
    let patched: Vec<_> = findings.iter().map(|finding| (&*finding.subject, finding.fix.is_some())).collect();
    assert_eq!(patched, [("extra", false), ("spare", true)]);
}

#[test]
fn a_link_is_not_blamed_for_a_definition_that_is_deleted() {
    let base = idle("").edit("middle.cpp", "base()", "base() + extra()");
    let deleted = base.edit("extra.cpp", "int extra()", "int other()");
    deleted.check_change(&base, RULE, expect![""]);

    let moved = deleted.edit("base.cpp", "int base()", "int extra() { return 0; }\nint base()");
    let uncalled = deleted.edit("middle.cpp", " + extra()", "");
    for head in [moved, uncalled] {
        assert_eq!(head.analyze(Some(&base), RULE).findings[0].subject, "extra");
    }
}

#[test]
fn a_finding_follows_a_target_that_is_renamed() {
    let base = idle("");
    let renamed = |project: &Fixture, old: &str, new: &str| {
        let script =
            project.text("CMakeLists.txt").replace(old, new).replace(&format!("{new}.cpp"), &format!("{old}.cpp"));
        project.put("CMakeLists.txt", script)
    };
    let head = renamed(&renamed(&base, "middle", "centre"), "extra", "spare");
    head.check_change(&base, RULE, expect![""]);
    head.edit("CMakeLists.txt", "base spare", "base").check_change(
        &base,
        RULE,
        expect![[r#"
        fixed[unused-link] CMakeLists.txt:10
    "#]],
    );
    head.edit("CMakeLists.txt", "PRIVATE centre", "PRIVATE centre spare").check_change(
        &base,
        RULE,
        expect![[r#"
        note[unused-link] CMakeLists.txt:11 (static, shared)
          `app` links `spare`, but uses nothing of it
          unsafe fix: remove `spare`
            CMakeLists.txt
            -target_link_libraries(app PRIVATE centre spare)
            +target_link_libraries(app PRIVATE centre)
    "#]],
    );
}

#[test]
fn a_change_may_link_the_library_of_a_header_that_it_includes() {
    let base = idle("").edit("CMakeLists.txt", "base extra", "base").with("--- extra.h");
    let linked = idle("").with("--- extra.h");
    assert_eq!(linked.analyze(Some(&base), RULE).findings.len(), 1);
    linked.edit("middle.cpp", "int middle", "#include \"extra.h\"\nint middle").check_change(&base, RULE, expect![""]);
}
