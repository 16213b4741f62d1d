//! CMake's generate step: turning what the commands built up into the model.
//!
//! The model is made even when configuring stopped early, from what there was by then.

mod commands;
mod options;
mod output;
mod sources;
mod usage;

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

pub use options::Toolchain;
pub use output::Output;
use rustc_hash::{FxHashMap, FxHashSet};
pub use sources::language_of;
use usage::Edge;

use crate::evaluator::Evaluator;
use crate::failure::Flow;
use crate::files::Written;
use crate::genex::Context;
use crate::language::names::{self, Name};
use crate::language::{FrameKind, Site};
use crate::model::{self, Assumption, ConfiguredFile, Model, Problem, ProblemKind, TargetId, TargetKind, Text};
use crate::text::{Value, list, path};

/// A list of dependencies, as written and as resolved.
struct Dependencies {
    /// The directory, and the places of the command and the calls that led to it.
    key: (usize, Vec<crate::text::Origin>),
    text: Value,
    links: Arc<[model::Link]>,
}

pub struct Generator<'a> {
    pub state: &'a mut Evaluator,
    /// Of generator expressions.
    pub depth: usize,
    /// The targets whose files expressions have named since this was last emptied.
    pub files_named: Vec<usize>,
    /// The model has one set of options for each target: that of C++, unless the target has only C.
    pub language: &'static str,
    usage: usage::Memory,
    /// Each imported target and alias that only some directories see, since a link may be made from any of them.
    local_targets: FxHashMap<Value, usize>,
    flag_words: FxHashMap<Value, Rc<[Text]>>,
    last_dependencies: Option<Dependencies>,
    out: Output,
}

pub fn model(state: &mut Evaluator) -> Model {
    let mut local_targets = FxHashMap::default();
    for (name, &id) in state.project.directories.iter().flat_map(|directory| &directory.local_targets) {
        local_targets.entry(name.clone()).or_insert(id);
    }
    let (usage, flag_words, last_dependencies) = Default::default();
    let out = Output::for_targets(state.project.targets.len());
    let (depth, files_named, language) = (0, Vec::new(), "CXX");
    let mut generator =
        Generator { state, depth, files_named, language, usage, local_targets, flag_words, last_dependencies, out };
    generator.export_current_directories();
    generator.write_pending_files();
    let (custom_commands, failures) = generator.custom_commands();
    let mut targets = Vec::with_capacity(generator.state.project.targets.len());
    // Evaluating a target can bring in those of packages.
    while targets.len() < generator.state.project.targets.len() {
        targets.push(generator.target(targets.len(), &custom_commands));
    }
    if !failures.is_empty() {
        let run: FxHashSet<_> = targets.iter().flat_map(|target| &target.commands).collect();
        for (_, site, failure) in failures.into_iter().filter(|failure| run.contains(&failure.0)) {
            generator.attempt(site, |_| Err::<(), _>(failure));
        }
    }
    generator.finish(targets, custom_commands)
}

