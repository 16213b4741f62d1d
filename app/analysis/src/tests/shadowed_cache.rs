use expect_test::expect;

use super::plain;

const RULE: &[&str] = &["shadowed-cache"];
const USE: &str = "if(WITH_LOG)\nadd_compile_definitions(LOG)\nendif()";

#[test]
fn a_set_after_or_before_the_option_hides_it() {
    plain(&format!("option(WITH_LOG \"Log\" OFF)\nset(WITH_LOG OFF)\n{USE}")).check(
        RULE,
        expect![[r#"
        warning[shadowed-cache] CMakeLists.txt:4 (static, shared)
          this `set` hides the option `WITH_LOG`, so `-DWITH_LOG` has no effect at all
          CMakeLists.txt:3: `WITH_LOG` is declared here for users to set
          safe fix: delete the `set`
            CMakeLists.txt
            -set(WITH_LOG OFF)
    "#]],
    );
    plain(&format!("set(WITH_LOG ON)\noption(WITH_LOG \"Log\" OFF)\n{USE}")).check(
        RULE,
        expect![[r#"
        warning[shadowed-cache] CMakeLists.txt:3 (static, shared)
          this `set` hides the option `WITH_LOG`, so `-DWITH_LOG` has no effect at all
          CMakeLists.txt:4: `WITH_LOG` is declared here for users to set
          unsafe fix: make the value the default
            CMakeLists.txt
            -set(WITH_LOG ON)
            -option(WITH_LOG "Log" OFF)
            +option(WITH_LOG "Log" ON)
    "#]],
    );
}

#[test]
fn a_set_in_the_only_directory_that_reads_the_option_hides_it() {
    plain("set(WITH_LOG ON CACHE BOOL \"Log\")\nadd_subdirectory(lib)")
        .with(&format!("--- lib/CMakeLists.txt\nset(WITH_LOG OFF)\n{USE}"))
        .check(
            RULE,
            expect![[r#"
            warning[shadowed-cache] lib/CMakeLists.txt:1 (static, shared)
              this `set` hides the option `WITH_LOG`, so `-DWITH_LOG` has no effect at all
              CMakeLists.txt:3: `WITH_LOG` is declared here for users to set
              unsafe fix: make the value the default
                CMakeLists.txt
                -set(WITH_LOG ON CACHE BOOL "Log")
                +set(WITH_LOG "OFF" CACHE BOOL "Log")
                lib/CMakeLists.txt
                -set(WITH_LOG OFF)
        "#]],
        );
}

#[test]
fn deliberate_overrides_are_left_alone() {
    let option = "option(WITH_LOG \"Log\" ON)";
    for script in [
        format!("{option}\nif(UNIX)\nset(WITH_LOG OFF)\nendif()\n{USE}"),
        format!("{option}\nif(WITH_LOG)\nset(found ON)\nendif()\nset(WITH_LOG ${{found}})\n{USE}"),
        format!("{option}\nset(old ${{WITH_LOG}})\nset(WITH_LOG OFF)\n{USE}\nset(WITH_LOG ${{old}})"),
        format!("{option}\n{USE}\nadd_subdirectory(quiet)"),
        "set(WITH_LOG OFF)\nadd_subdirectory(vendored)".to_owned(),
    ] {
        let directories =
            format!("--- quiet/CMakeLists.txt\nset(WITH_LOG OFF)\n{USE}\n--- vendored/CMakeLists.txt\n{option}\n{USE}");
        plain(&script).with(&directories).check(RULE, expect![""]);
    }
}

#[test]
fn a_set_hides_what_a_configuration_defines() {
    plain("set(BUILD_SHARED_LIBS OFF)\nadd_library(a a.c)").check(
        RULE,
        expect![[r#"
        warning[shadowed-cache] CMakeLists.txt:3 (shared)
          this `set` hides the option `BUILD_SHARED_LIBS`, so `-DBUILD_SHARED_LIBS` has no effect at all
    "#]],
    );
    plain(
        "option(BUILD_SHARED_LIBS \"\" ON)\nadd_library(a a.c)\nset(BUILD_SHARED_LIBS OFF)\nadd_subdirectory(vendored)",
    )
    .with("--- vendored/CMakeLists.txt\nadd_library(b ../a.c)")
    .check(RULE, expect![""]);
}
