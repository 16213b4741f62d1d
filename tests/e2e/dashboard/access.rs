//! What a visitor must not see or do.

use super::*;

const SECRETS: [&str; 5] = ["acme", "llvm-project", "Polly", "A change", "Toy"];

/// Each route of the API, its page, and the one download that has no twin there.
fn with_pages(routes: &[(String, String)]) -> Vec<String> {
    let page = |path: &str| match &path["/api".len()..] {
        "/repositories" => "/".to_owned(),
        page => page.trim_end_matches(".csv").to_owned(),
    };
    let mut all: Vec<_> = routes.iter().flat_map(|(_, path)| [path.clone(), page(path)]).collect();
    all.extend(all.iter().find(|path| path.starts_with("/findings/")).map(|path| format!("{path}/patch")));
    all
}

#[tokio::test]
async fn no_route_shows_a_private_repository_to_a_stranger_or_to_another_installation() {
    let (world, routes) = with_every_route().await;
    world.repo.set_private(true).await;
    let theirs = world.github.create("other/fork", &policy(""));
    theirs.with(|it| it.maintainers = vec!["outsider".to_owned()]);
    theirs.installation("created").await;
    world.settle().await;
    let (paths, mut insider) = (with_pages(&routes), Visitor::signed_in(&world, MAINTAINER).await);
    for path in &paths {
        assert_eq!(insider.get(path).await.status, 200, "{path}");
    }

    let id = |prefix: &str| paths.iter().find_map(|path| path.strip_prefix(prefix)).unwrap().to_owned();
    let (finding, run, track) = (id("/findings/"), id("/runs/"), id("/tracks/"));
    let before =
        world.count("select (select count(*) from finding_events) + (select count(*) from fix_requests)").await;
    for mut visitor in [Visitor::new(&world.server.url), Visitor::signed_in(&world, "outsider").await] {
        let mut answers = Vec::new();
        for path in paths.iter().filter(|path| !["/", "/api/repositories"].contains(&path.as_str())) {
            answers.push(visitor.get(path).await);
            // Nor by way of a repository that they may see.
            let (ours, own) = (home(&world), format!("/repositories/{}", theirs.id));
            if path.contains(&ours) {
                answers.push(visitor.get(&format!("{}?track={track}", path.replace(&ours, &own))).await);
            }
        }
        for action in ["ignore", "reopen", "fix"] {
            answers.push(visitor.post(&format!("/findings/{finding}/{action}"), "reason=mine").await);
        }
        answers.push(visitor.post(&format!("/runs/{run}/retry"), "").await);
        assert!(answers.iter().all(|it| it.status == 404));

        let absent = visitor.get("/findings/404").await.text;
        assert_eq!(
            visitor.get(&format!("/findings/{finding}")).await.text.replace(&format!("%2F{finding}\""), "%2F404\""),
            absent
        );
        let by_run = format!("/api/repositories/{}/findings?state=all&origin=all&run={run}", theirs.id);
        for path in ["/", "/api/repositories", "/metrics", &by_run] {
            answers.push(visitor.get(path).await);
        }
        for answer in answers {
            // The link for signing in leads back to the address that they typed.
            let text = answer.text.replace(&answer.path.replace('/', "%2F"), "");
            assert!(!SECRETS.iter().any(|word| text.contains(word)), "{}: {text}", answer.path);
        }
    }
    assert_eq!(
        world.count("select (select count(*) from finding_events) + (select count(*) from fix_requests)").await,
        before
    );
    world.end().await;
}

#[tokio::test]
async fn a_repository_vanishes_the_moment_it_is_private_and_no_late_event_brings_it_back() {
    let world = World::with_settings(&[("CMEDIC_JOBS", "0")]).await;
    let mut worker = world.worker(1).await;
    world.open(&fault()).await;
    let while_public = world.github.state().deliveries[0].clone();
    let is_hidden = async || !world.get("/").await.1.contains("acme") && world.get("/findings/1").await.0 == 404;
    assert!(!is_hidden().await);

    worker.stop().await;
    world.repo.set_private(true).await;
    assert!(is_hidden().await, "that must not wait for a worker");

    let _worker = world.worker(1).await;
    world.github.deliver(github_stand_in::state::Delivery { guid: "late".to_owned(), ..while_public }).await;
    world.settle().await;
    assert!(is_hidden().await);

    world.repo.set_private(false).await;
    world.settle().await;
    assert!(!is_hidden().await);
    world.end().await;
}

#[tokio::test]
async fn access_lasts_as_long_as_it_does_on_github() {
    let world = World::new().await;
    world.repo.set_private(true).await;
    world.open(&fault()).await;
    let mut visitor = Visitor::new(&world.server.url);
    assert_has(&visitor.get("/findings/1").await.text, "href=\"/sign-in?next=%2Ffindings%2F1\"");
    assert_eq!(visitor.get("/sign-in/done?code=1&state=forged").await.status, 403);
    assert_eq!(visitor.get("/sign-in?next=//elsewhere.example").await.path, "/");
    assert_eq!(visitor.get("/sign-in?next=%2Ffindings%2F1").await.path, "/findings/1");

    visitor.send("/sign-out", Some("proof=forged".to_owned())).await;
    assert_eq!(visitor.get("/findings/1").await.status, 200);
    visitor.post("/sign-out", "").await;
    assert_eq!(visitor.get("/findings/1").await.status, 404);

    visitor.get("/sign-in").await;
    for (maintainers, status) in [(vec![MAINTAINER.to_owned()], 200), (Vec::new(), 404)] {
        world.repo.with(|it| it.maintainers = maintainers);
        world.rows::<()>("update sessions set expires_at = now()").await;
        assert_eq!(visitor.get("/api/findings/1").await.status, 401);
        assert_eq!(visitor.get("/findings/1").await.status, status);
    }
    let answer = client().get(&world.server.url).send().await.unwrap();
    let policy = answer.headers()["content-security-policy"].to_str().unwrap();
    assert!(policy.starts_with("default-src 'none'; style-src 'self'; img-src 'self';") && !policy.contains("unsafe"));
    world.end().await;
}
