//! The rule `unknown-target`.

mod absence;
mod guess;

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use cmedic_cmake::model::{Link, TargetId, TargetKind};

use self::absence::declaration;
use super::Rule;
use crate::causes::Cause;
use crate::effect::{About, Effect, LinkAction, LinkChange, Proposal, Symptom};
use crate::error::Error;
use crate::finding::Location;
use crate::links::{self, Draft};
use crate::patch::Edit;
use crate::snapshot::{Build, Snapshot};
use crate::source::is_cmake_file;
use crate::spelling;
use crate::words::quoted_list;

pub static RULE: Rule = Rule {
    id: "unknown-target",
    summary: "a link or dependency on a target that does not exist there",
    explanation: r#"
CMake hands a link name that is no target to the linker as `-lNAME`, so a misspelt or absent library fails only when
that link is reached, perhaps hours into the build. A dependency on an absent target stops CMake.

```cmake
target_link_libraries(MLIROpenMPDialect PUBLIC MLIRFuncDialet)
```

A system library is no target either, so a name is reported only with a sign that it was meant to be one:

- another configuration has such a target, or a part of the tree that this one skips declares it;
- it is a slip of the fingers away from one of the tree's targets, or from a keyword of the helper that was called;
- it starts as a family of the tree's libraries do, such as `LLVM` or `clang`;
- it holds `::`, or is given to `add_dependencies`.

A found or fetched package may have targets of any name, so beside one only the first sign counts, and a slip of one
letter. The finding gives the likely spelling, which is also the patch, or the condition under which the target exists.
Where nothing adds the target's directory, the patch does.
"#,
    reads: is_cmake_file,
    check,
    confirm: absence::recall,
    describe: absence::describe,
    fix,
    ..Rule::DEFAULT
};

/// Names that the linker finds by itself. Some trees also declare them, when they build a C library of their own.
const SYSTEM_LIBRARIES: &str = "advapi32 android atomic bcrypt bsd c c++ c++abi crypt32 curses cxx dbghelp delayimp dl \
    edit execinfo ffi form gcc gcc_eh gcc_s gomp kernel32 kstat kvm log lzma m ncurses network nsl ntdll objc ole32 \
    oleaut32 omp panel pfm psapi pthread resolv rpcrt4 rt shell32 shlwapi socket stdc++ stdc++fs tinfo unwind user32 \
    util uuid version winmm ws2_32 xar xml2 z zstd";

/// How many libraries must share a prefix for it to be a family's.
const FAMILY: usize = 5;

fn check(snapshot: &Snapshot) -> Result<Vec<Effect>, Error> {
    let mut effects = Vec::new();
    for build in snapshot.builds.iter().filter(|build| build.has_all_targets()) {
        let model = &build.model;
        let mut verdicts: BTreeMap<(&str, bool), Option<Verdict>> = BTreeMap::new();
        for id in model.target_ids().filter(|&id| !model[id].imported) {
            let target = &model[id];
            let linked = target.links.iter().chain(&target.interface_links).map(|link| (link, true));
            let is_unknown =
                |(link, is_link): &(&Link, bool)| link.target.is_none() && (!is_link || could_name_target(&link.name));
            let listed = target.dependencies.iter().map(|link| (link, false));
            let mut unknown: Vec<_> = linked.chain(listed).filter(is_unknown).collect();
            unknown.sort_by_key(|(link, _)| &link.name);
            unknown.dedup_by_key(|(link, _)| &link.name);
            for (link, is_link) in unknown {
                if let Some(keyword) = likely_keyword(snapshot, build, link)? {
                    effects.push(effect(snapshot, build, id, link, is_link, &Verdict::Misspelt(keyword))?);
                    continue;
                }
                let verdict = match verdicts.entry((&link.name, is_link)) {
                    Entry::Occupied(known) => known.into_mut(),
                    Entry::Vacant(new) => new.insert(judge(snapshot, build, &link.name, is_link)?),
                };
                if let Some(verdict) = verdict {
                    effects.push(effect(snapshot, build, id, link, is_link, verdict)?);
                }
            }
        }
    }
    Ok(effects)
}

