//! Whether anything is known to need a link.

use cmedic_cmake::model::{Link, Target, TargetId, TargetKind};
use cmedic_tree::path;
use rustc_hash::FxHashSet;

use crate::error::Error;
use crate::links::{self, Binaries, TargetSet};
use crate::needs::{Linking, Order, Wants};
use crate::snapshot::{Build, Snapshot};

/// A link in the list of `owner` that puts `library` on the link line of `consumer`. The two differ where the list is
/// an interface library's.
#[derive(Clone, Copy)]
pub(super) struct Entry<'a> {
    pub consumer: TargetId,
    pub owner: TargetId,
    pub library: TargetId,
    pub link: &'a Link,
}

pub(super) fn entries(build: &Build) -> Vec<Entry<'_>> {
    let (model, mut entries) = (&build.model, Vec::new());
    let is_consumer =
        |&id: &TargetId| model[id].kind.compiles() && !model[id].imported && build.graph().owner(id) == id;
    for consumer in model.target_ids().filter(is_consumer) {
        let (mut lists, mut seen) = (vec![(consumer, &model[consumer].links)], TargetSet::default());
        while let Some((owner, list)) = lists.pop() {
            for (link, library) in list.iter().filter_map(|link| Some((link, link.target?))) {
                match model[library].kind {
                    _ if model[library].imported || library == consumer => {}
                    TargetKind::InterfaceLibrary => {
                        lists.extend(seen.insert(library).then(|| (library, &model[library].interface_links)))
                    }
                    _ => entries.push(Entry { consumer, owner, library, link }),
                }
            }
        }
    }
    entries
}

pub(super) struct Judge<'a> {
    pub snapshot: &'a Snapshot,
    pub build: &'a Build,
    pub linking: &'a Linking,
    pub wants: &'a Wants,
    pub order: &'a Order,
    pub binaries: &'a Binaries,
}

impl Judge<'_> {
    pub fn is_idle(&self, entry: &Entry) -> Result<bool, Error> {
        let Entry { consumer, library, .. } = *entry;
        Ok(!self.wants.includes(self.build, consumer, library)
            && self.can_tell(entry)
            && !self.is_wanted_whole(consumer, library)
            && !self.orders_a_header(entry)
            && !self.supplies_usage(entry)
            && !self.stands_for_a_list(entry)?)
    }

    /// Whether the library brings a needed one out of a computed list, such as all plugins, which the consumer had better not name.
    fn stands_for_a_list(&self, &Entry { consumer, library, .. }: &Entry) -> Result<bool, Error> {
        let is_needed =
            |id| self.wants.includes(self.build, consumer, id) && !self.build.graph().links(consumer).contains(&id);
        for link in self.build.model[library].interface_links.iter().filter(|link| link.target.is_some_and(is_needed)) {
            let word = links::written(self.snapshot, self.build, library, link)?;
            let is_foreign = |path: &str| {
                path::file_name(path) == "CMakeLists.txt"
                    && !path::is_within(&self.build.model[library].directory, path::parent(path))
            };
            if word.is_none_or(|word| is_foreign(&word.path)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn can_tell(&self, &Entry { consumer, library, link, .. }: &Entry) -> bool {
        let (model, linking) = (&self.build.model, self.linking);
        let is_known = |id: TargetId| linking.summaries(id).any(|summary| summary.has_code);
        matches!(model[library].kind, TargetKind::StaticLibrary | TargetKind::SharedLibrary)
            && !link.compile_only
            && is_known(consumer)
            && is_known(library)
            && !linking.summaries(library).next().is_some_and(|summary| summary.partly_unread)
    }

    /// Whether the library is there for something other than the consumer's own calls.
    fn is_wanted_whole(&self, consumer: TargetId, library: TargetId) -> bool {
        let (target, code) = (&self.build.model[consumer], |id| self.linking.summaries(id));
        let has_main = |id| code(id).any(|summary| summary.defines_main);
        let is_executable = target.kind == TargetKind::Executable;
        self.binaries.whole(consumer).contains(library)
            || (is_executable && target.is_on("ENABLE_EXPORTS"))
            || (self.build.model[library].kind == TargetKind::StaticLibrary && has_export_list(target))
            || (code(library).any(|summary| summary.has_entry_points) && self.is_always_shared(library))
            || (has_main(library) && !has_main(consumer))
            || code(library).flat_map(|summary| &summary.registrations).any(|registration| registration.standalone)
    }

    fn is_always_shared(&self, library: TargetId) -> bool {
        let name = &self.build.model[library].name;
        let mut kinds =
            self.snapshot.sound_builds().filter_map(|build| Some(build.model[build.model.find(name)?].kind));
        kinds.all(|kind| kind == TargetKind::SharedLibrary)
    }

    fn compilers(&self, consumer: TargetId) -> impl Iterator<Item = TargetId> {
        self.build.model[consumer].objects.iter().filter_map(|link| link.target).chain([consumer])
    }

    fn orders_a_header(&self, entry: &Entry) -> bool {
        let first_step = if entry.owner == entry.consumer { entry.library } else { entry.owner };
        self.compilers(entry.consumer).any(|compiler| {
            let includes = self.linking.compiled(compiler).map_or(&[][..], |summary| &summary.generated);
            self.order.rests_on(self.build, compiler, first_step, includes)
                && (entry.owner == entry.consumer
                    || self.order.rests_on(self.build, entry.owner, entry.library, includes))
        })
    }

    /// Whether a definition, or an include directory that is read from, would go with the link.
    fn supplies_usage(&self, entry: &Entry) -> bool {
        let (model, graph) = (&self.build.model, self.build.graph());
        let is_read = |directory: &&_| {
            self.linking.summaries(entry.consumer).any(|summary| summary.read_directories.contains(directory))
        };
        let usage = |id: TargetId| {
            model[id].interface_definitions.iter().chain(model[id].interface_include_directories.iter().filter(is_read))
        };
        let brought = graph.closure(&[entry.library]);
        if brought.iter().all(|id| usage(id).next().is_none()) {
            return false;
        }
        let others =
            |owner: TargetId| graph.links(owner).iter().copied().filter(|&id| id != entry.library && id != entry.owner);
        let kept = graph.closure(&others(entry.consumer).collect::<Vec<_>>());
        let still: FxHashSet<_> = kept.iter().chain([entry.consumer, entry.owner]).flat_map(usage).collect();
        let compiles_with = |word: &&_| {
            self.compilers(entry.consumer)
                .any(|id| model[id].definitions.contains(word) || model[id].include_directories.contains(word))
        };
        brought.iter().flat_map(usage).filter(compiles_with).any(|word| !still.contains(word))
    }
}

/// Such a library may be there only to pass on the symbols of its archives.
fn has_export_list(target: &Target) -> bool {
    let mut options = target.link_options.iter().chain(target.links.iter().map(|link| &link.name));
    target.kind == TargetKind::SharedLibrary
        && (options
            .any(|option| ["-version-script", "-exported_symbol", "/DEF:"].iter().any(|flag| option.contains(flag)))
            || target.sources.iter().any(|source| source.path.ends_with(".def")))
}
