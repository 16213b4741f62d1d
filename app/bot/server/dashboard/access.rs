//! Who is looking, and signing in and out.
//!
//! A session from GitHub is short, so access here ends soon after it does there. One that has run out is renewed by
//! a trip through GitHub, which asks nothing of someone who has agreed before.

use std::net::SocketAddr;
use std::sync::Arc;

use aws_lc_rs::digest::{SHA256, digest};
use axum::Form;
use axum::extract::{FromRequestParts, Query, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, Method, StatusCode, header};
use axum::response::{IntoResponse, Redirect, Response};
use cookie::{Cookie, SameSite};
use maud::{Markup, html};
use serde::Deserialize;

use super::request::Address;
use super::{Problem, Result, Site};
use crate::server::github::segment;
use crate::server::random_token;
use crate::server::settings::Settings;
use crate::server::store::{Session, Store};

const SESSION: &str = "cmedic-session";
/// Binds a sign-in to the browser that began it: the state, the PKCE verifier, and the page to return to.
const PENDING: &str = "cmedic-sign-in";

pub(super) struct Viewer {
    pub site: Arc<Site>,
    pub session: Session,
    pub here: Address,
    /// Only a signed-in person has one.
    cookie: Option<String>,
}

impl Viewer {
    /// The corner of each page that signs them in or out.
    pub fn account(&self) -> Markup {
        html! {
            @if self.cookie.is_some() {
                (self.form("/sign-out", html! { span.muted { (self.session.login) } button.quiet { "Sign out" } }))
            } @else if self.site.sign_in().is_some() {
                a.button.quiet href=(self.sign_in()) { "Sign in with GitHub" }
            }
        }
    }

    fn sign_in(&self) -> String {
        format!("/sign-in?next={}", segment(&self.here.to_string()))
    }

    /// A form that no other site can forge, since it cannot read the cookie.
    pub fn form(&self, action: &str, fields: Markup) -> Markup {
        html! { form method="post" action=(action) { input type="hidden" name="proof" value=[self.proof()]; (fields) } }
    }

    fn proof(&self) -> Option<String> {
        self.cookie.as_deref().map(proof)
    }

    pub fn verify(&self, given: &str) -> Result<()> {
        let advice = "Nothing was changed. Go back, reload the page, and try again.";
        let is_right = self.proof().is_some_and(|proof| are_equal(&proof, given));
        is_right.then_some(()).ok_or_else(|| self.problem(StatusCode::FORBIDDEN, "That form is out of date", advice))
    }

    pub fn problem(&self, status: StatusCode, error: &'static str, advice: impl Into<String>) -> Problem {
        Problem::new(status, error, advice).with_account(self.account())
    }

    /// The same for what is private as for what does not exist.
    pub fn not_found(&self) -> Problem {
        let advice = "The address may be wrong, or it may belong to a private repository, which takes signing in.";
        self.problem(StatusCode::NOT_FOUND, "There is no such page", advice)
    }
}

fn proof(cookie: &str) -> String {
    hex::encode(digest(&SHA256, format!("form {cookie}").as_bytes()))
}

fn are_equal(a: &str, b: &str) -> bool {
    aws_lc_rs::constant_time::verify_slices_are_equal(a.as_bytes(), b.as_bytes()).is_ok()
}

impl FromRequestParts<Arc<Site>> for Viewer {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, site: &Arc<Site>) -> std::result::Result<Self, Response> {
        let failed = |error: sqlx::Error| Problem::from(error).into_response();
        let stranger =
            Self { site: site.clone(), session: Session::default(), here: Address::new(&parts.uri), cookie: None };
        let Some(cookie) = read(site, &parts.headers, SESSION) else { return Ok(stranger) };
        match site.store.session(&cookie).await.map_err(failed)? {
            Some(session) if !session.expired => Ok(Self { session, cookie: Some(cookie), ..stranger }),
            Some(session) if !session.operator && site.sign_in().is_some() => {
                if parts.method != Method::GET || parts.uri.path().starts_with("/api/") {
                    let advice = "Nothing was changed. Go back and reload the page, which renews it, and try again.";
                    return Err(
                        Problem::new(StatusCode::UNAUTHORIZED, "Your session has run out", advice).into_response()
                    );
                }
                site.store.end_session(&cookie).await.map_err(failed)?;
                Err(Redirect::to(&stranger.sign_in()).into_response())
            }
            _ => Ok(stranger),
        }
    }
}

