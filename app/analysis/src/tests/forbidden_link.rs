use expect_test::expect;

use super::{plain, project};
use crate::testing::Fixture;

const RULE: &[&str] = &["forbidden-link"];

fn forbidding(project: &Fixture, targets: &str, libraries: &str) -> Fixture {
    project.with(&format!(
        "--- .cmedic.toml\n[[forbid]]\ntargets = [\"{targets}\"]\nlibraries = [\"{libraries}\"]\nreason = \"Keep it small.\""
    ))
}

#[test]
fn a_link_through_an_interface_library_is_removed_where_it_is_written() {
    let project = plain(
        "add_library(heavy a.c)
        add_library(sources INTERFACE)
        target_link_libraries(sources INTERFACE heavy)
        add_library(ext.one MODULE a.c)
        add_library(ext.two MODULE a.c)
        target_link_libraries(ext.one sources)
        target_link_libraries(ext.two sources)",
    );
    let project = forbidding(&project, "ext.*", "heav*");
    project.check(
        RULE,
        expect![[r#"
        error[forbidden-link] CMakeLists.txt:5 (static, shared)
          `ext.one` links `heavy`, which .cmedic.toml forbids
          CMakeLists.txt:8: `ext.one` links `sources`
          the way in: ext.one -> sources -> heavy
          unsafe fix: remove `heavy`
            CMakeLists.txt
            -target_link_libraries(sources INTERFACE heavy)
    "#]],
    );
    let finding = &project.analyze(None, RULE).findings[0];
    assert_eq!((&*finding.help, &*finding.affected), ("Keep it small.", &["ext.two".to_owned()][..]));
}

#[test]
fn a_transitive_link_is_blamed_on_the_word_that_the_change_wrote() {
    let base = plain(
        "add_library(middle a.c)
        add_executable(tool main.c)
        target_link_libraries(tool middle)
        target_link_libraries(middle PRIVATE m)",
    );
    let base = forbidding(&base, "tool", "z");
    base.edit("CMakeLists.txt", "PRIVATE m", "PRIVATE m -lz").check_change(
        &base,
        RULE,
        expect![[r#"
        error[forbidden-link] CMakeLists.txt:6 (static)
          `tool` links `-lz` through `middle`, which .cmedic.toml forbids
          unsafe fix: remove `-lz`
            CMakeLists.txt
            -target_link_libraries(middle PRIVATE m -lz)
            +target_link_libraries(middle PRIVATE m)
    "#]],
    );
}

#[test]
fn a_needed_link_is_reported_without_a_patch() {
    forbidding(&project(), "LLVMPasses", "LLVMParser").check(
        RULE,
        expect![[r#"
            error[forbidden-link] llvm/lib/CMakeLists.txt:16 (static, shared, dylib, cross)
              `LLVMPasses` links `LLVMParser`, which .cmedic.toml forbids
        "#]],
    );
}

#[test]
fn a_misspelt_ban_is_no_pass() {
    forbidding(&project(), "opt", "LLVMParsr").check(
        RULE,
        expect![[r#"
        incomplete: a ban in .cmedic.toml names `LLVMParsr`, which is no target; did you mean `LLVMParser`?
    "#]],
    );
}
