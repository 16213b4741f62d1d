//! The rule `duplicate-runtime`.

mod copies;
mod fix;
mod taken;

use cmedic_cmake::Platform;
use cmedic_cmake::model::{TargetId, TargetKind};

use self::copies::{Meeting, Processes, Route};
use super::Rule;
use crate::effect::Effect;
use crate::error::Error;
use crate::finding::{Chain, Severity, Step};
use crate::links;
use crate::needs::{self, Needs};
use crate::snapshot::Snapshot;

pub static RULE: Rule = Rule {
    id: "duplicate-runtime",
    summary: "two copies in one process of a library that registers things at start-up",
    explanation: r#"
A library that registers options, passes or targets keeps global state, and a process can have it only once. With two
copies it aborts with "Option registered more than once", or each half sees a registry of its own. It happens when:

- a binary links a static library beside the dylib that holds it, as with `LLVMSupport` by name beside `libLLVM`, or
  `MLIRIR` outside `mlir_target_link_libraries`;
- a plugin links a static library that its host holds. The hosts are the module's `PLUGIN_TOOL`, or else the executables
  that export their symbols;
- two shared libraries or modules of one process each link it.

The static copy may be many links away. The finding shows the way to both copies, and points at the link where a target
that counts on the first takes in the second. Its `target` is the binary that holds the extra copy.

A module's own objects and plain C libraries are not reported, nor is an archive from which the linker takes nothing. A
copy that is hidden by `--exclude-libs` or an export list works on ELF but not where modules share one symbol table. It
is a warning, as is a module's copy that its code does not use, and an error only for Emscripten. A shared library that
hides its own copy, as `libclang` does, is nobody's first copy and may be loaded beside any other.

The patch moves a library that is named raw into the component list or wrapper that the dylib build drops. From a plugin
it removes what the host supplies, and leaves the plugin its objects and its other dependencies. Where the links ordered
a generated header, the plugin gets a dependency on it.
"#,
    reads: needs::reads,
    check,
    describe,
    fix: fix::fix,
    ..Rule::DEFAULT
};

fn check(snapshot: &Snapshot) -> Result<Vec<Effect>, Error> {
    Processes::prepare(snapshot)?;
    snapshot.each_sound_build(|build| {
        let (processes, mut effects) = (Processes::of(snapshot, build)?, Vec::new());
        for routes in build.model.target_ids().map(|binary| processes.routes(binary)) {
            for route in &routes {
                // A cause is told by a binary that has no other, where there is one, since mending it mends that.
                let has_others = routes.iter().any(|other| other.owner != route.owner);
                let rank = |effect: Effect| Effect { rank: 2 * effect.rank + u32::from(has_others), ..effect };
                effects.extend(effects_of(snapshot, &processes, route)?.into_iter().map(rank));
            }
        }
        Ok(effects)
    })
}

fn effects_of(snapshot: &Snapshot, processes: &Processes, route: &Route) -> Result<Vec<Effect>, Error> {
    let build = processes.build;
    let name = |id: TargetId| &*build.model[id].name;
    let (binary, keeper) = (name(route.binary), name(route.keeper));
    let Some(link) = links::edge(build, route.owner, route.entry) else { return Ok(Vec::new()) };
    let location = links::place(snapshot, build, route.owner, link)?;
    let is_module = build.model[route.binary].kind == TargetKind::ModuleLibrary;
    let is_harmless = processes.hides(route.binary) || route.meeting == Meeting::Neighbour;
    let is_harmless = is_harmless || route.libraries.iter().all(|&library| processes.is_idle(route.binary, library));
    let is_harmless = is_harmless && build.platform() != Platform::Emscripten;
    let beside = match route.meeting {
        Meeting::Linked => format!("`{keeper}`, which it links"),
        Meeting::Host(host) if host == route.keeper => format!("its host `{keeper}`"),
        Meeting::Host(host) => format!("`{keeper}`, which its host `{}` links", name(host)),
        Meeting::Sibling(program) => format!("`{keeper}`, which `{}` loads too", name(program)),
        Meeting::Neighbour => format!("the module `{keeper}`"),
    };
    let help = help(processes, route, is_harmless);

    let mut effects = Vec::new();
    for (rank, &library) in route.libraries.iter().enumerate() {
        let message = format!("`{binary}` holds a second copy of `{}`, beside the one in {beside}", name(library));
        // The change may have written a link on the way to the owner, or one below it.
        let mut suspects = Vec::new();
        if rank == 0 {
            suspects = links::places_along(snapshot, build, &route.path(build, library))?;
            suspects.retain(|place| *place != location);
        }
        effects.push(Effect {
            detail: name(route.owner).to_owned(),
            cause: name(route.owner).to_owned(),
            rank: 2 * rank as u32 + u32::from(route.owner != route.binary),
            suspects,
            help: help.clone(),
            at_most: is_harmless.then_some(Severity::Warning),
            passes_on: Some(if is_module { Severity::Warning } else { Severity::Error }),
            ..Effect::new(binary, name(library), build.name(), location.clone(), message)
        });
    }
    Ok(effects)
}

