//! Charts over time, and bars. Shapes stretch with the page, and are placed in percent so that labels do not.

use maud::{Markup, html};

use crate::server::dashboard::parts::number;
use crate::server::dashboard::views::Trend;

/// The style sheet has so many colours for series.
const COLOURS: usize = 10;

pub fn colour(series: usize) -> String {
    format!("series-{}", series % COLOURS)
}

/// A round number, at least `most`, whose half is whole too.
fn ceiling(most: i64) -> i64 {
    let unit = 10_i64.pow(most.max(1).ilog10());
    let tenths = [10, 12, 16, 20, 30, 40, 60, 80, 100].into_iter().map(|tenths| unit * tenths / 10);
    tenths.into_iter().find(|round| *round >= most && round % 2 == 0).unwrap_or(most)
}

fn percent(part: f64, whole: f64) -> String {
    format!("{:.2}%", part * 100.0 / whole)
}

/// Axes around `shapes`, which are drawn with one unit across for each point, and from 0 at the top to `span` down.
fn plot(
    trend: &Trend,
    label: &str,
    ticks: [i64; 3],
    span: i64,
    shapes: Markup,
    tip: impl Fn(usize) -> String,
) -> Markup {
    let count = trend.dates.len();
    let format = if trend.days_per_point as usize * count > 400 { "%b %Y" } else { "%-d %b" };
    html! {
        div.chart {
            svg role="img" aria-label=(label) {
                @for (tick, y) in ticks.into_iter().zip(["0%", "50%", "100%"]) {
                    line.grid x1="0" x2="100%" y1=(y) y2=(y) {}
                    text x="-8" y=(y) dy="4" text-anchor="end" { (number(tick)) }
                }
                svg viewBox={ "0 0 " (count) " " (span) } preserveAspectRatio="none" { (shapes) }
                @for (quarter, anchor) in ["start", "middle", "middle", "middle", "end"].into_iter().enumerate() {
                    text.minor[quarter % 2 == 1] x={ (quarter * 25) "%" } y="100%" dy="20" text-anchor=(anchor) {
                        (trend.dates[((count - 1) * quarter + 2) / 4].format(format))
                    }
                }
                @for (index, date) in trend.dates.iter().enumerate() {
                    rect.column x=(percent(index as f64, count as f64)) width=(percent(1.0, count as f64)) height="100%" {
                        title { @if trend.days_per_point > 1 { (trend.days_per_point) " days to " } (date.format("%-d %b %Y")) "\n" (tip(index)) }
                    }
                }
            }
        }
    }
}

/// The outline of values that each hold for one unit across.
fn steps(values: &[i64], top: i64) -> String {
    let moves = values
        .iter()
        .enumerate()
        .map(|(index, value)| format!("{}{}h1", if index == 0 { "M0 " } else { "V" }, top - value));
    moves.collect()
}

/// Open findings, with each rule's stacked on those of the rules before it.
pub fn open(trend: &Trend) -> Markup {
    let stack = |below: &mut Vec<i64>, open: &[i64]| {
        below.iter_mut().zip(open).for_each(|(sum, open)| *sum += open);
        Some(below.clone())
    };
    let layers: Vec<_> =
        trend.rules.iter().scan(vec![0; trend.dates.len()], |below, it| stack(below, &it.open)).collect();
    let top = ceiling(trend.open.iter().copied().max().unwrap_or_default());
    let shapes = html! {
        @for (index, layer) in layers.iter().enumerate().rev() {
            path class={ "area " (colour(index)) } d={ (steps(layer, top)) "V" (top) "H0z" } {}
        }
    };
    let tip = |index: usize| {
        let rules = trend
            .rules
            .iter()
            .filter(|it| it.open[index] > 0)
            .map(|it| format!("\n{}: {}", it.rule, number(it.open[index])));
        format!("{} open{}", number(trend.open[index]), rules.collect::<String>())
    };
    let label = format!("Open findings, from {} to {}", trend.open_before, trend.open.last().unwrap_or(&0));
    plot(trend, &label, [top, top / 2, 0], top, shapes, tip)
}

/// Findings introduced, upwards, against those fixed, downwards.
pub fn flow(trend: &Trend) -> Markup {
    let top = ceiling(trend.introduced.iter().chain(&trend.fixed).copied().max().unwrap_or_default());
    let shapes = html! {
        @for (index, (introduced, fixed)) in trend.introduced.iter().zip(&trend.fixed).enumerate() {
            @if *introduced > 0 { rect.introduced x={ (index) ".12" } width="0.76" y=(top - introduced) height=(introduced) {} }
            @if *fixed > 0 { rect.fixed x={ (index) ".12" } width="0.76" y=(top) height=(fixed) {} }
        }
    };
    let tip =
        |index: usize| format!("{} introduced, {} fixed", number(trend.introduced[index]), number(trend.fixed[index]));
    plot(trend, "Findings introduced and fixed", [top, 0, top], 2 * top, shapes, tip)
}

pub fn sparkline(values: &[i64]) -> Markup {
    let top = ceiling(values.iter().copied().max().unwrap_or_default());
    html! {
        svg.sparkline viewBox={ "0 0 " (values.len()) " " (top) } preserveAspectRatio="none" aria-hidden="true" {
            path.under d={ (steps(values, top)) "V" (top) "H0z" } {}
            path.over d=(steps(values, top)) {}
        }
    }
}

/// A bar of parts, each with its class, which together may be less than `whole`.
pub fn bar(parts: &[(&str, i64)], whole: i64) -> Markup {
    let starts = parts.iter().scan(0, |sum, (_, size)| Some(std::mem::replace(sum, *sum + size)));
    html! {
        svg.meter viewBox={ "0 0 " (whole.max(1)) " 1" } preserveAspectRatio="none" aria-hidden="true" {
            @for ((class, size), start) in parts.iter().zip(starts) { rect class=(class) x=(start) width=(size) height="1" {} }
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_axis_ends_on_a_round_even_number() {
        assert_eq!(
            [0, 1, 3, 9, 10, 11, 17, 99, 1_201, 8_001].map(super::ceiling),
            [2, 2, 4, 10, 10, 12, 20, 100, 1_600, 10_000]
        );
    }
}
