//! Ignoring, reopening, fixing and retrying from the dashboard.

use super::*;

#[tokio::test]
async fn ignoring_takes_write_access_and_turns_the_check_green_until_it_is_reopened() {
    let world = World::new().await;
    world.repo.with(|it| it.readers.push("reader".to_owned()));
    let pull = world.open(&fault()).await;
    let (mut reader, mut writer) =
        (Visitor::signed_in(&world, "reader").await, Visitor::signed_in(&world, MAINTAINER).await);
    assert!(!reader.get("/findings/1").await.text.contains("/findings/1/ignore"));
    for action in ["/findings/1/ignore", "/findings/1/reopen", "/findings/1/fix", "/runs/1/retry"] {
        assert_eq!(reader.post(action, "reason=mine").await.status, 403);
        assert_eq!(Visitor::new(&world.server.url).post(action, "reason=mine").await.status, 403);
        for proof in [String::new(), reader.proof().await] {
            assert_eq!(writer.send(action, Some(format!("reason=forged&proof={proof}"))).await.status, 403);
        }
    }
    assert_eq!(writer.post("/findings/1/ignore", "reason=+").await.status, 400);
    assert_eq!(writer.json("/findings/1").await["state"], "open");

    let page = writer.post("/findings/1/ignore", "reason=%3Cb%3Elater").await;
    assert_has(&page.text, "Ignored: </strong>&lt;b&gt;later");
    world.settle().await;
    assert_eq!(conclusion(&pull), "success");

    writer.post("/findings/1/reopen", "").await;
    world.settle().await;
    assert_eq!(conclusion(&pull), "failure");
    let history = writer.json("/findings/1").await["history"].take();
    assert_eq!(each(&history, "kind"), ["reopened", "ignored", "appeared"]);
    assert_eq!((&history[1]["actor"], &history[1]["reason"]), (&MAINTAINER.into(), &"<b>later".into()));

    writer.post("/findings/1/fix", "").await;
    world.settle().await;
    assert_eq!(conclusion(&pull), "success");
    assert_eq!(writer.json("/findings/1").await["state"], "fixed");
    assert_eq!(writer.post("/findings/1/fix", "").await.status, 409);
    world.end().await;
}

#[tokio::test]
async fn a_fix_pull_request_has_that_one_finding_and_a_refusal_says_why() {
    let world = World::with_base([fault(), second_fault(), policy("push = \"never\"\n")].concat()).await;
    push(&world, &harmless()).await;
    let mut writer = Visitor::signed_in(&world, MAINTAINER).await;
    let found = writer.json(&format!("{}/findings?q=pollyils", home(&world))).await;
    let finding = format!("/findings/{}", found["items"][0]["id"]);

    writer.post(&format!("{finding}/fix"), "").await;
    world.settle().await;
    assert_has(&writer.get(&finding).await.text, "Nothing was committed, because <code>.cmedic.toml</code> says");

    push(&world, &policy("")).await;
    writer.post(&format!("{finding}/fix"), "").await;
    world.settle().await;
    let pull = world.repo.pull(writer.json(&finding).await["fix_request"]["pull"].as_u64().unwrap());
    let read = |path| String::from_utf8(world.repo.read(&pull.head(), path)).unwrap();
    assert_has(&read("polly/CMakeLists.txt"), "PUBLIC PollyISL)");
    assert_has(&read("flang/CMakeLists.txt"), "MLIRIr");
    world.end().await;
}

#[tokio::test]
async fn a_failed_run_says_why_and_can_be_retried() {
    let world = World::new().await;
    let pull = world.open(&fault()).await;
    push(&world, &second_fault()).await;
    world.rows::<()>("update runs set state = 'failed', error = 'the fetch took too long', report = null").await;
    let mut writer = Visitor::signed_in(&world, MAINTAINER).await;
    for (run, track) in world.rows::<(i64, i64)>("select max(id), track_id from runs group by track_id").await {
        let page = writer.get(&format!("/runs/{run}")).await.text;
        assert!(page.contains("the fetch took too long") && page.contains(">Retry<"));
        assert_eq!(writer.post(&format!("/runs/{run}/retry"), "").await.status, 200);
        world.settle().await;
        let runs = writer.json(&format!("/tracks/{track}")).await["runs"]["items"].take();
        assert_eq!(each(&runs, "state")[..2], ["analysed", "failed"]);
        assert_eq!(writer.post(&format!("/runs/{run}/retry"), "").await.status, 409);
    }
    assert_eq!(pull.repo.checks(&pull.head()).len(), 2);
    world.end().await;
}
