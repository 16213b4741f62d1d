//! Applies a batch of patches in memory, and sees what the rules then find.

use cmedic_tree::Tree;
use rustc_hash::FxHashSet;

use super::elsewhere::Elsewhere;
use super::undo;
use crate::causes::Cause;
use crate::compare;
use crate::effect::{Effect, Key, Proposal};
use crate::error::Error;
use crate::finding::Severity;
use crate::patch::Batch;
use crate::report::{Gap, State};
use crate::rules::{self, Rule};
use crate::survey::Survey;

/// Patches that do not clash, each with what it should mend.
pub(super) type Patches<'a> = [(&'a Cause, &'a Proposal)];

pub(super) struct Laboratory<'a> {
    head: &'a mut Survey,
    base: Option<&'a mut Survey>,
    /// The files in which the head differs from the base.
    changed: &'a [String],
    elsewhere: Option<Elsewhere>,
}

#[derive(Default)]
pub(super) struct Observed {
    /// The positions of the patches whose finding is still there.
    pub unfixed: Vec<usize>,
    /// What neither base nor head had. An effect with no place stands for harm that no rule names.
    pub harm: Vec<Effect>,
    /// A configuration that was sound is no longer, so the absence of a finding there proves nothing.
    pub cut_short: bool,
    /// Every configuration was evaluated in full.
    pub complete: bool,
    /// The patched tree, and the files in which it differs.
    patched: Option<(Tree, Vec<String>)>,
}

impl<'a> Laboratory<'a> {
    pub fn new(head: &'a mut Survey, base: Option<&'a mut Survey>, changed: &'a [String]) -> Self {
        Self { head, base, changed, elsewhere: None }
    }

    pub fn try_together(&mut self, patches: &Patches) -> Result<Observed, Error> {
        let snapshot = self.head.files().clone();
        let mut batch = Batch::default();
        for (_, proposal) in patches {
            batch.add(&proposal.edits);
        }
        let Some(files) = batch.apply(&snapshot.tree)? else {
            return Ok(Observed { harm: vec![Effect::default()], cut_short: true, ..Observed::default() });
        };
        let tree = snapshot.tree.with_edits(files.iter().map(|file| (&file.path, Some(&file.new))))?;
        let changed: Vec<String> = files.into_iter().map(|file| file.path).collect();

        if let Some(base) = self.base.as_deref_mut()
            && undo::is_base(base, &tree, &Vec::from_iter(changed.iter().chain(self.changed)))?
        {
            return Ok(Observed { complete: is_complete(base)?, ..Observed::default() });
        }

        // A rule that the policy switches off still knows what breaks a build.
        let is_mended = |rule: &Rule| patches.iter().any(|(cause, _)| cause.rule.id == rule.id);
        let matters = |rule: &&Rule| {
            rule.severity > Severity::Note || snapshot.policy.severity(rule).is_some() || is_mended(rule)
        };
        let rules: Vec<&Rule> = rules::ALL.iter().copied().filter(matters).collect();
        let mut patched = self.head.experiment(&tree, changed.clone());
        let mut seen = Observed::default();
        seen.compare(&rules, &mut patched, self.head, self.base.as_deref_mut(), &changed)?;
        seen.complete = is_complete(&mut patched)?;
        for rule in rules.iter().filter(|rule| is_mended(rule)) {
            let left = patched.check(rule)?;
            let left: FxHashSet<Key> = left.effects.iter().flat_map(Effect::keys).collect();
            let stays = |cause: &Cause| cause.effects.iter().flat_map(Effect::keys).any(|key| left.contains(&key));
            seen.unfixed
                .extend((0..patches.len()).filter(|&at| patches[at].0.rule.id == rule.id && stays(patches[at].0)));
        }
        patched.finish();
        Ok(Observed { patched: Some((tree, changed)), ..seen })
    }

    pub fn try_other_platforms(&mut self, patches: &Patches, seen: &mut Observed) -> Result<(), Error> {
        let Some(patched) = seen.patched.take() else { return Ok(()) };
        let elsewhere = self.elsewhere.get_or_insert_with(|| Elsewhere::new(self.head, self.base.as_deref()));
        elsewhere.try_patches(patches, patched, seen)
    }

    pub fn finish(self) {
        self.elsewhere.into_iter().for_each(Elsewhere::finish);
    }
}

impl Observed {
    /// Notes what `patched` has that neither `head` nor `base` had.
    pub fn compare(
        &mut self,
        rules: &[&Rule],
        patched: &mut Survey,
        head: &mut Survey,
        mut base: Option<&mut Survey>,
        changed: &[String],
    ) -> Result<(), Error> {
        patched.check_all(rules)?;
        for rule in rules {
            let effects = &patched.check(rule)?.effects;
            let new = match base.as_deref_mut() {
                // Where the head stops early it cannot say what is old, but the base may.
                Some(base) => compare::new_effects(rule, &compare::absent_from(rule, effects, head)?, base, changed)?,
                None => compare::new_effects(rule, effects, head, changed)?,
            };
            self.harm.extend(new.into_iter().filter(|effect| !effect.is_tentative));
        }
        for (before, after) in head.outcomes()?.iter().zip(patched.outcomes()?.iter()) {
            self.cut_short |= before.sound && !after.sound;
            let is_new = |gap: &&Gap| before.gaps.iter().all(|old| old.message != gap.message);
            let places = after.gaps.iter().filter(is_new).map(|gap| gap.location.clone().unwrap_or_default());
            self.harm.extend(places.map(|location| Effect { location, ..Effect::default() }));
        }
        if self.cut_short && self.harm.is_empty() {
            self.harm.push(Effect::default());
        }
        Ok(())
    }
}

fn is_complete(survey: &mut Survey) -> Result<bool, Error> {
    Ok(survey.outcomes()?.iter().all(|outcome| outcome.summary.state == State::Complete))
}
