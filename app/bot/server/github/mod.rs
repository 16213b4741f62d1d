//! Every request to GitHub. None is ever repeated here: a write may have gone through although its answer was lost,
//! so only the job, which looks before it writes, may try again.

mod checks;
mod client;
mod commits;
mod error;
mod pulls;
mod repository;
mod sign_in;

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use anyhow::Context;
use chrono::{DateTime, Utc};
use secrecy::ExposeSecret;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

pub use checks::{Action, Annotation, CheckRun, Conclusion, Verdict};
pub use client::segment;
use client::{Client, Pages};
pub use commits::NewCommit;
pub use error::{Error, Result};
pub use pulls::{PullRequest, ReviewComment, Thread};
pub use repository::{Installation, Remote, Repository, Sha, User};
use sign_in::SignIn;

use super::settings::{Credentials, Settings};

/// The App itself.
pub struct GitHub {
    pub sign_in: Option<SignIn>,
    app_id: u64,
    rest: Client,
    graphql: Client,
    /// Each holds its installation's token until that expires.
    installations: Mutex<HashMap<i64, Installation>>,
}

/// One try at delivering a webhook.
#[derive(Deserialize)]
pub struct Attempt {
    pub id: u64,
    pub guid: String,
    pub delivered_at: DateTime<Utc>,
    pub status_code: u16,
}

#[derive(Deserialize)]
struct InstallationState {
    id: i64,
    suspended_at: Option<String>,
}

impl GitHub {
    pub fn new(settings: &Settings, credentials: &Credentials) -> anyhow::Result<Self> {
        let pem = credentials.private_key.expose_secret().trim_start_matches('\u{feff}');
        let key = jsonwebtoken::EncodingKey::from_rsa_pem(pem.as_bytes())
            .context("CMEDIC_PRIVATE_KEY_FILE holds no RSA key in PEM form; use the file that GitHub gave you")?;
        let rest = Client::new(settings.api_url(), Some((credentials.app_id, key)))?;
        let graphql = Client::new(settings.graphql_base(), None)?;
        let sign_in = credentials.client.clone().map(|client| SignIn::new(settings, client)).transpose()?;
        Ok(Self { sign_in, app_id: credentials.app_id, rest, graphql, installations: Mutex::default() })
    }

    pub fn installation(&self, id: i64) -> Result<Installation> {
        let mut known = self.installations.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(installation) = known.get(&id) {
            return Ok(installation.clone());
        }
        let installation = Installation::new(self.app_id, self.rest.installation(id)?, self.graphql.clone());
        Ok(known.entry(id).or_insert(installation).clone())
    }

    /// Whether the installation is neither suspended nor deleted.
    pub async fn is_active(&self, id: i64) -> Result<bool> {
        let state = self.rest.find::<InstallationState>(&format!("/app/installations/{id}")).await?;
        Ok(state.is_some_and(|state| state.suspended_at.is_none()))
    }

    pub async fn installation_ids(&self) -> Result<Vec<i64>> {
        let all: Vec<InstallationState> = self.rest.pages("/app/installations?per_page=100").all(|page| page).await?;
        Ok(all.into_iter().map(|installation| installation.id).collect())
    }

    /// Newest first.
    pub fn attempts(&self) -> Pages<'_, Vec<Attempt>> {
        self.rest.pages("/app/hook/deliveries?per_page=100")
    }

    pub async fn redeliver(&self, attempt: u64) -> Result<()> {
        self.rest.post_nothing::<IgnoredAny>(&format!("/app/hook/deliveries/{attempt}/attempts")).await.map(drop)
    }
}

/// A newly registered App. The key is saved in a file of its own.
#[derive(Deserialize, Serialize)]
pub struct Registration {
    id: u64,
    pub html_url: String,
    #[serde(skip_serializing)]
    pub pem: String,
    webhook_secret: Option<String>,
    client_id: String,
    client_secret: String,
}

pub async fn convert_manifest(api_url: &str, code: &str) -> Result<Registration> {
    Client::new(api_url, None)?.post_nothing(&format!("/app-manifests/{}/conversions", segment(code))).await
}
