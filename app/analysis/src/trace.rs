//! The life of one variable, in every configuration at once.

use std::sync::Arc;

use cmedic_cmake::model::{CallId, Event, EventKind, ScopeId};
use cmedic_tree::Tree;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::analyzer::Analyzer;
use crate::config::{Configuration, Overrides, Policy};
use crate::error::Error;
use crate::finding::Location;
use crate::snapshot::{Build, Snapshot};
use crate::spelling;
use crate::story::{Story, plain_paths};

#[derive(Debug, Serialize)]
pub struct Trace {
    pub variable: String,
    pub configurations: Vec<String>,
    /// In the order in which they happen.
    pub steps: Vec<Step>,
}

/// What one command does to the variable in one scope.
#[derive(Debug, Serialize)]
pub struct Step {
    /// From the top directory inwards, as `mlir/` or `add_tablegen()`.
    pub scopes: Vec<String>,
    /// The same scopes and the macros between them, each with the command that entered it.
    pub frames: Vec<Frame>,
    pub kind: EventKind,
    /// `None` for a `-D`, for what CMake does by itself, and for the end of a scope.
    pub location: Option<Location>,
    /// What it was in each configuration in which this happens.
    pub values: Vec<Value>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Frame {
    pub name: String,
    /// A macro has no variables of its own.
    pub is_macro: bool,
    /// `None` for the top directory.
    pub location: Option<Location>,
}

#[derive(Debug, Serialize)]
pub struct Value {
    pub configuration: String,
    /// `None` where the variable is not set.
    pub value: Option<String>,
    /// How many later reads of the same value by the same command are left out.
    pub repeats: usize,
}

/// With `at`, a file and a line, only what happens there, and what gave the variable the value that it has there.
pub fn follow(
    analyzer: &Analyzer,
    tree: &Tree,
    overrides: &Overrides,
    variable: &str,
    at: Option<(&str, u32)>,
) -> Result<Trace, Error> {
    if let Some((file, _)) = at
        && !tree.is_file(file)?
    {
        return Err(Error::Request(format!("the tree has no file {file}")));
    }
    let traced = |configuration: Configuration| {
        let model = cmedic_cmake::trace(tree, &configuration.settings, variable);
        Arc::new(Build::new(configuration, model, Default::default(), None))
    };
    let builds = Configuration::read(tree, overrides)?.into_par_iter().with_max_len(1).map(traced).collect();
    let snapshot = Snapshot::new(analyzer, tree, Arc::new(Policy::read(tree)?), builds);
    let models = || snapshot.builds.iter().map(|build| &build.model);
    let stopped =
        if models().any(|model| model.halted) { " before evaluation stops, for which see `cmedic check`" } else { "" };
    if models().all(|model| model.scopes.trace.is_empty()) {
        let likely = spelling::suggestion(variable, models().flat_map(|it| it.scopes.variables.keys()).map(|it| &**it));
        return Err(Error::Request(format!("no configuration sets or reads `{variable}`{stopped}{likely}")));
    }
    let mut merged = Merged::default();
    for story in Story::all(&snapshot) {
        merged.add(story, &at.map_or_else(|| without_repeats(story), |at| leading_to(story, at)))?;
    }
    if let Some((file, line)) = at.filter(|_| merged.steps.is_empty()) {
        return Err(Error::Request(format!("no configuration sets or reads `{variable}` at {file}:{line}{stopped}")));
    }
    merged.steps.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(Trace {
        variable: variable.to_owned(),
        configurations: snapshot.builds.iter().map(|build| build.name().to_owned()).collect(),
        steps: merged.steps.into_iter().map(|(_, step)| step).collect(),
    })
}

/// The events, each with how many reads it stands for besides itself. A helper may read one value thousands of times,
/// so that is shown once for each directory below the top.
fn without_repeats(story: Story<'_>) -> Vec<(&Event, usize)> {
    let (mut kept, mut since_change) = (Vec::<(&Event, usize)>::new(), FxHashMap::default());
    for event in &story.model.scopes.trace {
        if event.kind != EventKind::Read {
            since_change.clear();
        }
        let history = &story.model.scopes;
        let project =
            history.chain(event.scope).filter(|&it| story.is_directory(it) && history[it].parent.is_some()).last();
        let first = *since_change
            .entry((event.kind, project, event.call.map(|call| story.place(call)), &event.value))
            .or_insert(kept.len());
        match kept.get_mut(first) {
            Some((_, repeats)) => *repeats += 1,
            None => kept.push((event, 0)),
        }
    }
    kept
}

/// The events at a line or in the calls that it makes, and for each read among them the events that explain its value.
fn leading_to<'a>(story: Story<'a>, (file, line): (&str, u32)) -> Vec<(&'a Event, usize)> {
    let (model, events) = (story.model, &story.model.scopes.trace);
    let bytes = story.snapshot.source(file).map(|source| source.line(line)).unwrap_or_default();
    let is_there = |event: &Event| {
        let mut stack = event.call.into_iter().flat_map(|call| model.stack(call)).map(|call| call.span);
        event.kind != EventKind::Died
            && stack.any(|span| {
                model.path(span) == file && (span.start as usize) < bytes.end && bytes.start < span.end as usize
            })
    };
    let holder = |event: &Event| match event.kind {
        EventKind::Set => Some(event.scope),
        EventKind::Raised => model.scopes[event.scope].parent,
        _ => None,
    };
    let mut kept = vec![false; events.len()];
    // The last write that each scope got, and the last value to have gone into the cache or died.
    let (mut writes, mut cached, mut died) = (FxHashMap::<ScopeId, usize>::default(), None, Vec::new());
    for (index, event) in events.iter().enumerate() {
        kept[index] = is_there(event);
        match (event.kind, holder(event)) {
            (_, Some(scope)) => _ = writes.insert(scope, index),
            (EventKind::Cached, _) => cached = Some(index),
            (EventKind::Died, _) => died = writes.get(&event.scope).copied().into_iter().chain([index]).collect(),
            _ if kept[index] => {
                let mut visible =
                    model.scopes.chain(event.scope).filter_map(|scope| writes.get(&scope).copied()).chain(cached);
                let source = visible.find(|&write| events[write].value == event.value);
                source
                    .map_or_else(|| died.clone(), |write| vec![write])
                    .into_iter()
                    .for_each(|cause| kept[cause] = true);
            }
            _ => {}
        }
    }
    events.iter().zip(kept).filter(|(_, kept)| *kept).map(|(event, _)| (event, 0)).collect()
}

