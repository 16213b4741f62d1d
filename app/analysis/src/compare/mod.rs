//! Which effects of one tree another lacks, given that not every configuration of either can be trusted.

mod renames;

use std::sync::Arc;

use rustc_hash::FxHashSet;

use self::renames::Renames;
use crate::effect::{Effect, Key};
use crate::error::Error;
use crate::report::State;
use crate::rules::{Family, Rule};
use crate::snapshot::Snapshot;
use crate::survey::Survey;

/// The base of a change, as a rule sees it when it confirms an effect.
pub(crate) struct Past<'a> {
    survey: &'a mut Survey,
    /// The files in which the head differs.
    pub changed: &'a [String],
}

impl Past<'_> {
    /// Enough for reading files.
    pub fn files(&self) -> &Snapshot {
        self.survey.files()
    }

    /// Loads or evaluates every configuration, so ask only once the files leave a doubt.
    pub fn builds(&mut self) -> Arc<Snapshot> {
        self.survey.snapshot(Family::Graph)
    }

    /// For each changed file of a kind, how many more times the head spells a name than the base did.
    pub fn gains(&self, head: &Snapshot, name: &str, is_of_kind: fn(&str) -> bool) -> Result<Vec<isize>, Error> {
        let count = |side: &Snapshot, file: &str| match side.source(file) {
            // A file of that size is data, and nobody's source.
            Err(Error::Tree(cmedic_tree::Error::FileTooLarge { .. })) => Ok(0),
            source => source.map(|source| source.mentions(name).count() as isize),
        };
        let files = self.changed.iter().filter(|file| is_of_kind(file));
        files.map(|file| Ok(count(head, file)? - count(self.files(), file)?)).collect()
    }
}

/// The effects of a rule that a change answers for.
pub(crate) fn news(
    rule: &Rule,
    before: &mut Survey,
    after: &mut Survey,
    changed: &[String],
) -> Result<Vec<Effect>, Error> {
    let new = unmatched(rule, &after.check(rule)?.effects, before, changed)?;
    if new.is_empty() {
        return Ok(new);
    }
    let old = before.check(rule)?;
    let renames = Renames::of(rule, &old.effects, before, after);
    let moved: FxHashSet<Key> = old.effects.iter().flat_map(|effect| renames.keys(effect)).collect();
    let (head, mut past, mut kept) = (after.snapshot(rule.family), Past { survey: before, changed }, Vec::new());
    for mut effect in new.iter().filter_map(|effect| narrowed(effect, |key| !moved.contains(key))) {
        if (rule.confirm)(&mut past, &head, &mut effect)? {
            kept.push(effect);
        }
    }
    Ok(kept)
}

/// As [`unmatched`], for an experiment. That heeds no tentative effect, so those alone do not have `before` checked.
pub(crate) fn new_effects(
    rule: &Rule,
    effects: &[Effect],
    before: &mut Survey,
    changed: &[String],
) -> Result<Vec<Effect>, Error> {
    if effects.iter().all(|effect| effect.is_tentative) {
        return Ok(Vec::new());
    }
    unmatched(rule, effects, before, changed)
}

/// The `effects` that `before` does not have, each narrowed to the configurations in which it is new.
///
/// Where `before` was cut short, its silence proves nothing. There an effect is new only if `before` has it in no
/// configuration, and it involves one of the `changed` files, which are sorted.
fn unmatched(rule: &Rule, effects: &[Effect], before: &mut Survey, changed: &[String]) -> Result<Vec<Effect>, Error> {
    if effects.is_empty() {
        return Ok(Vec::new());
    }
    let old = before.check(rule)?;
    let exact: FxHashSet<Key> = old.effects.iter().flat_map(Effect::keys).collect();
    let outcomes = if rule.family == Family::Files { Default::default() } else { before.outcomes()? };
    let mut new = Vec::new();
    for effect in effects {
        let is_new = |key: &Key| {
            let (target, subject, detail, name) = *key;
            let elsewhere =
                || outcomes.iter().any(|other| exact.contains(&(target, subject, detail, &other.summary.name)));
            let touched = || effect.places().any(|place| changed.binary_search(&place.path).is_ok());
            !exact.contains(key)
                && match outcomes.iter().find(|outcome| outcome.summary.name == name) {
                    Some(outcome) if outcome.sound => true,
                    Some(_) => !elsewhere() && (touched() || effect.subject.is_empty()),
                    None => !elsewhere(),
                }
        };
        new.extend(narrowed(effect, is_new));
    }
    Ok(new)
}

/// The `effects` that `other` is not known to have, even if that is only because it was cut short.
pub(crate) fn absent_from(rule: &Rule, effects: &[Effect], other: &mut Survey) -> Result<Vec<Effect>, Error> {
    if effects.iter().all(|effect| effect.is_tentative) {
        return Ok(Vec::new());
    }
    let theirs = other.check(rule)?;
    let theirs: FxHashSet<Key> = theirs.effects.iter().flat_map(Effect::keys).collect();
    Ok(effects.iter().filter_map(|effect| narrowed(effect, |key| !theirs.contains(key))).collect())
}

/// The causes of `before` of which `after` has no effect left, where it was fully evaluated in all their configurations.
pub(crate) fn fixed_effects(rule: &Rule, before: &mut Survey, after: &mut Survey) -> Result<Vec<Effect>, Error> {
    let (old, new) = (before.check(rule)?, after.check(rule)?);
    if old.effects.is_empty() || !new.gaps.is_empty() {
        return Ok(Vec::new());
    }
    let present: FxHashSet<Key> = new.effects.iter().flat_map(Effect::keys).collect();
    let outcomes = if rule.family == Family::Files { Default::default() } else { after.outcomes()? };
    let is_known = |name: &str| {
        name.is_empty() || outcomes.iter().any(|one| one.summary.name == name && one.summary.state == State::Complete)
    };
    let is_absent = |effect: &&Effect| !effect.is_tentative && effect.keys().any(|key| !present.contains(&key));
    // Only an effect that the head has can be an old one under a new name.
    let absent = old.effects.iter().filter(is_absent).filter(|_| !new.effects.is_empty());
    let renames = Renames::of(rule, absent, before, after);
    let stays = |effect: &&Effect| renames.keys(effect).any(|key| present.contains(&key) || !is_known(key.3));
    let staying: FxHashSet<&str> = old.effects.iter().filter(stays).map(|effect| &*effect.cause).collect();
    Ok(old.effects.iter().filter(|effect| !effect.is_tentative && !staying.contains(&*effect.cause)).cloned().collect())
}

/// The effect in just the configurations to keep, if there are any.
fn narrowed(effect: &Effect, keep: impl Fn(&Key) -> bool) -> Option<Effect> {
    let kept: Vec<Key> = effect.keys().filter(keep).collect();
    let configurations = kept.iter().filter(|key| !key.3.is_empty()).map(|key| key.3.to_owned()).collect();
    (!kept.is_empty()).then(|| Effect { configurations, ..effect.clone() })
}
