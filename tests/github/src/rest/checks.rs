//! Check runs, with GitHub's limits. Annotations are appended, never replaced.

use std::time::Instant;

use serde_json::json;

use super::{Outcome, at_most, invalid, number, page};
use crate::http::{Answer, Call};
use crate::shapes;
use crate::state::{CheckRun, State};

pub fn answer(state: &mut State, call: &Call, repository: u64, rest: &[&str]) -> Outcome {
    match (call.method.as_str(), rest) {
        ("POST", ["check-runs"]) => {
            let (id, head) = (state.next_id(), call.text("/head_sha"));
            let repository = state.repository(repository);
            let head = repository.git.resolve(head).ok_or_else(|| invalid("No commit found for SHA"))?;
            let (name, external_id) = (call.text("/name").to_owned(), call.text("/external_id").to_owned());
            let mut check = CheckRun { id, name, head, external_id, ..CheckRun::default() };
            update(&mut check, call)?;
            let answer = Answer::json(201, shapes::check_run(&check));
            repository.checks.push(check);
            Ok(answer)
        }
        ("PATCH", ["check-runs", id]) => {
            let id = number(id)?;
            let check = state.repository(repository).checks.iter_mut().find(|check| check.id == id);
            let check = check.ok_or_else(Answer::not_found)?;
            update(check, call)?;
            Ok(Answer::json(200, shapes::check_run(check)))
        }
        ("GET", ["commits", head, "check-runs"]) => {
            let runs = state.repository(repository).checks.iter().rev().filter(|check| check.head == *head);
            let shown = if call.parameter("filter").as_deref() == Some("all") { usize::MAX } else { 1 };
            let all: Vec<_> = runs.take(shown).map(shapes::check_run).collect();
            let total = all.len();
            Ok(page(state, call, all, |items| json!({ "total_count": total, "check_runs": items })))
        }
        _ => Err(Answer::not_found()),
    }
}

fn update(check: &mut CheckRun, call: &Call) -> Result<(), Answer> {
    let list = |pointer: &str| call.json.pointer(pointer).and_then(|it| it.as_array()).cloned().unwrap_or_default();
    let (annotations, actions) = (list("/output/annotations"), list("/actions"));
    if annotations.len() > 50 || actions.len() > 3 {
        return Err(invalid("At most 50 annotations and 3 actions"));
    }
    for annotation in &annotations {
        at_most(255, "title", annotation["title"].as_str().unwrap_or_default())?;
        at_most(65_535, "message", annotation["message"].as_str().unwrap_or_default())?;
        if annotation["start_line"].as_u64().is_none_or(|line| line == 0) || annotation["path"] == "" {
            return Err(invalid("An annotation needs a path, and lines count from 1"));
        }
    }
    for action in &actions {
        for (field, limit) in [("label", 20), ("identifier", 20), ("description", 40)] {
            at_most(limit, field, action[field].as_str().ok_or_else(|| invalid("An action lacks a field"))?)?;
        }
    }
    if call.json.get("output").is_some() {
        if call.text("/output/title").is_empty() || call.text("/output/summary").is_empty() {
            return Err(invalid("An output needs a title and a summary"));
        }
        if call.text("/output/summary").len() > 65_535 {
            return Err(invalid("Only 65535 bytes are allowed in summary"));
        }
        (check.title, check.summary) = (call.text("/output/title").into(), call.text("/output/summary").into());
    }
    check.annotations.extend(annotations);
    if let Some(conclusion) = call.json["conclusion"].as_str() {
        (check.conclusion, check.completed_at) = (Some(conclusion.to_owned()), Some(Instant::now()));
        check.actions = actions;
    }
    Ok(())
}
