//! Reaching the database that the settings name: `DATABASE_URL`, or else the private PostgreSQL.

use std::path::Path;

use anyhow::{Context, Result};
use secrecy::ExposeSecret;

use super::postgres::PrivatePostgres;
use super::settings::Settings;
use super::store::Store;

/// The store works for as long as this lives.
pub struct Database {
    pub store: Store,
    _private: Option<PrivatePostgres>,
}

impl Database {
    /// For a command that runs beside the server or without it.
    pub async fn open(settings: &Settings, directory: &Path) -> Result<Self> {
        Self::connect(settings, directory, PrivatePostgres::share).await
    }

    /// For a server, which must not depend on a private PostgreSQL that another process will stop.
    pub async fn own(settings: &Settings, directory: &Path) -> Result<Self> {
        Self::connect(settings, directory, PrivatePostgres::own).await
    }

    async fn connect(
        settings: &Settings,
        directory: &Path,
        private: fn(&Path) -> Result<PrivatePostgres>,
    ) -> Result<Self> {
        let (options, private) = match &settings.database_url {
            Some(url) => (url.expose_secret().parse().context("DATABASE_URL is not a PostgreSQL URL")?, None),
            None => private(&directory.join("postgres")).map(|it| (it.options(), Some(it)))?,
        };
        Ok(Self { store: Store::open(options, settings.jobs).await?, _private: private })
    }
}
