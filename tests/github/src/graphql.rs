//! The three GraphQL operations that the App uses. As on GitHub, their errors come with status 200.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::http::{Answer, Call};
use crate::state::{Fork, Issue, State};
use crate::{BOT, Edit, auth, shapes};

type Outcome = Result<Value, (&'static str, &'static str)>;

const FORBIDDEN: Outcome = Err(("FORBIDDEN", "Resource not accessible by integration"));
const NOT_FOUND: Outcome = Err(("NOT_FOUND", "Could not resolve to a node"));

pub fn answer(state: &mut State, call: &Call) -> Result<Answer, Answer> {
    let installation = auth::installation(state, call)?;
    let (query, writes) = (call.text("/query"), state.installations[&installation].writes_contents);
    let outcome = match query {
        _ if query.contains("reviewThreads") => threads(state, call),
        _ if query.starts_with("mutation") && !writes => FORBIDDEN,
        _ if query.contains("resolveReviewThread") => resolve(state, call),
        _ if query.contains("createCommitOnBranch") => commit(state, call, installation),
        _ => NOT_FOUND,
    };
    let failure = |(kind, message)| json!({ "data": null, "errors": [{ "type": kind, "message": message }] });
    Ok(Answer::json(200, outcome.map_or_else(failure, |data| json!({ "data": data }))))
}

fn threads(state: &State, call: &Call) -> Outcome {
    /// Far below GitHub's 100, so that ordinary tests turn pages.
    const PAGE: usize = 10;
    let name = format!("{}/{}", call.text("/variables/owner"), call.text("/variables/name"));
    let mut issues = state.named(&name).into_iter().flat_map(|repository| &repository.issues);
    let issue = issues.find(|issue| call.json["variables"]["number"] == issue.number);
    let Some(pull) = issue.and_then(|issue| issue.pull.as_ref()) else { return NOT_FOUND };
    let start = call.text("/variables/after").parse().unwrap_or(0);
    let nodes = pull.threads.iter().skip(start).take(PAGE).map(|thread| {
        let comments = json!({ "nodes": [{ "body": thread.body, "viewerDidAuthor": true }] });
        json!({ "id": format!("PRRT_{}", thread.id), "isResolved": thread.resolved, "comments": comments })
    });
    let info = json!({ "hasNextPage": pull.threads.len() > start + PAGE, "endCursor": (start + PAGE).to_string() });
    let threads = json!({ "nodes": nodes.collect::<Vec<_>>(), "pageInfo": info });
    Ok(json!({ "repository": { "pullRequest": { "reviewThreads": threads } } }))
}

fn resolve(state: &mut State, call: &Call) -> Outcome {
    let issues = state.repositories.values_mut().flat_map(|repository| &mut repository.issues);
    let mut threads = issues.filter_map(|issue| issue.pull.as_mut()).flat_map(|pull| &mut pull.threads);
    let wanted = call.text("/variables/id");
    let Some(thread) = threads.find(|thread| format!("PRRT_{}", thread.id) == wanted) else { return NOT_FOUND };
    thread.resolved = true;
    Ok(json!({ "resolveReviewThread": { "thread": { "id": wanted } } }))
}

fn commit(state: &mut State, call: &Call, installation: u64) -> Outcome {
    let input = |pointer: &str| call.text(&format!("/variables/{pointer}"));
    let (name, branch) = (input("repository"), input("branch"));
    let granted = || state.repositories.values().filter(|it| it.installation == installation);
    let is_its_branch = |base: &str, issue: &Issue| {
        let Some(pull) = &issue.pull else { return false };
        pull.branch == branch && if pull.fork.is_some() { shapes::fork_name(issue) == name } else { base == name }
    };
    let proposed = granted().find_map(|it| Some((it, it.issues.iter().find(|issue| is_its_branch(&it.name, issue))?)));
    let pull = proposed.and_then(|(_, issue)| issue.pull.as_ref());
    if pull.is_some_and(|pull| pull.fork.is_some_and(|fork| fork != Fork::Open)) {
        return FORBIDDEN;
    }
    let Some(repository) = proposed.map(|(it, _)| it).or_else(|| granted().find(|it| it.name == name)) else {
        return FORBIDDEN;
    };
    let Some(tip) = pull.map(|pull| pull.head.clone()).or_else(|| repository.git.resolve(branch)) else {
        return NOT_FOUND;
    };
    if tip != input("parent") {
        return Err(("STALE_DATA", "Expected branch to point to another commit. Pull and try again."));
    }
    let additions = call.json["variables"]["files"].as_array().into_iter().flatten();
    let edit = |file: &Value| {
        Some(Edit::write(file["path"].as_str()?, BASE64_STANDARD.decode(file["contents"].as_str()?).ok()?))
    };
    let Some(edits) = additions.map(edit).collect::<Option<Vec<_>>>() else {
        return Err(("UNPROCESSABLE", "Invalid Base64"));
    };
    let message = format!("{}\n\n{}", input("headline"), input("body"));
    let (id, oid) = (repository.id, repository.git.commit(Some(&tip), BOT, &message, &edits));
    match proposed.map(|(_, issue)| issue.number) {
        Some(number) => state.move_head(id, number, BOT, &oid),
        None => state.move_branch(id, branch, BOT, &oid),
    }
    Ok(json!({ "createCommitOnBranch": { "commit": { "oid": oid } } }))
}
