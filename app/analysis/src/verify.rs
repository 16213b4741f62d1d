//! A patch is an experiment: it is offered only if, applied in memory, it removes its finding from every configuration
//! and nothing appears that neither base nor head had.
//!
//! Each experiment costs an evaluation of every configuration, so patches are tried together. What goes wrong is blamed
//! on a patch by where it shows, and where that cannot be told the batch is halved.

use std::collections::VecDeque;

use cmedic_cmake::Platform;
use rustc_hash::FxHashSet;

use crate::causes::Cause;
use crate::compare;
use crate::config::Configuration;
use crate::effect::{Effect, Key, LinkAction, Proposal};
use crate::error::Error;
use crate::finding::Severity;
use crate::links::Draft;
use crate::patch::Batch;
use crate::report::State;
use crate::rules::{self, Family, Rule};
use crate::snapshot::Snapshot;
use crate::survey::Survey;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effort {
    /// A look at a whole tree, whose patches are only shown.
    Glance,
    Review,
    Thorough,
}

impl Effort {
    fn experiments(self) -> usize {
        match self {
            Self::Glance => 2,
            Self::Review => 8,
            Self::Thorough => 24,
        }
    }
}

pub(crate) struct Trial<'a> {
    pub head: &'a mut Survey,
    pub base: Option<&'a mut Survey>,
    pub effort: Effort,
    pub safe_only: bool,
}

struct Candidate<'a> {
    cause: &'a Cause,
    /// The first is the one on trial.
    proposals: VecDeque<Proposal>,
    passed: bool,
}

/// What one experiment showed.
#[derive(Default)]
struct Observed {
    /// The candidates whose finding is still there.
    unfixed: Vec<usize>,
    harm: Vec<Effect>,
    /// A configuration that was sound is no longer, so the absence of a finding there proves nothing.
    cut_short: bool,
    /// Every configuration was evaluated in full.
    complete: bool,
}

