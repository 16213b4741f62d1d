//! Installations and repositories, as GitHub's API last described them.

use std::fmt;

use chrono::{DateTime, Utc};

use super::{Result, Store};
use crate::server::github::Repository;

/// The most that the server's operator lets the App say.
#[derive(Clone, Copy, sqlx::Type, clap::ValueEnum)]
#[sqlx(type_name = "ceiling", rename_all = "lowercase")]
pub enum Ceiling {
    /// Nothing: findings go to the dashboard only
    Silent,
    /// A check run, and no review
    Check,
    /// Whatever .cmedic.toml asks for
    Review,
}

impl fmt::Display for Ceiling {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(clap::ValueEnum::to_possible_value(self).unwrap_or_default().get_name())
    }
}

/// A repository to which the App has access.
#[derive(sqlx::FromRow)]
pub struct Known {
    pub id: i64,
    pub installation_id: i64,
    pub name: String,
    pub mode: Option<Ceiling>,
    pub writes_contents: bool,
}

impl Store {
    pub async fn locate(&self, repository: i64) -> Result<Option<Known>> {
        let sql = "select repositories.*, writes_contents from repositories
            join installations on installations.id = installation_id where repositories.id = $1 and removed_at is null";
        sqlx::query_as(sql).bind(repository).fetch_optional(&self.0).await
    }

    pub async fn known_repositories(&self) -> Result<Vec<Known>> {
        let sql = "select repositories.*, writes_contents from repositories
            join installations on installations.id = installation_id where removed_at is null order by name";
        sqlx::query_as(sql).fetch_all(&self.0).await
    }

    pub async fn set_mode(&self, repository: i64, mode: Ceiling) -> Result<()> {
        let query = sqlx::query("update repositories set mode = $2 where id = $1");
        query.bind(repository).bind(mode).execute(&self.0).await.map(drop)
    }

    pub async fn save_installation(&self, id: i64, writes_contents: bool) -> Result<()> {
        let sql = "insert into installations (id, writes_contents) values ($1, $2)
            on conflict (id) do update set writes_contents = $2";
        sqlx::query(sql).bind(id).bind(writes_contents).execute(&self.0).await.map(drop)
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

    /// With no time given, GitHub asks for a minute's pause that grows with each further refusal. Gives its end.
    pub async fn pause(&self, installation: i64, until: Option<DateTime<Utc>>) -> Result<DateTime<Utc>> {
        let sql = "insert into installations as old (id, paused_until, pause)
            values ($1, coalesce($2, now() + interval '1 minute'), interval '1 minute')
            on conflict (id) do update set (paused_until, pause) = (
                select greatest(old.paused_until, coalesce($2, now() + length)), length from (select case
                    when $2 is not null then interval '1 minute'
                    when old.paused_until > now() then old.pause
                    when old.paused_until > now() - interval '5 minutes' then least(old.pause * 2, interval '1 hour')
                    else interval '1 minute' end as length) as next)
            returning paused_until";
        sqlx::query_scalar(sql).bind(installation).bind(until).fetch_one(&self.0).await
    }

    pub async fn paused_until(&self, installation: i64) -> Result<Option<DateTime<Utc>>> {
        let sql = "select paused_until from installations where id = $1 and paused_until > now()";
        sqlx::query_scalar(sql).bind(installation).fetch_optional(&self.0).await
    }
}
