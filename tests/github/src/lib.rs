//! A stand-in for GitHub: stateful, strict, and served over HTTP on loopback, with real git behind it.
//!
//! It checks JWTs, tokens and permissions, and refuses what GitHub is documented or reported to refuse. A test plays
//! the people ([`Repo`], [`Pull`]), the real `cmedic` binary plays the App ([`Process`]), and [`Fault`]s play bad luck.
//! Anything that GitHub would let pass but a good client never does is recorded as a violation.

mod auth;
mod faults;
mod git;
mod graphql;
mod hooks;
mod http;
pub mod miniature;
mod openapi;
pub mod past;
mod process;
mod pull;
mod repo;
mod rest;
mod shapes;
pub mod state;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

pub use faults::{Fault, Gate, Limit};
pub use git::Edit;
pub use hooks::signature;
pub use process::Process;
pub use pull::Pull;
pub use repo::Repo;
use state::State;

pub const APP_ID: u64 = 4242;
pub const BOT: &str = "cmedic[bot]";
const CLIENT_ID: &str = "Iv1.0123456789abcdef";
pub const CLIENT_SECRET: &str = "the stand-in's client secret";
pub const WEBHOOK_SECRET: &str = "It's a Secret to Everybody";

#[derive(Default)]
pub struct Options {
    /// Serves the API under `/api/v3` and `/api/graphql`, as GitHub Enterprise Server does.
    pub enterprise: bool,
    /// GitHub's OpenAPI description, against which each request and answer is then checked.
    pub description: Option<PathBuf>,
}

#[derive(Clone)]
pub struct GitHub(Arc<Shared>);

struct Shared {
    state: Mutex<State>,
    options: Options,
    folder: tempfile::TempDir,
    client: reqwest::Client,
}

impl GitHub {
    pub async fn start(options: Options) -> anyhow::Result<Self> {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
        let url = format!("http://{}", listener.local_addr()?);
        let api_url = if options.enterprise { format!("{url}/api/v3") } else { url.clone() };
        let github = Self(Arc::new(Shared {
            state: Mutex::new(State::new(url, api_url)),
            options,
            folder: tempfile::tempdir()?,
            client: reqwest::Client::builder().no_proxy().timeout(Duration::from_secs(10)).build()?,
        }));
        std::fs::write(github.key_file(), auth::private_key())?;
        let router = axum::Router::new().fallback(http::serve).with_state(github.clone());
        tokio::spawn(async move { axum::serve(listener, router).await });
        Ok(github)
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.0.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn key_file(&self) -> PathBuf {
        self.folder().join("app.pem")
    }

    fn folder(&self) -> &Path {
        self.0.folder.path()
    }

    /// The environment that makes a `cmedic` process this App.
    pub fn environment(&self) -> Vec<(&'static str, String)> {
        vec![
            ("CMEDIC_GITHUB_API_URL", self.state().api_url.clone()),
            ("CMEDIC_APP_ID", APP_ID.to_string()),
            ("CMEDIC_PRIVATE_KEY_FILE", self.key_file().display().to_string()),
            ("CMEDIC_CLIENT_ID", CLIENT_ID.to_owned()),
            ("CMEDIC_CLIENT_SECRET", CLIENT_SECRET.to_owned()),
            ("CMEDIC_WEBHOOK_SECRET", WEBHOOK_SECRET.to_owned()),
        ]
    }
}

/// Polls until `probe` has an answer, or gives `None` once `patience` has run out.
pub async fn eventually<T>(patience: Duration, mut probe: impl AsyncFnMut() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    while start.elapsed() < patience {
        if let Some(answer) = probe().await {
            return Some(answer);
        }
        tokio::time::sleep(Duration::from_millis(25)).await;
    }
    None
}
