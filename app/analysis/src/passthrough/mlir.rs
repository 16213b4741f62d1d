//! `passthrough = [...]` in `.mlir` files, and its rewriting to first-class attributes.

use std::ops::Range;

use bstr::ByteSlice;
use cmedic_cxx::Tokens;

use super::catalog::{Catalog, Fault, Field};
use super::{Entry, List, Value};
use crate::patch::Edit;
use crate::source::Source;

/// How many lines above an operation an `expected-error` is taken to be about it.
const EXPECTATION_REACH: u32 = 3;

/// Each finding of a list carries the whole of its rewriting.
const MAX_REWRITTEN_TOKENS: usize = 2000;

/// A list's name, and the word `func` of the function before it.
#[derive(Clone, Copy)]
struct Site {
    name: usize,
    function: Option<usize>,
}

/// A file whose lists are rewritten.
pub(crate) struct Document<'a> {
    source: &'a Source,
    tokens: Tokens<'a>,
    sites: Vec<Site>,
}

fn word<'a>(tokens: &Tokens<'a>, index: usize) -> &'a str {
    tokens.string(index).unwrap_or(tokens.text(index))
}

impl<'a> Document<'a> {
    pub fn new(source: &'a Source) -> Self {
        let (tokens, mut sites, mut function) = (Tokens::new(source.text()), Vec::new(), None);
        for index in tokens.indices() {
            let (text, before) = (word(&tokens, index), tokens.text(index.wrapping_sub(1)));
            if text.ends_with(".func") || (text == "func" && before == ".") {
                function = Some(index);
            } else if text == "passthrough" && matches!(before, "{" | ",") && tokens.is(index + 2, "[") {
                sites.push(Site { name: index, function });
            }
        }
        Self { source, tokens, sites }
    }

    fn line(&self, index: usize) -> u32 {
        self.source.line_of(self.tokens.bytes(index).start)
    }

    fn entry(&self, item: &Range<usize>) -> Option<Entry> {
        let tokens = &self.tokens;
        let (key, value) = match item.len() {
            1 => (item.start, Value::Absent),
            5 if tokens.is(item.start, "[") => (item.start + 1, Value::Text(tokens.string(item.start + 3)?.into())),
            _ => return None,
        };
        Some(Entry { key: tokens.string(key)?.to_owned(), value, bytes: tokens.bytes(key) })
    }

    fn symbol(&self, site: Site) -> &'a str {
        let Some(function) = site.function else { return "" };
        let at = (function..site.name.min(function + 8)).find(|&index| self.tokens.is(index, "@"));
        at.map_or("", |at| word(&self.tokens, at + 1))
    }

    /// One edit that mends every entry of a list that can be mended, so that the fixes of its findings agree, and
    /// where each of those entries starts.
    pub fn rewrite(&self, catalog: &Catalog, list: &List) -> Option<(Edit, Vec<usize>)> {
        let (tokens, name) = (&self.tokens, self.tokens.at(list.bytes.start));
        let site = self.sites[self.sites.binary_search_by_key(&name, |site| site.name).ok()?];
        let (dictionary, open) = (tokens.parent(name)?, name + 2);
        if tokens.close(dictionary).max(tokens.close(open)) - dictionary > MAX_REWRITTEN_TOKENS {
            return None;
        }
        // On any other operation, the dialect's names mean nothing or something else.
        let is_dialects = site.function.is_some_and(|function| {
            (tokens.is(function.wrapping_sub(2), "llvm") && tokens.is(dictionary.wrapping_sub(1), "attributes"))
                || (word(tokens, function) == "llvm.func" && tokens.is(dictionary.wrapping_sub(1), "<"))
        });
        let mut present: Vec<&str> = tokens.items(dictionary).iter().map(|item| word(tokens, item.start)).collect();
        let span = |range: Range<usize>| tokens.bytes(range.start).start..tokens.bytes(range.end - 1).end;
        let text = |bytes: Range<usize>| self.source.text()[bytes].to_str().ok();

        let (mut fields, mut kept, mut mended) = (Vec::new(), Vec::new(), Vec::new());
        for item in tokens.items(open) {
            let mut written = text(span(item.clone()))?.to_owned();
            if let Some(mut entry) = self.entry(&item) {
                let (original, mut is_respelt) = (written.clone(), false);
                if let Some(Fault::Misspelt(meant)) = catalog.judge(&entry) {
                    written = written.replacen(&entry.key, meant, 1);
                    (entry.key, is_respelt) = (meant.to_owned(), true);
                }
                let fault = catalog.judge(&entry);
                if let Some(Fault::Modelled(field)) = fault
                    && let Some(form) = first_class(field, &entry.value).filter(|_| is_dialects)
                    && (form == field.name || !present.contains(&&*field.name))
                {
                    fields.extend((!present.contains(&&*field.name)).then_some(form));
                    present.push(&field.name);
                    mended.push(entry.bytes.start);
                    continue;
                } else if fault.is_some() {
                    written = original;
                } else if is_respelt {
                    mended.push(entry.bytes.start);
                }
            }
            kept.push(written);
        }
        let whole = span(name..tokens.close(open) + 1);
        if !kept.is_empty() {
            fields.push(format!("{} = [{}]", tokens.text(name), kept.join(", ")));
        }
        // A comment among the entries would be lost.
        let has_comment = (name..tokens.close(open))
            .any(|index| self.source.text()[tokens.bytes(index).end..tokens.bytes(index + 1).start].contains(&b'/'));
        (!has_comment && !fields.is_empty())
            .then(|| (Edit::splice(self.source.path(), whole, fields.join(", ")), mended))
    }
}

