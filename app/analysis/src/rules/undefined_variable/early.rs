//! Reads that come before the definition.

use cmedic_cmake::model::EarlyRead;
use cmedic_cmake::truth;

use crate::blocks;
use crate::effect::{About, Effect, Proposal, Symptom};
use crate::error::Error;
use crate::finding::Location;
use crate::patch::Edit;
use crate::story::{Story, shown};

pub(super) fn effect(story: Story, early: &EarlyRead) -> Result<Option<Effect>, Error> {
    let (variable, read, value) = (&*early.variable, &early.read, &early.later.value);
    let matters = if read.is_test { truth::is_on(value.as_bytes()) } else { !truth::is_off(value.as_bytes()) };
    // Where CMake stops, it may not come to the call in which a helper finds its value.
    let is_cut_short = story.model.halted && story.model[read.call].caller.is_some();
    if !matters || read.extends || read.call == early.later.call {
        return Ok(None);
    } else if let Some(effect) = after_its_helper(story, early)? {
        return Ok(Some(effect));
    } else if read.found_at_times || is_cut_short {
        return Ok(None);
    }
    // In a subdirectory, a helper may be reading a setting that the parent goes on to choose for itself.
    let is_below = !early.is_cached && read.scope != early.later.scope;
    let is_shared = story.model.scopes.variables.get(variable).is_some_and(|it| it.directories > 1);
    if is_below && (is_shared || story.model[read.call].caller.is_some()) {
        return Ok(None);
    }
    let (location, defined) = (story.at(read.word)?, story.call(early.later.call)?);
    let source = story.snapshot.source(&location.path)?;
    let offset = location.start as usize;
    let command = source.call_at(offset);
    // Keeping a value to put it back later, or showing it, is no use of it.
    let only_copies = command.is_some_and(|call| {
        call.name == "set" && call.words.len() == 2 && call.words[1].unquoted() == format!("${{{variable}}}")
    });
    let is_saved = only_copies && !early.is_cached && !story.is_directory(read.scope);
    // In a loop, the value is for the next round.
    let is_loop = |name: &str| matches!(name, "foreach" | "while");
    let is_carried = blocks::around(&source, offset, is_loop).is_some_and(|block| blocks::spells(block, variable));
    // A branch that was not taken may have set it in time.
    let earlier = blocks::own_text(&source, offset).into_iter().take_while(|call| call.span.end <= offset);
    if is_saved || is_carried || blocks::spells(earlier, variable) || blocks::gives_default(&source, offset, variable) {
        return Ok(None);
    }
    let help = match early.is_cached {
        true => "The first run of CMake sees nothing here and later runs see the value, so a fresh build differs.",
        false => "The value comes too late for this command.",
    };
    let mut related = story.told(early.later.call, format!("it is set to {} only here", shown(value)))?;
    related.extend(story.callers(read.call)?.into_iter().map(|(place, call)| (place, format!("it is read {call}"))));
    related.extend(story.in_template(read.call, variable)?);
    let message = format!("`{variable}` is read here before it is set");
    Ok(Some(Effect {
        detail: format!("early\n{}", location.path),
        help: format!("{help} Set it first."),
        explains: story.failures(&location, Some(read.call))?,
        proposals: moving(story, &defined, &location)?.into_iter().collect(),
        related,
        ..Effect::new("", variable, story.build.name(), location, message)
    }))
}

/// A helper may well find no value, but not one that its caller goes on to set when nothing is left to read it.
fn after_its_helper(story: Story, early: &EarlyRead) -> Result<Option<Effect>, Error> {
    let (model, variable, set) = (story.model, &*early.variable, early.later.call);
    let helper = model.stack(early.read.call).skip(1).last().filter(|call| call.span.file == model[set].span.file);
    let is_own =
        !early.is_cached && model[set].caller.is_none() && story.directory(early.read.scope) == early.later.scope;
    let Some(helper) = helper.filter(|call| is_own && &*call.command != "include") else { return Ok(None) };
    let (called, defined) = (story.at(helper.span)?, story.call(set)?);
    let source = story.snapshot.source(&defined.path)?;
    let mut rest = source.calls().iter().filter(|call| call.span.start >= defined.end as usize);
    let is_last =
        rest.all(|call| blocks::is_inert(call) || call.name.starts_with("target_") || call.name == "add_dependencies");
    let is_in_loop = blocks::around(&source, defined.start as usize, |name| name != "if").is_some();
    if !is_last || is_in_loop || source.mentions(variable).filter(|&at| source.call_at(at).is_some()).count() > 1 {
        return Ok(None);
    }
    let target = source.call_at(called.start as usize).and_then(|call| call.words.first());
    let message = format!("`{variable}` is set too late: `{}` has read it already", helper.command);
    Ok(Some(Effect {
        detail: format!("late\n{}", defined.path),
        help: "Nothing gets this value. Set it before the call.".to_owned(),
        explains: Vec::from_iter(target.map(|it| Symptom::new("missing-link", About::Target(it.text.clone())))),
        proposals: moving(story, &defined, &called)?.into_iter().collect(),
        related: vec![
            (called, "it is empty in this call".to_owned()),
            (story.at(early.read.word)?, "which reads it here".to_owned()),
        ],
        ..Effect::new("", variable, story.build.name(), defined, message)
    }))
}

/// Moves a definition that depends on nothing to just above the statement that reads it.
fn moving(story: Story, defined: &Location, read: &Location) -> Result<Option<Proposal>, Error> {
    let (source, text) = (story.snapshot.source(&read.path)?, story.snapshot.text_at(defined)?);
    let is_free = defined.path == read.path
        && !text.contains("${")
        && blocks::statement(&source, defined.start as usize)
            .is_some_and(|call| call.span.start == defined.start as usize);
    Ok(blocks::statement(&source, read.start as usize).filter(|_| is_free).map(|statement| {
        let (start, gap) = (statement.span.start, if text.contains('\n') { "\n\n" } else { "\n" });
        let moved = Edit::splice(&read.path, start..start, format!("{text}{gap}{}", source.indentation(start)));
        let edits = vec![moved, Edit::remove_call(defined)];
        Proposal { title: "move the definition up".into(), edits, ..Proposal::default() }
    }))
}
