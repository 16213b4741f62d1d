//! Deliveries and the queue. Jobs go in through the queue's SQL functions, so they commit with their deliveries.

use std::collections::{BTreeMap, HashSet};

use chrono::{DateTime, Utc};
use graphile_worker::{WorkerOptions, WorkerUtils};
use sqlx::PgExecutor;

use super::{Result, Store, text};

/// The name under which the queue knows all our jobs.
pub const TASK: &str = "cmedic";
/// With the queue's backoff, these span about 22 hours.
const ATTEMPTS: i32 = 13;

pub struct Delivery {
    pub guid: String,
    pub event: String,
    pub private_repository: Option<i64>,
    pub job: Option<Entry>,
}

/// A job as the queue takes it.
pub struct Entry {
    pub payload: String,
    /// A waiting job with the same key is replaced.
    pub key: String,
    /// The jobs of one lane run one at a time. Lanes named `REPOSITORY/N` take turns with other repositories'.
    pub lane: Option<String>,
    /// Whether it yields to all work that someone is waiting for.
    pub background: bool,
    pub run_at: Option<DateTime<Utc>>,
}

#[derive(sqlx::FromRow)]
pub struct Backlog {
    pub jobs: i64,
    pub oldest_seconds: i64,
}

impl Store {
    pub fn queue(&self) -> WorkerUtils {
        WorkerUtils::new(self.0.clone(), "graphile_worker")
    }

    pub fn worker(&self) -> WorkerOptions {
        WorkerOptions::default().pg_pool(self.0.clone())
    }

    /// Stores deliveries with their jobs, all or none, and says of each whether it was new.
    pub async fn accept(&self, deliveries: &[Delivery]) -> Result<Vec<bool>> {
        let mut transaction = self.0.begin().await?;
        let sql = "with hidden as (update repositories set private = true, checked_at = now() where id = any($3) and not private)
            insert into deliveries (guid, event) select * from unnest($1::text[], $2::text[]) order by 1
            on conflict do nothing returning guid";
        let inserted: Vec<String> = sqlx::query_scalar(sql)
            .bind(deliveries.iter().map(|it| &it.guid).collect::<Vec<_>>())
            .bind(deliveries.iter().map(|it| &it.event).collect::<Vec<_>>())
            .bind(deliveries.iter().filter_map(|it| it.private_repository).collect::<Vec<_>>())
            .fetch_all(&mut *transaction)
            .await?;
        let mut inserted: HashSet<_> = inserted.into_iter().collect();
        let fresh: Vec<bool> = deliveries.iter().map(|delivery| inserted.remove(&delivery.guid)).collect();
        let jobs = deliveries.iter().zip(&fresh).filter(|(_, fresh)| **fresh).filter_map(|(it, _)| it.job.as_ref());
        add(&mut *transaction, jobs.collect()).await?;
        transaction.commit().await?;
        Ok(fresh)
    }

    pub async fn enqueue(&self, entry: Entry) -> Result<()> {
        add(&self.0, vec![&entry]).await
    }

    pub async fn has_delivery(&self, guid: &str) -> Result<bool> {
        sqlx::query_scalar("select exists (select from deliveries where guid = $1)").bind(guid).fetch_one(&self.0).await
    }

    pub async fn backlog(&self) -> Result<Backlog> {
        let sql = "select count(*) as jobs, coalesce(extract(epoch from now() - min(created_at)), 0)::bigint as oldest_seconds
            from graphile_worker.jobs where attempts < max_attempts or locked_at is not null";
        sqlx::query_as(sql).fetch_one(&self.0).await
    }
}

/// A job's priority is the number of jobs that its repository already has, up to ten. So the first job of a quiet
/// repository passes the backlog of a busy one.
async fn add(executor: impl PgExecutor<'_>, entries: Vec<&Entry>) -> Result<()> {
    let latest: BTreeMap<_, _> = entries.into_iter().map(|entry| (text(&entry.key), entry)).collect();
    if latest.is_empty() {
        return Ok(());
    }
    let sql = "with new as (
            select *, split_part(lane, '/', 1) as repository
            from unnest($1::text[], $2::text[], $3::text[], $4::bool[], $5::timestamptz[])
                as new (key, payload, lane, background, run_at)
        ), backlogs as materialized (
            select repository, (select count(*) from (
                select from graphile_worker.jobs where starts_with(queue_name, repository || '/') limit 10
            ) as waiting) as jobs
            from new where repository is not null and not background group by repository
        )
        select count(*) from graphile_worker.add_jobs(array(
            select ($6, payload::json, lane, run_at, $7, key, case when background then 10 else jobs end, null)
                ::graphile_worker.job_spec
            from new left join backlogs using (repository)
        ))";
    let query = sqlx::query(sql)
        .bind(latest.keys().collect::<Vec<_>>())
        .bind(latest.values().map(|it| &it.payload).collect::<Vec<_>>())
        .bind(latest.values().map(|it| it.lane.as_deref()).collect::<Vec<_>>())
        .bind(latest.values().map(|it| it.background).collect::<Vec<_>>())
        .bind(latest.values().map(|it| it.run_at).collect::<Vec<_>>());
    query.bind(TASK).bind(ATTEMPTS).execute(executor).await.map(drop)
}
