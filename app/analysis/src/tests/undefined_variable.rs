use expect_test::expect;

use super::{plain, project};

const RULE: &[&str] = &["undefined-variable"];

#[test]
fn slips_are_found_also_in_a_branch_that_is_not_taken() {
    plain(
        "set(KIT_INCLUDE_DIR include)
        option(KIT_ASSERTIONS \"\" ON)
        include_directories(${KIT_INCLUDES_DIR}/kit ${CURRENT_SOURCE_DIR})
        if(WIN32)
        include_directories(${kit_include_dir})
        elseif(KIT_ASERTIONS)
        link_libraries(${old_libs})
        endif()",
    )
    .check(
        RULE,
        expect![[r#"
            warning[undefined-variable] CMakeLists.txt:5 (static, shared)
              nothing sets `KIT_INCLUDES_DIR`, so it is empty here
              CMakeLists.txt:3: `KIT_INCLUDE_DIR` is set here
              unsafe fix: write `KIT_INCLUDE_DIR`
                CMakeLists.txt
                -include_directories(${KIT_INCLUDES_DIR}/kit ${CURRENT_SOURCE_DIR})
                +include_directories(${KIT_INCLUDE_DIR}/kit ${CURRENT_SOURCE_DIR})
            warning[undefined-variable] CMakeLists.txt:5 (static, shared)
              nothing sets `CURRENT_SOURCE_DIR`, so it is empty here
              unsafe fix: write `CMAKE_CURRENT_SOURCE_DIR`
                CMakeLists.txt
                -include_directories(${KIT_INCLUDES_DIR}/kit ${CURRENT_SOURCE_DIR})
                +include_directories(${KIT_INCLUDES_DIR}/kit ${CMAKE_CURRENT_SOURCE_DIR})
            warning[undefined-variable] CMakeLists.txt:7 (static, shared)
              nothing sets `kit_include_dir`, so it is empty here
              CMakeLists.txt:3: `KIT_INCLUDE_DIR` is set here
              safe fix: write `KIT_INCLUDE_DIR`
                CMakeLists.txt
                -include_directories(${kit_include_dir})
                +include_directories(${KIT_INCLUDE_DIR})
            warning[undefined-variable] CMakeLists.txt:8 (static, shared)
              nothing sets `KIT_ASERTIONS`, so it is empty here
              CMakeLists.txt:4: `KIT_ASSERTIONS` is set here
              unsafe fix: write `KIT_ASSERTIONS`
                CMakeLists.txt
                -elseif(KIT_ASERTIONS)
                +elseif(KIT_ASSERTIONS)
            warning[undefined-variable] CMakeLists.txt:9 (static, shared)
              nothing sets `old_libs`, so it is empty here
        "#]],
    );
}

#[test]
fn a_misspelt_set_goes_nowhere() {
    plain(
        "function(add_part name)
        add_library(${name} a.c)
        target_link_libraries(${name} ${KIT_LINK_COMPONENTS})
        endfunction()
        set(KIT_LINK_COMPONENTS m)
        add_part(one)
        set(KIT_LINK_COMPONETS dl)
        add_part(two)",
    )
    .check(
        RULE,
        expect![[r#"
        warning[undefined-variable] CMakeLists.txt:9 (static, shared)
          nothing reads `KIT_LINK_COMPONETS`
          unsafe fix: write `KIT_LINK_COMPONENTS`
            CMakeLists.txt
            -set(KIT_LINK_COMPONETS dl)
            +set(KIT_LINK_COMPONENTS dl)
    "#]],
    );
}

#[test]
fn a_keyword_is_never_declared() {
    plain(
        "function(add_part name)
        cmake_parse_arguments(ARG \"SHARED\" \"\" \"DEPENDS;SOURCES\" ${ARGN})
        add_library(${name} ${ARG_SOURCES} ${ARG_UNPARSED_ARGUMENTS})
        if(ARG_DEPEND OR ARG_HIDDEN)
        endif()
        check_part()
        endfunction()
        function(check_part)
        cmake_parse_arguments(ARG \"\" \"NAME\" \"\" ${ARGN})
        message(STATUS \"${ARG_NAME} ${ARG_SHARED}\")
        endfunction()
        add_part(one SOURCES a.c)",
    )
    .check(
        RULE,
        expect![[r#"
        warning[undefined-variable] CMakeLists.txt:6 (static, shared)
          `add_part` declares no keyword `DEPEND`, so `ARG_DEPEND` is empty here
          CMakeLists.txt:4: the keywords are declared here
          unsafe fix: write `ARG_DEPENDS`
            CMakeLists.txt
            -if(ARG_DEPEND OR ARG_HIDDEN)
            +if(ARG_DEPENDS OR ARG_HIDDEN)
        warning[undefined-variable] CMakeLists.txt:6 (static, shared)
          `add_part` declares no keyword `HIDDEN`, so `ARG_HIDDEN` is empty here
          CMakeLists.txt:4: the keywords are declared here
    "#]],
    );
}

#[test]
fn a_read_before_an_option_matters_only_if_that_is_on() {
    let early =
        |default| plain(&format!("if(WITH_LOG)\nadd_library(log a.c)\nendif()\noption(WITH_LOG \"Log\" {default})"));
    early("ON").check(
        RULE,
        expect![[r#"
        warning[undefined-variable] CMakeLists.txt:3 (static, shared)
          `WITH_LOG` is read here before it is set
          CMakeLists.txt:6: it is set to `ON` only here
          unsafe fix: move the definition up
            CMakeLists.txt
            +option(WITH_LOG "Log" ON)
            -option(WITH_LOG "Log" ON)
    "#]],
    );
    early("OFF").check(RULE, expect![""]);
}

#[test]
fn a_name_that_another_directory_used_can_be_read_too_early_too() {
    let late = "add_library(two ../a.c)\ntarget_link_libraries(two ${libs})\nset(libs dl)";
    plain("add_subdirectory(one)\nadd_subdirectory(two)")
        .with(&format!(
            "--- one/CMakeLists.txt\nset(libs m)\nlink_libraries(${{libs}})\n--- two/CMakeLists.txt\n{late}"
        ))
        .check(
            RULE,
            expect![[r#"
            warning[undefined-variable] two/CMakeLists.txt:2 (static, shared)
              `libs` is read here before it is set
              two/CMakeLists.txt:3: it is set to `dl` only here
              unsafe fix: move the definition up
                two/CMakeLists.txt
                -target_link_libraries(two ${libs})
                +target_link_libraries(two ${libs})
        "#]],
        );
}

#[test]
fn a_word_is_spelt_out() {
    plain("set(KIT_MAIN_SRC_DIR src)\ninclude_directories(${KIT_MAIN_SOURCE_DIR})").check(
        RULE,
        expect![[r#"
        warning[undefined-variable] CMakeLists.txt:4 (static, shared)
          nothing sets `KIT_MAIN_SOURCE_DIR`, so it is empty here
          CMakeLists.txt:3: `KIT_MAIN_SRC_DIR` is set here
          unsafe fix: write `KIT_MAIN_SRC_DIR`
            CMakeLists.txt
            -include_directories(${KIT_MAIN_SOURCE_DIR})
            +include_directories(${KIT_MAIN_SRC_DIR})
    "#]],
    );
}

#[test]
fn a_rename_leaves_a_read_behind() {
    let base = plain("set(KIT_HEADERS include)\nadd_subdirectory(lib)")
        .with("--- lib/CMakeLists.txt\ninclude_directories(${KIT_HEADERS})");
    let renamed = base.edit("CMakeLists.txt", "KIT_HEADERS", "KIT_PUBLIC_INCLUDE_DIR");
    renamed.check_change(
        &base,
        RULE,
        expect![[r#"
        warning[undefined-variable] lib/CMakeLists.txt:1 (static, shared)
          `KIT_HEADERS` is empty here, since this change no longer sets it in `CMakeLists.txt`
          CMakeLists.txt:3: `KIT_PUBLIC_INCLUDE_DIR` is new here
          unsafe fix: write `KIT_PUBLIC_INCLUDE_DIR`
            lib/CMakeLists.txt
            -include_directories(${KIT_HEADERS})
            +include_directories(${KIT_PUBLIC_INCLUDE_DIR})
    "#]],
    );

    // On its own, the tree could be reading a user's setting. So could a change that adds such a read.
    renamed.check(RULE, expect![""]);
    base.edit("lib/CMakeLists.txt", "HEADERS}", "HEADERS} ${KIT_VENDOR_PATH}").check_change(&base, RULE, expect![""]);
    base.check_change(&renamed, RULE, expect![""]);
}

#[test]
fn a_rename_outweighs_a_likeness() {
    let base = plain("set(KIT_MAIN_INCLUDE_DIR main)\nset(KIT_INCLUDE_DIR include)\nadd_subdirectory(lib)").with(
        "--- lib/CMakeLists.txt\ninclude_directories(${KIT_INCLUDE_DIR})\nlink_directories(${KIT_MAIN_INCLUDE_DIR})",
    );
    base.edit("CMakeLists.txt", "KIT_INCLUDE_DIR", "KIT_HEADERS").check_change(
        &base,
        RULE,
        expect![[r#"
            warning[undefined-variable] lib/CMakeLists.txt:1 (static, shared)
              `KIT_INCLUDE_DIR` is empty here, since this change no longer sets it in `CMakeLists.txt`
              CMakeLists.txt:4: `KIT_HEADERS` is new here
              unsafe fix: write `KIT_HEADERS`
                lib/CMakeLists.txt
                -include_directories(${KIT_INCLUDE_DIR})
                +include_directories(${KIT_HEADERS})
        "#]],
    );
}

#[test]
fn settings_packages_and_defaults_are_left_alone() {
    plain(
        "include(cmake/Local.cmake)
        find_package(ZLIB)
        set(KIT_ENABLE_ARM ON)
        set(KIT_LIBRARY_DIR lib)
        set(KIT_VERSION_2 ON)
        set(TORCH_KIT_OWN_LIBRARY_DIR lib)
        if(KIT_ENABLE_ARC OR KIT_VERSION_3 OR KIT_USER_SWITCH OR KIT_ENABLE_ARM OR KIT_VERSION_2)
        endif()
        if(NOT KIT_NAME)
        set(KIT_NAME ON)
        endif()
        if(WIN32)
        set(win_libs ole32)
        find_package(Torch)
        link_directories(${TORCH_KIT_LIBRARY_DIR})
        endif()
        link_directories(${KIT_LIBRARY_DIR} ${KIT_LIBRARY_DIRS} ${ZLIB_LIBRARY_DIR} ${CMAKE_OSX_SYSROOT} ${win_libs})
        foreach(round 1 2)
        message(STATUS \"${previous}\")
        set(previous ${round})
        endforeach()",
    )
    .with("--- cmake/Local.cmake\n--- cmake/KitConfig.cmake.in\nset(KIT_LIBRARY_DIRS @KIT_LIBRARY_DIR@)")
    .check(RULE, expect![""]);
}

#[test]
fn a_name_that_only_a_branch_not_taken_sets_can_be_misspelt_there() {
    plain("if(WIN32)\nset(WIN_SOURCES a.c)\nadd_library(w ${WIN_SORCES})\nendif()").check(
        RULE,
        expect![[r#"
            warning[undefined-variable] CMakeLists.txt:5 (static, shared)
              nothing sets `WIN_SORCES`, so it is empty here
              unsafe fix: write `WIN_SOURCES`
                CMakeLists.txt
                -add_library(w ${WIN_SORCES})
                +add_library(w ${WIN_SOURCES})
        "#]],
    );
}

#[test]
fn a_subdirectory_is_entered_too_early() {
    plain("add_subdirectory(lib)\nset(KIT_LIBS m)").with("--- lib/CMakeLists.txt\nlink_libraries(${KIT_LIBS})").check(
        RULE,
        expect![[r#"
            warning[undefined-variable] lib/CMakeLists.txt:1 (static, shared)
              `KIT_LIBS` is read here before it is set
              CMakeLists.txt:4: it is set to `m` only here
        "#]],
    );
}

#[test]
fn a_family_of_settings_and_names_made_from_a_prefix_are_no_slips() {
    plain(
        "option(WITH_OPENGL \"\" ON)
        set(KIT_LIBRARY m)
        link_libraries(${KIT_LIBRARY} ${KIT_LIBRARYS})
        if(WITH_OPENCL)
        foreach(pair IN ZIP_LISTS one two)
        link_libraries(${pair_0})
        endforeach()
        endif()",
    )
    .check(RULE, expect![""]);
}

#[test]
fn a_keyword_is_read_without_its_prefix() {
    let part = |body: &str, before: &str| {
        let head = "function(add_part name)\ncmake_parse_arguments(ARG \"\" \"\" \"SOURCES\" ${ARGN})";
        let rest = "add_library(${name} ${SOURCES})\nendfunction()";
        plain(&format!("{head}\n{body}\n{rest}\n{before}\nadd_part(one SOURCES a.c)"))
    };
    assert!(part("", "").build("static").is_err());
    part("", "")
        .check(
            &[],
            expect![[r#"
        error[undefined-variable] CMakeLists.txt:6 (static, shared)
          `SOURCES` is empty here, since the keywords of `add_part` have the prefix `ARG_`
          CMakeLists.txt:4: the keywords are declared here
          CMakeLists.txt:9: CMake would stop: add_library: the target "one" has no sources
          unsafe fix: write `ARG_SOURCES`
            CMakeLists.txt
            -add_library(${name} ${SOURCES})
            +add_library(${name} ${ARG_SOURCES})
    "#]],
        )
        .build("static")
        .unwrap();
    part("if(WIN32)\nset(SOURCES ${ARG_SOURCES})\nendif()", "").check(RULE, expect![""]);
    part("", "if(WIN32)\nset(SOURCES a.c)\nendif()").check(RULE, expect![""]);
    part("", "set(SOURCES a.c)").check(RULE, expect![""]);
}

#[test]
fn a_name_that_is_put_together_has_a_slip() {
    let right = plain(
        "function(add_part name project)
        add_library(${name} a.c)
        target_compile_options(${name} PRIVATE ${${project}_WARNING_FLAGS})
        endfunction()
        set(KIT_WARNING_FLAGS -Wall)
        set(TOY_WARNING_FLAGS -w)
        add_part(one KIT)
        add_part(two TOY)
        add_part(three BARE)",
    );
    right.check(RULE, expect![""]);
    right.edit("CMakeLists.txt", "}_WARNING", "}_WARNNG").check(
        RULE,
        expect![[r#"
            warning[undefined-variable] CMakeLists.txt:5 (static, shared)
              nothing sets `KIT_WARNNG_FLAGS`, so it is empty here
              CMakeLists.txt:7: `KIT_WARNING_FLAGS` is set here
              unsafe fix: write `WARNING`
                CMakeLists.txt
                -target_compile_options(${name} PRIVATE ${${project}_WARNNG_FLAGS})
                +target_compile_options(${name} PRIVATE ${${project}_WARNING_FLAGS})
        "#]],
    );
    right.edit("CMakeLists.txt", "TOY_WARNING_FLAGS", "TOY_WARNING_FLAG").check(
        RULE,
        expect![[r#"
        warning[undefined-variable] CMakeLists.txt:8 (static, shared)
          nothing reads `TOY_WARNING_FLAG`
          CMakeLists.txt:5: `TOY_WARNING_FLAGS` is read here, and nothing sets it
          unsafe fix: write `TOY_WARNING_FLAGS`
            CMakeLists.txt
            -set(TOY_WARNING_FLAG -w)
            +set(TOY_WARNING_FLAGS -w)
    "#]],
    );
}

#[test]
fn one_of_cmakes_own_variables_is_misspelt() {
    plain("set(CMAKE_POSITION_INDEPENDANT_CODE ON)\nset(CMAKE_C_STANDARD 11)\nset(CMAKE_HIP_STANDARD 17)").check(
        RULE,
        expect![[r#"
            warning[undefined-variable] CMakeLists.txt:3 (static, shared)
              nothing reads `CMAKE_POSITION_INDEPENDANT_CODE`
              unsafe fix: write `CMAKE_POSITION_INDEPENDENT_CODE`
                CMakeLists.txt
                -set(CMAKE_POSITION_INDEPENDANT_CODE ON)
                +set(CMAKE_POSITION_INDEPENDENT_CODE ON)
        "#]],
    );
}

#[test]
fn a_template_is_misspelt_or_left_behind() {
    let base = plain("set(KIT_VENDOR acme)\noption(KIT_LOGGING \"\" ON)\nconfigure_file(kit.h.in kit.h)\nset(kit_name kit)")
        .with("--- kit.h.in\n#define VENDOR \"@KIT_VENDOR@@KIT_SUFFIX@\"\n#cmakedefine KIT_LOGGING\n@KIT_NAME@\n#cmakedefine KIT_LOGGINGS");
    base.check(RULE, expect![""]);
    base.edit("kit.h.in", "KIT_VENDOR", "KIT_VENDER").check(
        RULE,
        expect![[r#"
        warning[undefined-variable] kit.h.in:1 (static, shared)
          nothing sets `KIT_VENDER`, so it is empty here
          CMakeLists.txt:3: `KIT_VENDOR` is set here
          unsafe fix: write `KIT_VENDOR`
            kit.h.in
            -#define VENDOR "@KIT_VENDER@@KIT_SUFFIX@"
            +#define VENDOR "@KIT_VENDOR@@KIT_SUFFIX@"
    "#]],
    );
    base.edit("CMakeLists.txt", "KIT_VENDOR", "KIT_MAKER").check_change(
        &base,
        RULE,
        expect![[r#"
        warning[undefined-variable] kit.h.in:1 (static, shared)
          `KIT_VENDOR` is empty here, since this change no longer sets it in `CMakeLists.txt`
          CMakeLists.txt:3: `KIT_MAKER` is new here
          unsafe fix: write `KIT_MAKER`
            kit.h.in
            -#define VENDOR "@KIT_VENDOR@@KIT_SUFFIX@"
            +#define VENDOR "@KIT_MAKER@@KIT_SUFFIX@"
    "#]],
    );
    base.edit("CMakeLists.txt", "KIT_LOGGING", "KIT_TRACE").check_change(
        &base,
        RULE,
        expect![[r#"
        warning[undefined-variable] kit.h.in:2 (static, shared)
          `KIT_LOGGING` is empty here, since this change no longer sets it in `CMakeLists.txt`
          CMakeLists.txt:4: `KIT_TRACE` is new here
    "#]],
    );
}

#[test]
fn a_rename_in_a_branch_that_is_not_taken_leaves_a_read_behind() {
    let base = plain("if(WIN32)\nset(KIT_SOCKETS ws2_32)\nendif()\nadd_subdirectory(lib)")
        .with("--- lib/CMakeLists.txt\nlink_libraries(${KIT_SOCKETS})");
    base.edit("CMakeLists.txt", "KIT_SOCKETS", "KIT_NETWORK").check_change(
        &base,
        RULE,
        expect![[r#"
        warning[undefined-variable] lib/CMakeLists.txt:1 (static, shared)
          `KIT_SOCKETS` is empty here, since this change no longer sets it in `CMakeLists.txt`
          CMakeLists.txt:4: `KIT_NETWORK` is new here
          unsafe fix: write `KIT_NETWORK`
            lib/CMakeLists.txt
            -link_libraries(${KIT_SOCKETS})
            +link_libraries(${KIT_NETWORK})
    "#]],
    );
}

#[test]
fn a_list_that_follows_the_call_it_is_for_is_as_severe_as_the_links_that_it_costs() {
    const TOOL: &str = "llvm/tools/opt/CMakeLists.txt";
    let text = project().text(TOOL);
    let (list, call) = text.split_once("\n\n").unwrap();
    let late = project().put(TOOL, format!("{call}\n{list}\n"));
    assert!(late.build("static").is_err());
    assert_eq!(late.check_change(&project(), &[], expect![[r#"
        error[missing-link] llvm/plugin/CMakeLists.txt:7 (static, shared, cross)
          `Loops` uses `llvm::cl::opt::opt` but does not link `LLVMSupport`: it will fail to link or load in static, shared and cross
          llvm/plugin/Loops.cpp:3: uses `llvm::cl::opt::opt`
        error[missing-link] llvm/plugin/CMakeLists.txt:7 (static, shared, cross)
          `Loops` uses `llvm::parse` but does not link `LLVMParser`: it will fail to link or load in static, shared and cross
          llvm/plugin/Loops.cpp:4: uses `llvm::parse`
        error[undefined-variable] llvm/tools/opt/CMakeLists.txt:5 (static, shared, dylib, cross)
          `LLVM_LINK_COMPONENTS` is set too late: `add_tool` has read it already
          llvm/tools/opt/CMakeLists.txt:1: it is empty in this call
          llvm/cmake/modules/AddLLVM.cmake:23: which reads it here
          llvm/tools/opt/CMakeLists.txt:1: `opt` uses `llvm::parse` but does not link `LLVMParser`: it will fail to link in static, shared and cross
          unsafe fix: move the definition up
            llvm/tools/opt/CMakeLists.txt
            -add_tool(opt
            -  opt.cpp
            -  )
            -
            +
            +add_tool(opt
            +  opt.cpp
            +  )
    "#]]).text(TOOL), text);
}

#[test]
fn a_definition_that_is_not_utf8_is_never_moved_in_another_encoding() {
    let fix = |comment: &[u8]| {
        let project = plain("");
        let script =
            b"add_library(parser a.c)\ntarget_compile_definitions(parser PRIVATE ${GREETING})\nset(GREETING # ";
        let text = [project.text("CMakeLists.txt").as_bytes(), script, comment, b"\n  HELLO)\n"].concat();
        project.put("CMakeLists.txt", text).analyze(None, &["undefined-variable"]).findings.remove(0).fix
    };
    assert_eq!(fix("caf\u{e9}".as_bytes()).unwrap().title, "move the definition up");
    assert_eq!(fix(b"caf\xE9"), None);
}

#[test]
fn a_helper_does_not_read_too_early_just_because_cmake_stops() {
    let base = plain(
        "function(add_generator name)
          add_custom_target(${name} COMMAND run ${GENERATOR})
          set(GENERATOR ${name} CACHE STRING \"\")
        endfunction()
        add_generator(first)
        add_generator(second)",
    );
    base.check(&["undefined-variable"], expect![""]);
    let stopped =
        base.edit("CMakeLists.txt", "add_generator(second)", "message(FATAL_ERROR no)\nadd_generator(second)");
    stopped.check_change(&base, &["undefined-variable"], expect![""]);
}
