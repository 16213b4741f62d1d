//! A link can matter on one platform only, so a batch that removes one is also tried on Windows and Darwin.

use cmedic_cmake::model::TargetKind;
use cmedic_cmake::{Platform, Settings};
use cmedic_tree::Tree;

use super::experiment::{Observed, Patches};
use crate::config::Configuration;
use crate::effect::{Effect, LinkAction, LinkChange};
use crate::error::Error;
use crate::finding::Severity;
use crate::rules::{self, Family, Rule};
use crate::snapshot::Snapshot;
use crate::survey::Survey;

/// Head and base on the platforms that they do not ask for. Neither is evaluated until it is needed.
pub(super) struct Elsewhere {
    head: Survey,
    base: Option<Survey>,
}

/// Surveys a tree on those platforms for the cache, where the reviews that have it as their base will find it.
pub(crate) fn prepare(survey: &Survey) -> Result<(), Error> {
    let mut elsewhere = on_other_platforms(survey);
    elsewhere.outcomes()?;
    elsewhere.check_all(&breaking_rules())?;
    elsewhere.finish();
    Ok(())
}

impl Elsewhere {
    pub fn new(head: &Survey, base: Option<&Survey>) -> Self {
        let head = on_other_platforms(head);
        let names = |survey: &Survey| Vec::from_iter(survey.configurations.iter().map(|one| one.name.clone()));
        Self { base: base.map(on_other_platforms).filter(|base| names(base) == names(&head)), head }
    }

    /// Adds to `seen` the harm that the patched `tree` does there.
    pub fn try_patches(
        &mut self,
        patches: &Patches,
        (tree, changed): (Tree, Vec<String>),
        seen: &mut Observed,
    ) -> Result<(), Error> {
        let links = patches.iter().flat_map(|(_, proposal)| &proposal.links);
        let removed: Vec<&LinkChange> = links.filter(|link| link.action == LinkAction::Remove).collect();
        if removed.is_empty() {
            return Ok(());
        }
        let mut patched = self.head.experiment(&tree, changed.clone());
        if !self.is_like_base(&mut patched, &removed, &changed)? {
            seen.compare(&breaking_rules(), &mut patched, &mut self.head, None, &changed)?;
        }
        patched.finish();
        Ok(())
    }

    /// Whether all that is wrong with `patched` was wrong with the base, and is nothing that the head may have mended
    /// with a removed link. The head is then not evaluated at all, and the base is often in the cache.
    fn is_like_base(
        &mut self,
        patched: &mut Survey,
        removed: &[&LinkChange],
        changed: &[String],
    ) -> Result<bool, Error> {
        let Some(base) = &mut self.base else { return Ok(false) };
        if !base.outcomes()?.iter().all(|outcome| outcome.sound) {
            return Ok(false);
        }
        let (rules, mut beyond) = (breaking_rules(), Observed::default());
        beyond.compare(&rules, patched, base, None, changed)?;
        let snapshot = patched.snapshot(Family::Graph);
        for rule in rules {
            let checked = patched.check(rule)?;
            let mut effects = checked.effects.iter().filter(|effect| !effect.is_tentative);
            if effects.any(|effect| removed.iter().any(|link| might_mend(&snapshot, link, rule, effect))) {
                return Ok(false);
            }
        }
        Ok(beyond.harm.is_empty())
    }

    pub fn finish(self) {
        self.base.into_iter().chain([self.head]).for_each(Survey::finish);
    }
}

/// A link may do anything for its own target, and may supply what that target's dependents and plugins miss.
fn might_mend(snapshot: &Snapshot, link: &LinkChange, rule: &Rule, effect: &Effect) -> bool {
    let supplies = || {
        let mut builds = effect.configurations.iter().filter_map(|name| snapshot.build(name));
        builds.any(|build| match (build.model.find(&effect.target), build.model.find(&link.target)) {
            (Some(user), Some(owner)) => {
                build.model[user].kind == TargetKind::ModuleLibrary || build.graph().link_line(user).contains(owner)
            }
            _ => true,
        })
    };
    effect.target == link.target || rule.id == "missing-link" && supplies()
}

fn breaking_rules() -> Vec<&'static Rule> {
    rules::ALL.iter().copied().filter(|rule| rule.family == Family::Graph && rule.severity > Severity::Note).collect()
}

/// Windows gets the first configuration, and Darwin one with shared libraries, where a missing link shows soonest.
fn on_other_platforms(survey: &Survey) -> Survey {
    let (configurations, Snapshot { analyzer, tree, policy, .. }) = (&survey.configurations, &**survey.files());
    let is_shared = |one: &&Configuration| {
        let mut defines = one.settings.defines.iter();
        defines.any(|(name, value)| name == "BUILD_SHARED_LIBS" && cmedic_cmake::truth::is_on(value.as_bytes()))
    };
    let shared = configurations.iter().find(is_shared).or(configurations.first());
    let others = [(Platform::Windows, "windows", configurations.first()), (Platform::Darwin, "darwin", shared)]
        .into_iter()
        .filter(|(platform, ..)| configurations.iter().all(|one| one.settings.platform != *platform))
        .filter_map(|(platform, name, like)| {
            Some(Configuration { name: name.to_owned(), settings: Settings { platform, ..like?.settings.clone() } })
        });
    Survey::new(analyzer, tree, policy, others.collect())
}
