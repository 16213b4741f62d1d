//! The dashboard and its API: pages rendered here, with no script, and nothing loaded from another site.
//!
//! Each [view](views) is both a page and a JSON document. A handler learns what its address names only through
//! [`request::Place`], which refuses what the visitor may not see.

mod access;
mod actions;
mod api;
mod downloads;
mod draw;
mod frame;
mod parts;
mod problem;
mod request;
mod views;

use std::sync::Arc;

use axum::Router;
use axum::http::{HeaderValue, header};
use axum::response::Response;
use axum::routing::{get, post};

pub use access::operator_link;
pub use frame::frame;
pub use problem::Problem;

use super::App;
use super::github::SignIn;
use super::settings::Settings;
use super::store::Store;
use super::store::history::History;
use access::Viewer;

type Result<T> = std::result::Result<T, Problem>;

/// What every handler shares.
struct Site {
    store: Store,
    history: History,
    /// Until the server is registered as an App, it shows backfilled repositories only.
    app: Option<Arc<App>>,
    is_https: bool,
}

impl Site {
    fn sign_in(&self) -> Option<&SignIn> {
        self.app.as_ref()?.github.sign_in.as_ref()
    }
}

pub(super) fn routes(store: &Store, settings: &Settings, app: Option<Arc<App>>) -> Router {
    let is_https = settings.public_url.as_ref().is_some_and(|url| url.scheme() == "https");
    let site = Arc::new(Site { store: store.clone(), history: store.history(), app, is_https });
    // Browsers hold a form's redirects to this too, and a session that has run out is renewed at GitHub.
    let policy = HeaderValue::try_from(super::http::policy(&settings.web_url())).expect("a URL is ASCII");
    let with_policy = move |mut response: Response| {
        response.headers_mut().insert(header::CONTENT_SECURITY_POLICY, policy.clone());
        std::future::ready(response)
    };
    let asset = |kind: &'static str, text: &'static str| {
        get(async move || ([(header::CONTENT_TYPE, kind), (header::CACHE_CONTROL, "max-age=600")], text))
    };
    views::routes()
        .route("/findings/{finding}/patch", get(downloads::patch))
        .route("/findings/{finding}/ignore", post(actions::ignore))
        .route("/findings/{finding}/reopen", post(actions::reopen))
        .route("/findings/{finding}/fix", post(actions::fix))
        .route("/runs/{run}/retry", post(actions::retry))
        .route("/sign-in", get(access::begin))
        .route("/sign-in/done", get(access::finish))
        .route("/sign-in/operator", get(access::admit_operator))
        .route("/sign-out", post(access::end))
        .route("/assets/style.css", asset("text/css; charset=utf-8", include_str!("style.css")))
        .route("/assets/logo.svg", asset("image/svg+xml", include_str!("logo.svg")))
        .fallback(async |viewer: Viewer| viewer.not_found())
        .layer(axum::middleware::from_fn(problem::as_json_in_the_api))
        .layer(axum::middleware::map_response(with_policy))
        .with_state(site)
}
