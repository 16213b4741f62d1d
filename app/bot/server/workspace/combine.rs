//! Makes fixes together, on the commit whose analysis gave them.
//!
//! A report's fixes were verified as one batch, so a part of them is analysed again.

use cmedic_analysis::{Analyzer, Base, Error, Fix, Fixes, Request};
use cmedic_tree::Tree;
use serde::{Deserialize, Serialize};

use super::reader::Reader;
use super::submodules::Submodule;
use super::tasks::{Any, Task};
use crate::server::github::Sha;

#[derive(Clone, Serialize, Deserialize)]
pub struct Combine {
    pub head: Sha,
    /// The base's tip and the merge base.
    pub base: Option<(Sha, Sha)>,
    pub fixes: Vec<Fix>,
    /// How many fixes the batch had.
    pub verified: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Patched {
    pub files: Vec<(String, Vec<u8>)>,
    pub patch: String,
    /// The positions of the fixes that clash with an earlier one, and so were left out.
    pub skipped: Vec<usize>,
    /// The message of a finding that the patch would bring.
    pub breaks: Option<String>,
}

impl Task for Combine {
    type Output = Patched;
    const READS_SUBMODULES: bool = true;

    fn commits(&self) -> Vec<Sha> {
        self.base.iter().flat_map(|(tip, merge_base)| [tip, merge_base]).chain([&self.head]).cloned().collect()
    }

    fn into_any(self, submodules: Vec<Submodule>) -> Any {
        Any::Combine(self, submodules)
    }
}

impl Combine {
    pub(super) fn perform(self, reader: &mut Reader, submodules: &[Submodule]) -> Result<Patched, Error> {
        let head = reader.tree(&self.head, submodules)?;
        let combined = cmedic_analysis::combine(&head, &self.fixes)?;
        let mut breaks = None;
        if self.fixes.len() - combined.skipped.len() < self.verified {
            let patched = head.with_edits(combined.files.iter().map(|(path, bytes)| (path, Some(bytes))))?;
            let base = reader.base(self.base.as_ref(), submodules)?;
            let base = base.as_ref().map(|(tip, merge_base)| Base { tip, merge_base });
            breaks = brings(&reader.analyzer, &patched, &head, base)?;
        }
        Ok(Patched { files: combined.files, patch: combined.patch, skipped: combined.skipped, breaks })
    }
}

/// A finding of the patched tree that neither the head nor the base has.
fn brings(analyzer: &Analyzer, patched: &Tree, head: &Tree, base: Option<Base>) -> Result<Option<String>, Error> {
    let since = |base| analyzer.analyze(&Request { base: Some(base), fixes: Fixes::None, ..Request::new(patched) });
    let mut new = since(Base { tip: head, merge_base: head })?.findings;
    if let Some(base) = base.filter(|_| !new.is_empty()) {
        let unknown_to_base = since(base)?.findings;
        new.retain(|finding| unknown_to_base.iter().any(|it| it.fingerprint == finding.fingerprint));
    }
    Ok(new.into_iter().next().map(|finding| finding.message))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn project(libraries: &str) -> Tree {
        let text = format!(
            "cmake_minimum_required(VERSION 3.20)\nproject(P C)\n{libraries}\nadd_executable(tool tool.c)\n\
             target_link_libraries(tool PRIVATE P::Core)\n"
        );
        Tree::from_files([("CMakeLists.txt", text.as_str()), ("tool.c", "int main(void) { return 0; }\n")])
            .expect("a tree")
    }

    #[test]
    fn a_patch_may_bring_back_what_the_base_has_and_nothing_else() {
        let (sound, broken) = (project("add_library(P::Core INTERFACE IMPORTED)"), project(""));
        let check = |patched, base: Option<&Tree>| {
            let base = base.map(|tip| Base { tip, merge_base: tip });
            brings(&Analyzer::new(None), patched, &sound, base).expect("an analysis")
        };
        assert!(check(&broken, None).is_some_and(|message| message.contains("P::Core")));
        assert!(check(&broken, Some(&sound)).is_some());
        assert_eq!((check(&broken, Some(&broken)), check(&sound, None)), (None, None));
    }
}
