//! What `cmedic backfill` writes, apart from the findings.

use chrono::{DateTime, Utc};
use sqlx::{Postgres, Transaction};

use super::{Result, Run, Store, text};
use crate::server::github::Sha;

#[derive(sqlx::FromRow)]
pub struct Recorded {
    pub head_sha: Sha,
    pub happened_at: DateTime<Utc>,
}

impl Store {
    /// Makes or updates a repository that is not on GitHub, and gives its id and whether it is private. What is `None`
    /// stays as it was.
    pub async fn save_local(
        &self,
        name: &str,
        branch: &str,
        url: Option<&str>,
        private: Option<bool>,
    ) -> Result<(i64, bool)> {
        let sql = "insert into repositories as old (id, name, default_branch, url, private, checked_at)
            values (nextval('local_repository_ids'), $1, $2, coalesce($3, ''), coalesce($4, true), now())
            on conflict (name) where id < 0 do update set url = coalesce($3, old.url), private = coalesce($4, old.private)
            returning id, private";
        sqlx::query_as(sql).bind(name).bind(branch).bind(url).bind(private).fetch_one(&self.0).await
    }

    pub async fn has_private_locals(&self) -> Result<bool> {
        sqlx::query_scalar("select exists (select from repositories where id < 0 and private)").fetch_one(&self.0).await
    }

    /// Keeps other backfills off a repository for as long as it is held. `None` if one is at work.
    pub async fn lock_backfill(&self, repository: i64) -> Result<Option<Transaction<'_, Postgres>>> {
        let mut lock = self.0.begin().await?;
        let sql = "select pg_try_advisory_xact_lock(hashtext('cmedic backfill'), hashint8($1))";
        let is_ours: bool = sqlx::query_scalar(sql).bind(repository).fetch_one(&mut *lock).await?;
        Ok(is_ours.then_some(lock))
    }

    /// A track's runs, oldest first. Any after its last analysis, which failed or were cut short, are forgotten.
    pub async fn recorded(&self, track: i64) -> Result<Vec<Recorded>> {
        let sql =
            "with last as (select coalesce(max(id), 0) as id from runs where track_id = $1 and state = 'analysed'),
            forgotten as (delete from runs where track_id = $1 and id > (select id from last))
            select head_sha, happened_at from runs where track_id = $1 and id <= (select id from last) order by id";
        sqlx::query_as(sql).bind(track).fetch_all(&self.0).await
    }

    /// A run is dated by its commit, but never before the run that it follows, nor in the future.
    pub async fn start_past_run(&self, track: i64, head: &Sha, at: DateTime<Utc>, tag: Option<&str>) -> Result<Run> {
        let sql = "insert into runs (track_id, head_sha, happened_at, tag, published_at) values ($1, $2,
            greatest(least($3, now()), (select happened_at from runs where track_id = $1 order by id desc limit 1)),
            $4, now()) returning *";
        sqlx::query_as(sql).bind(track).bind(head).bind(at).bind(tag.map(text)).fetch_one(&self.0).await
    }

    pub async fn delete_track(&self, track: i64) -> Result<()> {
        sqlx::query("delete from tracks where id = $1").bind(track).execute(&self.0).await.map(drop)
    }

    /// Makes `track` the history of a branch, in place of the one that it has.
    pub async fn adopt_track(&self, repository: i64, track: i64, branch: &str) -> Result<()> {
        let mut transaction = self.change_findings(repository).await?;
        for sql in [
            "delete from tracks where repository_id = $1 and kind = 'branch' and id <> $2 and name = $3",
            "update tracks set name = $3, state = 'open' where repository_id = $1 and id = $2",
        ] {
            sqlx::query(sql).bind(repository).bind(track).bind(branch).execute(&mut *transaction).await?;
        }
        transaction.commit().await
    }
}
