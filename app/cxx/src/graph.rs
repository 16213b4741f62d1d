//! The files that the sources reach, and which includes which.
//!
//! A header's includes are looked for once, in the directories of the first unit that reaches it.

use std::sync::Arc;

use cmedic_tree::{BlobId, Result, Tree, path};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::facts::{Facts, Include, Placement};
use crate::name::Name;
use crate::project::{Generated, Project, Text, UnitId};
use crate::scan::Language;
use crate::store::Store;

pub(crate) type FileId = u32;

const BATCH: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Nature {
    Source,
    Header,
    /// Text such as a `.inc` or `.def` file, which means something only where it is included.
    Fragment,
    TableGen,
    /// Made during the build, or absent, or in a language that we do not read.
    Unread,
}

#[derive(Clone, Copy, Debug, Hash)]
pub(crate) struct Inclusion {
    pub file: FileId,
    pub line: u32,
    pub live: bool,
    pub placement: Placement,
}

pub(crate) struct File {
    pub path: Text,
    pub nature: Nature,
    pub blob: Option<BlobId>,
    /// Made during the build.
    pub built: bool,
    /// Written while configuring.
    pub configured: bool,
    /// The function, if it has one, that registers all the passes of its TableGen input.
    pub group: Option<Name>,
    pub facts: Arc<Facts>,
    pub includes: Vec<Inclusion>,
    /// The file whose declarations it sees: itself or, for a fragment, its first includer.
    pub context: FileId,
    search: u32,
}

pub(crate) struct Graph {
    pub files: Vec<File>,
    /// The sources of each unit.
    pub sources: Vec<Vec<FileId>>,
    /// The directories in which a file was looked for in vain.
    pub searched: Vec<String>,
    /// The files that each includes, side by side for speed, and where each one's start.
    included: Vec<FileId>,
    starts: Vec<u32>,
}

pub(crate) fn nature_of(file: &str, is_source: bool) -> Nature {
    match path::extension(file).map(str::to_ascii_lowercase).as_deref() {
        Some("c" | "cc" | "cpp" | "cxx" | "c++" | "m" | "mm") if is_source => Nature::Source,
        _ if is_source => Nature::Unread,
        Some("td") => Nature::TableGen,
        Some("h" | "hh" | "hpp" | "hxx" | "h++") | None => Nature::Header,
        _ => Nature::Fragment,
    }
}

fn join(directory: &str, relative: &str) -> Option<String> {
    match directory.strip_prefix('/') {
        Some(outside) => path::join(outside, relative).map(|joined| ["/", &joined].concat()),
        None => path::join(directory, relative),
    }
}

struct Builder<'a> {
    tree: &'a Tree,
    project: &'a Project,
    generated: FxHashMap<&'a str, &'a Generated>,
    files: Vec<File>,
    ids: FxHashMap<Text, FileId>,
    /// Each list of include directories, as numbers in `directories`.
    searches: Vec<Vec<u32>>,
    directories: indexmap::IndexSet<Text, rustc_hash::FxBuildHasher>,
    /// By directory and written path.
    probes: FxHashMap<(u32, u32), Option<FileId>>,
    written: FxHashMap<Box<str>, u32>,
    searched: rustc_hash::FxHashSet<String>,
}

impl Graph {
    pub fn build(tree: &Tree, project: &Project, store: &Store) -> Result<Graph> {
        let mut builder = Builder {
            tree,
            project,
            generated: project.generated.iter().map(|(path, generated)| (&**path, generated)).collect(),
            files: Vec::new(),
            ids: FxHashMap::default(),
            searches: Vec::new(),
            directories: Default::default(),
            probes: FxHashMap::default(),
            written: FxHashMap::default(),
            searched: Default::default(),
        };
        let sources = builder.add_sources()?;
        // While one batch of files is scanned, the includes of the batch before it are followed.
        let mut scanned = 0..0;
        while !scanned.is_empty() || scanned.end < builder.files.len() {
            let next = scanned.end..builder.files.len().min(scanned.end + BATCH);
            let wanted = |file: &File| Some((file.path.clone(), file.blob?, file.language()?));
            let wanted: Vec<_> = builder.files[next.clone()].iter().map(wanted).collect();
            let scan = |(path, blob, language): (Text, _, _)| {
                facts_of(tree, &path, project.generated.get(&path), blob, language, store)
            };
            let (followed, facts) = rayon::join(
                || scanned.try_for_each(|file| builder.follow_includes(file)),
                || {
                    wanted
                        .into_par_iter()
                        .with_max_len(8)
                        .map(|it| it.map(scan).transpose())
                        .collect::<Result<Vec<_>>>()
                },
            );
            for (file, facts) in builder.files[next.clone()].iter_mut().zip(followed.and(facts)?) {
                file.facts = facts.unwrap_or_default();
            }
            scanned = next;
        }
        let (mut included, mut starts) = (Vec::new(), vec![0]);
        for file in &builder.files {
            included.extend(file.includes.iter().map(|inclusion| inclusion.file));
            starts.push(included.len() as u32);
        }
        Ok(Graph { files: builder.files, sources, searched: builder.searched.into_iter().collect(), included, starts })
    }

