//! Commits verified fixes to a pull request's branch: never by force, never onto a head that has moved, and never in
//! answer to a commit of our own.

use anyhow::Result;
use cmedic_analysis::{Finding, Mode, Policy, Push};

use super::command::names;
use super::review::{Reviewed, review};
use super::{Command, Scope};
use crate::server::github::{self, NewCommit, PullRequest, Sha};
use crate::server::render::{self, Obstacle, Reply};
use crate::server::store::Outcome;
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
        return Ok(Reply::Committed { commit: run.head_sha.clone(), left: left(outcome, &[]) });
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

/// Makes the fixes of some of a report's findings together, and says which findings that takes in. `verified`
/// is how many fixes the report had.
pub async fn combine<'a>(
    scope: &Scope<'_>,
    (head, base): (&Sha, Option<(Sha, Sha)>),
    verified: usize,
    findings: &[&'a Finding],
) -> Result<(Patched, Vec<&'a Finding>)> {
    let (fixable, fixes): (Vec<_>, _) = findings.iter().filter_map(|it| Some((*it, it.fix.clone()?))).unzip();
    let patched = scope.work(&Combine { head: head.clone(), base, fixes, verified }).await??;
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
    let Reviewed { pull, run, outcome, .. } = reviewed;
    if findings.iter().all(|finding| finding.fix.is_none()) {
        return Ok(Reply::NothingToFix);
    }
    let commits = (&run.head_sha, run.base_sha.clone().zip(run.merge_base_sha.clone()));
    let verified = outcome.report.findings.iter().chain(&outcome.ignored).filter(|it| it.fix.is_some()).count();
    let (patched, made) = combine(scope, commits, verified, &findings).await?;
    if let Some(message) = patched.breaks {
        return Ok(Reply::Entangled(message));
    }
    // The run may be old, and what the maintainers allow is what they say now.
    let policy = scope.policy(&pull.base.branch).await?;
    let shared = scope.policy(&scope.github.repository.default_branch).await?;
    if request == UNASKED && policy.push != Push::Safe {
        return Ok(Reply::NothingToFix);
    }
    let offer = |obstacle| Reply::Patch { obstacle, patch: patched.patch.clone() };
    let repository = match destination(scope, pull, [&policy, &shared], writes) {
        Ok(repository) => repository,
        Err(obstacle) => return Ok(offer(obstacle)),
    };
    let (headline, body) = render::commit_message(&made, request, policy.trailer.as_deref());
    let (branch, parent, files) = (&pull.head.branch, &run.head_sha, &patched.files);
    scope.store.mark_pushed(run, made.iter().map(|it| it.fingerprint.as_str()).collect()).await?;
    match scope.github.commit(NewCommit { repository, branch, parent, headline: &headline, body: &body, files }).await {
        Ok(commit) => {
            scope.store.settle_pushed(run, true).await?;
            Ok(Reply::Committed { commit, left: left(outcome, &made) })
        }
        Err(github::Error::Refused { status, message }) => {
            scope.store.settle_pushed(run, false).await?;
            Ok(if status == 409 { Reply::Moved } else { offer(Obstacle::Refused(message)) })
        }
        Err(error) => Err(error.into()),
    }
}

/// How many of the change's own findings are not among those fixed.
fn left(outcome: &Outcome, fixed: &[&Finding]) -> usize {
    let is_fixed = |finding: &Finding| fixed.iter().any(|it| it.fingerprint == finding.fingerprint);
    outcome.report.findings.iter().filter(|it| !it.inherited && !is_fixed(it)).count()
}

/// What keeps us from committing anywhere in the repository.
pub fn ban(scope: &Scope<'_>, policy: &Policy) -> Option<Obstacle> {
    (policy.push == Push::Never).then_some(Obstacle::Policy).or((!scope.writes_contents).then_some(Obstacle::ReadOnly))
}

/// The repository that holds the branch, if we should write to it for someone with this access.
fn destination<'a>(
    scope: &Scope<'_>,
    pull: &'a PullRequest,
    [of_base, of_default]: [&Policy; 2],
    writes: bool,
) -> Result<&'a str, Obstacle> {
    ban(scope, of_base).map_or(Ok(()), Err)?;
    let is_shared = [of_base, of_default].iter().any(|policy| is_long_lived(scope, policy, &pull.head.branch));
    let head = pull.head.repo.as_ref().ok_or(Obstacle::ClosedFork)?;
    let is_fork = head.id != scope.at.repository;
    match () {
        () if is_fork && !pull.maintainer_can_modify => Err(Obstacle::ClosedFork),
        // Anyone can propose one of the repository's own branches, and so be the author.
        () if !is_fork && (!writes || is_shared) => Err(Obstacle::SharedBranch),
        () => Ok(&head.full_name),
    }
}

fn is_long_lived(scope: &Scope<'_>, policy: &Policy, branch: &str) -> bool {
    branch == scope.github.repository.default_branch
        || policy.branches.matches(branch)
        || policy.upstream.as_deref() == Some(branch)
}
