//! Finds the directory that makes up its own value for one that another directory exports.

use std::collections::BTreeMap;

use cmedic_cmake::model::{How, StandIn};

use super::{Lost, fix};
use crate::effect::{Effect, Proposal};
use crate::error::Error;
use crate::patch::Edit;
use crate::snapshot::Snapshot;
use crate::story::{Story, shown};

pub(super) fn effects(snapshot: &Snapshot) -> Result<Vec<Effect>, Error> {
    let mut by_place: BTreeMap<_, Vec<(Lost, &StandIn)>> = BTreeMap::new();
    for story in Story::all(snapshot) {
        for pair in &story.model.scopes.stand_ins {
            let lost = Lost { story, variable: &pair.variable, value: &pair.lost };
            let call = &story.model[pair.stand_in.call];
            if &*call.command == "set" && (lost.is_exported() || pair.lost.how == How::Cached || !pair.lost.used) {
                by_place.entry((lost.variable, story.place(pair.stand_in.call))).or_default().push((lost, pair));
            }
        }
    }
    let mut effects = Vec::new();
    for pairs in by_place.values() {
        let agrees = |pair: &StandIn| tool_name(&pair.lost.value) == tool_name(&pair.stand_in.value);
        let Some((right, guess)) = pairs.iter().find(|(_, pair)| agrees(pair)) else { continue };
        // One that changes with the configuration is that directory's own choice, and no copy of the other's value.
        let is_wrong = |pair: &StandIn| !agrees(pair) && pair.stand_in.value == guess.stand_in.value;
        for (lost, pair) in pairs.iter().filter(|(_, pair)| is_wrong(pair)) {
            effects.push(effect(*lost, pair, right.story.build.name())?);
        }
    }
    Ok(effects)
}

/// A custom command takes an executable's name for its file.
fn tool_name(value: &str) -> &str {
    value.strip_prefix("$<TARGET_FILE:").and_then(|rest| rest.strip_suffix('>')).unwrap_or(value)
}

fn effect(lost: Lost, pair: &StandIn, right_in: &str) -> Result<Effect, Error> {
    let (story, variable, scope) = (lost.story, lost.variable, pair.stand_in.scope);
    let location = story.call(pair.stand_in.call)?;
    let (theirs, ours, configuration) = (shown(&pair.lost.value), shown(&pair.stand_in.value), story.build.name());
    let (message, advice, mut proposals) = match pair.lost.how {
        How::Cached => (
            format!("this overrides `{variable}`, which is exported already, with a value that is not always right"),
            "Delete it.",
            vec![Proposal { title: "use the exported value".into(), safe: true, ..Proposal::default() }],
        ),
        _ => (
            format!("this stands in for `{variable}`, whose real value died with {}", story.name(pair.lost.scope)),
            "Export the real value, and delete this.",
            fix::exports(lost, scope)?,
        ),
    };
    for proposal in &mut proposals {
        proposal.title += " and delete the stand-in";
        proposal.edits.push(Edit::remove_call(&location));
    }
    Ok(Effect {
        cause: lost.cause()?,
        detail: format!("stand-in\n{}", location.path),
        help: format!("{ours} is right in {right_in}, but in {configuration} the value is {theirs}. {advice}"),
        related: lost.life(scope)?,
        chains: if pair.lost.how == How::Cached { Vec::new() } else { lost.chains(scope, "sets a stand-in")? },
        explains: story.symptoms("non-native-tool", pair.stand_in.call).collect(),
        proposals,
        ..Effect::new("", variable, configuration, location, message)
    })
}
