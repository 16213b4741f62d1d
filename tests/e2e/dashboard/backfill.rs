//! `cmedic backfill`, and the operator's link.

use std::path::Path;

use github_stand_in::Process;
use github_stand_in::past::{self, Episode};

use super::*;

fn episodes() -> [Episode; 2] {
    [Episode::new("Break Polly", fault(), -40..-30), Episode::new("Break flang", second_fault(), -10..0)]
}

/// The path and query of the sign-in link in some output.
fn link(output: &str) -> &str {
    output[output.find("/sign-in/operator").expect(output)..].trim()
}

#[tokio::test]
async fn a_clone_is_backfilled_with_no_app_and_only_the_operator_sees_it() {
    let world = World::with_settings(&[("CMEDIC_JOBS", "0")]).await;
    let (range, clone) = (past::write(&world.repo, &episodes()), world.repo.path().to_str().unwrap());
    let environment = [
        ("DATABASE_URL", world.database_url.clone()),
        ("CMEDIC_DATA_DIR", world.folder.path().join("bare").display().to_string()),
        ("CMEDIC_PUBLIC_URL", "https://cmedic.example".to_owned()),
        ("CMEDIC_GITHUB_API_URL", world.github.state().api_url.clone()),
    ];
    let backfill = async |arguments: &[&str]| {
        let mut command = tokio::process::Command::new(BINARY);
        command.args(["backfill", clone, "--name", "ours"]).args(arguments).env_clear().envs(environment.clone());
        let output = command.output().await.unwrap();
        (output.status.code().unwrap(), String::from_utf8([output.stderr, output.stdout].concat()).unwrap())
    };
    assert_has(&backfill(&["nonsense"]).await.1, "cannot read the revision `nonsense`");
    assert_has(&backfill(&["--tags", "v*"]).await.1, "that selects no commit");
    assert_has(&backfill(&[&format!("{range}~2")]).await.1, "Analysed 2 commits of main.\n");
    // As a kill would leave it.
    world.rows::<()>("insert into runs (track_id, head_sha) select max(id), repeat('0', 40) from tracks").await;
    assert_has(&backfill(&[&range]).await.1, "Analysed 2 commits of main. 2 had been done before");
    let (status, output) = backfill(&[]).await;
    assert!(status == 0 && output.contains("left out 1 commit") && output.contains("Analysed 0 commits"), "{output}");

    let server =
        Process::start(Path::new(BINARY), &["serve"], &environment, world.folder.path().join("log")).await.unwrap();
    let (mut operator, mut stranger) = (Visitor::new(&server.url), Visitor::new(&server.url));
    assert!(!stranger.get("/").await.text.contains("ours"));
    assert_eq!(Visitor::signed_in(&world, MAINTAINER).await.get("/repositories/-1").await.status, 404);
    assert_has(&operator.get(link(&server.logged("sign_in").unwrap())).await.text, "ours");
    assert_eq!(stranger.get(link(&server.logged("sign_in").unwrap())).await.status, 403);
    assert_eq!(stranger.get("/repositories/-1").await.status, 404);

    let fixed = operator.json("/repositories/-1/findings?state=fixed").await["items"].take();
    assert_eq!(each(&fixed, "target"), ["LLVMPolly"]);
    let overview = operator.json("/repositories/-1").await;
    assert_eq!((overview["median_seconds_to_fix"].as_f64().unwrap() / 86_400.0).round(), 10.0);
    let errors =
        overview["trend"]["rules"].as_array().unwrap().iter().find(|it| it["rule"] == "unknown-target").unwrap();
    let mut open = errors["open"].as_array().unwrap().clone();
    open.dedup();
    assert_eq!(open, [0, 1, 0, 1]);
    let runs = operator.json("/repositories/-1/runs").await["items"].take();
    assert_eq!(each(&runs, "subject"), ["Break flang", "Revert \"Break Polly\"", "Break Polly", "Start the fork"]);
    let latest = format!("/findings/{}", overview["urgent"][0]["id"]);
    assert_has(&operator.get(&format!("{latest}/patch")).await.text, "+  MLIRIR");
    assert_has(&operator.post(&format!("{latest}/ignore"), "reason=later").await.text, "by the operator");

    assert_eq!(backfill(&[&range, "--public"]).await.0, 0);
    assert_eq!(stranger.get("/repositories/-1").await.status, 200);
    assert_has(&world.run(&["sign-in"], &[]).await.1, "https://cmedic.example/sign-in/operator?token=");
}

#[tokio::test]
async fn a_repository_of_the_app_gets_its_past_and_goes_on_from_there() {
    let world = World::new().await;
    let (range, clone) = (past::write(&world.repo, &episodes()), world.repo.path().to_str().unwrap());
    push(&world, &harmless()).await;
    let arguments = ["backfill", clone, &range, "--name", "ACME/llvm-project", "--replace"];
    assert_has(&world.run(&arguments[..5], &[]).await.1, "give --replace");
    assert_has(&world.run(&[&arguments[..], &["--public"]].concat(), &[]).await.1, "GitHub says");
    assert_has(&world.run(&arguments, &[]).await.1, "Analysed 5 commits");

    push(&world, &[Edit::replace("flang/CMakeLists.txt", "MLIRIr", "MLIRIR")]).await;
    let mut visitor = Visitor::new(&world.server.url);
    let fixed = visitor.json(&format!("{}/findings?state=fixed", home(&world))).await["items"].take();
    assert_eq!(each(&fixed, "target"), ["FIRDialect", "LLVMPolly"]);
    assert_eq!(world.count("select count(*) from runs").await, 6);

    world.repo.set_private(true).await;
    assert_has(&visitor.get(link(&world.run(&["sign-in"], &[]).await.1)).await.text, "the operator");
    assert_eq!(visitor.get(&home(&world)).await.status, 404, "GitHub says who may see it, and the operator does not");
    world.end().await;
}
