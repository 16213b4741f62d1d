//! What the model holds that CMake cannot confirm: origins, inputs, assumptions, opaque packages and other platforms.

use cmedic_cmake::model::{ProblemKind, Span, TargetKind};
use cmedic_cmake::{Model, Platform, Settings};
use cmedic_tree::Tree;

use crate::support::{HEAD, assert_sound, described, evaluate, tree};

fn links<'a>(model: &'a Model, target: &str) -> Vec<&'a str> {
    model[model.find(target).unwrap()].links.iter().map(|link| &*link.name).collect()
}

fn written(tree: &Tree, model: &Model, span: Span) -> String {
    String::from_utf8_lossy(&tree.read(model.path(span)).unwrap().unwrap()[span.range()]).into()
}

#[test]
fn a_link_remembers_the_word_that_it_came_from() {
    for (route, word) in [
        ("set(l x Support y)\nlist(REMOVE_ITEM l x y)\nlink(lib${l})", "Support"),
        ("foreach(i IN ITEMS \"Support\")\nlist(APPEND l lib${i})\nendforeach()\nlink(${l})", "\"Support\""),
        ("cmake_parse_arguments(p \"\" \"\" USES USES x libSupport)\nlist(GET p_USES 1 l)\nlink(${l})", "libSupport"),
        (
            "set_property(GLOBAL APPEND PROPERTY P Support)\nget_property(l GLOBAL PROPERTY P)\nlist(TRANSFORM l PREPEND lib)\nlink(${l})",
            "Support",
        ),
        ("macro(m name)\nlink($<1:lib${name}>)\nendmacro()\nm(Support)", "Support"),
        ("set(l libSupport)\ncmake_language(DEFER CALL link ${l})", "libSupport"),
    ] {
        let helper = "add_library(t a.c)\nfunction(link)\ntarget_link_libraries(t PRIVATE ${ARGN})\nendfunction()\n";
        let tree = tree(&format!("{helper}{route}"), &[]);
        let model = cmedic_cmake::evaluate(&tree, &Settings::default());
        assert_eq!(links(&model, "t"), ["libSupport"], "{route}");
        let link = &model[model.find("t").unwrap()].links[0];
        assert_eq!(written(&tree, &model, link.word.unwrap()), word, "{route}");
        assert_eq!(&*model[link.call].command, "target_link_libraries");
        assert!(model[link.call].caller.is_some());
    }
}

