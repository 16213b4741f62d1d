//! What a child process can be asked to do with a clone.

use cmedic_analysis::{Base, Error, Fixes, Gap, Report, Request};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Failure;
use super::combine::Combine;
use super::fetch::Fetch;
use super::reader::Reader;
use super::submodules::{self, Submodule};
use crate::server::github::Sha;
use crate::server::inspection::{Inspection, Wanted};

pub trait Task: Clone {
    type Output: DeserializeOwned;
    const READS_SUBMODULES: bool;

    fn commits(&self) -> Vec<Sha>;
    fn into_any(self, submodules: Vec<Submodule>) -> Any;
}

#[derive(Serialize, Deserialize)]
pub enum Any {
    Fetch(Fetch),
    Pins(Vec<Sha>),
    Analyse(Analyse, Vec<Submodule>),
    Inspect(Inspect, Vec<Submodule>),
    Combine(Combine, Vec<Submodule>),
}

impl Any {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Fetch(_) => "fetch",
            Self::Pins(_) | Self::Inspect(..) => "reading",
            Self::Analyse(..) => "analysis",
            Self::Combine(..) => "patching",
        }
    }

    pub fn perform(self, reader: &mut Reader) -> Result<Value, Failure> {
        Ok(match self {
            Self::Fetch(task) => json!(task.perform(&reader.clone)?),
            Self::Pins(commits) => json!(submodules::pins(&reader.clone, &commits).map_err(Error::from)?),
            Self::Analyse(task, submodules) => json!(task.perform(reader, &submodules)?),
            Self::Inspect(task, submodules) => json!(task.perform(reader, &submodules)?),
            Self::Combine(task, submodules) => json!(task.perform(reader, &submodules)?),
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
    /// Whether to work out patches.
    pub fixes: bool,
}

impl Task for Analyse {
    type Output = Report;
    const READS_SUBMODULES: bool = true;

    fn commits(&self) -> Vec<Sha> {
        let base = self.base.iter().flat_map(|(tip, merge_base)| [tip, merge_base]);
        base.chain(&self.upstream).chain([&self.head]).cloned().collect()
    }

    fn into_any(self, submodules: Vec<Submodule>) -> Any {
        Any::Analyse(self, submodules)
    }
}

impl Analyse {
    /// The whole of one commit.
    pub fn new(head: &Sha) -> Self {
        Self { head: head.clone(), base: None, upstream: None, only: None, fixes: true }
    }

    /// A submodule that was not fetched is mentioned only where something went wrong, since the build may not use it.
    fn perform(self, reader: &mut Reader, submodules: &[Submodule]) -> Result<Report, Failure> {
        let excuses: Vec<_> = submodules::excuses(&self.head, submodules).collect();
        match self.analyse(reader, submodules).map_err(Failure::from) {
            Err(Failure::Lasting(why)) => Err(Failure::Lasting([vec![why], excuses].concat().join("; "))),
            Ok(mut report) if !report.incomplete.is_empty() || report.stopped().next().is_some() => {
                let in_base = report.incomplete.iter().all(|gap| gap.in_base);
                let gap = |message| Gap { message, location: None, configurations: Vec::new(), in_base };
                report.incomplete.extend(excuses.into_iter().map(gap));
                Ok(report)
            }
            result => result,
        }
    }

    fn analyse(self, reader: &mut Reader, submodules: &[Submodule]) -> Result<Report, Error> {
        let (head, base) = (reader.tree(&self.head, submodules)?, reader.base(self.base.as_ref(), submodules)?);
        let upstream = self.upstream.map(|commit| reader.tree(&commit, submodules)).transpose()?;
        let mut request = Request { upstream: upstream.as_ref(), ..Request::new(&head) };
        request.base = base.as_ref().map(|(tip, merge_base)| Base { tip, merge_base });
        request.fixes = if self.fixes { Fixes::Usual } else { Fixes::None };
        request.is_future_base = base.is_none() && self.only.is_none();
        if let Some((rule, paths)) = self.only {
            (request.rules, request.paths, request.fixes) = (vec![rule], paths, Fixes::All);
        }
        let report = reader.analyzer.analyze(&request)?;
        // A directory remembers that it could not be read, which may not be so next time.
        reader.latest = report.incomplete.is_empty().then_some(head);
        Ok(report)
    }
}

/// Reads what the dashboard shows of a commit that has just been analysed.
#[derive(Clone, Serialize, Deserialize)]
pub struct Inspect {
    pub head: Sha,
    pub wanted: Wanted,
}

impl Task for Inspect {
    type Output = Inspection;
    const READS_SUBMODULES: bool = true;

    fn commits(&self) -> Vec<Sha> {
        vec![self.head.clone()]
    }

    fn into_any(self, submodules: Vec<Submodule>) -> Any {
        Any::Inspect(self, submodules)
    }
}

impl Inspect {
    fn perform(self, reader: &mut Reader, submodules: &[Submodule]) -> Result<Inspection, Error> {
        let tree = reader.tree(&self.head, submodules)?;
        self.wanted.read(&reader.analyzer, &reader.clone, &self.head, &tree)
    }
}
