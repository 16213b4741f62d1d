//! The answers: for each unit, what it needs of the others, what it registers, and which generated files it reaches.

use serde::{Deserialize, Serialize};

use crate::facts::Kind;
use crate::name::{Name, words};
use crate::project::{Text, UnitId};
use crate::table::{EntityId, Table};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Index {
    pub(crate) paths: Vec<Text>,
    pub(crate) built: Vec<u32>,
    pub(crate) units: Vec<Summary>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    /// The certain ones first, and among them the most direct.
    pub needs: Vec<Need>,
    /// The certain uses of what is declared and nowhere visibly defined. These have no suppliers.
    pub undefined: Vec<Need>,
    pub registrations: Vec<Registration>,
    pub generated: Vec<GeneratedInclude>,
    /// Some source is generated, absent or in another language, so the unit may need or supply anything.
    pub partly_unread: bool,
    /// A source includes generated code whose uses we cannot foresee, so the unit may need anything.
    pub has_opaque_code: bool,
    pub defines_main: bool,
    /// It defines a C function that nothing declares, which others can find only by looking its name up.
    pub has_entry_points: bool,
    /// It defines some function or variable, unlike a source that is there because CMake asks for one.
    pub has_code: bool,
    /// Those of its include directories under which it reaches a file.
    pub read_directories: Vec<Text>,
}

/// A use of a symbol that the unit does not define.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Need {
    /// Any one of these defines it.
    pub suppliers: smallvec::SmallVec<[UnitId; 2]>,
    /// The linker will ask for it. Otherwise it only might.
    pub certain: bool,
    /// The line that uses it, directly or through inline code.
    pub used: Place,
    /// Unknown for code that is generated or pasted together.
    pub symbol: Option<Symbol>,
    /// For a certain need, the [`Place::file`] that defines the symbol, if just one does.
    pub defined_in: Option<u32>,
}

/// An object that registers something when the program starts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Registration {
    pub at: Place,
    pub object: Symbol,
    /// Its source defines no function that others could call, so it exists to be loaded.
    pub standalone: bool,
    /// The variable, or function with a static, that it ends up in.
    pub registry: Symbol,
    /// The units that define the registry. None does if it is inline.
    pub keepers: smallvec::SmallVec<[UnitId; 2]>,
}

/// A file that is made during the build, and how a source comes to include it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GeneratedInclude {
    pub file: u32,
    /// The source's own `#include` that leads there.
    pub from: Place,
    /// The `#include` that names it.
    pub at: Place,
    /// No `#if` that might be false lies on the way.
    pub live: bool,
}

/// A line of a file, whose path [`Index::path`] gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    pub file: u32,
    pub line: u32,
}

/// A function, variable or generated class, whose name [`Symbol::spell`] gives.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Symbol {
    pub declared: Place,
    /// Its own name, then those of the scopes around it.
    pub(crate) names: [u32; 4],
}

impl Summary {
    /// Fails if a file or unit that it mentions has no new number.
    pub(crate) fn renumber(
        &mut self,
        file: impl Fn(u32) -> Option<u32>,
        unit: impl Fn(UnitId) -> Option<UnitId>,
    ) -> Option<()> {
        let mut files: Vec<&mut u32> = Vec::new();
        let mut units: Vec<&mut UnitId> = Vec::new();
        for need in self.needs.iter_mut().chain(&mut self.undefined) {
            files.push(&mut need.used.file);
            files.extend(
                need.symbol.as_mut().map(|symbol| &mut symbol.declared.file).into_iter().chain(&mut need.defined_in),
            );
            units.extend(&mut need.suppliers);
        }
        for Registration { at, object, registry, keepers, .. } in &mut self.registrations {
            files.extend([&mut at.file, &mut object.declared.file, &mut registry.declared.file]);
            units.extend(keepers);
        }
        for GeneratedInclude { file, from, at, .. } in &mut self.generated {
            files.extend([file, &mut from.file, &mut at.file]);
        }
        for number in files {
            *number = file(*number)?;
        }
        for number in units {
            *number = unit(*number)?;
        }
        Some(())
    }
}

impl Symbol {
    pub(crate) fn of(table: &Table, id: EntityId) -> Symbol {
        let (facts, index) = table.locate(id);
        let entity = &facts.entities[index];
        let mut names = [entity.instantiated().unwrap_or(entity.name).0, 0, 0, 0];
        let mut scope = if entity.kind == Kind::Record { 0 } else { entity.scope };
        for name in &mut names[1..] {
            *name = facts.scopes[scope as usize].name.0;
            scope = facts.scopes[scope as usize].parent;
        }
        Symbol { declared: Place { file: table.file_of(id), line: entity.line }, names }
    }

    pub(crate) fn undeclared(name: Name, used: Place) -> Symbol {
        Symbol { declared: used, names: [name.0, 0, 0, 0] }
    }

    /// The same for one qualified name in any tree.
    pub fn key(&self) -> u128 {
        bytemuck::cast(self.names)
    }

    /// The qualified name, found again among the words of the files that declare and use it.
    pub fn spell(&self, texts: &[&[u8]]) -> Option<String> {
        let find = |name: Name| {
            let mut all = texts.iter().flat_map(|text| words(text));
            all.find(|word| Name::of(word) == name).map(|word| String::from_utf8_lossy(word).into_owned())
        };
        let scopes = self.names[1..].iter().rev().filter(|&&name| name != 0);
        let mut parts: Vec<String> = scopes.filter_map(|&name| find(Name(name))).collect();
        let class = parts.last().cloned().unwrap_or_default();
        parts.push(match Name(self.names[0]) {
            Name::CONSTRUCTOR => class,
            Name::DESTRUCTOR => format!("~{class}"),
            Name::OPERATOR => "operator".to_owned(),
            name => find(name)?,
        });
        Some(parts.join("::"))
    }
}

impl Index {
    pub fn unit(&self, unit: UnitId) -> &Summary {
        &self.units[unit.0 as usize]
    }

    pub fn units(&self) -> impl Iterator<Item = &Summary> {
        self.units.iter()
    }

    pub fn path(&self, place: Place) -> &str {
        &self.paths[place.file as usize]
    }

    pub fn generated_path(&self, include: &GeneratedInclude) -> &str {
        &self.paths[include.file as usize]
    }

    /// The files that the sources reach, themselves included.
    pub fn files(&self) -> impl Iterator<Item = &Text> {
        self.paths.iter()
    }

    /// The files that are made during the build and included, each with its [`GeneratedInclude::file`].
    pub fn generated_files(&self) -> impl Iterator<Item = (u32, &str)> {
        self.built.iter().map(|&file| (file, &*self.paths[file as usize]))
    }
}
