use expect_test::expect;

use super::project;
use crate::testing::Fixture;

const RULE: &[&str] = &["duplicate-runtime"];
const TOOL: &str = "llvm/tools/opt/CMakeLists.txt";
const PLUGIN: &str = "llvm/plugin/CMakeLists.txt";

#[track_caller]
fn aborts(project: &Fixture, configuration: &str) {
    let printed = project.build(configuration).unwrap_err();
    assert!(printed.contains("registered more than once"), "{printed}");
}

fn plugin_linking(libraries: &str) -> Fixture {
    project().edit(PLUGIN, "Loops PRIVATE plain_math", &format!("Loops PRIVATE {libraries}"))
}

#[test]
fn a_raw_name_beside_the_dylib_becomes_a_component() {
    let broken =
        project().edit(TOOL, "  Parser\n", "").edit(TOOL, "opt.cpp\n", "opt.cpp\n\n  LINK_LIBS\n  LLVMParser\n");
    let patched = broken.check(
        RULE,
        expect![[r#"
            error[duplicate-runtime] llvm/tools/opt/CMakeLists.txt:10 (dylib)
              `opt` holds a second copy of `LLVMParser`, beside the one in `LLVM`, which it links
              llvm/CMakeLists.txt:10: `LLVM` already holds `LLVMParser`
              llvm/lib/Parser.cpp:2: `LLVMParser` registers `Strict` at start-up
              the extra copy: opt -> LLVMParser
              the first copy: opt -> LLVM -> its own LLVMParser
              safe fix: move `LLVMParser` to the list that gives way to `LLVM`
                llvm/tools/opt/CMakeLists.txt
                +  Parser
                -
                -  LINK_LIBS
                -  LLVMParser
        "#]],
    );
    assert_eq!(patched.text(TOOL), project().text(TOOL));
    aborts(&broken, "dylib");
    patched.build("dylib").unwrap();
}

#[test]
fn a_bypassed_wrapper_gets_the_library() {
    let script = "add_executable(opt opt.cpp)\nset_target_properties(opt PROPERTIES ENABLE_EXPORTS ON)\n\
                  target_link_libraries(opt PRIVATE LLVMParser)\nlink_libraries_or_dylib(opt PRIVATE LLVMPasses LLVMSupport)";
    let wrapper = "function(link_libraries_or_dylib target visibility)\n  if(LLVM_LINK_LLVM_DYLIB)\n    set(ARGN LLVM)\n  endif()\n  \
                   target_link_libraries(${target} ${visibility} ${ARGN})\nendfunction()\nfunction(add_tool";
    let broken = project().edit("llvm/cmake/modules/AddLLVM.cmake", "function(add_tool", wrapper);
    broken.with(&format!("--- {TOOL}\n{script}")).check(
        RULE,
        expect![[r#"
            error[duplicate-runtime] llvm/tools/opt/CMakeLists.txt:3 (dylib)
              `opt` holds a second copy of `LLVMParser`, beside the one in `LLVM`, which it links
              llvm/CMakeLists.txt:10: `LLVM` already holds `LLVMParser`
              llvm/lib/Parser.cpp:2: `LLVMParser` registers `Strict` at start-up
              the extra copy: opt -> LLVMParser
              the first copy: opt -> LLVM -> its own LLVMParser
              safe fix: move `LLVMParser` to the list that gives way to `LLVM`
                llvm/tools/opt/CMakeLists.txt
                -target_link_libraries(opt PRIVATE LLVMParser)
                -link_libraries_or_dylib(opt PRIVATE LLVMPasses LLVMSupport)
                +link_libraries_or_dylib(opt PRIVATE LLVMParser LLVMPasses LLVMSupport)
        "#]],
    );
}

#[test]
fn a_plugin_leaves_the_runtime_to_its_host() {
    let broken = plugin_linking("plain_math LLVMParser");
    let patched = broken.check(
        RULE,
        expect![[r#"
            error[duplicate-runtime] llvm/plugin/CMakeLists.txt:8 (static, dylib, cross)
              `Loops` holds a second copy of `LLVMParser`, beside the one in its host `opt`
              llvm/tools/opt/CMakeLists.txt:7: `opt` already holds `LLVMParser`
              llvm/lib/Parser.cpp:2: `LLVMParser` registers `Strict` at start-up
              the extra copy: Loops -> LLVMParser
              the first copy: opt -> its own LLVMParser
              unsafe fix: stop linking `LLVMParser` into the module
                llvm/plugin/CMakeLists.txt
                -target_link_libraries(Loops PRIVATE plain_math LLVMParser)
                +target_link_libraries(Loops PRIVATE plain_math)
        "#]],
    );
    aborts(&broken, "static");
    assert_eq!(patched.text(PLUGIN), project().text(PLUGIN));
}

#[test]
fn a_plugin_keeps_the_plain_dependencies_of_its_linkable_flavour() {
    let broken = plugin_linking("LoopsLib");
    let patched = broken.check(
        RULE,
        expect![[r#"
            error[duplicate-runtime] llvm/plugin/CMakeLists.txt:8 (static, dylib, cross)
              `Loops` holds a second copy of `LLVMParser`, beside the one in its host `opt`
              llvm/plugin/CMakeLists.txt:5: `LoopsLib` links `LLVMParser`
              llvm/tools/opt/CMakeLists.txt:7: `opt` already holds `LLVMParser`
              llvm/lib/Parser.cpp:2: `LLVMParser` registers `Strict` at start-up
              the extra copy: Loops -> LoopsLib -> LLVMParser
              the first copy: opt -> its own LLVMParser
              unsafe fix: stop linking `LoopsLib` into the module
                llvm/plugin/CMakeLists.txt
                -target_link_libraries(Loops PRIVATE LoopsLib)
                +target_link_libraries(Loops PRIVATE plain_math)
        "#]],
    );
    aborts(&broken, "dylib");
    assert_eq!(patched.text(PLUGIN), project().text(PLUGIN));
}

#[test]
fn a_plugin_without_objects_to_share_is_told_how_to_make_them() {
    let script = "add_library(LoopsLib STATIC Loops.cpp math.cpp)\ntarget_link_libraries(LoopsLib PUBLIC LLVMParser LLVMSupport)\n\
                  add_library(Loops MODULE ../Empty.cpp)\ntarget_link_libraries(Loops PRIVATE LoopsLib)";
    let report = project().with(&format!("--- {PLUGIN}\n{script}")).analyze(None, RULE);
    let [finding] = report.findings.as_slice() else { panic!("{:?}", report.findings) };
    assert!(finding.help.contains("in an OBJECT library") && finding.fix.is_none(), "{finding:?}");
}

#[test]
fn a_hidden_copy_is_a_warning_except_under_emscripten() {
    let hidden = plugin_linking("plain_math LLVMParser -Wl,--exclude-libs,ALL");
    hidden.check(
        RULE,
        expect![[r#"
            warning[duplicate-runtime] llvm/plugin/CMakeLists.txt:8 (static, dylib, cross)
              `Loops` holds a second copy of `LLVMParser`, beside the one in its host `opt`
              llvm/tools/opt/CMakeLists.txt:7: `opt` already holds `LLVMParser`
              llvm/lib/Parser.cpp:2: `LLVMParser` registers `Strict` at start-up
              the extra copy: Loops -> LLVMParser
              the first copy: opt -> its own LLVMParser
        "#]],
    );
    hidden.build("static").unwrap();
    let report = hidden.with("--- .cmedic.toml\n[defaults]\nplatform = \"emscripten\"").analyze(None, RULE);
    assert_eq!(report.findings[0].severity, crate::Severity::Error);
}

#[test]
fn a_tool_that_links_no_dylib_has_one_copy() {
    let tool = "add_executable(alone opt.cpp)\ntarget_link_libraries(alone PRIVATE LLVMPasses)\nadd_tool(";
    project().edit(TOOL, "add_tool(", tool).check(RULE, expect![""]);
}

#[test]
fn a_new_victim_of_an_old_cause_is_news() {
    let library = "add_library(Helper STATIC ../../Empty.cpp)\ntarget_link_libraries(Helper PUBLIC LLVMParser)\n\
                   add_executable(alone opt.cpp)\ntarget_link_libraries(alone PRIVATE Helper LLVMPasses)\n\
                   add_tool(old opt.cpp LINK_LIBS Helper)\nadd_tool(";
    let base = project().edit(TOOL, "add_tool(", library);
    base.edit(TOOL, "  opt.cpp\n", "  opt.cpp\n  LINK_LIBS Helper\n").check_change(
        &base,
        RULE,
        expect![[r#"
            error[duplicate-runtime] llvm/tools/opt/CMakeLists.txt:14 (dylib)
              `opt` holds a second copy of `LLVMParser`, beside the one in `LLVM`, which it links
              llvm/tools/opt/CMakeLists.txt:8: `Helper` links `LLVMParser`
              llvm/CMakeLists.txt:10: `LLVM` already holds `LLVMParser`
              llvm/lib/Parser.cpp:2: `LLVMParser` registers `Strict` at start-up
              the extra copy: opt -> Helper -> LLVMParser
              the first copy: opt -> LLVM -> its own LLVMParser
        "#]],
    );
}

#[test]
fn two_modules_of_one_directory_share_a_process() {
    let modules = "set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/python)\n\
                   add_library(Extra STATIC Loops.cpp)\nadd_library(first MODULE use.cpp)\nadd_library(second MODULE use.cpp)\n\
                   target_link_libraries(first PRIVATE Extra)\ntarget_link_libraries(second PRIVATE Extra)\nadd_library(Loops MODULE";
    let project = project().with("--- llvm/plugin/use.cpp\nint unroll();\nint use() { return unroll(); }");
    project.edit(PLUGIN, "add_library(Loops MODULE", modules).check(
        RULE,
        expect![[r#"
            warning[duplicate-runtime] llvm/plugin/CMakeLists.txt:12 (static, shared, dylib, cross)
              `second` holds a second copy of `Extra`, beside the one in the module `first`
              llvm/plugin/CMakeLists.txt:9: `first` already holds `Extra`
              llvm/plugin/Loops.cpp:3: `Extra` registers `Unroll` at start-up
              the extra copy: second -> Extra
              the first copy: first -> its own Extra
        "#]],
    );
}

#[test]
fn an_archive_from_which_the_linker_takes_nothing_is_no_copy() {
    let with = |first: &str| {
        let libraries = "add_library(first SHARED first.cpp)\nadd_library(second SHARED Loops.cpp math.cpp)\n\
                         target_link_libraries(first PRIVATE LLVMParser)\n\
                         target_link_libraries(second PRIVATE LLVMParser LLVMSupport first)\nadd_library(Loops MODULE";
        let project =
            project().with(&format!("--- llvm/plugin/first.cpp\n#include \"Options.h\"\nint first() {{ {first} }}"));
        project.edit(PLUGIN, "add_library(Loops MODULE", libraries).analyze(None, RULE).findings
    };
    assert_eq!(with("return 0;"), []);
    assert_eq!(Vec::from_iter(with("return llvm::parse();").iter().map(|finding| &*finding.target)), ["second"]);
}

#[test]
fn an_archive_that_a_shared_library_passes_on_is_supplied_by_it() {
    let tool = "add_library(both SHARED ../../lib/Passes.cpp)\ntarget_link_libraries(both PUBLIC LLVMParser LLVMSupport)\n\
                add_executable(alone opt.cpp)\ntarget_link_libraries(alone PRIVATE both)\n\
                add_test(NAME alone COMMAND alone libm.so.6)\nadd_tool(";
    let project = project().edit(TOOL, "add_tool(", tool);
    project.check(RULE, expect![""]);
    project.build("static").unwrap();
}

#[test]
fn a_patch_keeps_the_components_that_a_directory_inherits() {
    let patched = |inherited: &str| {
        let tool =
            format!("set(LLVM_LINK_COMPONENTS {inherited})\nadd_subdirectory(inner)\nset(LLVM_LINK_COMPONENTS\n");
        let inner = "--- llvm/tools/opt/inner/CMakeLists.txt\nadd_tool(inner ../opt.cpp LINK_LIBS LLVMParser)";
        let project = project().edit(TOOL, "set(LLVM_LINK_COMPONENTS\n", &tool);
        let project = project.with(inner);
        let report = project.analyze(None, RULE);
        String::from_utf8(crate::combine(&project.0, &report.findings[0].fix).unwrap().files.remove(0).1).unwrap()
    };
    assert_eq!(
        patched("Passes Support"),
        "list(APPEND LLVM_LINK_COMPONENTS\n  Parser\n  )\n\nadd_tool(inner ../opt.cpp)\n"
    );
    assert_eq!(patched("Parser Passes Support"), "add_tool(inner ../opt.cpp)\n");
}

#[test]
fn no_tool_of_the_tree_loads_a_python_extension() {
    let project = plugin_linking("plain_math LLVMParser pybind11::module");
    project
        .edit(PLUGIN, "add_library(Loops MODULE", "find_package(pybind11 REQUIRED)\nadd_library(Loops MODULE")
        .check(RULE, expect![""]);
}

#[test]
fn a_plugin_still_waits_for_the_header_that_its_links_ordered() {
    let generator = "add_custom_command(OUTPUT Table.inc COMMAND ${CMAKE_COMMAND} -E touch Table.inc)
add_custom_target(table_gen DEPENDS Table.inc)\nadd_dependencies(LLVMParser table_gen)\n";
    let base = project().put("llvm/lib/CMakeLists.txt", project().text("llvm/lib/CMakeLists.txt") + generator);
    let module =
        "add_library(Tables MODULE Tables.cpp)\ntarget_include_directories(Tables PRIVATE ${CMAKE_BINARY_DIR}/lib)
target_link_libraries(Tables PRIVATE LLVMParser)\n";
    base.put(PLUGIN, base.text(PLUGIN) + module)
        .with("--- llvm/plugin/Tables.cpp\n#include \"Options.h\"\n#include \"Table.inc\"\nint table() { return llvm::parse(); }")
        .check_change(&base, RULE, expect![[r#"
            error[duplicate-runtime] llvm/plugin/CMakeLists.txt:11 (static, dylib, cross)
              `Tables` holds a second copy of `LLVMParser`, beside the one in its host `opt`
              llvm/tools/opt/CMakeLists.txt:7: `opt` already holds `LLVMParser`
              llvm/lib/Parser.cpp:2: `LLVMParser` registers `Strict` at start-up
              the extra copy: Tables -> LLVMParser
              the first copy: opt -> its own LLVMParser
              unsafe fix: stop linking `LLVMParser` into the module, and depend on `table_gen`
                llvm/plugin/CMakeLists.txt
                +add_dependencies(Tables table_gen)
                -target_link_libraries(Tables PRIVATE LLVMParser)
        "#]]);
}
