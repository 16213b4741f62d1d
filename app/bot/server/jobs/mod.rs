//! The work behind each event, a file for each kind.
//!
//! A job holds ids, not facts, and brings GitHub into line with the state that it finds. So it can be run late, twice,
//! or again after a crash at any point, and say nothing twice.

mod branch;
mod button;
mod cleanup;
mod command;
mod conversation;
mod errand;
mod fix;
mod installation;
mod merge_group;
mod order;
mod review;
mod run;
mod scope;
mod upkeep;
mod worker;

use anyhow::Result;
use serde::{Deserialize, Serialize};

pub use branch::Branch;
pub use button::Button;
pub use command::Command;
pub use errand::{Errand, Wish};
pub use installation::Installation;
pub use merge_group::MergeGroup;
pub use order::Order;
pub use review::Review;
use scope::Scope;
pub(super) use worker::work;

use super::App;
use super::store::Entry;

/// How many of one repository's pull requests can be worked on at once.
const LANES: u64 = 8;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Address {
    pub installation: i64,
    pub repository: i64,
}

/// Jobs wait in the database across upgrades, so a field may be added here only with a default.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Job {
    Review(Review),
    Command(Command),
    Button(Button),
    Errand(Errand),
    Branch(Branch),
    MergeGroup(MergeGroup),
    Installation(Installation),
    Upkeep,
}

impl Job {
    fn kind(&self) -> &'static str {
        match self {
            Self::Review(_) => "review",
            Self::Command(_) => "command",
            Self::Button(_) => "button",
            Self::Errand(_) => "errand",
            Self::Branch(_) => "branch",
            Self::MergeGroup(_) => "merge-group",
            Self::Installation(_) => "installation",
            Self::Upkeep => "upkeep",
        }
    }

    fn address(&self) -> Option<Address> {
        match self {
            Self::Review(Review { at, .. })
            | Self::Command(Command { at, .. })
            | Self::Button(Button { at, .. })
            | Self::Errand(Errand { at, .. })
            | Self::Branch(Branch { at, .. })
            | Self::MergeGroup(MergeGroup { at, .. }) => Some(*at),
            Self::Installation(_) | Self::Upkeep => None,
        }
    }

    fn installation(&self) -> Option<i64> {
        match self {
            Self::Installation(job) => Some(job.id),
            _ => self.address().map(|at| at.installation),
        }
    }

    /// All the jobs of one pull request share a lane, so no two of them ever write to it at once.
    pub fn entry(&self) -> Entry {
        let repository = self.address().map_or(0, |at| at.repository);
        let lane = |number: u64| Some(format!("{repository}/{}", number % LANES));
        let branches = || Some(format!("{repository}:branches"));
        let (subject, lane) = match self {
            Self::Review(job) => (job.number.to_string(), lane(job.number)),
            Self::Command(job) => (job.request.clone(), lane(job.number)),
            Self::Button(job) => (job.request.clone(), None),
            Self::Errand(job) => (job.request.clone(), job.number.map_or_else(branches, lane)),
            Self::Branch(job) => (job.subject(), branches()),
            Self::MergeGroup(job) => (job.head.to_string(), lane(job.name.bytes().map(u64::from).sum())),
            Self::Installation(job) => (format!("{}:{}", job.id, job.catch_up), None),
            Self::Upkeep => (String::new(), Some("upkeep".to_owned())),
        };
        Entry {
            payload: serde_json::json!({ "job": self }).to_string(),
            key: format!("{}:{repository}:{subject}", self.kind()),
            lane,
            background: matches!(self, Self::Branch(_)),
            run_at: None,
        }
    }

    async fn run(&self, app: &App) -> Result<()> {
        let scope = match self.address() {
            Some(at) => Scope::open(app, at).await?,
            None => None,
        };
        match (self, &scope) {
            (Self::Installation(job), _) => job.run(app).await,
            (Self::Upkeep, _) => upkeep::run(app).await,
            (_, None) => {
                tracing::info!("dropped, since the App no longer has access to the repository");
                Ok(())
            }
            (Self::Review(job), Some(scope)) => job.run(scope).await,
            (Self::Command(job), Some(scope)) => job.run(scope).await,
            (Self::Button(job), Some(scope)) => job.run(scope).await,
            (Self::Errand(job), Some(scope)) => job.run(scope).await,
            (Self::Branch(job), Some(scope)) => job.run(scope).await,
            (Self::MergeGroup(job), Some(scope)) => job.run(scope).await,
        }
    }
}
