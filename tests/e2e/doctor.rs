//! `cmedic doctor`, on a server that works and on one with each thing wrong.

use serde_json::json;

use crate::world::*;

async fn doctor(world: &World, settings: &[(&str, &str)]) -> (i32, String) {
    world.run(&["doctor"], &[&[("CMEDIC_PUBLIC_URL", world.server.url.as_str())], settings].concat()).await
}

#[tokio::test]
async fn a_server_that_works_has_no_problem_even_with_the_least_permissions() {
    let world = World::new().await;
    world.open(&harmless()).await;
    let (status, text) = doctor(&world, &[]).await;
    let topics: Vec<_> =
        text.lines().map(|line| line.strip_prefix("ok").unwrap().split(':').next().unwrap().trim()).collect();
    assert_eq!((status, topics), (0, vec!["database", "key", "permissions", "installations", "webhook"]));

    world.github.state().app["permissions"]["contents"] = "read".into();
    let (status, text) = doctor(&world, &[]).await;
    assert!(status == 0 && text.contains("without `contents: write`, fixes are offered as patches"), "{text}");
    world.end().await;
}

#[tokio::test]
async fn each_problem_is_named_with_its_remedy() {
    let world = World::new().await;
    let finds = async |world: &World, settings: &[(&str, &str)], parts: &[&str]| {
        let (status, text) = doctor(world, settings).await;
        assert_eq!(status, 2, "{text}");
        parts.iter().for_each(|part| assert_has(&text, part));
    };
    let nowhere = database_url(world.folder.path(), "cmedic");
    finds(&world, &[("DATABASE_URL", &nowhere)], &["problem database: cannot connect", "ok      key"]).await;
    finds(&world, &[("CMEDIC_APP_ID", "1")], &["problem key", "is not this App", "CMEDIC_APP_ID"]).await;
    finds(&world, &[("CMEDIC_WEBHOOK_SECRET", "")], &["this server has no secret"]).await;
    let moved = format!("{}/bot", world.server.url);
    finds(&world, &[("CMEDIC_PUBLIC_URL", &moved)], &[&format!("webhook URL to {moved}/webhook")]).await;

    world.github.state().installations.values_mut().for_each(|it| it.writes_contents = false);
    finds(&world, &[], &["acme has not accepted `contents: write`"]).await;
    world.open(&harmless()).await;
    world.github.state().deliveries.last_mut().unwrap().status = 401;
    finds(&world, &[], &["Invalid HTTP Response: 401", "the same value"]).await;

    world.github.state().app = json!({ "permissions": { "checks": "read" }, "events": ["push"] });
    world.github.state().installations.clear();
    let parts = ["lacks `checks: write`", "the event `pull_request`", "/apps/cmedic/installations/new"];
    finds(&world, &[], &parts).await;

    let page = world.github.state().url.clone();
    world.github.state().webhook_url = format!("{page}/webhook");
    finds(&world, &[("CMEDIC_PUBLIC_URL", &page)], &["from here, ", "Start `cmedic serve`"]).await;
}
