//! What a child process keeps of its clone from one task to the next.

use std::path::PathBuf;

use cmedic_analysis::Analyzer;
use cmedic_tree::{Repository, Result, Tree};

use super::submodules::{self, Submodule};
use crate::server::github::Sha;

pub struct Reader {
    pub clone: PathBuf,
    pub analyzer: Analyzer,
    /// Opened by the first task that reads it. A fetch may have yet to make it.
    repository: Option<Repository>,
    /// Holding a tree keeps its directories loaded, and the next commit has nearly all of them.
    pub latest: Option<Tree>,
}

impl Reader {
    pub fn new(clone: PathBuf, analyzer: Analyzer) -> Self {
        Self { clone, analyzer, repository: None, latest: None }
    }

    /// A commit's files, with those of its submodules that were fetched.
    pub fn tree(&mut self, commit: &Sha, submodules: &[Submodule]) -> Result<Tree> {
        let repository = match &mut self.repository {
            Some(repository) => repository,
            none => none.insert(Repository::open(&self.clone)?),
        };
        submodules::tree(repository, commit, submodules)
    }

    /// The trees of a base's tip and of the merge base.
    pub fn base(&mut self, base: Option<&(Sha, Sha)>, submodules: &[Submodule]) -> Result<Option<(Tree, Tree)>> {
        base.map(|(tip, common)| Ok((self.tree(tip, submodules)?, self.tree(common, submodules)?))).transpose()
    }

    /// Called after each task, since others fetch into the clone before the next.
    pub fn rest(&self) {
        self.repository.iter().for_each(Repository::close_files);
    }
}