fn could_name_target(name: &str) -> bool {
    let is_file =
        [".a", ".so", ".lib", ".dylib", ".o", ".obj", ".tbd", ".framework"].iter().any(|end| name.ends_with(end));
    name.bytes().all(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"_.+-:".contains(&byte))
        && !name.starts_with(['-', ':'])
        && !is_file
        && !SYSTEM_LIBRARIES.split(' ').any(|system| system.eq_ignore_ascii_case(name))
}

/// A helper takes a misspelt keyword for one more entry of the list before it.
fn likely_keyword(snapshot: &Snapshot, build: &Build, link: &Link) -> Result<Option<String>, Error> {
    if link.name.len() < 6 || link.name.contains(|c: char| c.is_lowercase()) {
        return Ok(None);
    }
    let helpers = build.model.stack(link.call).map(|call| snapshot.source(build.model.path(call.span)));
    let helpers = helpers.collect::<Result<Vec<_>, _>>()?;
    let parsers = helpers.iter().flat_map(|source| source.calls()).filter(|call| call.name == "cmake_parse_arguments");
    let keywords = parsers.flat_map(|call| &call.words).flat_map(|word| word.unquoted().split(';'));
    Ok(spelling::nearest(&link.name, keywords).map(str::to_owned))
}

/// Why a name that is no target was meant to be one.
enum Verdict {
    /// It is declared, but not in this configuration.
    Absent,
    Misspelt(String),
    /// With a few names that are like it.
    Unknown(Vec<String>),
}

fn judge(snapshot: &Snapshot, build: &Build, name: &str, is_link: bool) -> Result<Option<Verdict>, Error> {
    let model = &build.model;
    // What is pasted from a page can hold spaces that CMake does not split at, or that have no width.
    let words = name.split_whitespace().map(|word| word.replace(|c: char| !c.is_ascii(), ""));
    let words: Vec<String> = words.collect();
    if !name.is_ascii() && words.iter().any(|word| model.find(word).is_some()) {
        return Ok(Some(Verdict::Misspelt(words.join(" "))));
    }
    let folded = name.to_ascii_lowercase();
    if model
        .opaque_packages
        .iter()
        .any(|package| folded.trim_start_matches("lib").starts_with(&package.to_ascii_lowercase()))
    {
        return Ok(None);
    }
    // What we could not evaluate may have declared it.
    let is_whole = model.incomplete.is_empty();
    let elsewhere =
        snapshot.builds.iter().any(|other| other.model.find(name).is_some_and(|id| !other.model[id].imported));
    if elsewhere || declaration(snapshot, name)?.is_some() {
        return Ok(is_whole.then_some(Verdict::Absent));
    }
    let suits = |id: TargetId| !is_link || !matches!(model[id].kind, TargetKind::Utility | TargetKind::Executable);
    let own = model.names.iter().filter(|&(_, &id)| suits(id) && !model[id].imported).map(|(name, _)| &**name);
    // A package's targets can have any name, even that of one of the tree's families.
    let is_closed = is_whole && model.opaque_packages.is_empty();
    let is_slip = |likely: &&str| {
        let stem = |name: &str| name.trim_end_matches(|c: char| c.is_ascii_digit()).to_owned();
        let is_version = is_link && folded == name && stem(name) == stem(likely);
        name.len() > 4 && !is_version && (is_closed || spelling::distance(name, likely) <= 1)
    };
    if let Some(likely) = guess::slip(name, own.clone()).filter(is_slip) {
        return Ok(Some(Verdict::Misspelt(likely.to_owned())));
    }
    let mut ends = (3..name.len()).filter(|&end| end > 3 || !name.as_bytes()[end].is_ascii_lowercase());
    let has_family = ends.next().and_then(|end| name.get(..end)).is_some_and(|prefix| {
        prefix != "lib" && own.clone().filter(|other| other.starts_with(prefix)).count() >= FAMILY
    });
    let is_near = || spelling::nearest(name, own.clone()).as_ref().is_some_and(is_slip);
    Ok((is_closed && (has_family || !is_link || name.contains("::") || is_near())).then(|| {
        Verdict::Unknown(guess::rewordings(model, name, own).into_iter().take(3).map(str::to_owned).collect())
    }))
}