impl Generator<'_> {
    pub fn resolve(&mut self, directory: usize, name: &Value) -> Option<usize> {
        let found = self.state.project.target_in(directory, name).or_else(|| self.local_targets.get(name).copied());
        found.or_else(|| self.state.package_target(name, false))
    }

    /// The outcome of a step or, with its failure put down to `site`, nothing.
    /// CMake does not generate after an error, so failures that may follow from one are dropped.
    fn attempt<T: Default>(&mut self, site: Site, step: impl FnOnce(&mut Self) -> Flow<T>) -> T {
        (self.state.site, self.state.guessing, self.state.branch_guessed) = (site, false, false);
        self.state.check_limits().and_then(|()| step(self)).unwrap_or_else(|stop| {
            if !self.state.halted {
                self.state.halted = self.state.settle(Err(stop)).is_err();
            }
            T::default()
        })
    }

    fn write_pending_files(&mut self) {
        for file in std::mem::take(&mut self.state.project.pending_files) {
            self.attempt(file.site, |this| {
                let context = Context { head: file.target, directory: file.directory };
                if file.condition.map(|it| this.evaluate(&it, context)).transpose()?.is_some_and(|holds| holds != "1") {
                    return Ok(());
                }
                let output = this.evaluate(&file.output, context)?;
                let output = path::absolute(&this.state.project.directories[file.directory].binary, &output.text());
                let text = file.template.as_ref().map(|input| this.state.files.read(input)).transpose()?.flatten();
                let text = text.map_or(file.contents, |template| list::terminated(&template));
                let contents = if is_code(&output) { this.evaluate(&text, context)? } else { text };
                this.state.files.put(&output, Written::File { contents, template: file.template });
                Ok(())
            });
        }
    }

    fn target(&mut self, id: usize, custom_commands: &[model::CustomCommand]) -> model::Target {
        let state = &*self.state;
        let written = &state.project.targets[id];
        let declaration = written.declaration.iter().flat_map(|words| words.iter());
        let in_excluded_directory =
            || state.project.ancestors(written.directory).any(|it| it.properties.is_on(names::EXCLUDE_FROM_ALL));
        let [source, binary] = self.out.directory(state, written.directory);
        let mut target = model::Target {
            name: self.out.target_name(state, id),
            kind: written.kind,
            imported: written.imported,
            excluded_from_all: written
                .properties
                .get(names::EXCLUDE_FROM_ALL)
                .map_or_else(in_excluded_directory, |it| crate::truth::is_on(it)),
            directory: source,
            binary_directory: binary,
            declared: self.out.call(state, written.site),
            declaration: declaration.map(|word| self.out.word(state, word)).collect(),
            links: Vec::new(),
            interface_links: Vec::new(),
            dependencies: Arc::default(),
            objects: Vec::new(),
            sources: Vec::new(),
            commands: Vec::new(),
            include_directories: Vec::new(),
            definitions: Vec::new(),
            interface_include_directories: Vec::new(),
            interface_definitions: Vec::new(),
            compile_options: Vec::new(),
            link_options: Vec::new(),
            properties: BTreeMap::new(),
        };
        let has_own_field = |name: Name| {
            name != names::INTERFACE_SOURCES
                && (names::LINK_LIBRARIES..=names::MANUALLY_ADDED_DEPENDENCIES).contains(&name)
        };
        if written.kind != TargetKind::Utility {
            let others = written.properties.iter().filter(|(name, _)| !has_own_field(*name));
            target.properties =
                others.map(|(name, value)| (self.out.name(state, name), self.out.text(value))).collect();
        }
        let site = written.site;
        self.attempt(site, |this| this.add_edges(id, &mut target));
        self.attempt(site, |this| this.add_sources(id, &mut target));
        self.attempt(site, |this| this.add_options(id, &mut target));
        target.commands = self.attempt(site, |this| Ok(this.commands_of(id, &target, custom_commands)));
        target
    }

    fn link(&mut self, edge: &Edge) -> model::Link {
        let name = match edge.target.filter(|&id| self.state.project.targets[id].name == edge.name) {
            Some(id) => self.out.target_name(self.state, id),
            None => self.out.text(&edge.name),
        };
        let word = self.state.places.span(edge.name.origin());
        crate::limits::hold(size_of::<model::Link>());
        let (link_only, compile_only, whole_archive) = (edge.link_only, edge.compile_only, edge.whole_archive);
        let (target, call) = (edge.target.map(|id| TargetId(id as u32)), self.out.call(self.state, edge.site));
        model::Link { name, target, word, call, link_only, compile_only, whole_archive }
    }

    fn links(&mut self, id: usize, property: Name) -> Flow<Vec<model::Link>> {
        Ok(self.edges(id, property, Some(id))?.iter().map(|edge| self.link(edge)).collect())
    }

    /// A loop may give thousands of targets one long list of dependencies, which they then share.
    fn dependencies(&mut self, id: usize) -> Flow<Arc<[model::Link]>> {
        const PROPERTY: Name = names::MANUALLY_ADDED_DEPENDENCIES;
        let written = &self.state.project.targets[id];
        let mut sites = written.edges.iter().filter(|edge| edge.0 == PROPERTY).map(|edge| edge.2);
        let (Some(text), Some(site), None) = (written.properties.get(PROPERTY).cloned(), sites.next(), sites.next())
        else {
            return Ok(self.links(id, PROPERTY)?.into());
        };
        let outwards = |site: &Site| {
            let frame = self.state.frames[site.frame as usize];
            (!matches!(frame.kind, FrameKind::Directory(_))).then_some(frame.site)
        };
        let stack: Vec<_> = std::iter::successors(Some(site), outwards).map(|site| site.place).collect();
        let key = (written.directory, stack);
        if let Some(last) =
            self.last_dependencies.as_ref().filter(|last| last.key == key && last.text.is_identical(&text))
        {
            // A rule may make something of each entry of each target's list.
            crate::limits::hold(size_of_val(&*last.links));
            return Ok(last.links.clone());
        }
        let links: Arc<[model::Link]> = self.links(id, PROPERTY)?.into();
        self.last_dependencies =
            (!crate::genex::is_present(&text)).then(|| Dependencies { key, text, links: links.clone() });
        Ok(links)
    }

    fn add_edges(&mut self, id: usize, target: &mut model::Target) -> Flow {
        target.links = self.direct_links(id)?.iter().map(|edge| self.link(edge)).collect();
        target.interface_links = self.links(id, names::INTERFACE_LINK_LIBRARIES)?;
        target.dependencies = self.dependencies(id)?;
        // Only an executable that exports its symbols can be linked.
        if target.kind == TargetKind::Executable && !target.is_on("ENABLE_EXPORTS") {
            target.interface_links.clear();
        }
        Ok(())
    }

    fn finish(mut self, targets: Vec<model::Target>, custom_commands: Vec<model::CustomCommand>) -> Model {
        let (state, out) = (&mut *self.state, &mut self.out);
        let mut model = Model {
            targets,
            custom_commands,
            halted: state.halted,
            cross_compiling: state.host.cross_compiling,
            ..Model::default()
        };
        let visible = self.local_targets.iter().chain(&state.project.global_targets);
        model.names = visible.map(|(name, &id)| (out.text(name), TargetId(id as u32))).collect();
        for (file, entry) in &state.files.written {
            let (template, contents) = match entry {
                Written::File { contents, template } => {
                    (template.as_ref(), is_code(file).then(|| contents.text().into()))
                }
                Written::Copy(original) => (Some(original), None),
                Written::Directory | Written::Removed => continue,
            };
            model
                .configured_files
                .insert(out.path(file), ConfiguredFile { template: template.map(|it| out.path(it)), contents });
        }
        for name in state.names.all() {
            if let Some(entry) = state.variables.existing(name).and_then(|slot| slot.cache.as_ref()) {
                model.cache.insert(out.name(state, name), out.text(&entry.value));
            }
        }
        for (failure, site) in std::mem::take(&mut state.problems) {
            let span = state.places.span(site.place);
            let call = span.map(|_| out.call(state, site));
            let ours = matches!(failure.kind, ProblemKind::Limit | ProblemKind::Unsupported);
            let list = if ours { &mut model.incomplete } else { &mut model.errors };
            list.push(Problem { kind: failure.kind, message: failure.message, subject: failure.subject, span, call });
        }
        let assumption = |(question, answer, place)| Assumption { question, answer, span: state.places.span(place) };
        model.assumptions = std::mem::take(&mut state.assumptions).into_iter().map(assumption).collect();
        model.opaque_packages = state.host.unread.iter().map(|package| package.as_str().into()).collect();
        model.scopes = state.scope_history(out);
        model.inputs = state.files.take_inputs();
        model.files = std::mem::take(&mut state.scripts);
        model.calls = std::mem::take(&mut out.calls);
        model
    }
}

/// Whether a compiler may read the file.
fn is_code(file: &str) -> bool {
    matches!(path::extension(file), Some("h" | "hh" | "hpp" | "hxx" | "def" | "inc"))
        || matches!(language_of(file), Some("C" | "CXX"))
}
