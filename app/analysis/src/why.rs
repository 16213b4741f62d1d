//! Every way that a library reaches a target, and what needs it.

use cmedic_cmake::model::{Link, TargetId, TargetKind};
use cmedic_tree::path;
use serde::Serialize;

use crate::error::Error;
use crate::finding::{Location, Related};
use crate::links::{self, Binaries, TargetSet};
use crate::needs::Needs;
use crate::snapshot::{Build, Snapshot};

const SHOWN_USES: usize = 8;

#[derive(Debug, Serialize)]
pub struct Answer {
    pub target: String,
    pub library: String,
    /// The library is none of the tree's, so what needs it is not known.
    pub external: bool,
    pub routes: Vec<Routes>,
    /// The configurations that have no link graph to ask.
    pub unknown: Vec<String>,
    /// A few places that need the library: in the target's sources, and then in those of its static libraries.
    pub uses: Vec<Use>,
}

#[derive(Debug, Serialize)]
pub struct Use {
    pub target: String,
    #[serde(flatten)]
    pub place: Related,
}

/// The links that lie on some path from the target to the library, in configurations that agree on them. The paths
/// themselves can number millions.
#[derive(Debug, Serialize)]
pub struct Routes {
    pub configurations: Vec<String>,
    pub edges: Vec<Edge>,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Edge {
    pub from: String,
    pub to: String,
    /// `from` holds or loads `to`, but does not put it on the target's link line.
    pub private: bool,
    pub location: Location,
}

pub fn ask(snapshot: &Snapshot, target: &str, library: &str) -> Result<Answer, Error> {
    let Some(first) = snapshot.sound_builds().next() else {
        return Err(Error::Request("no configuration could be evaluated to the end; `cmedic check` says why".into()));
    };
    let knowing = |name: &str| snapshot.sound_builds().find(|build| build.model.find(name).is_some()).unwrap_or(first);
    knowing(target).target(target)?;
    let targets = snapshot.sound_builds().flat_map(|build| &build.model.targets);
    let mut links = targets.flat_map(|target| target.links.iter().chain(&target.interface_links));
    let external = match knowing(library).target(library) {
        Ok(id) => knowing(library).model[id].imported,
        Err(_) if links.any(|link| names_file(link, library)) => true,
        Err(error) => return Err(error),
    };
    let mut routes: Vec<Routes> = Vec::new();
    for build in snapshot.sound_builds() {
        let edges = build.model.find(target).map(|target| edges(snapshot, build, target, library));
        let edges = edges.transpose()?.unwrap_or_default();
        match routes.iter_mut().find(|same| same.edges == edges) {
            Some(same) => same.configurations.push(build.name().to_owned()),
            None => routes.push(Routes { configurations: vec![build.name().to_owned()], edges }),
        }
    }
    let unknown = snapshot.builds.iter().filter(|build| !build.is_sound()).map(|build| build.name().to_owned());
    let ends = |build: &Build| build.model.find(target).zip(build.model.find(library));
    let uses = match snapshot.sound_builds().find_map(|build| Some((build, ends(build)?))) {
        Some((build, (target, library))) if !external => uses(snapshot, build, target, library)?,
        _ => Vec::new(),
    };
    Ok(Answer {
        target: target.to_owned(),
        library: library.to_owned(),
        external,
        routes,
        unknown: unknown.collect(),
        uses,
    })
}

fn uses(snapshot: &Snapshot, build: &Build, target: TargetId, library: TargetId) -> Result<Vec<Use>, Error> {
    let needs = Needs::of(snapshot)?;
    let of = |user: TargetId, most: usize| -> Result<Vec<Use>, Error> {
        let places = needs.uses(snapshot, build, user, library)?.into_iter().take(most);
        Ok(places.map(|place| Use { target: build.model[user].name.to_string(), place }).collect())
    };
    let mut uses = of(target, SHOWN_USES)?;
    let line = build.graph().link_line(target);
    for user in line.iter().filter(|&user| build.model[user].kind == TargetKind::StaticLibrary && user != library) {
        if uses.len() < SHOWN_USES && needs.surely_needs(build, user, library) {
            uses.extend(of(user, 1)?);
        }
    }
    Ok(uses)
}

/// Whether a link is to no target but to this library, which `m`, `-lm` and `/usr/lib/libm.so` all are.
fn names_file(link: &Link, library: &str) -> bool {
    fn bare(name: &str) -> &str {
        let file = path::file_name(name.strip_prefix("-l").unwrap_or(name));
        file.strip_prefix("lib").unwrap_or(file).split('.').next().unwrap_or_default()
    }
    link.target.is_none() && bare(&link.name) == bare(library)
}

fn edges(snapshot: &Snapshot, build: &Build, target: TargetId, name: &str) -> Result<Vec<Edge>, Error> {
    let (model, graph, binaries) = (&build.model, build.graph(), Binaries::of(build)?);
    let library = model.find(name);
    let passed_on = |from: TargetId| if from == target { graph.links(from) } else { graph.interface(from) };
    let to_file = |from: TargetId| {
        let links = if from == target { &model[from].links } else { &model[from].interface_links };
        links.iter().find(|link| library.is_none() && names_file(link, name))
    };
    let mut nodes = graph.link_line(target);
    nodes.insert(target);
    let mut leads: TargetSet = nodes.iter().filter(|&node| to_file(node).is_some()).chain(library).collect();
    let mut grown = true;
    while grown {
        grown = false;
        for node in nodes.iter() {
            grown |= passed_on(node).iter().any(|&next| leads.contains(next)) && leads.insert(node);
        }
    }

    let mut steps = Vec::new();
    for from in nodes.intersection(&leads).filter(|&from| Some(from) != library) {
        steps.extend(passed_on(from).iter().filter(|&&to| leads.contains(to)).map(|&to| (from, to, false)));
    }
    // A dylib that holds the library is a way to it, though the library is not on the link line. Nearly everything
    // links such a dylib, so only the shortest way to it is given.
    let holds = |&(holder, library): &(TargetId, TargetId)| {
        binaries.whole(holder).contains(library)
            && model[holder].kind != TargetKind::StaticLibrary
            && !passed_on(holder).contains(&library)
    };
    for (holder, library) in nodes.iter().filter_map(|node| Some((node, library?))).filter(holds) {
        let way = graph.path(target, holder).filter(|_| holder != target).unwrap_or_default();
        for step in way.windows(2).map(|pair| (pair[0], pair[1], false)).chain([(holder, library, true)]) {
            steps.extend((!steps.contains(&step)).then_some(step));
        }
    }
    let edge = |from: TargetId, to: &str, link: Option<&Link>, private: bool| {
        let location = match link {
            Some(link) => links::place(snapshot, build, from, link)?,
            None => snapshot.locate(model, build.declaration(from).span)?,
        };
        Ok(Edge { from: model[from].name.to_string(), to: to.to_owned(), private, location })
    };
    let between =
        steps.into_iter().map(|(from, to, private)| edge(from, &model[to].name, links::edge(build, from, to), private));
    let last = nodes.iter().filter_map(|from| to_file(from).map(|link| edge(from, &link.name, Some(link), false)));
    between.chain(last).collect()
}
