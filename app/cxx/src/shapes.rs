//! The types that declarations name, resolved in their own files, so that any other file can follow them.

use rayon::prelude::*;

use crate::facts::{Entity, Kind, Role, Slot};
use crate::graph::{FileId, Nature, Reach};
use crate::lookup::{Owner, Resolver};
use crate::name::Name;
use crate::table::{EntityId, Table, in_scope};

#[derive(Clone, Default)]
enum Shape {
    #[default]
    Unknown,
    /// `None` stands for a base that could not be found.
    Bases(Box<[Option<EntityId>]>),
    Type {
        dot: Option<EntityId>,
        arrow: Option<EntityId>,
    },
    Definition(Owner),
    /// What a namespace alias stands for.
    Namespace(Name),
}

pub(crate) struct Shapes(Vec<Shape>);

impl Shapes {
    pub fn new(table: &Table) -> Self {
        let mut shapes = table.filled(Shape::Unknown);
        let mut rest = &mut shapes[..];
        let files = 0..table.graph.files.len() as FileId;
        let parts: Vec<_> =
            files.filter_map(|file| Some((file, rest.split_off_mut(..table.ids(file).len())?))).collect();
        parts.into_par_iter().for_each_init(
            || Reach::new(table.graph),
            |reach, (file, shapes)| {
                if !shapes.is_empty() && table.graph.file(file).nature != Nature::TableGen {
                    let mut resolver = Resolver::new(table, None, file, reach);
                    for ((id, entity), shape) in table.entities(file).zip(shapes) {
                        *shape = shape_of(id, entity, &mut resolver).unwrap_or_default();
                    }
                }
            },
        );
        Shapes(shapes)
    }

    pub fn bases(&self, class: EntityId) -> &[Option<EntityId>] {
        if let Shape::Bases(bases) = &self.0[class as usize] { bases } else { &[] }
    }

    pub fn type_of(&self, id: EntityId, through_arrow: bool) -> Option<EntityId> {
        let Shape::Type { dot, arrow } = self.0[id as usize] else { return None };
        if through_arrow { arrow } else { dot }
    }

    pub fn namespace(&self, alias: EntityId) -> Option<Name> {
        if let Shape::Namespace(namespace) = self.0[alias as usize] { Some(namespace) } else { None }
    }

    pub fn owner(&self, id: EntityId) -> Option<Owner> {
        if let Shape::Definition(owner) = self.0[id as usize] { Some(owner) } else { None }
    }
}

fn shape_of(id: EntityId, entity: &Entity, resolver: &mut Resolver) -> Option<Shape> {
    let table = resolver.table;
    match entity.kind {
        Kind::Class => {
            let uses = table.uses(id);
            resolver.resolve(id, uses.len());
            let bases = uses.iter().enumerate().filter(|(_, used)| used.role == Role::BASE);
            Some(Shape::Bases(bases.map(|(index, _)| named_type(resolver, Slot::at(index), id)).collect()))
        }
        Kind::Function | Kind::Variable if entity.owner != Slot::NONE => {
            resolver.resolve(id, entity.owner.index()? + 1);
            let found = resolver.at(entity.owner)?;
            if let Some(class) = resolver.class_named(found, false).filter(|&id| table.entity(id).kind == Kind::Class) {
                return Some(Shape::Definition(Owner::Class(class)));
            }
            let named = table.named(entity.name);
            let declares = |&&namespace: &&_| resolver.visible(in_scope(named.free, namespace)).next().is_some();
            let namespace = found.namespaces.iter().find(declares).or(found.namespaces.first())?;
            Some(Shape::Definition(Owner::Namespace(*namespace)))
        }
        Kind::Function | Kind::Variable | Kind::Alias => {
            resolver.resolve(id, entity.ty.dot.index().max(entity.ty.arrow.index())? + 1);
            if let Some(found) =
                resolver.at(entity.ty.dot).filter(|found| entity.kind == Kind::Alias && found.entities.is_empty())
                && let [namespace] = found.namespaces[..]
            {
                return Some(Shape::Namespace(namespace));
            }
            Some(Shape::Type {
                dot: named_type(resolver, entity.ty.dot, id),
                arrow: named_type(resolver, entity.ty.arrow, id),
            })
        }
        _ => None,
    }
}

/// Of what a use means, the declaration that best leads to a class.
fn named_type(resolver: &Resolver, slot: Slot, user: EntityId) -> Option<EntityId> {
    let rank = |&id: &EntityId| match resolver.table.entity(id).kind {
        Kind::Class | Kind::GeneratedClass | Kind::GeneratedInterface => 0,
        Kind::Forward => 1,
        Kind::Alias => 2,
        _ => 3,
    };
    resolver.at(slot)?.entities.iter().copied().filter(|&id| id != user).min_by_key(rank)
}
