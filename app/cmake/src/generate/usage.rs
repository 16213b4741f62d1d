//! Links, and the usage requirements that travel along them.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Generator;
use crate::failure::Flow;
use crate::genex::{self, Context};
use crate::language::Site;
use crate::language::names::{self, Name};
use crate::language::policies::Policy;
use crate::limits;
use crate::text::{Value, list};

#[derive(Clone)]
pub struct Edge {
    pub name: Value,
    pub target: Option<usize>,
    pub site: Site,
    pub link_only: bool,
    pub compile_only: bool,
    pub whole_archive: bool,
}

/// Items, each with the linked target that supplied it.
type Requirements = Rc<[(Value, Option<usize>)]>;

#[derive(Default)]
pub struct Memory {
    /// Keyed by the head target too, where the text asks about it.
    edges: FxHashMap<(usize, Name, Option<usize>), Rc<[Edge]>>,
    /// By target: the targets whose usage requirements it passes on, unless that depends on who asks.
    passed_on: Vec<Option<Rc<[u32]>>>,
    suppliers: FxHashMap<usize, Rc<[u32]>>,
    required: FxHashMap<(usize, Name), Requirements>,
    /// For each property, whether each target has it at all. Few do, so most of a closure is skipped.
    holders: FxHashMap<Name, Rc<[bool]>>,
    /// The properties being evaluated. One that refers back to itself adds nothing.
    active: FxHashSet<(usize, Name)>,
}

fn depends_on_head(text: &[u8]) -> bool {
    genex::is_present(text) && crate::text::find(text, b"$<TARGET_P").is_some()
}

