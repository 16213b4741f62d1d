//! The server's settings, from flags or the environment, and the App's credentials.

use std::fs::{self, DirBuilder};
use std::io::Write;
use std::net::{Ipv4Addr, SocketAddr};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use tracing_subscriber::filter::Targets;
use url::Url;

use super::store::Ceiling;

const SAVED_APP: &str = "github-app.json";
const SAVED_KEY: &str = "github-app.pem";

#[derive(clap::Args)]
pub struct Settings {
    /// The address to listen on [default: 127.0.0.1:3000; for a worker, any free port]
    #[arg(long, env = "CMEDIC_LISTEN", value_name = "ADDRESS")]
    listen: Option<SocketAddr>,
    /// Where GitHub and people reach this server
    #[arg(long, env = "CMEDIC_PUBLIC_URL", value_name = "URL", value_parser = web_url)]
    pub public_url: Option<Url>,
    /// For clones, caches, saved credentials and the private PostgreSQL [default: ~/.local/share/cmedic]
    #[arg(long, env = "CMEDIC_DATA_DIR", value_name = "DIR")]
    data_dir: Option<PathBuf>,
    /// PostgreSQL's URL. Without it, the server runs a private one in its data directory
    #[arg(long, env = "DATABASE_URL", value_name = "URL", hide_env_values = true)]
    pub database_url: Option<SecretString>,

    /// The App's id. Without it, the server offers to register an App
    #[arg(long, env = "CMEDIC_APP_ID", value_name = "ID")]
    app_id: Option<u64>,
    /// The App's private key, as GitHub gave it
    #[arg(long, env = "CMEDIC_PRIVATE_KEY_FILE", value_name = "FILE")]
    private_key_file: Option<PathBuf>,
    /// The App's webhook secret
    #[arg(long, env = "CMEDIC_WEBHOOK_SECRET", value_name = "SECRET", hide_env_values = true)]
    webhook_secret: Option<SecretString>,
    /// The App's client id, for signing in to the dashboard
    #[arg(long, env = "CMEDIC_CLIENT_ID", value_name = "ID", requires = "client_secret")]
    client_id: Option<String>,
    /// The App's client secret
    #[arg(long, env = "CMEDIC_CLIENT_SECRET", value_name = "SECRET", hide_env_values = true, requires = "client_id")]
    client_secret: Option<SecretString>,
    /// For GitHub Enterprise Server, https://HOST/api/v3
    #[arg(long, env = "CMEDIC_GITHUB_API_URL", value_name = "URL", value_parser = web_url)]
    #[arg(default_value = "https://api.github.com")]
    github_api_url: Url,
    /// GitHub's web pages, where that does not follow from the API's URL
    #[arg(long, env = "CMEDIC_GITHUB_WEB_URL", value_name = "URL", value_parser = web_url)]
    github_web_url: Option<Url>,

    /// The most that the App may say in a repository for which `cmedic mode` has set nothing
    #[arg(long, env = "CMEDIC_MODE", value_name = "MODE", default_value = "review")]
    pub mode: Ceiling,
    /// How many jobs this process does at once. With 0, a server only takes webhooks
    #[arg(long, env = "CMEDIC_JOBS", value_name = "COUNT", default_value_t = 2)]
    pub jobs: usize,
    /// The disk space for clones and caches
    #[arg(long, env = "CMEDIC_DISK_BUDGET_MB", value_name = "MB", default_value_t = 20_000)]
    pub disk_budget_mb: u64,
    /// The memory that one analysis may take
    #[arg(long, env = "CMEDIC_MEMORY_LIMIT_MB", value_name = "MB", default_value_t = 8_000)]
    pub memory_limit_mb: u64,
    /// The time that one analysis may take
    #[arg(long, env = "CMEDIC_ANALYSIS_TIMEOUT", value_name = "SECONDS", default_value_t = 300)]
    pub analysis_timeout: u64,
    /// The time that one fetch may take
    #[arg(long, env = "CMEDIC_FETCH_TIMEOUT", value_name = "SECONDS", default_value_t = 900)]
    pub fetch_timeout: u64,
    /// How long a worker may be silent before the others take over its jobs
    #[arg(long, env = "CMEDIC_WORKER_TIMEOUT", value_name = "SECONDS", default_value_t = 60)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    pub worker_timeout: u64,
    /// What to log, as in `debug` or `warn,cmedic=debug`
    #[arg(long, env = "CMEDIC_LOG", value_name = "FILTER", default_value = "warn,cmedic=info")]
    pub log: Targets,
}

pub fn web_url(text: &str) -> Result<Url> {
    let url = Url::parse(text)?;
    anyhow::ensure!(matches!(url.scheme(), "http" | "https"), "it must start with https:// or http://");
    Ok(url)
}

