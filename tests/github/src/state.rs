//! Everything that the stand-in remembers. Tests read it to see what the App did.

use std::collections::{BTreeMap, HashMap};
use std::time::Instant;

use chrono::{DateTime, Utc};
use serde_json::{Value, json};

use crate::faults::{Limit, Trap};
use crate::git::Git;

#[derive(Default)]
pub struct State {
    pub url: String,
    pub api_url: String,
    pub webhook_url: String,
    /// The App's `permissions` and `events`, at first those of its manifest.
    pub app: Value,
    pub installations: BTreeMap<u64, Installation>,
    pub repositories: BTreeMap<u64, Repository>,
    /// Every token ever given out, with its installation and whether it still works.
    pub tokens: HashMap<String, (u64, bool)>,
    /// One entry for each attempt, oldest first.
    pub deliveries: Vec<Delivery>,
    /// Each request that arrived, as `METHOD path`.
    pub requests: Vec<String>,
    pub violations: Vec<String>,
    /// While set, events are recorded as failed and not sent.
    pub losing_deliveries: bool,
    /// The manifest that a browser posted, until its code is exchanged.
    pub manifest: Option<Value>,
    /// Who is signed in to GitHub in the browser.
    pub visitor: String,
    /// The login and the PKCE challenge of each code that has not been traded yet.
    pub(crate) codes: HashMap<String, (String, String)>,
    pub(crate) traps: Vec<Trap>,
    pub(crate) limit: Option<(Limit, DateTime<Utc>)>,
    /// Events that a request caused, to be sent once it has been answered.
    pub(crate) outbox: Vec<Delivery>,
    pub(crate) in_flight: usize,
    last_id: u64,
}

impl State {
    pub(crate) fn new(url: String, api_url: String) -> Self {
        let manifest: Value = serde_json::from_str(include_str!("../../../deploy/github-app.json")).expect("JSON");
        let app = json!({ "permissions": manifest["default_permissions"], "events": manifest["default_events"] });
        // Real ids have outgrown 32 bits.
        Self {
            url,
            api_url,
            app,
            visitor: crate::Repo::MAINTAINER.to_owned(),
            last_id: 5_000_000_000,
            ..Self::default()
        }
    }

    pub(crate) fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    pub fn repository(&mut self, id: u64) -> &mut Repository {
        self.repositories.get_mut(&id).expect("repositories are never forgotten")
    }

    /// The repository that has this name now or, failing that, had it once.
    pub(crate) fn named(&self, name: &str) -> Option<&Repository> {
        let all = || self.repositories.values();
        all().find(|it| it.name == name).or_else(|| all().find(|it| it.former_names.iter().any(|old| old == name)))
    }
}

pub struct Installation {
    pub account: String,
    pub suspended: bool,
    pub writes_contents: bool,
}

pub struct Repository {
    pub id: u64,
    pub name: String,
    pub former_names: Vec<String>,
    pub private: bool,
    /// Private, but open to a whole enterprise.
    pub internal: bool,
    /// What it is a fork of.
    pub parent: Option<u64>,
    pub installation: u64,
    /// The logins that have write access.
    pub maintainers: Vec<String>,
    /// Those who may read it and no more.
    pub readers: Vec<String>,
    /// Issue `n` is at index `n - 1`. A pull request is an issue too.
    pub issues: Vec<Issue>,
    pub checks: Vec<CheckRun>,
    pub(crate) git: Git,
}

impl Repository {
    pub fn issue(&mut self, number: u64) -> Option<&mut Issue> {
        self.issues.get_mut(usize::try_from(number).ok()?.checked_sub(1)?)
    }
}

#[derive(Clone, Default)]
pub struct Issue {
    pub number: u64,
    pub title: String,
    pub body: String,
    pub author: String,
    pub closed: bool,
    pub comments: Vec<Comment>,
    pub pull: Option<PullRequest>,
}

#[derive(Clone, Default)]
pub struct PullRequest {
    pub base: String,
    /// The base's tip when the pull request was opened. As on GitHub, it goes stale.
    pub base_sha: String,
    pub branch: String,
    pub head: String,
    pub draft: bool,
    pub merged: bool,
    pub fork: Option<Fork>,
    pub reviews: Vec<Review>,
    pub threads: Vec<Thread>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fork {
    /// Maintainers may not edit the branch.
    Closed,
    /// Maintainers may, and so may the App.
    Open,
    /// Maintainers may, yet the App is refused. Both are reported of the live service.
    OpenToPeople,
    Deleted,
}

#[derive(Clone, Debug)]
pub struct Comment {
    pub id: u64,
    pub author: String,
    pub body: String,
    pub edits: u32,
}

#[derive(Clone, Debug)]
pub struct Review {
    pub body: String,
    pub at: Instant,
}

#[derive(Clone, Debug)]
pub struct Thread {
    pub id: u64,
    pub path: String,
    pub first_line: usize,
    pub last_line: usize,
    pub body: String,
    pub resolved: bool,
}

#[derive(Clone, Debug, Default)]
pub struct CheckRun {
    pub id: u64,
    pub name: String,
    pub head: String,
    pub external_id: String,
    pub conclusion: Option<String>,
    pub title: String,
    pub summary: String,
    pub annotations: Vec<Value>,
    pub actions: Vec<Value>,
    pub completed_at: Option<Instant>,
}

#[derive(Clone)]
pub struct Delivery {
    pub id: u64,
    pub guid: String,
    pub event: String,
    pub payload: Value,
    /// The App's answer, or 0 if there was none.
    pub status: u16,
    pub at: DateTime<Utc>,
    pub sent: Instant,
}
