//! A function's reads of keywords that it does not declare, and of its keywords without their prefix.

use std::collections::{BTreeMap, BTreeSet};

use cmedic_cmake::model::Undeclared;

use super::names::Names;
use super::respelling;
use crate::effect::Effect;
use crate::error::Error;
use crate::source::Call;
use crate::story::Story;
use crate::{blocks, spelling};

pub(super) fn effects(names: &Names) -> Result<Vec<Effect>, Error> {
    let mut groups: BTreeMap<_, BTreeMap<u32, (Story, &Undeclared)>> = BTreeMap::new();
    let mut inherited = BTreeSet::new();
    for &story in &names.stories {
        for found in &story.model.scopes.undeclared {
            let key = (story.model.path(found.parse), found.parse.start, &*found.reference.variable);
            inherited.extend(found.is_inherited.then_some(key));
            groups.entry(key).or_default().insert(found.reference.word.start, (story, found));
        }
    }
    groups.retain(|key, _| !inherited.contains(key));
    let mut effects = Vec::new();
    for ((file, parse, name), uses) in groups {
        let places: Vec<_> = uses.values().map(|(story, it)| story.at(it.reference.word)).collect::<Result<_, _>>()?;
        let source = names.snapshot.source(file)?;
        let (Some(call), Some(function)) =
            (source.call_at(parse as usize), blocks::definition(&source, parse as usize))
        else {
            continue;
        };
        let lacks = uses.values().find_map(|(_, found)| found.lacks.as_deref());
        let prefix = call.words.iter().find(|word| name.starts_with(&format!("{}_", word.unquoted())));
        let (body, function) = (function, function[0].words.first().map_or("", |word| &word.text));
        let (message, likely) = match (lacks, prefix) {
            (Some(prefix), _) if !body.iter().chain(blocks::top_level(&source)).any(|call| may_set(call, name)) => (
                format!("`{name}` is empty here, since the keywords of `{function}` have the prefix `{prefix}_`"),
                Some(format!("{prefix}_{name}")),
            ),
            (None, Some(prefix)) => {
                let (prefix, keyword) = name.split_at(prefix.unquoted().len() + 1);
                let words = body.iter().flat_map(|call| &call.words).flat_map(|word| word.unquoted().split(';'));
                let likely = spelling::nearest(keyword, words.chain(["UNPARSED_ARGUMENTS"]));
                let message = format!("`{function}` declares no keyword `{keyword}`, so `{name}` is empty here");
                (message, likely.map(|likely| [prefix, likely].concat()))
            }
            _ => continue,
        };
        // An option's value is `TRUE` or `FALSE`, which will not do for passing the keyword on.
        let options = call.words.iter().skip_while(|word| Some(word.unquoted()) != lacks).nth(1);
        let is_option = options.is_some_and(|list| list.unquoted().split(';').any(|option| option == name));
        let is_mendable = !is_option || uses.values().all(|(_, found)| found.reference.is_test);
        let advice = likely
            .as_ref()
            .map_or("Declare the keyword, or stop reading it.".into(), |it| format!("Did you mean `{it}`?"));
        effects.push(Effect {
            cause: format!("{function}\n{name}"),
            detail: function.to_owned(),
            help: advice,
            explains: names.symptoms(&places)?,
            related: vec![(source.locate(call.span.clone()), "the keywords are declared here".to_owned())],
            proposals: likely
                .iter()
                .filter(|_| is_mendable)
                .map(|it| respelling(names.snapshot, &places, name, it))
                .collect::<Result<_, _>>()?,
            ..names.effect(name, &places, message)
        });
    }
    Ok(effects)
}

/// Whether a command could give a variable of this name a value, or is the head of a function that takes it.
fn may_set(call: &Call, name: &str) -> bool {
    match &*call.name {
        "set" => call.words.first().is_some_and(|word| word.unquoted() == name),
        "list" if call.words.first().is_some_and(|word| word.text == "APPEND") => {
            call.words.get(1).is_some_and(|word| word.unquoted() == name)
        }
        command => {
            const SETTERS: [&str; 9] =
                ["function", "foreach", "list", "string", "file", "math", "get_", "find_", "cmake_path"];
            SETTERS.iter().any(|setter| command.starts_with(setter)) && blocks::spells([call], name)
        }
    }
}
