//! Links that look unused only because a change deleted the definition that they were for.

use cmedic_tree::path;

use crate::compare::Past;
use crate::effect::Effect;
use crate::error::Error;
use crate::needs::{self, Needs};
use crate::snapshot::Snapshot;
use crate::story::is_old;

/// A call to what nothing defines is no need in the index, but the link is not what is wrong with it.
pub(super) fn confirm(past: &mut Past, head: &Snapshot, effect: &mut Effect) -> Result<bool, Error> {
    let Some((build, _)) = head.target_of(effect) else { return Ok(true) };
    let Some(library) = build.model.find(&effect.subject).map(|id| &build.model[id]) else { return Ok(true) };
    let is_touched = past.changed.iter().any(|file| path::is_within(file, &library.directory) && needs::reads(file));
    if !is_touched || !is_old(past.files(), head, &effect.location)? {
        return Ok(true);
    }
    let base = past.builds();
    let Some((build, target)) = base.target_of(effect).filter(|(build, _)| build.is_sound()) else { return Ok(true) };
    let Some(library) = build.model.find(&effect.subject) else { return Ok(true) };
    let needs = Needs::of(&base)?;
    for need in needs.linking(build).needs_of(target, library).filter(|need| need.certain) {
        let Some(symbol) = &need.symbol else { continue };
        let stays = |place| is_old(head, &base, &needs.locate(&base, place)?);
        let spelt = needs.symbol(&base, need)?;
        let name = spelt.trim_matches('`').rsplit([':', '~']).next().unwrap_or_default();
        // A definition that moves, to a header or to another library, is spelt as often as before.
        if stays(need.used)?
            && stays(symbol.declared)?
            && past.gains(head, name, needs::reads)?.iter().sum::<isize>() < 0
        {
            return Ok(false);
        }
    }
    Ok(true)
}
