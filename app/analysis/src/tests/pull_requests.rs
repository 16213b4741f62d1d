use expect_test::expect;

use super::{plain, project};
use crate::testing::{Fixture, render};
use crate::{Analyzer, Base, Report, Request, Verdict, combine};

const LIST: &str = "CMakeLists.txt";
const RULES: &[&str] = &["unknown-target", "link-cycle"];

fn base() -> Fixture {
    plain(
        "add_library(parser a.c)
        # one
        add_library(writer a.c)
        # two
        # three
        add_executable(tool main.c)
        target_link_libraries(tool parser)",
    )
}

fn land(merge_base: &Fixture, tip: &Fixture, head: &Fixture) -> Report {
    let base = Some(Base { tip: &tip.0, merge_base: &merge_base.0 });
    let rules = RULES.iter().map(|&rule| rule.to_owned()).collect();
    Analyzer::new(None).analyze(&Request { base, rules, ..Request::new(&head.0) }).unwrap()
}

#[test]
fn moved_lines_are_not_news_and_keep_their_fingerprint() {
    let old = base().edit(LIST, "tool parser", "tool parsers");
    let moved = old.put(LIST, format!("\u{feff}# New.\n\n{}", old.text(LIST)).replace('\n', "\r\n"));
    moved.check_change(&old, &[], expect![""]);
    let [before, after] = [old, moved].map(|project| project.analyze(None, RULES).findings.remove(0));
    assert_eq!((before.fingerprint, before.location.line + 2), (after.fingerprint, after.location.line));
}

