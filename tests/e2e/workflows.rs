//! Without a server: the GitHub Action's script, in a checkout like the one that a runner makes.

use std::path::Path;
use std::process::Command;

use github_stand_in::miniature;
use serde_json::Value;

use crate::world::{BINARY, assert_has};

/// Both branches add a misspelt link. `merge` is the commit that GitHub makes for the pull request.
const HISTORY: &str = r#"
    cp -R "$1" origin && cd origin && git init -q -b main && git add . && git commit -qm start && git branch topic
    git config uploadpack.allowAnySHA1InWant true
    sed -i.old 's/  MLIRIR/  MLIRIr/' flang/CMakeLists.txt && git commit -qam base
    git checkout -q topic && sed -i.old 's/PUBLIC PollyISL/PUBLIC PollyILS/' polly/CMakeLists.txt && git commit -qam head
    git checkout -qb merge main && git merge -q --no-edit topic && git rev-parse topic main
    git checkout -qb rebased && git commit -q --allow-empty -m more"#;

fn shell(directory: &Path, script: &str) -> String {
    let mut command = Command::new("sh");
    command.args(["-ec", script, "sh"]).arg(miniature::directory()).current_dir(directory);
    command.envs([("GIT_CONFIG_GLOBAL", "/dev/null"), ("EMAIL", "a@example.com")]);
    let output = command.envs([("GIT_AUTHOR_NAME", "a"), ("GIT_COMMITTER_NAME", "a")]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The exit status, the annotations, and how many results the SARIF has.
fn action(home: &Path, branch: &str, inputs: &[(&str, &str)]) -> (i32, String, Option<usize>) {
    let runner = tempfile::tempdir().unwrap();
    shell(
        runner.path(),
        &format!("git clone -q --depth=1 -b {branch} 'file://{}/origin' work; :>output", home.display()),
    );
    let mut command = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/deploy/action"));
    command.current_dir(runner.path().join("work")).env("CMEDIC", BINARY).env("CMEDIC_CACHE_DIR", home.join("cache"));
    command.env("RUNNER_TEMP", runner.path()).env("GITHUB_OUTPUT", runner.path().join("output"));
    let output = command.envs(inputs.iter().copied()).output().unwrap();
    let results = std::fs::read_to_string(runner.path().join("output")).unwrap().strip_prefix("sarif=").map(|path| {
        let sarif: Value = serde_json::from_slice(&std::fs::read(path.trim_end()).unwrap()).unwrap();
        sarif["runs"][0]["results"].as_array().unwrap().len()
    });
    (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap(), results)
}

#[test]
fn the_action_reports_what_a_change_brings_from_a_checkout_of_depth_one() {
    let home = tempfile::tempdir().unwrap();
    let commits = shell(home.path(), HISTORY);
    let (head, base) = commits.trim_end().split_once('\n').unwrap();

    for (branch, event) in [("merge", ("PULL_HEAD", head)), ("merge", ("BASE", base)), ("rebased", ("BASE", base))] {
        let (status, annotations, results) = action(home.path(), branch, &[event]);
        assert_eq!((status, annotations.lines().count(), results), (1, 1, Some(1)), "{annotations}");
        assert_has(&annotations, "::error title=unknown-target,file=polly/CMakeLists.txt,line=18,");
    }
    let (status, annotations, results) = action(home.path(), "merge", &[("ARGUMENTS", "--rule\nunknown-target\n")]);
    assert_eq!((status, results), (1, Some(2)), "{annotations}");

    let (status, annotations, results) = action(home.path(), "topic", &[("PULL_HEAD", head)]);
    assert_eq!((status, results), (2, None));
    assert_has(&annotations, "not the pull request's merge commit");
}
