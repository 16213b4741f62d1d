//! Every request to GitHub. None is ever repeated here: a write may have gone through although its answer was lost,
//! so only the job, which looks before it writes, may try again.

mod app;
mod checks;
mod client;
mod commits;
mod error;
mod pulls;
mod repository;
mod sign_in;
mod submodule;

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use anyhow::Context;
use secrecy::ExposeSecret;

pub use app::{Access, Grant, MANIFEST, Profile, convert_manifest, manifest};
pub use checks::{Action, Annotation, CheckRun, Conclusion, Verdict};
use client::Client;
pub use client::segment;
pub use commits::NewCommit;
pub use error::{Error, Result};
pub use pulls::{PullRequest, ReviewComment, Thread};
pub use repository::{Installation, Remote, Repository, Sha, User};
pub use sign_in::{Person, SignIn};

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
}
