//! Serving HTTP, and the two routes that every process has for its operators.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use axum::Router;
use axum::extract::State;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::serve::ListenerExt;
use tokio::sync::Notify;

use super::App;
use super::store::Store;

/// GitHub gives up on a delivery after this long, so nothing is gained by waiting longer for one at shutdown.
const LONGEST_REQUEST: Duration = Duration::from_secs(10);

/// The content security policy of a page whose forms may also lead to `other`.
pub fn policy(other: &str) -> String {
    format!(
        "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self' {other}; base-uri 'none'; frame-ancestors 'none'"
    )
}

pub async fn serve(listener: &std::net::TcpListener, router: Router, until: impl Future<Output = ()>) -> Result<()> {
    let listener = listener.try_clone()?;
    listener.set_nonblocking(true)?;
    let listener = tokio::net::TcpListener::from_std(listener)?.tap_io(|stream| _ = stream.set_nodelay(true));
    let stop = Arc::new(Notify::new());
    let serving = axum::serve(listener, router.layer(axum::middleware::map_response(harden)));
    let serving = serving.with_graceful_shutdown(stop.clone().notified_owned());
    let deadline = async {
        until.await;
        stop.notify_one();
        tokio::time::sleep(LONGEST_REQUEST).await;
    };
    tokio::select! {
        result = serving => Ok(result?),
        () = deadline => Ok(()),
    }
}

async fn harden(mut response: Response) -> Response {
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, "default-src 'none'; frame-ancestors 'none'"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "no-referrer"),
        // A repository may be made private at any moment.
        (header::CACHE_CONTROL, "no-store"),
    ] {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

pub(super) fn operations(app: &Arc<App>) -> Router {
    Router::new().route("/metrics", get(metrics)).with_state(app.clone()).merge(health(&app.store))
}

pub fn health(store: &Store) -> Router {
    let answer = async |State(store): State<Store>| match store.ping().await {
        Ok(()) => (StatusCode::OK, "ok\n"),
        Err(_) => (StatusCode::SERVICE_UNAVAILABLE, "the database does not answer\n"),
    };
    Router::new().route("/healthz", get(answer)).with_state(store.clone())
}

async fn metrics(State(app): State<Arc<App>>) -> impl IntoResponse {
    let text = app.metrics.encode(app.store.backlog().await.ok());
    ([(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], text)
}
