//! Writes a backend's entry at a site, where the other backends' entries differ in nothing but their own words.
//!
//! An entry that holds anything else of its own, such as a width, a byte order, a number or a class, has no recipe.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use cmedic_cxx::Tokens;
use cmedic_tree::path;

use super::outline::{self, Kind, Mention, Role};
use super::registry::{Registry, Standing};
use super::roster::Member;
use super::sites::{QUORUM, Site};
use crate::patch::Edit;
use crate::source::Source;

/// An entry that is any longer is logic, and no row of a table.
const MAX_TOKENS: usize = 32;

/// A way to spell a backend.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Blank {
    Key,
    /// The only word that the backend has in a family, or the one that is named like the key.
    Counterpart(Kind),
    /// The key as text: `"lanai"` for `lanai` and for `EM_LANAI`.
    Quoted,
    QuotedPrefix,
    /// A path that ends in the key.
    Path,
    /// `LLVM_HAS_LANAI_TARGET`.
    Macro,
    /// `IntrinsicsLanai`.
    Header,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Piece<'a> {
    Fixed(&'a str),
    Blank(Blank),
}

/// Another backend's entry.
struct Model<'a> {
    member: &'a Member,
    mention: &'a Mention,
    /// Its tokens. A label's statement need not follow it directly.
    tokens: Vec<usize>,
}

struct Writer<'a> {
    registry: &'a Registry,
    site: &'a Site,
    source: &'a Source,
    tokens: Tokens<'a>,
}

pub(super) fn write(registry: &Registry, standing: &Standing, source: &Source) -> Option<Edit> {
    let Standing { site, member, lacks, .. } = standing;
    let writer = Writer { registry, site, source, tokens: Tokens::new(source.text()) };
    let is_usable = |key: &String| writer.is_usable(site.family.kind, key) || site.role() == Role::Declaration;
    if site.is_choice || !lacks.iter().all(is_usable) {
        return None;
    }
    let (recipe, models) = writer.recipe()?;
    // Where the list is in order, it stays so.
    let before = models.iter().filter(|model| model.mention.word.to_lowercase() < lacks[0].to_lowercase());
    let model = before.max_by_key(|model| model.mention.word.to_lowercase()).or(models.first())?;
    let lines: Option<String> = lacks.iter().map(|key| writer.render(&recipe, model, member, key)).collect();
    let end = source.line_around(writer.tokens.bytes(*model.tokens.last()?).start).end;
    source.text()[..end].ends_with(b"\n").then_some(Edit::splice(source.path(), end..end, lines?))
}

impl<'a> Writer<'a> {
    /// The form that most backends' entries have, and those entries.
    fn recipe(&self) -> Option<(Vec<Piece<'a>>, Vec<Model<'a>>)> {
        let lines: BTreeSet<u32> =
            self.site.entries.iter().map(|entry| self.source.line_of(entry.bytes.start)).collect();
        let mut recipes: BTreeMap<Vec<Piece>, Vec<Model>> = BTreeMap::new();
        for member in &self.registry.roster.members {
            for mention in self.site.entries_of(member) {
                let Some(tokens) = self.extent(mention, &lines) else { continue };
                // A name is often the prefix too, and only the other entries can tell which is meant.
                let readings = [[Blank::Quoted, Blank::QuotedPrefix], [Blank::QuotedPrefix, Blank::Quoted]];
                for recipe in BTreeSet::from(readings.map(|quoted| self.blank_out(&tokens, member, mention, quoted))) {
                    recipes.entry(recipe).or_default().push(Model { member, mention, tokens: tokens.clone() });
                }
            }
        }
        let votes = |models: &[Model]| models.iter().map(|model| &model.member.name).collect::<BTreeSet<_>>().len();
        let (recipe, models) = recipes.into_iter().max_by_key(|(_, models)| votes(models))?;
        // A label whose statement is the same for many backends states a fact about them.
        let blanks = recipe.iter().filter(|piece| matches!(piece, Piece::Blank(_))).count();
        let is_derived = blanks > usize::from(self.site.role() == Role::Label);
        (is_derived && votes(&models) >= QUORUM && votes(&models) * 2 >= self.site.backends.len())
            .then_some((recipe, models))
    }

    /// The tokens of an entry after which another can be put.
    fn extent(&self, mention: &Mention, lines: &BTreeSet<u32>) -> Option<Vec<usize>> {
        let tokens = &self.tokens;
        let line_of = |index: usize| self.source.line_of(tokens.bytes(index).start);
        let extent: Vec<usize> = if mention.role == Role::Label {
            let key = tokens.at(mention.bytes.start);
            let start = outline::body(tokens, key)?;
            let is_end = |&index: &usize| matches!(tokens.text(index), "case" | "default" | "}");
            let body = start..tokens.level(start..start + MAX_TOKENS).find(is_end)?;
            let leaves = tokens.level(body.clone()).any(|index| matches!(tokens.text(index), "return" | "break"));
            leaves.then(|| (outline::qualified(tokens, key) - 1..key + 2).chain(body).collect())?
        } else {
            let line = self.source.line_around(mention.bytes.start);
            let Range { start, end } = tokens.at(line.start)..tokens.at(line.end);
            let is_whole = (start..end).all(|index| tokens.close(index) < end);
            (is_whole && end - start <= MAX_TOKENS && lines.contains(&line_of(end))).then(|| (start..end).collect())?
        };
        let last = *extent.last()?;
        (line_of(last) < line_of(last + 1)).then_some(extent)
    }