impl Trial<'_> {
    /// The verified patch, if any, of each cause.
    pub fn run(mut self, causes: &[&Cause]) -> Result<Vec<Option<Proposal>>, Error> {
        let mut candidates = self.propose(causes)?;
        let mut platforms = None;
        let (mut size, mut complete) = (usize::MAX, true);
        for left in (0..self.effort.experiments()).rev() {
            let (members, newcomers) = choose(&candidates, size);
            if newcomers.is_empty() {
                break;
            }
            let result = self.experiment(&candidates, &members, &mut platforms)?;
            let snapshot = self.head.files().clone();
            let blamed: Option<Vec<Vec<usize>>> =
                result.harm.iter().map(|harm| blame(&snapshot, &candidates, &newcomers, harm)).collect();
            let Some(blamed) = blamed else {
                size = newcomers.len().div_ceil(2);
                continue;
            };
            let mut failed: FxHashSet<usize> = blamed.into_iter().flatten().collect();
            failed.extend(result.unfixed.iter().filter(|index| newcomers.contains(index)));
            // The others were tried beside a patch that will not be there, so they are tried again if that is affordable.
            let settled = failed.is_empty() || (!result.cut_short && (left == 0 || self.effort == Effort::Glance));
            for index in newcomers {
                match failed.contains(&index) {
                    true => drop(candidates[index].proposals.pop_front()),
                    false => candidates[index].passed = settled,
                }
            }
            if settled {
                (size, complete) = (size.saturating_mul(2), result.complete);
            }
        }
        platforms.into_iter().for_each(Survey::finish);
        let verified = |mut candidate: Candidate| {
            let mut proposal = candidate.proposals.pop_front().filter(|_| candidate.passed)?;
            proposal.safe &= complete;
            (proposal.safe || !self.safe_only).then_some(proposal)
        };
        Ok(candidates.into_iter().map(verified).collect())
    }

    /// Asks each cause's rule for patches, on a graph that has the link edits of those before it.
    fn propose<'c>(&mut self, causes: &[&'c Cause]) -> Result<Vec<Candidate<'c>>, Error> {
        let family = causes.iter().map(|cause| cause.rule.family).find(|family| *family != Family::Files);
        let snapshot = self.head.snapshot(family.unwrap_or(Family::Files));
        let mut draft = Draft::new(&snapshot);
        let mut candidates = Vec::new();
        for &cause in causes {
            let mut proposals = VecDeque::new();
            for proposal in (cause.rule.fix)(&draft, cause)?.into_iter().filter(|p| p.safe || !self.safe_only) {
                let mut alone = Batch::default();
                alone.add(&proposal.edits);
                if !proposals.contains(&proposal) && alone.apply(&snapshot.tree)?.is_some() {
                    proposals.push_back(proposal);
                }
            }
            proposals.front().into_iter().flat_map(|first| &first.links).for_each(|change| draft.apply(change));
            candidates.push(Candidate { cause, proposals, passed: false });
        }
        Ok(candidates)
    }

    fn experiment(
        &mut self,
        candidates: &[Candidate],
        members: &[usize],
        platforms: &mut Option<Survey>,
    ) -> Result<Observed, Error> {
        let snapshot = self.head.files().clone();
        let proposals = || members.iter().map(|&index| &candidates[index].proposals[0]);
        let mut batch = Batch::default();
        for proposal in proposals() {
            batch.add(&proposal.edits);
        }
        let Some(files) = batch.apply(&snapshot.tree)? else {
            return Ok(Observed { harm: vec![Effect::default()], cut_short: true, ..Observed::default() });
        };
        let tree = snapshot.tree.with_edits(files.iter().map(|file| (&file.path, Some(&file.new))))?;
        let changed: Vec<String> = files.into_iter().map(|file| file.path).collect();

        // A rule that the policy switches off still knows what breaks a build.
        let is_cause = |rule: &Rule| members.iter().any(|&index| candidates[index].cause.rule.id == rule.id);
        let matters = |rule: &&Rule| rule.severity > Severity::Note || snapshot.policy.severity(rule).is_some();
        let rules: Vec<&Rule> = rules::ALL.iter().copied().filter(|rule| matters(rule) || is_cause(rule)).collect();
        let mut patched = self.head.experiment(&tree, changed.clone());
        let mut result = Observed { complete: true, ..Observed::default() };
        result.observe(&rules, &mut patched, self.head, self.base.as_deref_mut(), &changed)?;
        for rule in rules.iter().filter(|rule| is_cause(rule)) {
            let left = patched.check(rule)?;
            let left: FxHashSet<Key> = left.effects.iter().flat_map(Effect::keys).collect();
            let stays = |cause: &Cause| cause.effects.iter().flat_map(Effect::keys).any(|key| left.contains(&key));
            let own = members.iter().filter(|&&index| candidates[index].cause.rule.id == rule.id);
            result.unfixed.extend(own.filter(|&&index| stays(candidates[index].cause)));
        }
        patched.finish();

        let removes_link =
            proposals().flat_map(|proposal| &proposal.links).any(|link| link.action == LinkAction::Remove);
        if removes_link && self.effort != Effort::Glance && result.harm.is_empty() && result.unfixed.is_empty() {
            let others = platforms.get_or_insert_with(|| {
                Survey::new(
                    &snapshot.analyzer,
                    &snapshot.tree,
                    &snapshot.policy,
                    other_platforms(&self.head.configurations),
                )
            });
            let breaks = |rule: &&Rule| rule.family == Family::Graph && rule.severity == Severity::Error;
            let rules: Vec<&Rule> = rules.iter().copied().filter(breaks).collect();
            others.outcomes()?;
            let (mut patched, complete) = (others.experiment(&tree, changed.clone()), result.complete);
            result.observe(&rules, &mut patched, others, None, &changed)?;
            // A tree need not build on platforms that it did not ask for.
            result.complete = complete;
            patched.finish();
        }
        Ok(result)
    }
}