/// The lists of a file, but for those that a test expects to be rejected.
pub(super) fn lists(text: &[u8]) -> Vec<List> {
    let source = Source::new("", text.into());
    let lines_with = |mark: &str| -> Vec<u32> { text.find_iter(mark).map(|at| source.line_of(at)).collect() };
    if text.contains_str("RUN: not ") {
        return Vec::new();
    }
    let (document, expectations, splits) =
        (Document::new(&source), lines_with("expected-error"), lines_with("// -----"));
    let tokens = &document.tokens;
    let is_expected = |site: &Site| {
        let (line, last) = (document.line(site.name), document.line(tokens.close(site.name + 2)));
        let next = splits.partition_point(|&split| split < line);
        let (from, to) = match splits.is_empty() {
            true => (site.function.map_or(line, |index| document.line(index)).saturating_sub(EXPECTATION_REACH), last),
            false => (next.checked_sub(1).map_or(0, |at| splits[at]), splits.get(next).copied().unwrap_or(u32::MAX)),
        };
        expectations.get(expectations.partition_point(|&line| line < from)).is_some_and(|&line| line <= to)
    };
    let list = |site: &Site| List {
        bytes: tokens.bytes(site.name),
        function: document.symbol(*site).to_owned(),
        entries: tokens.items(site.name + 2).iter().filter_map(|item| document.entry(item)).collect(),
    };
    document.sites.iter().filter(|site| !is_expected(site)).map(list).collect()
}

/// A field as the dialect writes it, where its value needs no interpreting.
fn first_class(field: &Field, value: &Value) -> Option<String> {
    let value = match (field.kind.as_str(), value) {
        ("UnitAttr", Value::Absent) => return Some(field.name.clone()),
        ("UnitAttr", Value::Text(text)) if text.is_empty() => return Some(field.name.clone()),
        ("BoolAttr", Value::Text(text)) if matches!(text.as_str(), "true" | "false") => text.clone(),
        ("StrAttr", Value::Text(text)) => format!("\"{text}\""),
        ("FramePointerKindAttr", Value::Text(text)) => match text.as_str() {
            "all" | "none" => format!("#llvm.framePointerKind<{text}>"),
            "non-leaf" => format!("#llvm.framePointerKind<\"{text}\">"),
            _ => return None,
        },
        ("LLVM_TargetFeaturesAttr", Value::Text(text)) if text.split(',').all(|one| one.starts_with(['+', '-'])) => {
            format!("#llvm.target_features<[\"{}\"]>", text.replace(',', "\", \""))
        }
        _ => return None,
    };
    Some(format!("{} = {value}", field.name))
}