pub struct Credentials {
    pub app_id: u64,
    pub private_key: SecretString,
    /// Only the server needs it.
    pub webhook_secret: Option<SecretString>,
    /// The id and secret with which people sign in.
    pub client: Option<(String, SecretString)>,
}

impl Settings {
    pub fn listen(&self, is_server: bool) -> SocketAddr {
        self.listen.unwrap_or((Ipv4Addr::LOCALHOST, if is_server { 3000 } else { 0 }).into())
    }

    /// The data directory, made if need be.
    pub fn data_dir(&self) -> Result<PathBuf> {
        let usual = || Some(std::env::home_dir()?.join(".local/share/cmedic"));
        let directory = self.data_dir.clone().or_else(usual).context("set CMEDIC_DATA_DIR: there is no home")?;
        let made = DirBuilder::new().recursive(true).mode(0o700).create(&directory);
        made.and_then(|()| directory.canonicalize())
            .with_context(|| format!("cannot make {} (CMEDIC_DATA_DIR)", directory.display()))
    }

    pub fn api_url(&self) -> &str {
        self.github_api_url.as_str().trim_end_matches('/')
    }

    /// What `/graphql` is appended to. GitHub Enterprise Server has it beside the REST API, not under it.
    pub fn graphql_base(&self) -> &str {
        self.api_url().trim_end_matches("/v3")
    }

    pub fn web_url(&self) -> String {
        match (&self.github_web_url, self.api_url().strip_suffix("/api/v3")) {
            (Some(url), _) => url.as_str().trim_end_matches('/').to_owned(),
            (None, Some(host)) => host.to_owned(),
            (None, None) => self.api_url().replacen("://api.", "://", 1),
        }
    }

    /// The address of one of our pages, if we know where people reach us.
    pub fn link(&self, path: &str) -> Option<String> {
        Some(format!("{}{path}", self.public_url.as_ref()?.as_str().trim_end_matches('/')))
    }

    /// Where people reach the server that listens at `address`, as far as we know.
    pub fn own_url(&self, address: SocketAddr) -> String {
        self.link("").unwrap_or_else(|| format!("http://{address}"))
    }

    /// The credentials that were given or, failing that, those that registering saved.
    pub fn credentials(&self, directory: &Path) -> Result<Option<Credentials>> {
        #[derive(Default, Deserialize)]
        struct Saved {
            id: u64,
            webhook_secret: Option<SecretString>,
            client_id: Option<String>,
            client_secret: Option<SecretString>,
        }
        let (key_file, saved) = match (self.app_id, &self.private_key_file) {
            (Some(id), Some(file)) => (file.clone(), Saved { id, ..Saved::default() }),
            (Some(_), None) => bail!("CMEDIC_APP_ID is set, but CMEDIC_PRIVATE_KEY_FILE is not"),
            (None, Some(_)) => bail!("CMEDIC_PRIVATE_KEY_FILE is set, but CMEDIC_APP_ID is not"),
            (None, None) if !directory.join(SAVED_APP).exists() => return Ok(None),
            (None, None) => {
                let saved: Saved = serde_json::from_str(&read(&directory.join(SAVED_APP))?).context(SAVED_APP)?;
                (directory.join(SAVED_KEY), saved)
            }
        };
        let webhook_secret = self.webhook_secret.clone().or(saved.webhook_secret);
        // Anyone can sign with an empty secret.
        let webhook_secret = webhook_secret.filter(|secret| !secret.expose_secret().is_empty());
        let client =
            self.client_id.clone().zip(self.client_secret.clone()).or(saved.client_id.zip(saved.client_secret));
        Ok(Some(Credentials { app_id: saved.id, private_key: read(&key_file)?.into(), webhook_secret, client }))
    }
}

fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}

/// Keeps a newly registered App. Each file appears whole, and only our user can ever read it.
pub fn save_app(directory: &Path, private_key: &str, details: &serde_json::Value) -> Result<()> {
    for (name, contents) in [(SAVED_KEY, private_key), (SAVED_APP, &format!("{details:#}\n"))] {
        let mut file = tempfile::NamedTempFile::new_in(directory)?;
        file.write_all(contents.as_bytes())?;
        file.as_file().sync_all()?;
        file.persist(directory.join(name))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    #[derive(Parser)]
    struct Arguments {
        #[command(flatten)]
        settings: super::Settings,
    }

    #[test]
    fn the_other_urls_follow_from_the_api() {
        for (api, graphql, web) in [
            ("https://api.github.com", "https://api.github.com", "https://github.com"),
            ("https://api.corp.example/api/v3/", "https://api.corp.example/api", "https://api.corp.example"),
            ("https://api.acme.ghe.com", "https://api.acme.ghe.com", "https://acme.ghe.com"),
        ] {
            let settings = Arguments::parse_from(["serve", "--github-api-url", api]).settings;
            assert_eq!((settings.graphql_base(), settings.web_url().as_str()), (graphql, web));
        }
    }
}
