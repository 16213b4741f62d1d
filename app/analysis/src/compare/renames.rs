//! The targets that a change renames. What was wrong with one before is no news under its new name.

use std::collections::BTreeMap;

use cmedic_cmake::Model;
use cmedic_cmake::model::Target;
use cmedic_tree::path;

use crate::effect::{Effect, Key};
use crate::rules::{Family, Rule};
use crate::survey::Survey;

/// From the base's name to the head's.
#[derive(Default)]
pub(super) struct Renames(BTreeMap<String, String>);

impl Renames {
    /// The base's models are loaded only if one of its `effects` names a target that the head lacks.
    pub fn of<'a>(
        rule: &Rule,
        effects: impl IntoIterator<Item = &'a Effect>,
        before: &mut Survey,
        after: &mut Survey,
    ) -> Self {
        let mut is_gone = |name: &&String| {
            !name.is_empty() && after.snapshot(rule.family).builds.iter().all(|build| build.model.find(name).is_none())
        };
        let mut names = effects.into_iter().flat_map(|effect| [&effect.target, &effect.subject]);
        let mut renames = Self::default();
        if rule.family == Family::Graph && names.any(|name| is_gone(&name)) {
            let (before, after) = (before.snapshot(rule.family), after.snapshot(rule.family));
            for (old, new) in before.sound_builds().filter_map(|old| Some((old, after.build(old.name())?))) {
                renames.pair(&old.model, &new.model, sources);
                renames.pair(&old.model, &new.model, |_, target| vec![&target.directory]);
            }
        }
        renames
    }

    /// Pairs a target that is gone with one that is new, where those two alone have their kind and their `mark`.
    fn pair(&mut self, old: &Model, new: &Model, mark: for<'a> fn(&'a Model, &'a Target) -> Vec<&'a str>) {
        let mut alike: BTreeMap<_, [Vec<&str>; 2]> = BTreeMap::new();
        for (side, (model, other)) in [(old, new), (new, old)].into_iter().enumerate() {
            for target in model.targets.iter().filter(|target| other.find(&target.name).is_none()) {
                alike.entry((target.kind.name(), mark(model, target))).or_default()[side].push(&target.name);
            }
        }
        for ((_, mark), [gone, added]) in alike {
            if let ([_, ..], [gone], [added]) = (&mark[..], &gone[..], &added[..]) {
                self.0.entry((*gone).to_owned()).or_insert_with(|| (*added).to_owned());
            }
        }
    }

    /// The keys that an effect of the base would have in the head.
    pub fn keys<'a>(&'a self, effect: &'a Effect) -> impl Iterator<Item = Key<'a>> {
        let now = |name: &'a str| self.0.get(name).map_or(name, String::as_str);
        effect.keys().map(move |(target, subject, detail, name)| (now(target), now(subject), now(detail), name))
    }
}

/// The sorted names of the files that are compiled for a target, which a move to another directory leaves alone.
fn sources<'a>(model: &'a Model, target: &'a Target) -> Vec<&'a str> {
    let parts = target.objects.iter().filter_map(|link| link.target).map(|id| &model[id]).chain([target]);
    let compiled = parts.flat_map(|part| &part.sources).filter(|source| source.compiled && !source.generated);
    let mut names: Vec<&str> = compiled.map(|source| path::file_name(&source.path)).collect();
    names.sort_unstable();
    names
}
