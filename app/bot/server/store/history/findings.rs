//! A finding, and its whole record.

use chrono::{DateTime, Utc};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sqlx::AssertSqlSafe;

use super::{History, Result, TrackRow};

pub(super) const COLUMNS: &str =
    "id, fingerprint, status, state = 'withheld' as unconfirmed, rule, severity, inherited,
    configurations, target, path, line, message, opened_at, case when state = 'fixed' then changed_at end as fixed_at";

#[derive(Clone, Copy, PartialEq, Serialize, JsonSchema, sqlx::Type)]
#[serde(rename_all = "lowercase")]
#[sqlx(type_name = "finding_status", rename_all = "lowercase")]
pub enum Status {
    Open,
    Ignored,
    Fixed,
}

#[derive(Serialize, JsonSchema, sqlx::FromRow)]
#[schemars(rename = "Finding")]
pub struct FindingRow {
    pub id: i64,
    /// Names its cause on every branch and pull request.
    pub fingerprint: String,
    #[serde(rename = "state")]
    pub status: Status,
    /// The latest run could not evaluate the part of the build that showed it.
    pub unconfirmed: bool,
    pub rule: String,
    /// `error`, `warning` or `note`.
    pub severity: String,
    /// Upstream has it too.
    pub inherited: bool,
    pub configurations: Vec<String>,
    pub target: String,
    pub path: String,
    pub line: i32,
    pub message: String,
    /// When it last appeared.
    pub opened_at: DateTime<Utc>,
    pub fixed_at: Option<DateTime<Utc>>,
}

#[derive(Serialize, JsonSchema, sqlx::FromRow)]
pub struct FindingRecord {
    #[serde(flatten)]
    #[sqlx(flatten)]
    pub row: FindingRow,
    #[serde(flatten)]
    #[sqlx(json)]
    pub detail: Detail,
    /// The lines around its place, then around its related places.
    #[sqlx(json)]
    pub excerpts: Vec<Excerpt>,
    /// The commit to which its lines and its patch refer.
    pub commit: Option<String>,
    /// Why it is ignored.
    pub reason: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Detail {
    /// What will happen, and what to do.
    pub help: String,
    pub subject: String,
    /// The other targets that the same cause affects.
    pub affected: Vec<String>,
    pub related: Vec<Related>,
    pub chains: Vec<Chain>,
    pub fix: Option<Fix>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Spot {
    pub path: String,
    pub line: u32,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Related {
    #[serde(flatten)]
    pub spot: Spot,
    pub message: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Chain {
    /// `links`, from a target to a library, or `scopes`, from the outermost to the innermost.
    #[schemars(with = "String")]
    pub kind: cmedic_analysis::ChainKind,
    pub title: String,
    pub steps: Vec<ChainStep>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ChainStep {
    pub name: String,
    pub note: String,
    pub location: Option<Spot>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Fix {
    /// The build model proves it. Otherwise it rests on an inference about C++.
    pub safe: bool,
    pub title: String,
    /// For `git apply`.
    pub patch: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Excerpt {
    pub before: Vec<String>,
    /// The place's own line: what stands before it, the place, and what follows.
    pub line: [String; 3],
    pub after: Vec<String>,
}

#[derive(Serialize, JsonSchema, sqlx::FromRow)]
pub struct Event {
    /// `appeared`, `fixed`, `ignored` or `reopened`.
    pub kind: String,
    pub at: DateTime<Utc>,
    pub actor: Option<String>,
    pub reason: Option<String>,
    pub run_id: Option<i64>,
    pub commit: Option<String>,
    /// The commit that was analysed before. The cause is among those between the two.
    pub previous_commit: Option<String>,
    pub subject: Option<String>,
    pub author: Option<String>,
    pub tag: Option<String>,
    /// The run was the branch's first.
    pub baseline: bool,
}

/// The same cause on another branch or pull request.
#[derive(Serialize, JsonSchema, sqlx::FromRow)]
pub struct Sighting {
    pub finding_id: i64,
    #[serde(rename = "state")]
    pub status: Status,
    #[sqlx(flatten)]
    pub track: TrackRow,
}

#[derive(Serialize, JsonSchema, sqlx::FromRow)]
pub struct FixRequest {
    pub actor: String,
    pub at: DateTime<Utc>,
    /// Null while it is waiting.
    pub answer: Option<String>,
    /// The number of the pull request that has the fix.
    pub pull: Option<i64>,
}

impl History {
    pub async fn finding(&self, repository: i64, id: i64) -> Result<FindingRecord> {
        let sql = format!(
            "select {COLUMNS}, detail, excerpts, (select head_sha from runs where runs.id = seen_in) as commit,
                (select reason from ignores where repository_id = $1 and ignores.fingerprint = findings.fingerprint)
            from findings where id = $2"
        );
        sqlx::query_as(AssertSqlSafe(sql)).bind(repository).bind(id).fetch_one(&self.0).await
    }

    /// The latest hundred, newest first.
    pub async fn events(&self, finding: i64) -> Result<Vec<Event>> {
        let sql = "select kind::text, at, actor, reason, run_id, head_sha as commit, subject, author, tag,
                baseline is true as baseline,
                (select head_sha from runs as earlier where track_id = runs.track_id and id < runs.id and state = 'analysed'
                    order by id desc limit 1) as previous_commit
            from finding_events as events left join runs on runs.id = run_id
            where finding_id = $1 order by events.id desc limit 100";
        sqlx::query_as(sql).bind(finding).fetch_all(&self.0).await
    }

    pub async fn sightings(&self, track: &TrackRow, fingerprint: &str) -> Result<Vec<Sighting>> {
        let sql = "select findings.id as finding_id, status, tracks.* from findings join tracks on tracks.id = track_id
            where fingerprint = $3 and repository_id = $1 and track_id <> $2 and kind <> 'queue'
            and (kind = 'pull' or tracks.state = 'open') order by tracks.state <> 'merged', findings.id desc limit 20";
        sqlx::query_as(sql).bind(track.repository_id).bind(track.id).bind(fingerprint).fetch_all(&self.0).await
    }

    /// The latest.
    pub async fn fix_request(&self, finding: i64) -> Result<Option<FixRequest>> {
        let sql = "select * from fix_requests where finding_id = $1 order by id desc limit 1";
        sqlx::query_as(sql).bind(finding).fetch_optional(&self.0).await
    }
}
