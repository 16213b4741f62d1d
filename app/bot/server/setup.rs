//! Registering the App through GitHub's manifest flow, for a server that has no credentials.
//!
//! Whoever finishes the flow owns the bot, so each step needs the one-time token from the server's log.

use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use axum::Router;
use axum::extract::{Query, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{any, get};
use maud::{Markup, html};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::{Mutex, Notify};

use super::dashboard::{self, Problem};
use super::settings::{self, Credentials, Settings};
use super::store::Store;
use super::{Shutdown, github, http, random_token};

struct Setup {
    token: String,
    own_url: String,
    api_url: String,
    web_url: String,
    directory: PathBuf,
    used: Mutex<bool>,
    done: Notify,
}

/// Serves the flow until it is finished, or gives `None` if the server is stopped first.
pub(super) async fn register(
    settings: &Settings,
    directory: &Path,
    listener: &TcpListener,
    store: &Store,
    shutdown: &Shutdown,
) -> Result<Option<Credentials>> {
    let address = listener.local_addr()?;
    let setup = Arc::new(Setup {
        token: random_token(),
        own_url: settings.own_url(address),
        api_url: settings.api_url().to_owned(),
        web_url: settings.web_url(),
        directory: directory.to_owned(),
        used: Mutex::new(false),
        done: Notify::new(),
    });
    let link = format!("{}/setup?token={}", setup.own_url, setup.token);
    tracing::warn!(%address, %link, "this server is no GitHub App yet: open the link to register one");

    let router = Router::new().route("/setup", get(offer)).route("/setup/done", get(finish));
    let router =
        router.route("/webhook", any(async || unregistered(StatusCode::SERVICE_UNAVAILABLE))).with_state(setup.clone());
    let until = async {
        tokio::select! { () = setup.done.notified() => (), () = shutdown.clone().requested() => () }
    };
    http::serve(listener, router.merge(http::health(store)).merge(dashboard::routes(store, settings, None)), until)
        .await?;
    settings.credentials(directory)
}

fn unregistered(status: StatusCode) -> Problem {
    Problem::new(status, "This server is not set up yet", "Its operator finds a link for that in its log.")
}

impl Setup {
    fn admit(&self, token: &str) -> Result<(), Problem> {
        aws_lc_rs::constant_time::verify_slices_are_equal(token.as_bytes(), self.token.as_bytes())
            .map_err(|_| unregistered(StatusCode::FORBIDDEN))
    }

    fn choices(&self) -> Markup {
        html! {
            h2 { "Step 1 of 2: choose" }
            form.stack method="get" action="/setup" {
                input type="hidden" name="token" value=(self.token);
                label { "The organization that owns the fork (empty for your own account)" input name="organization"; }
                label.choice {
                    input type="checkbox" name="read_only" value="true";
                    "Read-only access to code: no fix commits, and threads stay unresolved"
                }
                button { "Next" }
            }
        }
    }

    fn confirmation(&self, organization: &str, read_only: bool) -> Markup {
        let (owner, prefix) = match organization {
            "" => ("your own account", String::new()),
            name => (name, format!("/organizations/{}", github::segment(name))),
        };
        html! {
            h2 { "Step 2 of 2: register" }
            p {
                "The App will belong to " strong { (owner) } ", with " (if read_only { "read-only" } else { "write" })
                " access to code. " a href={ "/setup?token=" (self.token) } { "Change that" } "."
            }
            p { "GitHub will send its events to " code { (self.own_url) "/webhook" } "." }
            p.muted { "If GitHub cannot reach that address, start the server again with " code { "CMEDIC_PUBLIC_URL" } " set." }
            form method="post" action={ (self.web_url) (prefix) "/settings/apps/new?state=" (self.token) } {
                input type="hidden" name="manifest" value=(self.manifest(read_only));
                button { "Continue on GitHub" }
            }
        }
    }

    fn manifest(&self, read_only: bool) -> Value {
        let mut manifest: Value = serde_json::from_str(github::MANIFEST).expect("the manifest is JSON");
        manifest["url"] = json!(self.own_url);
        manifest["hook_attributes"]["url"] = json!(format!("{}/webhook", self.own_url));
        manifest["redirect_url"] = json!(format!("{}/setup/done", self.own_url));
        manifest["callback_urls"] = json!([format!("{}/sign-in/done", self.own_url)]);
        if read_only {
            manifest["default_permissions"]["contents"] = json!("read");
        }
        manifest
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Offer {
    token: String,
    /// Absent until it has been chosen, and then empty for the person's own account.
    organization: Option<String>,
    read_only: bool,
}

/// The choices shape the form that goes to GitHub, so they come first, on a page of their own. Beside that form, one
/// that was typed and not sent would be lost, and a private App cannot be installed outside the account that owns it.
async fn offer(State(setup): State<Arc<Setup>>, Query(choice): Query<Offer>) -> Result<Response, Problem> {
    setup.admit(&choice.token)?;
    let step = match &choice.organization {
        None => setup.choices(),
        Some(organization) => setup.confirmation(organization.trim(), choice.read_only),
    };
    let body = html! { h1 { "Register the GitHub App" } section.card.padded { (step) } };
    let policy = http::policy(&setup.web_url);
    Ok(([(header::CONTENT_SECURITY_POLICY, policy)], dashboard::frame("Set up", &html! {}, body)).into_response())
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Return {
    code: String,
    state: String,
}

async fn finish(State(setup): State<Arc<Setup>>, Query(back): Query<Return>) -> Result<Redirect, Problem> {
    setup.admit(&back.state)?;
    let mut used = setup.used.lock().await;
    if *used {
        return Err(unregistered(StatusCode::FORBIDDEN));
    }
    let app = github::convert_manifest(&setup.api_url, &back.code).await.map_err(|error| {
        tracing::warn!(%error, "GitHub did not hand over the App");
        let advice = "Its code lasts an hour and works once. Open the link from the log again.";
        Problem::new(StatusCode::BAD_GATEWAY, "GitHub did not hand over the App", advice)
    })?;
    settings::save_app(&setup.directory, &app.pem, &json!(app))?;
    *used = true;
    setup.done.notify_one();
    Ok(Redirect::to(&format!("{}/installations/new", app.html_url)))
}
