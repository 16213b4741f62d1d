//! The steps that every kind of run shares. Each picks up where a killed job left off.

use anyhow::Result;
use cmedic_analysis::{Policy, Report};

use super::Scope;
use crate::server::github::{self, CheckRun, Verdict};
use crate::server::inspection::Wanted;
use crate::server::render;
use crate::server::store::{Run, RunState};
use crate::server::workspace::{Analyse, Failure, Inspect};

/// With the queue's backoff, a run that keeps failing says so after about a minute and a half.
const MOST_FAILURES: i32 = 5;

impl Scope<'_> {
    /// Leaves the run analysed or failed. An error means that the job should be tried again.
    pub async fn analyse(&self, run: &mut Run, policy: &Policy) -> Result<()> {
        if run.state != RunState::Running {
            return Ok(());
        }
        let base = run.base_sha.clone().zip(run.merge_base_sha.clone());
        let result = match (&run.base_ref, &base) {
            (Some(_), None) => Err(Failure::Lasting("the change shares no history with its base".to_owned())),
            _ => self.report(run, policy, Analyse { base, ..Analyse::new(&run.head_sha) }).await?,
        };
        let result = match result {
            Ok(report) => {
                let inspect =
                    Inspect { head: run.head_sha.clone(), wanted: Wanted::new(&report, run.base_ref.is_none()) };
                self.work(&inspect).await?.map(|inspection| (report, inspection))
            }
            Err(failure) => Err(failure),
        };
        match result {
            Ok((report, inspection)) => self.store.finish_run(run, report, inspection).await?,
            Err(Failure::Lasting(why)) => self.store.fail_run(run, &why).await?,
            Err(failure) if self.store.count_failure(run).await? < MOST_FAILURES => return Err(failure.into()),
            Err(failure) => {
                tracing::error!(run = run.id, %failure, "giving up on a run");
                let why =
                    format!("fetching or analysing kept failing; the server's log has the reason, at run {}", run.id);
                self.store.fail_run(run, &why).await?;
            }
        }
        Ok(())
    }

    async fn report(&self, run: &Run, policy: &Policy, task: Analyse) -> Result<Result<Report, Failure>> {
        // Comparing a fork with its upstream is slow, and most changes have no finding to excuse.
        if self.has_upstream(policy) && task.base.is_some() {
            match self.work(&Analyse { fixes: false, ..task.clone() }).await? {
                Ok(report) if !report.findings.is_empty() => {}
                result => return Ok(result),
            }
        }
        let upstream = match self.upstream(policy, &task.head).await {
            // GitHub gives up on a comparison that takes it too long, and would go on doing so.
            Err(error @ github::Error::Unavailable(_)) if self.store.count_failure(run).await? > 1 => {
                tracing::warn!(%error, "going on without upstream");
                None
            }
            result => result?,
        };
        self.work(&Analyse { upstream, ..task }).await
    }

    /// The check run that waits for this run's verdict, unless that has been given.
    pub async fn open_check(&self, run: &Run) -> Result<Option<CheckRun>> {
        if run.published_at.is_some() {
            return Ok(None);
        }
        if !run.fresh
            && let Some(check) = self.github.find_check(&run.head_sha, run.id).await?
        {
            return Ok(Some(check));
        }
        Ok(Some(self.github.start_check(&run.head_sha, run.id, self.link(run.track_id)).await?))
    }

    pub async fn publish(&self, run: &Run, check: Option<CheckRun>, verdict: &Verdict) -> Result<()> {
        if let Some(check) = check {
            self.github.finish_check(&check, verdict).await?;
        }
        Ok(self.store.mark_published(run).await?)
    }

    /// Cancels the runs that will never be published now, so that no check is left spinning.
    pub async fn abandon(&self, track: i64) -> Result<()> {
        for run in self.store.unpublished_runs(track).await? {
            if let Some(check) = self.github.find_check(&run.head_sha, run.id).await? {
                self.github.finish_check(&check, &render::cancelled()).await?;
            }
            self.store.cancel_run(&run).await?;
        }
        Ok(())
    }
}
