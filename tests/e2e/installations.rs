//! Installations and repositories change under the App.

use github_stand_in::miniature;

use crate::world::*;

#[tokio::test]
async fn a_suspended_installation_is_left_alone_and_caught_up_with_afterwards() {
    let world = World::new().await;
    let pull = world.open(&harmless()).await;
    world.repo.installation("suspend").await;
    pull.push(&fault()).await;
    world.settle().await;
    assert!(pull.check().is_none() && !world.get("/").await.1.contains("acme"));

    world.repo.installation("unsuspend").await;
    world.settle().await;
    assert_reviewed_once(&pull);
    world.end().await;
}

#[tokio::test]
async fn the_jobs_and_the_clone_of_a_deleted_installation_go() {
    let mut world = World::new().await;
    world.open(&fault()).await;
    let gate = world.github.hold("GET /compare/");
    let pull = world.repo.open("Too late", &harmless()).await;
    gate.reached().await;
    world.repo.installation("deleted").await;
    gate.open();
    world.settle().await;
    assert!(pull.check().is_none());
    assert_eq!(world.get("/findings/1").await.0, 404);

    world.server.stop().await;
    world.restart().await;
    world.until("the clone to go", async || !world.clone_of(&world.repo).exists()).await;
    world.end().await;
}

#[tokio::test]
async fn a_repository_keeps_its_history_through_a_rename_and_a_transfer() {
    let world = World::new().await;
    let pull = world.open(&fault()).await;
    let stale = world.github.state().deliveries[0].clone();
    for name in ["acme/toolchain", "newco/toolchain"] {
        world.repo.rename(name).await;
        pull.push(&harmless()).await;
        world.settle().await;
        assert_reviewed_once(&pull);
        assert_has(&world.get("/findings/1").await.1, name);
    }
    world.github.deliver(github_stand_in::state::Delivery { guid: "late".to_owned(), ..stale }).await;
    world.settle().await;
    assert_has(&world.get("/findings/1").await.1, "newco/toolchain");
    assert_eq!(world.count("select count(*) from findings").await, 1);
    world.end().await;
}

#[tokio::test]
async fn a_rename_whose_event_is_lost_is_followed_even_if_another_repository_takes_the_name() {
    let world = World::new().await;
    for (name, usurped) in [("acme/second", None), ("acme/third", Some("acme/second"))] {
        world.github.state().losing_deliveries = true;
        world.repo.rename(name).await;
        let usurper = usurped.map(|old| world.github.create(old, &miniature::files()));
        world.github.state().losing_deliveries = false;
        assert_reviewed_once(&world.open(&fault()).await);
        assert!(usurper.is_none_or(|repo| repo.with(|it| it.checks.is_empty())));
    }
    world.end().await;
}
