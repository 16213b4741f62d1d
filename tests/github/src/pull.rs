//! What people do on a pull request, and what they see there.

use serde_json::json;

use crate::state::{CheckRun, Issue, PullRequest, State, Thread};
use crate::{BOT, Edit, Repo, shapes};

/// A pull request, or an issue where only its conversation is used.
#[derive(Clone)]
pub struct Pull {
    pub repo: Repo,
    pub number: u64,
}

impl Pull {
    pub fn issue(&self) -> Issue {
        self.repo.with(|repository| repository.issue(self.number).expect("an issue").clone())
    }

    pub fn state(&self) -> PullRequest {
        self.issue().pull.expect("a pull request")
    }

    pub fn head(&self) -> String {
        self.state().head
    }

    pub fn message(&self) -> String {
        self.repo.git.text(&["log", "-1", "--format=%B", &self.head()]).expect("a commit")
    }

    /// The newest check run on the head, once it is complete.
    pub fn check(&self) -> Option<CheckRun> {
        self.repo.checks(&self.head()).pop().filter(|check| check.conclusion.is_some())
    }

    /// What the App has said in the conversation.
    pub fn said(&self) -> Vec<String> {
        self.issue().comments.into_iter().filter(|it| it.author == BOT).map(|it| it.body).collect()
    }

    pub async fn push(&self, edits: &[Edit]) {
        self.commit_onto(&self.head(), "Address the review", edits).await;
    }

    /// Replaces the branch with one commit on the base's tip, as a rebase does.
    pub async fn force_push(&self, edits: &[Edit]) {
        self.commit_onto(&self.repo.tip(&self.state().base), "Start again", edits).await;
    }

    /// Forces the branch back to a commit that it had.
    pub async fn rewind(&self, commit: &str) {
        self.repo.github.act(|state| state.move_head(self.repo.id, self.number, Repo::CONTRIBUTOR, commit)).await;
    }

    async fn commit_onto(&self, parent: &str, message: &str, edits: &[Edit]) {
        let commit = self.repo.git.commit(Some(parent), Repo::CONTRIBUTOR, message, edits);
        self.repo.github.act(|state| state.move_head(self.repo.id, self.number, Repo::CONTRIBUTOR, &commit)).await;
    }

    /// Presses "Commit suggestion".
    pub async fn accept(&self, thread: &Thread) {
        let mut block = thread.body.lines().skip_while(|line| !line.ends_with("```suggestion"));
        let fence = block.next().expect("a suggestion").trim_end_matches("suggestion");
        let text = String::from_utf8(self.repo.read(&self.head(), &thread.path)).expect("a text file");
        let mut lines: Vec<_> = text.lines().collect();
        lines.splice(thread.first_line - 1..thread.last_line, block.take_while(|line| *line != fence));
        self.push(&[Edit::write(&thread.path, lines.join("\n") + "\n")]).await;
    }

    pub async fn comment(&self, who: &str, body: &str) {
        self.repo.github.act(|state| state.add_comment(self.repo.id, self.number, who, body)).await;
    }

    /// Answers in a thread on the diff.
    pub async fn reply(&self, who: &str, body: &str) {
        let act = |state: &mut State| {
            let comment = json!({ "id": state.next_id(), "body": body, "user": shapes::user(who) });
            let payload = json!({ "action": "created", "comment": comment, "pull_request": { "number": self.number } });
            state.announce(self.repo.id, "pull_request_review_comment", who, payload);
        };
        self.repo.github.act(act).await;
    }

    async fn change(&self, payload: serde_json::Value, change: impl FnOnce(&mut bool, &mut PullRequest)) {
        let act = |state: &mut State| {
            let issue = state.repository(self.repo.id).issue(self.number).expect("an issue");
            change(&mut issue.closed, issue.pull.as_mut().expect("a pull request"));
            state.announce_pull(self.repo.id, self.number, Repo::CONTRIBUTOR, payload);
        };
        self.repo.github.act(act).await;
    }

    pub async fn close(&self) {
        self.change(json!({ "action": "closed" }), |closed, _| *closed = true).await;
    }

    pub async fn reopen(&self) {
        self.change(json!({ "action": "reopened" }), |closed, _| *closed = false).await;
    }

    pub async fn mark_ready(&self) {
        self.change(json!({ "action": "ready_for_review" }), |_, pull| pull.draft = false).await;
    }

    pub async fn retarget(&self, base: &str) {
        let payload = json!({ "action": "edited", "changes": { "base": { "ref": { "from": self.state().base } } } });
        self.change(payload, |_, pull| pull.base = base.to_owned()).await;
    }

    pub async fn merge(&self) {
        let base = self.state().base;
        let commit = self.repo.git.merge(&base, &self.head());
        self.change(json!({ "action": "closed" }), |closed, pull| (*closed, pull.merged) = (true, true)).await;
        self.repo.github.act(|state| state.move_branch(self.repo.id, &base, Repo::MAINTAINER, &commit)).await;
    }

    /// Puts it in the merge queue, and gives the commit that the queue wants checked.
    pub async fn enqueue(&self) -> String {
        let base = self.state().base;
        let (tip, commit) = (self.repo.tip(&base), self.repo.git.merge(&base, &self.head()));
        let reference = format!("refs/heads/gh-readonly-queue/{base}/pr-{}-{tip}", self.number);
        self.repo.git.set(&reference, &commit);
        let group = json!({ "head_sha": commit, "head_ref": reference, "base_sha": tip });
        let payload = json!({ "action": "checks_requested", "merge_group": group });
        self.repo.github.act(|state| state.announce(self.repo.id, "merge_group", Repo::MAINTAINER, payload)).await;
        commit
    }
}
