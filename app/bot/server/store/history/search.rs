//! Searching a track's findings.

use chrono::{NaiveDate, NaiveTime};
use schemars::JsonSchema;
use serde::Deserialize;
use sqlx::{Postgres, QueryBuilder};

use super::findings::COLUMNS;
use super::{Change, FindingRow, History, Origin, Page, Result, Status, literal};

/// How much of a path or a target's name is indexed.
const INDEXED: usize = 200;

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum State {
    #[default]
    Open,
    Ignored,
    Fixed,
    All,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Sort {
    #[default]
    Severity,
    Newest,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Filter {
    /// Words that must all be in the message, path, target or fingerprint, in any letter case.
    pub q: Option<String>,
    pub state: State,
    pub origin: Origin,
    pub rule: Option<String>,
    /// `error`, `warning` or `note`.
    #[schemars(with = "Option<String>")]
    pub severity: Option<cmedic_analysis::Severity>,
    pub configuration: Option<String>,
    /// The start of the path.
    pub path: Option<String>,
    pub target: Option<String>,
    /// The first day, in UTC, on which it may have appeared.
    pub since: Option<NaiveDate>,
    /// The last such day.
    pub until: Option<NaiveDate>,
    /// Only those that appeared in this run, or that it changed as `change` says.
    pub run: Option<i64>,
    pub change: Option<Change>,
    pub sort: Sort,
    /// The `next` of the page before.
    pub after: Option<i64>,
}

impl Filter {
    pub fn status(&self) -> Option<Status> {
        match self.state {
            State::Open => Some(Status::Open),
            State::Ignored => Some(Status::Ignored),
            State::Fixed => Some(Status::Fixed),
            State::All => None,
        }
    }

    /// Findings in any state, and from anywhere.
    pub fn everything() -> Self {
        Self { state: State::All, origin: Origin::All, ..Self::default() }
    }

    /// Whether it asks anything that a track's totals cannot answer.
    pub fn is_narrow(&self) -> bool {
        [&self.q, &self.configuration, &self.path, &self.target].iter().any(|text| text.is_some())
            || self.since.or(self.until).is_some()
            || self.run.is_some()
    }

    fn select(&self, columns: &str, track: i64) -> QueryBuilder<Postgres> {
        let mut sql = QueryBuilder::new(format!("select {columns} from findings where track_id = "));
        let indexed = |text: &str| text.chars().take(INDEXED).collect::<String>();
        let midnight = |day: NaiveDate| day.and_time(NaiveTime::MIN).and_utc();
        sql.push_bind(track);
        if let Some(status) = self.status() {
            sql.push(" and status = ").push_bind(status);
        }
        if let [flag] = self.origin.flags() {
            sql.push(" and inherited = ").push_bind(*flag);
        }
        if let Some(rule) = &self.rule {
            sql.push(" and rule = ").push_bind(rule);
        }
        if let Some(severity) = self.severity {
            sql.push(" and urgency = ").push_bind(severity as i16);
        }
        if let Some(name) = &self.configuration {
            sql.push(" and configurations @> ").push_bind([name]);
        }
        if let Some(path) = &self.path {
            sql.push(" and left(path, 200) like ").push_bind(literal(&indexed(path)) + "%");
            if path.len() > INDEXED {
                sql.push(" and starts_with(path, ").push_bind(path).push(")");
            }
        }
        if let Some(target) = &self.target {
            sql.push(" and left(target, 200) = ").push_bind(indexed(target)).push(" and target = ").push_bind(target);
        }
        if let Some(day) = self.since {
            sql.push(" and opened_at >= ").push_bind(midnight(day));
        }
        if let Some(day) = self.until.and_then(|day| day.succ_opt()) {
            sql.push(" and opened_at < ").push_bind(midnight(day));
        }
        if let Some(run) = self.run {
            sql.push(" and id = any(array(select finding_id from finding_events where run_id = ").push_bind(run);
            sql.push(" and kind = ").push_bind(self.change.unwrap_or(Change::Appeared)).push("))");
        }
        for word in self.q.iter().flat_map(|words| words.split_whitespace()) {
            sql.push(" and words like lower(").push_bind(format!("%{}%", literal(word))).push(")");
        }
        sql
    }
}

impl History {
    pub async fn findings(&self, track: i64, filter: &Filter, size: usize) -> Result<Page<FindingRow>> {
        let mut sql = filter.select(COLUMNS, track);
        let keys: &[_] =
            if filter.sort == Sort::Newest { &["opened_at", "id"] } else { &["urgency", "opened_at", "id"] };
        if let Some(after) = filter.after {
            sql.push(format!(" and ({0}) < (select {0} from findings where id = ", keys.join(", "))).push_bind(after);
            sql.push(" and track_id = ").push_bind(track).push(")");
        }
        sql.push(format!(" order by {} desc limit {}", keys.join(" desc, "), size + 1));
        Ok(Page::new(sql.build_query_as().fetch_all(&self.0).await?, size, |it: &FindingRow| it.id))
    }

    /// This reads every finding that matches.
    pub async fn count(&self, track: i64, filter: &Filter) -> Result<i64> {
        filter.select("count(*)", track).build_query_scalar().fetch_one(&self.0).await
    }
}
