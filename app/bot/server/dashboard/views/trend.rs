//! A branch's figures, now and over time.

use std::collections::BTreeMap;

use chrono::{Days, NaiveDate};
use cmedic_analysis::State;
use maud::{Markup, html};
use schemars::JsonSchema;
use serde::Serialize;

use crate::server::dashboard::{Result, parts};
use crate::server::store::history::{History, Origin, Status, Step, Total};

const MOST_POINTS: u32 = 60;
/// A chart of all time shows at least so many days.
const SHORTEST: u32 = 14;

/// Every list has one value for each date.
#[derive(Serialize, JsonSchema)]
pub struct Trend {
    /// The first day that is counted.
    pub since: NaiveDate,
    pub days_per_point: u32,
    /// The last day of each point.
    pub dates: Vec<NaiveDate>,
    /// How many findings were open before the first day.
    pub open_before: i64,
    pub open: Vec<i64>,
    /// What a branch's first run found is not counted here.
    pub introduced: Vec<i64>,
    pub fixed: Vec<i64>,
    /// The rule with most open findings first.
    pub rules: Vec<Series>,
}

#[derive(Serialize, JsonSchema)]
pub struct Series {
    pub rule: String,
    pub open: Vec<i64>,
}

/// The sum of the totals that pass a test.
pub fn sum(totals: &[Total], origin: Origin, test: impl Fn(&Total) -> bool) -> i64 {
    totals.iter().filter(|it| origin.flags().contains(&it.inherited) && test(it)).map(|it| it.findings).sum()
}

impl Trend {
    /// Over so many days up to today, or else since the first run.
    pub async fn load(
        history: &History,
        track: i64,
        origin: Origin,
        totals: &[Total],
        days: Option<u32>,
    ) -> Result<Self> {
        let (first, today) = history.lifetime(track).await?;
        let lifetime = first.map_or(0, |first| (today - first).num_days().max(0) as u32 + 1);
        let days = days.unwrap_or(lifetime.max(SHORTEST));
        let (width, since) = (days.div_ceil(MOST_POINTS), today - Days::new(u64::from(days) - 1));
        let steps = history.steps(track, origin, [since, today], width.cast_signed()).await?;
        let mut now = BTreeMap::new();
        for total in totals.iter().filter(|it| it.status == Status::Open && origin.flags().contains(&it.inherited)) {
            *now.entry(total.rule.as_str()).or_default() += total.findings;
        }
        let dates = (0..days.div_ceil(width)).rev().map(|age| today - Days::new((age * width).into())).collect();
        Ok(Self::work_back(now, &steps, since, width, dates))
    }

    /// The past follows from the present, less what each step added.
    fn work_back<'a>(
        now: BTreeMap<&'a str, i64>,
        steps: &'a [Step],
        since: NaiveDate,
        width: u32,
        dates: Vec<NaiveDate>,
    ) -> Self {
        let zeros = vec![0; dates.len()];
        let (mut open, mut introduced, mut fixed) = (zeros.clone(), zeros.clone(), zeros.clone());
        let open_before = now.values().sum::<i64>() - steps.iter().map(|step| step.growth).sum::<i64>();
        let mut series: BTreeMap<_, _> = now.into_iter().map(|(rule, open)| (rule, vec![open; dates.len()])).collect();
        for step in steps {
            let index = dates.len() - 1 - step.age as usize;
            introduced[index] += step.introduced;
            fixed[index] += step.fixed;
            let values = series.entry(&step.rule).or_insert_with(|| zeros.clone());
            values[..index].iter_mut().for_each(|open| *open -= step.growth);
        }
        for values in series.values() {
            open.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
        }
        let rules = series.into_iter().filter(|(_, open)| *open != zeros);
        let mut rules: Vec<_> = rules.map(|(rule, open)| Series { rule: rule.to_owned(), open }).collect();
        rules.sort_by_key(|series| std::cmp::Reverse(series.open.last().copied()));
        Self { since, days_per_point: width, dates, open_before, open, introduced, fixed, rules }
    }

    /// Whether more was fixed than introduced.
    pub fn balance(&self) -> Markup {
        let net = self.introduced.iter().sum::<i64>() - self.fixed.iter().sum::<i64>();
        html! {
            @match net {
                0 => span.muted { "no net change" },
                1.. => span.worse { "▲ " (parts::number(net)) " more" },
                _ => span.better { "▼ " (parts::number(-net)) " fewer" },
            }
        }
    }
}

/// A branch's open findings.
#[derive(Serialize, JsonSchema)]
pub struct Open {
    pub all: i64,
    pub errors: i64,
    pub warnings: i64,
    pub notes: i64,
    /// Those that upstream has too, whichever origin was asked for.
    pub inherited: i64,
}

impl Open {
    pub fn new(totals: &[Total], origin: Origin) -> Self {
        let of = |severity| sum(totals, origin, |it| it.status == Status::Open && it.severity == severity);
        let [errors, warnings, notes] = ["error", "warning", "note"].map(of);
        let inherited = sum(totals, Origin::Inherited, |it| it.status == Status::Open);
        Self { all: errors + warnings + notes, errors, warnings, notes, inherited }
    }

    pub fn by_severity(&self) -> [(&'static str, i64); 3] {
        [("error", self.errors), ("warning", self.warnings), ("note", self.notes)]
    }
}

/// A configuration at a branch's latest analysed commit.
#[derive(Serialize, JsonSchema)]
pub struct Health {
    pub name: String,
    /// `complete`, `incomplete`, or `stopped` if CMake would refuse it.
    #[schemars(with = "String")]
    pub state: State,
    pub targets: i64,
    /// Its open findings that are errors. An inherited one breaks the build too, so these always count.
    pub errors: i64,
}

impl Health {
    pub async fn load(history: &History, track: i64) -> Result<Vec<Self>> {
        let (analysed, errors) = tokio::try_join!(history.analysed(track, None), history.errors(track))?;
        let all = analysed.into_iter().flat_map(|(_, coverage)| coverage.configurations).map(|it| Self {
            errors: errors.iter().find(|(name, _)| *name == it.name).map_or(0, |(_, count)| *count),
            name: it.name,
            state: it.state,
            targets: it.targets,
        });
        Ok(all.collect())
    }
}
