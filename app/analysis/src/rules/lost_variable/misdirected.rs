//! Finds the function that writes `set(out ...)` where its caller named the variable in `${out}`.

use cmedic_cmake::model::Misdirected;

use crate::blocks;
use crate::effect::{About, Effect, Proposal, Symptom};
use crate::error::Error;
use crate::patch::Edit;
use crate::source::Call;
use crate::story::Story;

pub(super) fn effect(story: Story, result: &Misdirected) -> Result<Option<Effect>, Error> {
    let (parameter, wanted) = (&*result.parameter, &*result.argument);
    let (set, Some(opened)) = (story.call(result.set.call)?, story.model.scopes[result.set.scope].opened) else {
        return Ok(None);
    };
    let call = story.call(opened)?;
    let (source, caller) = (story.snapshot.source(&set.path)?, story.snapshot.source(&call.path)?);
    let Some([head, body @ .., _]) = blocks::definition(&source, set.start as usize) else { return Ok(None) };
    let raises = |call: &&Call| call.name == "set" && call.words.last().is_some_and(|word| word.text == "PARENT_SCOPE");
    let words = body.iter().filter(raises).map(|call| &call.words[0]).filter(|word| word.unquoted() == parameter);
    let words: Vec<_> = words.map(|word| source.locate(word.span.clone())).collect();
    let is_only_set = source.mentions(parameter).filter(|at| blocks::span(body).contains(at)).count() == words.len();
    // The caller goes on to use the name that it gave, and not the parameter's.
    let text = blocks::own_text(&caller, call.start as usize);
    let is_used = |at: &usize| *at >= call.end as usize && text.iter().any(|call| call.span.contains(at));
    let used = |name| caller.mentions(name).find(is_used);
    let location = words.first().cloned().filter(|_| is_only_set && !wanted.is_empty());
    let (Some(location), Some(read), None) = (location, used(wanted), used(parameter)) else { return Ok(None) };

    let (function, meant) = (head.words.first().map_or("", |word| &word.text), format!("${{{parameter}}}"));
    let read = caller.locate(read..read + wanted.len());
    let mut explains = story.failures(&read, None)?;
    explains.push(Symptom::new("undefined-variable", About::Subject(wanted.to_owned())));
    let target = caller.call_at(read.start as usize).and_then(|call| call.words.first());
    explains.extend(target.map(|target| Symptom::new("missing-link", About::Target(target.text.clone()))));
    let edits = words.iter().map(|word| Edit::replace(word, meant.clone())).collect();
    let message =
        format!("`{function}` sets a variable called `{parameter}`, and not `{wanted}`, which its caller named");
    Ok(Some(Effect {
        detail: format!("misdirected\n{function}"),
        help: format!("`{wanted}` does not get the result. Write `{meant}`."),
        related: vec![
            (call, format!("`{parameter}` is `{wanted}` in this call")),
            (read, "it is read here".to_owned()),
        ],
        proposals: vec![Proposal { title: format!("write `{meant}`"), edits, ..Proposal::default() }],
        explains,
        ..Effect::new("", parameter, story.build.name(), location, message)
    }))
}
