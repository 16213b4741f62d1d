//! The entry point, which the command line and the server share.

use std::path::Path;
use std::sync::Arc;

use cmedic_tree::{Cache, Tree};

use crate::builds::{Builds, Keep};
use crate::config::{Configuration, Overrides, Policy};
use crate::error::Error;
use crate::memo::Memo;
use crate::report::{Report, Request};
use crate::snapshot::Snapshot;

/// How much of the disk the cache may take. One commit of LLVM needs about a twentieth of it.
const CACHE_BYTES: u64 = 2 << 30;

/// Analyses trees, and remembers enough of each to be quick with the next. Clones share what they remember, and
/// several threads may use one at once. Nothing that it remembers changes a result.
#[derive(Clone)]
pub struct Analyzer(Arc<Shared>);

struct Shared {
    cache: Cache,
    builds: Builds,
    memo: Memo,
}

impl Analyzer {
    /// With no directory, nothing is kept on disk. Any number of processes may share one.
    pub fn new(cache_directory: Option<&Path>) -> Self {
        Self::with_cache_size(cache_directory, CACHE_BYTES)
    }

    pub fn with_cache_size(cache_directory: Option<&Path>, bytes: u64) -> Self {
        let version = env!("CMEDIC_CODE_DIGEST").as_bytes();
        let cache = cache_directory.map_or_else(Cache::disabled, |directory| Cache::new(directory, bytes, version));
        Self(Arc::new(Shared { cache, builds: Builds::default(), memo: Memo::default() }))
    }

    /// Blocks, and keeps every core busy.
    pub fn analyze(&self, request: &Request) -> Result<Report, Error> {
        crate::analysis::run(self, request)
    }

    /// Evaluates a tree's configurations, for commands that look at the models themselves.
    pub fn snapshot(&self, tree: &Tree, overrides: &Overrides) -> Result<Snapshot, Error> {
        let builds = self.builds().get(self.cache(), tree, &Configuration::read(tree, overrides)?, &[], Keep::Yes);
        Ok(Snapshot::new(self, tree, Arc::new(Policy::read(tree)?), builds))
    }

    pub fn cache(&self) -> &Cache {
        &self.0.cache
    }

    /// For what is keyed by content, and so holds for every tree.
    pub fn memo(&self) -> &Memo {
        &self.0.memo
    }

    pub(crate) fn builds(&self) -> &Builds {
        &self.0.builds
    }
}
