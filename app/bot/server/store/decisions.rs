//! What people decide about findings: to ignore one, to reopen it, or to have it fixed.

use sqlx::{Postgres, Transaction};

use super::{Result, Store, text};

/// A fix that was asked for, and has had no answer.
#[derive(sqlx::FromRow)]
pub struct WantedFix {
    pub actor: String,
    pub fingerprint: String,
    pub rule: String,
    pub path: String,
}

impl Store {
    /// A repository's findings change in one transaction at a time, so that a run sees every decision, and two runs
    /// cannot deadlock on the sums.
    pub(super) async fn change_findings(&self, repository: i64) -> Result<Transaction<'_, Postgres>> {
        let mut transaction = self.0.begin().await?;
        let sql = "select pg_advisory_xact_lock(hashtext('cmedic findings'), hashint8($1))";
        sqlx::query(sql).bind(repository).execute(&mut *transaction).await?;
        Ok(transaction)
    }

    pub async fn ignored(&self, repository: i64) -> Result<Vec<String>> {
        let sql = "select fingerprint from ignores where repository_id = $1";
        sqlx::query_scalar(sql).bind(repository).fetch_all(&self.0).await
    }

    /// Gives the open pull requests that have the finding.
    pub async fn ignore(&self, repository: i64, fingerprint: &str, reason: &str, actor: &str) -> Result<Vec<i64>> {
        self.decide(repository, fingerprint, Some(reason), actor).await
    }

    /// Gives the open pull requests that have the finding.
    pub async fn reopen(&self, repository: i64, fingerprint: &str, actor: &str) -> Result<Vec<i64>> {
        self.decide(repository, fingerprint, None, actor).await
    }

    async fn decide(&self, repository: i64, fingerprint: &str, reason: Option<&str>, actor: &str) -> Result<Vec<i64>> {
        let sql = "with added as (
                insert into ignores select $1, $2, $3, $4 where $3 is not null on conflict do nothing
            ), removed as (
                delete from ignores where repository_id = $1 and fingerprint = $2 and $3 is null
            ), changed as (
                update findings set ignored = $3 is not null, changed_at = now() from tracks
                where tracks.id = track_id and repository_id = $1 and fingerprint = $2
                and findings.state <> 'fixed' and ignored <> ($3 is not null)
                returning findings.id, ignored
            ), told as (
                insert into finding_events (finding_id, kind, actor, reason)
                select id, (case when ignored then 'ignored' else 'reopened' end)::event_kind, $4, $3 from changed
            )
            select name::bigint from findings join tracks on tracks.id = track_id
            where repository_id = $1 and fingerprint = $2 and findings.state <> 'fixed'
            and kind = 'pull' and tracks.state = 'open'";
        let mut transaction = self.change_findings(repository).await?;
        let query = sqlx::query_scalar(sql).bind(repository).bind(fingerprint).bind(reason.map(text)).bind(actor);
        let pulls = query.fetch_all(&mut *transaction).await?;
        transaction.commit().await.map(|()| pulls)
    }

    /// Gives the id of the request, which is that of an earlier one if that is still waiting.
    pub async fn request_fix(&self, finding: i64, actor: &str) -> Result<i64> {
        let sql = "insert into fix_requests (finding_id, actor) values ($1, $2)
            on conflict (finding_id) where answer is null do update set actor = $2 returning id";
        sqlx::query_scalar(sql).bind(finding).bind(actor).fetch_one(&self.0).await
    }

    pub async fn wanted_fix(&self, request: i64) -> Result<Option<WantedFix>> {
        let sql = "select actor, fingerprint, rule, path from fix_requests
            join findings on findings.id = finding_id where fix_requests.id = $1 and answer is null";
        sqlx::query_as(sql).bind(request).fetch_optional(&self.0).await
    }

    pub async fn answer_fix(&self, request: i64, answer: &str, pull: Option<i64>) -> Result<()> {
        let query = sqlx::query("update fix_requests set answer = $2, pull = $3 where id = $1");
        query.bind(request).bind(text(answer)).bind(pull).execute(&self.0).await.map(drop)
    }
}
