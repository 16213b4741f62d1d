//! What an analysis did not see: gaps, coverage that a change gives up, and changed files that no build reads.

use cmedic_tree::{Tree, path};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::Error;
use crate::guards;
use crate::needs::Needs;
use crate::report::{Gap, State, Unreached};
use crate::rules::{Family, Rule, need_models};
use crate::source::{is_cmake_file, is_cxx_source};
use crate::survey::Survey;
use crate::words::{count, quoted_list};

/// The option behind an unreached file is looked for in this many of them. An upstream merge can bring thousands.
const EXPLAINED_FILES: usize = 200;

/// The gaps of `after`, each once, and the coverage that `before` had and it lacks.
pub(crate) fn gaps(rules: &[&Rule], after: &mut Survey, before: Option<&mut Survey>) -> Result<Vec<Gap>, Error> {
    let mut gaps = own_gaps(rules, after)?;
    if let Some(before) = before {
        let identity = |gap: &Gap| (gap.message.clone(), gap.location.as_ref().map(|place| place.path.clone()));
        let old: FxHashSet<_> = own_gaps(rules, before)?.iter().map(identity).collect();
        gaps.iter_mut().for_each(|gap| gap.in_base = old.contains(&identity(gap)));
        if before.configurations != after.configurations && need_models(rules) {
            gaps.extend(lost(before, after)?);
        }
    }
    gaps.retain(|gap| !gap.location.as_ref().is_some_and(|place| after.files().policy.ignores(&place.path)));
    Ok(gaps)
}

fn own_gaps(rules: &[&Rule], survey: &mut Survey) -> Result<Vec<Gap>, Error> {
    let mut found = Vec::new();
    if need_models(rules) {
        found.extend(survey.outcomes()?.iter().flat_map(|outcome| outcome.gaps.clone()));
    }
    for rule in rules {
        found.extend(survey.check(rule)?.gaps.iter().cloned());
    }
    let (mut gaps, mut index) = (Vec::<Gap>::new(), FxHashMap::default());
    for gap in found {
        let at = *index.entry((gap.message.clone(), gap.location.clone())).or_insert(gaps.len());
        match gaps.get_mut(at) {
            Some(same) => same.configurations.extend(gap.configurations),
            None => gaps.push(gap),
        }
    }
    gaps.iter_mut().for_each(|gap| gap.configurations.dedup());
    Ok(gaps)
}

fn lost(before: &mut Survey, after: &mut Survey) -> Result<Vec<Gap>, Error> {
    let (old, new) = (before.outcomes()?, after.outcomes()?);
    let gap = |message: String| Gap { message, location: None, configurations: Vec::new(), in_base: false };
    let mut gaps = Vec::new();

    let stays = |name: &str, settings: &cmedic_cmake::Settings| {
        after.configurations.iter().any(|c| c.name == name || c.settings == *settings)
    };
    let dropped = before.configurations.iter().filter(|old| !stays(&old.name, &old.settings));
    let dropped: Vec<&str> = dropped.map(|old| old.name.as_str()).collect();
    if !dropped.is_empty() {
        gaps.push(gap(format!("after this change, {} will no longer be analysed", quoted_list(&dropped))));
    }

    if new.iter().all(|outcome| outcome.summary.state != State::Stopped) {
        let reached: FxHashSet<&str> = new.iter().flat_map(|outcome| &outcome.files).map(|file| &**file).collect();
        let mut left = Vec::new();
        for file in old.iter().flat_map(|outcome| &outcome.files).filter(|file| !reached.contains(&***file)) {
            left.extend(after.files().tree.is_file(file)?.then_some(file));
        }
        left.sort_by_key(|file| (file.len(), *file));
        left.dedup();
        if let Some(first) = left.first() {
            let files = count(left.len(), "CMake file");
            gaps.push(gap(format!(
                "after this change, no configuration reaches {files} that one did, such as `{first}`"
            )));
        }
    }
    Ok(gaps)
}

/// The `changed` CMake files that no build ran, and the changed C and C++ files that no build compiles or includes.
pub(crate) fn unreached(rules: &[&Rule], survey: &mut Survey, changed: &[String]) -> Result<Vec<Unreached>, Error> {
    let files = survey.files().clone();
    let is_indexed = rules.iter().any(|rule| rule.needs_index());
    let mut left = FxHashSet::default();
    for path in changed.iter().filter(|path| !files.policy.ignores(path) && !files.tree.is_mounted(path)) {
        let is_code = is_cxx_source(path) || (is_header(path) && is_indexed);
        if (is_cmake_file(path) || is_code) && files.tree.is_file(path)? && !is_test_input(&files.tree, path)? {
            left.insert(path.as_str());
        }
    }
    // Where CMake stops everywhere, that is the news, and not the files that come after.
    if left.is_empty() || survey.outcomes()?.iter().all(|outcome| !outcome.sound) {
        return Ok(Vec::new());
    }
    let snapshot = survey.snapshot(Family::Graph);
    for model in snapshot.builds.iter().map(|build| &build.model) {
        let sources = model.targets.iter().flat_map(|target| &target.sources).map(|source| &*source.path);
        for path in model.inputs.files_read().chain(sources) {
            left.remove(path);
        }
    }
    if left.iter().any(|path| is_header(path)) {
        Needs::of(&snapshot)?.index.files().for_each(|path| _ = left.remove(&**path));
    }
    let left = changed.iter().filter(|path| left.contains(path.as_str())).enumerate();
    left.map(|(index, path)| {
        let setting = if index < EXPLAINED_FILES { guards::setting_that_reaches(&snapshot, path)? } else { None };
        let unlisted = if index < EXPLAINED_FILES { guards::unlisted(&snapshot, path)? } else { None };
        Ok(Unreached { path: path.clone(), setting, unlisted })
    })
    .collect()
}

fn is_header(file: &str) -> bool {
    matches!(path::extension(file), Some("h" | "hh" | "hpp" | "hxx"))
}

/// Whether a file is data for a lit test suite, which no build is meant to reach: on the way up from it, a suite's
/// configuration comes no later than a `CMakeLists.txt`.
fn is_test_input(tree: &Tree, file: &str) -> Result<bool, Error> {
    let mut directory = file;
    while !directory.is_empty() && path::file_name(file) != "CMakeLists.txt" {
        directory = path::parent(directory);
        let has = |name: &str| tree.is_file(&path::child(directory, name));
        for name in ["lit.cfg", "lit.cfg.py", "lit.local.cfg", "lit.site.cfg.in", "lit.site.cfg.py.in"] {
            if has(name)? {
                return Ok(true);
            }
        }
        if has("CMakeLists.txt")? {
            break;
        }
    }
    Ok(false)
}
