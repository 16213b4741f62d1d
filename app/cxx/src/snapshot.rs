//! An index with a record of all that it rests on, so that it can be used again, whole or unit by unit.

use std::sync::Arc;

use cmedic_tree::{BlobId, Result, Tree};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::digests::{Digests, digest};
use crate::graph::{self, FileId, Graph, Reach};
use crate::index::{Index, Summary};
use crate::program::Program;
use crate::project::{Generated, Project, Unit, UnitId};
use crate::scan::Language;
use crate::store::Store;

/// Covers all of a project but the contents of its configured files, which are checked as the tree's files are.
pub(crate) fn project_digest(project: &Project) -> u64 {
    let generated: Vec<_> = project.generated.iter().collect();
    let generated = generated.into_par_iter().map(|(path, how)| match how {
        Generated::Configured(_) => digest(path),
        built => digest((path, built)),
    });
    let units: Vec<u64> = project.units.par_iter().map(digest).collect();
    digest((units, generated.collect::<Vec<_>>(), &project.predefined))
}

/// The same for projects that are likely to have most of their units in common.
pub(crate) fn family_digest(project: &Project) -> u64 {
    digest((project.units.first().map(|unit| unit.sources.first()), &project.predefined))
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Snapshot {
    pub project: u64,
    pub family: u64,
    /// Its place on disk or, if it has none, that of the snapshot that it was made from.
    pub slot: u8,
    pub index: Arc<Index>,
    /// For each of the index's files.
    contents: Vec<Contents>,
    /// The directories in which a file was looked for in vain, each with a digest of what it holds.
    searched: Vec<(String, u64)>,
    units: Vec<Basis>,
}

#[derive(Serialize, Deserialize)]
struct Contents {
    blob: Option<BlobId>,
    language: Option<Language>,
    facts: u64,
}

/// What one unit's summary was worked out from.
#[derive(Serialize, Deserialize)]
pub(crate) struct Basis {
    identity: u64,
    /// The files beyond its own includes that were looked at.
    consulted: Vec<FileId>,
    digest: u64,
}

impl Snapshot {
    pub fn new(
        tree: &Tree,
        (project, family): (u64, u64),
        graph: &Graph,
        units: Vec<(Summary, Basis)>,
    ) -> Result<Self> {
        let (summaries, units) = units.into_iter().unzip();
        let paths = graph.files.iter().map(|file| file.path.clone()).collect();
        let built = (0..graph.files.len() as FileId).filter(|&file| graph.file(file).built).collect();
        let contents = graph.files.iter().map(|file| Contents {
            blob: file.blob,
            language: file.language(),
            facts: file.facts.digest,
        });
        let searched =
            graph.searched.par_iter().map(|directory| Ok((directory.clone(), digest(tree.list(directory)?))));
        Ok(Snapshot {
            project,
            family,
            slot: 0,
            index: Arc::new(Index { paths, built, units: summaries }),
            contents: contents.collect(),
            searched: searched.collect::<Result<_>>()?,
            units,
        })
    }

    /// How many of its files are not among these.
    pub fn distance(&self, blobs: &FxHashSet<BlobId>) -> usize {
        self.contents.iter().filter_map(|file| file.blob).filter(|blob| !blobs.contains(blob)).count()
    }

    /// Whether indexing `tree` would give the same index, provided that the project has the same digest.
    pub fn holds_for(&self, tree: &Tree, project: &Project, store: &Store) -> bool {
        let is_same = |(path, old): (&crate::Text, &Contents)| -> Result<bool> {
            let generated = project.generated.get(path);
            let blob = graph::blob_of(tree, path, generated)?;
            Ok(match (blob, old.language) {
                _ if blob == old.blob => true,
                (Some(blob), Some(language)) => {
                    graph::facts_of(tree, path, generated, blob, language, store)?.digest == old.facts
                }
                _ => false,
            })
        };
        self.index.paths.par_iter().zip(&self.contents).all(|file| is_same(file) == Ok(true))
            && self.searched.par_iter().all(|(directory, old)| tree.list(directory).map(digest) == Ok(*old))
    }
}

/// Digests of the present program, by which an earlier snapshot's summaries are found to hold still.
pub(crate) struct Reuse<'a> {
    graph: &'a Graph,
    project: &'a Project,
    /// Tell units apart without their numbers, which move.
    identities: Vec<u64>,
    digests: Digests,
    earlier: Option<Earlier<'a>>,
}

