//! Takes jobs from the queue until shutdown, through rate limits and restarts of the database.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use chrono::{DateTime, TimeDelta, Utc};
use graphile_worker::{IntoTaskHandlerResult, TaskHandler, WorkerContext, WorkerRecoveryConfig};
use serde::{Deserialize, Serialize};
use tracing::Instrument;

use super::Job;
use crate::server::store::{Entry, TASK};
use crate::server::{App, Shutdown, github};

/// A job that is not done this long after a shutdown began goes back into the queue.
const GRACE: Duration = Duration::from_secs(25);
const UPKEEP_INTERVAL: Duration = Duration::from_secs(5 * 60);

#[derive(Serialize, Deserialize)]
struct Queued {
    job: Job,
}

#[derive(Clone)]
struct Shared(Arc<App>);

impl std::fmt::Debug for Shared {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("App")
    }
}

impl TaskHandler for Queued {
    const IDENTIFIER: &'static str = TASK;

    async fn run(self, context: WorkerContext) -> impl IntoTaskHandlerResult {
        let Shared(app) = context.get_ext().expect("the worker was built with it");
        let (job, attempt, start) = (self.job, *context.job().attempts(), Instant::now());
        let span = tracing::info_span!("job", key = job.entry().key, attempt);
        let result = attempt_once(app, &job).instrument(span.clone()).await;
        let outcome = result.as_ref().map_or("failed", |outcome| *outcome);
        span.in_scope(|| match &result {
            Ok(_) => tracing::info!(outcome, seconds = start.elapsed().as_secs_f64(), "job ended"),
            Err(error) => tracing::warn!(outcome, error = format!("{error:#}"), "job ended"),
        });
        app.metrics.job(job.kind(), outcome);
        app.metrics.took(job.kind(), start.elapsed());
        result.map(drop).map_err(|error| format!("{error:#}").replace('\0', ""))
    }
}

async fn attempt_once(app: &App, job: &Job) -> Result<&'static str> {
    let postpone = async |until: DateTime<Utc>| {
        app.store.enqueue(Entry { run_at: Some(until), ..job.entry() }).await?;
        Ok("postponed")
    };
    let soon = || Utc::now() + TimeDelta::seconds(1);
    if let Some(installation) = job.installation()
        && let Some(until) = app.store.paused_until(installation).await?
    {
        return postpone(until).await;
    }
    let result = match job.entry().lane {
        None => job.run(app).await,
        Some(lane) => match app.store.take_turn(&lane).await? {
            Some(turn) => turn.during(job.run(app)).await?,
            None => return postpone(soon()).await,
        },
    };
    let Err(error) = result else { return Ok("done") };
    let (Some(github::Error::RateLimited(until)), Some(installation)) = (error.downcast_ref(), job.installation())
    else {
        return Err(error);
    };
    // Our clock may be ahead of GitHub's.
    let until = app.store.pause(installation, until.map(|until| until.max(soon()))).await?;
    tracing::warn!(%until, "pausing the installation for GitHub's rate limit");
    postpone(until).await
}

pub(in crate::server) async fn work(app: &Arc<App>, shutdown: Shutdown) -> Result<()> {
    if app.settings.jobs == 0 {
        return Ok(());
    }
    let upkeep = tokio::spawn(schedule_upkeep(app.clone()));
    let mut previous = None;
    while let Err(error) = take_jobs(app, &shutdown, &mut previous).await {
        tracing::error!(error = format!("{error:#}"), "lost the queue; trying again");
        if tokio::time::timeout(Duration::from_secs(1), shutdown.clone().requested()).await.is_ok() {
            break;
        }
    }
    upkeep.abort();
    Ok(())
}

/// `previous` is the name under which this process last worked, and under which it may have left jobs locked.
async fn take_jobs(app: &Arc<App>, shutdown: &Shutdown, previous: &mut Option<String>) -> Result<()> {
    if let Some(name) = previous {
        app.store.queue().force_unlock_workers(&[name]).await?;
    }
    let timeout = Duration::from_secs(app.settings.worker_timeout);
    let recovery = WorkerRecoveryConfig::default().sweep_threshold(timeout).recovery_delay(Duration::ZERO);
    let options =
        app.store.worker().worker_recovery(recovery.heartbeat_interval(timeout / 6).sweep_interval(timeout / 6));
    let options = options.concurrency(app.settings.jobs).poll_interval(Duration::from_millis(250));
    let options = options.listen_os_shutdown_signals(false).shutdown_signal(shutdown.clone().requested());
    let options = options.shutdown_grace_period(GRACE).shutdown_interrupted_job_retry_delay(Duration::ZERO);
    let worker = options.add_extension(Shared(app.clone())).define_job::<Queued>().init().await?;
    *previous = Some(worker.worker_id().clone());
    Ok(worker.run().await?)
}

/// It starts at once, since deliveries are missed while a server is down.
async fn schedule_upkeep(app: Arc<App>) {
    loop {
        let round = async {
            app.store.enqueue(Job::Upkeep.entry()).await?;
            app.workspace.tidy(Some(app.store.known_repositories().await?.iter().map(|it| it.id).collect())).await
        };
        if let Err(error) = round.await {
            tracing::warn!(error = format!("{error:#}"), "could not start the upkeep");
        }
        tokio::time::sleep(UPKEEP_INTERVAL).await;
    }
}
