//! Sessions on the dashboard. Cookies and links are stored as hashes, so a copy of the database signs nobody in.

use super::{Result, Store};
use crate::server::github::Person;

/// The default is a stranger's.
#[derive(Default, sqlx::FromRow)]
pub struct Session {
    pub login: String,
    pub repositories: Vec<i64>,
    pub writable: Vec<i64>,
    pub operator: bool,
    pub expired: bool,
}

impl Store {
    pub async fn start_session(&self, cookie: &str, person: &Person) -> Result<()> {
        let sql = "insert into sessions (cookie_hash, login, repositories, writable, expires_at)
            values (sha256($1), $2, $3, $4, now() + interval '15 minutes')";
        let query = sqlx::query(sql).bind(cookie.as_bytes()).bind(&person.login);
        query.bind(&person.readable).bind(&person.writable).execute(&self.0).await.map(drop)
    }

    pub async fn add_sign_in_link(&self, token: &str) -> Result<()> {
        let sql = "with lapsed as (delete from sign_in_links where expires_at < now())
            insert into sign_in_links values (sha256($1), now() + interval '1 day')";
        sqlx::query(sql).bind(token.as_bytes()).execute(&self.0).await.map(drop)
    }

    /// Uses up a link, and says whether it was good.
    pub async fn start_operator_session(&self, cookie: &str, token: &str) -> Result<bool> {
        let sql = "with link as (delete from sign_in_links where token_hash = sha256($2) returning expires_at)
            insert into sessions (cookie_hash, login, repositories, operator, expires_at)
            select sha256($1), 'the operator', '{}', true, now() + interval '7 days' from link where expires_at > now()";
        let done = sqlx::query(sql).bind(cookie.as_bytes()).bind(token.as_bytes()).execute(&self.0).await?;
        Ok(done.rows_affected() == 1)
    }

    pub async fn session(&self, cookie: &str) -> Result<Option<Session>> {
        let sql = "select *, expires_at < now() as expired from sessions where cookie_hash = sha256($1)";
        sqlx::query_as(sql).bind(cookie.as_bytes()).fetch_optional(&self.0).await
    }

    pub async fn end_session(&self, cookie: &str) -> Result<()> {
        let sql = "delete from sessions where cookie_hash = sha256($1)";
        sqlx::query(sql).bind(cookie.as_bytes()).execute(&self.0).await.map(drop)
    }
}
