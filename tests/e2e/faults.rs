//! Crashes, outages and lost answers. Each story ends with the review made, and made once.

use github_stand_in::{Fault, Limit, Process};

use crate::world::*;

/// The requests that mark each stage of a review.
const STAGES: [&str; 7] = [
    "GET /compare/",
    "POST /check-runs",
    "POST /git-upload-pack",
    "POST reviewThreads",
    "POST /reviews",
    "POST /comments",
    "PATCH /check-runs/",
];
const QUICK_TAKEOVER: (&str, &str) = ("CMEDIC_WORKER_TIMEOUT", "2");

#[tokio::test]
async fn the_server_is_killed_at_each_stage() {
    let mut world = World::with_settings(&[QUICK_TAKEOVER]).await;
    for stage in STAGES {
        let gate = world.github.hold(stage);
        let pull = world.repo.open(stage, &fault()).await;
        gate.reached().await;
        world.server.kill();
        world.restart().await;
        world.settle().await;
        assert_reviewed_once(&pull);
    }
    world.end().await;
}

#[tokio::test]
async fn one_worker_after_another_is_killed_and_the_next_takes_over() {
    let world = World::with_settings(&[QUICK_TAKEOVER, ("CMEDIC_JOBS", "0")]).await;
    let pull = world.repo.open("A change", &fault()).await;
    for stage in STAGES {
        let gate = world.github.hold(stage);
        let mut worker = world.worker(1).await;
        gate.reached().await;
        let children = worker.children();
        worker.kill();
        world
            .until("its children to follow", async || children.iter().all(|id| Process::status(*id, "VmRSS").is_none()))
            .await;
    }
    let _worker = world.worker(1).await;
    world.settle().await;
    assert_reviewed_once(&pull);
    world.end().await;
}

#[tokio::test]
async fn a_fix_is_committed_once_though_the_server_dies_as_it_commits() {
    let mut world = World::with_settings(&[QUICK_TAKEOVER]).await;
    let pull = world.open(&fault()).await;
    let gate = world.github.hold("POST createCommitOnBranch");
    pull.comment(MAINTAINER, "/cmedic fix").await;
    gate.reached().await;
    let fixed = pull.head();
    world.server.kill();
    world.restart().await;
    world.settle().await;
    assert_eq!((pull.head(), conclusion(&pull).as_str(), pull.said().len()), (fixed.clone(), "success", 2));
    assert_has(&pull.said()[1], &format!("Committed the fix as {fixed}"));
    world.end().await;
}

#[tokio::test]
async fn a_write_goes_through_and_its_answer_is_a_502() {
    let world = World::new().await;
    let mut pulls = Vec::new();
    for write in ["POST /check-runs", "POST /reviews", "POST /comments", "PATCH /check-runs/"] {
        world.github.spoil(write, Fault::LoseAnswer);
        pulls.push(world.repo.open(write, &fault()).await);
        world.settle().await;
    }
    pulls.iter().for_each(assert_reviewed_once);
    world.end().await;
}

#[tokio::test]
async fn postgres_restarts_in_the_middle_of_a_review() {
    let disk = tempfile::tempdir().unwrap();
    let environment = [("CMEDIC_DATA_DIR", disk.path().display().to_string())];
    let start =
        async || Process::start(BINARY.as_ref(), &["serve"], &environment, disk.path().join("log")).await.unwrap();
    let mut postgres = start().await;
    let world =
        World::from(Plan { database_url: Some(database_url(disk.path(), "postgres")), ..Plan::default() }).await;

    let gate = world.github.hold("POST /reviews");
    let before = world.repo.open("Before", &fault()).await;
    gate.reached().await;
    postgres.stop().await;
    gate.open();
    let (health, during) = tokio::join!(world.get("/healthz"), async { world.repo.open("During", &fault()).await });
    let refused =
        world.github.state().deliveries.iter().find(|it| it.payload["number"] == during.number).unwrap().clone();
    assert_eq!((health.0, refused.status), (503, 503), "a delivery that is not on disk is not accepted");

    let _postgres = start().await;
    assert_eq!((world.get("/healthz").await.0, world.github.deliver(refused).await), (200, 202));
    world.settle().await;
    [before, during].iter().for_each(assert_reviewed_once);
    world.end().await;
}

