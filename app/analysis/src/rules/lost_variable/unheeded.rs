//! Finds the values that were meant for CMake itself, and died before it read them.

use super::{Lost, fix};
use crate::effect::{Effect, Proposal};
use crate::error::Error;
use crate::finding::Severity;
use crate::source::Call;
use crate::{blocks, builtin};

pub(super) fn effect(lost: Lost) -> Result<Option<Effect>, Error> {
    let (story, variable, scope) = (lost.story, lost.variable, &lost.story.model.scopes[lost.value.scope]);
    let (Some(parent), Some(arrival)) = (scope.parent, fix::arrival(lost)) else { return Ok(None) };
    let location = story.call(arrival)?;
    let source = story.snapshot.source(&location.path)?;
    let text = blocks::own_text(&source, location.start as usize);
    let holds_flags = builtin::holds_flags(variable);
    // Any branch counts, since one that was not taken may read the value or hand it up.
    let may_heed = |call: &&Call| {
        let shares = call.words.iter().any(|word| matches!(&*word.text, "PARENT_SCOPE" | "PROPAGATE" | "CACHE"));
        let reads = source.mentions(variable).any(|at| call.span.contains(&at))
            && (shares || !blocks::spells([*call], variable));
        reads || if holds_flags { may_use_flags(call) } else { !blocks::is_inert(call) }
    };
    let is_known = holds_flags || builtin::variables().any(|known| known == variable);
    let mut later = text.iter().filter(|call| call.span.start > location.start as usize);
    let is_in_loop =
        blocks::around(&source, location.start as usize, |name| matches!(name, "foreach" | "while")).is_some();
    if !is_known || later.any(may_heed) || (is_in_loop && text.iter().any(may_heed)) {
        return Ok(None);
    }
    let outcome = match holds_flags {
        true => "Flags are read when a directory ends, so no target gets these, not even one that is declared here.",
        false => "The build is as if it had not been set.",
    };
    let mut related = lost.life(parent)?;
    related.retain(|(place, _)| *place != location);
    let up = fix::exports(lost, parent)?.into_iter().take(1);
    let message =
        format!("CMake never sees this value of `{variable}`, because it dies with {}", story.name(lost.value.scope));
    Ok(Some(Effect {
        cause: lost.cause()?,
        detail: format!("unheeded\n{}", location.path),
        rank: 3,
        help: format!("{outcome} Hand it up with `PARENT_SCOPE`."),
        at_most: Some(Severity::Warning),
        // The model cannot show that the code builds with what now takes effect.
        proposals: up.map(|proposal| Proposal { safe: false, ..proposal }).collect(),
        related,
        ..Effect::new("", variable, story.build.name(), location, message)
    }))
}

/// Whether a command, by its name, may run the compiler or enter a directory.
fn may_use_flags(call: &Call) -> bool {
    let is_sign =
        |part| matches!(part, "check" | "try" | "find" | "subdirectory" | "project" | "language" | "fetchcontent");
    call.name == "include" || call.name.split('_').any(is_sign)
}
