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

/// `app` calls `extra`, whose source also defines something else.
fn calling_extra() -> Fixture {
    layers(&format!("{LINKS}\ntarget_link_libraries(app PRIVATE extra)"))
        .edit("app.cpp", "middle()", "middle() + extra()")
        .edit("extra.cpp", "int extra()", "int other() { return 0; }\nint extra()")
}

#[test]
fn a_definition_that_is_deleted_is_missed_where_it_is_used() {
    let base = calling_extra();
    let deleted = base.edit("extra.cpp", "int extra() { return 0; }", "");
    deleted.check_change(
        &base,
        &[],
        expect![[r#"
        error[missing-link] app.cpp:2 (static, shared)
          `app` uses `extra`, which nothing defines any more: it will fail to link in static and shared
          layers.h:2: it is still declared here
    "#]],
    );
    mends(&deleted, &base, "static");
    deleted.check(RULE, expect![""]);
    base.check_change(&deleted, RULE, expect![""]);
    let allowed = deleted.edit("app.cpp", "int main", "// cmedic: allow(missing-link) supplied later\nint main");
    allowed.check_change(&base, RULE, expect![""]);
}

#[test]
fn a_source_that_leaves_the_build_is_one_finding() {
    let base = calling_extra().edit("layers.h", "int base();", "int base();\nint other();");
    let base = base.edit("app.cpp", "extra()", "extra() + other()").with("--- empty.cpp");
    let dropped = base.edit("CMakeLists.txt", "extra.cpp", "empty.cpp");
    dropped.check_change(
        &base,
        &[],
        expect![[r#"
        error[missing-link] app.cpp:2 (static, shared)
          `app` uses `other`, which nothing defines any more: it will fail to link in static and shared
          layers.h:2: it is still declared here
    "#]],
    );
    mends(&dropped, &base, "shared");
}

#[test]
fn a_definition_that_may_come_from_elsewhere_is_not_missed() {
    let base = calling_extra();
    let deleted = base.edit("extra.cpp", "int extra() { return 0; }", "");
    let pasted = "#define MAKE(a, b) int a##b() { return 0; }\nMAKE(ex, tra)\nint other";
    let heads = [
        deleted.edit("extra.cpp", "int other", pasted),
        deleted.edit("extra.cpp", "int other", "#include \"generated.inc\"\nint other"),
        deleted.edit("layers.h", "int extra();", "inline int extra() { return 0; }"),
        deleted.edit("CMakeLists.txt", "PRIVATE extra", "PRIVATE extra system"),
        deleted.with("--- extra.s\n.globl extra"),
        deleted.edit("app.cpp", " + extra()", ""),
        base.edit("extra.cpp", "int extra()", "int (extra)()"),
        deleted.edit(
            "CMakeLists.txt",
            "PRIVATE extra)",
            "PRIVATE extra)\ntarget_compile_options(app PRIVATE -D extra=other)",
        ),
    ];
    for head in heads {
        head.check_change(&base, RULE, expect![""]);
    }
}

#[test]
fn a_source_that_is_compiled_by_another_route_is_not_missed() {
    let base = calling_extra().with("--- empty.cpp");
    let dropped = base.edit("CMakeLists.txt", "extra.cpp", "empty.cpp");
    for route in [
        "configure_file(extra.cpp copy.cpp COPYONLY)\ntarget_sources(extra PRIVATE ${CMAKE_BINARY_DIR}/copy.cpp)
            target_include_directories(extra PRIVATE .)",
        "execute_process(COMMAND sh -c \"echo ${CMAKE_SOURCE_DIR}/ext*.cpp\" OUTPUT_VARIABLE found
            OUTPUT_STRIP_TRAILING_WHITESPACE)\ntarget_sources(extra PRIVATE ${found})",
    ] {
        let head = dropped.edit("CMakeLists.txt", "PRIVATE extra)", &format!("PRIVATE extra)\n{route}"));
        head.check_change(&base, RULE, expect![""]);
        head.build("static").unwrap();
    }
}

#[test]
fn a_variable_whose_definition_comes_to_read_as_a_declaration_is_not_missed() {
    let declaration = "struct Option { Option(const char *) {} int value = 0; };\nextern Option level;\nint base();";
    let base = calling_extra().edit("layers.h", "int base();", declaration).edit("app.cpp", "extra()", "level.value");
    let base = base.edit("extra.cpp", "int other", "const char *Name = \"n\";\nOption level(\"level\");\nint other");
    let head = base.edit("extra.cpp", "(\"level\")", "(Name)");
    head.check_change(&base, RULE, expect![""]);
    head.build("static").unwrap();
}

#[test]
fn a_definition_may_go_once_a_constant_switches_its_use_off() {
    let base = calling_extra().edit("layers.h", "int base();", "constexpr bool On = true;\nint base();");
    let base = base.edit("app.cpp", "extra()", "(On ? extra() : 0)");
    let head = base.edit("layers.h", "true", "false").edit("extra.cpp", "int extra() { return 0; }", "");
    head.check_change(&base, RULE, expect![""]);
    head.build("static").unwrap();
}

#[test]
fn a_namesake_of_what_a_macro_defines_may_go() {
    let pasted = "#define MAKE(a, b) int a##b() { return 0; }\nMAKE(ex, tra)";
    let head = calling_extra().edit("extra.cpp", "int extra() { return 0; }", pasted);
    head.build("static").unwrap();
    let with = |code: &str| head.edit("extra.cpp", "int other", &format!("{code}\nint other"));
    let stub = head.with("--- stub.cpp\nint extra() { return 1; }\nint main() { return extra(); }");
    let bases = [
        with("int extra(int) { return 1; }").edit("layers.h", "int extra();", "int extra();\nint extra(int);"),
        with("#ifdef FALLBACK\nint extra() { return 1; }\n#endif"),
        stub.edit("CMakeLists.txt", "PRIVATE extra)", "PRIVATE extra)\nadd_executable(stub stub.cpp)"),
    ];
    for base in bases {
        head.check_change(&base, RULE, expect![""]);
    }
}

#[test]
fn a_file_that_is_too_large_to_read_does_not_stop_the_search_for_a_definition() {
    let (base, directory) = (calling_extra(), tempfile::tempdir().unwrap());
    base.edit("extra.cpp", "int extra() { return 0; }", "").write_to(directory.path());
    let weights = std::fs::File::create(directory.path().join("weights.bin")).unwrap();
    weights.set_len(cmedic_tree::MAX_FILE_BYTES + 1).unwrap();
    let head = Fixture(cmedic_tree::Tree::folder(directory.path()).unwrap());
    assert_eq!(head.analyze(Some(&base), RULE).findings[0].target, "app");
}

#[test]
fn a_weak_symbol_and_a_shim_for_the_c_library_need_no_definition() {
    for (declaration, name) in [("__attribute__((weak))\nint hook()", "hook"), ("extern \"C\" int rand()", "rand")] {
        let definition = format!("{declaration} {{ return 0; }}");
        let base = calling_extra()
            .edit("layers.h", "int base();", &format!("int base();\n{declaration};"))
            .edit("extra.cpp", "int other() { return 0; }", &definition)
            .edit("app.cpp", "middle()", &format!("middle() + {name}()"));
        let deleted = base.edit("extra.cpp", &definition, "");
        deleted.check_change(&base, RULE, expect![""]);
        deleted.build("shared").unwrap();
    }
}
