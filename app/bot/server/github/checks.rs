//! Check runs. Each carries the id of our run, by which a job that is tried again finds it.

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Remote, Result, Sha};

const NAME: &str = "cmedic";
const ANNOTATIONS_PER_REQUEST: usize = 50;

#[derive(Deserialize)]
pub struct CheckRun {
    id: u64,
    external_id: Option<String>,
    #[serde(default)]
    output: Output,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Output {
    annotations_count: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Conclusion {
    Success,
    Neutral,
    Failure,
    Cancelled,
}

/// All that a finished check run shows.
pub struct Verdict {
    pub conclusion: Conclusion,
    pub title: String,
    pub summary: String,
    pub annotations: Vec<Annotation>,
    pub actions: Vec<Action>,
}

#[derive(Serialize)]
pub struct Annotation {
    pub path: String,
    pub start_line: u32,
    pub end_line: u32,
    pub annotation_level: &'static str,
    pub title: String,
    pub message: String,
}

#[derive(Serialize)]
pub struct Action {
    pub label: &'static str,
    pub identifier: &'static str,
    pub description: &'static str,
}

impl Remote {
    pub async fn find_check(&self, head: &Sha, run: i64) -> Result<Option<CheckRun>> {
        #[derive(Deserialize)]
        struct Page {
            check_runs: Vec<CheckRun>,
        }
        let query = format!("check_name={NAME}&app_id={}&filter=all&per_page=100", self.api.app_id);
        let pages = self.api.rest.pages(&self.uri(format!("commits/{head}/check-runs?{query}")));
        let all = pages.all(|page: Page| page.check_runs).await?;
        Ok(all.into_iter().find(|check| check.external_id == Some(run.to_string())))
    }

    pub async fn start_check(&self, head: &Sha, run: i64, link: Option<String>) -> Result<CheckRun> {
        let mut body =
            json!({ "name": NAME, "head_sha": head, "external_id": run.to_string(), "status": "in_progress" });
        if let Some(link) = link {
            body["details_url"] = link.into();
        }
        self.api.rest.post(&self.uri("check-runs"), body).await
    }

    /// GitHub appends annotations, so those that an earlier try has sent are left out. The conclusion goes last.
    pub async fn finish_check(&self, check: &CheckRun, verdict: &Verdict) -> Result<()> {
        let mut unsent = verdict.annotations.get(check.output.annotations_count..).unwrap_or_default();
        loop {
            let (batch, rest) = unsent.split_at(unsent.len().min(ANNOTATIONS_PER_REQUEST));
            let mut body =
                json!({ "output": { "title": verdict.title, "summary": verdict.summary, "annotations": batch } });
            if rest.is_empty() {
                body["status"] = "completed".into();
                (body["conclusion"], body["actions"]) = (json!(verdict.conclusion), json!(verdict.actions));
            }
            self.api.rest.patch::<CheckRun>(&self.uri(format!("check-runs/{}", check.id)), body).await?;
            if rest.is_empty() {
                return Ok(());
            }
            unsent = rest;
        }
    }
}
