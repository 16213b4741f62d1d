//! The REST API: routing, access to a repository, and paging.

pub mod app;
mod checks;
mod contents;
mod pulls;
pub mod users;

use serde_json::{Value, json};

use crate::http::{Answer, Call};
use crate::state::State;
use crate::{auth, shapes};

type Outcome = Result<Answer, Answer>;

pub fn answer(state: &mut State, call: &Call, path: &str) -> Outcome {
    let segments: Vec<_> = path.split('/').skip(1).collect();
    if let ["app" | "app-manifests", ..] = segments[..] {
        return app::answer(state, call, &segments);
    }
    if let ["user", rest @ ..] = &segments[..] {
        return users::answer(state, call, rest);
    }
    let installation = auth::installation(state, call)?;
    let (repository, rest) = match &segments[..] {
        ["installation", "repositories"] => {
            let granted = state.repositories.values().filter(|it| it.installation == installation);
            let all: Vec<_> = granted.map(|it| shapes::repository(state, it)).collect();
            let total = all.len();
            return Ok(page(state, call, all, |items| json!({ "total_count": total, "repositories": items })));
        }
        ["repos", owner, name, rest @ ..] => {
            let name = format!("{owner}/{name}");
            let repository = state.named(&name).ok_or_else(Answer::not_found)?;
            if repository.name != name {
                let target = [&[&*state.api_url, "repositories", &repository.id.to_string()], rest].concat().join("/");
                let status = if call.method == "GET" { 301 } else { 307 };
                return Err(Answer::error(status, "Moved").with("location", format!("{target}?{}", call.query)));
            }
            (repository, rest)
        }
        ["repositories", id, rest @ ..] => (state.repositories.get(&number(id)?).ok_or_else(Answer::not_found)?, rest),
        _ => return Err(Answer::not_found()),
    };
    // Any token can read a public repository, which is why reading one proves nothing about the installation.
    match (repository.installation == installation, repository.private) {
        (false, true) => return Err(Answer::not_found()),
        (false, false) if call.method != "GET" => return Err(forbidden()),
        _ => {}
    }
    let id = repository.id;
    match rest {
        [] => {
            let mut shown = shapes::repository(state, repository);
            if let Some(parent) = repository.parent {
                shown["parent"] = shapes::repository(state, &state.repositories[&parent]);
            }
            Ok(Answer::json(200, shown))
        }
        ["check-runs", ..] | ["commits", _, "check-runs"] => checks::answer(state, call, id, rest),
        ["pulls" | "issues", ..] => pulls::answer(state, call, id, rest),
        _ => contents::answer(state, call, id, rest),
    }
}

fn forbidden() -> Answer {
    Answer::error(403, "Resource not accessible by integration")
}

fn invalid(why: &str) -> Answer {
    Answer::json(422, json!({ "message": "Validation Failed", "errors": [why] }))
}

fn number(text: &str) -> Result<u64, Answer> {
    text.parse().map_err(|_| Answer::not_found())
}

fn at_most(limit: usize, field: &str, text: &str) -> Result<(), Answer> {
    if text.chars().count() > limit { Err(invalid(&format!("{field} is longer than {limit}"))) } else { Ok(()) }
}

fn page(state: &State, call: &Call, all: Vec<Value>, wrap: impl FnOnce(Vec<Value>) -> Value) -> Answer {
    let numeric = |name: &str| call.parameter(name).and_then(|value| value.parse::<usize>().ok());
    let key = if call.path.ends_with("/deliveries") { "cursor" } else { "page" };
    let (size, page) = (numeric("per_page").unwrap_or(30).min(100), numeric(key).unwrap_or(1));
    let more = all.len() > page * size;
    let answer = Answer::json(200, wrap(all.into_iter().skip((page - 1) * size).take(size).collect()));
    let next = format!("<{}{}?per_page={size}&{key}={}>; rel=\"next\"", state.url, call.path, page + 1);
    if more { answer.with("link", next) } else { answer }
}
