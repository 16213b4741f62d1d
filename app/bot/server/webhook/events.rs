//! Which job an event calls for.
//!
//! Events come late, twice and out of order, so a job takes only ids from one and asks GitHub for the rest.
//! Events and actions that are not named here call for nothing.

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::server::github::{Sha, User};
use crate::server::jobs::{Address, Branch, Button, Command, Installation, Job, MergeGroup, Order, Review};
use crate::server::render::FIX_BUTTON;

pub struct News {
    pub job: Option<Job>,
    /// A repository that the event shows as private. That is believed at once, since it can only hide something.
    pub private_repository: Option<i64>,
}

#[derive(Deserialize)]
struct Envelope {
    action: Option<String>,
    installation: Option<Identified>,
    repository: Option<Repository>,
}

#[derive(Deserialize)]
struct Identified {
    id: i64,
}

#[derive(Deserialize)]
struct Repository {
    id: i64,
    #[serde(default)]
    private: bool,
}

pub fn read(event: &str, guid: &str, json: &[u8]) -> serde_json::Result<News> {
    let Envelope { action, installation, repository } = serde_json::from_slice(json)?;
    let action = action.as_deref().unwrap_or_default();
    let job = match (event, installation, &repository) {
        (_, None, _) => None,
        ("installation" | "installation_repositories" | "installation_target" | "repository", Some(it), _) => {
            let catch_up = matches!(action, "created" | "added" | "unsuspend");
            Some(Job::Installation(Installation { id: it.id, catch_up }))
        }
        (_, Some(it), Some(repository)) => {
            job(Address { installation: it.id, repository: repository.id }, event, action, guid, json)?
        }
        _ => None,
    };
    Ok(News { job, private_repository: repository.filter(|it| it.private).map(|it| it.id) })
}

fn job(at: Address, event: &str, action: &str, guid: &str, json: &[u8]) -> serde_json::Result<Option<Job>> {
    use serde_json::from_slice as parse;
    Ok(match (event, action) {
        ("pull_request", "opened" | "reopened" | "synchronize" | "ready_for_review" | "closed" | "edited") => {
            let PullRequestEvent { pull_request, changes } = parse(json)?;
            let retargeted = changes.is_some_and(|changes| changes.base.is_some());
            (action != "edited" || retargeted).then_some(Job::Review(Review { at, number: pull_request.number }))
        }
        ("push", _) => {
            let PushEvent { reference, after, deleted } = parse(json)?;
            let (name, commit) = (reference.strip_prefix("refs/heads/"), Some(after).filter(|_| !deleted));
            name.map(|name| Job::Branch(Branch { at, name: name.to_owned(), commit }))
        }
        ("issue_comment" | "pull_request_review_comment", "created") => {
            let on_diff = event != "issue_comment";
            let CommentEvent { issue, comment } = parse(json)?;
            // Bots give no orders, so two of them can never keep each other talking.
            let order = Order::parse(&comment.body.unwrap_or_default());
            order.zip(comment.user.filter(|user| user.kind != "Bot")).map(|(order, user)| {
                // The two kinds of comment are numbered apart.
                let request = format!("{}-{}", if on_diff { "reply" } else { "comment" }, comment.id);
                let on_pull = on_diff || issue.pull_request.is_some();
                Job::Command(Command { at, number: issue.number, on_pull, actor: user.login, request, order })
            })
        }
        ("check_run", "rerequested" | "requested_action") | ("check_suite", "rerequested") => {
            let CheckEvent { check, requested_action, sender } = parse(json)?;
            let fix = requested_action.is_some_and(|action| action.identifier == FIX_BUTTON);
            let (run, request) = (check.external_id.and_then(|id| id.parse().ok()), format!("button-{guid}"));
            let button = Button { at, head: check.head_sha, run, fix, actor: sender.login, request };
            (fix || action == "rerequested").then_some(Job::Button(button))
        }
        ("merge_group", "checks_requested") => {
            let Group { head_sha: head, head_ref: name, base_sha: base } = parse::<MergeGroupEvent>(json)?.merge_group;
            Some(Job::MergeGroup(MergeGroup { at, name, head, base, request: None }))
        }
        _ => None,
    })
}

#[derive(Deserialize)]
struct PullRequestEvent {
    pull_request: Issue,
    changes: Option<Changes>,
}

#[derive(Deserialize)]
struct Changes {
    base: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct PushEvent {
    #[serde(rename = "ref")]
    reference: String,
    after: Sha,
    #[serde(default)]
    deleted: bool,
}

#[derive(Deserialize)]
struct CommentEvent {
    #[serde(alias = "pull_request")]
    issue: Issue,
    comment: Comment,
}

#[derive(Deserialize)]
struct Issue {
    number: u64,
    pull_request: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Comment {
    id: u64,
    body: Option<String>,
    user: Option<User>,
}

#[derive(Deserialize)]
struct CheckEvent {
    #[serde(alias = "check_run", alias = "check_suite")]
    check: Check,
    requested_action: Option<Action>,
    sender: User,
}

#[derive(Deserialize)]
struct Check {
    head_sha: Sha,
    external_id: Option<String>,
}

#[derive(Deserialize)]
struct Action {
    identifier: String,
}

#[derive(Deserialize)]
struct MergeGroupEvent {
    merge_group: Group,
}

#[derive(Deserialize)]
struct Group {
    head_sha: Sha,
    head_ref: String,
    base_sha: Sha,
}
