//! What the webhook accepts, and what it refuses.

use github_stand_in::signature;
use serde_json::Value;

use crate::world::*;

async fn post(world: &World, event: &str, guid: &str, signed: &str, body: impl Into<Vec<u8>>) -> (u16, String) {
    let request = client().post(format!("{}/webhook", world.server.url)).body(body.into());
    let request = request.header("x-github-event", event).header("x-github-delivery", guid);
    let answer = request.header("x-hub-signature-256", signed).send().await.unwrap();
    (answer.status().as_u16(), answer.text().await.unwrap())
}

#[tokio::test]
async fn a_bad_signature_is_a_401_and_stores_nothing() {
    let world = World::new().await;
    for signed in ["", "sha256=", "sha256=zz", "sha1=00", &signature(b"{ }")] {
        assert_eq!(post(&world, "ping", "a", signed, "{}").await.0, 401);
    }
    // The example in GitHub's documentation: rightly signed, but no JSON.
    let documented = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17";
    assert_eq!(post(&world, "ping", "a", documented, "Hello, World!").await.0, 400);
    assert_eq!(post(&world, "ping", "", &signature(b"{}"), "{}").await.0, 400);
    assert_eq!(world.count("select count(*) from deliveries").await, 0);
    assert_has(&world.get("/metrics").await.1, "cmedic_deliveries_total{outcome=\"refused\"} 7");
    world.end().await;
}

#[tokio::test]
async fn a_form_encoded_payload_of_twenty_megabytes_is_reviewed() {
    let world = World::new().await;
    world.github.state().losing_deliveries = true;
    let pull = world.repo.open("A change", &fault()).await;
    let json = world.github.state().deliveries[0].payload.to_string();
    let body = url::form_urlencoded::Serializer::new(String::new()).append_pair("payload", &json).finish()
        + &"+".repeat(20 << 20);
    assert_eq!(post(&world, "pull_request", "form", &signature(body.as_bytes()), body).await.0, 202);
    world.settle().await;
    assert_reviewed_once(&pull);
    world.end().await;
}

#[tokio::test]
async fn every_real_payload_is_accepted() {
    let world = World::with_settings(&[("CMEDIC_JOBS", "0")]).await;
    let events: Vec<Value> = serde_json::from_slice(&std::fs::read(tool("webhooks.json")).unwrap()).unwrap();
    let mut sent = 0;
    for event in &events {
        for example in event["examples"].as_array().unwrap() {
            // Most were recorded from a repository's own hook. An App's has this field too.
            let mut payload = example.clone();
            payload["installation"]["id"] = 1.into();
            if payload["comment"].is_object() {
                payload["comment"]["body"] = "/cmedic fix".into();
            }
            let (name, body) = (event["name"].as_str().unwrap(), payload.to_string());
            let answer = post(&world, name, &sent.to_string(), &signature(body.as_bytes()), body).await;
            assert_eq!(answer.0, 202, "{name} {}: {}", payload["action"], answer.1);
            sent += 1;
        }
    }
    assert_eq!((sent, world.count("select count(*) from deliveries").await), (329, 329));
    let kinds =
        world.rows::<(String,)>("select distinct split_part(key, ':', 1) from graphile_worker.jobs order by 1").await;
    let kinds: Vec<_> = kinds.iter().map(|(kind,)| kind).collect();
    assert_eq!(kinds, ["branch", "button", "command", "installation", "merge-group", "review"]);

    // GitHub knows no such installation, so each job ends with nothing done.
    let _worker = world.worker(2).await;
    world.end().await;
}
