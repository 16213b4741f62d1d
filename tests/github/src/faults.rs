//! Bad luck on demand: errors, lost answers, cut transfers, rate limits, and requests held until a test lets go.

use std::sync::Arc;
use std::time::Duration;

use chrono::{TimeDelta, Utc};
use serde_json::json;
use tokio::sync::Notify;

use crate::GitHub;
use crate::http::Answer;
use crate::state::State;

#[derive(Clone)]
pub enum Fault {
    /// Answers with this status and does nothing.
    Refuse(u16),
    /// Does what was asked, then answers 502.
    LoseAnswer,
    /// Sends the first half of the answer.
    CutShort,
    /// Starts a rate limit that lasts so many seconds.
    Limit(Limit, i64),
    /// Does what was asked, and holds the answer back until the gate opens.
    Hold(Gate),
}

#[derive(Clone, Copy)]
pub enum Limit {
    Primary,
    Secondary,
    /// A secondary limit with no header, which only its message tells from any other 403.
    Unmarked,
}

#[derive(Clone, Default)]
pub struct Gate {
    reached: Arc<Notify>,
    opened: Arc<Notify>,
}

impl Gate {
    pub async fn reached(&self) {
        let waiting = tokio::time::timeout(Duration::from_secs(120), self.reached.notified());
        waiting.await.expect("no request came to the gate");
    }

    pub fn open(&self) {
        self.opened.notify_one();
    }

    pub(crate) async fn pass(&self) {
        self.reached.notify_one();
        self.opened.notified().await;
    }
}

pub struct Trap {
    method: String,
    part: String,
    fault: Fault,
}

impl GitHub {
    /// Makes the next request that matches `pattern`, a method and a part of the path, meet `fault`.
    pub fn spoil(&self, pattern: &str, fault: Fault) {
        let (method, part) = pattern.split_once(' ').expect("a method, a space and a part of a path");
        self.state().traps.push(Trap { method: method.to_owned(), part: part.to_owned(), fault });
    }

    pub fn hold(&self, pattern: &str) -> Gate {
        let gate = Gate::default();
        self.spoil(pattern, Fault::Hold(gate.clone()));
        gate
    }

    pub fn expire_tokens(&self) {
        self.state().tokens.values_mut().for_each(|(_, works)| *works = false);
    }

    /// The faults that no request has met. A test that leaves one did not test what it meant to.
    pub fn unmet_faults(&self) -> Vec<String> {
        self.state().traps.iter().map(|trap| format!("{} {}", trap.method, trap.part)).collect()
    }
}

impl State {
    pub(crate) fn spring(&mut self, method: &str, path: &str) -> Option<Fault> {
        let index = self.traps.iter().position(|trap| trap.method == method && path.contains(&trap.part))?;
        Some(self.traps.remove(index).fault)
    }

    /// The refusal that a rate limit gives this request, if one is in force or `fault` starts one.
    pub(crate) fn limited(&mut self, path: &str, fault: Option<&Fault>) -> Option<Answer> {
        let now = Utc::now();
        if let Some(Fault::Limit(kind, seconds)) = fault {
            self.limit = Some((*kind, now + TimeDelta::seconds(*seconds)));
        } else if self.limit.is_some_and(|(_, until)| now < until) {
            self.violations.push(format!("{path} was asked for during a rate limit"));
        } else {
            return None;
        }
        let (kind, until) = self.limit?;
        let exhausted =
            |answer: Answer| answer.with("x-ratelimit-remaining", 0).with("x-ratelimit-reset", until.timestamp() + 1);
        Some(match kind {
            Limit::Primary if path.ends_with("/graphql") => {
                exhausted(Answer::json(200, json!({ "errors": [{ "type": "RATE_LIMITED", "message": "Exceeded" }] })))
            }
            Limit::Primary => exhausted(Answer::error(403, "API rate limit exceeded for installation")),
            Limit::Unmarked => Answer::error(403, "You have exceeded a secondary rate limit"),
            Limit::Secondary => Answer::error(429, "You have exceeded a secondary rate limit")
                .with("retry-after", (until - now).num_seconds().max(1)),
        })
    }
}
