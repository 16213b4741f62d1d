//! Interned names of variables, commands and properties, so that looking one up is indexing an array.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::limits;
use crate::text::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name(u32);

impl Name {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Declares a constant for each name that the evaluator itself uses.
macro_rules! known {
    ($($name:ident $(= $text:literal)?)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms, dead_code)]
        enum Known { $($name),* }
        $(#[allow(dead_code)] pub const $name: Name = Name(Known::$name as u32);)*
        const KNOWN: &[&str] = &[$(known!(@text $name $($text)?)),*];
    };
    (@text $name:ident) => { stringify!($name) };
    (@text $name:ident $text:literal) => { $text };
}

known! {
    EMPTY = ""
    // The keywords of conditions, by precedence.
    OPEN = "(" CLOSE = ")"
    EXISTS IS_READABLE IS_WRITABLE IS_EXECUTABLE IS_DIRECTORY IS_SYMLINK IS_ABSOLUTE COMMAND POLICY TARGET TEST DEFINED
    MATCHES LESS LESS_EQUAL GREATER GREATER_EQUAL EQUAL STRLESS STRLESS_EQUAL STRGREATER STRGREATER_EQUAL STREQUAL
    VERSION_LESS VERSION_LESS_EQUAL VERSION_GREATER VERSION_GREATER_EQUAL VERSION_EQUAL IS_NEWER_THAN IN_LIST PATH_EQUAL
    NOT AND OR
    // Variables.
    ARGC ARGV ARGN CMAKE_CURRENT_FUNCTION CMAKE_CURRENT_FUNCTION_LIST_FILE CMAKE_CURRENT_FUNCTION_LIST_DIR
    CMAKE_CURRENT_FUNCTION_LIST_LINE CMAKE_CURRENT_LIST_LINE CMAKE_CURRENT_LIST_FILE CMAKE_CURRENT_LIST_DIR
    CMAKE_PARENT_LIST_FILE CMAKE_CURRENT_SOURCE_DIR CMAKE_CURRENT_BINARY_DIR CMAKE_MATCH_COUNT
    CMAKE_MATCH_0 CMAKE_MATCH_1 CMAKE_MATCH_2 CMAKE_MATCH_3 CMAKE_MATCH_4 CMAKE_MATCH_5 CMAKE_MATCH_6 CMAKE_MATCH_7
    CMAKE_MATCH_8 CMAKE_MATCH_9
    // Properties.
    LINK_LIBRARIES INTERFACE_LINK_LIBRARIES INTERFACE_LINK_LIBRARIES_DIRECT INTERFACE_LINK_LIBRARIES_DIRECT_EXCLUDE
    SOURCES INTERFACE_SOURCES INCLUDE_DIRECTORIES INTERFACE_INCLUDE_DIRECTORIES COMPILE_DEFINITIONS
    INTERFACE_COMPILE_DEFINITIONS COMPILE_OPTIONS INTERFACE_COMPILE_OPTIONS LINK_OPTIONS INTERFACE_LINK_OPTIONS
    LINK_DIRECTORIES SYSTEM_INCLUDE_DIRECTORIES INTERFACE_SYSTEM_INCLUDE_DIRECTORIES COMPILE_FLAGS LINK_FLAGS
    MANUALLY_ADDED_DEPENDENCIES GENERATED HEADER_FILE_ONLY EXTERNAL_OBJECT LANGUAGE DEFINE_SYMBOL SYSTEM
    OBJECT_DEPENDS EXCLUDE_FROM_ALL
}

pub const CMAKE_MATCHES: [Name; 10] = [
    CMAKE_MATCH_0,
    CMAKE_MATCH_1,
    CMAKE_MATCH_2,
    CMAKE_MATCH_3,
    CMAKE_MATCH_4,
    CMAKE_MATCH_5,
    CMAKE_MATCH_6,
    CMAKE_MATCH_7,
    CMAKE_MATCH_8,
    CMAKE_MATCH_9,
];

/// What a name costs in all the tables that it indexes.
const NAME_BYTES: usize = 256;

pub struct Names {
    ids: FxHashMap<Rc<[u8]>, Name>,
    texts: Vec<Rc<[u8]>>,
}

impl Default for Names {
    fn default() -> Self {
        let mut names = Self { ids: FxHashMap::default(), texts: Vec::new() };
        KNOWN.iter().for_each(|text| _ = names.intern(text.as_bytes()));
        names
    }
}

impl Names {
    pub fn intern(&mut self, text: &[u8]) -> Name {
        self.find(text).unwrap_or_else(|| {
            limits::hold(NAME_BYTES + text.len());
            let (name, text) = (Name(self.texts.len() as u32), Rc::<[u8]>::from(text));
            self.texts.push(text.clone());
            self.ids.insert(text, name);
            name
        })
    }

    pub fn find(&self, text: &[u8]) -> Option<Name> {
        self.ids.get(text).copied()
    }

    /// Like [`Self::intern`], but a literal argument is hashed only the first time that it runs.
    #[inline]
    pub fn of(&mut self, value: &Value) -> Name {
        match value.name_cell() {
            Some(cell) if cell.get() != 0 => Name(cell.get()),
            cell => {
                let name = self.intern(value);
                cell.inspect(|cell| cell.set(name.0));
                name
            }
        }
    }

    /// Like [`Self::of`], for text that is most likely no name, so is not worth interning.
    #[inline]
    pub fn existing(&self, value: &Value) -> Option<Name> {
        match value.name_cell() {
            Some(cell) if cell.get() != 0 => Some(Name(cell.get())),
            cell => self.find(value).inspect(|name| _ = cell.inspect(|cell| cell.set(name.0))),
        }
    }

    pub fn joined(&mut self, parts: &[&[u8]]) -> Name {
        let mut text = smallvec::SmallVec::<[u8; 96]>::new();
        parts.iter().for_each(|part| text.extend_from_slice(part));
        self.intern(&text)
    }

    pub fn bytes(&self, name: Name) -> &[u8] {
        &self.texts[name.index()]
    }

    pub fn text(&self, name: Name) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(self.bytes(name))
    }

    pub fn all(&self) -> impl Iterator<Item = Name> + use<> {
        (0..self.texts.len() as u32).map(Name)
    }
}
