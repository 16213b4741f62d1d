//! Removes a link, and gives those that counted on it links of their own.

use crate::causes::Cause;
use crate::effect::{LinkAction, LinkChange, Proposal};
use crate::error::Error;
use crate::links::{self, Draft};
use crate::needs::Wants;

/// A patch that has to add more links than this is no tidying.
const MAX_MOVED_LINKS: usize = 6;

pub(super) fn fix(draft: &Draft, cause: &Cause) -> Result<Vec<Proposal>, Error> {
    let (snapshot, wants) = (draft.snapshot, Wants::of(draft.snapshot)?);
    let Some(mut proposal) = links::removal(draft, &cause.lead.location)? else { return Ok(Vec::new()) };
    let removals = proposal.links.clone();
    let mut trial = Draft { snapshot, graphs: draft.graphs.clone() };
    removals.iter().for_each(|change| trial.apply(change));
    let mut moved = Vec::new();
    while let Some((target, library)) = first_loss(draft, &trial, &wants, &removals) {
        let was_removed = removals.iter().any(|change| change.target == target && change.library == library);
        let addition = links::add_link(snapshot, target, library)?.into_iter().next();
        let Some(addition) = addition.filter(|_| moved.len() < MAX_MOVED_LINKS && !was_removed) else {
            return Ok(Vec::new());
        };
        let action = if addition.public { LinkAction::AddPublic } else { LinkAction::AddPrivate };
        let change = LinkChange::new(action, target, library);
        trial.apply(&change);
        proposal.links.push(change);
        proposal.edits.push(addition.edit);
        moved.push(format!("`{target}` to `{library}`"));
    }
    if !moved.is_empty() {
        proposal.title = format!("{}, and link {}", proposal.title, moved.join(", "));
    }
    Ok(vec![proposal])
}

/// A target that the removals leave without a library that it needs, and that library.
fn first_loss<'a>(
    before: &Draft<'a>,
    after: &Draft,
    wants: &Wants,
    removals: &[LinkChange],
) -> Option<(&'a str, &'a str)> {
    before.graphs.iter().zip(&after.graphs).find_map(|((build, before), (_, after))| {
        let mut owners = removals.iter().filter_map(|change| build.model.find(&change.target));
        let loss = owners.find_map(|owner| wants.losses(build, before, after, owner).first().copied())?;
        Some((&*build.model[loss.target].name, &*build.model[loss.library].name))
    })
}
