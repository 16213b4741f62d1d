//! Runs the real server against the stand-in, to watch it work or to time it.

mod bench;
mod dashboard;
mod demo;
mod llvm;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::{Parser, Subcommand};
use github_stand_in::state::CheckRun;
use github_stand_in::{GitHub, Options, Process, Pull, Repo, eventually, miniature};

#[derive(Parser)]
struct Arguments {
    /// The cmedic binary
    #[arg(long, env = "CMEDIC")]
    cmedic: PathBuf,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Open a pull request for each of three faults, and print the reviews
    Demo {
        /// A git checkout of llvm-project 22, which is only read [default: a miniature]
        checkout: Option<PathBuf>,
        /// Exit at the end, and do not leave the dashboard running
        #[arg(long)]
        once: bool,
    },
    /// Open a pull request for each patch file, print its review, and try `/cmedic fix` where it is offered
    Replay {
        checkout: PathBuf,
        #[arg(required = true)]
        patches: Vec<PathBuf>,
    },
    /// Time many pull requests, and watch the worker's memory
    Pulls {
        checkout: Option<PathBuf>,
        #[arg(long, default_value_t = 200)]
        count: usize,
        /// Time real CMake too, which needs what LLVM and MLIR's Python bindings need to configure
        #[arg(long)]
        cmake: bool,
    },
    /// Time every page and API route on a generated history
    Dashboard {
        /// There are ten finding events for each
        #[arg(long, default_value_t = 100_000, value_parser = clap::value_parser!(u32).range(2_000..=1_000_000))]
        runs: u32,
    },
    /// Send webhooks at a fixed rate while analyses run
    Webhooks {
        checkout: Option<PathBuf>,
        #[arg(long, default_value_t = 1_000)]
        rate: u32,
        #[arg(long, default_value_t = 20)]
        seconds: u32,
    },
}

/// The server comes first, so that it stops before its folder is removed.
struct Stage {
    server: Process,
    github: GitHub,
    repo: Repo,
    is_miniature: bool,
    binary: PathBuf,
    folder: tempfile::TempDir,
}

impl Stage {
    async fn set(cmedic: &std::path::Path, checkout: Option<&PathBuf>) -> Result<Self> {
        let github = GitHub::start(Options::default()).await?;
        let repo = match checkout {
            None => github.create("acme/llvm-project", &miniature::files()),
            Some(path) => github
                .import("acme/llvm-project", path)
                .with_context(|| format!("{} is not a git checkout with a commit", path.display()))?,
        };
        let folder = tempfile::tempdir()?;
        let free =
            std::net::TcpListener::bind("127.0.0.1:3000").or_else(|_| std::net::TcpListener::bind("127.0.0.1:0"));
        let address = free?.local_addr()?;
        let mut environment = github.environment();
        environment.extend([
            ("CMEDIC_DATA_DIR", folder.path().display().to_string()),
            ("CMEDIC_LISTEN", address.to_string()),
            ("CMEDIC_PUBLIC_URL", format!("http://{address}")),
        ]);
        let server = Process::start(cmedic, &["serve"], &environment, folder.path().join("server.log")).await?;
        github.state().webhook_url = format!("{}/webhook", server.url);
        Ok(Self { server, github, repo, is_miniature: checkout.is_none(), binary: cmedic.to_owned(), folder })
    }

    /// Waits for the head's check run, and gives it with the time from the head's webhook until it was complete.
    async fn reviewed(&self, pull: &Pull) -> Result<(CheckRun, Duration)> {
        let check = eventually(Duration::from_secs(900), async || pull.check()).await;
        let check = check.with_context(|| format!("no review came. The server's log:\n{}", self.server.log()))?;
        let state = self.github.state();
        let mut deliveries = state.deliveries.iter();
        let sent = deliveries.find(|it| it.payload["pull_request"]["head"]["sha"] == check.head).map(|it| it.sent);
        let time = check.completed_at.zip(sent).map(|(end, start)| end - start).context("a review with no webhook")?;
        Ok((check, time))
    }

    /// One of the server's metrics, by its name and labels. One that has not been counted yet is 0.
    async fn metric(&self, name: &str) -> Result<f64> {
        let client = reqwest::Client::builder().no_proxy().build()?;
        let page = client.get(format!("{}/metrics", self.server.url)).send().await?.text().await?;
        Ok(page.lines().find_map(|line| line.strip_prefix(name)?.trim().parse().ok()).unwrap_or(0.0))
    }

    async fn idle(&self) -> Result<()> {
        let drained =
            async || (self.github.is_quiet() && self.metric("cmedic_queued_jobs").await.ok()? == 0.0).then_some(());
        eventually(Duration::from_secs(900), drained).await.context("the queue did not drain")
    }
}

#[tokio::main]
async fn main() -> Result<()> {
    let Arguments { cmedic, command } = Arguments::parse();
    let checkout = match &command {
        Command::Demo { checkout, .. } | Command::Pulls { checkout, .. } | Command::Webhooks { checkout, .. } => {
            checkout.as_ref()
        }
        Command::Replay { checkout, .. } => Some(checkout),
        Command::Dashboard { .. } => None,
    };
    let stage = Stage::set(&cmedic, checkout).await?;
    let work = async {
        match command {
            Command::Demo { once, .. } => demo::run(&stage, once).await,
            Command::Replay { patches, .. } => demo::replay(&stage, &patches).await,
            Command::Pulls { count, cmake, checkout } => {
                let tree = checkout.unwrap_or_else(miniature::directory);
                bench::pulls(&stage, count, cmake.then_some(&tree)).await
            }
            Command::Dashboard { runs } => dashboard::run(&stage, runs).await,
            Command::Webhooks { rate, seconds, .. } => bench::webhooks(&stage, rate, seconds).await,
        }
    };
    let mut terminate = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?;
    tokio::select! {
        result = work => result,
        _ = tokio::signal::ctrl_c() => Ok(()),
        _ = terminate.recv() => Ok(()),
    }
}