#[test]
fn files_as_users_save_them_give_the_same_build() {
    let clean = format!(
        "{HEAD}set(l \"a\\\nb\" [[\nc]])\nadd_library(t a.c) # note\ntarget_link_libraries(t\n  PRIVATE ${{l}}\n)\n"
    );
    for text in [
        clean.replace('\n', "\r\n").into_bytes(),
        [b"\xEF\xBB\xBF", clean.as_bytes()].concat(),
        [clean.as_bytes(), b"# caf\xE9"].concat(),
        clean.replace("add_library", "ADD_Library\t").replace(' ', "\t").into_bytes(),
    ] {
        let tree = Tree::from_files([("CMakeLists.txt", text), ("a.c", Vec::new())]).unwrap();
        let model = cmedic_cmake::evaluate(&tree, &Settings::default());
        assert_sound(&model);
        assert_eq!(links(&model, "t"), ["ab", "c"]);
        assert_eq!(model[model[model.find("t").unwrap()].declared].span.line, 6);
    }
    let wide: Vec<u8> = "\u{FEFF}".encode_utf16().chain(clean.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let model = cmedic_cmake::evaluate(&Tree::from_files([("CMakeLists.txt", wide)]).unwrap(), &Settings::default());
    assert_eq!(
        described(&model, &model.errors),
        ["CMakeLists.txt:1: the file is saved as UTF-16, but CMake reads only UTF-8"]
    );
}

#[test]
fn a_model_holds_until_something_that_it_read_changes() {
    let text = "file(GLOB l src/*.c)\nif(EXISTS ${CMAKE_SOURCE_DIR}/extra)\nendif()\nfile(READ notes a)\nadd_library(t a.c ${l})";
    let tree = tree(text, &[("src/b.c", ""), ("notes", "")]);
    let model = cmedic_cmake::evaluate(&tree, &Settings::default());
    for (path, contents, holds) in [
        ("a.c", Some("int a;"), true),
        ("src/b.c", Some("int b;"), true),
        ("docs/new", Some(""), true),
        ("a.c", None, false),
        ("src/c.c", Some(""), false),
        ("extra", Some(""), false),
        ("notes", Some("more"), false),
        ("CMakeLists.txt", Some(""), false),
    ] {
        let edited = tree.with_edits([(path, contents)]).unwrap();
        assert_eq!(model.inputs.0.iter().all(|(path, input)| input.holds(&edited, path)), holds, "{path}");
    }
}

#[test]
fn errors_have_a_kind_a_subject_and_a_line() {
    for (text, kind, subject) in [
        ("\nnothing()", ProblemKind::UnknownCommand, "nothing"),
        ("\nadd_dependencies(z y)", ProblemKind::UnknownTarget, "z"),
        ("add_library(t a.c)\nadd_library(t a.c)", ProblemKind::DuplicateTarget, "t"),
        ("add_library(t a.c)\ntarget_sources(t PRIVATE b.c)", ProblemKind::MissingFile, "b.c"),
        ("\nadd_subdirectory(b)", ProblemKind::MissingFile, "b"),
        ("\nmessage(FATAL_ERROR no)", ProblemKind::Message, ""),
        ("\nset(a", ProblemKind::Syntax, ""),
    ] {
        let model = evaluate(text, &[]);
        let errors: Vec<_> = model.errors.iter().map(|it| (it.kind, &*it.subject, it.span.unwrap().line)).collect();
        assert_eq!(errors, [(kind, subject, 4)], "{text}");
    }
}

#[test]
fn an_error_that_follows_from_an_assumption_is_ours() {
    let model = evaluate("find_program(TOOL unusual)\nif(NOT TOOL)\nmessage(FATAL_ERROR \"no tool\")\nendif()", &[]);
    assert_eq!(model.errors, []);
    assert_eq!(
        described(&model, &model.incomplete),
        ["CMakeLists.txt:5: on the host that we assume, which may not be yours: no tool"]
    );
    assert!(model.assumptions.iter().any(|it| it.question == "find TOOL" && it.answer == "not found"));

    let model = evaluate(
        "find_package(Vendor)\nif(NOT Vendor_part_FOUND)\nmessage(FATAL_ERROR \"install vendor\")\nendif()",
        &[],
    );
    assert_eq!((model.errors.len(), model.incomplete.len()), (0, 1));
}

#[test]
fn found_and_fetched_packages_are_opaque() {
    for obtain in [
        "find_package(Vendor 2 REQUIRED COMPONENTS core)",
        "include(FetchContent)\nFetchContent_Declare(Vendor GIT_REPOSITORY https://example.invalid/v GIT_TAG v1)\nFetchContent_MakeAvailable(Vendor)",
        "include(FetchContent)\nFetchContent_Populate(Vendor URL https://example.invalid/v.zip)\nadd_subdirectory(${vendor_SOURCE_DIR} ${vendor_BINARY_DIR})",
    ] {
        let using = "add_library(t a.c)\ntarget_link_libraries(t PRIVATE Vendor::core plain)\nget_target_property(a plain TYPE)\n\
            set_target_properties(plain PROPERTIES FOLDER x)\nadd_library(own::name ALIAS plain)\n\
            target_include_directories(t PRIVATE $<TARGET_PROPERTY:other,INTERFACE_INCLUDE_DIRECTORIES>)";
        let model = evaluate(&format!("{obtain}\n{using}"), &[]);
        assert_sound(&model);
        assert_eq!(&*model.opaque_packages[0], "Vendor");
        let target = &model[model.find("t").unwrap()];
        assert!(
            target.links.len() == 2 && target.links.iter().all(|link| model[link.target.unwrap()].imported),
            "{obtain}"
        );
    }
}

#[test]
fn a_command_of_an_opaque_package_is_a_gap_and_evaluation_goes_on() {
    let model = evaluate("find_package(Vendor REQUIRED)\nvendor_helper(x)\nadd_library(t a.c)", &[]);
    assert_eq!((&model.errors[..], &*model.incomplete[0].subject), (&[][..], "vendor_helper"));
    assert!(model.find("t").is_some());
}

#[test]
fn an_external_project_is_a_utility_that_makes_its_byproducts() {
    let model = evaluate(
        "include(ExternalProject)\nExternalProject_Add(vendor URL https://example.invalid/v.zip BUILD_BYPRODUCTS ${CMAKE_BINARY_DIR}/v.c)\n\
         add_library(t ${CMAKE_BINARY_DIR}/v.c)\nadd_dependencies(t vendor)",
        &[],
    );
    assert_sound(&model);
    assert_eq!(model[model.find("vendor").unwrap()].kind, TargetKind::Utility);
    assert!(model[model.find("t").unwrap()].sources[0].generated);
}

#[test]
fn each_platform_has_its_own_host() {
    let text = "include(CheckIncludeFile)\ninclude(CheckCSourceCompiles)\ncheck_include_file(unistd.h POSIX)\n\
        check_c_source_compiles(\"#include <float.h>\\n#if LDBL_MANT_DIG != 113\\n#error\\n#endif\" QUAD)\n\
        set(host \"${CMAKE_SYSTEM_NAME} ${CMAKE_CXX_COMPILER_ID} ${CMAKE_SIZEOF_VOID_P} ${CMAKE_SHARED_LIBRARY_SUFFIX} <${POSIX}> <${QUAD}>\" CACHE STRING \"\")";
    for (platform, host, cross) in [
        (Platform::Linux, "Linux GNU 8 .so <1> <>", false),
        (Platform::Darwin, "Darwin AppleClang 8 .dylib <1> <>", false),
        (Platform::Windows, "Windows MSVC 8 .dll <> <>", false),
        (Platform::Emscripten, "Emscripten Clang 4 .so <1> <1>", true),
    ] {
        let model = cmedic_cmake::evaluate(&tree(text, &[]), &Settings { platform, ..Settings::default() });
        assert_sound(&model);
        assert_eq!((&*model.cache["host"], model.cross_compiling), (host, cross));
    }
}

#[test]
fn settings_fill_the_cache_as_on_the_command_line() {
    let top =
        format!("{HEAD}option(A \"\" OFF)\nset(B own CACHE STRING \"\")\nset(D \"<${{plain}}>\" CACHE STRING \"\")");
    let files =
        [("sub/CMakeLists.txt", &*top), ("first.cmake", "set(plain 1)\nset(B \"${A}-preloaded\" CACHE STRING \"\")")];
    let settings = Settings {
        source_dir: "sub".into(),
        cache_files: vec!["first.cmake".into()],
        defines: vec![("A".into(), "0".into()), ("A:BOOL".into(), "1".into())],
        ..Settings::default()
    };
    let model = cmedic_cmake::evaluate(&Tree::from_files(files).unwrap(), &settings);
    assert_sound(&model);
    assert_eq!(["A", "B", "D"].map(|name| &*model.cache[name]), ["1", "1-preloaded", "<>"]);
}

/// CMake 4 refuses these policies, so the values are those that its manual gives for the old behaviour.
#[test]
fn the_policies_of_an_old_release_are_honoured() {
    let text = "cmake_minimum_required(VERSION 2.8)\nproject(p NONE)\nset(a b)\nif(\"a\" STREQUAL b)\nget_target_property(c absent TYPE)\n\
        set(c ${c} CACHE STRING \"\")\nendif()";
    let model = cmedic_cmake::evaluate(&Tree::from_files([("CMakeLists.txt", text)]).unwrap(), &Settings::default());
    assert_sound(&model);
    assert_eq!(&*model.cache["c"], "c-NOTFOUND");
}
