//! The attributes that a tree's LLVM defines and that its dialect models, read from the tree itself.

use std::collections::BTreeMap;

use cmedic_cxx::Tokens;
use cmedic_tree::{Tree, path};

use super::{Entry, Value};
use crate::error::Error;
use crate::llvm;

pub(super) const INPUTS: [&str; 3] = [
    "llvm/include/llvm/IR/Attributes.td",
    "mlir/include/mlir/Dialect/LLVMIR/LLVMOps.td",
    "mlir/lib/Target/LLVMIR/ModuleTranslation.cpp",
];

/// An attribute of `Attributes.td`.
struct Attribute {
    /// The record's name, which C++ uses.
    record: String,
    class: String,
    for_functions: bool,
}

/// An attribute of `llvm.func`.
#[derive(Clone)]
pub(crate) struct Field {
    pub name: String,
    /// Its type in TableGen, such as `UnitAttr`.
    pub kind: String,
}

pub(crate) enum Fault<'a> {
    Modelled(&'a Field),
    NotForFunctions,
    /// What is wrong, to follow the attribute's name.
    Value(String),
    /// What was meant.
    Misspelt(&'a str),
}

#[derive(Default)]
pub(crate) struct Catalog {
    attributes: BTreeMap<String, Attribute>,
    /// By the LLVM attribute that each becomes.
    fields: BTreeMap<String, Field>,
}

/// A name without what differs between LLVM's, TableGen's and C++'s spellings of it.
fn fold(name: &str) -> String {
    name.replace(['-', '_', ' '], "").to_ascii_lowercase()
}

impl Catalog {
    /// `None` for a tree without LLVM or without the dialect.
    pub fn read(tree: &Tree) -> Result<Option<Self>, Error> {
        let Some(root) = llvm::root(tree)? else { return Ok(None) };
        let [attributes, operations, translation] = INPUTS.map(|input| tree.read(&path::child(&root, input)));
        let (Some(attributes), Some(operations)) = (attributes?, operations?) else { return Ok(None) };
        let mut catalog = Self { attributes: read_attributes(&Tokens::new(&attributes)), ..Self::default() };
        let fields = read_fields(&Tokens::new(&operations));
        catalog.add_translated(&fields, &Tokens::new(&translation?.unwrap_or_default()));
        for (key, attribute) in catalog.attributes.iter().filter(|(_, attribute)| attribute.for_functions) {
            let is_it = |field: &&Field| {
                [fold(key), fold(&attribute.record)].contains(&fold(&field.name))
                    || (attribute.class == "IntAttr" && field.name.starts_with(&format!("{key}_")))
            };
            if let Some(field) = fields.iter().find(is_it) {
                catalog.fields.entry(key.clone()).or_insert_with(|| field.clone());
            }
        }
        Ok(Some(catalog))
    }

    /// The translation reads a field and then adds its attribute, which ties `arm_new_za` to `aarch64_new_za`.
    fn add_translated(&mut self, fields: &[Field], tokens: &Tokens) {
        let fields: BTreeMap<String, &Field> = fields.iter().map(|field| (fold(&field.name), field)).collect();
        let mut read = None;
        for index in tokens.indices() {
            let word = tokens.text(index);
            if let Some(name) =
                word.strip_prefix("get").filter(|_| matches!(tokens.text(index.wrapping_sub(1)), "." | "->"))
            {
                read = fields.get(&fold(name.trim_end_matches("Attr"))).or(read);
            } else if word == ";" {
                read = None;
            } else if let ("addFnAttr", Some(field)) = (word, read)
                && let Some(last) = tokens.items(index + 1).first().map(|key| key.end - 1)
            {
                let named = self.attributes.iter().find(|(_, attribute)| tokens.is(last, &attribute.record));
                if let Some(key) = tokens.string(last).or(named.map(|(key, _)| key.as_str())) {
                    self.fields.insert(key.to_owned(), (*field).clone());
                }
            }
        }
    }

    /// The field that stands for an attribute.
    pub fn field(&self, key: &str) -> Option<&Field> {
        self.fields.get(key)
    }

    pub fn judge(&self, entry: &Entry) -> Option<Fault<'_>> {
        let (attribute, field) = (self.attributes.get(&entry.key), self.field(&entry.key));
        let wrong_value = attribute.and_then(|attribute| wrong_value(&attribute.class, &entry.value));
        match (attribute, field, wrong_value) {
            (Some(attribute), ..) if !attribute.for_functions => Some(Fault::NotForFunctions),
            (Some(attribute), _, Some(wrong)) if field.is_none() || attribute.class != "IntAttr" => {
                Some(Fault::Value(wrong))
            }
            (_, Some(field), _) => Some(Fault::Modelled(field)),
            (Some(_), ..) => None,
            (None, ..) => self.meant(&entry.key).map(Fault::Misspelt),
        }
    }

    /// Any string is a valid attribute, so only one that is all but a known name counts as a slip.
    fn meant(&self, written: &str) -> Option<&str> {
        let defined = self.attributes.iter().filter(|(_, attribute)| attribute.for_functions).map(|(key, _)| key);
        let letters = |name: &str| name.replace(|c: char| c.is_ascii_digit(), "");
        let distance = |key: &String| {
            let record = self.attributes.get(key).map(|attribute| &attribute.record);
            let names = [Some(key), record, self.field(key).map(|field| &field.name)];
            if names.into_iter().flatten().any(|name| fold(name) == fold(written)) {
                return Some(0);
            }
            let limit = match key.len() {
                ..=4 => 0,
                12.. if record.is_some() => 2,
                _ => 1,
            };
            let is_near = key.len().abs_diff(written.len()) <= limit && letters(key) != letters(written);
            is_near.then(|| strsim::osa_distance(key, written)).filter(|&distance| distance <= limit)
        };
        let near = defined.chain(self.fields.keys()).filter_map(|key| Some((distance(key)?, key.as_str())));
        near.min().map(|(_, key)| key)
    }
}

