//! Findings and their history. A run writes only what differs from the run before.

use std::collections::HashSet;

use cmedic_analysis::{Finding, Report};
use serde_json::json;
use sqlx::types::Json;

use super::{Result, Run, RunState, Store, text};

/// What a run found, less what maintainers have ignored.
#[derive(Default)]
pub struct Outcome {
    pub report: Report,
    pub ignored: Vec<Finding>,
    /// The findings that an earlier push had and this one has not.
    pub mended: HashSet<String>,
    /// The findings whose fix we have committed on another commit.
    pub pushed: HashSet<String>,
    /// Whether the track has ever had a finding.
    pub has_history: bool,
}

const SAVE: &str = "with seen as (
        select * from json_to_recordset($3::json) as seen (fingerprint text, rule text, severity text, inherited bool,
            configurations text[], target text, path text, line int, message text, detail text)
    ), changed as (
        select seen.*, old.state as was from seen
        left join findings as old on old.track_id = $1 and old.fingerprint = seen.fingerprint
        where old.id is null or old.state <> 'open' or old.gaps <> $4 or old.detail::text <> seen.detail
    ), saved as (
        insert into findings (track_id, fingerprint, rule, severity, inherited, configurations, target, path, line,
            message, detail, gaps)
        select $1, fingerprint, rule, severity, inherited, configurations, target, path, line, message, detail::json, $4
        from changed
        on conflict (track_id, fingerprint) do update set
            (state, severity, inherited, configurations, target, path, line, message, detail, gaps) = ('open',
            excluded.severity, excluded.inherited, excluded.configurations, excluded.target, excluded.path,
            excluded.line, excluded.message, excluded.detail, $4)
        returning id, fingerprint
    ), absent as (
        select id, (case when gaps < $4 or (configurations && $5 and rule <> 'configure-error')
            then 'withheld' else 'fixed' end)::finding_state as state
        from findings where track_id = $1 and state <> 'fixed' and fingerprint not in (select fingerprint from seen)
    ), gone as (
        update findings set state = absent.state from absent
        where findings.id = absent.id and findings.state <> absent.state returning findings.id, findings.state
    )
    insert into finding_events (finding_id, kind, run_id)
    select id, 'appeared'::event_kind, $2 from saved join changed using (fingerprint) where was is null or was = 'fixed'
    union all select id, 'fixed', $2 from gone where state = 'fixed'";

impl Store {
    /// Records a run's report, and an event for each finding that appeared or went.
    pub async fn finish_run(&self, run: &mut Run, mut report: Report) -> Result<()> {
        let mut distinct = HashSet::new();
        let findings = std::mem::take(&mut report.findings);
        let seen: Vec<_> = findings.iter().filter(|it| distinct.insert(&it.fingerprint)).map(row).collect();
        for fixed in &mut report.fixed {
            (fixed.fix, fixed.related, fixed.chains) = (None, Vec::new(), Vec::new());
        }
        let stopped: Vec<_> = report.stopped().map(|it| text(&it.name)).collect();

        let mut transaction = self.0.begin().await?;
        let sql = "update runs set state = 'analysed', report = $2::json, open_findings = $3, finished_at = now() where id = $1";
        let query = sqlx::query(sql).bind(run.id).bind(json!(report).to_string()).bind(seen.len() as i64);
        query.execute(&mut *transaction).await?;
        let query = sqlx::query(SAVE).bind(run.track_id).bind(run.id).bind(json!(seen).to_string());
        query.bind(report.incomplete.len() as i64).bind(stopped).execute(&mut *transaction).await?;
        transaction.commit().await?;
        run.state = RunState::Analysed;
        Ok(())
    }

