//! The GitHub App: `cmedic serve` and `cmedic worker`.
//!
//! A delivery is verified and stored with its job (`webhook`), and a worker does the rest (`jobs`). SQL stays in
//! `store`, requests to GitHub in `github`, and a repository's content is read only in a child process (`workspace`).
//! A process holds no state but caches, and any job may be killed at any point and run again.

mod backfill;
mod dashboard;
mod database;
mod doctor;
mod github;
mod http;
mod inspection;
mod jobs;
mod metrics;
mod mode;
mod postgres;
mod render;
mod settings;
mod setup;
mod store;
mod webhook;
mod workspace;

use std::io::IsTerminal;
use std::net::TcpListener;
use std::sync::Arc;

use anyhow::{Context, Result};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use database::Database;
use github::GitHub;
use metrics::Metrics;
use settings::Settings;
use store::Store;
use workspace::Workspace;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run the GitHub App: webhooks, the dashboard and a worker
    Serve(Settings),
    /// Run one more worker on the server's queue
    Worker(Settings),
    /// Check the server's database, key, permissions and webhook, and say how to mend each
    Doctor(Settings),
    /// Show or limit how much the App says in a repository
    Mode(mode::Args),
    /// Analyse the past commits or tags of a local clone, for the dashboard
    Backfill(Box<backfill::Args>),
    /// Print a link that signs the operator in to the dashboard
    SignIn(Settings),
    /// Fetch and analyse for a worker
    #[command(hide = true)]
    Isolated(workspace::Confinement),
}

/// What every handler and job shares.
struct App {
    settings: Settings,
    store: Store,
    github: GitHub,
    workspace: Workspace,
    metrics: Metrics,
}

impl Command {
    pub fn run(self) -> Result<()> {
        let (settings, is_server) = match self {
            Self::Serve(settings) => (settings, true),
            Self::Worker(settings) => (settings, false),
            Self::Doctor(settings) => return tokio::runtime::Runtime::new()?.block_on(doctor::run(settings)),
            Self::Mode(args) => return tokio::runtime::Runtime::new()?.block_on(args.run()),
            Self::Backfill(args) => return tokio::runtime::Runtime::new()?.block_on(args.run()),
            Self::SignIn(settings) => return tokio::runtime::Runtime::new()?.block_on(sign_in(settings)),
            Self::Isolated(confinement) => return confinement.serve(),
        };
        start_logging(&settings.log);
        tokio::runtime::Runtime::new()?.block_on(run(settings, is_server))
    }
}

async fn run(settings: Settings, is_server: bool) -> Result<()> {
    let shutdown = Shutdown::on_signal()?;
    let directory = settings.data_dir()?;
    let credentials = settings.credentials(&directory)?;
    anyhow::ensure!(
        is_server || (credentials.is_some() && settings.database_url.is_some()),
        "a worker needs the server's DATABASE_URL, CMEDIC_APP_ID and CMEDIC_PRIVATE_KEY_FILE"
    );
    let address = settings.listen(is_server);
    let listener = TcpListener::bind(address).with_context(|| format!("cannot listen on {address} (CMEDIC_LISTEN)"))?;

    // Declared before everything that uses it, so that it stops last.
    let database = Database::own(&settings, &directory).await?;
    let store = database.store.clone();
    if is_server && store.has_private_locals().await? {
        let sign_in = dashboard::operator_link(&store, &settings, listener.local_addr()?).await?;
        tracing::warn!(sign_in, "open this link to see the private repositories that were backfilled");
    }

    let credentials = match credentials {
        Some(credentials) => credentials,
        None => match setup::register(&settings, &directory, &listener, &store, &shutdown).await? {
            Some(credentials) => credentials,
            None => return Ok(()),
        },
    };
    let app = Arc::new(App {
        github: GitHub::new(&settings, &credentials)?,
        workspace: Workspace::new(&directory, &settings)?,
        metrics: Metrics::new(),
        store,
        settings,
    });
    let mut router = http::operations(&app);
    if is_server {
        let secret = credentials.webhook_secret.context("CMEDIC_WEBHOOK_SECRET is not set")?;
        router = router.merge(webhook::routes(&app, secret)).merge(dashboard::routes(
            &app.store,
            &app.settings,
            Some(app.clone()),
        ));
    }
    tracing::info!(address = %listener.local_addr()?, "listening");
    let serving = http::serve(&listener, router, shutdown.clone().requested());
    tokio::try_join!(serving, jobs::work(&app, shutdown))?;
    tracing::info!("stopped");
    Ok(())
}

async fn sign_in(settings: Settings) -> Result<()> {
    let database = Database::open(&settings, &settings.data_dir()?).await?;
    anstream::println!("{}", dashboard::operator_link(&database.store, &settings, settings.listen(true)).await?);
    Ok(())
}

fn random_token() -> String {
    let mut bytes = [0; 24];
    aws_lc_rs::rand::fill(&mut bytes).expect("the system gives random numbers");
    hex::encode(bytes)
}

/// Text for a person at a terminal, else one JSON object a line.
fn start_logging(filter: &Targets) {
    let layer = tracing_subscriber::fmt::layer().with_writer(std::io::stderr);
    let layer = match std::io::stderr().is_terminal() {
        true => layer.with_target(false).boxed(),
        false => layer.json().flatten_event(true).with_span_list(false).boxed(),
    };
    tracing_subscriber::registry().with(layer).with(filter.clone()).init();
}

#[derive(Clone)]
struct Shutdown(watch::Receiver<bool>);

impl Shutdown {
    fn on_signal() -> Result<Self> {
        let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
        let (sender, receiver) = watch::channel(false);
        tokio::spawn(async move {
            tokio::select! { _ = terminate.recv() => (), _ = interrupt.recv() => () }
            tracing::info!("finishing the work in hand");
            sender.send_replace(true);
        });
        Ok(Self(receiver))
    }

    async fn requested(mut self) {
        // The sender goes only after it has sent.
        let _ = self.0.wait_for(|requested| *requested).await;
    }
}
