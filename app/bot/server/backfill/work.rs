//! The analysis of one commit of a backfill.

use std::path::PathBuf;

use anyhow::Result;
use cmedic_analysis::{Analyzer, Fixes, Policy, Report, Request};
use cmedic_tree::Repository;

use crate::server::github::Sha;
use crate::server::inspection::{Inspection, Wanted};

pub struct Work {
    pub analyzer: Analyzer,
    pub clone: PathBuf,
    pub commit: Sha,
    pub upstream: Option<String>,
    /// Patches, targets and backends are kept for a branch's latest commit only, so no other pays for them.
    pub is_last: bool,
}

impl Work {
    pub fn perform(self) -> Result<(Report, Inspection)> {
        let (repository, commit) = (Repository::discover(&self.clone)?, self.commit.as_str());
        let tree = repository.tree(commit)?;
        // A clone has the other branches of its origin under that name.
        let named =
            self.upstream.or(Policy::read(&tree)?.upstream).into_iter().flat_map(|it| [format!("origin/{it}"), it]);
        let upstream = named.rev().find_map(|name| repository.merge_base(&name, commit).ok()?);
        let upstream = upstream.map(|commit| repository.tree(&commit)).transpose()?;
        let fixes = if self.is_last { Fixes::Usual } else { Fixes::None };
        let report = self.analyzer.analyze(&Request { upstream: upstream.as_ref(), fixes, ..Request::new(&tree) })?;
        let inspection = Wanted::new(&report, self.is_last).read(&self.analyzer, &self.clone, &self.commit, &tree)?;
        Ok((report, inspection))
    }
}
