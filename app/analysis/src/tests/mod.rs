//! Tests of the analysis as a whole, and of the rules about the shape of the link graph.

mod cache;
mod config;
mod configure_error;
mod downstream;
mod duplicate_runtime;
mod forbidden_link;
mod generated_header_race;
mod leaked_variable;
mod link_cycle;
mod lost_variable;
mod manual;
mod missing_link;
mod non_native_tool;
mod pull_requests;
mod shadowed_cache;
mod trace;
mod undefined_variable;
mod unknown_target;
mod unused_link;
mod verification;
mod why;

use crate::testing::Fixture;

/// A project shaped like llvm-project, with its four configurations and no findings. It has components, a dylib, a
/// wrapper, a tool and a plugin, and its tests abort if an option is registered twice.
fn project() -> Fixture {
    Fixture::new(include_str!("project.txt"))
}

/// A project of static libraries with no C++ to speak of, built `static` and `shared`.
fn plain(script: &str) -> Fixture {
    let script: Vec<&str> = script.trim().lines().map(str::trim).collect();
    let head = "cmake_minimum_required(VERSION 3.20)\nproject(p C)";
    Fixture::new(&format!(
        "--- CMakeLists.txt\n{head}\n{}\n--- a.c\n--- main.c\nint main(void) {{}}",
        script.join("\n")
    ))
}

/// Three libraries and a program, built `static` and `shared`, after which `script` says what links what. The
/// program calls `middle`, which calls `base`. Nothing calls `extra`.
fn layers(script: &str) -> Fixture {
    let fixture = Fixture::new(include_str!("layers.txt"));
    let script: Vec<&str> = script.trim().lines().map(str::trim).collect();
    fixture.edit("CMakeLists.txt", "@LINKS@", &script.join("\n"))
}

#[test]
fn the_project_is_clean_and_builds() {
    project().check(&[], expect_test::expect![""]);
    for configuration in ["static", "shared", "dylib"] {
        project().build(configuration).unwrap();
    }
}

/// Two sibling projects that run one generator, of which the `cross` configuration builds a native form.
fn tools() -> Fixture {
    Fixture::new(include_str!("tools.txt"))
}