fn effect(
    snapshot: &Snapshot,
    build: &Build,
    id: TargetId,
    link: &Link,
    is_link: bool,
    verdict: &Verdict,
) -> Result<Effect, Error> {
    let (model, name) = (&build.model, &*link.name);
    let target = &*model[build.graph().owner(id)].name;
    let location = links::place(snapshot, build, id, link)?;
    let verb = if is_link { "links" } else { "depends on" };
    let outcome = match is_link && !name.contains("::") {
        true => format!("The linker will be given `-l{name}`, and fail."),
        false => "CMake will stop.".to_owned(),
    };
    let (message, advice, likely) = match verdict {
        Verdict::Absent => ("which this configuration does not build", "Use it only where it exists.".into(), name),
        Verdict::Misspelt(likely) if !name.is_ascii() => (
            "which is no target",
            format!("The word holds characters that are not ASCII. Did you mean `{likely}`?"),
            &**likely,
        ),
        Verdict::Misspelt(likely) => ("which is no target", format!("Did you mean `{likely}`?"), &**likely),
        Verdict::Unknown(alike) => match alike.as_slice() {
            [] => ("which is no target", "Was it renamed or removed?".into(), name),
            [likely] => ("which is no target", format!("Did you mean `{likely}`?"), &**likely),
            _ => ("which is no target", format!("Names like it are {}.", quoted_list(alike)), name),
        },
    };
    let mut explains = vec![Symptom::new("configure-error", About::Line(location.path.clone(), location.line))];
    let calls = model.stack(link.call).map(|call| About::Line(model.path(call.span).to_owned(), call.span.line));
    explains.extend(calls.map(|line| Symptom::new("configure-error", line)));
    explains.push(Symptom::new("missing-link", About::Subject(likely.to_owned())));
    explains.extend(
        ["unused-link", "missing-link", "generated-header-race"]
            .map(|rule| Symptom::new(rule, About::Target(target.into()))),
    );
    explains.push(Symptom::new("generated-header-race", About::Subject(likely.to_owned())));
    let links = Vec::from_iter(is_link.then(|| LinkChange::new(LinkAction::AddPrivate, target, likely)));
    let proposal = respelling(snapshot, &location, name, likely)?.map(|proposal| Proposal { links, ..proposal });
    Ok(Effect {
        // One word can serve several targets.
        cause: format!("{}\n{name}", location.path),
        rank: u32::from(!is_link),
        help: format!("{outcome} {advice}"),
        explains,
        proposals: proposal.into_iter().collect(),
        ..Effect::new(target, name, build.name(), location, format!("`{target}` {verb} `{name}`, {message}"))
    })
}

/// Replaces the word at `place`, which may leave off the same prefix as before.
fn respelling(snapshot: &Snapshot, place: &Location, name: &str, likely: &str) -> Result<Option<Proposal>, Error> {
    let text = snapshot.text_at(place)?;
    let word = text.trim_matches('"');
    let right = name.strip_suffix(word).and_then(|prefix| likely.strip_prefix(prefix)).filter(|right| *right != word);
    Ok(right.map(|right| Proposal {
        title: format!("write `{right}`"),
        safe: true,
        edits: vec![Edit::replace(place, text.replace(word, right))],
        links: Vec::new(),
    }))
}

/// Mends every place in the file. The spelling is safe only if it is one slip away, and nothing else is near.
fn fix(draft: &Draft, cause: &Cause) -> Result<Vec<Proposal>, Error> {
    let mut proposals = cause.lead.proposals.clone();
    let places = cause.effects.iter().filter(|effect| effect.location != cause.lead.location);
    for edit in places.flat_map(|effect| &effect.proposals).flat_map(|proposal| &proposal.edits) {
        proposals
            .iter_mut()
            .filter(|proposal| !proposal.edits.contains(edit))
            .for_each(|all| all.edits.push(edit.clone()));
    }
    let name = &cause.lead.subject;
    for (build, _) in &draft.graphs {
        let names = || build.model.names.keys().map(|name| &**name);
        let likely = spelling::nearest(name, names());
        let is_slip = likely.is_some_and(|likely| spelling::distance(name, likely) <= 1);
        let is_sure = is_slip && spelling::nearest(name, names().filter(|other| Some(*other) != likely)).is_none();
        proposals.iter_mut().for_each(|proposal| proposal.safe &= is_sure);
    }
    Ok(proposals)
}
