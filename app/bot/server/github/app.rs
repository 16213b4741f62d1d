//! What the App asks in its own name: its registration, its installations and its webhook's deliveries.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use chrono::{DateTime, Utc};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::{Position, Url};

use super::client::{Client, Pages, segment};
use super::{Error, GitHub, Result};

pub const MANIFEST: &str = include_str!("../../../../deploy/github-app.json");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Access {
    Read,
    #[serde(other)]
    Write,
}

impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Read { "read" } else { "write" })
    }
}

/// What a manifest or an App asks for, or an installation has agreed to.
#[derive(Deserialize)]
pub struct Grant {
    #[serde(alias = "default_permissions")]
    pub permissions: BTreeMap<String, Access>,
    #[serde(alias = "default_events")]
    pub events: BTreeSet<String>,
}

impl Grant {
    pub fn lacks<'a>(&self, wanted: &'a Self) -> impl Iterator<Item = (&'a str, Access)> {
        let lacking = wanted.permissions.iter().filter(|(name, access)| self.permissions.get(*name) < Some(access));
        lacking.map(|(name, access)| (name.as_str(), *access))
    }
}

pub fn manifest() -> Grant {
    serde_json::from_str(MANIFEST).expect("the manifest names permissions and events")
}

#[derive(Deserialize)]
pub struct Profile {
    pub html_url: String,
    #[serde(flatten)]
    pub grant: Grant,
}

#[derive(Deserialize)]
pub struct InstallationState {
    pub id: i64,
    account: Value,
    suspended_at: Option<String>,
    #[serde(flatten)]
    pub grant: Grant,
}

impl InstallationState {
    /// A person's or an organization's login, or an enterprise's slug.
    pub fn account(&self) -> &str {
        self.account["login"].as_str().or(self.account["slug"].as_str()).unwrap_or_default()
    }

    pub fn is_suspended(&self) -> bool {
        self.suspended_at.is_some()
    }

    pub fn writes_contents(&self) -> bool {
        self.grant.permissions.get("contents") == Some(&Access::Write)
    }
}

#[derive(Deserialize)]
pub struct Hook {
    pub url: String,
    /// GitHub masks it.
    pub secret: Option<IgnoredAny>,
}

impl Hook {
    /// Asks for the URL as a page, which our webhook refuses in a way of its own. An error ends a sentence about it.
    pub async fn probe(&self) -> std::result::Result<(), String> {
        let url = Url::parse(&self.url).map_err(|error| format!("is no URL: {error}"))?;
        let ask = async { Client::new(&url[..Position::BeforePath], None)?.get::<IgnoredAny>(url.path()).await };
        match ask.await {
            Err(Error::Refused { status: 405, .. }) => Ok(()),
            Err(Error::Unavailable(why)) => Err(format!("does not answer: {why}")),
            _ => Err("is not cmedic's webhook".to_owned()),
        }
    }
}

/// One try at delivering a webhook.
#[derive(Deserialize)]
pub struct Attempt {
    pub id: u64,
    pub guid: String,
    pub delivered_at: DateTime<Utc>,
    pub status: String,
    pub status_code: u16,
}

impl GitHub {
    pub async fn profile(&self) -> Result<Profile> {
        self.rest.get("/app").await
    }

    pub async fn hook(&self) -> Result<Hook> {
        self.rest.get("/app/hook/config").await
    }

    /// `None` if it is suspended or deleted.
    pub async fn active_installation(&self, id: i64) -> Result<Option<InstallationState>> {
        let state = self.rest.find::<InstallationState>(&format!("/app/installations/{id}")).await?;
        Ok(state.filter(|state| !state.is_suspended()))
    }

    pub async fn installations(&self) -> Result<Vec<InstallationState>> {
        self.rest.pages("/app/installations?per_page=100").all(|page| page).await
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
