//! Reads that a change leaves behind when it renames or removes a variable.

use super::names::Names;
use super::respelling;
use crate::compare::Past;
use crate::effect::Effect;
use crate::error::Error;
use crate::snapshot::Snapshot;
use crate::source::is_cmake_file;
use crate::story::is_old;

/// A name that nothing sets looks like a user's setting, unless the base shows that the tree used to set it.
pub(super) fn confirm(past: &mut Past, after: &Snapshot, effect: &mut Effect) -> Result<bool, Error> {
    let is_dropped = past.gains(after, &effect.subject, is_cmake_file)?.iter().any(|&gain| gain < 0);
    Ok((is_dropped && retell(&past.builds(), after, effect)?) || !effect.is_tentative)
}

/// Makes the effect tell of the change, if that took the definition away.
fn retell(before: &Snapshot, after: &Snapshot, effect: &mut Effect) -> Result<bool, Error> {
    let (old, new, name) = (Names::of(before), Names::of(after), effect.subject.clone());
    let definition = old.defined.get(&*name).filter(|(_, variable)| variable.read);
    let Some(file) = definition.and_then(|(story, variable)| Some(story.model.path(variable.set_at?))) else {
        return Ok(false);
    };
    let count = |snapshot: &Snapshot| Ok::<_, Error>(snapshot.source(file)?.mentions(&name).count());
    // The definition may just not have run, as when evaluation stops early.
    let is_still_set = count(after)? >= count(before)?;
    let mut places = Vec::new();
    for place in new.undefined.get(&*name).map(|uses| uses.locations()).transpose()?.unwrap_or_default() {
        // A read that the change itself wrote knows of the change, as one that warns of an old name does.
        places.extend(is_old(before, after, &place)?.then_some(place));
    }
    if is_still_set || places.is_empty() {
        return Ok(false);
    }

    let is_successor = |other: &&str| {
        let (story, variable) = new.defined[other];
        !old.defined.contains_key(other) && variable.set_at.is_some_and(|set| story.model.path(set) == file)
    };
    let successor =
        new.defined.keys().copied().filter(is_successor).min_by_key(|other| strsim::osa_distance(&name, other));
    effect.location = places[0].clone();
    effect.suspects.clear();
    effect.proposals.clear();
    effect.message = format!("`{name}` is empty here, since this change no longer sets it in `{file}`");
    effect.help = "Set it again, or stop reading it.".to_owned();
    effect.related = places[1..].iter().map(|place| (place.clone(), "and here".to_owned())).collect();
    effect.explains = new.symptoms(&places)?;
    if let Some((successor, (story, variable))) = successor.and_then(|name| new.defined.get_key_value(name)) {
        effect.help = format!("Is it now `{successor}`?");
        let set = variable.set_at.map(|set| story.at(set)).transpose()?;
        effect.related.extend(set.map(|set| (set, format!("`{successor}` is new here"))));
        effect.proposals = vec![respelling(after, &places, &name, successor)?];
    }
    Ok(true)
}
