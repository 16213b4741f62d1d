//! Findings and their history. A run writes only what differs from the run before.

use std::collections::HashSet;

use aws_lc_rs::digest::{SHA256, digest};
use cmedic_analysis::{Finding, Report};
use serde_json::json;
use sqlx::types::Json;

use super::{Result, Run, RunState, Store, builds, text};
use crate::server::inspection::Inspection;

/// What a run found, less what maintainers have ignored.
#[derive(Default)]
pub struct Outcome {
    pub report: Report,
    pub ignored: Vec<Finding>,
    /// The findings that are neither fixed nor ignored, with those that this run could not confirm.
    pub standing: HashSet<String>,
    /// The findings whose fix we have committed, or may have in another run.
    pub pushed: HashSet<String>,
    /// Whether the track has ever had a finding.
    pub has_history: bool,
}

/// Some fingerprints hold a path. A finding that goes from one file while its like comes in another has moved: it keeps
/// its row under the new fingerprint, and stays ignored if it was.
const FOLLOW_MOVES: &str = "with seen as (
        select * from json_to_recordset($3::json) as seen (fingerprint text, path text, line int, likeness text)
    ), gone as (
        select id, fingerprint, path, likeness, row_number() over (partition by likeness order by path, line) as nth
        from findings where track_id = $1 and state <> 'fixed'
        and fingerprint not in (select fingerprint from seen)
    ), come as (
        select *, row_number() over (partition by likeness order by path, line) as nth from seen
        where not exists (select from findings where track_id = $1 and findings.fingerprint = seen.fingerprint)
    ), moved as (
        update findings set fingerprint = come.fingerprint from gone join come using (likeness, nth)
        where findings.id = gone.id and gone.path <> come.path returning gone.fingerprint as old, come.fingerprint as new
    )
    insert into ignores select $2, new, reason, actor, at from moved
    join ignores on repository_id = $2 and fingerprint = old on conflict do nothing";

const SAVE: &str = "with seen as (
        select * from json_to_recordset($3::json) as seen (fingerprint text, rule text, severity text, inherited bool,
            configurations text[], target text, path text, line int, message text, detail text, excerpts text,
            likeness text)
    ), changed as (
        select seen.*, old.state as was from seen
        left join findings as old on old.track_id = $1 and old.fingerprint = seen.fingerprint
        where old.id is null or old.state <> 'open' or old.gaps <> $4 or old.detail::text <> seen.detail
    ), saved as (
        insert into findings (track_id, fingerprint, rule, severity, inherited, configurations, target, path, line,
            message, detail, gaps, excerpts, likeness, seen_in, opened_at, changed_at, ignored)
        select $1, fingerprint, rule, severity, inherited, configurations, target, path, line, message, detail::json, $4,
            excerpts::json, likeness, $2, $6, $6,
            exists (select from ignores where repository_id = $7 and ignores.fingerprint = changed.fingerprint)
        from changed order by path desc, line desc
        on conflict (track_id, fingerprint) do update set
            (state, severity, inherited, configurations, target, path, line, message, detail, gaps) = ('open',
            excluded.severity, excluded.inherited, excluded.configurations, excluded.target, excluded.path,
            excluded.line, excluded.message, excluded.detail, $4),
            (excerpts, likeness, seen_in, changed_at, ignored) = (excluded.excerpts, excluded.likeness, $2, $6,
            excluded.ignored), opened_at = case when findings.state = 'fixed' then $6 else findings.opened_at end
        returning id, fingerprint
    ), absent as (
        select id, (case when gaps < $4 or (configurations && $5 and rule <> 'configure-error')
            then 'withheld' else 'fixed' end)::finding_state as state
        from findings where track_id = $1 and state <> 'fixed'
        and fingerprint not in (select fingerprint from seen)
    ), gone as (
        update findings set state = absent.state, changed_at = $6 from absent
        where findings.id = absent.id and findings.state <> absent.state returning findings.id, findings.state
    )
    insert into finding_events (finding_id, kind, run_id, at)
    select id, 'appeared'::event_kind, $2, $6 from saved join changed using (fingerprint)
    where was is null or was = 'fixed'
    union all select id, 'fixed', $2, $6 from gone where state = 'fixed'";

