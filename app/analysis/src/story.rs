//! Puts what happened in one build's scripts into words and places.

use cmedic_cmake::Model;
use cmedic_cmake::model::{CallId, ScopeId, ScopeKind, Span};

use crate::blocks;
use crate::effect::{About, Symptom};
use crate::error::Error;
use crate::finding::{Chain, ChainKind, Location, Step};
use crate::snapshot::{Build, Snapshot};

/// The most calls of one stack that a finding lists.
const SHOWN_CALLS: usize = 8;

#[derive(Clone, Copy)]
pub struct Story<'a> {
    pub snapshot: &'a Snapshot,
    pub build: &'a Build,
    pub model: &'a Model,
}

impl<'a> Story<'a> {
    pub fn new(snapshot: &'a Snapshot, build: &'a Build) -> Self {
        Self { snapshot, build, model: &build.model }
    }

    /// One for each configuration, also those in which CMake would stop.
    pub fn all(snapshot: &'a Snapshot) -> impl Iterator<Item = Self> + Clone {
        snapshot.builds.iter().map(move |build| Self::new(snapshot, build))
    }

    pub fn at(self, span: Span) -> Result<Location, Error> {
        self.snapshot.locate(self.model, span)
    }

    pub fn call(self, call: CallId) -> Result<Location, Error> {
        self.at(self.model[call].span)
    }

    /// The file that holds a command.
    pub fn file(self, call: CallId) -> &'a str {
        self.model.path(self.model[call].span)
    }

    /// Names a command's place in a way that is equal in every configuration.
    pub fn place(self, call: CallId) -> (&'a str, u32) {
        (self.file(call), self.model[call].span.start)
    }

    /// The calls that led to `call`, innermost first.
    pub fn callers(self, call: CallId) -> Result<Vec<(Location, String)>, Error> {
        let callers = self.model.stack(call).skip(1);
        // The outermost call is the one that a reader knows, so it is the middle of a long stack that is left out.
        let last = self.model.stack(call).skip(SHOWN_CALLS).last();
        let caller = |call: &cmedic_cmake::model::Call| {
            let message = match &*call.command {
                "include" => "in the file that is included here".to_owned(),
                command => format!("in this call of `{command}`"),
            };
            Ok((self.at(call.span)?, message))
        };
        callers.take(SHOWN_CALLS - 1).chain(last).map(caller).collect()
    }

    /// A related location at `call`, then the calls that led to it.
    pub fn told(self, call: CallId, message: String) -> Result<Vec<(Location, String)>, Error> {
        Ok([(self.call(call)?, message)].into_iter().chain(self.callers(call)?).collect())
    }

    /// Where the template lacks a variable, if `call` fills one in.
    pub fn in_template(self, call: CallId, variable: &str) -> Result<Option<(Location, String)>, Error> {
        let mut blanks = self.model.scopes.blanks.iter().filter(|_| &*self.model[call].command == "configure_file");
        let Some(blank) = blanks.find(|blank| &*blank.variable == variable) else { return Ok(None) };
        let place = self.snapshot.source(&blank.template)?.placeholders(variable).into_iter().next();
        Ok(place.map(|place| (place, "the template reads it here".to_owned())))
    }

    /// The findings of `rule` that involve `call` or any call that led to it.
    pub fn symptoms(self, rule: &'a str, call: CallId) -> impl Iterator<Item = Symptom> {
        let line = move |span: Span| About::Line(self.model.path(span).to_owned(), span.line);
        self.model.stack(call).map(move |call| Symptom::new(rule, line(call.span)))
    }

    /// The failures that may come of a wrong value at `read`: those of its command, of the calls that led to it, and of
    /// the block that it is the condition of.
    pub fn failures(self, read: &Location, call: Option<CallId>) -> Result<Vec<Symptom>, Error> {
        const RULE: &str = "configure-error";
        let source = self.snapshot.source(&read.path)?;
        let block = blocks::decided_by(&source, read.start as usize).unwrap_or_default();
        let commands = block.iter().filter(|call| call.name == "message").chain(source.call_at(read.start as usize));
        let lines = commands.map(|call| About::Line(read.path.clone(), source.line_of(call.span.start)));
        Ok(lines
            .map(|line| Symptom::new(RULE, line))
            .chain(call.into_iter().flat_map(|call| self.symptoms(RULE, call)))
            .collect())
    }

    pub fn is_directory(self, scope: ScopeId) -> bool {
        self.model.scopes[scope].kind == ScopeKind::Directory
    }

    /// The directory that a scope is, or is in.
    pub fn directory(self, scope: ScopeId) -> ScopeId {
        self.model.scopes.chain(scope).find(|&scope| self.is_directory(scope)).unwrap_or(scope)
    }

    /// Whether `inner` is `outer`, or lies in it.
    pub fn encloses(self, outer: ScopeId, inner: ScopeId) -> bool {
        self.model.scopes.chain(inner).any(|scope| scope == outer)
    }

    /// `mlir/`, `add_tablegen()` or `block()`.
    pub fn label(self, scope: ScopeId) -> String {
        let scope = &self.model.scopes[scope];
        match scope.kind {
            ScopeKind::Directory if scope.name.is_empty() => "./".to_owned(),
            ScopeKind::Directory => format!("{}/", scope.name),
            ScopeKind::Function | ScopeKind::Block => format!("{}()", scope.name),
        }
    }

    /// A scope as a sentence names it.
    pub fn name(self, scope: ScopeId) -> String {
        let scope = &self.model.scopes[scope];
        match scope.kind {
            ScopeKind::Directory if scope.name.is_empty() => "the top directory".to_owned(),
            ScopeKind::Directory => format!("the directory `{}`", scope.name),
            ScopeKind::Function => format!("the function `{}`", scope.name),
            ScopeKind::Block => "a `block`".to_owned(),
        }
    }

    /// The scopes from `outermost` to `innermost`, each with what `note` says of it.
    pub fn chain(
        self,
        title: &str,
        (outermost, innermost): (ScopeId, ScopeId),
        note: impl Fn(ScopeId) -> Option<String>,
    ) -> Result<Chain, Error> {
        let mut steps = Vec::new();
        for scope in self.model.scopes.chain(innermost) {
            let location = self.model.scopes[scope].opened.map(|call| self.call(call)).transpose()?;
            steps.push(Step { name: self.label(scope), note: note(scope).unwrap_or_default(), location });
            if scope == outermost {
                break;
            }
        }
        steps.reverse();
        Ok(Chain { kind: ChainKind::Scopes, title: title.to_owned(), steps })
    }
}

/// A value for a message: in backticks, on one line, short, and with paths as a user would write them.
pub fn shown(value: &str) -> String {
    const SHOWN_BYTES: usize = 80;
    let value = plain_paths(value).replace(['`', '\n'], " ");
    match value.floor_char_boundary(SHOWN_BYTES) {
        0 => "an empty string".to_owned(),
        end if end < value.len() => format!("`{}...`", &value[..end]),
        _ => format!("`{value}`"),
    }
}

/// Text with the evaluator's made-up directories named for what they are.
pub fn plain_paths(text: &str) -> String {
    text.replace(cmedic_cmake::BUILD_ROOT, "<build>").replace(cmedic_cmake::SOURCE_ROOT, "<source>")
}

/// Whether the base has the line of a place in the head.
pub fn is_old(before: &Snapshot, after: &Snapshot, place: &Location) -> Result<bool, Error> {
    let (old, new) = (before.source(&place.path)?, after.source(&place.path)?);
    Ok(memchr::memmem::find(old.text(), new.text()[new.line(place.line)].trim_ascii()).is_some())
}
