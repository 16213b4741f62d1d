//! Commits verified fixes to a pull request's branch: never by force, never onto a head that has moved, and never in
//! answer to a commit of our own.

use anyhow::Result;
use cmedic_analysis::{Finding, Mode, Policy, Push};

use super::command::names;
use super::review::{Reviewed, review};
use super::{Command, Scope};
use crate::server::github::{self, NewCommit, Sha};
use crate::server::render::{self, Obstacle, Reply};
use crate::server::workspace::{Combine, Patched};

const UNASKED: &str = "push-safe";

pub async fn asked(
    scope: &Scope<'_>,
    command: &Command,
    wanted: &[String],
    head: Option<&Sha>,
    writes: bool,
) -> Result<Reply> {
    let Some(reviewed) = review(scope, command.number, None).await? else { return Ok(Reply::Moved) };
    let Reviewed { run, outcome, .. } = &reviewed;
    // An earlier try may have committed, and died before it could say so.
    if render::request_of(&scope.github.message(&run.head_sha).await?) == Some(&command.request) {
        return Ok(Reply::Committed { commit: run.head_sha.clone(), left: outcome.report.findings.len() });
    }
    if head.is_some_and(|head| *head != run.head_sha) {
        return Ok(Reply::Moved);
    }
    let all = &outcome.report.findings;
    if let Some(name) = wanted.iter().find(|name| !all.iter().any(|finding| names(name, &finding.fingerprint))) {
        return Ok(Reply::NoSuchFinding(name.clone()));
    }
    let chosen = |finding: &&Finding| match wanted {
        [] => !finding.inherited,
        _ => wanted.iter().any(|name| names(name, &finding.fingerprint)),
    };
    commit(scope, &reviewed, all.iter().filter(chosen).collect(), &command.request, writes).await
}

/// `push = "safe"`. A fix is pushed once: if its author takes it out again, they have had the last word.
pub async fn unasked(scope: &Scope<'_>, reviewed: &Reviewed) -> Result<()> {
    let Reviewed { pull, policy, outcome, .. } = reviewed;
    let safe = |finding: &&Finding| {
        finding.fix.as_ref().is_some_and(|fix| fix.safe)
            && !finding.inherited
            && !outcome.pushed.contains(&finding.fingerprint)
    };
    let findings: Vec<_> = outcome.report.findings.iter().filter(safe).collect();
    let wanted = policy.push == Push::Safe && policy.mode != Mode::Silent && !pull.draft && !findings.is_empty();
    if wanted && render::request_of(&scope.github.message(&pull.head.sha).await?).is_none() {
        let writes = scope.github.can_write(pull.author()).await?;
        commit(scope, reviewed, findings, UNASKED, writes).await?;
    }
    Ok(())
}

/// Makes the findings' fixes together, and says which findings that takes in.
pub async fn combine<'a>(
    scope: &Scope<'_>,
    head: &Sha,
    findings: &[&'a Finding],
) -> Result<(Patched, Vec<&'a Finding>)> {
    let (fixable, fixes): (Vec<_>, _) = findings.iter().filter_map(|it| Some((*it, it.fix.clone()?))).unzip();
    let patched = scope.work(&Combine { head: head.clone(), fixes }).await??;
    let made = fixable.into_iter().enumerate().filter(|(index, _)| !patched.skipped.contains(index));
    let made = made.map(|(_, finding)| finding).collect();
    Ok((patched, made))
}

async fn commit(
    scope: &Scope<'_>,
    reviewed: &Reviewed,
    findings: Vec<&Finding>,
    request: &str,
    writes: bool,
) -> Result<Reply> {
    let Reviewed { pull, policy, run, outcome } = reviewed;
    if findings.iter().all(|finding| finding.fix.is_none()) {
        return Ok(Reply::NothingToFix);
    }
    let (patched, made) = combine(scope, &run.head_sha, &findings).await?;
    let offer = |obstacle| Reply::Patch { obstacle, patch: patched.patch.clone() };
    let repository = match destination(scope, reviewed, writes) {
        Ok(repository) => repository,
        Err(obstacle) => return Ok(offer(obstacle)),
    };
    let (headline, body) = render::commit_message(&made, request, policy.trailer.as_deref());
    let (branch, parent, files) = (&pull.head.branch, &run.head_sha, &patched.files);
    match scope.github.commit(NewCommit { repository, branch, parent, headline: &headline, body: &body, files }).await {
        Ok(commit) => {
            scope.store.mark_pushed(run.track_id, made.iter().map(|it| it.fingerprint.as_str()).collect()).await?;
            Ok(Reply::Committed { commit, left: outcome.report.findings.len() - made.len() })
        }
        Err(github::Error::Refused { status: 409, .. }) => Ok(Reply::Moved),
        Err(github::Error::Refused { message, .. }) => Ok(offer(Obstacle::Refused(message))),
        Err(error) => Err(error.into()),
    }
}

/// The repository that holds the branch, if we should write to it for someone with this access.
fn destination<'a>(scope: &Scope<'_>, reviewed: &'a Reviewed, writes: bool) -> Result<&'a str, Obstacle> {
    let Reviewed { pull, policy, .. } = reviewed;
    let head = pull.head.repo.as_ref().ok_or(Obstacle::ClosedFork)?;
    let is_fork = head.id != scope.at.repository;
    match () {
        () if policy.push == Push::Never => Err(Obstacle::Policy),
        () if is_fork && !pull.maintainer_can_modify => Err(Obstacle::ClosedFork),
        // Anyone can propose one of the repository's own branches, and so be the author.
        () if !is_fork && (!writes || is_long_lived(scope, policy, &pull.head.branch)) => Err(Obstacle::SharedBranch),
        () => Ok(&head.full_name),
    }
}

fn is_long_lived(scope: &Scope<'_>, policy: &Policy, branch: &str) -> bool {
    branch == scope.github.repository.default_branch
        || policy.branches.matches(branch)
        || policy.upstream.as_deref() == Some(branch)
}
