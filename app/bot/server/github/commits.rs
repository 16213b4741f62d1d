//! Writing to branches. GitHub signs these commits, and refuses one whose parent is no longer the tip.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::de::IgnoredAny;
use serde_json::json;

use super::{Remote, Result, Sha};

const COMMIT: &str = include_str!("graphql/commit.graphql");

pub struct NewCommit<'a> {
    /// This repository's name, or a fork's.
    pub repository: &'a str,
    pub branch: &'a str,
    pub parent: &'a Sha,
    pub headline: &'a str,
    pub body: &'a str,
    pub files: &'a [(String, Vec<u8>)],
}

impl Remote {
    pub async fn commit(&self, commit: NewCommit<'_>) -> Result<Sha> {
        let file =
            |(path, contents): &(_, Vec<u8>)| json!({ "path": path, "contents": BASE64_STANDARD.encode(contents) });
        let NewCommit { repository, branch, parent, headline, body, files } = commit;
        let variables = json!({
            "repository": repository,
            "branch": branch,
            "parent": parent,
            "headline": headline,
            "body": body,
            "files": files.iter().map(file).collect::<Vec<_>>(),
        });
        self.api.pace().await;
        self.api.graphql(COMMIT, variables, "/createCommitOnBranch/commit/oid").await
    }

    pub async fn create_branch(&self, name: &str, commit: &Sha) -> Result<()> {
        let reference = json!({ "ref": format!("refs/heads/{name}"), "sha": commit });
        self.api.rest.post::<IgnoredAny>(&self.uri("git/refs"), reference).await.map(drop)
    }
}
