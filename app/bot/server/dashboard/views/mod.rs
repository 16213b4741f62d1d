//! The views, and their routes.

mod backends;
mod finding;
mod findings;
mod front;
mod overview;
mod pulls;
mod run;
mod runs;
mod targets;
mod trend;

use std::sync::Arc;

use axum::Router;
use axum::routing::get;

pub(super) use findings::checked;
pub(super) use trend::Trend;

use super::api::Api;
use super::{Site, downloads};
use crate::server::store::history::Filter;

pub(super) fn routes() -> Router<Arc<Site>> {
    Api::new()
        .view::<front::Repositories>("/")
        .view::<overview::Overview>("/repositories/{repository}")
        .view::<findings::Findings>("/repositories/{repository}/findings")
        .csv::<Filter>("/repositories/{repository}/findings.csv", get(downloads::csv), "Every finding that matches.")
        .view::<pulls::Pulls>("/repositories/{repository}/pulls")
        .view::<runs::Runs>("/repositories/{repository}/runs")
        .view::<targets::Targets>("/repositories/{repository}/targets")
        .view::<targets::TargetView>("/repositories/{repository}/targets/{name}")
        .view::<backends::Backends>("/repositories/{repository}/backends")
        .view::<backends::BackendView>("/repositories/{repository}/backends/{name}")
        .view::<pulls::TrackView>("/tracks/{track}")
        .view::<run::RunView>("/runs/{run}")
        .view::<finding::FindingView>("/findings/{finding}")
        .finish()
}