    pub fn file(&self, id: FileId) -> &File {
        &self.files[id as usize]
    }

    /// Each file's place in the order of their paths. Unlike that of their numbers, it stays when another file comes or goes.
    pub fn ranks(&self) -> Vec<u32> {
        let mut order: Vec<usize> = (0..self.files.len()).collect();
        order.par_sort_unstable_by_key(|&file| &self.files[file].path);
        let mut ranks = vec![0; order.len()];
        (0..).zip(order).for_each(|(rank, file)| ranks[file] = rank);
        ranks
    }

    pub fn ids(&self) -> std::ops::Range<FileId> {
        0..self.files.len() as FileId
    }

    pub fn units(&self) -> impl Iterator<Item = UnitId> + use<> {
        (0..self.sources.len() as u32).map(UnitId)
    }

    /// For the odd question only: it may have to follow every include of `from`.
    pub fn sees(&self, from: FileId, file: FileId) -> bool {
        from == file || self.file(from).includes.iter().any(|inclusion| inclusion.file == file) || {
            let mut reach = Reach::new(self);
            reach.fill_all(self, [from]);
            reach.contains(file)
        }
    }

    /// The sources of a unit with the fragments that they include: the code that is compiled for it alone.
    pub fn own_files(&self, unit: UnitId, reach: &mut Reach) {
        let sources = self.sources[unit.0 as usize].iter().copied();
        reach.fill(self, sources, |inclusion| {
            matches!(self.file(inclusion.file).nature, Nature::Fragment | Nature::Source)
        });
    }
}

impl File {
    pub fn language(&self) -> Option<Language> {
        match self.nature {
            Nature::Unread => None,
            Nature::TableGen => Some(Language::TableGen),
            _ => Some(Language::Cxx),
        }
    }
}

pub(crate) fn blob_of(tree: &Tree, file: &str, generated: Option<&Generated>) -> Result<Option<BlobId>> {
    match generated {
        Some(Generated::Configured(text)) => BlobId::of(text.as_bytes()).map(Some),
        None if !file.starts_with('/') => tree.blob_id(file),
        _ => Ok(None),
    }
}

pub(crate) fn facts_of(
    tree: &Tree,
    file: &str,
    generated: Option<&Generated>,
    blob: BlobId,
    language: Language,
    store: &Store,
) -> Result<Arc<Facts>> {
    store.facts(blob, language, || match generated {
        Some(Generated::Configured(text)) => Ok(text.as_bytes().to_vec().into()),
        _ => Ok(tree.read(file)?.unwrap_or_default()),
    })
}

