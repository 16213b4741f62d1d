//! An installation, its repositories, and what can be read of them without a clone.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use leaky_bucket::RateLimiter;
use secrecy::SecretString;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::client::{Client, segment};
use super::{Error, Result};

/// GitHub allows 80 new comments and the like in a minute: so many at once, and then one a second.
const BURST: usize = 20;

/// A commit's full id, which is safe in a URL, a refspec and a shell.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, sqlx::Type)]
#[serde(try_from = "String")]
#[sqlx(transparent)]
pub struct Sha(String);

impl Sha {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn short(&self) -> &str {
        &self.0[..10]
    }
}

impl TryFrom<String> for Sha {
    type Error = &'static str;

    fn try_from(text: String) -> std::result::Result<Self, Self::Error> {
        let valid = text.len() == 40 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        valid.then_some(Self(text)).ok_or("not a commit id")
    }
}

impl fmt::Display for Sha {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[derive(Clone, Deserialize)]
pub struct User {
    pub login: String,
    #[serde(default, rename = "type")]
    pub kind: String,
}

#[derive(Clone, Deserialize)]
pub struct Repository {
    pub id: i64,
    pub full_name: String,
    pub private: bool,
    pub default_branch: String,
    pub html_url: String,
    pub clone_url: String,
    pub(super) visibility: Option<String>,
    /// What it is a fork of. Lists of repositories leave this out.
    pub parent: Option<Box<Repository>>,
}

#[derive(Deserialize)]
pub struct Commit {
    pub sha: Sha,
}

#[derive(Deserialize)]
pub struct Comparison {
    /// The base's tip now. A pull request's own `base.sha` goes stale.
    pub base_commit: Commit,
    pub merge_base_commit: Commit,
}

#[derive(Clone)]
pub struct Installation {
    pub(super) app_id: u64,
    pub(super) rest: Client,
    graphql: Client,
    writes: Arc<RateLimiter>,
}

impl Installation {
    pub(super) fn new(app_id: u64, rest: Client, graphql: Client) -> Self {
        let writes =
            RateLimiter::builder().initial(BURST).max(BURST).refill(1).interval(Duration::from_secs(1)).build();
        Self { app_id, rest, graphql, writes: Arc::new(writes) }
    }

    /// Waits for a turn to make something of which people are notified.
    pub(super) async fn pace(&self) {
        self.writes.acquire_one().await;
    }

    pub async fn repositories(&self) -> Result<Vec<Repository>> {
        #[derive(Deserialize)]
        struct Page {
            repositories: Vec<Repository>,
        }
        self.rest.pages("/installation/repositories?per_page=100").all(|page: Page| page.repositories).await
    }

    /// The repository that has, or once had, this name.
    pub async fn open(self, name: &str) -> Result<Remote> {
        Ok(Remote { repository: self.rest.get(&format!("/repos/{name}")).await?, api: self })
    }

    pub(super) async fn graphql<T: DeserializeOwned>(&self, query: &str, variables: Value, pointer: &str) -> Result<T> {
        self.graphql.graphql(&self.rest, query, variables, pointer).await
    }
}

/// One repository on GitHub, under its present name.
pub struct Remote {
    pub repository: Repository,
    pub(super) api: Installation,
}

/// A branch's name as part of a URL's path.
fn branch_path(name: &str) -> String {
    name.split('/').map(segment).collect::<Vec<_>>().join("/")
}

impl Remote {
    pub(super) fn uri(&self, rest: impl fmt::Display) -> String {
        format!("/repos/{}/{rest}", self.repository.full_name)
    }

    /// The password for git.
    pub async fn token(&self) -> Result<SecretString> {
        self.api.rest.token().await
    }

    /// `None` if the two share no history. One that GitHub cannot find, or not yet, is an error.
    pub async fn compare(&self, base: &str, head: &Sha) -> Result<Option<Comparison>> {
        match self.api.rest.get(&self.uri(format!("compare/{}...{head}?per_page=1", branch_path(base)))).await {
            Err(Error::Refused { status: 404, message }) if message.contains("common ancestor") => Ok(None),
            result => result.map(Some),
        }
    }

    /// `None` if the two share no history, or either is gone.
    pub async fn merge_base(&self, base: &str, head: &Sha) -> Result<Option<Sha>> {
        match self.compare(base, head).await {
            Err(error) if error.is_not_found() => Ok(None),
            result => Ok(result?.map(|comparison| comparison.merge_base_commit.sha)),
        }
    }

    /// The tip of the default branch of what this is a fork of, if the App may read that.
    pub async fn parent_tip(&self) -> Result<Option<Sha>> {
        let Some(parent) = self.repository.parent.as_deref() else { return Ok(None) };
        match (Self { repository: parent.clone(), api: self.api.clone() }).tip(&parent.default_branch).await {
            Err(Error::Refused { .. }) => Ok(None),
            result => result,
        }
    }

    pub async fn has(&self, commit: &Sha) -> Result<bool> {
        match self.api.rest.get::<IgnoredAny>(&self.uri(format!("git/commits/{commit}"))).await {
            Err(Error::Refused { .. }) => Ok(false),
            result => result.map(|_| true),
        }
    }

    pub async fn tip(&self, branch: &str) -> Result<Option<Sha>> {
        #[derive(Deserialize)]
        struct Reference {
            object: Commit,
        }
        match self.api.rest.find::<Reference>(&self.uri(format!("git/ref/heads/{}", branch_path(branch)))).await {
            // The repository has no commit at all.
            Err(Error::Refused { status: 409, .. }) => Ok(None),
            result => Ok(result?.map(|reference| reference.object.sha)),
        }
    }

    pub async fn message(&self, commit: &Sha) -> Result<String> {
        let commit: Value = self.api.rest.get(&self.uri(format!("git/commits/{commit}"))).await?;
        Ok(commit["message"].as_str().unwrap_or_default().to_owned())
    }

    pub async fn read(&self, revision: &str, path: &str) -> Result<Option<Vec<u8>>> {
        let uri = self.uri(format!("contents/{path}?ref={}", segment(revision)));
        let file: Value = self.api.rest.find(&uri).await?.unwrap_or_default();
        Ok(file["content"].as_str().and_then(|text| BASE64_STANDARD.decode(text.replace('\n', "")).ok()))
    }

    pub async fn can_write(&self, login: &str) -> Result<bool> {
        let uri = self.uri(format!("collaborators/{}/permission", segment(login)));
        let access: Value = self.api.rest.find(&uri).await?.unwrap_or_default();
        Ok(matches!(access["permission"].as_str(), Some("admin" | "write")))
    }
}
