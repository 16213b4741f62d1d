//! Brings a pull request's threads and summary comment into line with a run.
//!
//! What has been said is read back from GitHub, by the marker that starts each of our comments. That is right even
//! after a write whose answer was lost.

use std::collections::BTreeSet;

use anyhow::Result;

use super::Scope;
use crate::server::github::{self, PullRequest, Thread};
use crate::server::render::{self, Marker, Story};

/// The most open threads that we keep on one pull request. The summary and the check run have the rest.
const MOST_THREADS: usize = 20;

pub async fn update(scope: &Scope<'_>, pull: &PullRequest, story: &Story<'_>) -> Result<()> {
    if !story.outcome.has_history && story.run.error.is_none() {
        return Ok(());
    }
    let threads = async {
        let threads = scope.github.threads(pull.number).await?;
        let still_open = resolve(scope, &threads, story).await?;
        suggest(scope, pull, &threads, story, MOST_THREADS.saturating_sub(still_open)).await
    };
    let summary = async { Ok(unless_refused(summarise(scope, pull, story).await)?) };
    and_then(unless_refused(threads.await).map_err(Into::into), summary).await
}

/// Takes the next step even if the last failed, and then reports either failure. GitHub can fail for good on one
/// request, such as for the diff of a huge change, and that must not hold back the rest. A rate limit does.
pub async fn and_then(last: Result<()>, next: impl Future<Output = Result<()>>) -> Result<()> {
    match last {
        Err(error) if github::Error::is_limit(&error) => Err(error),
        last => next.await.and(last),
    }
}

/// A conversation may be locked, a line may have left the diff, and a permission may be withheld. None of that may
/// keep the check run from its verdict, which says everything too.
pub fn unless_refused(result: github::Result<()>) -> github::Result<()> {
    match result {
        Err(error @ github::Error::Refused { .. }) => {
            tracing::warn!(%error, "going on without it");
            Ok(())
        }
        result => result,
    }
}

/// Resolves the threads of findings that are fixed, ignored or moved to another file, and counts those that remain.
async fn resolve(scope: &Scope<'_>, threads: &[Thread], story: &Story<'_>) -> github::Result<usize> {
    let standing: Vec<_> = story.outcome.standing.iter().map(|fingerprint| Marker::finding(fingerprint)).collect();
    // A run that failed knows of no finding, and so settles none.
    let stays = |thread: &&Thread| story.run.error.is_some() || standing.iter().any(|it| it.starts(&thread.body));
    let (remaining, done): (Vec<_>, Vec<_>) = threads.iter().filter(|thread| !thread.resolved).partition(stays);
    let resolving = async {
        for thread in done.into_iter().filter(|_| scope.writes_contents) {
            scope.github.resolve(thread).await?;
        }
        Ok(())
    };
    unless_refused(resolving.await)?;
    Ok(remaining.len())
}

async fn suggest(
    scope: &Scope<'_>,
    pull: &PullRequest,
    threads: &[Thread],
    story: &Story<'_>,
    room: usize,
) -> github::Result<()> {
    let said = |marker: Marker| threads.iter().any(|thread| marker.starts(&thread.body));
    let unsaid: Vec<_> = story.own().filter(|finding| !said(Marker::finding(&finding.fingerprint))).collect();
    let paths: BTreeSet<_> = unsaid.iter().flat_map(|finding| render::anchor_paths(finding)).collect();
    if pull.draft || room == 0 || paths.is_empty() {
        return Ok(());
    }
    let patches = scope.github.patches(pull.number, &paths).await?;
    let comments: Vec<_> = unsaid.iter().filter_map(|finding| story.inline(finding, &patches)).take(room).collect();
    if comments.is_empty() {
        return Ok(());
    }
    scope.github.review(pull, &render::review_body(comments.len()), &comments).await
}

async fn summarise(scope: &Scope<'_>, pull: &PullRequest, story: &Story<'_>) -> github::Result<()> {
    let body = story.comment();
    match scope.github.comments(pull.number).await?.iter().find(|it| Marker::summary().starts(&it.body)) {
        Some(comment) if comment.body.trim_end() == body.trim_end() => Ok(()),
        Some(comment) => scope.github.edit(comment, &body).await,
        None if !pull.draft && story.own().next().is_some() => scope.github.comment(pull.number, &body).await,
        None => Ok(()),
    }
}
