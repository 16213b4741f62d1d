//! Which commits a backfill covers, and which of them are still to do.

use anyhow::{Context, Result, bail, ensure};
use chrono::{DateTime, Utc};
use git2::{Oid, Repository, RevparseMode};

use crate::server::github::Sha;
use crate::server::store::Recorded;

/// With no revision given, so many commits up to HEAD.
const USUAL_COUNT: usize = 100;

#[derive(clap::Args)]
pub struct Selection {
    /// Commits, tags or ranges such as v1..main, oldest first. A range follows first parents [default: the last 100
    /// commits of HEAD]
    #[arg(value_name = "REVISION")]
    revisions: Vec<String>,
    /// The tags that match, as in 'llvmorg-*-init', in the order of their commits' dates
    #[arg(long, value_name = "PATTERN", conflicts_with = "revisions")]
    tags: Option<String>,
    /// Only the latest so many
    #[arg(long, value_name = "COUNT")]
    last: Option<std::num::NonZeroUsize>,
    /// Only one in so many, counted back from the latest
    #[arg(long, value_name = "COUNT", default_value = "1")]
    every: std::num::NonZeroUsize,
}

pub struct Commit {
    pub sha: Sha,
    pub at: DateTime<Utc>,
    pub tag: Option<String>,
}

impl Selection {
    /// Oldest first.
    pub fn commits(&self, git: &Repository) -> Result<Vec<Commit>> {
        let (mut all, mut last) = (Vec::new(), self.last.map(usize::from));
        if let Some(pattern) = &self.tags {
            for name in git.tag_names(Some(pattern))?.iter_bytes().map(String::from_utf8_lossy) {
                // A tag may name a tree or a key.
                if let Ok(commit) = git.revparse_single(&format!("refs/tags/{name}"))?.peel_to_commit() {
                    all.push(describe(git, commit.id(), Some(name.into_owned()))?);
                }
            }
            all.sort_by_key(|commit| commit.at);
        } else if self.revisions.is_empty() {
            let (head, count) = (git.head().context("HEAD has no commit")?, *last.get_or_insert(USUAL_COUNT));
            all = walk(git, None, head.peel_to_commit()?.id(), count.saturating_mul(self.every.get()))?;
        }
        for revision in &self.revisions {
            all.extend(expand(git, revision).with_context(|| format!("cannot read the revision `{revision}`"))?);
        }
        let mut seen = std::collections::HashSet::new();
        all.retain(|commit| seen.insert(commit.sha.to_string()));
        let mut chosen: Vec<_> =
            all.into_iter().rev().step_by(self.every.get()).take(last.unwrap_or(usize::MAX)).collect();
        ensure!(!chosen.is_empty(), "that selects no commit");
        chosen.reverse();
        Ok(chosen)
    }
}

fn expand(git: &Repository, revision: &str) -> Result<Vec<Commit>> {
    let found = git.revparse(revision).map_err(|error| anyhow::anyhow!("{}", error.message()))?;
    let id = |object: Option<&git2::Object>| object.map(|it| it.peel_to_commit().map(|commit| commit.id())).transpose();
    match (id(found.from())?, id(found.to())?) {
        _ if found.mode().contains(RevparseMode::MERGE_BASE) => bail!("a range has two dots"),
        (from, Some(to)) => walk(git, from, to, usize::MAX),
        (only, None) => {
            let tag = git.find_reference(&format!("refs/tags/{revision}")).ok().map(|_| revision.to_owned());
            Ok(vec![describe(git, only.context("it names nothing")?, tag)?])
        }
    }
}

fn walk(git: &Repository, from: Option<Oid>, to: Oid, most: usize) -> Result<Vec<Commit>> {
    let mut walk = git.revwalk()?;
    walk.simplify_first_parent()?;
    walk.push(to)?;
    from.map_or(Ok(()), |from| walk.hide(from))?;
    let mut commits = walk.take(most).map(|id| describe(git, id?, None)).collect::<Result<Vec<_>>>()?;
    commits.reverse();
    Ok(commits)
}

fn describe(git: &Repository, id: Oid, tag: Option<String>) -> Result<Commit> {
    let seconds = git.find_commit(id)?.time().seconds().max(0);
    let sha = Sha::try_from(id.to_string()).map_err(anyhow::Error::msg)?;
    Ok(Commit { sha, at: DateTime::from_timestamp(seconds, 0).unwrap_or_else(Utc::now), tag })
}

/// How many of the commits, from the oldest, the history has already passed. It can only be continued.
pub fn passed(git: &Repository, commits: &[Commit], recorded: &[Recorded]) -> usize {
    let Some(latest) = recorded.last() else { return 0 };
    let id = |sha: &Sha| git.revparse_single(sha.as_str()).map(|object| object.id());
    let descends = |a: &Sha, b: &Sha| id(a).and_then(|a| git.graph_descendant_of(a, id(b)?)).unwrap_or(false);
    let follows = |commit: &Commit| commit.at > latest.happened_at || descends(&commit.sha, &latest.head_sha);
    let position = commits.iter().position(|commit| commit.sha == latest.head_sha);
    position.map_or_else(|| commits.partition_point(|commit| !follows(commit)), |index| index + 1)
}
