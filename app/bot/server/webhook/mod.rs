//! `POST /webhook`: verify the signature, store the delivery with its job, then answer.

mod events;
mod inbox;

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderMap, StatusCode};
use axum::routing::post;
use octocrab::models::webhook_events::verify_signature;
use secrecy::{ExposeSecret, SecretString};

use super::App;
use super::jobs::Job;
use super::store::Delivery;
use inbox::Inbox;

/// GitHub sends nothing larger.
const LARGEST_PAYLOAD: usize = 25 << 20;
const LONGEST_HEADER: usize = 100;

struct Webhook {
    app: Arc<App>,
    secret: SecretString,
    inbox: Inbox,
}

pub(super) fn routes(app: &Arc<App>, secret: SecretString) -> Router {
    let webhook = Webhook { app: app.clone(), secret, inbox: Inbox::new(app.store.clone()) };
    let route = post(receive).layer(DefaultBodyLimit::max(LARGEST_PAYLOAD));
    Router::new().route("/webhook", route).with_state(Arc::new(webhook))
}

async fn receive(State(webhook): State<Arc<Webhook>>, headers: HeaderMap, body: Bytes) -> (StatusCode, String) {
    let start = Instant::now();
    let (outcome, status, text) = match read(&webhook.secret, &headers, &body) {
        Err((status, why)) => {
            tracing::warn!(why, "refused a delivery");
            ("refused", status, why)
        }
        Ok(delivery) => match webhook.inbox.accept(delivery).await {
            Some(true) => ("accepted", StatusCode::ACCEPTED, "accepted".to_owned()),
            Some(false) => ("duplicate", StatusCode::OK, "already accepted".to_owned()),
            None => ("failed", StatusCode::SERVICE_UNAVAILABLE, "the database does not answer".to_owned()),
        },
    };
    webhook.app.metrics.delivery(outcome);
    webhook.app.metrics.took("webhook", start.elapsed());
    (status, text)
}

fn read(secret: &SecretString, headers: &HeaderMap, body: &[u8]) -> Result<Delivery, (StatusCode, String)> {
    let header = |name: &str| headers.get(name)?.to_str().ok().filter(|it| (1..=LONGEST_HEADER).contains(&it.len()));
    verify_signature(header("x-hub-signature-256").unwrap_or_default(), secret.expose_secret(), body)
        .map_err(|_| (StatusCode::UNAUTHORIZED, "the signature does not match the webhook secret".to_owned()))?;

    let bad = |why: String| (StatusCode::BAD_REQUEST, why);
    let required = |name: &str| header(name).ok_or_else(|| bad(format!("the header {name} is missing")));
    let (guid, event) = (required("x-github-delivery")?, required("x-github-event")?);
    // An App's hook can be set to send a form in place of JSON.
    let field = body.starts_with(b"payload=").then(|| url::form_urlencoded::parse(body).next()).flatten();
    let json = field.as_ref().map_or(body, |(_, value): &(_, Cow<str>)| value.as_bytes());
    let news = events::read(event, guid, json).map_err(|error| bad(format!("not a `{event}` payload: {error}")))?;
    Ok(Delivery {
        guid: guid.to_owned(),
        event: event.to_owned(),
        private_repository: news.private_repository,
        job: news.job.as_ref().map(Job::entry),
    })
}
