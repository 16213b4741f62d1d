//! Fetches the submodules of a task's commits, and mounts each at the commit where it is pinned.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use cmedic_tree::{Repository, Tree};
use serde::{Deserialize, Serialize};

use super::tasks::Any;
use super::{Attempt, fetch};
use crate::server::github::{Remote, Sha};

/// Each costs a request to GitHub in every analysis, and a clone.
const MOST: usize = 20;

/// A submodule as one commit has it.
#[derive(Serialize, Deserialize)]
pub struct Pin {
    owner: Sha,
    path: String,
    url: String,
    commit: Sha,
    /// It stands for all that are past the limit.
    is_excess: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Submodule {
    pin: Pin,
    /// The clone that has the commit, or why none has.
    clone: Result<PathBuf, String>,
}

impl Attempt<'_> {
    pub(super) async fn submodules(&mut self, remote: &Remote, commits: Vec<Sha>) -> Result<Vec<Submodule>> {
        let (mut sources, mut submodules) = (BTreeMap::new(), Vec::new());
        for pin in self.ask::<Vec<Pin>>(Any::Pins(commits)).await? {
            if !sources.contains_key(&pin.url) && !pin.is_excess {
                sources.insert(pin.url.clone(), self.source(remote, &pin.url).await?);
            }
            let clone = match sources.get(&pin.url).filter(|_| !pin.is_excess) {
                None => Err(format!("there are more than {MOST} submodules")),
                Some(Err(why)) => Err((*why).to_owned()),
                Some(Ok((inner, clone))) if fetch::has(clone, &pin.commit) || inner.has(&pin.commit).await? => {
                    self.fetch(inner, clone, vec![pin.commit.clone()]).await.map(|()| Ok(clone.clone()))?
                }
                Some(Ok((inner, _))) => Err(format!("`{}` has no commit {}", inner.repository.full_name, pin.commit)),
            };
            submodules.push(Submodule { pin, clone });
        }
        Ok(submodules)
    }

    /// GitHub is asked every time, since having a clone says nothing of who may read it now.
    async fn source(&mut self, remote: &Remote, url: &str) -> Result<Result<(Remote, PathBuf), &'static str>> {
        let inner = match remote.submodule(url).await? {
            Ok(inner) => inner,
            Err(why) => return Ok(Err(why)),
        };
        let prefix = if inner.repository.private { "" } else { "public-" };
        let clone = self.lease(&format!("{prefix}{}", inner.repository.id)).await?;
        Ok(Ok((inner, clone)))
    }
}

/// The child's side. Those that look like LLVM come first, so that they are within the limit.
pub fn pins(clone: &Path, commits: &[Sha]) -> cmedic_tree::Result<Vec<Pin>> {
    let (repository, mut pins) = (Repository::open(clone)?, Vec::new());
    for owner in commits {
        let mut declared = repository.tree(owner.as_str())?.declared_submodules()?;
        declared.sort_by_key(|it| !it.path.to_lowercase().contains("llvm"));
        let pinned = declared.into_iter().filter_map(|it| Some((it.path, it.url, Sha::try_from(it.commit?).ok()?)));
        let pin =
            |(index, (path, url, commit))| Pin { owner: owner.clone(), path, url, commit, is_excess: index == MOST };
        pins.extend(pinned.take(MOST + 1).enumerate().map(pin));
    }
    Ok(pins)
}

/// The files of a commit, with those of its submodules that were fetched.
pub fn tree(repository: &Repository, commit: &Sha, submodules: &[Submodule]) -> cmedic_tree::Result<Tree> {
    let mut tree = repository.tree(commit.as_str())?;
    for Submodule { pin, clone } in submodules.iter().filter(|it| it.pin.owner == *commit) {
        if let Ok(clone) = clone {
            tree = tree.mount(&pin.path, &Repository::open(clone)?.tree(pin.commit.as_str())?)?;
        }
    }
    Ok(tree)
}

/// A sentence for each submodule of a commit that was not fetched.
pub fn excuses<'a>(commit: &'a Sha, submodules: &'a [Submodule]) -> impl Iterator<Item = String> + 'a {
    let own = submodules.iter().filter(move |it| it.pin.owner == *commit);
    own.filter_map(|it| Some(format!("the submodule `{}` was not fetched: {}", it.pin.path, it.clone.as_ref().err()?)))
}
