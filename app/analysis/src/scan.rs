//! Looks through many files at once, and reads again only those that have changed since the last time.

use cmedic_tree::Tree;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::analyzer::Analyzer;
use crate::error::Error;
use crate::store;

/// The results of about this many unrelated trees are kept, since one cache serves many repositories and branches.
const TREES_KEPT: usize = 4;

/// What `look` makes of each file, by path, where it makes anything. `key` must name all that `look` depends on, apart
/// from the path and the contents that it is given.
pub(crate) fn files<T: Clone + Send + Sync + Serialize + DeserializeOwned>(
    analyzer: &Analyzer,
    tree: &Tree,
    key: &impl Serialize,
    paths: Vec<String>,
    look: impl Fn(&str, &[u8]) -> Option<T> + Sync,
) -> Result<Vec<(String, T)>, Error> {
    // On disk, learning a file's id costs about as much as looking through it.
    let remembers = analyzer.cache().is_enabled() && tree.id().is_some();
    let mut known: FxHashMap<u128, Option<T>> =
        remembers.then(|| store::get(analyzer.cache(), &("scan", key))).flatten().unwrap_or_default();
    let one = |path: &String| {
        let id = if remembers { store::digest(&(path, tree.blob_id(path)?)) } else { 0 };
        let result = match known.get(&id) {
            Some(result) => result.clone(),
            None => match tree.read(path) {
                // A file of that size is a dump, such as a model with its weights, and nobody's source.
                Err(cmedic_tree::Error::FileTooLarge { .. }) => None,
                text => text?.and_then(|text| look(path, &text)),
            },
        };
        Ok((id, result))
    };
    let results: Vec<(u128, Option<T>)> = paths.par_iter().map(one).collect::<Result<_, Error>>()?;
    if remembers && results.iter().any(|(id, _)| !known.contains_key(id)) {
        if known.len() > results.len() * TREES_KEPT {
            known.clear();
        }
        known.extend(results.iter().cloned());
        store::put(analyzer.cache(), &("scan", key), &known);
    }
    Ok(paths.into_iter().zip(results).filter_map(|(path, (_, result))| Some((path, result?))).collect())
}
