//! The cache changes speed, never results.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use cmedic_tree::Repository;

use super::{plain, project};
use crate::testing::Fixture;
use crate::{Analyzer, Base, Overrides, Report, Request};

/// Each edit changes something else that a result depends on: a list, a helper, a source, a header, the policy.
const EDITS: &[(&str, &str, &str)] = &[
    ("llvm/lib/CMakeLists.txt", "  Parser\n", ""),
    ("llvm/lib/CMakeLists.txt", "  Parser\n", "  Praser\n"),
    ("llvm/lib/CMakeLists.txt", "Options.cpp\n", "Options.cpp\n  LINK_COMPONENTS Passes\n"),
    ("llvm/lib/CMakeLists.txt", "add_component(LLVMSupport", "# Moved.\nadd_component(LLVMSupport"),
    (
        "llvm/cmake/modules/AddLLVM.cmake",
        "${name} PRIVATE ${ARG_LINK_COMPONENTS}",
        "${name} PUBLIC ${ARG_LINK_COMPONENTS}",
    ),
    ("llvm/tools/opt/CMakeLists.txt", "opt.cpp\n", "opt.cpp LINK_LIBS LLVMParser\n"),
    ("llvm/plugin/CMakeLists.txt", "Loops PRIVATE", "Loops PRIVATE LLVMSupport"),
    (
        "llvm/plugin/CMakeLists.txt",
        ")\n\nadd_library(obj",
        ")\nif(EXISTS ${CMAKE_SOURCE_DIR}/flag)\nadd_dependencies(plain_math gone)\nendif()\nadd_library(obj",
    ),
    ("llvm/lib/Passes.cpp", "llvm::parse()", "0"),
    ("llvm/lib/Parser.cpp", "static llvm::cl::opt Strict(\"strict\");", ""),
    ("llvm/lib/Options.cpp", "static int Count;", "static int Count;\nint early() { return llvm::parse(); }"),
    ("llvm/include/Options.h", "int optimize();", "int optimize();\nstatic int Parsed = parse();"),
    ("llvm/flag", "", "x"),
    (".cmedic.toml", "", "[[forbid]]\ntargets = [\"opt\"]\nlibraries = [\"LLVMParser\"]\n"),
    (".cmedic.toml", "", "[configurations.shared]\nenabled = false\n"),
];

fn mutate(project: &Fixture, random: &mut fastrand::Rng) -> Fixture {
    let (path, old, new) = EDITS[random.usize(..EDITS.len())];
    let text = if old.is_empty() { new.to_owned() } else { project.text(path).replacen(old, new, 1) };
    project.put(path, text)
}

fn outcome(analyzer: &Analyzer, head: &Fixture, base: Option<&Fixture>, rules: &[&str]) -> String {
    let base = base.map(|base| Base { tip: &base.0, merge_base: &base.0 });
    let request = Request { base, rules: rules.iter().map(|&rule| rule.into()).collect(), ..Request::new(&head.0) };
    serde_json::to_string_pretty(&Report { timings: Vec::new(), ..analyzer.analyze(&request).unwrap() }).unwrap()
}

fn damage(directory: &Path, random: &mut fastrand::Rng) {
    for entry in fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()) {
        let mut bytes = fs::read(&entry).unwrap();
        let at = random.usize(..bytes.len().max(1));
        match random.u8(..6) {
            0 => bytes.truncate(at),
            1 if !bytes.is_empty() => bytes[at] ^= 1,
            _ => continue,
        }
        fs::write(entry, bytes).unwrap();
    }
}

#[test]
fn cached_and_fresh_results_are_identical() {
    let directory = tempfile::tempdir().unwrap();
    let (mut random, long_lived) = (fastrand::Rng::with_seed(1), Analyzer::new(Some(directory.path())));
    let (mut seen, mut with_findings) = (vec![project()], 0);
    for step in 0..40 {
        let base = seen[random.usize(..seen.len().min(6))].clone();
        let head = mutate(&base, &mut random);
        let base = (step % 4 != 0).then_some(&base);
        let rules: &[&str] = if step % 5 == 0 { &["duplicate-runtime", "link-cycle"] } else { &[] };
        let fresh = outcome(&Analyzer::new(None), &head, base, rules);
        assert_eq!(outcome(&long_lived, &head, base, rules), fresh, "step {step}, in memory");
        if step % 3 == 0 {
            damage(directory.path(), &mut random);
        }
        assert_eq!(
            outcome(&Analyzer::new(Some(directory.path())), &head, base, rules),
            fresh,
            "step {step}, from disk"
        );
        with_findings += usize::from(fresh.contains("fingerprint"));
        seen.push(head);
    }
    assert!(with_findings >= 15, "only {with_findings} of the trees had findings");
}

