//! Trees that try to run for ever, fill the memory or the stack, or reach what is ours.

use std::fs;

use cmedic_cmake::model::ProblemKind;
use cmedic_cmake::{Model, Settings};
use cmedic_tree::Tree;

use crate::support::{HEAD, assert_sound, described, evaluate};

/// The evaluation must stop at one limit, and say which and where.
#[track_caller]
fn assert_stops(model: &Model, place: &str, limit: &str) {
    let gaps = described(model, &model.incomplete);
    assert!(matches!(&gaps[..], [gap] if gap.starts_with(place) && gap.contains(limit)), "{gaps:?} {:?}", model.errors);
    assert_eq!(model.incomplete[0].kind, ProblemKind::Limit);
    assert!(model.halted);
}

#[track_caller]
fn stops(text: &str, line: u32, limit: &str) {
    assert_stops(&evaluate(text, &[]), &format!("CMakeLists.txt:{line}: "), limit);
}

#[test]
fn endless_loops() {
    stops("while(1)\nendwhile()", 3, "limit of 2000000 rounds");
    stops("foreach(i RANGE 2000000000)\nendforeach()", 3, "limit of 2000000 rounds");
    stops(
        "string(REPEAT a 16000000 a)\nforeach(i RANGE 1000000)\nstring(FIND ${a} b b)\nendforeach()",
        5,
        "work limit",
    );
}

#[test]
fn runaway_recursion() {
    stops("function(f)\nf()\nendfunction()\nf()", 4, "limit of 1000");
    stops("macro(m)\nm()\nm()\nendmacro()\nm()", 4, "limit of 1000");
    stops("set(a [[cmake_language(EVAL CODE \"${a}\")]])\ncmake_language(EVAL CODE \"${a}\")", 4, "limit of 1000");
    stops(&format!("cmake_language({}set a 1)", "CALL cmake_language ".repeat(2000)), 3, "limit of 1000");
    let deep = format!("function(f)\n{}f()\n{}endfunction()\nf()", "if(1)\n".repeat(150), "endif()\n".repeat(150));
    assert_stops(&evaluate(&deep, &[]), "CMakeLists.txt:", "nested past the limit of 10000");
}

#[test]
fn cycles_of_files() {
    let model = evaluate("include(a.cmake)", &[("a.cmake", "include(b.cmake)"), ("b.cmake", "\ninclude(a.cmake)")]);
    assert_stops(&model, "b.cmake:2: ", "limit of 1000");
    let model = evaluate("add_subdirectory(a)", &[("a/CMakeLists.txt", "add_subdirectory(. b)")]);
    assert_stops(&model, "a/CMakeLists.txt:1: ", "limit of 1000");
    let module = [("FindA.cmake", "find_package(A)")];
    let model = evaluate("set(CMAKE_MODULE_PATH ${CMAKE_SOURCE_DIR})\nfind_package(A)", &module);
    assert_stops(&model, "FindA.cmake:1: ", "limit of 1000");
}

#[test]
fn values_that_double() {
    for double in [
        "set(a ${a}${a})",
        "string(APPEND a ${a})",
        "string(REPEAT ${a} 1000 a)",
        "string(REPLACE x ${a}x a ${a})",
        "string(HEX ${a} a)",
        "string(CONFIGURE @a@@a@ a)",
        "cmake_path(APPEND a ${a})",
    ] {
        stops(&format!("set(a x)\nwhile(1)\n{double}\nendwhile()"), 5, "limit of 16 MiB");
    }
    stops("set(a x)\nwhile(1)\nlist(APPEND a \"${a}\" ${a})\nendwhile()", 5, "limit of 2000000");
}

#[test]
fn values_that_pile_up() {
    for keep in [
        "set(v${i} ${a}${i})",
        "set(ENV{v${i}} ${a}${i})",
        "set_property(GLOBAL PROPERTY p${i} ${a}${i})",
        "file(WRITE f${i} ${a}${i})",
        "set(${a}${i} 1)",
    ] {
        stops(
            &format!("string(REPEAT x 15000000 a)\nforeach(i RANGE 1000)\n{keep}\nendforeach()"),
            5,
            "memory limit of 768 MiB",
        );
    }
}

#[test]
fn endless_targets() {
    stops("foreach(i RANGE 1000000)\nadd_custom_target(t${i})\nendforeach()", 4, "memory limit of 768 MiB");
}

#[test]
fn the_root_is_no_entry_of_itself() {
    let model = evaluate("file(MAKE_DIRECTORY /)\nfile(GLOB_RECURSE all /*.none)", &[]);
    assert_sound(&model);
}

#[test]
fn deep_nesting() {
    let nested = |open: &str, close: &str| format!("{}1{}", open.repeat(3000), close.repeat(3000));
    stops(&format!("{}{}", "if(1)\n".repeat(3000), "endif()\n".repeat(3000)), 204, "limit of 200");
    stops(&format!("if({})\nendif()", nested("(", ")")), 3, "limit of 200");
    stops(&format!("set(a {})", nested("${", "}")), 3, "limit of 200");
    stops(&format!("math(EXPR a \"{}\")", nested("(", ")")), 3, "limit of 200");
    stops(&format!("file(GENERATE OUTPUT a.h CONTENT {})", nested("$<1:", ">")), 3, "limit of 200");
    stops(
        "add_library(t a.c)\nset_property(TARGET t PROPERTY P $<GENEX_EVAL:$<TARGET_PROPERTY:t,P>>)\n\
         target_sources(t PRIVATE $<GENEX_EVAL:$<TARGET_PROPERTY:t,P>>)",
        5,
        "limit of 200",
    );
}

