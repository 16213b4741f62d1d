//! Opens one pull request that fixes a rule's old findings on the default branch.

use anyhow::Result;

use super::{Scope, fix};
use crate::server::github::{self, NewCommit};
use crate::server::render::{self, Obstacle, Reply};
use crate::server::workspace::{Analyse, Failure};

pub struct Cleanup<'a> {
    pub request: &'a str,
    /// Where it was asked for, as in "in #12".
    pub asked: String,
    pub rule: &'a str,
    pub paths: &'a [String],
    /// The fingerprint of the one finding to fix.
    pub only: Option<&'a str>,
}

pub async fn run(scope: &Scope<'_>, command: Cleanup<'_>) -> Result<Reply> {
    // The name follows from the request, so a job that is tried again finds what it has made so far.
    let (github, branch) = (&scope.github, format!("cmedic/cleanup-{}", command.request));
    if let Some(number) = github.pull_from(&branch).await? {
        return Ok(Reply::Opened(number));
    }
    let Some(tip) = github.tip(&github.repository.default_branch).await? else { return Ok(Reply::NothingToFix) };
    let started = github.tip(&branch).await?;
    let committed = match &started {
        Some(commit) => render::request_of(&github.message(commit).await?) == Some(command.request),
        None => false,
    };
    let head = started.clone().filter(|_| !committed).unwrap_or(tip);

    let only = Some((command.rule.to_owned(), command.paths.to_vec()));
    let policy = scope.policy(head.as_str()).await?;
    let upstream = match scope.upstream(&policy, &head).await {
        Err(error @ github::Error::Refused { .. }) => {
            return Ok(Reply::Failed(format!("comparing with upstream, {error}")));
        }
        result => result?,
    };
    let report = match scope.work(&Analyse { upstream, only, ..Analyse::new(&head) }).await? {
        Err(Failure::Lasting(why)) => return Ok(Reply::Failed(why)),
        result => result?,
    };
    let ignored = scope.store.ignored(scope.at.repository).await?;
    let chosen = report.findings.iter().filter(|it| command.only.is_none_or(|only| it.fingerprint == only));
    let findings: Vec<_> = chosen.filter(|it| !it.inherited && !ignored.contains(&it.fingerprint)).collect();
    if findings.iter().all(|finding| finding.fix.is_none()) {
        return Ok(Reply::NothingToFix);
    }
    let verified = report.findings.iter().filter(|it| it.fix.is_some()).count();
    let (patched, made) = fix::combine(scope, (&head, None), verified, &findings).await?;
    if let Some(message) = patched.breaks {
        return Ok(Reply::Entangled(message));
    }
    if let Some(obstacle) = fix::ban(scope, &policy) {
        return Ok(Reply::Patch { obstacle, patch: patched.patch });
    }

    let (headline, body) = render::commit_message(&made, command.request, policy.trailer.as_deref());
    let propose = async {
        if started.is_none() {
            github.create_branch(&branch, &head).await?;
        }
        if !committed {
            let (repository, files) = (&github.repository.full_name, &patched.files);
            let commit =
                NewCommit { repository, branch: &branch, parent: &head, headline: &headline, body: &body, files };
            github.commit(commit).await?;
        }
        let description =
            render::cleanup_description(&command.asked, &head, &made, findings.len() - made.len(), &report);
        github.open_pull(&branch, &headline, &description).await
    };
    match propose.await {
        Err(github::Error::Refused { message, .. }) => {
            Ok(Reply::Patch { obstacle: Obstacle::Refused(message), patch: patched.patch })
        }
        result => Ok(Reply::Opened(result?)),
    }
}
