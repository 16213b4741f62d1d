//! The steps that every kind of run shares. Each picks up where a killed job left off.

use anyhow::Result;
use cmedic_analysis::{Policy, Report};

use super::Scope;
use crate::server::github::{self, CheckRun, Verdict};
use crate::server::inspection::{Inspection, Wanted};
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
        match self.gather(run, policy).await {
            Ok((report, inspection)) => Ok(self.store.finish_run(run, report, inspection).await?),
            Err(error) => self.stumble(run, error).await,
        }
    }

    /// Finds what a pull request's run is compared with, unless that is known.
    pub async fn find_base(&self, run: &mut Run, branch: &str) -> Result<()> {
        if run.state != RunState::Running || run.base_sha.is_some() {
            return Ok(());
        }
        match self.github.compare(branch, &run.head_sha).await {
            Ok(Some(it)) => Ok(self.store.set_base(run, it.base_commit.sha, it.merge_base_commit.sha).await?),
            Ok(None) => Ok(self.store.fail_run(run, "the change shares no history with its base").await?),
            Err(error) => self.stumble(run, error.into()).await,
        }
    }

    /// Gives the error back while another try is worth making, and otherwise fails the run.
    async fn stumble(&self, run: &mut Run, error: anyhow::Error) -> Result<()> {
        let why = match error.downcast_ref() {
            Some(Failure::Lasting(why)) => why.clone(),
            _ if github::Error::is_limit(&error) || self.store.count_failure(run).await? < MOST_FAILURES => {
                return Err(error);
            }
            _ => {
                tracing::error!(run = run.id, error = format!("{error:#}"), "giving up on a run");
                format!("fetching or analysing kept failing; the server's log has the reason, at run {}", run.id)
            }
        };
        Ok(self.store.fail_run(run, &why).await?)
    }

    async fn gather(&self, run: &Run, policy: &Policy) -> Result<(Report, Inspection)> {
        let base = run.base_sha.clone().zip(run.merge_base_sha.clone());
        let report = self.report(run, policy, Analyse { base, ..Analyse::new(&run.head_sha) }).await??;
        let inspect = Inspect { head: run.head_sha.clone(), wanted: Wanted::new(&report, run.base_ref.is_none()) };
        Ok((report, self.work(&inspect).await??))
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
            Err(error @ (github::Error::Unavailable(_) | github::Error::Refused { .. }))
                if self.store.count_failure(run).await? > 1 =>
            {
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