impl Generator<'_> {
    /// The evaluated entries of a property that lists targets or files, each with the command that added it.
    pub(super) fn entries(&mut self, id: usize, property: Name, head: Option<usize>) -> Flow<Vec<(Value, Site)>> {
        let target = &self.state.project.targets[id];
        let Some(text) = target.properties.get(property).cloned() else { return Ok(Vec::new()) };
        let (context, mut site) = (Context { head, directory: target.directory }, target.site);
        let starts: Vec<_> =
            target.edges.iter().filter(|edge| edge.0 == property).map(|edge| (edge.1 as usize, edge.2)).collect();
        let (mut starts, mut entries) = (starts.into_iter().peekable(), Vec::new());
        for (offset, piece) in genex::split(&text, b';') {
            while let Some((_, later)) = starts.next_if(|start| start.0 <= offset) {
                site = later;
            }
            let outer = std::mem::replace(&mut self.state.site, site);
            limits::hold(2 * size_of::<Edge>());
            list::for_each(&self.evaluate(&piece, context)?, |entry| {
                if !entry.is_empty() {
                    entries.push((entry, site));
                }
            });
            self.state.check_limits()?;
            self.state.site = outer;
        }
        Ok(entries)
    }

    pub(super) fn edges(&mut self, id: usize, property: Name, head: Option<usize>) -> Flow<Rc<[Edge]>> {
        let target = &self.state.project.targets[id];
        let Some(text) = target.properties.get(property) else { return Ok(Rc::default()) };
        let (key, directory) = ((id, property, head.filter(|_| depends_on_head(text))), target.directory);
        if let Some(edges) = self.usage.edges.get(&key) {
            return Ok(edges.clone());
        }
        self.usage.edges.insert(key, Rc::default());
        let mut edges = Vec::new();
        for (entry, site) in self.entries(id, property, head)? {
            let marks = entry.iter().take_while(|&&byte| byte <= genex::WHOLE_ARCHIVE).count();
            let (name, has) = (entry.starting_at(marks), |mark| entry[..marks].contains(&mark));
            let target = self.resolve(directory, &name);
            let [link_only, compile_only, whole_archive] =
                [genex::LINK_ONLY, genex::COMPILE_ONLY, genex::WHOLE_ARCHIVE].map(has);
            edges.push(Edge { name, target, site, link_only, compile_only, whole_archive });
        }
        let edges: Rc<[Edge]> = edges.into();
        self.usage.edges.insert(key, edges.clone());
        Ok(edges)
    }

    /// A target's own links, with those that its links put on it or take off it.
    pub(super) fn direct_links(&mut self, id: usize) -> Flow<Vec<Edge>> {
        let mut links = self.edges(id, names::LINK_LIBRARIES, Some(id))?.to_vec();
        for property in [names::INTERFACE_LINK_LIBRARIES_DIRECT, names::INTERFACE_LINK_LIBRARIES_DIRECT_EXCLUDE] {
            let holders = self.holders(property);
            if !holders.is_empty() {
                for supplier in
                    self.closure(&links, id)?.into_iter().filter(|&it| holders.get(it as usize) == Some(&true))
                {
                    let edges = self.edges(supplier as usize, property, Some(id))?;
                    limits::spend((edges.len() * links.len()) as u64);
                    self.state.check_limits()?;
                    links.retain(|link| edges.iter().all(|edge| edge.name != link.name));
                    if property == names::INTERFACE_LINK_LIBRARIES_DIRECT {
                        links.splice(..0, edges.iter().cloned());
                    }
                }
            }
        }
        Ok(links)
    }

    /// Empty if no target has the property.
    fn holders(&mut self, property: Name) -> Rc<[bool]> {
        let targets = &self.state.project.targets;
        let find = || {
            let holders: Rc<[bool]> = targets.iter().map(|target| target.properties.get(property).is_some()).collect();
            if holders.contains(&true) { holders } else { Rc::default() }
        };
        self.usage.holders.entry(property).or_insert_with(find).clone()
    }

    fn passed_on(&mut self, id: usize, head: usize) -> Flow<Rc<[u32]>> {
        let edges = self.edges(id, names::INTERFACE_LINK_LIBRARIES, Some(head))?;
        let targets: Rc<[u32]> =
            edges.iter().rev().filter(|edge| !edge.link_only).filter_map(|edge| Some(edge.target? as u32)).collect();
        if !self.state.project.targets[id]
            .properties
            .get(names::INTERFACE_LINK_LIBRARIES)
            .is_some_and(|text| depends_on_head(text))
        {
            self.usage.passed_on.resize(self.state.project.targets.len(), None);
            self.usage.passed_on[id] = Some(targets.clone());
        }
        Ok(targets)
    }

    /// The targets whose usage requirements reach `head` through `links`, depth first as CMake takes them.
    fn closure(&mut self, links: &[Edge], head: usize) -> Flow<Vec<u32>> {
        let mut pending: Vec<u32> =
            links.iter().rev().filter(|link| !link.link_only).filter_map(|link| Some(link.target? as u32)).collect();
        let (mut seen, mut found) =
            (fixedbitset::FixedBitSet::with_capacity(self.state.project.targets.len()), Vec::new());
        seen.grow_and_insert(head);
        while let Some(id) = pending.pop() {
            if seen.contains(id as usize) {
                continue;
            }
            seen.grow_and_insert(id as usize);
            found.push(id);
            let before = pending.len();
            match self.usage.passed_on.get(id as usize) {
                Some(Some(further)) => pending.extend(further.iter().filter(|&&it| !seen.contains(it as usize))),
                _ => pending.extend_from_slice(&self.passed_on(id as usize, head)?),
            }
            limits::spend(10 + 2 * (pending.len() - before) as u64);
        }
        self.state.check_limits()?;
        Ok(found)
    }

    /// Every target that `head` links, through the private links of archives too.
    fn link_line(&mut self, head: usize) -> Flow<Vec<u32>> {
        let linked = |edge: &Edge| edge.target.filter(|_| !edge.compile_only);
        let mut pending: Vec<usize> = self.direct_links(head)?.iter().rev().filter_map(linked).collect();
        let (mut seen, mut found) = (FxHashSet::from_iter([head]), Vec::new());
        while let Some(id) = pending.pop() {
            limits::spend(10);
            if seen.insert(id) {
                found.push(id as u32);
                pending.extend(
                    self.edges(id, names::INTERFACE_LINK_LIBRARIES, Some(head))?.iter().rev().filter_map(linked),
                );
            }
        }
        self.state.check_limits()?;
        Ok(found)
    }

    /// A target's own value for a property, evaluated.
    pub(super) fn own_items(&mut self, id: usize, property: Name, head: Option<usize>) -> Flow<Vec<Value>> {
        let target = &self.state.project.targets[id];
        let context = Context { head, directory: target.directory };
        let Some(text) = target.properties.get(property).cloned().filter(|_| self.usage.active.insert((id, property)))
        else {
            return Ok(Vec::new());
        };
        let items = self.evaluate(&text, context);
        self.usage.active.remove(&(id, property));
        Ok(list::split(&items?))
    }

    fn collect(&mut self, suppliers: &[u32], property: Name, head: Option<usize>) -> Flow<Vec<(Value, Option<usize>)>> {
        let (holders, mut items) = (self.holders(property), Vec::new());
        for supplier in suppliers.iter().map(|&id| id as usize).filter(|&id| holders.get(id) == Some(&true)) {
            items.extend(self.own_items(supplier, property, head)?.into_iter().map(|item| (item, Some(supplier))));
            if items.len() > limits::ELEMENTS {
                limits::overflow();
            }
            self.state.check_limits()?;
        }
        Ok(items)
    }

    /// What a target is built with: its own `property`, then the `interface` property of all that it links.
    pub fn required(&mut self, id: usize, property: Name, interface: Name) -> Flow<Requirements> {
        if let Some(items) = self.usage.required.get(&(id, property)) {
            return Ok(items.clone());
        }
        let mut items: Vec<_> = self.own_items(id, property, Some(id))?.into_iter().map(|item| (item, None)).collect();
        let directory = self.state.project.targets[id].directory;
        // Unlike its other properties, a directory's definitions reach its targets as they are at its end.
        if property == names::COMPILE_DEFINITIONS
            && let Some(text) = self.state.project.directories[directory].properties.get(property).cloned()
        {
            let inherited = self.evaluate(&text, Context { head: Some(id), directory })?;
            items.extend(list::split(&inherited).into_iter().map(|item| (item, None)));
        }
        items.extend(self.taken_in(id, interface)?);
        let mut seen = FxHashSet::default();
        items.retain(|item| seen.insert(item.0.clone()));
        let items: Requirements = items.into();
        // Only `$<TARGET_PROPERTY>` asks twice, and a result worked out inside a cycle is partial.
        if self.depth > 0 && self.usage.active.len() <= 1 {
            limits::hold(size_of_val(&*items));
            self.usage.required.insert((id, property), items.clone());
        }
        Ok(items)
    }

    /// The `interface` property of all that a target links.
    pub(super) fn taken_in(&mut self, id: usize, interface: Name) -> Flow<Vec<(Value, Option<usize>)>> {
        if self.holders(interface).is_empty() {
            return Ok(Vec::new());
        }
        if interface == names::INTERFACE_LINK_OPTIONS
            && self.state.project.targets[id].policies.is_new(Policy::LINK_OPTIONS_PASS_PRIVATE_LINKS)
        {
            let linked = self.link_line(id)?;
            return self.collect(&linked, interface, Some(id));
        }
        if !self.usage.suppliers.contains_key(&id) {
            let links = self.direct_links(id)?;
            let suppliers = self.closure(&links, id)?;
            limits::hold(size_of_val(&*suppliers));
            self.usage.suppliers.insert(id, suppliers.into());
        }
        self.collect(&self.usage.suppliers[&id].clone(), interface, Some(id))
    }

    /// What a target gives those that link it: its `interface` property, then that of all that it passes on.
    pub fn supplied(&mut self, id: usize, interface: Name, head: Option<usize>) -> Flow<Vec<Value>> {
        let links = self.edges(id, names::INTERFACE_LINK_LIBRARIES, head)?;
        let suppliers = [vec![id as u32], self.closure(&links, id)?].concat();
        Ok(self.collect(&suppliers, interface, head)?.into_iter().map(|item| item.0).collect())
    }
}
