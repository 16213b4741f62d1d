//! Removing a word from a link list.

use super::draft::Draft;
use super::words::written;
use crate::effect::{LinkAction, LinkChange, Proposal};
use crate::error::Error;
use crate::finding::Location;
use crate::patch::Edit;

/// The links that the word at `place` makes, in any build, as removals. Empty if it spells no link.
pub fn removed_with(draft: &Draft, place: &Location) -> Result<Vec<LinkChange>, Error> {
    let text = draft.snapshot.text_at(place)?.trim_matches('"').to_ascii_lowercase();
    let mut changes = Vec::new();
    for (build, _) in &draft.graphs {
        let model = &build.model;
        for id in model.target_ids() {
            let target = &model[id];
            let is_near = model.path(build.declaration(id).span) == place.path;
            for link in target.links.iter().chain(&target.interface_links).chain(&*target.dependencies) {
                let is_candidate = (is_near || link.word.is_some_and(|word| word.start == place.start))
                    && link.name.to_ascii_lowercase().ends_with(&text);
                if is_candidate && written(draft.snapshot, build, id, link)?.as_ref() == Some(place) {
                    let change = LinkChange::new(LinkAction::Remove, &target.name, super::name(build, link));
                    changes.extend((!changes.contains(&change)).then_some(change));
                }
            }
        }
    }
    Ok(changes)
}

/// The patch that removes the word at `place`, if it spells a link. It is unsafe, since only the C++ can say that
/// nothing needs the library.
pub fn removal(draft: &Draft, place: &Location) -> Result<Option<Proposal>, Error> {
    let links = removed_with(draft, place)?;
    let title = format!("remove `{}`", draft.snapshot.text_at(place)?);
    Ok((!links.is_empty()).then(|| Proposal { title, safe: false, edits: vec![Edit::remove_word(place)], links }))
}
