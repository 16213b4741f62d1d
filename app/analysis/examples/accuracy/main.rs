//! Scores `unused-link` and `missing-link` against the symbol tables of a build's static archives.
//!
//! `cargo run --release -p cmedic-analysis --example accuracy -- CHECKOUT ARCHIVES [SEED]`
//!
//! The checkout's `HEAD` must be what the archives were built from. Only links between two libraries that both have an
//! archive are scored, as they are in the `shared` configuration.

mod symbols;

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::path::Path;

use cmedic_analysis::links::{self, LinkGraph};
use cmedic_analysis::{Analyzer, Base, Build, Fixes, Location, Overrides, Request, Snapshot};
use cmedic_tree::{Repository, Tree};
use symbols::Truth;

const DELETED_LINKS: usize = 150;

/// A target and a library.
type Pair = (String, String);
type Pairs = BTreeSet<Pair>;
type Result<T> = std::result::Result<T, Box<dyn Error>>;

struct Subject<'a> {
    analyzer: &'a Analyzer,
    snapshot: &'a Snapshot,
    build: &'a Build,
    truth: Truth,
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (checkout, archives, seed) = match &arguments[..] {
        [checkout, archives] => (checkout, archives, 1),
        [checkout, archives, seed] => (checkout, archives, seed.parse()?),
        _ => return Err("usage: accuracy CHECKOUT ARCHIVES [SEED]".into()),
    };
    let (analyzer, tree) = (Analyzer::new(None), Repository::open(Path::new(checkout))?.tree("HEAD")?);
    let snapshot = analyzer.snapshot(&tree, &Overrides::default())?;
    let build =
        snapshot.build("shared").filter(|build| build.is_sound()).ok_or("the tree has no sound `shared` build")?;
    let mut truth = symbols::read(Path::new(archives))?;
    truth.retain(|name, _| build.model.find(name).is_some());
    if truth.is_empty() {
        return Err(format!("{archives} holds no archive of the tree's libraries").into());
    }
    Subject { analyzer: &analyzer, snapshot: &snapshot, build, truth }.score(seed)
}

fn print_share(label: &str, among: &Pairs, is_right: impl Fn(&Pair) -> bool) {
    let right = among.iter().filter(|pair| is_right(pair)).count();
    println!("{label}: {right} of {} ({:.1}%)", among.len(), 100.0 * right as f64 / among.len() as f64);
}

impl Subject<'_> {
    fn score(&self, seed: u64) -> Result<()> {
        let (written, graph, tree) = (self.written()?, self.build.graph(), &self.snapshot.tree);
        println!("{} libraries, {} written links between them", self.truth.len(), written.len());

        let unused = self.reported("unused-link", tree, None)?;
        let idle = written.keys().filter(|pair| !self.needs(pair)).cloned().collect();
        print_share("unused-link precision", &unused, |pair| !self.needs(pair));
        print_share("unused-link recall", &idle, |pair| unused.contains(pair));
        let missing = self.reported("missing-link", tree, None)?;
        println!("missing-link false alarms: {}", missing.iter().filter(|pair| !self.lacks(graph, pair)).count());

        let mut vital: Vec<&Pair> = written.keys().filter(|&pair| self.lacks(&self.without([pair]), pair)).collect();
        fastrand::Rng::with_seed(seed).shuffle(&mut vital);
        let deleted: Pairs = vital.into_iter().take(DELETED_LINKS).cloned().collect();
        let head = self.blank_out(deleted.iter().map(|pair| &written[pair]))?;
        let (missing, graph) = (self.reported("missing-link", &head, Some(tree))?, self.without(&deleted));
        print_share("missing-link precision, links deleted", &missing, |pair| self.lacks(&graph, pair));
        print_share("missing-link recall, links deleted", &deleted, |pair| missing.contains(pair));
        Ok(())
    }

    fn needs(&self, (target, library): &Pair) -> bool {
        self.truth[target].contains(library)
    }

    fn lacks(&self, graph: &LinkGraph, pair: &Pair) -> bool {
        let ends = self.build.model.find(&pair.0).zip(self.build.model.find(&pair.1));
        self.needs(pair) && ends.is_some_and(|(target, library)| !graph.link_line(target).contains(library))
    }

    fn without<'a>(&self, pairs: impl IntoIterator<Item = &'a Pair>) -> LinkGraph {
        let (model, mut graph) = (&self.build.model, self.build.graph().clone());
        let ends = pairs.into_iter().filter_map(|(target, library)| model.find(target).zip(model.find(library)));
        ends.for_each(|(target, library)| graph.remove(target, library));
        graph
    }

    /// The links that have a word to themselves, in the file that declares their target.
    fn written(&self) -> Result<BTreeMap<Pair, Location>> {
        let (model, mut words) = (&self.build.model, BTreeMap::<Location, Vec<Pair>>::new());
        for id in model.target_ids().filter(|&id| self.build.graph().owner(id) == id) {
            let (name, file) = (&model[id].name, model.path(self.build.declaration(id).span));
            for link in model[id].links.iter().filter(|link| self.truth.contains_key(&*link.name)) {
                let is_once = model[id].links.iter().filter(|other| other.name == link.name).count() == 1;
                let word = links::written(self.snapshot, self.build, id, link)?;
                if let Some(word) = word.filter(|word| word.path == file && is_once) {
                    words.entry(word).or_default().push((name.to_string(), link.name.to_string()));
                }
            }
        }
        words.retain(|_, pairs| pairs.len() == 1 && self.truth.contains_key(&pairs[0].0));
        Ok(words.into_iter().map(|(word, mut pairs)| (pairs.remove(0), word)).collect())
    }

    fn blank_out<'a>(&self, words: impl Iterator<Item = &'a Location>) -> Result<Tree> {
        let mut tree = self.snapshot.tree.clone();
        for word in words {
            let mut text = tree.read(&word.path)?.unwrap_or_default().to_vec();
            text[word.bytes()].fill(b' ');
            tree = tree.with_edits([(&word.path, Some(text))])?;
        }
        Ok(tree)
    }

    fn reported(&self, rule: &str, head: &Tree, base: Option<&Tree>) -> Result<Pairs> {
        let base = base.map(|tip| Base { tip, merge_base: tip });
        let request = Request { base, rules: vec![rule.to_owned()], fixes: Fixes::None, ..Request::new(head) };
        let pairs =
            self.analyzer.analyze(&request)?.findings.into_iter().map(|finding| (finding.target, finding.subject));
        Ok(pairs
            .filter(|(target, library)| self.truth.contains_key(target) && self.truth.contains_key(library))
            .collect())
    }
}