/// What is running when a command of a scope does, from the top directory inwards.
fn frames(story: Story, scope: ScopeId, mut call: Option<CallId>) -> Result<Vec<Frame>, Error> {
    let (model, mut frames) = (story.model, Vec::new());
    for scope in model.scopes.chain(scope) {
        let opened = model.scopes[scope].opened;
        // A block is on no call stack, so its commands have the callers that it has.
        let outer =
            |caller: CallId| Some(caller) == opened || opened.is_some_and(|it| model[it].caller == Some(caller));
        let callers = std::iter::successors(call, |&call| model[call].caller).skip(1).take_while(|&it| !outer(it));
        for caller in callers.filter(|&caller| !matches!(&*model[caller].command, "include" | "find_package")) {
            let name = format!("{}()", model[caller].command);
            frames.push(Frame { name, is_macro: true, location: Some(story.call(caller)?) });
        }
        let location = opened.map(|call| story.call(call)).transpose()?;
        frames.push(Frame { name: story.label(scope), is_macro: false, location });
        call = opened;
    }
    frames.reverse();
    Ok(frames)
}

/// The steps of several configurations as one sequence.
#[derive(Default)]
struct Merged {
    /// Each with a key that sorts it just after the step that came before it in the first configuration to have it.
    steps: Vec<(Vec<usize>, Step)>,
    known: FxHashMap<(Identity, usize), usize>,
}

type Identity = (Vec<Frame>, EventKind, Option<Location>);

impl Merged {
    fn add(&mut self, story: Story, events: &[(&Event, usize)]) -> Result<(), Error> {
        let (mut occurrences, mut anchor) = (FxHashMap::<Identity, usize>::default(), vec![0]);
        // What a later configuration adds goes straight after the anchor, so before what earlier ones put there.
        let round = usize::MAX - self.steps.len();
        for &(event, repeats) in events {
            let call = event.call.filter(|_| event.kind != EventKind::Died);
            let (frames, location) =
                (frames(story, event.scope, call)?, call.map(|call| story.call(call)).transpose()?);
            let scopes = frames.iter().filter(|frame| !frame.is_macro).map(|frame| frame.name.clone()).collect();
            let identity = (frames.clone(), event.kind, location.clone());
            let occurrence = *occurrences.entry(identity.clone()).and_modify(|count| *count += 1).or_default();
            let index = *self.known.entry((identity, occurrence)).or_insert(self.steps.len());
            match self.steps.get(index) {
                Some((order, _)) => anchor.clone_from(order),
                None => self.steps.push((
                    [&anchor[..], &[round, index]].concat(),
                    Step { scopes, frames, kind: event.kind, location, values: Vec::new() },
                )),
            }
            let (configuration, value) = (story.build.name().to_owned(), event.value.as_deref().map(plain_paths));
            self.steps[index].1.values.push(Value { configuration, value, repeats });
        }
        Ok(())
    }
}