    fn blank_out(&self, entry: &[usize], member: &Member, mention: &Mention, quoted: [Blank; 2]) -> Vec<Piece<'a>> {
        let counterparts = [Kind::Architecture, Kind::Machine].map(Blank::Counterpart);
        let blanks = [[Blank::Key, Blank::Path], [Blank::Macro, Blank::Header], counterparts, quoted].concat();
        let piece = |&index: &usize| {
            let text = self.tokens.text(index);
            let fills =
                |blank: &&Blank| fill(**blank, member, &mention.word, text).is_some_and(|filled| filled == text);
            blanks.iter().find(fills).map_or(Piece::Fixed(text), |&blank| Piece::Blank(blank))
        };
        entry.iter().map(piece).collect()
    }

    fn render(&self, recipe: &[Piece], model: &Model, member: &Member, key: &str) -> Option<String> {
        let mut text = self.source.indentation(self.tokens.bytes(model.tokens[0]).start);
        for (position, (piece, &index)) in recipe.iter().zip(&model.tokens).enumerate() {
            if position > 0 {
                let gap = self.tokens.bytes(index - 1).end..self.tokens.bytes(index).start;
                match &self.source.text()[gap.clone()] {
                    [] => {}
                    gap_text if gap_text.contains(&b'\n') => text += &format!("\n{}", self.source.indentation(gap.end)),
                    _ => text.push(' '),
                }
            }
            match *piece {
                Piece::Fixed(fixed) => text += fixed,
                Piece::Blank(blank) => {
                    let filled = fill(blank, member, key, self.tokens.text(index))?;
                    let is_sound = match blank {
                        Blank::Counterpart(kind) => self.is_usable(kind, &filled),
                        Blank::Quoted => self.is_spelt_plainly(member, key),
                        _ => true,
                    };
                    text += is_sound.then_some(&filled)?;
                }
            }
        }
        Some(text + "\n")
    }

    /// An entry must not name what is undeclared, nor spread a machine that two backends claim.
    fn is_usable(&self, kind: Kind, word: &str) -> bool {
        let roster = &self.registry.roster;
        match kind {
            Kind::Architecture => roster.is_declared(kind, word),
            Kind::Machine => roster.is_declared(kind, word) && roster.owners(kind, word).count() == 1,
            _ => true,
        }
    }

    /// Whether the file's other sites leave no doubt that the key is its own name, as `x86`, which is "i386", is not.
    fn is_spelt_plainly(&self, member: &Member, key: &str) -> bool {
        let sites = self.registry.sites.iter().filter(|(site, _)| site.path == self.site.path);
        let entries = sites.flat_map(|(site, _)| &site.entries).filter(|entry| entry.word == key);
        let mut glosses = entries.filter_map(|entry| entry.gloss.as_ref());
        glosses.all(|gloss| {
            gloss.split('-').any(|part| part == as_text(key)) || member.words(Kind::Prefix).contains(gloss)
        })
    }
}

fn as_text(key: &str) -> String {
    key.strip_prefix("EM_").map_or_else(|| key.to_owned(), str::to_ascii_lowercase)
}

/// A blank as one backend fills it. `model` is the token as another does.
fn fill(blank: Blank, member: &Member, key: &str, model: &str) -> Option<String> {
    let only = |kind| {
        let words = member.words(kind);
        words.iter().find(|word| words.len() == 1 || as_text(word) == as_text(key))
    };
    Some(match blank {
        Blank::Key => key.to_owned(),
        // One machine often serves several architectures, and then something else decides between them.
        Blank::Counterpart(Kind::Architecture) if member.words(Kind::Architecture).len() > 1 => return None,
        Blank::Counterpart(kind) => only(kind)?.clone(),
        Blank::Quoted => format!("\"{}\"", as_text(key)),
        Blank::QuotedPrefix => format!("\"{}\"", only(Kind::Prefix)?),
        Blank::Path if model.contains('/') => format!("{}/{key}\"", path::parent(model)),
        Blank::Path => return None,
        Blank::Macro => format!("LLVM_HAS_{}_TARGET", member.name.to_uppercase()),
        Blank::Header => (member.words(Kind::Prefix).len() == 1).then(|| format!("Intrinsics{}", member.name))?,
    })
}
