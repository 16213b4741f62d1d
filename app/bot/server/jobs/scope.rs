//! The repository that a job works on, as GitHub describes it now.

use anyhow::Result;
use cmedic_analysis::{Mode, Policy, Push, config};
use cmedic_tree::Tree;

use super::{Address, Job, installation};
use crate::server::App;
use crate::server::github::{self, Error, Remote, Sha};
use crate::server::store::{Ceiling, Known, Store};
use crate::server::workspace::{Failure, Task};

pub struct Scope<'a> {
    app: &'a App,
    pub store: &'a Store,
    pub at: Address,
    pub github: Remote,
    /// Whether the installation may commit and resolve threads.
    pub writes_contents: bool,
    ceiling: Ceiling,
}

impl<'a> Scope<'a> {
    /// `None` if the App has no access to it.
    pub(super) async fn open(app: &'a App, at: Address) -> Result<Option<Self>> {
        if let Some(known) = app.store.locate(at.repository).await?.filter(|it| it.installation_id == at.installation) {
            match Self::named(app, known).await {
                Ok(None) => {}
                Err(error) if matches!(error.downcast_ref(), Some(Error::Refused { .. })) => {}
                result => return result,
            }
        }
        // Either the event or our record is out of date, and GitHub's list of the installation says which.
        installation::sync(app, at.installation).await?;
        match app.store.locate(at.repository).await? {
            Some(known) => Self::named(app, known).await,
            None => Ok(None),
        }
    }

    /// `None` if another repository has taken the name.
    async fn named(app: &'a App, known: Known) -> Result<Option<Self>> {
        let (at, asked) =
            (Address { installation: known.installation_id, repository: known.id }, app.store.now().await?);
        let github = app.github.installation(at.installation)?.open(&known.name).await?;
        if github.repository.id != at.repository {
            return Ok(None);
        }
        app.store.refresh_repository(&github.repository, asked).await?;
        let ceiling = known.mode.unwrap_or(app.settings.mode);
        Ok(Some(Self { app, store: &app.store, at, github, writes_contents: known.writes_contents, ceiling }))
    }

    /// The policy at a revision, known before anything is fetched, and no louder than the operator allows.
    pub async fn policy(&self, revision: &str) -> Result<Policy> {
        let policy = read_policy(&self.github.read(revision, config::PATH).await?.unwrap_or_default());
        let mode = match (self.ceiling, policy.mode) {
            (Ceiling::Silent, _) => Mode::Silent,
            (Ceiling::Check, Mode::Review) => Mode::Check,
            (_, mode) => mode,
        };
        Ok(Policy { mode, ..policy })
    }

    pub fn has_upstream(&self, policy: &Policy) -> bool {
        policy.upstream.is_some() || self.github.repository.parent.is_some()
    }

    /// The commit that `head` last merged of the policy's `upstream` branch, or else of the repository that was forked.
    pub async fn upstream(&self, policy: &Policy, head: &Sha) -> github::Result<Option<Sha>> {
        let upstream = match &policy.upstream {
            Some(branch) => Some(branch.clone()),
            None => self.github.parent_tip().await?.map(|tip| tip.to_string()),
        };
        let Some(upstream) = upstream else { return Ok(None) };
        self.github.merge_base(&upstream, head).await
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

/// The analysis reports a mistake in the file. Until that is mended, the lines that hold the App back still count,
/// so that a slip elsewhere does not end a silent trial.
fn read_policy(file: &[u8]) -> Policy {
    let read = |text: &[u8]| Policy::read(&Tree::from_files([(config::PATH, text)]).ok()?).ok();
    read(file).unwrap_or_else(|| {
        let mut policy = Policy::default();
        for line in file.split_inclusive(|byte| *byte == b'\n').take(1_000).filter_map(read) {
            policy.mode = Some(line.mode).filter(|mode| *mode != Mode::Review).unwrap_or(policy.mode);
            policy.push = Some(line.push).filter(|push| *push == Push::Never).unwrap_or(policy.push);
        }
        policy
    })
}
