use expect_test::expect;

use super::{layers, project};
use crate::testing::Fixture;

const RULE: &[&str] = &["missing-link"];
const LINKS: &str = "target_link_libraries(middle PRIVATE base)\ntarget_link_libraries(app PRIVATE middle)";

#[track_caller]
fn mends(broken: &Fixture, patched: &Fixture, configuration: &str) {
    let printed = broken.build(configuration).unwrap_err();
    assert!(printed.contains("undefined reference"), "{printed}");
    patched.build(configuration).unwrap();
}

#[test]
fn a_dropped_component_goes_back_in_its_list() {
    let broken = project().edit("llvm/lib/CMakeLists.txt", "  Parser\n", "");
    let broken = broken.edit(
        "llvm/CMakeLists.txt",
        "enable_testing()",
        "enable_testing()\nset(CMAKE_SHARED_LINKER_FLAGS -Wl,-z,defs)",
    );
    let patched = broken.check(
        RULE,
        expect![[r#"
        error[missing-link] llvm/lib/CMakeLists.txt:12 (shared)
          `LLVMPasses` uses `llvm::parse` but does not link `LLVMParser`: it will fail to link in shared
          llvm/lib/Passes.cpp:3: uses `llvm::parse`
          unsafe fix: link `Parser`
            llvm/lib/CMakeLists.txt
            +  Parser
    "#]],
    );
    assert_eq!(patched.text("llvm/lib/CMakeLists.txt"), project().text("llvm/lib/CMakeLists.txt"));
    mends(&broken, &patched, "shared");
}

#[test]
fn a_change_to_cxx_alone_needs_a_link_through_a_header() {
    let base = layers(LINKS);
    let broken = base.edit("middle.cpp", "base()", "base() + throughHeader()");
    let patched = broken.check_change(
        &base,
        RULE,
        expect![[r#"
            error[missing-link] middle.cpp:2 (static, shared)
              `middle` uses `extra` but does not link `extra`: `app` will fail to link in static, and `middle` will fail to link in shared
              CMakeLists.txt:8: `middle` is declared here
              unsafe fix: link `extra`
                CMakeLists.txt
                -target_link_libraries(middle PRIVATE base)
                +target_link_libraries(middle PRIVATE base extra)
        "#]],
    );
    mends(&broken, &patched, "static");
    mends(&broken, &patched, "shared");
}

#[test]
fn a_link_that_turns_private_is_missed_by_those_that_counted_on_it() {
    let base = layers(&LINKS.replacen("PRIVATE", "PUBLIC", 1)).edit("app.cpp", "middle()", "middle() + base()");
    let broken = base.edit("CMakeLists.txt", "PUBLIC", "PRIVATE");
    let patched = broken.check_change(
        &base,
        RULE,
        expect![[r#"
        error[missing-link] CMakeLists.txt:9 (shared)
          `app` uses `base` but does not link `base`: it will fail to link in shared
          app.cpp:2: uses `base`
          CMakeLists.txt:10: `middle` links it privately, which does not pass it on
          unsafe fix: link `base`
            CMakeLists.txt
            -target_link_libraries(app PRIVATE middle)
            +target_link_libraries(app PRIVATE base middle)
    "#]],
    );
    broken.build("static").unwrap();
    mends(&broken, &patched, "shared");
}

#[test]
fn a_library_that_a_wrapper_drops_moves_out_of_it() {
    let broken = layers(
        "function(link_unless_shared target)
           if(NOT BUILD_SHARED_LIBS)
             target_link_libraries(${target} PRIVATE ${ARGN})
           endif()
         endfunction()
         target_link_libraries(middle PRIVATE base)
         target_link_libraries(app PRIVATE middle)
         link_unless_shared(app extra)",
    );
    let broken = broken.edit("app.cpp", "middle()", "middle() + extra()");
    let patched = broken.check(
        RULE,
        expect![[r#"
        error[missing-link] CMakeLists.txt:9 (shared)
          `app` uses `extra` but does not link `extra`: it will fail to link in shared
          app.cpp:2: uses `extra`
          CMakeLists.txt:17: this link is made in static, but dropped in shared
          unsafe fix: move `extra`
            CMakeLists.txt
            -target_link_libraries(app PRIVATE middle)
            -link_unless_shared(app extra)
            +target_link_libraries(app PRIVATE extra middle)
            +link_unless_shared(app)
    "#]],
    );
    mends(&broken, &patched, "shared");
}

#[test]
fn a_link_that_would_close_a_cycle_is_not_offered() {
    let broken = layers(LINKS).edit("base.cpp", "return 0", "return middle()");
    broken.check(
        RULE,
        expect![[r#"
        error[missing-link] CMakeLists.txt:6 (shared)
          `base` uses `middle` but does not link `middle`: it will fail to link in shared
          base.cpp:2: uses `middle`
          CMakeLists.txt:10: `middle` links `base`
          the way back: middle -> base
    "#]],
    );
    let help = &broken.analyze(None, RULE).findings[0].help;
    assert!(help.contains("would close a cycle"), "{help}");
}

#[test]
fn code_that_may_not_be_compiled_misses_nothing() {
    let code =
        "#include <assert.h>\n#ifdef __HAIKU__\nint f() { return extra(); }\n#endif\nint middle() { assert(!extra());";
    layers(LINKS).edit("middle.cpp", "int middle() {", code).check(RULE, expect![""]);
}

#[test]
fn a_setting_decides_which_branch_is_compiled() {
    let code = "#if WITH_EXTRA\nint f() { return extra(); }\n#endif\nint middle()";
    let with = |value: u8| {
        layers(&format!("{LINKS}\ntarget_compile_definitions(middle PRIVATE WITH_EXTRA={value})")).edit(
            "middle.cpp",
            "int middle()",
            code,
        )
    };
    with(0).check(RULE, expect![""]);
    with(1).check(
        RULE,
        expect![[r#"
            error[missing-link] CMakeLists.txt:8 (static, shared)
              `middle` uses `extra` but does not link `extra`: `app` will fail to link in static, and `middle` will fail to link in shared
              middle.cpp:3: uses `extra`
              unsafe fix: link `extra`
                CMakeLists.txt
                -target_link_libraries(middle PRIVATE base)
                +target_link_libraries(middle PRIVATE base extra)
        "#]],
    );
}

/// `base` compiles what TableGen makes of the file, and `extra` only sees its declarations.
fn with_tablegen(records: &str, definitions: &str, code: &str) -> Fixture {
    let command = "add_custom_command(OUTPUT Ops.h.inc Ops.cpp.inc COMMAND tblgen ${CMAKE_SOURCE_DIR}/Ops.td)";
    layers(&format!("{LINKS}\n{command}"))
        .with(&format!("--- Ops.td\n{records}"))
        .edit("base.cpp", "int base", &format!("{definitions}\n#include \"Ops.cpp.inc\"\nint base"))
        .edit("extra.cpp", "int extra", &format!("#include \"Ops.h.inc\"\n{code}\nint extra"))
}

#[test]
fn a_generated_class_needs_the_library_that_compiles_its_definitions() {
    let records =
        "def Toy_Dialect : Dialect { let cppNamespace = \"::toy\"; }\ndef Toy_AddOp : Op<Toy_Dialect, \"add\">;";
    with_tablegen(records, "", "toy::AddOp *last;").check(RULE, expect![""]);
    with_tablegen(records, "", "void f(Builder &b) { toy::AddOp::create(b); }").check(
        RULE,
        expect![[r#"
        error[missing-link] CMakeLists.txt:7 (shared)
          `extra` uses `AddOp` but does not link `base`: it will fail to link in shared
          extra.cpp:3: uses `AddOp`
          unsafe fix: link `base`
            CMakeLists.txt
            +target_link_libraries(extra PRIVATE base)
    "#]],
    );
}

#[test]
fn a_generated_table_needs_the_library_that_selects_it() {
    let records = "def Registers : GenericTable { let PrimaryKeyName = \"lookupRegister\"; }";
    with_tablegen(records, "#define GET_Registers_IMPL", "void f() { lookupRegister(1); }").check(
        RULE,
        expect![[r#"
        error[missing-link] CMakeLists.txt:7 (shared)
          `extra` uses `lookupRegister` but does not link `base`: it will fail to link in shared
          extra.cpp:3: uses `lookupRegister`
          unsafe fix: link `base`
            CMakeLists.txt
            +target_link_libraries(extra PRIVATE base)
    "#]],
    );
}
