//! What a visitor sees, and must not see.

use crate::world::*;

const PAGES: [&str; 4] = ["/", "/tracks/1", "/findings/1", "/findings/1/patch"];

#[tokio::test]
async fn a_stored_finding_is_listed_and_explained() {
    let world = World::new().await;
    assert_has(&world.get("/").await.1, "No findings");
    let pull = world.open(&fault()).await;
    for page in PAGES {
        let (status, text) = world.get(page).await;
        assert_eq!(status, 200);
        assert_has(&text, "LLVMPolly");
    }
    pull.push(&mend()).await;
    world.settle().await;
    assert_has(&world.get("/findings/1").await.1, &format!("/commit/{}", pull.head()));

    for page in ["/findings/2", "/findings/x", "/tracks/99999999999999999999", "/nothing"] {
        assert_eq!(world.get(page).await.0, 404);
    }
    let answer = client().get(&world.server.url).send().await.unwrap();
    assert_has(answer.headers()["content-security-policy"].to_str().unwrap(), "default-src 'none'");
    assert_eq!(world.get("/assets/style.css").await.0, 200);
    world.end().await;
}

#[tokio::test]
async fn a_repository_vanishes_the_moment_it_is_private_and_no_late_event_brings_it_back() {
    let world = World::with_settings(&[("CMEDIC_JOBS", "0")]).await;
    let mut worker = world.worker(1).await;
    world.open(&fault()).await;
    let while_public = world.github.state().deliveries[0].clone();
    let is_hidden = async || {
        let mut all = world.get("/metrics").await.1;
        for page in PAGES {
            all += &world.get(page).await.1;
        }
        !["acme", "llvm-project", "Polly", "A change"].iter().any(|word| all.contains(word))
    };
    assert!(!is_hidden().await);

    worker.stop().await;
    world.repo.set_private(true).await;
    assert!(is_hidden().await, "that must not wait for a worker");
    let (private, absent) = (world.get("/findings/1").await, world.get("/findings/404").await);
    assert_eq!((private.0, private.1.replace("%2F1", "%2F404")), absent);

    let _worker = world.worker(1).await;
    world.github.deliver(github_stand_in::state::Delivery { guid: "late".to_owned(), ..while_public }).await;
    world.settle().await;
    assert!(is_hidden().await);

    world.repo.set_private(false).await;
    world.settle().await;
    assert!(!is_hidden().await);
    world.end().await;
}

/// A browser, as far as cookies and redirects go.
#[derive(Default)]
struct Browser(std::collections::BTreeMap<String, String>);

impl Browser {
    /// The address at which it ends up, the status and the page.
    async fn visit(&mut self, world: &World, method: reqwest::Method, path: &str) -> (String, u16, String) {
        let (mut url, mut method) = (url::Url::parse(&world.server.url).unwrap().join(path).unwrap(), method);
        loop {
            assert_eq!(url.host_str(), Some("127.0.0.1"), "sent to another site");
            let cookies: Vec<_> = self.0.iter().map(|(name, value)| format!("{name}={value}")).collect();
            let answer =
                client().request(method, url.clone()).header("cookie", cookies.join("; ")).send().await.unwrap();
            if let Some(cookie) = answer.headers().get("set-cookie").map(|it| it.to_str().unwrap()) {
                ["HttpOnly", "SameSite=Lax", "Secure"].iter().for_each(|flag| assert_has(cookie, flag));
                let (name, value) = cookie.split(';').next().unwrap().split_once('=').unwrap();
                self.0.insert(name.to_owned(), value.to_owned());
            }
            match answer.headers().get("location") {
                Some(next) => (url, method) = (url.join(next.to_str().unwrap()).unwrap(), reqwest::Method::GET),
                None => return (url.path().to_owned(), answer.status().as_u16(), answer.text().await.unwrap()),
            }
        }
    }

    async fn get(&mut self, world: &World, path: &str) -> (String, u16, String) {
        self.visit(world, reqwest::Method::GET, path).await
    }

    async fn pages_with_the_finding(&mut self, world: &World) -> usize {
        let mut count = 0;
        for page in PAGES {
            count += usize::from(self.get(world, page).await.2.contains("Polly"));
        }
        count
    }
}

#[tokio::test]
async fn a_private_repository_shows_to_those_who_can_read_it_for_as_long_as_they_can() {
    let world = World::new().await;
    world.repo.set_private(true).await;
    world.open(&fault()).await;
    let theirs = world.github.create("other/llvm-project", &policy(""));
    theirs.with(|it| it.maintainers = vec!["outsider".to_owned()]);

    let (mut insider, mut outsider) = (Browser::default(), Browser::default());
    assert_has(&insider.get(&world, "/findings/1").await.2, "href=\"/sign-in?next=%2Ffindings%2F1\"");
    assert_eq!(insider.get(&world, "/sign-in?next=%2Ffindings%2F1").await.0, "/findings/1");
    assert_eq!(insider.pages_with_the_finding(&world).await, PAGES.len());
    insider.visit(&world, reqwest::Method::POST, "/sign-out").await;
    assert_eq!(insider.pages_with_the_finding(&world).await, 0);

    world.github.state().visitor = "outsider".to_owned();
    let (path, _, page) = outsider.get(&world, "/sign-in?next=//elsewhere.example").await;
    assert!(path == "/" && page.contains("outsider") && !page.contains("acme"));
    assert_eq!(outsider.pages_with_the_finding(&world).await, 0);
    assert_eq!(outsider.get(&world, "/sign-in/done?code=1&state=forged").await.1, 403);

    world.github.state().visitor = MAINTAINER.to_owned();
    insider.get(&world, "/sign-in").await;
    for (maintainers, pages) in [(vec![MAINTAINER.to_owned()], PAGES.len()), (Vec::new(), 0)] {
        world.repo.with(|it| it.maintainers = maintainers);
        world.rows::<()>("update sessions set expires_at = now()").await;
        assert_eq!(insider.pages_with_the_finding(&world).await, pages);
    }
    world.end().await;
}