impl Observed {
    /// Notes what `patched` has that neither `head` nor `base` had.
    fn observe(
        &mut self,
        rules: &[&Rule],
        patched: &mut Survey,
        head: &mut Survey,
        mut base: Option<&mut Survey>,
        changed: &[String],
    ) -> Result<(), Error> {
        for rule in rules {
            let mut new = compare::new_effects(rule, &patched.check(rule)?.effects, head, changed)?;
            if let Some(base) = base.as_deref_mut() {
                new = compare::new_effects(rule, &new, base, changed)?;
            }
            self.harm.extend(new);
        }
        for (before, after) in head.outcomes()?.iter().zip(patched.outcomes()?.iter()) {
            self.complete &= after.summary.state == State::Complete;
            self.cut_short |= before.sound && !after.sound;
            let gaps = after.gaps.iter().filter(|gap| before.gaps.iter().all(|old| old.message != gap.message));
            self.harm.extend(
                gaps.map(|gap| Effect { location: gap.location.clone().unwrap_or_default(), ..Effect::default() }),
            );
        }
        if self.cut_short && self.harm.is_empty() {
            self.harm.push(Effect::default());
        }
        Ok(())
    }
}

/// The members of the next experiment: all that have passed, and up to `size` newcomers that do not clash with them.
fn choose(candidates: &[Candidate], size: usize) -> (Vec<usize>, Vec<usize>) {
    let mut batch = Batch::default();
    let mut admit = |passed: bool, most: usize| -> Vec<usize> {
        let fits = |&index: &usize| {
            let candidate = &candidates[index];
            candidate.passed == passed && candidate.proposals.front().is_some_and(|first| batch.add(&first.edits))
        };
        (0..candidates.len()).filter(fits).take(most).collect()
    };
    let (passed, newcomers) = (admit(true, usize::MAX), admit(false, size));
    let mut members = [passed, newcomers.clone()].concat();
    members.sort_unstable();
    (members, newcomers)
}

/// The newcomers to blame for an effect, by the most telling sign that any of them shows. `None` if none shows any.
fn blame(snapshot: &Snapshot, candidates: &[Candidate], newcomers: &[usize], harm: &Effect) -> Option<Vec<usize>> {
    let build = harm.configurations.first().and_then(|name| snapshot.build(name));
    let supplies = |from: &str, to: &str| {
        let ends = build.and_then(|build| Some((build.graph(), build.model.find(from)?, build.model.find(to)?)));
        from == to || ends.is_some_and(|(graph, from, to)| graph.link_line(from).contains(to))
    };
    let edits = |proposal: &Proposal, path: &str| proposal.edits.iter().any(|edit| edit.path == path);
    let signs: [&dyn Fn(&Proposal) -> bool; 6] = [
        &|_| newcomers.len() == 1,
        &|proposal| proposal.links.iter().any(|link| link.target == harm.target && link.library == harm.subject),
        &|proposal| {
            proposal.links.iter().any(|link| link.target == harm.target && supplies(&link.library, &harm.subject))
        },
        &|proposal| {
            let on_path = |target, library| supplies(&harm.target, target) && supplies(library, &harm.subject);
            proposal.links.iter().any(|link| on_path(&link.target, &link.library))
        },
        &|proposal| edits(proposal, &harm.location.path),
        &|proposal| harm.places().any(|place| edits(proposal, &place.path)),
    ];
    let showing = |sign: &&dyn Fn(&Proposal) -> bool| -> Vec<usize> {
        newcomers.iter().copied().filter(|&index| sign(&candidates[index].proposals[0])).collect()
    };
    signs.iter().map(showing).find(|blamed| !blamed.is_empty())
}

/// A link can matter on one platform only, so removals are tried on these too. Windows gets the first configuration,
/// and Darwin one with shared libraries, where a missing link shows soonest.
fn other_platforms(configurations: &[Configuration]) -> Vec<Configuration> {
    let is_shared = |one: &&Configuration| one.settings.defines.iter().any(|(name, _)| name == "BUILD_SHARED_LIBS");
    let shared = configurations.iter().find(is_shared).or(configurations.first());
    [(Platform::Windows, "windows", configurations.first()), (Platform::Darwin, "darwin", shared)]
        .into_iter()
        .filter(|(platform, ..)| configurations.iter().all(|one| one.settings.platform != *platform))
        .filter_map(|(platform, name, like)| {
            let settings = cmedic_cmake::Settings { platform, ..like?.settings.clone() };
            Some(Configuration { name: name.to_owned(), settings })
        })
        .collect()
}
