//! Where the analysis keeps its cache.

use std::path::PathBuf;

/// `CMEDIC_CACHE_DIR`, or else the usual place. An empty value switches the cache off.
pub fn directory(usual: Option<PathBuf>) -> Option<PathBuf> {
    match std::env::var_os("CMEDIC_CACHE_DIR") {
        Some(named) => (!named.is_empty()).then(|| named.into()),
        None => usual,
    }
}
