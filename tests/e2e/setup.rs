//! Starting from nothing: no database, no App, or wrong settings.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use github_stand_in::{GitHub, Options, Process, eventually};

use crate::world::*;

fn attribute(page: &str, before: &str) -> String {
    let value = page.split_once(before).unwrap().1.split('"').next().unwrap();
    value.replace("&quot;", "\"").replace("&amp;", "&")
}

#[tokio::test]
async fn a_bare_server_registers_its_app_and_survives_a_kill() {
    let github = GitHub::start(Options { description: Some(tool("api.json")), ..Options::default() }).await.unwrap();
    let repo = github.create("acme/llvm-project", &github_stand_in::miniature::files());
    // No other user may enter it, and it is too long a path for a socket.
    let home = tempfile::Builder::new().permissions(PermissionsExt::from_mode(0o700)).tempdir().unwrap();
    let data = home.path().join("a folder with a long name, ".repeat(4));
    let environment =
        [("CMEDIC_DATA_DIR", data.display().to_string()), ("CMEDIC_GITHUB_API_URL", github.state().api_url.clone())];
    let start = async |log| Process::start(Path::new(BINARY), &["serve"], &environment, home.path().join(log)).await;
    let mut server = start("first").await.unwrap();
    let get = async |url: &str| client().get(url).send().await.unwrap();

    for path in ["/setup", "/setup?token=guess", "/setup/done?code=x&state=guess"] {
        assert_eq!(get(&format!("{}{path}", server.url)).await.status(), 403);
    }
    let link = server.logged("link").unwrap();
    let page = async |choices: &str| get(&format!("{link}{choices}")).await.text().await.unwrap();
    let first = page("").await;
    assert!(first.contains("name=\"organization\"") && !first.contains("manifest"), "a choice could be left unsent");
    let personal = page("&organization=&read_only=true").await;
    assert!(!attribute(&personal, "method=\"post\" action=\"").contains("/organizations/"));
    assert_has(&attribute(&personal, "name=\"manifest\" value=\""), "\"contents\":\"read\"");
    let page = page("&organization=acme").await;
    let (action, manifest) =
        (attribute(&page, "method=\"post\" action=\""), attribute(&page, "name=\"manifest\" value=\""));
    assert_has(&action, "/organizations/acme/settings/apps/new?state=");
    let form = url::form_urlencoded::Serializer::new(String::new()).append_pair("manifest", &manifest).finish();
    let agreed = client().post(action).body(form).send().await.unwrap();
    let done = get(agreed.headers()["location"].to_str().unwrap()).await;
    assert_has(done.headers()["location"].to_str().unwrap(), "/apps/cmedic/installations/new");
    eventually(PATIENCE, async || server.log().contains("listening").then_some(())).await.unwrap();
    assert_eq!(get(&link).await.status(), 404);
    for name in ["github-app.pem", "github-app.json"] {
        assert_eq!(data.join(name).metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }

    let pull = repo.open("A change", &fault()).await;
    eventually(PATIENCE, async || pull.check()).await.unwrap();
    assert_reviewed_once(&pull);
    assert_has(&format!("{:#}", start("second").await.err().unwrap()), "another server is using");
    let beside = tokio::process::Command::new(BINARY)
        .arg("mode")
        .env_remove("DATABASE_URL")
        .envs(environment.clone())
        .output()
        .await;
    assert_has(&String::from_utf8(beside.unwrap().stdout).unwrap(), "acme/llvm-project: review");

    server.kill();
    let mut server = start("third").await.unwrap();
    assert_has(&get(&server.url).await.text().await.unwrap(), "1 open finding");
    assert!(server.stop().await.unwrap().success());
    assert!(!data.join("postgres/data/postmaster.pid").exists(), "PostgreSQL stops with the server");
    assert_eq!(github.state().violations, [""; 0]);
}

#[tokio::test]
async fn an_empty_cache_directory_switches_the_cache_off() {
    let world = World::with_settings(&[("CMEDIC_CACHE_DIR", "")]).await;
    assert_reviewed_once(&world.open(&fault()).await);
    assert!(!world.folder.path().join("data/cache").exists());
    world.end().await;
}

#[tokio::test]
async fn wrong_settings_are_named() {
    let (github, folder) = (GitHub::start(Options::default()).await.unwrap(), tempfile::tempdir().unwrap());
    let not_a_key = folder.path().join("not-a-key");
    std::fs::write(&not_a_key, "hunter2").unwrap();
    let nowhere =
        format!("postgres://me:hunter2@/cmedic?host={}", folder.path().display()).replace("@/", "@localhost/");
    for (command, name, value, message) in [
        ("worker", "CMEDIC_JOBS", "1", "a worker needs the server's DATABASE_URL"),
        ("serve", "DATABASE_URL", &nowhere, "cannot connect to PostgreSQL"),
        ("serve", "CMEDIC_PRIVATE_KEY_FILE", not_a_key.to_str().unwrap(), "holds no RSA key"),
        ("serve", "CMEDIC_WEBHOOK_SECRET", "", "CMEDIC_WEBHOOK_SECRET is not set"),
        ("serve", "CMEDIC_PUBLIC_URL", "cmedic.example:443", "must start with https://"),
    ] {
        let mut environment = github.environment();
        environment.extend([("CMEDIC_DATA_DIR", folder.path().display().to_string()), (name, value.to_owned())]);
        let started = Process::start(Path::new(BINARY), &[command], &environment, folder.path().join("log")).await;
        let error = format!("{:#}", started.err().unwrap());
        assert_has(&error, message);
        assert!(!error.contains("hunter2"), "{error}");
    }
}
