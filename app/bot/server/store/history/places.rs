//! Repositories, branches and pull requests.

use chrono::{DateTime, Utc};
use schemars::JsonSchema;
use serde::Serialize;

use super::{History, Page, Result};
use crate::server::store::{RunState, Session, TrackKind, TrackState};

#[derive(Clone, Serialize, JsonSchema, sqlx::FromRow)]
pub struct Repository {
    /// GitHub's id, or a negative one for a repository that was backfilled and is not on GitHub.
    pub id: i64,
    pub name: String,
    /// Its web pages, if it has any.
    pub url: Option<String>,
    pub private: bool,
    pub default_branch: String,
    #[serde(skip)]
    pub installation_id: Option<i64>,
}

/// A branch, a pull request, or an entry of a merge queue.
#[derive(Clone, Serialize, JsonSchema, sqlx::FromRow)]
#[schemars(rename = "Track")]
pub struct TrackRow {
    pub id: i64,
    pub repository_id: i64,
    pub kind: TrackKind,
    /// A branch's name, or a pull request's number.
    pub name: String,
    pub title: String,
    pub author: String,
    pub state: TrackState,
}

#[derive(Serialize, JsonSchema, sqlx::FromRow)]
#[schemars(rename = "Pull")]
pub struct PullRow {
    #[serde(flatten)]
    #[sqlx(flatten)]
    pub track: TrackRow,
    /// How its latest run went.
    pub run_state: Option<RunState>,
    pub updated_at: Option<DateTime<Utc>>,
    /// The counts leave out what it inherits from upstream.
    pub open: i64,
    pub errors: i64,
    pub fixed: i64,
    pub ignored: i64,
}

/// The ways to name a track.
pub enum Key<'a> {
    Track(i64),
    Run(i64),
    Finding(i64),
    Named(i64, TrackKind, &'a str),
}

impl History {
    /// Those that a session may see, or only the one with this id.
    pub async fn repositories(&self, session: &Session, id: Option<i64>) -> Result<Vec<Repository>> {
        let sql = "select id, name, nullif(url, '') as url, private, default_branch, installation_id from repositories
            where removed_at is null and (not private or id = any($1) or id < 0 and $2) and ($3::bigint is null or id = $3)
            order by lower(name), id";
        sqlx::query_as(sql).bind(&session.repositories).bind(session.operator).bind(id).fetch_all(&self.0).await
    }

    pub async fn track(&self, key: Key<'_>) -> Result<Option<TrackRow>> {
        let by = |sql: &'static str, id: i64| sqlx::query_as(sql).bind(id);
        let query = match key {
            Key::Track(id) => by("select * from tracks where id = $1", id),
            Key::Run(id) => by("select * from tracks where id = (select track_id from runs where id = $1)", id),
            Key::Finding(id) => by("select * from tracks where id = (select track_id from findings where id = $1)", id),
            Key::Named(id, kind, name) => {
                by("select * from tracks where repository_id = $1 and kind = $2 and name = $3", id)
                    .bind(kind)
                    .bind(name)
            }
        };
        query.fetch_optional(&self.0).await
    }

    pub async fn branches(&self, repository: i64) -> Result<Vec<String>> {
        let sql = "select name from tracks where repository_id = $1 and kind = 'branch' and state = 'open'
            order by name limit 500";
        sqlx::query_scalar(sql).bind(repository).fetch_all(&self.0).await
    }

    /// The newest first.
    pub async fn pulls(
        &self,
        repositories: &[i64],
        state: Option<TrackState>,
        after: Option<i64>,
        size: usize,
    ) -> Result<Page<PullRow>> {
        let sql = "select * from (
                select pulls.* from unnest($1::bigint[]) as repository, lateral (
                    select * from tracks where repository_id = repository and kind = 'pull'
                    and ($2::track_state is null or state = $2) and id < $3 order by id desc limit $4
                ) as pulls order by id desc limit $4
            ) as pulls left join lateral (
                select state as run_state, happened_at as updated_at from runs where track_id = pulls.id
                order by id desc limit 1
            ) as latest on true, lateral (
                select coalesce(sum(findings) filter (where status = 'open'), 0)::bigint as open,
                    coalesce(sum(findings) filter (where status = 'open' and severity = 'error'), 0)::bigint as errors,
                    coalesce(sum(findings) filter (where status = 'fixed'), 0)::bigint as fixed,
                    coalesce(sum(findings) filter (where status = 'ignored'), 0)::bigint as ignored
                from totals where track_id = pulls.id and not inherited
            ) as counts order by id desc";
        let query = sqlx::query_as(sql).bind(repositories).bind(state).bind(after.unwrap_or(i64::MAX));
        Ok(Page::new(query.bind(size as i64 + 1).fetch_all(&self.0).await?, size, |it: &PullRow| it.track.id))
    }
}
