//! Keeps two jobs of one lane from running at once, even where the queue has taken a slow worker for dead.

use std::time::Duration;

use sqlx::{Postgres, Transaction};

use super::{Result, Store};

const PING_INTERVAL: Duration = Duration::from_secs(1);

/// A lock that ends with its connection: at once if the process is killed, and after two minutes if it falls silent.
pub struct Turn(Transaction<'static, Postgres>);

impl Store {
    /// `None` while another job has the lane.
    pub async fn take_turn(&self, lane: &str) -> Result<Option<Turn>> {
        let mut transaction = self.0.begin().await?;
        let sql = "select pg_try_advisory_xact_lock(hashtextextended($1, 0))
            from set_config('idle_in_transaction_session_timeout', '2min', true)";
        let taken: bool = sqlx::query_scalar(sql).bind(lane).fetch_one(&mut *transaction).await?;
        Ok(taken.then_some(Turn(transaction)))
    }
}

impl Turn {
    /// Does the work, but drops it if the lock is lost, as it is when PostgreSQL restarts.
    pub async fn during<T>(mut self, work: impl Future<Output = T>) -> Result<T> {
        let lost = async {
            loop {
                tokio::time::sleep(PING_INTERVAL).await;
                if let Err(error) = sqlx::query("select").execute(&mut *self.0).await {
                    return error;
                }
            }
        };
        let result = tokio::select! { result = work => Ok(result), error = lost => Err(error) };
        // It fails only if the lock is gone already.
        let _ = self.0.rollback().await;
        result
    }
}
