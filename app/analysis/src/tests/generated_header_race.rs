use std::collections::BTreeSet;
use std::fmt::Write;
use std::process::Command;

use expect_test::expect;

use super::layers;
use crate::testing::Fixture;

const RULE: &[&str] = &["generated-header-race"];

/// Nothing else builds `tables`, so a build that does not wait for it is sure to fail.
fn with_header(script: &str) -> Fixture {
    layers(&format!(
        "target_link_libraries(middle PRIVATE base)
         target_link_libraries(app PRIVATE middle)
         add_custom_command(OUTPUT Tables.inc COMMAND touch Tables.inc)
         add_custom_target(tables DEPENDS Tables.inc)
         {script}"
    ))
}

#[track_caller]
fn mends(broken: &Fixture, patched: &Fixture) {
    let printed = broken.build("static").unwrap_err();
    assert!(printed.contains("Tables.inc: No such file"), "{printed}");
    patched.build("static").unwrap();
    patched.build("shared").unwrap();
}

#[test]
fn one_dependency_orders_a_library_and_those_above_it() {
    let base =
        with_header("add_dependencies(extra tables)\nset_target_properties(extra PROPERTIES EXCLUDE_FROM_ALL ON)");
    let broken = base.edit("layers.h", "int base", "#include \"Tables.inc\"\nint base");
    mends(
        &broken,
        &broken.check_change(
            &base,
            RULE,
            expect![[r#"
        warning[generated-header-race] layers.h:1 (static, shared)
          `base` includes `Tables.inc` but does not wait for `tables`, so a clean build can fail
          base.cpp:1: this leads to `Tables.inc`
          layers.h:1: `Tables.inc` is included here
          CMakeLists.txt:13: `tables` generates it
          safe fix: depend on `tables`
            CMakeLists.txt
            +add_dependencies(base tables)
    "#]],
        ),
    );
}

#[test]
fn an_object_library_does_not_wait_for_the_links_of_its_owner() {
    let script = r#"function(add_part name)
                      cmake_parse_arguments(ARG "" "" "DEPENDS" ${ARGN})
                      add_library(obj.${name} OBJECT ${ARG_UNPARSED_ARGUMENTS})
                      add_library(${name} $<TARGET_OBJECTS:obj.${name}>)
                      foreach(other ${ARG_DEPENDS})
                        add_dependencies(obj.${name} ${other})
                      endforeach()
                    endfunction()
                    add_part(part part.cpp)
                    add_dependencies(part tables)"#;
    let project = with_header(script).with("--- part.cpp\n#include \"Tables.inc\"");
    project
        .check(
            RULE,
            expect![[r#"
        warning[generated-header-race] CMakeLists.txt:22 (static, shared)
          `part` includes `Tables.inc` but does not wait for `tables`, so a clean build can fail
          part.cpp:1: `Tables.inc` is included here
          CMakeLists.txt:13: `tables` generates it
          safe fix: depend on `tables`
            CMakeLists.txt
            -add_part(part part.cpp)
            +add_part(part part.cpp DEPENDS tables)
    "#]],
        )
        .build("static")
        .unwrap();
}

#[test]
fn an_include_under_a_condition_is_not_reported() {
    let code = "#ifdef TABLES\n#include \"Tables.inc\"\n#endif\nint base";
    with_header("").edit("base.cpp", "int base", code).check(RULE, expect![""]);
}

const TARGETS: usize = 60;
const HEADERS: usize = 6;

/// Targets of every kind, joined in every way, whose one source includes every generated header.
fn random_project(seed: u64) -> Fixture {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut script =
        "cmake_minimum_required(VERSION 3.20)\nproject(p C)\ninclude_directories(${CMAKE_BINARY_DIR})\n".to_owned();
    for n in 0..HEADERS {
        let earlier = if n > 0 && random.u8(..4) == 0 { format!("DEPENDS h{}.h", n - 1) } else { String::new() };
        writeln!(script, "add_custom_command(OUTPUT h{n}.h COMMAND touch h{n}.h {earlier})").unwrap();
        writeln!(script, "add_custom_target(g{n} DEPENDS h{n}.h)").unwrap();
    }
    let mut kinds = Vec::new();
    for n in 0..TARGETS {
        let kind = random.choice(["STATIC", "STATIC", "SHARED", "OBJECT", "INTERFACE", "utility", "program"]).unwrap();
        script += &match kind {
            "utility" => format!("add_custom_target(t{n})\n"),
            "program" => format!("add_executable(t{n} a.c)\n"),
            "INTERFACE" => format!("add_library(t{n} INTERFACE)\n"),
            _ => format!("add_library(t{n} {kind} a.c)\n"),
        };
        let compiles = !matches!(kind, "utility" | "INTERFACE");
        for _ in 0..random.usize(..3) {
            let (other, header) = (random.usize(..n.max(1)), random.usize(..HEADERS));
            let visibility =
                if compiles { random.choice(["PUBLIC", "PRIVATE", "INTERFACE"]).unwrap() } else { "INTERFACE" };
            script += &match (random.u8(..8), kinds.get(other).copied()) {
                (0, _) if compiles => format!("target_sources(t{n} PRIVATE h{header}.h)\n"),
                (0..=2, _) | (_, None) => format!("add_dependencies(t{n} g{header})\n"),
                (3, Some("OBJECT")) if compiles && kind != "OBJECT" => {
                    format!("target_sources(t{n} PRIVATE $<TARGET_OBJECTS:t{other}>)\n")
                }
                (4.., Some("STATIC" | "SHARED" | "OBJECT" | "INTERFACE")) if kind != "utility" => {
                    format!("target_link_libraries(t{n} {visibility} t{other})\n")
                }
                _ => format!("add_dependencies(t{n} t{other})\n"),
            };
        }
        kinds.push(kind);
    }
    let includes: String = (0..HEADERS).map(|n| format!("#include \"h{n}.h\"\n")).collect();
    Fixture::new(&format!("--- CMakeLists.txt\n{script}--- a.c\n{includes}"))
}

/// Each target, with the generator of each header that Ninja does not make before it compiles the target's source.
fn races_in_ninja(project: &Fixture) -> BTreeSet<(String, String)> {
    let directory = tempfile::tempdir().unwrap();
    project.write_to(directory.path());
    let run = |program: &str, arguments: &[&str]| {
        let output = Command::new(program).args(arguments).current_dir(directory.path()).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };
    run("cmake", &["-GNinja", "-S.", "-Bbuild"]);
    let (all, mut races) = (run("ninja", &["-Cbuild", "-t", "targets", "all"]), BTreeSet::new());
    for target in (0..TARGETS).map(|n| format!("t{n}")) {
        let object = format!("CMakeFiles/{target}.dir/a.c.o");
        if all.contains(&object) {
            let commands = run("ninja", &["-Cbuild", "-t", "commands", &object]);
            let late = (0..HEADERS).filter(|n| !commands.contains(&format!("touch h{n}.h")));
            races.extend(late.map(|n| (target.clone(), format!("g{n}"))));
        }
    }
    races
}

#[test]
fn the_races_are_those_of_a_real_ninja_file() {
    for seed in 0..4 {
        let (project, mut found) = (random_project(seed), BTreeSet::new());
        let request = crate::Request {
            rules: vec![RULE[0].into()],
            fixes: crate::Fixes::None,
            ..crate::Request::new(&project.0)
        };
        for finding in crate::Analyzer::new(None).analyze(&request).unwrap().findings {
            found.extend(
                finding.affected.into_iter().chain([finding.target]).map(|name| (name, finding.subject.clone())),
            );
        }
        let real = races_in_ninja(&project);
        let wrong: Vec<_> = found.symmetric_difference(&real).map(|race| (race, real.contains(race))).collect();
        assert!(wrong.is_empty() && !real.is_empty(), "seed {seed}: {wrong:?}\n{}", project.text("CMakeLists.txt"));
    }
}
