//! Reads that a change leaves behind when it renames or removes a variable.

use std::collections::BTreeSet;

use super::names::{Names, set_in};
use super::{is_switch, respelling};
use crate::compare::Past;
use crate::effect::Effect;
use crate::error::Error;
use crate::finding::Location;
use crate::snapshot::Snapshot;
use crate::source::is_cmake_file;
use crate::story::is_old;

/// The file that used to set a variable, and the names that are newly set there.
struct Departure {
    file: String,
    arrivals: Vec<(String, Location)>,
}

/// A name that nothing sets looks like a user's setting, unless the base shows that the tree used to set it.
pub(super) fn confirm(past: &mut Past, after: &Snapshot, effect: &mut Effect) -> Result<bool, Error> {
    if past.gains(after, &effect.subject, is_cmake_file)?.iter().all(|&gain| gain >= 0) {
        return Ok(!effect.is_tentative);
    }
    let (new, name) = (Names::of(after), &effect.subject);
    let departure = match as_run(&past.builds(), &new, name)? {
        None => as_written(past, &new, name)?,
        departure => departure,
    };
    let is_retold = departure.map(|departure| retell(past.files(), &new, departure, effect)).transpose()?;
    Ok(is_retold == Some(true) || !effect.is_tentative)
}

fn as_run(before: &Snapshot, new: &Names, name: &str) -> Result<Option<Departure>, Error> {
    let old = Names::of(before);
    let definition = old.defined.get(name).filter(|(_, variable)| variable.read);
    let Some(file) = definition.and_then(|(story, variable)| Some(story.model.path(variable.set_at?))) else {
        return Ok(None);
    };
    // The definition may just not have run, as when evaluation stops early.
    if new.snapshot.source(file)?.mentions(name).count() >= before.source(file)?.mentions(name).count() {
        return Ok(None);
    }
    let mut arrivals = Vec::new();
    for (other, (story, variable)) in new.defined.iter().filter(|(other, _)| !old.defined.contains_key(*other)) {
        let set = variable.set_at.filter(|&set| story.model.path(set) == file);
        arrivals.extend(set.map(|set| story.at(set)).transpose()?.map(|set| ((*other).to_owned(), set)));
    }
    Ok(Some(Departure { file: file.to_owned(), arrivals }))
}

/// For a variable that only a branch which no configuration takes used to set.
fn as_written(past: &Past, new: &Names, name: &str) -> Result<Option<Departure>, Error> {
    let was_run = |file: &&String| new.stories.iter().any(|story| story.model.files.iter().any(|it| **it == ***file));
    let is_unset = new.undefined.get(name).is_some_and(|uses| !uses.is_spelt);
    for file in past.changed.iter().filter(|file| is_unset && is_cmake_file(file)).filter(was_run) {
        let (before, after) = (past.files().source(file)?, new.snapshot.source(file)?);
        let old: BTreeSet<&str> = set_in(&before).collect();
        if old.contains(name) {
            let arrivals = set_in(&after).filter(|other| !old.contains(other)).filter_map(|other| {
                let at = after.mentions(other).find(|&at| after.call_at(at).is_some())?;
                Some((other.to_owned(), after.locate(at..at + other.len())))
            });
            return Ok(Some(Departure { file: file.clone(), arrivals: arrivals.collect() }));
        }
    }
    Ok(None)
}

/// Makes the effect tell of the change, unless that leaves no read behind.
fn retell(before: &Snapshot, new: &Names, departure: Departure, effect: &mut Effect) -> Result<bool, Error> {
    let (after, name, Departure { file, arrivals }) = (new.snapshot, effect.subject.clone(), departure);
    let mut places = Vec::new();
    for place in new.undefined.get(&*name).map(|uses| uses.locations(&name)).transpose()?.unwrap_or_default() {
        // A read that the change itself wrote knows of the change, as one that warns of an old name does.
        places.extend(is_old(before, after, &place)?.then_some(place));
    }
    if places.is_empty() {
        return Ok(false);
    }

    effect.location = places[0].clone();
    effect.suspects.clear();
    effect.proposals.clear();
    effect.message = format!("`{name}` is empty here, since this change no longer sets it in `{file}`");
    effect.help = "Set it again, or stop reading it.".to_owned();
    effect.related = places[1..].iter().map(|place| (place.clone(), "and here".to_owned())).collect();
    effect.explains = new.symptoms(&places)?;
    if let Some((successor, set)) = arrivals.into_iter().min_by_key(|(other, _)| strsim::osa_distance(&name, other)) {
        effect.help = format!("Is it now `{successor}`?");
        effect.related.push((set, format!("`{successor}` is new here")));
        if !places.iter().try_fold(false, |any, place| is_switch(after, place).map(|it| any || it))? {
            effect.proposals = vec![respelling(after, &places, &name, &successor)?];
        }
    }
    Ok(true)
}