#[tokio::test]
async fn deliveries_come_twice_and_out_of_order() {
    let world = World::new().await;
    world.github.state().losing_deliveries = true;
    let pull = world.repo.open("A change", &harmless()).await;
    pull.close().await;
    pull.reopen().await;
    pull.push(&fault()).await;
    world.github.state().losing_deliveries = false;
    let deliveries = world.github.state().deliveries.clone();
    for delivery in deliveries.into_iter().rev() {
        let (first, second) = tokio::join!(world.github.deliver(delivery.clone()), world.github.deliver(delivery));
        assert_eq!((first.min(second), first.max(second)), (200, 202));
        world.settle().await;
    }
    assert_reviewed_once(&pull);
    assert_eq!(world.count("select count(*) from runs").await, 1);
    world.end().await;
}

#[tokio::test]
async fn deliveries_missed_while_down_are_asked_for_again() {
    let mut world = World::with_settings(&[("CMEDIC_JOBS", "0")]).await;
    assert!(world.server.stop().await.unwrap().success());
    let pull = world.repo.open("While you were out", &fault()).await;
    for _ in 0..100 {
        pull.comment(CONTRIBUTOR, "Anybody there?").await;
    }
    world.restart().await;
    let _worker = world.worker(1).await;
    world.until("the review", async || pull.check().is_some()).await;
    world.settle().await;
    assert_reviewed_once(&pull);
    assert_eq!(world.github.state().requests.iter().filter(|it| it.ends_with("/attempts")).count(), 101);
    world.end().await;
}

#[tokio::test]
async fn no_request_is_made_during_either_kind_of_rate_limit() {
    let world = World::new().await;
    for (request, kind) in
        [("GET /pulls/", Limit::Primary), ("POST /reviews", Limit::Secondary), ("POST /graphql", Limit::Primary)]
    {
        world.github.spoil(request, Fault::Limit(kind, 2));
        let pauses = || world.logs().matches("pausing the installation").count();
        let (before, first) = (pauses(), world.repo.open("Limited", &fault()).await);
        world.until("the pause", async || pauses() > before).await;
        let second = world.open(&fault()).await;
        [first, second].iter().for_each(assert_reviewed_once);
    }
    world.end().await;
}

#[tokio::test]
async fn a_token_expires_before_a_request_and_before_a_fetch() {
    let world = World::new().await;
    world.repo.set_private(true).await;
    world.settle().await;
    world.github.expire_tokens();
    let gate = world.github.hold("POST /check-runs");
    let pull = world.repo.open("A change", &fault()).await;
    gate.reached().await;
    world.github.expire_tokens();
    gate.open();
    world.settle().await;
    assert_reviewed_once(&pull);
    assert_has(&world.logs(), "GitHub refused the token");
    world.end().await;
}

#[tokio::test]
async fn a_fetch_is_cut_short_or_stalls() {
    let world = World::with_settings(&[("CMEDIC_FETCH_TIMEOUT", "5")]).await;
    world.github.spoil("POST /git-upload-pack", Fault::CutShort);
    assert_reviewed_once(&world.open(&fault()).await);
    let _never_opened = world.github.hold("POST /git-upload-pack");
    assert_reviewed_once(&world.open(&[fault(), harmless()].concat()).await);
    assert!(!world.logs().contains("damaged"), "a failure of the network is no reason to fetch everything again");
    world.end().await;
}

#[tokio::test]
async fn a_corrupt_clone_is_fetched_afresh() {
    let mut world = World::new().await;
    let pull = world.open(&fault()).await;
    for suffix in [".pack", ".idx", "HEAD", "shallow"] {
        world.server.stop().await;
        let files = walkdir::WalkDir::new(world.clone_of(&world.repo)).into_iter().flatten();
        for file in files.filter(|file| file.file_name().to_string_lossy().ends_with(suffix)) {
            let mut bytes = std::fs::read(file.path()).unwrap();
            let middle = bytes.len() / 3..bytes.len() * 2 / 3;
            bytes[middle].fill(b'?');
            std::fs::remove_file(file.path()).and_then(|()| std::fs::write(file.path(), bytes)).unwrap();
        }
        world.restart().await;
        pull.push(&harmless()).await;
        world.settle().await;
        assert_reviewed_once(&pull);
    }
    assert_has(&world.logs(), "discarding a damaged clone");
    world.end().await;
}

#[tokio::test]
async fn a_stopping_server_finishes_the_review_in_hand() {
    let mut world = World::new().await;
    let gate = world.github.hold("POST /git-upload-pack");
    let pull = world.repo.open("A change", &fault()).await;
    gate.reached().await;
    world.server.terminate();
    world.until("the signal", async || world.server.log().contains("finishing the work in hand")).await;
    gate.open();
    assert!(world.server.stop().await.unwrap().success());
    assert_reviewed_once(&pull);
    world.end().await;
}

