//! Runs, and what each changed.
//!
//! `(select $1)` hides a track from the planner, which would look for a busy one's latest run among all runs.

use chrono::{DateTime, Utc};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sqlx::types::Json;

use super::findings::{COLUMNS, Spot};
use super::{FindingRow, History, Page, Result};
use crate::server::store::RunState;

/// One analysis of one commit.
#[derive(Serialize, JsonSchema, sqlx::FromRow)]
#[schemars(rename = "Run")]
pub struct RunRow {
    pub id: i64,
    pub state: RunState,
    /// Why it failed.
    pub error: Option<String>,
    pub head_sha: String,
    /// The first line of the commit's message.
    pub subject: String,
    pub author: String,
    pub tag: Option<String>,
    /// The branch that a change was compared with.
    pub base_ref: Option<String>,
    pub base_sha: Option<String>,
    /// When it began or, if it was backfilled, when its commit was made.
    pub happened_at: DateTime<Utc>,
    /// From its start to its result, with the fetch.
    pub seconds: Option<f64>,
    /// It is a branch's first, so what appeared in it was there before.
    pub baseline: bool,
    pub appeared: i64,
    pub fixed: i64,
}

/// How far a run got, and how long it took.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct Coverage {
    pub configurations: Vec<Configuration>,
    /// What could not be evaluated.
    pub incomplete: Vec<Gap>,
    /// The changed files that no configuration reads.
    pub unreached: Vec<Unreached>,
    /// The files that conflict with the base's tip. With any, the merge base was used instead.
    pub conflicts: Vec<String>,
    pub timings: Vec<Timing>,
    /// The base's findings that the change removes.
    #[serde(rename(deserialize = "fixed"))]
    pub removed: Vec<Removed>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Configuration {
    pub name: String,
    /// `complete`, `incomplete`, or `stopped` if CMake would refuse it.
    #[schemars(with = "String")]
    pub state: cmedic_analysis::State,
    /// How many libraries and executables it builds.
    pub targets: i64,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Gap {
    pub message: String,
    pub location: Option<Spot>,
    pub configurations: Vec<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Unreached {
    pub path: String,
    /// The definition that would reach it.
    pub setting: Option<String>,
    /// The directory on the way to it that no `add_subdirectory` names.
    pub unlisted: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Timing {
    #[schemars(with = "String")]
    pub stage: cmedic_analysis::Stage,
    pub seconds: f64,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Removed {
    pub rule: String,
    pub message: String,
}

/// What a run did to a finding.
#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema, sqlx::Type)]
#[serde(rename_all = "lowercase")]
#[sqlx(type_name = "event_kind", rename_all = "lowercase")]
pub enum Change {
    Appeared,
    Fixed,
}

impl History {
    /// The newest first, from below the id `after`.
    pub async fn runs(&self, track: i64, after: Option<i64>, size: usize) -> Result<Page<RunRow>> {
        let sql = "select * from (
                select id, state, error, head_sha, subject, author, tag, base_ref, base_sha, happened_at, baseline,
                    extract(epoch from finished_at - started_at)::float8 as seconds
                from runs where track_id = (select $1) and id < $2 order by id desc limit $3
            ) as runs, lateral (
                select count(*) filter (where kind = 'appeared') as appeared, count(*) filter (where kind = 'fixed') as fixed
                from finding_events where run_id = runs.id
            ) as counts order by id desc";
        let query = sqlx::query_as(sql).bind(track).bind(after.unwrap_or(i64::MAX)).bind(size as i64 + 1);
        Ok(Page::new(query.fetch_all(&self.0).await?, size, |it: &RunRow| it.id))
    }

    /// The commit and the coverage of a track's latest analysis, or of the run with this id.
    pub async fn analysed(&self, track: i64, run: Option<i64>) -> Result<Option<(String, Coverage)>> {
        let sql = "select head_sha, report from runs
            where track_id = (select $1) and report is not null and ($2::bigint is null or id = $2)
            order by id desc limit 1";
        let found = sqlx::query_as(sql).bind(track).bind(run).fetch_optional(&self.0).await?;
        Ok(found.map(|(head, Json(coverage))| (head, coverage)))
    }

    /// The most severe of the findings that a run changed in one way.
    pub async fn changed_by(&self, run: i64, change: Change, most: usize) -> Result<Vec<FindingRow>> {
        let sql = format!(
            "select {COLUMNS} from findings where id = any(array(select finding_id from finding_events where run_id = $1 and kind = $2))
            order by inherited, urgency desc, id desc limit $3"
        );
        sqlx::query_as(sqlx::AssertSqlSafe(sql)).bind(run).bind(change).bind(most as i64).fetch_all(&self.0).await
    }
}
