//! The effects of one tree, worked out rule by rule as they are asked for.
//!
//! A commit's survey is cached whole, so a base that was seen before is not even evaluated.

use std::collections::BTreeMap;
use std::sync::Arc;

use cmedic_cmake::model::{Input, Problem};
use cmedic_tree::{Tree, path};
use serde::{Deserialize, Serialize};

use crate::analyzer::Analyzer;
use crate::builds::Keep;
use crate::config::{Configuration, Policy};
use crate::effect::Effect;
use crate::error::Error;
use crate::report::{ConfigurationReport, Gap};
use crate::rules::{Family, Rule};
use crate::snapshot::{Build, Snapshot};
use crate::{allow, store};

pub(crate) struct Survey {
    pub configurations: Vec<Configuration>,
    /// Has no builds until they are needed.
    snapshot: Arc<Snapshot>,
    record: Record,
    /// Where the record is cached, and whether it has grown since it was read.
    key: Option<u128>,
    grown: bool,
    keep: Keep,
    earlier: Option<Earlier>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Record {
    builds: Option<Arc<Vec<Outcome>>>,
    rules: BTreeMap<String, Arc<Checked>>,
}

/// What is remembered of a build when its model is not at hand.
#[derive(Serialize, Deserialize)]
pub(crate) struct Outcome {
    pub summary: ConfigurationReport,
    id: Option<u128>,
    pub sound: bool,
    pub gaps: Vec<Gap>,
    /// The CMake files that it ran.
    pub files: Vec<Arc<str>>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Checked {
    pub effects: Vec<Effect>,
    pub gaps: Vec<Gap>,
}

/// A survey of a similar tree, whose results hold wherever the difference does not reach.
struct Earlier {
    record: Record,
    builds: Vec<Arc<Build>>,
    changed: Vec<String>,
}

impl Survey {
    pub fn new(analyzer: &Analyzer, tree: &Tree, policy: &Arc<Policy>, configurations: Vec<Configuration>) -> Self {
        let key = tree.id().map(|id| store::digest(&(id, &configurations, &policy.forbid, &policy.passthrough)));
        let record = key.and_then(|key| store::get(analyzer.cache(), &("survey", key))).unwrap_or_default();
        let snapshot = Arc::new(Snapshot::new(analyzer, tree, policy.clone(), Vec::new()));
        Self { configurations, snapshot, record, key, grown: false, keep: Keep::Yes, earlier: None }
    }

    /// A survey of this tree with some files edited, of which nothing is cached.
    pub fn experiment(&self, tree: &Tree, changed: Vec<String>) -> Self {
        let mut experiment = Self {
            configurations: self.configurations.clone(),
            snapshot: Arc::new(Snapshot::new(&self.snapshot.analyzer, tree, self.snapshot.policy.clone(), Vec::new())),
            record: Record::default(),
            key: None,
            grown: false,
            keep: Keep::No,
            earlier: None,
        };
        experiment.follow(self, changed);
        experiment
    }

    /// Lets this survey reuse what `earlier` has worked out so far. The two trees differ in the `changed` files.
    pub fn follow(&mut self, earlier: &Self, changed: Vec<String>) {
        self.earlier =
            Some(Earlier { record: earlier.record.clone(), builds: earlier.snapshot.builds.clone(), changed });
    }

    /// The snapshot as it is, which may have no builds. Enough for reading files.
    pub fn files(&self) -> &Arc<Snapshot> {
        &self.snapshot
    }

    /// The snapshot that rules of a family need.
    pub fn snapshot(&mut self, family: Family) -> Arc<Snapshot> {
        if family != Family::Files && self.snapshot.builds.len() < self.configurations.len() {
            let Snapshot { analyzer, tree, policy, .. } = &*self.snapshot;
            let likely = self.earlier.as_ref().map_or(&[][..], |earlier| &earlier.builds);
            let builds = analyzer.builds().get(analyzer.cache(), tree, &self.configurations, likely, self.keep);
            self.snapshot = Arc::new(Snapshot::new(analyzer, tree, policy.clone(), builds));
        }
        self.snapshot.clone()
    }

    /// How each configuration fared.
    pub fn outcomes(&mut self) -> Result<Arc<Vec<Outcome>>, Error> {
        if let Some(outcomes) = &self.record.builds {
            return Ok(outcomes.clone());
        }
        let snapshot = self.snapshot(Family::Graph);
        let outcomes = snapshot.builds.iter().map(|build| outcome(&snapshot, build)).collect::<Result<_, _>>()?;
        self.grown = true;
        Ok(self.record.builds.insert(Arc::new(outcomes)).clone())
    }

