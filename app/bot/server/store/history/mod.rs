//! What the dashboard reads. The types are also those of its API, which is described from their comments.
//!
//! Only [`History::repositories`] asks who is looking. Every other query is confined to a repository, or to a track,
//! run or finding of one, that the caller has had from there.

mod builds;
mod findings;
mod places;
mod runs;
mod search;
mod sums;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sqlx::postgres::{PgPool, PgPoolOptions};

pub use builds::{Backend, BackendRow, Edge, Target};
pub use findings::{Chain, ChainStep, Event, Excerpt, FindingRecord, FindingRow, FixRequest, Sighting, Spot, Status};
pub use places::{Key, PullRow, Repository, TrackRow};
pub use runs::{Change, Coverage, RunRow};
pub use search::Filter;
pub use sums::{Hotspot, Step, Total};

use super::{Result, Store};

/// How many rows a page of any list has.
pub const PAGE: usize = 50;

#[derive(Clone)]
pub struct History(PgPool);

impl Store {
    /// With connections of its own, visitors cannot keep a webhook waiting. A branch has many thousand times the rows
    /// of a pull request, so no plan suits both. Told of a small cache, the planner looks a rare word up in its index,
    /// and does not read findings in order until it has a page of them.
    pub fn history(&self) -> History {
        let settings = "set plan_cache_mode = force_custom_plan; set jit = off; set random_page_cost = 1.1;
            set effective_cache_size = '128MB'; set max_parallel_workers_per_gather = 0; set statement_timeout = '20s'";
        let pool = PgPoolOptions::new().max_connections(6).after_connect(move |connection, _| {
            Box::pin(async move { sqlx::Executor::execute(connection, settings).await.map(drop) })
        });
        History(pool.connect_lazy_with((*self.0.connect_options()).clone()))
    }
}

/// Whose findings: the fork's own, those that upstream has too, or all.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    #[default]
    Own,
    Inherited,
    All,
}

impl Origin {
    /// The values of `inherited` that it takes in.
    pub fn flags(self) -> &'static [bool] {
        match self {
            Self::Own => &[false],
            Self::Inherited => &[true],
            Self::All => &[false, true],
        }
    }
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "{T}Page")]
pub struct Page<T> {
    pub items: Vec<T>,
    /// The value of `after` for the next page, or null on the last.
    pub next: Option<String>,
}

impl<T> Page<T> {
    /// From up to one row more than `size`, which shows that there is a next page.
    pub fn new<K: ToString>(mut items: Vec<T>, size: usize, key: impl Fn(&T) -> K) -> Self {
        let more = items.len() > size;
        items.truncate(size);
        Self { next: items.last().filter(|_| more).map(|last| key(last).to_string()), items }
    }
}

/// Text that `like` matches as it stands.
fn literal(text: &str) -> String {
    text.replace('\\', "\\\\").replace('%', "\\%").replace('_', "\\_")
}
