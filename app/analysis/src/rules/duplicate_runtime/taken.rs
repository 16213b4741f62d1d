//! Which of the archives on a binary's link line the linker takes objects from. It leaves alone those that nothing needs.

use cmedic_cmake::model::TargetId;
use rustc_hash::FxHashMap;

use crate::links::{Binaries, TargetSet};
use crate::needs::Linking;

pub struct Taken<'a> {
    linking: &'a Linking,
    binaries: &'a Binaries,
    by_binary: FxHashMap<TargetId, TargetSet>,
    /// The targets that each one's code may need. `None` where it may need anything.
    suppliers: FxHashMap<TargetId, Option<TargetSet>>,
}

impl<'a> Taken<'a> {
    pub fn new(linking: &'a Linking, binaries: &'a Binaries) -> Self {
        Self { linking, binaries, by_binary: FxHashMap::default(), suppliers: FxHashMap::default() }
    }

    /// Whether some of the library's code may end up in the binary.
    pub fn includes(&mut self, binary: TargetId, library: TargetId) -> bool {
        if !self.binaries.holds(binary, library) {
            return false;
        } else if !self.by_binary.contains_key(&binary) {
            let taken = self.follow(binary);
            self.by_binary.insert(binary, taken);
        }
        self.by_binary[&binary].contains(library)
    }

    fn follow(&mut self, binary: TargetId) -> TargetSet {
        let (linking, archives) = (self.linking, self.binaries.archives(binary));
        let mut taken = self.binaries.whole(binary).clone();
        let mut pending: Vec<TargetId> = taken.iter().chain([binary]).collect();
        // The C library asks for `main`.
        let has_main = |id: TargetId| linking.summaries(id).any(|summary| summary.defines_main);
        pending.extend(archives.iter().filter(|&archive| has_main(archive) && taken.insert(archive)));
        while let Some(user) = pending.pop() {
            let suppliers = self.suppliers.entry(user).or_insert_with(|| {
                let is_known = linking.summaries(user).all(|code| !code.partly_unread && !code.has_opaque_code);
                is_known.then(|| linking.needs(user).flat_map(|need| linking.holders(&need.suppliers)).collect())
            });
            let needed = suppliers.as_ref().unwrap_or(archives).intersection(archives);
            pending.extend(needed.filter(|&archive| taken.insert(archive)));
        }
        taken
    }
}
