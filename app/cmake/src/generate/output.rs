//! The evaluator's values, paths and sites in the model's own terms, with equal ones shared.

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::evaluator::Evaluator;
use crate::language::names::Name;
use crate::language::{FrameKind, Site};
use crate::limits;
use crate::model::{Call, CallId, Span, Text, Word};
use crate::project::Directory;
use crate::text::{Value, path};

#[derive(Default)]
pub struct Output {
    pub calls: Vec<Call>,
    call_ids: FxHashMap<Site, CallId>,
    texts: FxHashSet<Text>,
    paths: FxHashMap<Value, Text>,
    /// The texts that are asked for most, each by its index, which spares hashing them.
    names: Vec<Option<Text>>,
    target_names: Vec<Option<Text>>,
    directories: Vec<Option<[Text; 2]>>,
}

impl Output {
    /// Growing a table of texts means hashing each again.
    pub fn for_targets(count: usize) -> Self {
        Self { texts: FxHashSet::with_capacity_and_hasher(count * 8, FxBuildHasher), ..Self::default() }
    }

    pub fn text(&mut self, bytes: &[u8]) -> Text {
        match std::str::from_utf8(bytes) {
            Ok(text) => self.shared(text),
            Err(_) => self.shared(&String::from_utf8_lossy(bytes)),
        }
    }

    fn shared(&mut self, text: &str) -> Text {
        limits::hold(size_of::<Text>());
        limits::spend(limits::ELEMENT_WORK + text.len() as u64);
        self.texts.get(text).cloned().unwrap_or_else(|| {
            limits::hold(text.len() + 48);
            let text = Text::from(text);
            self.texts.insert(text.clone());
            text
        })
    }

    pub fn name(&mut self, state: &Evaluator, name: Name) -> Text {
        self.remembered(|out| &mut out.names, name.index(), |out| out.text(state.names.bytes(name)))
    }

    pub fn target_name(&mut self, state: &Evaluator, id: usize) -> Text {
        self.remembered(|out| &mut out.target_names, id, |out| out.text(&state.project.targets[id].name))
    }

    /// Its source and binary paths.
    pub fn directory(&mut self, state: &Evaluator, id: usize) -> [Text; 2] {
        let Directory { source, binary, .. } = &state.project.directories[id];
        self.remembered(|out| &mut out.directories, id, |out| [out.path(source), out.path(binary)])
    }

    #[inline]
    fn remembered<T: Clone>(
        &mut self,
        table: impl Fn(&mut Self) -> &mut Vec<Option<T>>,
        index: usize,
        make: impl FnOnce(&mut Self) -> T,
    ) -> T {
        limits::hold(size_of::<T>());
        table(self).get(index).cloned().flatten().unwrap_or_else(|| {
            let (made, table) = (make(self), table(self));
            table.resize(table.len().max(index + 1), None);
            table[index].insert(made).clone()
        })
    }

    /// The model's name for a resolved path.
    pub fn path(&mut self, resolved: &str) -> Text {
        self.shared(path::in_tree(resolved).unwrap_or(resolved))
    }

    pub fn resolved(&mut self, base: &str, given: &Value) -> Text {
        limits::hold(size_of::<Text>());
        self.paths.get(given).cloned().unwrap_or_else(|| {
            let text = self.path(&path::resolved(base, &given.text()));
            if given.starts_with(b"/") {
                self.paths.insert(given.clone(), text.clone());
            }
            text
        })
    }

    pub fn word(&mut self, state: &Evaluator, value: &Value) -> Word {
        limits::hold(size_of::<Word>());
        Word { text: self.text(value), span: state.places.span(value.origin()) }
    }

    pub fn call(&mut self, state: &Evaluator, site: Site) -> CallId {
        if let Some(&id) = self.call_ids.get(&site) {
            return id;
        }
        let mut frame = &state.frames[site.frame as usize];
        while frame.kind == FrameKind::Block {
            frame = &state.frames[frame.site.frame as usize];
        }
        let is_outermost =
            matches!(frame.kind, FrameKind::Directory(_)) || state.places.span(frame.site.place).is_none();
        let caller = (!is_outermost).then(|| self.call(state, frame.site));
        // Only what the settings did, before any script ran, has no place.
        let span = state.places.span(site.place).unwrap_or(Span { file: 0, start: 0, end: 0, line: 1 });
        let command = self.name(state, state.places.command(site.place));
        let id = CallId(self.calls.len() as u32);
        self.calls.push(Call { command, span, caller });
        self.call_ids.insert(site, id);
        id
    }
}

/// Keeps the first of equal texts, which [`Output`] has made the same allocation.
pub fn deduplicate(texts: &mut Vec<Text>) {
    let mut seen = FxHashSet::with_capacity_and_hasher(texts.len(), FxBuildHasher);
    texts.retain(|text| seen.insert(text.as_ptr()));
}