struct Earlier<'a> {
    snapshot: &'a Snapshot,
    by_identity: FxHashMap<u64, usize>,
    /// From the earlier numbers to the present ones.
    files: Vec<Option<FileId>>,
    units: Vec<Option<UnitId>>,
}

fn identities(units: &[Unit]) -> Vec<u64> {
    let mut seen: FxHashMap<_, u32> = FxHashMap::default();
    let identity = |unit: &'_ Unit| {
        let first = digest(unit.sources.first());
        digest((first, *seen.entry(first).and_modify(|count| *count += 1).or_default()))
    };
    units.iter().map(identity).collect()
}

impl<'a> Reuse<'a> {
    pub fn new(program: &Program<'a>, snapshot: Option<&'a Snapshot>) -> Self {
        let (graph, project) = (program.table.graph, program.project);
        let identities = identities(&project.units);
        let digests = Digests::new(program, &identities);
        let earlier = snapshot.map(|snapshot| {
            let file_ids: FxHashMap<&str, FileId> = graph.files.iter().map(|file| &*file.path).zip(0..).collect();
            let unit_ids: FxHashMap<u64, UnitId> = identities.iter().copied().zip(graph.units()).collect();
            Earlier {
                snapshot,
                by_identity: snapshot.units.iter().map(|basis| basis.identity).zip(0..).collect(),
                files: snapshot.index.files().map(|path| file_ids.get(&**path).copied()).collect(),
                units: snapshot.units.iter().map(|basis| unit_ids.get(&basis.identity).copied()).collect(),
            }
        });
        Reuse { graph, project, identities, digests, earlier }
    }

    pub fn basis(&self, unit: UnitId, consulted: Vec<FileId>, reach: &mut Reach) -> Basis {
        let (graph, index, digests) = (self.graph, unit.0 as usize, &self.digests);
        reach.fill_all(graph, graph.sources[index].iter().chain(&consulted).copied());
        // A fragment is read in the light of its first includer, which may lie elsewhere.
        let contexts =
            reach.files.iter().map(|&file| graph.file(file).context).filter(|&context| !reach.contains(context));
        let contexts: Vec<FileId> = contexts.collect();
        let mut files: Vec<u64> = reach.files.iter().map(|&file| digests.files[file as usize]).collect();
        reach.fill_all(graph, contexts);
        files.extend(reach.files.iter().map(|&file| digests.files[file as usize]));
        let digest = digest((&self.project.predefined, &self.project.units[index], digests.compiled[index], files));
        Basis { identity: self.identities[index], consulted, digest }
    }

    /// The earlier summary of a unit, renumbered, if nothing that it rests on has changed.
    pub fn summary(&self, unit: UnitId, reach: &mut Reach) -> Option<(Summary, Basis)> {
        let earlier = self.earlier.as_ref()?;
        let old = *earlier.by_identity.get(&self.identities[unit.0 as usize])?;
        let (old_basis, file) = (&earlier.snapshot.units[old], |file: FileId| earlier.files[file as usize]);
        let basis = self.basis(unit, old_basis.consulted.iter().map(|&old| file(old)).collect::<Option<_>>()?, reach);
        if basis.digest != old_basis.digest {
            return None;
        }
        let mut summary = earlier.snapshot.index.units[old].clone();
        summary.renumber(file, |unit| earlier.units[unit.0 as usize])?;
        Some((summary, basis))
    }
}
