//! What a rule is given: one tree, evaluated in each configuration.

use std::sync::{Arc, OnceLock};

use cmedic_cmake::model::{Call, CallId, ProblemKind, Span, TargetId};
use cmedic_cmake::{Model, Platform};
use cmedic_tree::Tree;
use parking_lot::Mutex;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::analyzer::Analyzer;
use crate::basis::Basis;
use crate::config::{Configuration, Policy};
use crate::effect::Effect;
use crate::error::Error;
use crate::finding::Location;
use crate::links::LinkGraph;
use crate::memo::Memo;
use crate::report::{Gap, State};
use crate::source::{Source, is_cmake_file};
use crate::spelling;

pub struct Snapshot {
    pub tree: Tree,
    /// In the order of their configurations. Empty while only rules that read no model are run.
    pub builds: Vec<Arc<Build>>,
    pub policy: Arc<Policy>,
    /// Has the disk cache, and a memo that outlives the snapshot.
    pub analyzer: Analyzer,
    /// For what depends on this tree.
    pub memo: Memo,
    sources: Mutex<FxHashMap<String, Arc<Source>>>,
    gaps: Mutex<Vec<(&'static str, Gap)>>,
}

/// One configuration's model. Snapshots share it for as long as nothing that it read has changed.
pub struct Build {
    pub configuration: Configuration,
    /// Of its inputs it keeps only the files that were read.
    pub model: Model,
    /// Equal for equal models of the same files. An experiment's has none.
    pub id: Option<u128>,
    pub(crate) basis: Basis,
    /// For what depends on the model alone.
    pub memo: Memo,
    graph: OnceLock<LinkGraph>,
}

impl Snapshot {
    pub(crate) fn new(analyzer: &Analyzer, tree: &Tree, policy: Arc<Policy>, builds: Vec<Arc<Build>>) -> Self {
        let (tree, analyzer, memo) = (tree.clone(), analyzer.clone(), Memo::default());
        Self { tree, builds, policy, analyzer, memo, sources: Mutex::default(), gaps: Mutex::default() }
    }

    pub fn build(&self, name: &str) -> Option<&Build> {
        self.builds.iter().map(Arc::as_ref).find(|build| build.name() == name)
    }

    /// The first build in which an effect shows, and its target there.
    pub fn target_of(&self, effect: &Effect) -> Option<(&Build, TargetId)> {
        let build = self.build(effect.configurations.first()?)?;
        Some((build, build.model.find(&effect.target)?))
    }

    /// The builds whose link graph can be trusted.
    pub fn sound_builds(&self) -> impl Iterator<Item = &Build> + Clone {
        self.builds.iter().map(Arc::as_ref).filter(|build| build.is_sound())
    }

    /// Runs `check` on every sound build at once, and joins the results in order.
    pub fn each_sound_build<'a, T: Send>(
        &'a self,
        check: impl Fn(&'a Build) -> Result<Vec<T>, Error> + Sync,
    ) -> Result<Vec<T>, Error> {
        let results = self.builds.par_iter().filter(|build| build.is_sound()).map(|build| check(build));
        Ok(results.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())
    }

    /// A file of the tree, read once. One that is absent is empty.
    pub fn source(&self, path: &str) -> Result<Arc<Source>, Error> {
        if let Some(source) = self.sources.lock().get(path) {
            return Ok(source.clone());
        }
        let text = if is_cmake_file(path) { self.tree.read_often(path)? } else { self.tree.read(path)? };
        let source = Arc::new(Source::new(path, text.unwrap_or_default()));
        self.sources.lock().insert(path.to_owned(), source.clone());
        Ok(source)
    }

    pub fn locate(&self, model: &Model, span: Span) -> Result<Location, Error> {
        Ok(self.source(model.path(span))?.locate(span.range()))
    }

    /// The text at a place.
    pub fn text_at(&self, place: &Location) -> Result<String, Error> {
        Ok(String::from_utf8_lossy(self.source(&place.path)?.text().get(place.bytes()).unwrap_or_default()).into())
    }

    /// Says that a rule could not analyse something. The gap is cached with that rule's effects, so call
    /// this from each rule's `check`, and not while filling a memo.
    pub fn report_gap(&self, rule: &'static str, message: String, location: Option<Location>) {
        self.gaps.lock().push((rule, Gap { message, location, configurations: Vec::new(), in_base: false }));
    }

    pub(crate) fn take_gaps(&self, rule: &str) -> Vec<Gap> {
        let mut gaps: Vec<Gap> = self.gaps.lock().extract_if(.., |gap| gap.0 == rule).map(|gap| gap.1).collect();
        gaps.sort_by(|a, b| (&a.location, &a.message).cmp(&(&b.location, &b.message)));
        gaps
    }
}

impl Build {
    pub(crate) fn new(configuration: Configuration, model: Model, basis: Basis, id: Option<u128>) -> Self {
        Self { configuration, model, id, basis, memo: Memo::default(), graph: OnceLock::new() }
    }

    pub fn name(&self) -> &str {
        &self.configuration.name
    }

    pub fn platform(&self) -> Platform {
        self.configuration.settings.platform
    }

    /// The target that a user named.
    pub fn target(&self, name: &str) -> Result<TargetId, Error> {
        self.model.find(name).ok_or_else(|| {
            let names = || self.model.names.keys().map(|name| &**name);
            // A component is written without its prefix.
            let prefixed = names().filter(|other| name.len() > 1 && other.ends_with(name) && !other.contains('-'));
            let likely = prefixed.min_by_key(|other| other.len()).or_else(|| spelling::nearest(name, names()));
            let likely = likely.map(|likely| format!("; did you mean `{likely}`?")).unwrap_or_default();
            Error::Request(format!("no target is called `{name}` in {}{likely}", self.name()))
        })
    }

    pub fn graph(&self) -> &LinkGraph {
        self.graph.get_or_init(|| LinkGraph::new(&self.model))
    }

    pub fn state(&self) -> State {
        match (self.model.errors.is_empty(), self.model.incomplete.is_empty()) {
            (false, _) => State::Stopped,
            (true, false) => State::Incomplete,
            (true, true) => State::Complete,
        }
    }

    /// Whether CMake would generate this build, and we followed it to the end.
    pub fn is_sound(&self) -> bool {
        self.model.errors.is_empty() && self.has_all_targets()
    }

    /// Whether evaluation came to the end. CMake goes on after it meets an unknown target.
    pub fn has_all_targets(&self) -> bool {
        !self.model.halted && self.model.errors.iter().all(|error| error.kind == ProblemKind::UnknownTarget)
    }

    /// The command that a project's own file wrote, out of all the helper calls that led to `call`.
    pub fn outermost(&self, call: CallId) -> &Call {
        self.model.stack(call).take_while(|call| &*call.command != "include").last().unwrap_or(&self.model[call])
    }

    /// The command that declared a target, as its author sees it.
    pub fn declaration(&self, target: TargetId) -> &Call {
        self.outermost(self.model[target].declared)
    }
}
