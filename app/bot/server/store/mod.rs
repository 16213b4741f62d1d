//! All SQL. The schema and its reasons are in `migrations/`.

mod backfills;
mod builds;
mod decisions;
mod findings;
pub mod history;
mod lanes;
mod queue;
mod repositories;
mod runs;
mod sessions;

use std::time::Duration;

use anyhow::Context;
use chrono::{DateTime, Utc};
use sqlx::postgres::{PgConnectOptions, PgPool, PgPoolOptions};
use sqlx::{Connection, PgConnection};

pub use backfills::Recorded;
pub use decisions::WantedFix;
pub use findings::Outcome;
pub use queue::{Backlog, Delivery, Entry, TASK};
pub use repositories::{Ceiling, Known};
pub use runs::{Base, Run, RunState, Track, TrackKind, TrackState};
pub use sessions::Session;

type Result<T> = sqlx::Result<T>;

#[derive(Clone)]
pub struct Store(PgPool);

impl Store {
    /// Connects, and brings the schema up to date. Each of the `jobs` that run at once keeps a connection.
    pub async fn open(options: PgConnectOptions, jobs: usize) -> anyhow::Result<Self> {
        // A pool would hide the reason for a failure behind its timeout.
        let mut first = PgConnection::connect_with(&options).await.context("cannot connect to PostgreSQL")?;
        let pool =
            PgPoolOptions::new().max_connections(10 + u32::try_from(jobs)?).acquire_timeout(Duration::from_secs(5));
        let store = Self(pool.connect_lazy_with(options));
        // Held until `first` closes, so that processes which start together migrate the queue one by one.
        sqlx::query("select pg_advisory_lock(hashtext('cmedic migrations'))").execute(&mut first).await?;
        sqlx::migrate!().run(&store.0).await.context("cannot migrate the database")?;
        store.queue().migrate().await.context("cannot migrate the queue")?;
        first.close().await?;
        Ok(store)
    }

    pub async fn ping(&self) -> Result<()> {
        self.now().await.map(drop)
    }

    /// The one clock that all machines share.
    pub async fn now(&self) -> Result<DateTime<Utc>> {
        sqlx::query_scalar("select now()").fetch_one(&self.0).await
    }

    pub async fn watermark(&self, name: &str) -> Result<Option<DateTime<Utc>>> {
        sqlx::query_scalar("select at from watermarks where name = $1").bind(name).fetch_optional(&self.0).await
    }

    pub async fn set_watermark(&self, name: &str, at: DateTime<Utc>) -> Result<()> {
        let sql = "insert into watermarks values ($1, $2) on conflict (name) do update set at = excluded.at";
        sqlx::query(sql).bind(name).bind(at).execute(&self.0).await.map(drop)
    }

    /// Forgets the deliveries that GitHub can no longer send again, what left or lapsed a month ago, and the
    /// jobs that have used up their tries.
    pub async fn prune(&self) -> Result<()> {
        let sql = "delete from deliveries where received_at < now() - interval '8 days';
            delete from sessions where expires_at < now() - interval '30 days';
            delete from repositories where removed_at < now() - interval '30 days';
            select graphile_worker.complete_jobs(array(
                select id from graphile_worker.jobs where attempts >= max_attempts and locked_at is null))";
        sqlx::raw_sql(sql).execute(&self.0).await.map(drop)
    }
}

/// PostgreSQL's text cannot hold a NUL, and a repository's can.
fn text(value: &str) -> String {
    value.replace('\0', "\u{fffd}")
}