impl Builder<'_> {
    fn add_sources(&mut self) -> Result<Vec<Vec<FileId>>> {
        let mut sources = Vec::new();
        for unit in &self.project.units {
            let search = self.add_search(&unit.include_directories);
            let mut files = Vec::new();
            for path in &unit.sources {
                let found = self.find(path, true, None, search)?;
                files.push(found.unwrap_or_else(|| self.add(path, Nature::Unread, None, None, search)));
            }
            sources.push(files);
        }
        Ok(sources)
    }

    fn add_search(&mut self, directories: &[Text]) -> u32 {
        let numbers = directories.iter().map(|directory| self.directories.insert_full(directory.clone()).0 as u32);
        self.searches.push(numbers.collect());
        self.searches.len() as u32 - 1
    }

    fn add(&mut self, path: &str, nature: Nature, blob: Option<BlobId>, from: Option<usize>, search: u32) -> FileId {
        let id = self.files.len() as FileId;
        let context = from.filter(|_| nature == Nature::Fragment).map_or(id, |from| self.files[from].context);
        let path = Text::from(path);
        let built = matches!(self.generated.get(&*path), Some(Generated::TableGen { .. } | Generated::Opaque));
        let configured = matches!(self.generated.get(&*path), Some(Generated::Configured(_)));
        self.ids.insert(path.clone(), id);
        self.files.push(File {
            path,
            nature,
            blob,
            built,
            configured,
            group: None,
            facts: Arc::default(),
            includes: Vec::new(),
            context,
            search,
        });
        id
    }

    fn find(&mut self, file: &str, is_source: bool, from: Option<usize>, search: u32) -> Result<Option<FileId>> {
        if let Some(&id) = self.ids.get(file) {
            return Ok(Some(id));
        }
        let generated = self.generated.get(file).copied();
        let blob = blob_of(self.tree, file, generated)?;
        if blob.is_none() && generated.is_none() {
            if !file.starts_with('/') && !self.searched.contains(path::parent(file)) {
                self.searched.insert(path::parent(file).to_owned());
            }
            return Ok(None);
        }
        let nature = if blob.is_some() { nature_of(file, is_source) } else { Nature::Unread };
        Ok(Some(self.add(file, nature, blob, from, search)))
    }

    fn follow_includes(&mut self, file: usize) -> Result<()> {
        let (path, facts) = (self.files[file].path.clone(), self.files[file].facts.clone());
        if let Some(Generated::TableGen { input, include_directories, group }) = self.generated.get(&*path) {
            self.files[file].group = group.as_ref().map(|group| Name::of(format!("register{group}Passes").as_bytes()));
            let search = self.add_search(include_directories);
            let found = self.find(input, false, Some(file), search)?;
            self.files[file].includes.extend(found.map(|file| Inclusion {
                file,
                line: 0,
                live: false,
                placement: Placement::Declarations,
            }));
        }
        let beside = self.directories.insert_full(path::parent(&path).into()).0 as u32;
        for include in facts.includes() {
            if let Some(found) = self.resolve(include, file, beside)? {
                let Include { line, live, placement, .. } = include;
                self.files[file].includes.push(Inclusion { file: found, line, live, placement });
            }
        }
        Ok(())
    }

    fn resolve(&mut self, include: Include, from: usize, beside: u32) -> Result<Option<FileId>> {
        let count = self.written.len() as u32;
        let written = self.written.get(include.path).copied();
        let written = written.unwrap_or_else(|| *self.written.entry(include.path.into()).or_insert(count));
        let search = self.files[from].search;
        for position in usize::from(!include.quoted)..=self.searches[search as usize].len() {
            let directory = if position == 0 { beside } else { self.searches[search as usize][position - 1] };
            let found = match self.probes.get(&(directory, written)) {
                Some(&found) => found,
                None => {
                    let found = match join(&self.directories[directory as usize], include.path) {
                        Some(candidate) => self.find(&candidate, false, Some(from), search)?,
                        None => None,
                    };
                    *self.probes.entry((directory, written)).or_insert(found)
                }
            };
            if found.is_some() {
                return Ok(found);
            }
        }
        Ok(None)
    }
}

/// A set of files reached through includes, which can be refilled without being allocated again.
pub(crate) struct Reach {
    member: Vec<bool>,
    /// In the order in which they were reached, nearest first.
    pub files: Vec<FileId>,
}

impl Reach {
    pub fn new(graph: &Graph) -> Self {
        Reach { member: vec![false; graph.files.len()], files: Vec::new() }
    }

    pub fn contains(&self, file: FileId) -> bool {
        self.member[file as usize]
    }

    fn insert(&mut self, file: FileId) {
        if !std::mem::replace(&mut self.member[file as usize], true) {
            self.files.push(file);
        }
    }

    fn start(&mut self, roots: impl IntoIterator<Item = FileId>) {
        for file in self.files.drain(..) {
            self.member[file as usize] = false;
        }
        roots.into_iter().for_each(|root| self.insert(root));
    }

    /// Follows every include. This is done for each file, so it avoids branches that cannot be predicted.
    pub fn fill_all(&mut self, graph: &Graph, roots: impl IntoIterator<Item = FileId>) {
        self.start(roots);
        let (mut next, mut count) = (0, self.files.len());
        while next < count {
            let file = self.files[next] as usize;
            let included = &graph.included[graph.starts[file] as usize..graph.starts[file + 1] as usize];
            if self.files.len() < count + included.len() {
                self.files.resize(2 * (count + included.len()), 0);
            }
            for &file in included {
                self.files[count] = file;
                count += usize::from(!std::mem::replace(&mut self.member[file as usize], true));
            }
            next += 1;
        }
        self.files.truncate(count);
    }

    pub fn fill(
        &mut self,
        graph: &Graph,
        roots: impl IntoIterator<Item = FileId>,
        follows: impl Fn(&Inclusion) -> bool,
    ) {
        self.start(roots);
        let mut next = 0;
        while let Some(&file) = self.files.get(next) {
            next += 1;
            for inclusion in graph.file(file).includes.iter().filter(|inclusion| follows(inclusion)) {
                self.insert(inclusion.file);
            }
        }
    }
}
