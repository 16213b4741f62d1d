//! Tells the reads that missed a value from the many that only share a name with one.

use cmedic_cmake::model::{CallId, How, Loss, ScopeKind};
use cmedic_cmake::truth;
use cmedic_tree::path;

use super::{Lost, fix};
use crate::blocks;
use crate::compare::Past;
use crate::effect::{About, Effect, Symptom};
use crate::error::Error;
use crate::finding::Severity;
use crate::snapshot::Snapshot;
use crate::story::{Story, is_old, shown};

/// A name that more directories set is a convention, which each follows for itself.
const SHARED_BY: u8 = 2;
/// The same for a name that is exported, since a tree may have a few stand-ins for it.
const EXPORTED_BY: u8 = 4;

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    /// The reader gave the value to its parent.
    ReadBack,
    /// A function that the reader's scope called kept the value, or a subdirectory kept its change.
    NotHandedUp,
    /// It was exported, but not far enough.
    OutOfReach,
    /// Another directory had the value.
    Elsewhere,
    /// Another directory had a variable of that name for its own use, so the read may just be a leftover.
    Namesake,
}

fn judge(lost: Lost, loss: &Loss) -> Result<Option<Fault>, Error> {
    let (story, value, read) = (lost.story, lost.value, &loss.read);
    let (model, history) = (story.model, &story.model.scopes);
    let Some(variable) = history.variables.get(&loss.variable) else { return Ok(None) };
    let seen = loss.instead.as_ref().map_or("", |instead| &instead.value);
    let decides_alike = read.is_test && truth::is_off(seen.as_bytes()) == truth::is_off(value.value.as_bytes());
    let source = story.snapshot.source(story.file(read.call))?;
    let offset = read.word.start as usize;
    if decides_alike || blocks::decided_by(&source, offset).is_some_and(|block| blocks::spells(block, &loss.variable)) {
        return Ok(None);
    }
    // The text that reads is the text that led to the value, and not some helper that it calls later.
    let frame = |call: CallId| (model[call].caller, story.file(call));
    let mut calls = std::iter::successors(Some(value.call), |&call| model[call].caller);
    let is_own_doing = calls.any(|call| frame(call) == frame(read.call));
    let common = lost.common_scope(read.scope);
    let is_local = |scope| story.directory(scope) == story.directory(common);
    let used = lost.is_used()?;

    Ok(if common == value.scope {
        (value.by == read.scope && is_own_doing).then_some(Fault::ReadBack)
    } else if lost.is_exported() || (value.how == How::Raised && !used && story.is_directory(value.scope)) {
        // A reader that has an earlier export, or a helper that has any value, is content with it.
        let is_served = loss.instead.as_ref().is_some_and(|it| it.how == How::Raised || read.found_at_times);
        (variable.directories <= EXPORTED_BY && !is_served).then_some(Fault::OutOfReach)
    } else if is_local(value.scope) && is_local(read.scope) {
        let is_wasted = !used && value.how != How::Raised;
        // A template may be written for a helper, and do without what that gives it.
        let is_optional = read.found_at_times || &*model[read.call].command == "configure_file";
        let is_awaited = is_own_doing && common == read.scope && (!used || !is_optional);
        // A function may use a name for itself that its caller sets only now and then.
        let is_callers = || used && blocks::spells(blocks::own_text(&source, offset), &loss.variable);
        ((is_wasted || is_awaited) && !is_callers()).then_some(Fault::NotHandedUp)
    } else if loss.instead.is_some() {
        (common == read.scope && value.how != How::Raised && !read.found_at_times).then_some(Fault::NotHandedUp)
    } else {
        let is_direct = story.is_directory(read.scope) && model[read.call].caller.is_none();
        let is_plain = history[value.scope].kind == ScopeKind::Directory && value.how != How::Raised;
        let is_setting = loss.variable.starts_with("CMAKE_") || (used && (variable.optional || read.is_test));
        let is_shared = !used || (variable.directories <= SHARED_BY && loss.variable.contains(char::is_uppercase));
        let is_missed = is_direct && is_plain && !is_setting && !blocks::spells(source.calls(), &loss.variable);
        is_missed.then_some(if is_shared { Fault::Elsewhere } else { Fault::Namesake })
    })
}

