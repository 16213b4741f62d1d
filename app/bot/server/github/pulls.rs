//! Pull requests, their conversation, their diff and their review threads.

use std::collections::{BTreeMap, BTreeSet};

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Remote, Result, Sha, User, segment};

#[derive(Deserialize)]
pub struct PullRequest {
    pub number: u64,
    pub title: String,
    state: String,
    #[serde(default)]
    pub draft: bool,
    #[serde(default)]
    pub merged: bool,
    #[serde(default)]
    pub maintainer_can_modify: bool,
    user: Option<User>,
    pub base: Side,
    pub head: Side,
}

#[derive(Deserialize)]
pub struct Side {
    #[serde(rename = "ref")]
    pub branch: String,
    pub sha: Sha,
    /// `None` once a fork has been deleted.
    pub repo: Option<Named>,
}

#[derive(Deserialize)]
pub struct Named {
    pub id: i64,
    pub full_name: String,
}

impl PullRequest {
    pub fn is_open(&self) -> bool {
        self.state == "open"
    }

    pub fn author(&self) -> &str {
        self.user.as_ref().map_or("", |user| &user.login)
    }
}

#[derive(Deserialize)]
pub struct Comment {
    pub id: u64,
    #[serde(default)]
    pub body: String,
    #[serde(default)]
    performed_via_github_app: Value,
}

#[derive(Serialize)]
pub struct ReviewComment {
    pub path: String,
    /// Only for a range of several lines.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start_line: Option<u32>,
    pub line: u32,
    pub body: String,
}

/// A review thread that we started.
pub struct Thread {
    pub id: String,
    pub resolved: bool,
    pub body: String,
}

#[derive(Deserialize)]
struct Numbered {
    number: u64,
}

const THREADS: &str = include_str!("graphql/threads.graphql");
const RESOLVE: &str = include_str!("graphql/resolve.graphql");

impl Remote {
    pub async fn pull(&self, number: u64) -> Result<PullRequest> {
        self.api.rest.get(&self.uri(format!("pulls/{number}"))).await
    }

    /// The pull request, open or closed, from one of this repository's own branches.
    pub async fn pull_from(&self, branch: &str) -> Result<Option<u64>> {
        let head = segment(&format!("{}:{branch}", self.owner_and_name().0));
        let found: Vec<Numbered> = self.api.rest.get(&self.uri(format!("pulls?state=all&head={head}"))).await?;
        Ok(found.first().map(|pull| pull.number))
    }

    pub async fn open_pull(&self, branch: &str, title: &str, body: &str) -> Result<u64> {
        let pull = json!({ "head": branch, "base": self.repository.default_branch, "title": title, "body": body });
        self.api.pace().await;
        Ok(self.api.rest.post::<Numbered>(&self.uri("pulls"), pull).await?.number)
    }

    /// The hunks that GitHub shows of these files. It shows none of a large file, nor of any past the 3,000th.
    pub async fn patches(&self, number: u64, paths: &BTreeSet<&str>) -> Result<BTreeMap<String, String>> {
        #[derive(Deserialize)]
        struct File {
            filename: String,
            patch: Option<String>,
        }
        let mut pages = self.api.rest.pages::<Vec<File>>(&self.uri(format!("pulls/{number}/files?per_page=100")));
        let mut patches = BTreeMap::new();
        while patches.len() < paths.len()
            && let Some(page) = pages.next().await?
        {
            let wanted = page.into_iter().filter(|file| paths.contains(file.filename.as_str()));
            patches.extend(wanted.map(|file| (file.filename, file.patch.unwrap_or_default())));
        }
        Ok(patches)
    }

    /// Our own comments. Anyone can copy a marker into theirs.
    pub async fn comments(&self, number: u64) -> Result<Vec<Comment>> {
        let pages = self.api.rest.pages(&self.uri(format!("issues/{number}/comments?per_page=100")));
        let all: Vec<Comment> = pages.all(|page| page).await?;
        Ok(all.into_iter().filter(|comment| comment.performed_via_github_app["id"] == self.api.app_id).collect())
    }

    pub async fn comment(&self, number: u64, body: &str) -> Result<()> {
        let uri = self.uri(format!("issues/{number}/comments"));
        self.api.pace().await;
        self.api.rest.post::<IgnoredAny>(&uri, json!({ "body": body })).await.map(drop)
    }

    pub async fn edit(&self, comment: &Comment, body: &str) -> Result<()> {
        let uri = self.uri(format!("issues/comments/{}", comment.id));
        self.api.rest.patch::<IgnoredAny>(&uri, json!({ "body": body })).await.map(drop)
    }

    pub async fn review(&self, pull: &PullRequest, body: &str, comments: &[ReviewComment]) -> Result<()> {
        let on_the_new_side = comments.iter().map(|comment| {
            let mut shown = json!(comment);
            shown["side"] = "RIGHT".into();
            if comment.start_line.is_some() {
                shown["start_side"] = "RIGHT".into();
            }
            shown
        });
        let comments: Vec<_> = on_the_new_side.collect();
        let review = json!({ "commit_id": pull.head.sha, "event": "COMMENT", "body": body, "comments": comments });
        self.api.pace().await;
        self.api.rest.post::<IgnoredAny>(&self.uri(format!("pulls/{}/reviews", pull.number)), review).await.map(drop)
    }

    pub async fn threads(&self, number: u64) -> Result<Vec<Thread>> {
        let (owner, name) = self.owner_and_name();
        let (mut threads, mut after) = (Vec::new(), Value::Null);
        loop {
            let variables = json!({ "owner": owner, "name": name, "number": number, "after": after });
            let page: Value = self.api.graphql(THREADS, variables, "/repository/pullRequest/reviewThreads").await?;
            threads.extend(page["nodes"].as_array().into_iter().flatten().filter_map(|node| {
                let first = Some(&node["comments"]["nodes"][0]).filter(|first| first["viewerDidAuthor"] == true)?;
                let (id, body) = (node["id"].as_str()?.to_owned(), first["body"].as_str()?.to_owned());
                Some(Thread { id, resolved: node["isResolved"] == true, body })
            }));
            if page["pageInfo"]["hasNextPage"] != true {
                return Ok(threads);
            }
            after = page["pageInfo"]["endCursor"].clone();
        }
    }

    pub async fn resolve(&self, thread: &Thread) -> Result<()> {
        self.api.graphql::<IgnoredAny>(RESOLVE, json!({ "id": thread.id }), "").await.map(drop)
    }

    fn owner_and_name(&self) -> (&str, &str) {
        self.repository.full_name.split_once('/').unwrap_or_default()
    }
}
