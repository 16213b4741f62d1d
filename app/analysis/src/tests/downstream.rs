//! Projects that keep LLVM as a submodule.

use expect_test::expect;

use super::project;
use crate::testing::Fixture;

const RULES: &[&str] = &["unknown-target", "duplicate-runtime"];
const LIBRARIES: &str = "llvm/lib/CMakeLists.txt";

fn on_top_of(llvm: &Fixture, links: &str) -> Fixture {
    let external = "foreach(name ${LLVM_EXTERNAL_PROJECTS})\nadd_subdirectory(${LLVM_EXTERNAL_MY_OPT_SOURCE_DIR} ${name})\n\
                    endforeach()\nadd_subdirectory(tools/opt)";
    let llvm = llvm.edit("llvm/CMakeLists.txt", "add_subdirectory(tools/opt)", external);
    let own = Fixture::new(&format!(
        "--- CMakeLists.txt\nproject(My-Opt CXX)\nif(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)\n\
         find_package(LLVM REQUIRED CONFIG)\nendif()\nadd_tool(my-opt main.cpp LINK_LIBS {links})\n\
         --- main.cpp\n#include \"Options.h\"\nint main() {{ return llvm::parse(); }}"
    ));
    Fixture(own.0.mount("externals/llvm-project", &llvm.0).unwrap())
}

#[test]
fn the_project_is_built_as_part_of_its_llvm_and_answers_for_its_own_files() {
    let faulty = project().edit(LIBRARIES, "  Parser\n", "  Praser\n");
    on_top_of(&faulty, "LLVMParser").check(
        RULES,
        expect![[r#"
        error[duplicate-runtime] CMakeLists.txt:5 (dylib)
          `my-opt` holds a second copy of `LLVMParser`, beside the one in `LLVM`, which it links
          externals/llvm-project/llvm/CMakeLists.txt:10: `LLVM` already holds `LLVMParser`
          externals/llvm-project/llvm/lib/Parser.cpp:2: `LLVMParser` registers `Strict` at start-up
          the extra copy: my-opt -> LLVMParser
          the first copy: my-opt -> LLVM -> its own LLVMParser
          safe fix: move `LLVMParser` to the list that gives way to `LLVM`
            CMakeLists.txt
            -add_tool(my-opt main.cpp LINK_LIBS LLVMParser)
            +set(LLVM_LINK_COMPONENTS
            +  Parser
            +  )
            +
            +add_tool(my-opt main.cpp)
    "#]],
    );
}

#[test]
fn moving_the_submodule_shows_what_that_breaks_in_the_project() {
    let old = project().edit(
        LIBRARIES,
        "add_component(LLVMPasses",
        "add_library(LLVMReaders INTERFACE)\nadd_component(LLVMPasses",
    );
    let new = old.edit(LIBRARIES, "LLVMReaders", "LLVMReader").with("--- llvm/unbuilt.cpp");
    on_top_of(&new, "LLVMReaders").check_change(
        &on_top_of(&old, "LLVMReaders"),
        RULES,
        expect![[r#"
        error[unknown-target] CMakeLists.txt:5 (static, shared, dylib, cross)
          `my-opt` links `LLVMReaders`, which is no target
          safe fix: write `LLVMReader`
            CMakeLists.txt
            -add_tool(my-opt main.cpp LINK_LIBS LLVMReaders)
            +add_tool(my-opt main.cpp LINK_LIBS LLVMReader)
    "#]],
    );
}

#[test]
fn a_fault_of_the_submodule_is_not_put_down_to_the_link_that_leads_to_it() {
    let library =
        "add_library(Raw STATIC ../Empty.cpp)\ntarget_link_libraries(Raw PUBLIC LLVMParser)\nadd_component(LLVMPasses";
    let llvm = project().edit(LIBRARIES, "add_component(LLVMPasses", library);
    on_top_of(&llvm, "Raw").check(RULES, expect![""]);
    let findings = on_top_of(&llvm, "Raw").analyze(Some(&on_top_of(&llvm, "")), RULES).findings;
    assert_eq!(Vec::from_iter(findings.iter().map(|finding| finding.location.to_string())), ["CMakeLists.txt:5"]);
}
