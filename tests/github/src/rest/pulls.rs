//! Pull requests, their conversation and their reviews. One comment outside the diff fails a whole review.

use std::ops::Range;
use std::time::Instant;

use serde_json::{Value, json};

use super::{Outcome, at_most, invalid, number, page};
use crate::http::{Answer, Call};
use crate::state::{Issue, PullRequest, Review, State, Thread};
use crate::{BOT, shapes};

const LONGEST_BODY: usize = 65_536;
const MOST_FILES: usize = 3_000;

pub fn answer(state: &mut State, call: &Call, id: u64, rest: &[&str]) -> Outcome {
    at_most(LONGEST_BODY, "body", call.text("/body"))?;
    let repository = &state.repositories[&id];
    let issue = |text: &str| {
        let wanted = number(text)?;
        repository.issues.iter().find(|issue| issue.number == wanted).ok_or_else(Answer::not_found)
    };
    let pull = |text: &str| issue(text)?.pull.as_ref().ok_or_else(Answer::not_found);
    match (call.method.as_str(), rest) {
        ("GET", ["pulls", n]) => Ok(Answer::json(200, shapes::pull(state, repository, issue(n)?, pull(n)?))),
        ("GET", ["pulls"]) => {
            let head = call.parameter("head").unwrap_or_default();
            let branch = head.split_once(':').map(|(_, branch)| branch);
            let closed_too = call.parameter("state").as_deref() == Some("all");
            let wanted = |issue: &&Issue| {
                let fits = |pull: &PullRequest| branch.is_none_or(|branch| pull.branch == branch);
                (closed_too || !issue.closed) && issue.pull.as_ref().is_some_and(fits)
            };
            let all = repository.issues.iter().filter(wanted).map(|issue| json!({ "number": issue.number }));
            Ok(page(state, call, all.collect(), Value::Array))
        }
        ("GET", ["pulls", n, "files"]) => {
            let files = repository.git.patches(&pull(n)?.base, &pull(n)?.head).into_iter().take(MOST_FILES);
            let all = files.map(|(path, patch)| json!({ "filename": path, "patch": patch }));
            Ok(page(state, call, all.collect(), Value::Array))
        }
        ("GET", ["issues", n, "comments"]) => {
            Ok(page(state, call, issue(n)?.comments.iter().map(shapes::comment).collect(), Value::Array))
        }
        ("POST", ["issues", n, "comments"]) => {
            let comment = state.add_comment(id, number(n)?, BOT, call.text("/body"));
            Ok(Answer::json(201, comment.ok_or_else(Answer::not_found)?))
        }
        ("PATCH", ["issues", "comments", wanted]) => {
            let wanted = number(wanted)?;
            let mut comments = state.repository(id).issues.iter_mut().flat_map(|issue| &mut issue.comments);
            let comment = comments.find(|comment| comment.id == wanted).ok_or_else(Answer::not_found)?;
            (comment.body, comment.edits) = (call.text("/body").to_owned(), comment.edits + 1);
            Ok(Answer::json(200, shapes::comment(comment)))
        }
        ("POST", ["pulls", n, "reviews"]) => {
            let files = repository.git.patches(&pull(n)?.base, call.text("/commit_id"));
            review(state, call, id, number(n)?, &files)
        }
        ("POST", ["pulls"]) => open(state, call, id),
        _ => Err(Answer::not_found()),
    }
}

fn open(state: &mut State, call: &Call, id: u64) -> Outcome {
    let (repository, branch, base) = (state.repository(id), call.text("/head"), call.text("/base"));
    let resolve = |name| repository.git.resolve(name).ok_or_else(|| invalid("No such branch"));
    let (head, base_sha) = (resolve(branch)?, resolve(base)?);
    if head == base_sha {
        return Err(invalid("No commits between the branches"));
    }
    if repository.issues.iter().any(|it| !it.closed && it.pull.as_ref().is_some_and(|pull| pull.branch == branch)) {
        return Err(invalid("A pull request already exists"));
    }
    let pull = PullRequest { base: base.into(), base_sha, branch: branch.into(), head, ..PullRequest::default() };
    let (title, body) = (call.text("/title").to_owned(), call.text("/body").to_owned());
    let number = state.add_issue(id, Issue { title, body, author: BOT.into(), pull: Some(pull), ..Issue::default() });
    Ok(Answer::json(201, json!({ "number": number })))
}

fn review(state: &mut State, call: &Call, id: u64, number: u64, files: &[(String, String)]) -> Outcome {
    if call.text("/event") != "COMMENT" || call.text("/body").is_empty() {
        return Err(invalid("A review needs an event and a body"));
    }
    let mut threads = Vec::new();
    for comment in call.json["comments"].as_array().into_iter().flatten() {
        let line = |field: &str| comment[field].as_u64().map(|line| line as usize);
        let (path, body) = (comment["path"].as_str().unwrap_or_default(), comment["body"].as_str().unwrap_or_default());
        at_most(LONGEST_BODY, "body", body)?;
        let last_line = line("line").ok_or_else(|| invalid("A comment needs a line"))?;
        if line("start_line").is_some_and(|first| first >= last_line) {
            return Err(invalid("start_line must precede line"));
        }
        let first_line = line("start_line").unwrap_or(last_line);
        let patch = files.iter().find(|(name, _)| name == path).ok_or_else(|| invalid("Path could not be resolved"))?;
        if !hunks(&patch.1).any(|hunk| hunk.contains(&first_line) && hunk.contains(&last_line)) {
            return Err(invalid("Line could not be resolved"));
        }
        let (id, path, body) = (state.next_id(), path.to_owned(), body.to_owned());
        threads.push(Thread { id, path, first_line, last_line, body, resolved: false });
    }
    let answer = Answer::json(200, json!({ "id": state.next_id() }));
    let pull = state.repository(id).issue(number).and_then(|it| it.pull.as_mut()).ok_or_else(Answer::not_found)?;
    pull.reviews.push(Review { body: call.text("/body").to_owned(), at: Instant::now() });
    pull.threads.extend(threads);
    Ok(answer)
}

/// The lines of the new file that each hunk shows.
fn hunks(patch: &str) -> impl Iterator<Item = Range<usize>> {
    patch.lines().filter(|line| line.starts_with("@@")).filter_map(|header| {
        let range = header.split(' ').nth(2)?.strip_prefix('+')?;
        let (start, count) = range.split_once(',').unwrap_or((range, "1"));
        let start = start.parse().ok()?;
        Some(start..start + count.parse::<usize>().ok()?)
    })
}