    /// Checks several rules. Those that read the C++ index do not fill the cores, so the others run meanwhile.
    pub fn check_all(&mut self, rules: &[&Rule]) -> Result<(), Error> {
        let mut pending = Vec::new();
        for &rule in rules {
            if self.recall(rule)?.is_none() {
                pending.push((rule, self.snapshot(rule.family)));
            }
        }
        let (indexed, others): (Vec<_>, Vec<_>) = pending.iter().partition(|(rule, _)| rule.needs_index());
        let lane = |rules: &[&(&Rule, Arc<Snapshot>)]| {
            rules.iter().map(|(rule, snapshot)| Ok((rule.id, run(rule, snapshot)?))).collect::<Result<Vec<_>, Error>>()
        };
        let (indexed, others) = rayon::join(|| lane(&indexed), || lane(&others));
        indexed?.into_iter().chain(others?).for_each(|(id, checked)| _ = self.note(id, checked));
        Ok(())
    }

    pub fn check(&mut self, rule: &Rule) -> Result<Arc<Checked>, Error> {
        match self.recall(rule)? {
            Some(checked) => Ok(checked),
            None => run(rule, &self.snapshot(rule.family)).map(|checked| self.note(rule.id, checked)),
        }
    }

    /// A rule's result, if it need not be run for it.
    fn recall(&mut self, rule: &Rule) -> Result<Option<Arc<Checked>>, Error> {
        match self.record.rules.get(rule.id) {
            Some(checked) => Ok(Some(checked.clone())),
            None => Ok(self.unchanged(rule)?.map(|checked| self.note(rule.id, checked))),
        }
    }

    fn note(&mut self, rule: &str, checked: Arc<Checked>) -> Arc<Checked> {
        self.grown = true;
        self.record.rules.insert(rule.to_owned(), checked.clone());
        checked
    }

    /// The earlier survey's result for a rule, if nothing that the rule reads has changed.
    fn unchanged(&mut self, rule: &Rule) -> Result<Option<Arc<Checked>>, Error> {
        let Some(earlier) = &self.earlier else { return Ok(None) };
        let checked = earlier.record.rules.get(rule.id).cloned();
        if checked.is_none() || earlier.changed.iter().any(|path| (rule.reads)(path)) {
            return Ok(None);
        } else if rule.family == Family::Files {
            return Ok(checked);
        }
        let ids = |all: &[Outcome]| all.iter().map(|one| (one.summary.name.clone(), one.id)).collect::<Vec<_>>();
        let before = earlier.record.builds.as_deref().map(|outcomes| ids(outcomes));
        Ok(if before == Some(ids(&self.outcomes()?)) { checked } else { None })
    }

    /// Caches what was learnt, and frees the rest where nobody has to wait for it.
    pub fn finish(self) {
        // A file that could not be read this time may be readable the next.
        let mut inputs = self.snapshot.builds.iter().flat_map(|build| &build.model.inputs.0);
        if let Some(key) = self.key.filter(|_| self.grown && inputs.all(|(_, input)| *input != Input::Unreadable)) {
            store::put(self.snapshot.analyzer.cache(), &("survey", key), &self.record);
        }
        std::thread::spawn(move || drop(self));
    }
}

fn run(rule: &Rule, snapshot: &Snapshot) -> Result<Arc<Checked>, Error> {
    let mut effects = (rule.check)(snapshot)?;
    for effect in effects.iter_mut().filter(|effect| effect.cause.is_empty()) {
        effect.cause = [&*effect.target, &effect.subject, &effect.detail].join("\n");
    }
    if rule.family == Family::Graph {
        withhold(snapshot, &mut effects);
    }
    allow::remove_allowed(snapshot, rule, &mut effects)?;
    Ok(Arc::new(Checked { effects, gaps: snapshot.take_gaps(rule.id) }))
}

fn outcome(snapshot: &Snapshot, build: &Build) -> Result<Outcome, Error> {
    let model = &build.model;
    let gap = |problem: &Problem| {
        let location = problem.span.map(|span| snapshot.locate(model, span)).transpose()?;
        Ok(Gap {
            message: problem.message.clone(),
            location,
            configurations: vec![build.name().into()],
            in_base: false,
        })
    };
    let targets = model.targets.iter().filter(|target| target.kind.compiles() && !target.imported).count();
    Ok(Outcome {
        summary: ConfigurationReport { name: build.name().to_owned(), state: build.state(), targets },
        id: build.id,
        sound: build.is_sound(),
        gaps: model.incomplete.iter().map(gap).collect::<Result<_, Error>>()?,
        files: model.files.clone(),
    })
}

/// Drops the effects on the targets of each directory in which something could not be evaluated.
fn withhold(snapshot: &Snapshot, effects: &mut Vec<Effect>) {
    for build in snapshot.builds.iter().filter(|build| !build.model.incomplete.is_empty()) {
        let model = &build.model;
        let spans = model.incomplete.iter().filter_map(|gap| match gap.call {
            Some(call) => model.stack(call).last().map(|call| call.span),
            None => gap.span,
        });
        let doubtful: Vec<&str> = spans.map(|span| path::parent(model.path(span))).collect();
        let is_doubtful = |name: &str| model.find(name).is_some_and(|id| doubtful.contains(&&*model[id].directory));
        effects.retain_mut(|effect| {
            if is_doubtful(&effect.target) || is_doubtful(&effect.subject) {
                effect.configurations.retain(|name| name != build.name());
            }
            !effect.configurations.is_empty()
        });
    }
}
