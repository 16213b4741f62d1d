//! The state as GitHub's JSON shows it, in answers and in events alike.

use serde_json::{Value, json};

use crate::state::{CheckRun, Comment, Fork, Issue, PullRequest, Repository, State};
use crate::{APP_ID, BOT};

pub fn user(login: &str) -> Value {
    json!({ "login": login, "type": if login.ends_with("[bot]") { "Bot" } else { "User" } })
}

pub fn installation(state: &State, id: u64) -> Option<Value> {
    let installation = state.installations.get(&id)?;
    let suspended_at = installation.suspended.then_some("2026-01-01T00:00:00Z");
    let mut shown = state.app.clone();
    if !installation.writes_contents {
        shown["permissions"]["contents"] = "read".into();
    }
    (shown["id"], shown["account"], shown["suspended_at"]) =
        (id.into(), user(&installation.account), json!(suspended_at));
    Some(shown)
}

pub fn repository(state: &State, repository: &Repository) -> Value {
    let closed = if repository.internal { "internal" } else { "private" };
    json!({
        "id": repository.id,
        "full_name": repository.name,
        "private": repository.private,
        "visibility": if repository.private { closed } else { "public" },
        "default_branch": "main",
        "html_url": format!("{}/{}", state.url, repository.name),
        "clone_url": format!("{}/{}.git", state.url, repository.name),
    })
}

pub fn fork_name(issue: &Issue) -> String {
    format!("{}/fork", issue.author)
}

pub fn pull(state: &State, base: &Repository, issue: &Issue, pull: &PullRequest) -> Value {
    let head = match pull.fork {
        None => repository(state, base),
        Some(Fork::Deleted) => Value::Null,
        Some(_) => json!({ "id": base.id + 1_000_000, "full_name": fork_name(issue) }),
    };
    json!({
        "number": issue.number,
        "title": issue.title,
        "state": if issue.closed { "closed" } else { "open" },
        "draft": pull.draft,
        "merged": pull.merged,
        "user": user(&issue.author),
        "maintainer_can_modify": matches!(pull.fork, Some(Fork::Open | Fork::OpenToPeople)),
        "base": { "ref": pull.base, "sha": pull.base_sha, "repo": repository(state, base) },
        "head": { "ref": pull.branch, "sha": pull.head, "repo": head },
    })
}

pub fn comment(comment: &Comment) -> Value {
    let app = (comment.author == BOT).then(|| json!({ "id": APP_ID }));
    json!({ "id": comment.id, "body": comment.body, "user": user(&comment.author), "performed_via_github_app": app })
}

pub fn check_run(check: &CheckRun) -> Value {
    json!({
        "id": check.id,
        "name": check.name,
        "head_sha": check.head,
        "external_id": check.external_id,
        "status": if check.conclusion.is_some() { "completed" } else { "in_progress" },
        "conclusion": check.conclusion,
        "output": { "title": check.title, "annotations_count": check.annotations.len() },
        "app": { "id": APP_ID },
        "pull_requests": [],
    })
}
