//! Who is looking, and signing in and out.
//!
//! A session is short, so access here ends soon after it does on GitHub. One that has run out is renewed by a trip
//! through GitHub, which asks nothing of someone who has agreed before.

use std::sync::Arc;

use axum::extract::{FromRequestParts, Query, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{Html, IntoResponse, Redirect, Response};
use cookie::{Cookie, SameSite};
use maud::{Markup, html};
use serde::Deserialize;

use super::{Problem, frame};
use crate::server::github::segment;
use crate::server::{App, random_token};

const SESSION: &str = "cmedic-session";
/// Binds a sign-in to the browser that began it: the state, the PKCE verifier, and the page to return to.
const PENDING: &str = "cmedic-sign-in";

pub struct Viewer {
    /// The private repositories that they may see.
    pub repositories: Vec<i64>,
    /// The corner of each page that signs them in or out.
    account: Markup,
}

impl Viewer {
    pub fn page(&self, title: &str, body: Markup) -> Html<String> {
        frame(title, &self.account, body)
    }

    /// The same for what is private as for what does not exist.
    pub fn not_found(&self) -> Problem {
        let advice = "The address may be wrong, or it may belong to a private repository, which takes signing in.";
        Problem {
            account: self.account.clone(),
            ..Problem::new(StatusCode::NOT_FOUND, "There is no such page", advice)
        }
    }

    /// The id in a page's address.
    pub fn id(&self, text: &str) -> Result<i64, Problem> {
        text.parse().map_err(|_| self.not_found())
    }
}

impl FromRequestParts<Arc<App>> for Viewer {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self, Response> {
        let failed = |error: sqlx::Error| Problem::from(error).into_response();
        let here = parts.uri.path_and_query().map_or("/", |it| it.as_str());
        let sign_in = format!("/sign-in?next={}", segment(here));
        let cookie = read(&parts.headers, SESSION).unwrap_or_default();
        let session = if cookie.is_empty() { None } else { app.store.session(&cookie).await.map_err(failed)? };
        match session {
            Some(session) if session.expired => {
                app.store.end_session(&cookie).await.map_err(failed)?;
                Err(Redirect::to(&sign_in).into_response())
            }
            Some(session) => {
                let account = html! { form method="post" action="/sign-out" { span.muted { (session.login) } button.quiet { "Sign out" } } };
                Ok(Self { repositories: session.repositories, account })
            }
            None => {
                let account = html! { @if app.github.sign_in.is_some() { a href=(sign_in) { "Sign in with GitHub" } } };
                Ok(Self { repositories: Vec::new(), account })
            }
        }
    }
}

fn read(headers: &HeaderMap, name: &str) -> Option<String> {
    let lines = headers.get_all(header::COOKIE).into_iter().filter_map(|line| line.to_str().ok());
    let mut cookies = lines.flat_map(Cookie::split_parse_encoded).flatten();
    cookies.find(|cookie| cookie.name() == name).map(|cookie| cookie.value().to_owned())
}

/// No other site's form or script can use the cookie, which is all that signing out needs against forgery.
fn redirect(app: &App, to: &str, name: &'static str, value: String) -> Response {
    let secure = app.settings.public_url.as_ref().is_some_and(|url| url.scheme() == "https");
    let cookie = Cookie::build((name, value)).path("/").http_only(true).same_site(SameSite::Lax).secure(secure);
    ([(header::SET_COOKIE, cookie.build().encoded().to_string())], Redirect::to(to)).into_response()
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Parameters {
    next: String,
    code: String,
    state: String,
}

fn unavailable() -> Problem {
    let advice = "The server needs CMEDIC_CLIENT_ID and CMEDIC_CLIENT_SECRET for that.";
    Problem::new(StatusCode::NOT_FOUND, "Signing in is not set up", advice)
}

pub(super) async fn begin(State(app): State<Arc<App>>, Query(given): Query<Parameters>) -> Result<Response, Problem> {
    let (state, verifier) = (random_token(), random_token());
    let url = app.github.sign_in.as_ref().ok_or_else(unavailable)?.url(&state, &verifier);
    Ok(redirect(&app, &url, PENDING, format!("{state} {verifier} {}", given.next)))
}

pub(super) async fn finish(
    State(app): State<Arc<App>>,
    headers: HeaderMap,
    Query(given): Query<Parameters>,
) -> Result<Response, Problem> {
    let refused =
        || Problem::new(StatusCode::FORBIDDEN, "You were not signed in", "Go back to the front page, and try again.");
    let pending = read(&headers, PENDING).unwrap_or_default();
    let [state, verifier, next] = pending.splitn(3, ' ').collect::<Vec<_>>()[..] else { return Err(refused()) };
    if state != given.state {
        return Err(refused());
    }
    let person = app.github.sign_in.as_ref().ok_or_else(unavailable)?.finish(&given.code, verifier).await;
    let (login, repositories) =
        person.inspect_err(|error| tracing::warn!(%error, "a sign-in failed")).map_err(|_| refused())?;
    let cookie = random_token();
    app.store.start_session(&cookie, &login, &repositories).await?;
    Ok(redirect(&app, if is_ours(next) { next } else { "/" }, SESSION, cookie))
}

/// A browser reads `//host` and `/\host` as another site.
fn is_ours(path: &str) -> bool {
    path.starts_with('/')
        && !path.starts_with("//")
        && path.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\')
}

pub(super) async fn end(State(app): State<Arc<App>>, headers: HeaderMap) -> Result<Redirect, Problem> {
    app.store.end_session(&read(&headers, SESSION).unwrap_or_default()).await?;
    Ok(Redirect::to("/"))
}
