//! Sessions on the dashboard. A cookie is stored as its hash, so a copy of the database signs nobody in.

use super::{Result, Store};

#[derive(sqlx::FromRow)]
pub struct Session {
    pub login: String,
    pub repositories: Vec<i64>,
    pub expired: bool,
}

impl Store {
    pub async fn start_session(&self, cookie: &str, login: &str, repositories: &[i64]) -> Result<()> {
        let sql = "insert into sessions values (sha256($1), $2, $3, now() + interval '15 minutes')";
        sqlx::query(sql).bind(cookie.as_bytes()).bind(login).bind(repositories).execute(&self.0).await.map(drop)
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
