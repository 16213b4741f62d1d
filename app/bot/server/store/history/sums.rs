//! Counts of findings: now, over time, and by place.

use chrono::NaiveDate;
use schemars::JsonSchema;
use serde::Serialize;

use super::{History, Origin, Result, Status, TrackRow};

/// The time to fix is the median of so many of the latest fixes.
const TIMED_FIXES: i64 = 500;
const HOTSPOTS: i64 = 8;

#[derive(sqlx::FromRow)]
pub struct Total {
    pub inherited: bool,
    pub rule: String,
    pub severity: String,
    pub status: Status,
    pub findings: i64,
}

/// What one stretch of days did to one rule's findings.
#[derive(sqlx::FromRow)]
pub struct Step {
    /// How many stretches before the last it is.
    pub age: i32,
    pub rule: String,
    pub growth: i64,
    pub introduced: i64,
    pub fixed: i64,
}

#[derive(Serialize, JsonSchema, sqlx::FromRow)]
pub struct Hotspot {
    pub name: String,
    pub open: i64,
    pub errors: i64,
    pub warnings: i64,
    #[serde(skip)]
    pub is_target: bool,
}

impl History {
    pub async fn totals(&self, track: i64) -> Result<Vec<Total>> {
        sqlx::query_as("select * from totals where track_id = $1 and findings > 0").bind(track).fetch_all(&self.0).await
    }

    /// The day of a track's first run, and today.
    pub async fn lifetime(&self, track: i64) -> Result<(Option<NaiveDate>, NaiveDate)> {
        let sql = "select (
                select (happened_at at time zone 'UTC')::date from runs where track_id = (select $1) order by id limit 1
            ), (now() at time zone 'UTC')::date";
        sqlx::query_as(sql).bind(track).fetch_one(&self.0).await
    }

    /// From `first` on, in stretches of `width` days, the last of which ends with `last`.
    pub async fn steps(
        &self,
        track: i64,
        origin: Origin,
        [first, last]: [NaiveDate; 2],
        width: i32,
    ) -> Result<Vec<Step>> {
        let sql = "select greatest($4 - day, 0) / $5 as age, rule,
                sum(growth) as growth, sum(introduced) as introduced, sum(fixed) as fixed
            from days where track_id = $1 and inherited = any($2) and day >= $3 group by 1, 2";
        sqlx::query_as(sql).bind(track).bind(origin.flags()).bind(first).bind(last).bind(width).fetch_all(&self.0).await
    }

    /// For each rule, how many findings pull requests for a branch have fixed: ever, and from `first` on.
    pub async fn catches(
        &self,
        branch: &TrackRow,
        origin: Origin,
        first: NaiveDate,
    ) -> Result<Vec<(String, i64, i64)>> {
        let sql = "select rule, greatest(sum(findings), 0), greatest(sum(findings) filter (where day >= $4), 0)
            from catches where repository_id = $1 and branch = $2 and inherited = any($3) group by rule";
        let query = sqlx::query_as(sql).bind(branch.repository_id).bind(&branch.name);
        query.bind(origin.flags()).bind(first).fetch_all(&self.0).await
    }

    /// In seconds.
    pub async fn time_to_fix(&self, track: i64, origin: Origin, first: NaiveDate) -> Result<Option<f64>> {
        let sql =
            "select percentile_cont(0.5) within group (order by extract(epoch from changed_at - opened_at)) from (
                select fixes.* from unnest($2::bool[]) as flag, lateral (
                    select changed_at, opened_at from findings
                    where track_id = $1 and status = 'fixed' and inherited = flag
                    and changed_at >= $3::timestamp at time zone 'UTC' order by changed_at desc limit $4
                ) as fixes order by changed_at desc limit $4
            ) as latest";
        sqlx::query_scalar(sql).bind(track).bind(origin.flags()).bind(first).bind(TIMED_FIXES).fetch_one(&self.0).await
    }

    /// The directories, down to three levels, and the targets with most open findings.
    pub async fn hotspots(&self, track: i64, origin: Origin) -> Result<Vec<Hotspot>> {
        let sql = "with open as materialized (
                select path, target, urgency from findings where track_id = $1 and status = 'open' and inherited = any($2)
            ), files as (
                select string_to_array(path, '/') as parts, count(*) as open,
                    count(*) filter (where urgency = 2) as errors, count(*) filter (where urgency = 1) as warnings
                from open where strpos(path, '/') > 0 group by path
            )
            (select false as is_target, array_to_string(parts[:least(cardinality(parts) - 1, 3)], '/') as name,
                    sum(open)::bigint as open, sum(errors)::bigint as errors, sum(warnings)::bigint as warnings
                from files group by 2 order by 3 desc, 2 limit $3)
            union all
            (select true, target, count(*), count(*) filter (where urgency = 2), count(*) filter (where urgency = 1)
                from open where target <> '' group by 2 order by 3 desc, 2 limit $3)
            order by open desc, name";
        sqlx::query_as(sql).bind(track).bind(origin.flags()).bind(HOTSPOTS).fetch_all(&self.0).await
    }

    /// How many open errors each configuration has.
    pub async fn errors(&self, track: i64) -> Result<Vec<(String, i64)>> {
        let sql = "select name, count(*) from findings, unnest(configurations) as name
            where track_id = $1 and status = 'open' and inherited = any($2) and urgency = 2 group by name";
        sqlx::query_as(sql).bind(track).bind(Origin::All.flags()).fetch_all(&self.0).await
    }
}