#[test]
fn a_change_gets_credit_for_what_it_fixes() {
    base().check_change(
        &base().edit(LIST, "tool parser", "tool parsers"),
        RULES,
        expect![[r#"
        fixed[unknown-target] CMakeLists.txt:9
    "#]],
    );
}

#[test]
fn what_only_the_merge_breaks_is_shown_in_the_heads_lines() {
    let tip = base().edit(LIST, "add_library(writer", "# Renamed.\n# Twice.\nadd_library(writers");
    let head = base().edit(LIST, "tool parser", "tool parser writer");
    let report = land(&base(), &tip, &head);
    expect![[r#"
        error[unknown-target] CMakeLists.txt:9 (static, shared)
          `tool` links `writer`, which is no target
          safe fix: write `writers`
            CMakeLists.txt
            -target_link_libraries(tool parser writer)
            +target_link_libraries(tool parser writers)
    "#]]
    .assert_eq(&render(&report));
    let fix = report.findings[0].fix.as_ref().unwrap();
    let [line] = fix.replacements.as_slice() else { panic!("{fix:?}") };
    assert_eq!((line.first_line, line.last_line, &*line.text), (9, 9, "target_link_libraries(tool parser writers)\n"));
    assert_eq!(
        combine(&head.0, [fix]).unwrap().files[0].1,
        head.edit(LIST, "r writer", "r writers").text(LIST).as_bytes()
    );
}

#[test]
fn a_fault_that_the_base_gained_since_is_not_the_changes() {
    let report = land(&base(), &base().edit(LIST, "tool parser", "tool parsers"), &base().edit(LIST, "# one", "# 1"));
    assert_eq!((render(&report), report.verdict()), (String::new(), Verdict::Pass));
}

#[test]
fn on_a_conflict_the_head_is_compared_with_the_merge_base() {
    let report = land(
        &base(),
        &base().edit(LIST, "tool parser", "tool writer"),
        &base().edit(LIST, "tool parser", "tool parsers"),
    );
    assert_eq!((report.conflicts, &*report.findings[0].subject), (vec![LIST.to_owned()], "parsers"));
}

#[test]
fn a_change_cannot_relax_its_own_review() {
    let head = base().edit(LIST, "tool parser", "tool parsers");
    let head = head.with("--- .cmedic.toml\nignore = [\"*\"]\n[rules]\nunknown-target = \"off\"");
    assert_eq!(head.analyze(Some(&base()), &[]).verdict(), Verdict::Fail);
}

#[test]
fn a_change_that_mends_the_policy_file_is_analysed() {
    let (broken, mended) =
        (base().with("--- .cmedic.toml\nmood = 1"), base().with("--- .cmedic.toml\nmode = \"silent\""));
    let report = mended.analyze(Some(&broken), &[]);
    assert_eq!((report.verdict(), report.policy.mode), (Verdict::Pass, crate::Mode::Silent));
}

#[test]
fn lost_coverage_is_reported_and_fixes_nothing() {
    let base = base()
        .edit(LIST, "# two", "target_link_libraries(parser writer)\ntarget_link_libraries(writer parser)")
        .edit(LIST, "# three", "if(BUILD_SHARED_LIBS)\nadd_subdirectory(more)\nendif()")
        .with("--- more/CMakeLists.txt");
    base.with("--- .cmedic.toml\n[configurations.shared]\nenabled = false").check_change(
        &base,
        RULES,
        expect![[r#"
        incomplete: after this change, `shared` will no longer be analysed
        incomplete: after this change, no configuration reaches 1 CMake file that one did, such as `more/CMakeLists.txt`
    "#]],
    );
}

#[test]
fn nothing_is_fixed_or_new_where_cmake_stops() {
    let old = base().edit(LIST, "# two", "target_link_libraries(parser writer)\ntarget_link_libraries(writer parser)");
    let old = old.edit(LIST, "# one", "include(check.cmake)").with("--- check.cmake");
    let stopped = old.with("--- check.cmake\nmessage(FATAL_ERROR no)");
    stopped.check_change(&old, RULES, expect![""]);
    old.check_change(&stopped, RULES, expect![""]);
}

#[test]
fn unreached_files_are_named_with_the_option_that_reaches_them() {
    let options = "option(WITH_DOCS \"\" OFF)\noption(SLIM \"\" ON)\nif(WITH_DOCS)\nadd_subdirectory(docs)\nendif()\n\
                   if(SLIM)\nreturn()\nendif()\nadd_library(fat fat.c)\nadd_executable";
    let base = base().edit(LIST, "add_executable", options);
    let head = base.with("--- docs/deep/CMakeLists.txt\n--- fat.c\n--- stray.cpp\n--- README.md\n--- a.c\nint a;");
    head.check_change(
        &base,
        RULES,
        expect![[r#"
        unreached: docs/deep/CMakeLists.txt
        unreached: fat.c (needs SLIM=OFF)
        unreached: stray.cpp
    "#]],
    );
    assert_eq!(head.analyze(Some(&base), RULES).verdict(), Verdict::Partial);
}

#[test]
fn only_a_new_gap_leaves_the_verdict_unknown() {
    let endless = project().edit(
        "llvm/CMakeLists.txt",
        "enable_testing()",
        "function(f)\nset(s x)\nwhile(1)\nset(s ${s}${s})\nendwhile()\nendfunction()\nf()",
    );
    assert_eq!(endless.analyze(Some(&project()), RULES).verdict(), Verdict::Unknown);
    assert_eq!(endless.with("--- README.md").analyze(Some(&endless), RULES).verdict(), Verdict::Partial);
}

#[test]
fn what_upstream_has_too_is_inherited_and_fails_nothing() {
    let upstream = base().edit(LIST, "tool parser", "tool parsers");
    let inherited = |fork: &Fixture| {
        let request = Request { upstream: Some(&upstream.0), rules: vec![RULES[0].into()], ..Request::new(&fork.0) };
        let report = Analyzer::new(None).analyze(&request).unwrap();
        (report.findings.iter().map(|finding| finding.inherited).collect::<Vec<_>>(), report.verdict())
    };
    assert_eq!(inherited(&upstream.edit(LIST, "# one", "# ours")), (vec![true], Verdict::Pass));
    assert_eq!(inherited(&upstream.edit(LIST, "parsers", "parsers writers")), (vec![true, false], Verdict::Fail));
}

#[test]
fn a_report_survives_json() {
    let report = base().edit(LIST, "tool parser", "tool parsers").analyze(Some(&base()), RULES);
    let again: Report = serde_json::from_str(&serde_json::to_string(&report).unwrap()).unwrap();
    assert!(report.findings[0].fix.is_some() && again.findings == report.findings);
}

#[test]
fn a_header_counts_as_unreached_and_the_input_of_a_test_does_not() {
    let base = base().with("--- test/lit.cfg.py\n--- test/CMakeLists.txt\n--- test/lib/CMakeLists.txt");
    let head = base.with(
        "--- test/Sema/case.cpp\n--- test/Inputs/case.h\n--- test/lib/Pass.cpp\n--- stray.h\n--- used.h\n--- a.c\n#include \"used.h\"",
    );
    let unreached = Vec::from_iter(head.analyze(Some(&base), &[]).unreached.into_iter().map(|file| file.path));
    assert_eq!(unreached, ["stray.h", "test/lib/Pass.cpp"]);
}

#[test]
fn an_upstream_that_the_forks_settings_stop_is_judged_by_its_own() {
    let upstream =
        base().edit(LIST, "tool parser", "tool parsers").edit(LIST, "# one", "if(MINE)\ninclude(mine.cmake)\nendif()");
    let fork = upstream.with("--- mine.cmake\n--- .cmedic.toml\n[defaults]\ndefines = { MINE = true }");
    let request = Request { upstream: Some(&upstream.0), rules: vec![RULES[0].into()], ..Request::new(&fork.0) };
    let finding = Analyzer::new(None).analyze(&request).unwrap().findings.remove(0);
    assert!(finding.inherited && finding.fix.is_some());
}

#[test]
fn a_merge_of_upstream_shows_what_it_breaks_in_the_fork() {
    let old = base().edit(LIST, "# one", "add_library(KitDialectMath a.c)\nadd_library(KitDialectMesh a.c)");
    let fork = |upstream: &Fixture| upstream.edit(LIST, "tool parser", "tool parser KitDialectMesh");
    let merge = |new: Fixture| {
        let (new, fork_before) = (new.with("--- unbuilt.c"), fork(&old));
        let (merged, base) = (fork(&new), Some(Base { tip: &fork_before.0, merge_base: &fork_before.0 }));
        let request = Request { base, upstream: Some(&new.0), rules: vec![RULES[0].into()], ..Request::new(&merged.0) };
        let mut report = Analyzer::new(None).analyze(&request).unwrap();
        let finding = report.findings.remove(0);
        assert!(!finding.inherited && report.unreached.is_empty());
        (finding.help, finding.fix.map(|fix| fix.title))
    };
    let old_name = "add_library(KitDialectMesh a.c)";
    assert_eq!(
        merge(old.edit(LIST, old_name, "add_library(KitDialectShard a.c)")),
        ("This change seems to rename it to `KitDialectShard`.".into(), Some("write `KitDialectShard`".into()))
    );
    assert_eq!(
        merge(old.edit(LIST, old_name, "")),
        ("This change removes or renames it, and the build will fail here.".into(), None)
    );
}
