//! The names that TableGen's backends give to the C++ that they write for a record.

use bstr::ByteSlice;

use crate::facts::{Flags, Kind};
use crate::name::{Name, is_word_byte};

/// What the backends go by.
#[derive(Default)]
pub(super) struct Outline<'a> {
    /// Empty for a `class`, of which nothing is generated.
    pub name: &'a [u8],
    pub parent: &'a [u8],
    /// The first string among the parent's arguments.
    pub first_text: Option<&'a [u8]>,
    /// The value of one of [`NAMING_FIELDS`].
    pub named: &'a [u8],
}

pub(super) const NAMING_FIELDS: [&[u8]; 4] = [b"name", b"PrimaryKeyName", b"Table", b"enumClauseValue"];

pub(super) struct Product {
    pub kind: Kind,
    pub name: Name,
    /// The macro with which a source asks for its definition, if it takes one.
    pub selector: Name,
    pub flags: Flags,
}

/// The sections of a target's tables that refer to another section, each with that other.
const TARGET_SECTIONS: [(&[u8], &[u8]); 3] = [
    (b"GET_INSTRINFO_CTOR_DTOR", b"GET_INSTRINFO_MC_DESC"),
    (b"GET_REGINFO_TARGET_DESC", b"GET_REGINFO_MC_DESC"),
    (b"GET_SUBTARGETINFO_CTOR", b"GET_SUBTARGETINFO_MC_DESC"),
];
const DIRECTIVES: &[u8] = b"GEN_DIRECTIVES_IMPL";
/// Each of these is inline in some release.
const DIRECTIVE_QUERIES: [&[u8]; 4] =
    [b"getDirectiveAssociation", b"getDirectiveCategory", b"getDirectiveLanguages", b"getLeafConstructs"];

impl Outline<'_> {
    pub fn is_pass(&self) -> bool {
        !self.name.is_empty() && (self.parent.ends_with(b"Pass") || self.parent.ends_with(b"PassBase"))
    }

    pub fn is_language(&self) -> bool {
        !self.name.is_empty() && self.parent == b"DirectiveLanguage"
    }

    /// `language` is the name of the file's directive language.
    pub fn products(&self, language: &[u8]) -> Vec<Product> {
        let Outline { name, parent, named, .. } = *self;
        let product = |kind, parts: &[&[u8]]| Product {
            kind,
            name: Name::of(&parts.concat()),
            selector: Name::NONE,
            flags: Flags::empty(),
        };
        let class = |parts: &[&[u8]]| product(Kind::GeneratedClass, parts);
        let function = |parts: &[&[u8]]| product(Kind::GeneratedFunction, parts);
        let selected = |parts: &[&[u8]], selector: &[u8]| Product { selector: Name::of(selector), ..function(parts) };
        let lookup = |function: &[u8], table: &[u8]| selected(&[function], &[b"GET_", table, b"_IMPL"].concat());
        let is_class_name = |text: &&[u8]| {
            text.first().is_some_and(u8::is_ascii_uppercase) && text.iter().all(|&byte| is_word_byte(byte))
        };
        match self.first_text.filter(is_class_name) {
            _ if name.is_empty() || parent.contains_str("Case") => Vec::new(),
            _ if self.is_pass() => {
                vec![
                    function(&[b"create", name]),
                    function(&[b"register", name]),
                    function(&[b"register", name, b"Pass"]),
                ]
            }
            _ if self.is_language() => {
                let spelt = ["Directive", "Clause"].into_iter().flat_map(|what| {
                    ["Name", "Kind", "KindAndVersions"]
                        .map(|query| selected(&[b"get", named, what.as_bytes(), query.as_bytes()], DIRECTIVES))
                });
                let queries = DIRECTIVE_QUERIES
                    .map(|query| Product { flags: Flags::CONDITIONAL, ..selected(&[query], DIRECTIVES) });
                spelt.chain([selected(&[b"isAllowedClauseForDirective"], DIRECTIVES)]).chain(queries).collect()
            }
            _ if parent == b"Clause" && !named.is_empty() => {
                vec![selected(&[b"get", named], DIRECTIVES), selected(&[b"get", language, named, b"Name"], DIRECTIVES)]
            }
            _ if parent == b"Target" => {
                let sections = TARGET_SECTIONS.map(|(section, other)| selected(&[section], other));
                sections.into_iter().chain([selected(&[name, b"MCRegisterClasses"], b"GET_REGINFO_MC_DESC")]).collect()
            }
            _ if parent == b"GenericTable" && !named.is_empty() => vec![lookup(named, name)],
            _ if parent == b"SearchIndex" => vec![lookup(name, named)],
            _ if parent == b"Dialect" => vec![class(&[&name.replace("_", "")])],
            Some(given) if parent.contains_str("Interface") => vec![product(Kind::GeneratedInterface, &[given])],
            Some(given) if parent.contains_str("Enum") => {
                vec![class(&[given, b"Attr"]), function(&[b"stringify", given]), function(&[b"symbolize", given])]
            }
            Some(given) if parent.contains_str("Attr") => vec![class(&[given, b"Attr"])],
            Some(given) if parent.contains_str("Type") => vec![class(&[given, b"Type"])],
            _ if name.ends_with(b"Op") || parent.ends_with(b"Op") => {
                vec![class(&[name.split_once_str("_").map_or(name, |(_, rest)| rest)])]
            }
            _ => Vec::new(),
        }
    }
}
