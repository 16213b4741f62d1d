//! The arguments that every analysing command takes, and finding the trees that they name.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use cmedic_analysis::{Analyzer, Overrides, Snapshot, config, spelling};
use cmedic_tree::{Repository, Tree};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// The checkout, or a directory in it
    #[arg(default_value = ".")]
    path: PathBuf,
    /// The directory of the top CMakeLists.txt, from the repository's root
    #[arg(long, value_name = "DIR", help_heading = "Configurations")]
    source_dir: Option<PathBuf>,
    /// Use only this configuration; `plain` has no settings of its own
    #[arg(long = "config", value_name = "NAME", help_heading = "Configurations")]
    configurations: Vec<String>,
    /// Add a cache script of the repository to each configuration
    #[arg(short = 'C', value_name = "FILE", help_heading = "Configurations")]
    cache_files: Vec<PathBuf>,
    /// Add a definition to each configuration
    #[arg(short = 'D', value_name = "NAME=VALUE", value_parser = definition, help_heading = "Configurations")]
    defines: Vec<(String, String)>,
}

fn definition(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or("expected NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}

pub struct Project {
    pub root: PathBuf,
    /// The commit that was asked for, or the files on disk.
    pub tree: Tree,
    pub overrides: Overrides,
    pub analyzer: Analyzer,
    rev: Option<String>,
}

impl Args {
    /// `compares` says that another commit will be read, so that paths must start at the top of the repository.
    pub fn open(&self, rev: Option<&str>, compares: bool) -> Result<Project> {
        let start = self.path.canonicalize().with_context(|| format!("cannot open {}", self.path.display()))?;
        if !start.is_dir() {
            bail!(
                "{} is not a directory; give the checkout, and `--path` to see one file's findings",
                self.path.display()
            );
        }
        let root = match rev.is_some() || compares {
            true => Repository::discover(&start)?.work_dir().map_or_else(|| Ok(start.clone()), Path::canonicalize)?,
            false => root_on_disk(&start).to_owned(),
        };
        let tree = match rev {
            Some(rev) => commit_tree(&Repository::discover(&root)?, &root, rev)?,
            None => Tree::folder(&root)?,
        };
        let mut source_dir = self.source_dir.as_ref().map(|directory| in_tree(&root, directory));
        if source_dir.is_none() && start != root && !is_project(&root) {
            source_dir = Some(in_tree(&root, &start));
        }
        // Only the repository can be read, and it is not evaluated where it lies.
        let here = format!("{}/", root.display());
        let overrides = Overrides {
            configurations: self.configurations.clone(),
            source_dir,
            cache_files: self.cache_files.iter().map(|file| in_tree(&root, file)).collect(),
            defines: self
                .defines
                .iter()
                .map(|(name, value)| (name.clone(), value.replace(&here, "${root}/")))
                .collect(),
        };
        let cache = crate::cache::directory(dirs::cache_dir().map(|all| all.join("cmedic")));
        let analyzer = Analyzer::new(cache.as_deref());
        // The system takes back memory faster than the models can be freed one by one.
        std::mem::forget((analyzer.clone(), tree.clone()));
        Ok(Project { root, tree, overrides, analyzer, rev: rev.map(str::to_owned) })
    }
}

impl Project {
    pub fn snapshot(&self) -> Result<&'static Snapshot> {
        let _progress = super::progress::Progress::new("evaluating CMake");
        Ok(Box::leak(Box::new(self.analyzer.snapshot(&self.tree, &self.overrides)?)))
    }

    /// The tree of another commit, and that of its merge base with ours if the history holds one.
    pub fn other(&self, rev: &str) -> Result<(Tree, Option<Tree>)> {
        let repository = Repository::discover(&self.root)?;
        let tip = commit_tree(&repository, &self.root, rev)?;
        let common = repository.merge_base(rev, self.rev.as_deref().unwrap_or("HEAD"))?;
        Ok((tip, common.map(|commit| repository.tree(&commit)).transpose()?))
    }

    pub fn path(&self, path: &Path) -> String {
        in_tree(&self.root, path)
    }
}

/// The files of the commit that a person named.
fn commit_tree(repository: &Repository, root: &Path, rev: &str) -> Result<Tree> {
    let tree = repository.tree(rev);
    if let Err(cmedic_tree::Error::UnknownRevision { .. }) = tree
        && let Some(likely) = likely_reference(root, rev)
    {
        bail!("no commit is called `{rev}`; did you mean `{likely}`?");
    }
    Ok(tree?)
}

/// The branch or tag that `rev` misspells, or a remote's branch of that name.
fn likely_reference(root: &Path, rev: &str) -> Option<String> {
    let git = git2::Repository::discover(root).ok()?;
    let short = |reference: git2::Reference| String::from_utf8_lossy(reference.shorthand_bytes()).into_owned();
    let names: Vec<_> = git.references().ok()?.flatten().map(short).chain(["HEAD".to_owned()]).collect();
    let (name, steps) = rev.split_at(rev.find(['~', '^']).unwrap_or(rev.len()));
    if names.iter().any(|known| known == name) {
        return None;
    }
    let names = names.iter().map(String::as_str);
    let remote = names.clone().find(|known| known.split_once('/').is_some_and(|(_, branch)| branch == name));
    Some(format!("{}{steps}", remote.or_else(|| spelling::nearest(name, names))?))
}

fn is_top(directory: &Path) -> bool {
    [config::PATH, "llvm/cmake/modules/AddLLVM.cmake"].iter().any(|sign| directory.join(sign).is_file())
}

fn is_project(directory: &Path) -> bool {
    is_top(directory) || directory.join("CMakeLists.txt").is_file()
}

/// The nearest directory, from `start` upwards, that is the top of a checkout or of a project.
fn root_on_disk(start: &Path) -> &Path {
    let top = start.ancestors().find(|directory| is_top(directory) || directory.join(".git").exists());
    top.filter(|top| is_project(top)).unwrap_or(start)
}

/// A path as the tree spells it. It is taken from the root or, if nothing is there, from the working directory.
fn in_tree(root: &Path, path: &Path) -> String {
    let from_here =
        path.canonicalize().ok().filter(|_| path.is_absolute() || path.starts_with(".") || !root.join(path).exists());
    let inside = from_here.as_deref().and_then(|found| found.strip_prefix(root).ok());
    inside.or(path.strip_prefix(".").ok()).unwrap_or(path).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}
