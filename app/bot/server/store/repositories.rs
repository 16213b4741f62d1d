//! Installations and repositories, as GitHub's API last described them.

use chrono::{DateTime, Utc};

use super::{Result, Store};
use crate::server::github::Repository;

impl Store {
    /// The installation and name of a repository to which the App has access.
    pub async fn locate(&self, repository: i64) -> Result<Option<(i64, String)>> {
        let sql = "select installation_id, name from repositories where id = $1 and removed_at is null";
        sqlx::query_as(sql).bind(repository).fetch_optional(&self.0).await
    }

    /// Records what GitHub said of an installation's repositories when it was `asked`. Its others are removed.
    pub async fn save_repositories(&self, installation: i64, all: &[Repository], asked: DateTime<Utc>) -> Result<()> {
        let sql = "with installation as (insert into installations (id) values ($1) on conflict do nothing),
            removed as (
                update repositories set removed_at = coalesce(removed_at, now()), checked_at = $2
                where installation_id = $1 and checked_at <= $2 and id <> all($3)
            )
            insert into repositories as old (installation_id, checked_at, id, name, url, private, default_branch)
            select distinct on (id) $1, $2, * from unnest($3::bigint[], $4::text[], $5::text[], $6::bool[], $7::text[]) as new (id)
            order by id
            on conflict (id) do update set
                installation_id = $1, checked_at = $2, name = excluded.name, url = excluded.url,
                private = excluded.private, default_branch = excluded.default_branch, removed_at = null
            where old.checked_at <= $2";
        let query = sqlx::query(sql)
            .bind(installation)
            .bind(asked)
            .bind(all.iter().map(|it| it.id).collect::<Vec<_>>())
            .bind(all.iter().map(|it| &it.full_name).collect::<Vec<_>>())
            .bind(all.iter().map(|it| &it.html_url).collect::<Vec<_>>())
            .bind(all.iter().map(|it| it.private).collect::<Vec<_>>())
            .bind(all.iter().map(|it| &it.default_branch).collect::<Vec<_>>());
        query.execute(&self.0).await.map(drop)
    }

    /// Any token can read a public repository, so this says nothing of which installation has it.
    pub async fn refresh_repository(&self, it: &Repository, asked: DateTime<Utc>) -> Result<()> {
        let sql = "update repositories set (checked_at, name, url, private, default_branch) = ($2, $3, $4, $5, $6)
            where id = $1 and checked_at <= $2 and (name, url, private, default_branch) <> ($3, $4, $5, $6)";
        let query = sqlx::query(sql).bind(it.id).bind(asked).bind(&it.full_name).bind(&it.html_url).bind(it.private);
        query.bind(&it.default_branch).execute(&self.0).await.map(drop)
    }

    pub async fn installations_in_use(&self) -> Result<Vec<i64>> {
        let sql = "select distinct installation_id from repositories where removed_at is null and installation_id is not null";
        sqlx::query_scalar(sql).fetch_all(&self.0).await
    }

    pub async fn repositories_in_use(&self) -> Result<Vec<i64>> {
        sqlx::query_scalar("select id from repositories where removed_at is null").fetch_all(&self.0).await
    }

    pub async fn pause(&self, installation: i64, until: DateTime<Utc>) -> Result<()> {
        let sql = "insert into installations as old values ($1, $2)
            on conflict (id) do update set paused_until = greatest(old.paused_until, $2)";
        sqlx::query(sql).bind(installation).bind(until).execute(&self.0).await.map(drop)
    }

    pub async fn paused_until(&self, installation: i64) -> Result<Option<DateTime<Utc>>> {
        let sql = "select paused_until from installations where id = $1 and paused_until > now()";
        sqlx::query_scalar(sql).bind(installation).fetch_optional(&self.0).await
    }
}
