//! What an address names, if the visitor may see it, and addresses near it.

use std::fmt;
use std::sync::Arc;

use axum::extract::{FromRequestParts, Path};
use axum::http::request::Parts;
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use url::form_urlencoded;

use super::access::Viewer;
use super::{Result, Site};
use crate::server::github::segment;
use crate::server::store::history::{History, Key, Repository, TrackRow};
use crate::server::store::{TrackKind, TrackState};

/// A path and its parameters. One that is empty, as a form leaves it, counts as absent.
#[derive(Clone)]
pub struct Address {
    pub path: String,
    pub parameters: Vec<(String, String)>,
}

impl Address {
    pub fn new(uri: &Uri) -> Self {
        let given = form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes());
        let given = given.map(|(name, value)| (name.into_owned(), value.trim().replace('\0', "\u{fffd}")));
        Self { path: uri.path().to_owned(), parameters: given.filter(|(_, value)| !value.is_empty()).collect() }
    }

    pub fn get(&self, name: &str) -> &str {
        self.parameters.iter().find(|(it, _)| it == name).map_or("", |(_, value)| value)
    }

    /// With one parameter changed, or removed by an empty value. A list starts again from its first page.
    pub fn with(&self, name: &str, value: impl ToString) -> Self {
        let mut parameters = self.parameters.clone();
        parameters.retain(|(it, _)| it != name && it != "after");
        parameters.extend(Some((name.to_owned(), value.to_string())).filter(|(_, value)| !value.is_empty()));
        Self { path: self.path.clone(), parameters }
    }

    pub fn parse<T: DeserializeOwned>(&self) -> std::result::Result<T, serde_urlencoded::de::Error> {
        serde_urlencoded::from_str(&self.query())
    }

    fn query(&self) -> String {
        form_urlencoded::Serializer::new(String::new()).extend_pairs(&self.parameters).finish()
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}{}", self.path, if self.parameters.is_empty() { "" } else { "?" }, self.query())
    }
}

impl Viewer {
    pub fn history(&self) -> &History {
        &self.site.history
    }

    pub fn query<T: DeserializeOwned>(&self) -> Result<T> {
        self.here.parse().map_err(|error| self.bad_query(error))
    }

    pub fn bad_query(&self, why: impl fmt::Display) -> super::Problem {
        self.problem(StatusCode::BAD_REQUEST, "That address has a mistake", format!("Check its parameters: {why}."))
    }
}

/// Chooses among a repository's tracks.
#[derive(Deserialize, JsonSchema)]
pub struct Choice {
    /// The branch. Without it, the default branch.
    branch: Option<String>,
    /// In place of a branch, the id of any track, such as a pull request's.
    track: Option<i64>,
}

/// Every name that a route gives to a part of its path.
#[derive(Deserialize)]
struct Named {
    repository: Option<i64>,
    track: Option<i64>,
    run: Option<i64>,
    finding: Option<i64>,
    #[serde(default)]
    name: String,
}

/// A track of a repository that the visitor may see.
pub(super) struct Place {
    pub viewer: Viewer,
    pub repository: Repository,
    /// A default branch that has not been analysed has the id 0, and so nothing in it.
    pub track: TrackRow,
    /// The run or finding of the track that the path names.
    pub id: i64,
    /// The target or backend that the path names.
    pub name: String,
}

impl FromRequestParts<Arc<Site>> for Place {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, site: &Arc<Site>) -> std::result::Result<Self, Response> {
        let viewer = Viewer::from_request_parts(parts, site).await?;
        let named = Path::from_request_parts(parts, site).await.map_err(|_| viewer.not_found().into_response())?;
        Self::find(viewer, named.0).await.map_err(IntoResponse::into_response)
    }
}

impl Place {
    async fn find(viewer: Viewer, named: Named) -> Result<Self> {
        let (history, choice) = (viewer.history(), viewer.query::<Choice>()?);
        let key = named
            .run
            .map(Key::Run)
            .or(named.finding.map(Key::Finding))
            .or(named.track.or(choice.track).map(Key::Track));
        let track = match key {
            Some(key) => Some(history.track(key).await?.ok_or_else(|| viewer.not_found())?),
            None => None,
        };
        let id = track.as_ref().map(|it| it.repository_id).or(named.repository);
        let id = id.filter(|id| named.repository.is_none_or(|it| it == *id)).ok_or_else(|| viewer.not_found())?;
        let repository =
            history.repositories(&viewer.session, Some(id)).await?.pop().ok_or_else(|| viewer.not_found())?;
        let track = match (track, &choice.branch) {
            (Some(track), _) => track,
            (None, Some(name)) if *name != repository.default_branch => {
                history.track(Key::Named(id, TrackKind::Branch, name)).await?.ok_or_else(|| viewer.not_found())?
            }
            (None, _) => default_branch(history, &repository).await?,
        };
        let (id, name) = (named.run.or(named.finding).unwrap_or_default(), named.name.replace('\0', "\u{fffd}"));
        Ok(Self { viewer, repository, track, id, name })
    }

    pub fn history(&self) -> &History {
        self.viewer.history()
    }

    pub fn here(&self) -> &Address {
        &self.viewer.here
    }

    pub fn can_write(&self) -> bool {
        self.viewer.session.writable.contains(&self.repository.id)
            || self.viewer.session.operator && self.repository.installation_id.is_none()
    }

    /// A page of the repository, such as `/findings`, for this track and the origin in view.
    pub fn page(&self, page: &str) -> Address {
        let bare = Address { path: format!("/repositories/{}{page}", self.repository.id), parameters: Vec::new() };
        let address = match self.track.kind {
            TrackKind::Branch if self.track.name == self.repository.default_branch => bare,
            TrackKind::Branch => bare.with("branch", &self.track.name),
            _ if ["/findings", "/runs"].contains(&page) => bare.with("track", self.track.id),
            _ => bare,
        };
        address.with("origin", self.here().get("origin"))
    }

    pub fn target(&self, name: &str) -> Address {
        self.page(&format!("/targets/{}", segment(name)))
    }

    /// One of the repository's own web pages, if it has any.
    pub fn web(&self, path: impl fmt::Display) -> Option<String> {
        self.repository.url.as_ref().map(|url| format!("{url}/{path}"))
    }
}

pub(super) async fn default_branch(history: &History, repository: &Repository) -> Result<TrackRow> {
    let (repository_id, kind, name) = (repository.id, TrackKind::Branch, &repository.default_branch);
    Ok(history.track(Key::Named(repository_id, kind, name)).await?.unwrap_or_else(|| {
        let (title, author) = Default::default();
        TrackRow { id: 0, repository_id, kind, name: name.clone(), title, author, state: TrackState::Open }
    }))
}