#[tokio::test]
async fn a_worker_that_was_taken_for_dead_is_not_raced_by_the_next() {
    let world = World::new().await;
    // It has been told that there is no summary yet, and is about to post one.
    let gate = world.github.hold("GET /comments");
    let pull = world.repo.open("A change", &fault()).await;
    gate.reached().await;
    world
        .rows::<()>("select graphile_worker.force_unlock_workers(array(select locked_by from graphile_worker.jobs))")
        .await;
    world.until("the takeover", async || world.logs().contains("postponed") || !pull.said().is_empty()).await;
    gate.open();
    world.settle().await;
    assert_reviewed_once(&pull);
    world.end().await;
}

#[tokio::test]
async fn a_limit_that_gives_no_time_means_a_minute_and_then_two() {
    let world = World::new().await;
    for _ in 0..2 {
        world.github.spoil("GET /pulls/", Fault::Limit(Limit::Unmarked, 0));
    }
    let pull = world.repo.open("Limited", &fault()).await;
    for minutes in [1, 2] {
        let waiting = "select count(*) from graphile_worker.jobs join installations on run_at = paused_until";
        world.until("the pause", async || world.count(waiting).await == 1).await;
        assert_eq!(world.count("select extract(minutes from pause)::bigint from installations").await, minutes);
        world.rows::<()>("update installations set paused_until = now()").await;
        world.hurry().await;
    }
    world.settle().await;
    assert_reviewed_once(&pull);
    world.end().await;
}

#[tokio::test]
async fn one_token_serves_every_job_while_it_lasts() {
    let world = World::new().await;
    let minted = world.github.state().tokens.len();
    for _ in 0..2 {
        assert_reviewed_once(&world.open(&fault()).await);
    }
    assert_eq!(world.github.state().tokens.len(), minted);
    world.end().await;
}

#[tokio::test]
async fn a_head_that_github_cannot_find_yet_is_waited_for() {
    let world = World::new().await;
    world.github.spoil("GET /compare/", Fault::Refuse(404));
    world.github.spoil("POST /git-upload-pack", Fault::Refuse(404));
    assert_reviewed_once(&world.open(&fault()).await);
    world.end().await;
}

#[tokio::test]
async fn a_diff_that_github_cannot_make_holds_up_neither_the_summary_nor_the_check() {
    let world = World::new().await;
    world.github.spoil("GET /files", Fault::Refuse(500));
    let gate = world.github.hold("GET /files");
    let pull = world.repo.open("Huge", &fault()).await;
    gate.reached().await;
    assert_eq!((conclusion(&pull).as_str(), pull.said().len()), ("failure", 1));
    gate.open();
    world.settle().await;
    assert_reviewed_once(&pull);
    world.end().await;
}

#[tokio::test]
async fn a_fetch_that_keeps_failing_fails_the_check_until_it_is_asked_for_again() {
    let world = World::new().await;
    for _ in 0..5 {
        world.github.spoil("GET /info/refs", Fault::Refuse(503));
    }
    let pull = world.open(&harmless()).await;
    assert_eq!((conclusion(&pull).as_str(), pull.check().unwrap().title.as_str()), ("failure", "The analysis failed"));
    world.command(&pull, MAINTAINER, "/cmedic recheck").await;
    assert_eq!(conclusion(&pull), "success");
    world.end().await;
}

#[tokio::test]
async fn an_analyst_that_is_killed_is_replaced() {
    let world = World::new().await;
    let gate = world.github.hold("POST /git-upload-pack");
    let pull = world.repo.open("A change", &fault()).await;
    gate.reached().await;
    let [child] = world.server.children()[..] else { panic!("one child should be fetching") };
    nix::sys::signal::kill(nix::unistd::Pid::from_raw(child.cast_signed()), nix::sys::signal::SIGKILL).unwrap();
    world.settle().await;
    assert_reviewed_once(&pull);
    world.end().await;
}

#[tokio::test]
async fn a_comparison_that_github_cannot_make_fails_the_check() {
    let world = World::new().await;
    for status in [500, 422, 503, 422, 422] {
        world.github.spoil("GET /compare/", Fault::Refuse(status));
    }
    let pull = world.open(&harmless()).await;
    assert_eq!((conclusion(&pull).as_str(), pull.check().unwrap().title.as_str()), ("failure", "The analysis failed"));
    world.end().await;
}