impl Store {
    /// Records a run's report, and an event for each finding that appeared or went.
    pub async fn finish_run(&self, run: &mut Run, mut report: Report, inspection: Inspection) -> Result<()> {
        let mut distinct = HashSet::new();
        let findings = std::mem::take(&mut report.findings);
        let distinct = findings.iter().filter(|it| distinct.insert(&it.fingerprint));
        let seen: Vec<_> = distinct.map(|finding| row(finding, &inspection)).collect();
        for fixed in &mut report.fixed {
            (fixed.fix, fixed.related, fixed.chains) = (None, Vec::new(), Vec::new());
        }
        let stopped: Vec<_> = report.stopped().map(|it| text(&it.name)).collect();

        let query = sqlx::query_scalar("select repository_id from tracks where id = $1").bind(run.track_id);
        let repository: i64 = query.fetch_one(&self.0).await?;
        let mut transaction = self.change_findings(repository).await?;
        let sql = "update runs set state = 'analysed', report = $2::json, open_findings = $3, finished_at = now(),
            subject = $4, author = $5,
            baseline = base_ref is null and not exists (select from runs where track_id = $6 and report is not null)
            where id = $1 returning happened_at";
        let query = sqlx::query_scalar(sql).bind(run.id).bind(json!(report).to_string()).bind(seen.len() as i64);
        let query = query.bind(&inspection.subject).bind(&inspection.author).bind(run.track_id);
        let (at, seen): (chrono::DateTime<chrono::Utc>, _) =
            (query.fetch_one(&mut *transaction).await?, json!(seen).to_string());
        let query = sqlx::query(FOLLOW_MOVES).persistent(false).bind(run.track_id).bind(repository).bind(&seen);
        query.execute(&mut *transaction).await?;
        let query = sqlx::query(SAVE).persistent(false).bind(run.track_id).bind(run.id).bind(&seen);
        query
            .bind(report.incomplete.len() as i64)
            .bind(stopped)
            .bind(at)
            .bind(repository)
            .execute(&mut *transaction)
            .await?;
        if let Some(layout) = &inspection.layout {
            builds::save(&mut transaction, run.track_id, layout).await?;
        }
        transaction.commit().await?;
        run.state = RunState::Analysed;
        Ok(())
    }

    /// The outcome of a track's latest run. GitHub is told from this, so a job that resumes says the same.
    pub async fn outcome(&self, run: &Run) -> Result<Outcome> {
        let query = sqlx::query_scalar("select report from runs where id = $1").bind(run.id);
        let Some(Json(report)) = query.fetch_one(&self.0).await? else { return Ok(Outcome::default()) };
        let sql = "select findings.fingerprint, coalesce(pushed_in <> $2, false), ignores.at is not null, findings.state = 'fixed',
                case when findings.state = 'open' then detail end
            from findings join tracks on tracks.id = track_id
            left join ignores on (ignores.repository_id, ignores.fingerprint) = (tracks.repository_id, findings.fingerprint)
            where track_id = $1
            order by inherited, array_position(array['error', 'warning', 'note'], severity), path, line, findings.fingerprint";
        type Row = (String, bool, bool, bool, Option<Json<Finding>>);
        let rows: Vec<Row> = sqlx::query_as(sql).bind(run.track_id).bind(run.id).fetch_all(&self.0).await?;
        let mut outcome = Outcome { report, has_history: !rows.is_empty(), ..Outcome::default() };
        for (fingerprint, pushed, ignored, fixed, open) in rows {
            outcome.pushed.extend(pushed.then(|| fingerprint.clone()));
            outcome.standing.extend((!fixed && !ignored).then_some(fingerprint));
            let list = if ignored { &mut outcome.ignored } else { &mut outcome.report.findings };
            list.extend(open.map(|Json(finding)| finding));
        }
        Ok(outcome)
    }

    /// Notes that these findings' fixes are going onto the run's head. It comes before the commit, whose answer may be lost.
    pub async fn mark_pushed(&self, run: &Run, fingerprints: Vec<&str>) -> Result<()> {
        let sql =
            "update findings set pushed_in = coalesce(pushed_in, $2) where track_id = $1 and fingerprint = any($3)";
        sqlx::query(sql).bind(run.track_id).bind(run.id).bind(fingerprints).execute(&self.0).await.map(drop)
    }

    /// Makes that final, or takes it back, once GitHub has answered.
    pub async fn settle_pushed(&self, run: &Run, committed: bool) -> Result<()> {
        let sql = "update findings set pushed_in = case when $3 then 0 end where track_id = $1 and pushed_in = $2";
        sqlx::query(sql).bind(run.track_id).bind(run.id).bind(committed).execute(&self.0).await.map(drop)
    }

    /// The fingerprints in a repository that start with `prefix`. Two are enough to show that it is ambiguous.
    pub async fn fingerprints(&self, repository: i64, prefix: &str) -> Result<Vec<String>> {
        let sql = "select distinct fingerprint from findings join tracks on tracks.id = track_id
            where repository_id = $1 and starts_with(fingerprint, $2) limit 2";
        sqlx::query_scalar(sql).bind(repository).bind(text(prefix)).fetch_all(&self.0).await
    }
}

fn row(finding: &Finding, inspection: &Inspection) -> serde_json::Value {
    let excerpts = inspection.excerpts.get(&finding.fingerprint).map_or(&[][..], Vec::as_slice);
    let line = excerpts.first().map(|it| it.line.concat()).unwrap_or_default();
    let likeness = [&finding.rule, &finding.target, &finding.subject, line.trim()].join("\n");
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
        "excerpts": json!(excerpts).to_string(),
        "likeness": hex::encode(&digest(&SHA256, likeness.as_bytes()).as_ref()[..12]),
    })
}
