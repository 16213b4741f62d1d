//! Events, and their signed delivery to the App. As on GitHub, a delivery that fails is not tried again unasked.

use std::time::Instant;

use aws_lc_rs::hmac;
use serde_json::{Value, json};

use crate::state::{Comment, Delivery, Issue, State};
use crate::{GitHub, WEBHOOK_SECRET, shapes};

/// The value of `X-Hub-Signature-256` for this body.
pub fn signature(body: &[u8]) -> String {
    let key = hmac::Key::new(hmac::HMAC_SHA256, WEBHOOK_SECRET.as_bytes());
    format!("sha256={}", hex::encode(hmac::sign(&key, body)))
}

impl State {
    pub(crate) fn emit(&mut self, event: &str, payload: Value) {
        let id = self.next_id();
        let (guid, at) = (format!("0b989ba4-242f-11e5-81e1-{id:012x}"), chrono::Utc::now());
        self.outbox.push(Delivery { id, guid, event: event.to_owned(), payload, status: 0, at, sent: Instant::now() });
    }

    /// Emits an event about a repository, if the App subscribes to it and its installation is in force.
    pub(crate) fn announce(&mut self, repository: u64, event: &str, sender: &str, mut payload: Value) {
        let repository = &self.repositories[&repository];
        let subscribed = self.app["events"].as_array().is_some_and(|events| events.contains(&event.into()));
        if subscribed && self.installations.get(&repository.installation).is_some_and(|it| !it.suspended) {
            payload["repository"] = shapes::repository(self, repository);
            payload["installation"] = json!({ "id": repository.installation });
            payload["sender"] = shapes::user(sender);
            self.emit(event, payload);
        }
    }

    pub(crate) fn announce_pull(&mut self, repository: u64, number: u64, sender: &str, mut payload: Value) {
        let issue = self.repository(repository).issue(number).expect("an issue").clone();
        let pull = issue.pull.as_ref().expect("a pull request");
        payload["number"] = number.into();
        payload["pull_request"] = shapes::pull(self, &self.repositories[&repository], &issue, pull);
        self.announce(repository, "pull_request", sender, payload);
    }

    pub(crate) fn add_issue(&mut self, id: u64, issue: Issue) -> u64 {
        let repository = self.repository(id);
        let number = repository.issues.len() as u64 + 1;
        repository.issues.push(Issue { number, ..issue.clone() });
        if let Some(pull) = issue.pull {
            repository.git.set(&format!("refs/pull/{number}/head"), &pull.head);
            self.announce_pull(id, number, &issue.author, json!({ "action": "opened" }));
        }
        number
    }

    pub(crate) fn move_head(&mut self, repository: u64, number: u64, sender: &str, commit: &str) {
        let git = self.repository(repository).git.clone();
        let pull = self.repository(repository).issue(number).and_then(|it| it.pull.as_mut()).expect("a pull request");
        pull.head = commit.to_owned();
        git.set(&format!("refs/pull/{number}/head"), commit);
        if pull.fork.is_none() {
            git.set(&format!("refs/heads/{}", pull.branch), commit);
        }
        self.announce_pull(repository, number, sender, json!({ "action": "synchronize" }));
    }

    pub(crate) fn move_branch(&mut self, repository: u64, branch: &str, sender: &str, commit: &str) {
        let reference = format!("refs/heads/{branch}");
        self.repository(repository).git.set(&reference, commit);
        self.announce(repository, "push", sender, json!({ "ref": reference, "after": commit, "deleted": false }));
    }

    pub(crate) fn add_comment(&mut self, repository: u64, number: u64, author: &str, body: &str) -> Option<Value> {
        let comment = Comment { id: self.next_id(), author: author.to_owned(), body: body.to_owned(), edits: 0 };
        let shown = shapes::comment(&comment);
        let issue = self.repository(repository).issue(number)?;
        issue.comments.push(comment);
        let mut about = json!({ "number": number, "user": shapes::user(&issue.author) });
        if issue.pull.is_some() {
            about["pull_request"] = json!({});
        }
        let payload = json!({ "action": "created", "issue": about, "comment": shown });
        self.announce(repository, "issue_comment", author, payload);
        Some(shown)
    }
}

impl GitHub {
    pub(crate) async fn flush(&self) {
        let outbox = std::mem::take(&mut self.state().outbox);
        for delivery in outbox {
            self.deliver(delivery).await;
        }
    }

    /// Sends a delivery, or one that was sent before, and gives the App's status.
    pub async fn deliver(&self, mut delivery: Delivery) -> u16 {
        let (url, lost) = {
            let mut state = self.state();
            (delivery.id, delivery.at, delivery.sent) = (state.next_id(), chrono::Utc::now(), Instant::now());
            state.in_flight += 1;
            (state.webhook_url.clone(), state.losing_deliveries)
        };
        let body = delivery.payload.to_string();
        let request = self.0.client.post(url).header("content-type", "application/json");
        let request = request.header("x-github-event", &delivery.event).header("x-github-delivery", &delivery.guid);
        let request = request.header("x-hub-signature-256", signature(body.as_bytes())).body(body);
        let status = if lost { 0 } else { request.send().await.map_or(0, |answer| answer.status().as_u16()) };
        let mut state = self.state();
        state.deliveries.push(Delivery { status, ..delivery });
        state.in_flight -= 1;
        status
    }

    /// Whether every event has been sent and answered.
    pub fn is_quiet(&self) -> bool {
        let state = self.state();
        state.outbox.is_empty() && state.in_flight == 0
    }
}
