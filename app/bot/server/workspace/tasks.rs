//! What a child process can be asked to do with a clone.

use std::path::Path;

use cmedic_analysis::{Analyzer, Base, Error, Fix, Fixes, Report, Request};
use cmedic_tree::Repository;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Failure;
use super::fetch::Fetch;
use crate::server::github::Sha;

pub trait Task: Clone + Into<Any> {
    type Output: DeserializeOwned;

    fn commits(&self) -> Vec<Sha>;
}

#[derive(Serialize, Deserialize)]
pub enum Any {
    Fetch(Fetch),
    Analyse(Analyse),
    Combine(Combine),
}

impl Any {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Fetch(_) => "fetch",
            Self::Analyse(_) => "analysis",
            Self::Combine(_) => "patching",
        }
    }

    pub fn perform(self, clone: &Path, analyzer: &Analyzer) -> Result<Value, Failure> {
        Ok(match self {
            Self::Fetch(task) => json!(task.perform(clone)?),
            Self::Analyse(task) => json!(task.perform(clone, analyzer)?),
            Self::Combine(task) => json!(task.perform(clone)?),
        })
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        use cmedic_tree::Error::{FileTooLarge, TreeTooLarge};
        match &error {
            Error::Tree(FileTooLarge { .. } | TreeTooLarge) => Self::Lasting(error.to_string()),
            _ if error.is_for_user() => Self::Lasting(error.to_string()),
            _ => Self::Damaged(error.to_string()),
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Analyse {
    pub head: Sha,
    /// The base's tip and the merge base.
    pub base: Option<(Sha, Sha)>,
    /// The commit of upstream that the head last merged.
    pub upstream: Option<Sha>,
    /// For a cleanup: one rule and some paths, with a fix for every finding that can have one.
    pub only: Option<(String, Vec<String>)>,
}

impl Task for Analyse {
    type Output = Report;

    fn commits(&self) -> Vec<Sha> {
        let base = self.base.iter().flat_map(|(tip, merge_base)| [tip, merge_base]);
        base.chain(&self.upstream).chain([&self.head]).cloned().collect()
    }
}

impl From<Analyse> for Any {
    fn from(task: Analyse) -> Self {
        Self::Analyse(task)
    }
}

impl Analyse {
    fn perform(self, clone: &Path, analyzer: &Analyzer) -> Result<Report, Error> {
        let repository = Repository::open(clone)?;
        let tree = |commit: &Sha| repository.tree(commit.as_str());
        let head = tree(&self.head)?;
        let base = self.base.map(|(tip, merge_base)| Ok::<_, Error>((tree(&tip)?, tree(&merge_base)?))).transpose()?;
        let upstream = self.upstream.as_ref().map(tree).transpose()?;
        let mut request = Request { upstream: upstream.as_ref(), ..Request::new(&head) };
        request.base = base.as_ref().map(|(tip, merge_base)| Base { tip, merge_base });
        if let Some((rule, paths)) = self.only {
            (request.rules, request.paths, request.fixes) = (vec![rule], paths, Fixes::All);
        }
        analyzer.analyze(&request)
    }
}

/// Makes fixes together, on the commit whose analysis gave them.
#[derive(Clone, Serialize, Deserialize)]
pub struct Combine {
    pub head: Sha,
    pub fixes: Vec<Fix>,
}

#[derive(Serialize, Deserialize)]
pub struct Patched {
    pub files: Vec<(String, Vec<u8>)>,
    pub patch: String,
    /// The positions of the fixes that clash with an earlier one, and so were left out.
    pub skipped: Vec<usize>,
}

impl Task for Combine {
    type Output = Patched;

    fn commits(&self) -> Vec<Sha> {
        vec![self.head.clone()]
    }
}

impl From<Combine> for Any {
    fn from(task: Combine) -> Self {
        Self::Combine(task)
    }
}

impl Combine {
    fn perform(self, clone: &Path) -> Result<Patched, Error> {
        let combined = cmedic_analysis::combine(&Repository::open(clone)?.tree(self.head.as_str())?, &self.fixes)?;
        Ok(Patched { files: combined.files, patch: combined.patch, skipped: combined.skipped })
    }
}