fn help(processes: &Processes, route: &Route, is_harmless: bool) -> String {
    let build = processes.build;
    let name = |id: TargetId| &*build.model[id].name;
    let (owner, entry, keeper) = (name(route.owner), name(route.entry), name(route.keeper));
    let outcome = match is_harmless {
        true => "The copies stay apart on ELF, but the process aborts where modules share one symbol table.",
        false => {
            "Both copies register themselves, so the process aborts at start-up or sees only half of what is there."
        }
    };
    let advice = match route.meeting {
        Meeting::Host(_)
            if processes.is_flavour_of(route.binary, route.entry) && fix::twin(build, route.entry).is_none() =>
        {
            format!(
                "Compile the sources of `{entry}` in an OBJECT library, and give both targets its `$<TARGET_OBJECTS:...>`."
            )
        }
        Meeting::Host(_) if !is_harmless => format!("Let the host supply what `{entry}` brings."),
        Meeting::Linked if route.keeper_has_entry => {
            format!("Have `{owner}` take `{entry}` from `{keeper}` in this build.")
        }
        _ if is_harmless => format!("Stop using `{entry}` here, or take it from a shared library."),
        _ => format!("Either build `{entry}` against `{keeper}`, or keep `{keeper}` out of this process."),
    };
    format!("{outcome} {advice}")
}

/// Shows the way to both copies, and one thing that the library registers.
fn describe(snapshot: &Snapshot, effect: &mut Effect) -> Result<(), Error> {
    let Some((build, binary)) = snapshot.target_of(effect) else { return Ok(()) };
    let (processes, library) = (Processes::of(snapshot, build)?, build.target(&effect.subject)?);
    let is_ours = |route: &Route| *build.model[route.owner].name == effect.detail && route.libraries.contains(&library);
    let Some(route) = processes.routes(binary).into_iter().find(is_ours) else { return Ok(()) };
    links::tell(snapshot, build, effect, "the extra copy", &route.path(build, library))?;

    let start = match route.meeting {
        Meeting::Linked => binary,
        Meeting::Host(program) | Meeting::Sibling(program) => program,
        Meeting::Neighbour => route.keeper,
    };
    let to_keeper = build.graph().dependency_path(start, route.keeper).filter(|_| start != route.keeper);
    let mut first: Chain = links::chain(snapshot, build, "the first copy", &to_keeper.unwrap_or(vec![start]))?;
    let declared = snapshot.locate(&build.model, build.declaration(route.keeper).span)?;
    let holds = format!("`{}` already holds `{}`", build.model[route.keeper].name, effect.subject);
    effect.related.push((declared.clone(), holds));
    first.steps.push(Step {
        name: format!("its own {}", effect.subject),
        note: "holds".into(),
        location: Some(declared),
    });
    effect.chains.push(first);
    let registration = Needs::of(snapshot)?.registration(snapshot, build, library)?;
    effect.related.extend(registration.map(|related| (related.location, related.message)));
    Ok(())
}