/// The translation takes an empty value for none.
fn wrong_value(class: &str, value: &Value) -> Option<String> {
    let text = match value {
        Value::Absent => "",
        Value::Text(text) => text,
        Value::Unknown => return None,
    };
    Some(match class {
        "IntAttr" if text.is_empty() => "needs a value, so the translation to LLVM IR will fail".into(),
        "IntAttr" if llvm::integer(text.trim_start_matches('-')).is_none() => {
            format!("needs an integer, and with `{text}` it becomes a string attribute that LLVM ignores")
        }
        "EnumAttr" if !text.is_empty() => "takes no value, so the translation to LLVM IR will fail".into(),
        "StrBoolAttr" if !matches!(text, "" | "true" | "false") => {
            format!("takes `true` or `false`, so LLVM's verifier will reject `{text}`")
        }
        "TypeAttr" => "needs a type, which no string can give".into(),
        _ => return None,
    })
}

/// Reads each `def NoInline : EnumAttr<"noinline", [FnAttr]>;`.
fn read_attributes(tokens: &Tokens) -> BTreeMap<String, Attribute> {
    let starts: Vec<usize> = tokens.indices().filter(|&index| tokens.is(index, "def")).collect();
    let has_places = starts.iter().any(|&index| tokens.is(index + 1, "FnAttr"));
    let attribute = |&index: &usize| {
        let (record, class) = (tokens.text(index + 1), tokens.text(index + 3));
        let key = tokens.string(index + 5).filter(|_| tokens.is(index + 2, ":") && class.ends_with("Attr"))?;
        let mut rest = (index + 6..tokens.indices().end).take_while(|&at| !matches!(tokens.text(at), ";" | "def"));
        let for_functions = !has_places || class.contains("Str") || rest.any(|at| tokens.is(at, "FnAttr"));
        Some((key.to_owned(), Attribute { record: record.to_owned(), class: class.to_owned(), for_functions }))
    };
    starts.iter().filter_map(attribute).collect()
}

/// Reads each `OptionalAttr<UnitAttr>:$no_inline` of the operation's arguments.
fn read_fields(tokens: &Tokens) -> Vec<Field> {
    let end = tokens.indices().end;
    let start = tokens.indices().find(|&index| tokens.is(index, "def") && tokens.is(index + 1, "LLVM_LLVMFuncOp"));
    let arguments = (start.unwrap_or(end)..end).find(|&index| tokens.is(index, "arguments"));
    let open = (arguments.unwrap_or(end)..end).find(|&index| tokens.is(index, "ins")).map(|ins| ins - 1);
    let field = |item: std::ops::Range<usize>| {
        let name = tokens.text(item.end - 1).strip_prefix('$')?;
        let kind = item.map(|index| tokens.text(index)).rfind(|word| word.ends_with("Attr") && !word.starts_with('$'));
        Some(Field { name: name.to_owned(), kind: kind.unwrap_or_default().to_owned() })
    };
    open.into_iter().flat_map(|open| tokens.items(open)).filter_map(field).collect()
}
