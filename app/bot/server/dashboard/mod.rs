//! The dashboard: pages rendered here, with no script, and nothing loaded from another site.

mod access;
mod finding;
mod overview;
mod parts;
mod track;

use std::sync::Arc;

use axum::Router;
use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{get, post};
use maud::{DOCTYPE, Markup, html};

use super::App;
use access::Viewer;

const PAGE_SIZE: usize = 50;

type Page = Result<Html<String>, Problem>;

pub(super) fn routes(app: &Arc<App>) -> Router {
    let pages = Router::new()
        .route("/", get(overview::show))
        .route("/tracks/{id}", get(track::show))
        .route("/findings/{id}", get(finding::show))
        .route("/findings/{id}/patch", get(finding::patch))
        .route("/sign-in", get(access::begin))
        .route("/sign-in/done", get(access::finish))
        .route("/sign-out", post(access::end));
    pages.fallback(async |viewer: Viewer| viewer.not_found()).with_state(app.clone()).merge(assets())
}

pub fn assets() -> Router {
    let asset = |kind: &'static str, text: &'static str| {
        get(async move || ([(header::CONTENT_TYPE, kind), (header::CACHE_CONTROL, "max-age=600")], text))
    };
    Router::new()
        .route("/assets/style.css", asset("text/css; charset=utf-8", include_str!("style.css")))
        .route("/assets/logo.svg", asset("image/svg+xml", include_str!("logo.svg")))
}

pub fn frame(title: &str, account: &Markup, body: Markup) -> Html<String> {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · cmedic" }
                link rel="stylesheet" href="/assets/style.css";
                link rel="icon" href="/assets/logo.svg";
            }
            body {
                header.top { a.brand href="/" { img src="/assets/logo.svg" alt="" width="26" height="26"; "cmedic" } (account) }
                main { (body) }
            }
        }
    };
    Html(page.into_string())
}

/// An error, as a page.
pub struct Problem {
    status: StatusCode,
    title: &'static str,
    advice: &'static str,
    account: Markup,
}

impl Problem {
    pub fn new(status: StatusCode, title: &'static str, advice: &'static str) -> Self {
        Self { status, title, advice, account: Markup::default() }
    }
}

impl<E: Into<anyhow::Error>> From<E> for Problem {
    fn from(error: E) -> Self {
        tracing::error!(error = format!("{:#}", error.into()), "could not make a page");
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "Something went wrong", "The server's log has the reason.")
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        (self.status, frame(self.title, &self.account, parts::empty(self.title, self.advice))).into_response()
    }
}