    /// The outcome of a track's latest run. GitHub is told from this, so a job that resumes says the same.
    pub async fn outcome(&self, run: &Run) -> Result<Outcome> {
        let query = sqlx::query_scalar("select report from runs where id = $1").bind(run.id);
        let Some(Json(report)) = query.fetch_one(&self.0).await? else { return Ok(Outcome::default()) };
        let sql = "select findings.fingerprint, coalesce(pushed_on <> $2, false), ignores.at is not null, findings.state = 'fixed',
                case when findings.state = 'open' then detail end
            from findings join tracks on tracks.id = track_id
            left join ignores on (ignores.repository_id, ignores.fingerprint) = (tracks.repository_id, findings.fingerprint)
            where track_id = $1
            order by inherited, array_position(array['error', 'warning', 'note'], severity), path, line, findings.fingerprint";
        type Row = (String, bool, bool, bool, Option<Json<Finding>>);
        let rows: Vec<Row> = sqlx::query_as(sql).bind(run.track_id).bind(&run.head_sha).fetch_all(&self.0).await?;
        let mut outcome = Outcome { report, has_history: !rows.is_empty(), ..Outcome::default() };
        for (fingerprint, pushed, ignored, fixed, open) in rows {
            outcome.pushed.extend(pushed.then(|| fingerprint.clone()));
            outcome.mended.extend(fixed.then_some(fingerprint));
            let list = if ignored { &mut outcome.ignored } else { &mut outcome.report.findings };
            list.extend(open.map(|Json(finding)| finding));
        }
        Ok(outcome)
    }

    /// Notes that these findings' fixes are going onto the run's head. It comes before the commit, whose answer may be lost.
    pub async fn mark_pushed(&self, run: &Run, fingerprints: Vec<&str>) -> Result<()> {
        let sql =
            "update findings set pushed_on = coalesce(pushed_on, $2) where track_id = $1 and fingerprint = any($3)";
        sqlx::query(sql).bind(run.track_id).bind(&run.head_sha).bind(fingerprints).execute(&self.0).await.map(drop)
    }

    /// Takes that back, once GitHub has refused the commit.
    pub async fn unmark_pushed(&self, run: &Run) -> Result<()> {
        let sql = "update findings set pushed_on = null where track_id = $1 and pushed_on = $2";
        sqlx::query(sql).bind(run.track_id).bind(&run.head_sha).execute(&self.0).await.map(drop)
    }

    /// The fingerprints in a repository that start with `prefix`. Two are enough to show that it is ambiguous.
    pub async fn fingerprints(&self, repository: i64, prefix: &str) -> Result<Vec<String>> {
        let sql = "select distinct fingerprint from findings join tracks on tracks.id = track_id
            where repository_id = $1 and starts_with(fingerprint, $2) limit 2";
        sqlx::query_scalar(sql).bind(repository).bind(text(prefix)).fetch_all(&self.0).await
    }

    pub async fn ignored(&self, repository: i64) -> Result<Vec<String>> {
        let sql = "select fingerprint from ignores where repository_id = $1";
        sqlx::query_scalar(sql).bind(repository).fetch_all(&self.0).await
    }

    pub async fn ignore(&self, repository: i64, fingerprint: &str, reason: &str, actor: &str) -> Result<()> {
        let sql = "with added as (insert into ignores values ($1, $2, $3, $4) on conflict do nothing returning fingerprint)
            insert into finding_events (finding_id, kind, actor)
            select findings.id, 'ignored', $4 from findings join added using (fingerprint) join tracks on tracks.id = track_id
            where repository_id = $1 and findings.state <> 'fixed'";
        let query = sqlx::query(sql).bind(repository).bind(fingerprint).bind(text(reason)).bind(actor);
        query.execute(&self.0).await.map(drop)
    }
}

fn row(finding: &Finding) -> serde_json::Value {
    json!({
        "fingerprint": finding.fingerprint,
        "rule": finding.rule,
        "severity": finding.severity,
        "inherited": finding.inherited,
        "configurations": finding.configurations.iter().map(|name| text(name)).collect::<Vec<_>>(),
        "target": text(&finding.target),
        "path": text(&finding.location.path),
        "line": finding.location.line,
        "message": text(&finding.message),
        "detail": json!(finding).to_string(),
    })
}
