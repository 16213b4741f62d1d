//! The repository that a job works on, as GitHub describes it now.

use anyhow::Result;
use cmedic_analysis::Policy;
use cmedic_tree::Tree;

use super::{Address, Job, installation};
use crate::server::App;
use crate::server::github::{Error, Remote, Sha};
use crate::server::store::Store;
use crate::server::workspace::{Failure, Task};

const POLICY_FILE: &str = ".cmedic.toml";

pub struct Scope<'a> {
    app: &'a App,
    pub store: &'a Store,
    pub at: Address,
    pub github: Remote,
}

impl<'a> Scope<'a> {
    /// `None` if the App has no access to it.
    pub(super) async fn open(app: &'a App, at: Address) -> Result<Option<Self>> {
        let known = app.store.locate(at.repository).await?;
        if let Some((_, name)) = known.as_ref().filter(|(installation, _)| *installation == at.installation) {
            match Self::named(app, at, name).await {
                Ok(None) => {}
                Err(error) if matches!(error.downcast_ref(), Some(Error::Refused { .. })) => {}
                result => return result,
            }
        }
        // Either the event or our record is out of date, and GitHub's list of the installation says which.
        installation::sync(app, at.installation).await?;
        match app.store.locate(at.repository).await? {
            Some((installation, name)) => Self::named(app, Address { installation, ..at }, &name).await,
            None => Ok(None),
        }
    }

    /// `None` if another repository has taken the name.
    async fn named(app: &'a App, at: Address, name: &str) -> Result<Option<Self>> {
        let asked = app.store.now().await?;
        let github = app.github.installation(at.installation)?.open(name).await?;
        if github.repository.id != at.repository {
            return Ok(None);
        }
        app.store.refresh_repository(&github.repository, asked).await?;
        Ok(Some(Self { app, store: &app.store, at, github }))
    }

    /// The policy at a revision, known before anything is fetched. The analysis reports a mistake in the file.
    pub async fn policy(&self, revision: &str) -> Result<Policy> {
        let file = self.github.read(revision, POLICY_FILE).await?;
        Ok(Policy::read(&Tree::from_files(file.map(|contents| (POLICY_FILE, contents)))?).unwrap_or_default())
    }

    /// The commit of the policy's `upstream` branch that `head` last merged.
    pub async fn upstream(&self, policy: &Policy, head: &Sha) -> Result<Option<Sha>> {
        let Some(branch) = &policy.upstream else { return Ok(None) };
        Ok(self.github.compare(branch, head).await?.map(|comparison| comparison.merge_base_commit.sha))
    }

    pub async fn work<T: Task>(&self, task: &T) -> Result<Result<T::Output, Failure>> {
        self.app.workspace.run(&self.github, task, &self.app.metrics).await
    }

    /// A track's page on the dashboard.
    pub fn link(&self, track: i64) -> Option<String> {
        self.app.settings.link(&format!("/tracks/{track}"))
    }

    pub async fn enqueue(&self, job: Job) -> Result<()> {
        Ok(self.store.enqueue(job.entry()).await?)
    }
}
