//! What the dashboard reads. Every query starts from `visible!`, so none can show what a visitor may not see.

use chrono::{DateTime, Utc};
use cmedic_analysis::{Finding, Report};
use sqlx::types::Json;

use super::{Result, RunState, Store, Track};
use crate::server::github::Sha;

/// Puts the repositories that a visitor may see ahead of a query: the public ones, and the private ones in `$1`.
macro_rules! visible {
    ($query:literal) => {
        concat!(
            "with shown as not materialized (select * from repositories 
                where (not private or id = any($1)) and removed_at is null),
            shown_tracks as not materialized (
                select tracks.*, shown.name as repository, shown.url from tracks join shown on shown.id = repository_id
            ), shown_findings as not materialized (
                select findings.id, track_id, findings.fingerprint, rule, severity, configurations, path, line, message,
                    detail, inherited, repository_id, repository, url, kind, name, title, author, shown_tracks.state,
                    ignores.reason,
                    case when findings.state = 'open' and ignores.at is not null then 'ignored'
                        else findings.state::text end as status
                from findings join shown_tracks on shown_tracks.id = track_id
                left join ignores using (repository_id, fingerprint)
            ) ",
            $query
        )
    };
}

#[derive(sqlx::FromRow)]
pub struct RepositoryCard {
    pub name: String,
    pub default_branch: String,
    /// The default branch's, once it has been analysed.
    pub track_id: Option<i64>,
    pub open: i64,
    pub pulls: i64,
    pub caught: i64,
}

#[derive(sqlx::FromRow)]
pub struct TrackRow {
    pub id: i64,
    pub repository: String,
    pub url: String,
    #[sqlx(flatten)]
    pub track: Track,
    pub head_sha: Sha,
    pub run_state: RunState,
    pub error: Option<String>,
    pub report: Option<Json<Report>>,
    pub started_at: DateTime<Utc>,
}

#[derive(sqlx::FromRow)]
pub struct FindingRow {
    pub id: i64,
    pub track_id: i64,
    pub repository: String,
    #[sqlx(flatten)]
    pub track: Track,
    /// `open`, `ignored`, `withheld` or `fixed`.
    pub status: String,
    pub rule: String,
    pub severity: String,
    pub configurations: Vec<String>,
    pub path: String,
    pub line: i32,
    pub message: String,
}

#[derive(sqlx::FromRow)]
pub struct FindingPage {
    #[sqlx(flatten)]
    pub row: FindingRow,
    pub url: String,
    pub reason: Option<String>,
    pub detail: Json<Finding>,
}

#[derive(sqlx::FromRow)]
pub struct Event {
    pub kind: String,
    pub head_sha: Option<Sha>,
    pub actor: Option<String>,
    pub at: DateTime<Utc>,
}

impl Store {
    pub async fn repository_cards(&self, private: &[i64]) -> Result<Vec<RepositoryCard>> {
        let sql = visible!(
            "select shown.name, default_branch, main.id as track_id,
                (select count(*) from shown_findings where track_id = main.id and status = 'open') as open,
                (select count(*) from tracks where repository_id = shown.id and kind = 'pull') as pulls,
                (select count(*) from shown_findings
                    where repository_id = shown.id and kind = 'pull' and status = 'fixed') as caught
            from shown left join tracks as main
                on (main.repository_id, main.kind, main.name) = (shown.id, 'branch', default_branch)
            order by shown.name"
        );
        sqlx::query_as(sql).bind(private).fetch_all(&self.0).await
    }

    /// A track with its latest run.
    pub async fn track_row(&self, private: &[i64], id: i64) -> Result<Option<TrackRow>> {
        let sql = visible!(
            "select shown_tracks.*, head_sha, runs.state as run_state, error, report, started_at
            from shown_tracks join runs on track_id = shown_tracks.id where shown_tracks.id = $2
            order by runs.id desc limit 1"
        );
        sqlx::query_as(sql).bind(private).bind(id).fetch_optional(&self.0).await
    }

    /// Newest first, from below the id `before`.
    pub async fn recent_findings(&self, private: &[i64], before: i64, limit: i64) -> Result<Vec<FindingRow>> {
        let sql = visible!("select * from shown_findings where id < $2 and kind <> 'queue' order by id desc limit $3");
        sqlx::query_as(sql).bind(private).bind(before).bind(limit).fetch_all(&self.0).await
    }

    /// The open and severe first.
    pub async fn track_findings(&self, private: &[i64], track: i64, skip: i64, limit: i64) -> Result<Vec<FindingRow>> {
        let sql = visible!(
            "select * from shown_findings where track_id = $2
            order by status <> 'open', array_position(array['error', 'warning', 'note'], severity), path, line, id
            offset $3 limit $4"
        );
        sqlx::query_as(sql).bind(private).bind(track).bind(skip).bind(limit).fetch_all(&self.0).await
    }

    pub async fn finding_page(&self, private: &[i64], id: i64) -> Result<Option<FindingPage>> {
        sqlx::query_as(visible!("select * from shown_findings where id = $2"))
            .bind(private)
            .bind(id)
            .fetch_optional(&self.0)
            .await
    }

    pub async fn history(&self, private: &[i64], finding: i64) -> Result<Vec<Event>> {
        let sql = visible!(
            "select events.kind::text, head_sha, actor, at
            from shown_findings join finding_events as events on finding_id = shown_findings.id
            left join runs on runs.id = run_id where shown_findings.id = $2 order by events.id"
        );
        sqlx::query_as(sql).bind(private).bind(finding).fetch_all(&self.0).await
    }
}