#[test]
fn endless_languages_and_paths() {
    stops("foreach(i RANGE 100)\nenable_language(L${i})\nendforeach()", 4, "limit of 32");
    let model = evaluate("string(REPEAT a/ 3000 a)\nadd_subdirectory(sub ${a})", &[("sub/CMakeLists.txt", "")]);
    assert_stops(&model, "CMakeLists.txt:4: ", "limit of 4096 bytes");
}

#[test]
fn a_path_that_is_too_long_is_absent() {
    let model = evaluate("string(REPEAT a/ 200000 a)\ninclude(${a})", &[]);
    assert_eq!((model.errors[0].kind, model.inputs.0.len() < 10), (ProblemKind::MissingFile, true));
}

#[test]
fn one_command_cannot_fill_the_memory() {
    stops("string(REPEAT x 15000000 a)\nstring(REPEAT \"a;\" 100000 l)\nlist(TRANSFORM l PREPEND ${a})", 5, "limit");
    stops("string(REPEAT x 15000000 a)\nstring(REPEAT \"a;\" 100000 l)\nfind_package(${a} ${l})", 5, "work limit");
}

#[test]
fn a_huge_file() {
    let huge = "#".repeat(17 << 20);
    for command in ["include(huge)", "file(READ huge a)", "file(STRINGS huge a)", "configure_file(huge a.h)"] {
        assert_stops(&evaluate(command, &[("huge", &huge)]), "CMakeLists.txt:3: ", "huge is over the limit of 16 MiB");
    }
}

#[test]
fn a_pattern_that_backtracks_is_matched_in_linear_time() {
    let model = evaluate(
        "string(REPEAT a 3000 a)\nstring(REGEX MATCH \"(a+)+(a|aa)+[bc]\" b ${a})\nset(b <${b}> CACHE STRING \"\")",
        &[],
    );
    assert_sound(&model);
    assert_eq!(&*model.cache["b"], "<>");
}

#[test]
fn errors_are_few_and_short() {
    let model =
        evaluate("string(REPEAT é 100000 a)\nforeach(i RANGE 1000)\nmessage(SEND_ERROR ${a})\nendforeach()", &[]);
    assert_eq!((model.errors.len(), model.errors[0].message.len(), model.halted), (100, 2000, true));
}

const SECRET: &str = "0xC0FFEE";

/// Evaluates a folder with a secret beside it and links to that. `@` in the text is the directory that holds both.
fn beside_secret(text: &str) -> (Model, tempfile::TempDir) {
    let outer = tempfile::tempdir().unwrap();
    let (root, secret) = (outer.path().join("tree"), outer.path().join("secret.cmake"));
    fs::create_dir(&root).unwrap();
    fs::write(&secret, format!("set(leak {SECRET} CACHE STRING \"\")")).unwrap();
    fs::write(root.join("CMakeLists.txt"), HEAD.to_owned() + &text.replace('@', outer.path().to_str().unwrap()))
        .unwrap();
    for (link, destination) in [("absolute", &*secret), ("relative", "../secret.cmake".as_ref()), ("up", "..".as_ref())]
    {
        std::os::unix::fs::symlink(destination, root.join(link)).unwrap();
    }
    (cmedic_cmake::evaluate(&Tree::folder(&root).unwrap(), &Settings::default()), outer)
}

#[test]
fn no_file_outside_the_tree_is_read() {
    for path in [
        "@/secret.cmake",
        "../secret.cmake",
        "../../../../../..@/secret.cmake",
        "absolute",
        "relative",
        "up/secret.cmake",
    ] {
        for command in
            ["include(%)", "file(READ % a)", "file(STRINGS % a)", "configure_file(% a.h)", "file(COPY % DESTINATION .)"]
        {
            let text = format!("{}\nset(kept \"${{a}}\" CACHE STRING \"\")", command.replace('%', path));
            let (model, _) = beside_secret(&text);
            let problems = [described(&model, &model.errors), described(&model, &model.incomplete)].concat();
            assert!(matches!(&problems[..], [only] if only.starts_with("CMakeLists.txt:3: ")), "{text}: {problems:?}");
            assert!(!format!("{model:?}").contains(SECRET), "{text}");
        }
    }
    let (model, _) = beside_secret(
        "file(GLOB_RECURSE a @/* ../*.cmake up/*)\nif(EXISTS @/secret.cmake)\nset(a seen)\nendif()\nset(kept \"${a}\" CACHE STRING \"\")",
    );
    assert_eq!(&*model.cache["kept"], "");
}

#[test]
fn nothing_is_written_or_run() {
    let (model, outer) = beside_secret(
        "file(WRITE @/a x)\nfile(MAKE_DIRECTORY @/b)\nfile(REMOVE_RECURSE @/secret.cmake)\nconfigure_file(CMakeLists.txt @/c)\n\
         execute_process(COMMAND touch @/d)\nexecute_process(COMMAND ${CMAKE_COMMAND} -E touch @/e)",
    );
    assert_sound(&model);
    let mut names: Vec<_> = fs::read_dir(outer.path()).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    names.sort();
    assert_eq!(names, ["secret.cmake", "tree"]);
}

#[test]
fn the_environment_is_empty() {
    assert!(std::env::var_os("PATH").is_some());
    let model = evaluate("string(CONFIGURE [[$ENV{PATH}]] a)\nset(kept \"$ENV{PATH}${a}\" CACHE STRING \"\")", &[]);
    assert_eq!(&*model.cache["kept"], "");
    assert!(model.assumptions.iter().any(|it| it.question == "$ENV{PATH}" && it.answer == "not set"));
}