/// A read of a namesake is a fault if the change wrote it, or took away the `set` that used to feed it.
pub(super) fn confirm(past: &mut Past, after: &Snapshot, effect: &mut Effect) -> Result<bool, Error> {
    if !effect.is_tentative {
        return Ok(true);
    }
    let before = past.files();
    let outwards = std::iter::successors(Some(path::parent(&effect.location.path)), |it| {
        (!it.is_empty()).then(|| path::parent(it))
    });
    let sets = |snapshot: &Snapshot, directory: &str| {
        let script = snapshot.source(&path::child(directory, "CMakeLists.txt"))?;
        Ok::<_, Error>(blocks::spells(script.calls(), &effect.subject))
    };
    for directory in outwards {
        if sets(before, directory)? && !sets(after, directory)? {
            return Ok(true);
        }
    }
    Ok(!is_old(before, after, &effect.location)?)
}

pub(super) fn effect(story: Story, loss: &Loss) -> Result<Option<Effect>, Error> {
    let lost = Lost { story, variable: &loss.variable, value: &loss.lost };
    let Some(fault) = judge(lost, loss)? else { return Ok(None) };
    let (variable, read, holder) = (lost.variable, &loss.read, story.name(loss.lost.scope));
    let state = loss.instead.as_ref().map_or("is empty".to_owned(), |old| format!("is still {}", shown(&old.value)));
    let (reason, advice) = match fault {
        Fault::ReadBack => (format!("`PARENT_SCOPE` gave its new value only to {holder}"), "Set it in this scope too."),
        Fault::NotHandedUp => (format!("its new value died with {holder}"), "Hand it up with `PARENT_SCOPE`."),
        Fault::OutOfReach => {
            (format!("its value reaches {holder} and no further"), "Export it from the directory where it dies.")
        }
        Fault::Elsewhere | Fault::Namesake => {
            (format!("its value died with {holder}"), "Export it from that directory, or set it here.")
        }
    };
    let outermost = story.build.outermost(read.call);
    let written = story.at(outermost.span)?;
    let source = story.snapshot.source(&written.path)?;
    let first_word = source.call_at(written.start as usize).and_then(|call| call.words.first());
    let target =
        first_word.map(|word| word.unquoted()).filter(|name| story.model.find(name).is_some()).unwrap_or_default();
    let is_beside = |call: CallId| {
        story.model[call].caller == story.model[read.call].caller && story.file(call) == story.file(read.call)
    };
    let stops = story.model.errors.iter().filter_map(|error| error.call).any(is_beside);
    let gained = loss.instead.as_ref().and_then(|old| loss.lost.value.strip_prefix(&*old.value)?.strip_prefix(';'));
    let gained = shown(gained.unwrap_or(&loss.lost.value));
    let outcome = match (read.is_test, target) {
        _ if stops => "CMake stops for want of it".to_owned(),
        (true, _) => format!("With {}, this condition would go the other way", shown(&loss.lost.value)),
        (false, "") => format!("This command does not get {gained}"),
        (false, target) => format!("`{target}` does not get {gained}"),
    };

    let mut related = lost.life(read.scope)?;
    for (place, message) in story.callers(read.call)? {
        related.retain(|(other, _)| *other != place);
        related.push((place, format!("it is read {message}")));
    }
    related.extend(story.in_template(read.call, variable)?);
    let location = story.at(read.word)?;
    let mut explains = story.failures(&location, Some(read.call))?;
    explains.extend(
        ["undefined-variable", "leaked-variable"].map(|rule| Symptom::new(rule, About::Subject(variable.into()))),
    );
    explains
        .extend(["missing-link", "generated-header-race"].map(|rule| Symptom::new(rule, About::Target(target.into()))));
    let is_guess = matches!(fault, Fault::Elsewhere | Fault::Namesake) && lost.is_used()?;
    let mut proposals = match fault {
        Fault::ReadBack => fix::keeping(lost)?,
        Fault::Namesake if story.model.scopes.variables[variable].directories > SHARED_BY => Vec::new(),
        _ => fix::exports(lost, read.scope)?,
    };
    proposals.iter_mut().for_each(|proposal| proposal.safe &= !is_guess);
    let message = format!("`{variable}` {state} here, because {reason}");
    Ok(Some(Effect {
        cause: lost.cause()?,
        // A helper misses a value once for all its callers, and which of them comes first is chance.
        detail: story.file(read.call).to_owned(),
        rank: 1 + u32::from(!read.is_test),
        help: format!("{outcome}. {advice}"),
        chains: lost.chains(read.scope, "reads it")?,
        at_most: is_guess.then_some(Severity::Warning),
        is_tentative: fault == Fault::Namesake,
        proposals,
        related,
        explains,
        ..Effect::new("", variable, story.build.name(), location, message)
    }))
}
