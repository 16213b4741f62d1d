//! The link graphs as they would be with the patches proposed so far. Edits that are safe alone can conflict, so each
//! is screened against those before it.

use super::graph::LinkGraph;
use crate::effect::{LinkAction, LinkChange};
use crate::snapshot::{Build, Snapshot};

pub struct Draft<'a> {
    pub snapshot: &'a Snapshot,
    /// Each sound build, with its edited graph.
    pub graphs: Vec<(&'a Build, LinkGraph)>,
}

impl<'a> Draft<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        Self { snapshot, graphs: snapshot.sound_builds().map(|build| (build, build.graph().clone())).collect() }
    }

    /// Makes the change in each build that has both of its ends.
    pub fn apply(&mut self, change: &LinkChange) {
        for (build, graph) in &mut self.graphs {
            let Some((target, library)) = build.model.find(&change.target).zip(build.model.find(&change.library))
            else {
                continue;
            };
            match change.action {
                LinkAction::Remove => graph.remove(target, library),
                action => graph.add(target, library, action == LinkAction::AddPublic),
            }
        }
    }
}
