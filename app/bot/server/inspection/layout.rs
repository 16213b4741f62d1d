//! A commit's targets and links in all its configurations, and its backends.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use cmedic_analysis::backends::{self, Backend, Status};
use cmedic_analysis::{Analyzer, Build, Error, Overrides, Snapshot, links};
use cmedic_cmake::model::{TargetId, TargetKind};
use cmedic_tree::Tree;
use serde::{Deserialize, Serialize};

use super::shown;
use crate::server::store::history::{BackendRow, Edge, Target};

#[derive(Serialize, Deserialize)]
pub struct Layout {
    pub targets: Vec<Target>,
    pub links: Vec<Edge>,
    pub backends: Vec<StoredBackend>,
}

#[derive(Serialize, Deserialize)]
pub struct StoredBackend {
    #[serde(flatten)]
    row: BackendRow,
    /// The whole description, as JSON.
    detail: String,
}

#[derive(Default)]
struct Graph {
    targets: BTreeMap<String, Target>,
    links: BTreeMap<(String, String), Edge>,
}

impl Layout {
    pub(super) fn read(analyzer: &Analyzer, tree: &Tree) -> Result<Self, Error> {
        let (snapshot, mut graph) = (analyzer.snapshot(tree, &Overrides::default())?, Graph::default());
        for build in &snapshot.builds {
            for id in build.model.target_ids().filter(|&id| is_shown(build, id)) {
                graph.add(&snapshot, build, id)?;
            }
        }
        for (target, library) in graph.links.keys() {
            graph.targets.entry(target.clone()).and_modify(|it| it.links += 1);
            graph.targets.entry(library.clone()).and_modify(|it| it.dependents += 1);
        }
        let backends = backends::describe_all(analyzer, tree)?.iter().map(StoredBackend::new).collect();
        Ok(Self {
            targets: graph.targets.into_values().collect(),
            links: graph.links.into_values().collect(),
            backends,
        })
    }
}

impl StoredBackend {
    fn new(backend: &Backend) -> Self {
        let items = |status| backend.checklist.iter().filter(|item| item.status == status).count() as i32;
        let row = BackendRow {
            name: backend.name.clone(),
            done: items(Status::Done),
            missing: items(Status::Missing),
            optional: items(Status::Optional),
            files: backend.footprint.len() as i32,
            places: backend.footprint.iter().map(|file| file.places.len() as i32).sum(),
        };
        Self { row, detail: serde_json::json!(backend).to_string() }
    }
}

/// The tree's own libraries and executables, with names that can be a key.
fn is_shown(build: &Build, id: TargetId) -> bool {
    let target = &build.model[id];
    let is_own = !target.imported && target.kind != TargetKind::Utility && build.graph().owner(id) == id;
    is_own && target.name.len() <= 500 && !target.name.contains('\0')
}

impl Graph {
    fn add(&mut self, snapshot: &Snapshot, build: &Build, id: TargetId) -> Result<(), Error> {
        let (model, declared) = (&build.model, build.declaration(id).span);
        let (target, configuration) = (&model[id], shown(build.name().as_bytes()));
        let new = || Target {
            name: target.name.to_string(),
            kind: target.kind.name().to_owned(),
            path: model.path(declared).to_owned(),
            line: declared.line.cast_signed(),
            configurations: Vec::new(),
            links: 0,
            dependents: 0,
        };
        self.targets.entry(target.name.to_string()).or_insert_with(new).configurations.push(configuration.clone());

        for link in target.links.iter().chain(&target.interface_links).filter(|link| !link.compile_only) {
            let Some(library) = link.target.filter(|&library| is_shown(build, library)) else { continue };
            let edge = match self.links.entry((target.name.to_string(), model[library].name.to_string())) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => {
                    let (place, names) = (links::place(snapshot, build, id, link)?, new.key().clone());
                    let source = snapshot.source(&place.path)?;
                    new.insert(Edge {
                        target: names.0,
                        library: names.1,
                        public: target.interface_links.iter().any(|it| it.target == link.target && !it.link_only),
                        configurations: Vec::new(),
                        text: shown(source.text()[source.line(place.line)].trim_ascii()),
                        line: place.line.cast_signed(),
                        path: place.path,
                    })
                }
            };
            if edge.configurations.last() != Some(&configuration) {
                edge.configurations.push(configuration.clone());
            }
        }
        Ok(())
    }
}
