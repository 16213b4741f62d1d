//! Which effects of one tree another lacks, given that not every configuration of either can be trusted.

use rustc_hash::FxHashSet;

use crate::effect::{Effect, Key};
use crate::error::Error;
use crate::report::State;
use crate::rules::{Family, Rule};
use crate::survey::Survey;

/// The `effects` that `before` does not have, each narrowed to the configurations in which it is new.
///
/// Where `before` was cut short, its silence proves nothing. There an effect is new only if `before` has it in no
/// configuration, and it involves one of the `changed` files, which are sorted.
pub(crate) fn new_effects(
    rule: &Rule,
    effects: &[Effect],
    before: &mut Survey,
    changed: &[String],
) -> Result<Vec<Effect>, Error> {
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
    if effects.is_empty() {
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
    let stays = |effect: &&Effect| effect.keys().any(|key| present.contains(&key) || !is_known(key.3));
    let staying: FxHashSet<&str> = old.effects.iter().filter(stays).map(|effect| &*effect.cause).collect();
    Ok(old.effects.iter().filter(|effect| !effect.is_tentative && !staying.contains(&*effect.cause)).cloned().collect())
}

/// The effect in just the configurations to keep, if there are any.
fn narrowed(effect: &Effect, keep: impl Fn(&Key) -> bool) -> Option<Effect> {
    let kept: Vec<Key> = effect.keys().filter(keep).collect();
    let configurations = kept.iter().filter(|key| !key.3.is_empty()).map(|key| key.3.to_owned()).collect();
    (!kept.is_empty()).then(|| Effect { configurations, ..effect.clone() })
}
