//! A patch is an experiment: it is offered only if, applied in memory, it removes its finding from every configuration
//! and nothing appears that neither base nor head had.
//!
//! Each experiment costs an evaluation of every configuration, so patches are tried together. What goes wrong is blamed
//! on a patch by where it shows, and where several could be to blame, half of them wait for a later experiment.

mod blame;
mod elsewhere;
mod experiment;
mod undo;

use std::collections::VecDeque;

use rustc_hash::FxHashSet;

pub(crate) use self::elsewhere::prepare;
use self::experiment::Laboratory;
use crate::causes::Cause;
use crate::effect::Proposal;
use crate::error::Error;
use crate::links::Draft;
use crate::patch::Batch;
use crate::rules::Family;
use crate::survey::Survey;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effort {
    /// A look at a whole tree, whose patches are only shown.
    Glance,
    Review,
    Thorough,
}

/// With more targets than this, over all configurations, an experiment takes long enough to notice.
const LARGE_BUILD: usize = 1000;

impl Effort {
    fn experiments(self) -> usize {
        match self {
            Self::Glance | Self::Review => 8,
            Self::Thorough => 24,
        }
    }
}

pub(crate) struct Trial<'a> {
    pub head: &'a mut Survey,
    pub base: Option<&'a mut Survey>,
    /// The files in which the two differ.
    pub changed: &'a [String],
    pub effort: Effort,
    pub safe_only: bool,
}

struct Candidate<'a> {
    cause: &'a Cause,
    /// The first is the one on trial.
    proposals: VecDeque<Proposal>,
    /// It waits until those of earlier turns have passed or run out of proposals.
    turn: u32,
    passed: bool,
}

impl Trial<'_> {
    /// The verified patch, if any, of each cause.
    pub fn run(mut self, causes: &[&Cause]) -> Result<Vec<Option<Proposal>>, Error> {
        let mut candidates = self.propose(causes)?;
        let snapshot = self.head.files().clone();
        let targets = snapshot.builds.iter().map(|build| build.model.targets.len()).sum::<usize>();
        let is_hasty = self.effort == Effort::Glance && targets > LARGE_BUILD;
        if is_hasty {
            // The experiment builds its own, and two at once would be the peak of memory.
            snapshot.memo.clear();
        }
        let mut laboratory = Laboratory::new(self.head, self.base, self.changed);
        let mut complete = true;
        for left in (0..self.effort.experiments()).rev() {
            let (members, newcomers) = choose(&candidates);
            if newcomers.is_empty() {
                break;
            }
            let patches: Vec<_> =
                members.iter().map(|&at| (candidates[at].cause, &candidates[at].proposals[0])).collect();
            let mut seen = laboratory.try_together(&patches)?;
            if self.effort != Effort::Glance && (left == 0 || (seen.harm.is_empty() && seen.unfixed.is_empty())) {
                laboratory.try_other_platforms(&patches, &mut seen)?;
            }

            let on_trial: Vec<&Proposal> = newcomers.iter().map(|&at| &candidates[at].proposals[0]).collect();
            let mut suspects: Vec<Vec<usize>> = blame::suspects(&snapshot, &on_trial, &seen.harm);
            suspects.iter_mut().flatten().for_each(|at| *at = newcomers[*at]);
            // A patch that passed before and fails now was undone by one of the newcomers.
            let unfixed = seen.unfixed.iter().map(|&at| members[at]);
            suspects.extend(unfixed.map(|at| if candidates[at].passed { newcomers.clone() } else { vec![at] }));
            let failed: FxHashSet<usize> = suspects.iter().filter(|all| all.len() == 1).map(|all| all[0]).collect();
            suspects.retain(|all| !all.iter().any(|at| failed.contains(at)));
            let waiting: FxHashSet<usize> = suspects.iter().flat_map(|all| &all[all.len() / 2..]).copied().collect();
            let doubted: FxHashSet<usize> = suspects.into_iter().flatten().collect();

            // The rest were tried beside a patch that will not be there, so they are tried again if that is affordable.
            let is_clean = failed.is_empty() && doubted.is_empty();
            let settles = is_clean || (!seen.cut_short && (left == 0 || is_hasty));
            for at in newcomers {
                let candidate = &mut candidates[at];
                if failed.contains(&at) {
                    candidate.proposals.pop_front();
                } else {
                    candidate.turn += u32::from(waiting.contains(&at));
                    candidate.passed = settles && !doubted.contains(&at);
                }
            }
            complete &= seen.complete || !settles;
            if settles && is_hasty {
                break;
            }
        }
        laboratory.finish();
        let verified = |mut candidate: Candidate| {
            let mut proposal = candidate.proposals.pop_front().filter(|_| candidate.passed)?;
            // Where a configuration was not evaluated in full, the model proves nothing.
            proposal.safe &= complete;
            (proposal.safe || !self.safe_only).then_some(proposal)
        };
        Ok(candidates.into_iter().map(verified).collect())
    }

    /// Asks each cause's rule for patches, on a graph that has the link edits of those before it.
    fn propose<'c>(&mut self, causes: &[&'c Cause]) -> Result<Vec<Candidate<'c>>, Error> {
        let family = causes.iter().map(|cause| cause.rule.family).find(|family| *family != Family::Files);
        let snapshot = self.head.snapshot(family.unwrap_or(Family::Files));
        let is_foreign = |path: &str| snapshot.tree.is_mounted(path) || snapshot.policy.ignores(path);
        let mut draft = Draft::new(&snapshot);
        let mut candidates = Vec::new();
        for &cause in causes {
            let mut proposals = VecDeque::new();
            for mut proposal in (cause.rule.fix)(&draft, cause)?.into_iter().filter(|p| p.safe || !self.safe_only) {
                if proposal.edits.iter().any(|edit| is_foreign(&edit.path)) {
                    continue;
                } else if let Some(base) = &self.base {
                    proposal
                        .edits
                        .iter_mut()
                        .try_for_each(|edit| undo::restore_place(base.files(), &snapshot, edit))?;
                }
                let mut alone = Batch::default();
                alone.add(&proposal.edits);
                let changes = alone.apply(&snapshot.tree)?.is_some_and(|files| files.iter().any(|f| *f.old != f.new));
                if changes && !proposals.contains(&proposal) {
                    proposals.push_back(proposal);
                }
            }
            proposals.front().into_iter().flat_map(|first| &first.links).for_each(|change| draft.apply(change));
            candidates.push(Candidate { cause, proposals, turn: 0, passed: false });
        }
        Ok(candidates)
    }
}

/// The members of the next experiment, and the newcomers among them: all that have passed, and those of the earliest
/// turn whose edits fit beside theirs.
fn choose(candidates: &[Candidate]) -> (Vec<usize>, Vec<usize>) {
    let mut order: Vec<usize> = (0..candidates.len()).collect();
    order.sort_by_key(|&at| (!candidates[at].passed, candidates[at].turn));
    let (mut batch, mut members, mut newcomers) = (Batch::default(), Vec::new(), Vec::<usize>::new());
    for at in order {
        let candidate = &candidates[at];
        if newcomers.first().is_some_and(|&first| candidates[first].turn < candidate.turn) {
            break;
        } else if candidate.proposals.front().is_some_and(|first| batch.add(&first.edits)) {
            members.push(at);
            newcomers.extend((!candidate.passed).then_some(at));
        }
    }
    members.sort_unstable();
    (members, newcomers)
}