/// A pull request's head reuses its base's effects, even with no cache, so it is compared with a check of its own.
#[test]
fn what_a_change_reuses_of_its_base_still_holds() {
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..20 {
        let head = mutate(&mutate(&project(), &mut random), &mut random);
        let findings = |base| Vec::from_iter(head.analyze(base, &[]).findings.into_iter().map(|finding| finding.rule));
        let (mut alone, mut as_change) = (findings(None), findings(Some(&project())));
        alone.retain(|rule| rule != "forbidden-link");
        alone.sort();
        as_change.sort();
        assert!(alone == as_change || head.0.is_file(".cmedic.toml").unwrap(), "{alone:?} against {as_change:?}");
    }
}

#[test]
fn several_analyzers_can_share_a_cache() {
    let directory = tempfile::tempdir().unwrap();
    let heads: Vec<Fixture> = (0..4).map(|seed| mutate(&project(), &mut fastrand::Rng::with_seed(seed))).collect();
    let all =
        |analyzer: Analyzer| Vec::from_iter(heads.iter().map(|head| outcome(&analyzer, head, Some(&project()), &[])));
    let fresh = all(Analyzer::new(None));
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| assert_eq!(all(Analyzer::new(Some(directory.path()))), fresh));
        }
    });
}

#[test]
fn a_configuration_is_evaluated_again_only_if_it_read_what_changed() {
    let analyzer = Analyzer::new(None);
    let project = project()
        .edit("llvm/CMakeLists.txt", "  get_property(", "  include(dylib.cmake)\n  get_property(")
        .with("--- llvm/dylib.cmake");
    let builds = |project: &Fixture| analyzer.snapshot(&project.0, &Overrides::default()).unwrap().builds;
    let (before, after) =
        (builds(&project), builds(&project.with("--- llvm/dylib.cmake\n# New.\n--- llvm/Empty.cpp\nint x;")));
    let kept: Vec<bool> = before.iter().zip(&after).map(|(a, b)| Arc::ptr_eq(a, b)).collect();
    assert_eq!(kept, [true, true, false, true]);
}

/// In a commit, whole directories are taken on trust by their ids.
#[cfg(unix)]
#[test]
fn a_commit_reuses_a_model_only_if_every_answer_holds() {
    let script = "file(GLOB found ${CMAKE_SOURCE_DIR}/a/b/*)
        foreach(path ${found} a/c/deep/flag a/link/flag)
        get_filename_component(path ${path} ABSOLUTE)
        string(MAKE_C_IDENTIFIER ${path} name)
        if(IS_DIRECTORY ${path})
        add_custom_target(directory${name})
        elseif(EXISTS ${path})
        add_custom_target(file${name})
        endif()
        endforeach()";
    let (checkout, cache) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    plain(script).with("--- a/b/one\n--- elsewhere/keep").write_to(checkout.path());
    std::os::unix::fs::symlink("../elsewhere", checkout.path().join("a/link")).unwrap();
    let git = git2::Repository::init(checkout.path()).unwrap();
    let mut models = Vec::new();
    for added in ["README", "a/README", "a/b/two", "a/b/one/below", "a/c/deep/flag", "elsewhere/flag"] {
        let file = checkout.path().join(added);
        let _ = fs::remove_file(file.parent().unwrap());
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, "").unwrap();
        let mut index = git.index().unwrap();
        index.clear().unwrap();
        index.add_all(["*"], git2::IndexAddOption::DEFAULT, None).unwrap();
        let (tree, author) = (
            git.find_tree(index.write_tree().unwrap()).unwrap(),
            git2::Signature::now("Test", "t@example.invalid").unwrap(),
        );
        let commit = git.commit(None, &author, &author, added, &tree, &[]).unwrap();
        let tree = Repository::open(checkout.path()).unwrap().tree(&commit.to_string()).unwrap();
        let [cached, fresh] = [Some(cache.path()), None]
            .map(|cache| Analyzer::new(cache).snapshot(&tree, &Overrides::default()).unwrap().builds.remove(0));
        assert!(cached.model == fresh.model, "after adding {added}");
        models.push(cached.id);
    }
    models.dedup();
    assert_eq!(models.len(), 5);
}

#[test]
fn the_cache_stays_under_its_size() {
    const LIMIT: u64 = 200_000;
    let (directory, mut random) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(3));
    let size = || fs::read_dir(&directory).unwrap().map(|entry| entry.unwrap().metadata().unwrap().len()).sum::<u64>();
    let analyzer = Analyzer::with_cache_size(Some(directory.path()), LIMIT);
    for _ in 0..10 {
        let head = mutate(&project(), &mut random);
        assert_eq!(outcome(&analyzer, &head, None, &[]), outcome(&Analyzer::new(None), &head, None, &[]));
        assert!(size() <= LIMIT);
    }
    assert!(size() > LIMIT / 2, "the cache never filled");
}
