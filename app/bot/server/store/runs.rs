//! Tracks and their runs.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Result, Store, text};
use crate::server::github::Sha;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, sqlx::Type)]
#[serde(rename_all = "lowercase")]
#[sqlx(type_name = "track_kind", rename_all = "lowercase")]
pub enum TrackKind {
    Branch,
    Pull,
    Queue,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, sqlx::Type)]
#[serde(rename_all = "lowercase")]
#[sqlx(type_name = "track_state", rename_all = "lowercase")]
pub enum TrackState {
    Open,
    Merged,
    Closed,
}

#[derive(sqlx::FromRow)]
pub struct Track {
    pub kind: TrackKind,
    pub name: String,
    pub title: String,
    pub author: String,
    pub state: TrackState,
}

impl Track {
    pub fn new(kind: TrackKind, name: &str) -> Self {
        Self { kind, name: name.to_owned(), title: String::new(), author: String::new(), state: TrackState::Open }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, sqlx::Type)]
#[serde(rename_all = "lowercase")]
#[sqlx(type_name = "run_state", rename_all = "lowercase")]
pub enum RunState {
    Running,
    Analysed,
    Failed,
    Cancelled,
}

#[derive(sqlx::FromRow)]
pub struct Run {
    pub id: i64,
    pub track_id: i64,
    pub head_sha: Sha,
    pub base_ref: Option<String>,
    pub base_sha: Option<Sha>,
    pub merge_base_sha: Option<Sha>,
    pub state: RunState,
    pub error: Option<String>,
    pub published_at: Option<chrono::DateTime<chrono::Utc>>,
    /// Made by this try of this job, so GitHub knows nothing of it yet.
    #[sqlx(default)]
    pub fresh: bool,
}

/// What a change is compared with.
pub struct Base<'a> {
    pub name: &'a str,
    /// The tip and the merge base, where they are known.
    pub commits: Option<(&'a Sha, &'a Sha)>,
}

impl Store {
    /// Makes or updates a track, and gives its id.
    pub async fn save_track(&self, repository: i64, track: &Track) -> Result<i64> {
        let sql = "insert into tracks (repository_id, kind, name, title, author, state) values ($1, $2, $3, $4, $5, $6)
            on conflict (repository_id, kind, name) do update set title = $4, author = $5, state = $6 returning id";
        let query = sqlx::query_scalar(sql).bind(repository).bind(track.kind).bind(text(&track.name));
        query.bind(text(&track.title)).bind(&track.author).bind(track.state).fetch_one(&self.0).await
    }

    pub async fn close_branch(&self, repository: i64, name: &str) -> Result<()> {
        let sql = "update tracks set state = 'closed' where repository_id = $1 and kind = 'branch' and name = $2";
        sqlx::query(sql).bind(repository).bind(text(name)).execute(&self.0).await.map(drop)
    }

    pub async fn track(&self, id: i64) -> Result<Track> {
        sqlx::query_as("select * from tracks where id = $1").bind(id).fetch_one(&self.0).await
    }

    pub async fn open_pulls(&self, repository: i64) -> Result<Vec<i64>> {
        let sql = "select name::bigint from tracks where repository_id = $1 and kind = 'pull' and state = 'open'";
        sqlx::query_scalar(sql).bind(repository).fetch_all(&self.0).await
    }

    pub async fn latest_run(&self, track: i64) -> Result<Option<Run>> {
        let sql = "select * from runs where track_id = $1 order by id desc limit 1";
        sqlx::query_as(sql).bind(track).fetch_optional(&self.0).await
    }

    /// The run that can stand for this head and base: the latest one, unless `request` has not been served yet.
    pub async fn reusable_run(&self, track: i64, head: &Sha, base: &str, request: Option<&str>) -> Result<Option<Run>> {
        let sql = "select * from (select * from runs where track_id = $1 order by id desc limit 1) as latest
            where head_sha = $2 and base_ref = $3 and state <> 'cancelled'
            and ($4::text is null or exists (select from runs where track_id = $1 and request = $4))";
        sqlx::query_as(sql).bind(track).bind(head).bind(base).bind(request).fetch_optional(&self.0).await
    }

    /// The latest run of each track on this commit, or only the run with this id.
    pub async fn runs_on(&self, repository: i64, head: &Sha, id: Option<i64>) -> Result<Vec<Run>> {
        let sql = "select distinct on (track_id) runs.* from runs join tracks on tracks.id = track_id
            where repository_id = $1 and head_sha = $2 and ($3::bigint is null or runs.id = $3)
            order by track_id, runs.id desc";
        sqlx::query_as(sql).bind(repository).bind(head).bind(id).fetch_all(&self.0).await
    }

    pub async fn unpublished_runs(&self, track: i64) -> Result<Vec<Run>> {
        let sql = "select * from runs where track_id = $1 and published_at is null";
        sqlx::query_as(sql).bind(track).fetch_all(&self.0).await
    }

    pub async fn start_run(
        &self,
        track: i64,
        head: &Sha,
        base: Option<Base<'_>>,
        request: Option<&str>,
    ) -> Result<Run> {
        let sql = "insert into runs (track_id, head_sha, base_ref, base_sha, merge_base_sha, request)
            values ($1, $2, $3, $4, $5, $6) returning *, true as fresh";
        let (tip, merge_base) = base.as_ref().and_then(|base| base.commits).unzip();
        let query = sqlx::query_as(sql).bind(track).bind(head).bind(base.map(|base| base.name));
        query.bind(tip).bind(merge_base).bind(request).fetch_one(&self.0).await
    }

    pub async fn set_base(&self, run: &mut Run, tip: Sha, merge_base: Sha) -> Result<()> {
        (run.base_sha, run.merge_base_sha) = (Some(tip), Some(merge_base));
        let query = sqlx::query("update runs set base_sha = $2, merge_base_sha = $3 where id = $1").bind(run.id);
        query.bind(&run.base_sha).bind(&run.merge_base_sha).execute(&self.0).await.map(drop)
    }

    /// Counts a failure that may pass, and says how many the run has had.
    pub async fn count_failure(&self, run: &Run) -> Result<i32> {
        let sql = "update runs set failures = failures + 1 where id = $1 returning failures";
        sqlx::query_scalar(sql).bind(run.id).fetch_one(&self.0).await
    }

    pub async fn fail_run(&self, run: &mut Run, error: &str) -> Result<()> {
        (run.state, run.error) = (RunState::Failed, Some(text(error)));
        let sql = "update runs set state = 'failed', error = $2, finished_at = now() where id = $1";
        sqlx::query(sql).bind(run.id).bind(&run.error).execute(&self.0).await.map(drop)
    }

    pub async fn cancel_run(&self, run: &Run) -> Result<()> {
        let sql = "update runs set state = 'cancelled', finished_at = now(), published_at = now() where id = $1";
        sqlx::query(sql).bind(run.id).execute(&self.0).await.map(drop)
    }

    pub async fn mark_published(&self, run: &Run) -> Result<()> {
        sqlx::query("update runs set published_at = now() where id = $1").bind(run.id).execute(&self.0).await.map(drop)
    }
}