/// With the prefix, no neighbouring host can set the cookie. Browsers allow it over HTTPS only.
fn full_name(site: &Site, name: &str) -> String {
    format!("{}{name}", if site.is_https { "__Host-" } else { "" })
}

fn read(site: &Site, headers: &HeaderMap, name: &str) -> Option<String> {
    let lines = headers.get_all(header::COOKIE).into_iter().filter_map(|line| line.to_str().ok());
    let (mut cookies, name) = (lines.flat_map(Cookie::split_parse_encoded).flatten(), full_name(site, name));
    cookies.find(|cookie| cookie.name() == name).map(|cookie| cookie.value().to_owned())
}

fn redirect(site: &Site, to: &str, name: &str, value: String) -> Response {
    let cookie = Cookie::build((full_name(site, name), value)).path("/").http_only(true).same_site(SameSite::Lax);
    ([(header::SET_COOKIE, cookie.secure(site.is_https).build().encoded().to_string())], Redirect::to(to))
        .into_response()
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Parameters {
    next: String,
    code: String,
    state: String,
    token: String,
    proof: String,
}

fn unavailable() -> Problem {
    let advice = "The server needs `CMEDIC_CLIENT_ID` and `CMEDIC_CLIENT_SECRET` for that.";
    Problem::new(StatusCode::NOT_FOUND, "Signing in is not set up", advice)
}

pub(super) async fn begin(State(site): State<Arc<Site>>, Query(given): Query<Parameters>) -> Result<Response> {
    let (state, verifier) = (random_token(), random_token());
    let url = site.sign_in().ok_or_else(unavailable)?.url(&state, &verifier);
    Ok(redirect(&site, &url, PENDING, format!("{state} {verifier} {}", given.next)))
}

pub(super) async fn finish(
    State(site): State<Arc<Site>>,
    headers: HeaderMap,
    Query(given): Query<Parameters>,
) -> Result<Response> {
    let refused =
        || Problem::new(StatusCode::FORBIDDEN, "You were not signed in", "Go back to the front page, and try again.");
    let pending = read(&site, &headers, PENDING).unwrap_or_default();
    let [state, verifier, next] = pending.splitn(3, ' ').collect::<Vec<_>>()[..] else { return Err(refused()) };
    if !are_equal(state, &given.state) {
        return Err(refused());
    }
    let person = site.sign_in().ok_or_else(unavailable)?.finish(&given.code, verifier).await;
    let person = person.inspect_err(|error| tracing::warn!(%error, "a sign-in failed")).map_err(|_| refused())?;
    let cookie = random_token();
    site.store.start_session(&cookie, &person).await?;
    Ok(redirect(&site, if is_ours(next) { next } else { "/" }, SESSION, cookie))
}

/// A browser reads `//host` and `/\host` as another site.
fn is_ours(path: &str) -> bool {
    path.starts_with('/')
        && !path.starts_with("//")
        && path.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\')
}

/// A new link that signs the operator in, on the server that listens at `address`.
pub async fn operator_link(store: &Store, settings: &Settings, address: SocketAddr) -> sqlx::Result<String> {
    let token = random_token();
    store.add_sign_in_link(&token).await?;
    Ok(format!("{}/sign-in/operator?token={token}", settings.own_url(address)))
}

pub(super) async fn admit_operator(State(site): State<Arc<Site>>, Query(given): Query<Parameters>) -> Result<Response> {
    let cookie = random_token();
    if !site.store.start_operator_session(&cookie, &given.token).await? {
        let advice = "A link works once, within a day. `cmedic sign-in` prints a new one.";
        return Err(Problem::new(StatusCode::FORBIDDEN, "That link is no longer good", advice));
    }
    Ok(redirect(&site, "/", SESSION, cookie))
}

/// This works on a session that has run out too, or else the next page would sign its owner in again.
pub(super) async fn end(
    State(site): State<Arc<Site>>,
    headers: HeaderMap,
    Form(given): Form<Parameters>,
) -> Result<Redirect> {
    if let Some(cookie) = read(&site, &headers, SESSION).filter(|cookie| are_equal(&proof(cookie), &given.proof)) {
        site.store.end_session(&cookie).await?;
    }
    Ok(Redirect::to("/"))
}
