//! Targets and the links between them, and nested scopes.

use std::collections::BTreeSet;

use maud::{Markup, html};

use crate::server::dashboard::parts;
use crate::server::dashboard::request::Place;
use crate::server::store::history::{Chain, ChainStep, Edge};

/// Names are set in a monospaced font, so their width is known without measuring.
const CHARACTER: f64 = 7.3;
const LONGEST_NAME: usize = 40;
const HEIGHT: f64 = 28.0;
/// So many of a target's neighbours are drawn on each side.
const MOST_NEIGHBOURS: usize = 12;

fn width<'a>(names: impl IntoIterator<Item = &'a str>) -> f64 {
    let longest = names.into_iter().map(|name| name.chars().count()).max().unwrap_or_default();
    (longest.clamp(8, LONGEST_NAME) as f64 * CHARACTER).round() + 24.0
}

/// A box around a centre. A long name keeps its end, where LLVM's differ.
fn node(name: &str, class: &str, (x, y): (f64, f64), width: f64) -> Markup {
    let excess = name.chars().count().saturating_sub(LONGEST_NAME);
    html! {
        g class={ "node " (class) } {
            title { (name) }
            rect x=(x - width / 2.0) y=(y - HEIGHT / 2.0) width=(width) height=(HEIGHT) rx="7" {}
            text x=(x) y=(y + 4.0) { @if excess > 0 { "…" (name.chars().skip(excess + 1).collect::<String>()) } @else { (name) } }
        }
    }
}

fn canvas(label: &str, (width, height): (f64, f64), content: Markup) -> Markup {
    html! {
        div.picture tabindex="0" role="group" aria-label=(label) {
            svg width=(width) height=(height) viewBox={ "0 0 " (width) " " (height) } { (content) }
        }
    }
}

/// A target between what links it and what it links.
pub fn neighbours(at: &Place, dependents: (&[Edge], usize), links: &[Edge]) -> Markup {
    let (gap, pitch) = (110.0, HEIGHT + 8.0);
    let side = |edges: &'_ [Edge], total: usize, name: fn(&Edge) -> &str| {
        let shown = edges.iter().take(if total > MOST_NEIGHBOURS { MOST_NEIGHBOURS - 1 } else { total });
        let mut nodes: Vec<_> = shown.map(|edge| (name(edge).to_owned(), Some(edge.public))).collect();
        let hidden = total - nodes.len();
        nodes.extend((hidden > 0).then(|| (format!("{} more", parts::number(hidden as i64)), None)));
        (if nodes.is_empty() { 0.0 } else { width(nodes.iter().map(|(name, _)| name.as_str())) }, nodes)
    };
    let sides = [side(dependents.0, dependents.1, |edge| &edge.target), side(links, links.len(), |edge| &edge.library)];
    let room = |side: usize| if sides[side].1.is_empty() { 2.0 } else { sides[side].0 + gap + 2.0 };
    let (own, height) = (width([at.name.as_str()]), sides[0].1.len().max(sides[1].1.len()).max(1) as f64 * pitch);
    let centre = (room(0) + own / 2.0, height / 2.0);
    let content = html! {
        @for ((size, nodes), sign) in sides.iter().zip([-1.0, 1.0]) {
            @for (index, (name, public)) in nodes.iter().enumerate() {
                @let y = centre.1 + (index as f64 - (nodes.len() - 1) as f64 / 2.0) * pitch;
                @let (near, far) = ((centre.0 + sign * own / 2.0, centre.1), (centre.0 + sign * (own / 2.0 + gap), y));
                @let (from, to) = if sign < 0.0 { (far, near) } else { (near, far) };
                @let middle = from.0 + gap / 2.0;
                path.edge.private[*public == Some(false)] d=(format!("M{0} {1}C{middle} {1} {middle} {3} {2} {3}", from.0, from.1, to.0 - 6.0, to.1)) {}
                path.head d=(format!("M{} {}l-7-4v8z", to.0, to.1)) {}
                @let drawn = node(name, if public.is_some() { "" } else { "more" }, (far.0 + sign * size / 2.0, y), *size);
                @if public.is_some() { a href=(at.target(name)) { (drawn) } } @else { (drawn) }
            }
        }
        (node(&at.name, "first", centre, own))
    };
    canvas("The target's links", (room(0) + own + room(1), height), content)
}

/// Paths of links side by side, from the top down. What they all start or end with is drawn once.
pub fn paths(chains: &[&Chain]) -> Markup {
    let lengths = || chains.iter().map(|chain| chain.steps.len());
    let (shortest, longest) = (lengths().min().unwrap_or_default(), lengths().max().unwrap_or_default());
    let agree = |step: &dyn Fn(&Chain) -> &str| chains.iter().all(|chain| step(chain) == step(chains[0]));
    let start = (0..shortest).take_while(|&index| agree(&|it| &it.steps[index].name)).count();
    let end = (1..=shortest - start).take_while(|&back| agree(&|it| &it.steps[it.steps.len() - back].name)).count();

    let own = width(chains.iter().flat_map(|chain| &chain.steps).map(|step| step.name.as_str()));
    let column = own.max(width(chains.iter().map(|chain| chain.title.as_str()))).max(220.0) + 24.0;
    let (whole, pitch) = (column * chains.len() as f64, HEIGHT + 36.0);
    let place = |chain: usize, index: usize| {
        let back = chains[chain].steps.len() - index;
        let x = if index < start || back <= end { whole / 2.0 } else { (chain as f64 + 0.5) * column };
        (x, 44.0 + pitch * if back <= end { longest - back } else { index } as f64)
    };
    let content = html! {
        @for (number, chain) in chains.iter().enumerate() {
            text.caption x=((number as f64 + 0.5) * column) y="14" { (chain.title.replace('`', "")) }
            @for (index, step) in chain.steps.iter().enumerate() {
                @let (to, back) = (place(number, index), chain.steps.len() - index);
                @if index > 0 && (number == 0 || index >= start && back >= end) {
                    @let from = place(number, index - 1);
                    @let (top, tip) = (from.1 + HEIGHT / 2.0, to.1 - HEIGHT / 2.0);
                    @let (lane, middle) = (if index < start || back < end { to.0 } else { (number as f64 + 0.5) * column }, f64::midpoint(top, tip));
                    @let bend = if tip - top > pitch || from.0 == to.0 { [lane, lane] } else { [from.0, to.0] };
                    path.edge d=(format!("M{} {top}C{} {middle} {} {middle} {} {}", from.0, bend[0], bend[1], to.0, tip - 6.0)) {}
                    path.head d=(format!("M{} {tip}l-4-7h8z", to.0)) {}
                    text.label x=((from.0 + 3.0 * (bend[0] + bend[1]) + to.0) / 8.0 + 8.0) y=(middle + 2.0) { (step.note.replace('`', "")) }
                }
                @if number == 0 || index >= start && back > end {
                    (node(&step.name, if index == 0 { "first" } else if back == 1 { "last" } else { "" }, to, own))
                }
            }
        }
    };
    canvas("The paths of links", (whole, longest as f64 * pitch), content)
}

/// Each scope inside the one before it. Chains that start alike share those scopes.
pub fn scopes(at: &Place, commit: Option<&str>, chains: &[&[ChainStep]]) -> Markup {
    let chains: Vec<_> = chains.iter().filter_map(|steps| steps.split_first()).collect();
    html! {
        @for group in chains.chunk_by(|a, b| a.0.name == b.0.name) {
            @let notes: BTreeSet<_> = group.iter().map(|(step, _)| &step.note).filter(|note| !note.is_empty()).collect();
            @let (step, inner) = (group[0].0, group.iter().map(|(_, inner)| *inner).collect::<Vec<_>>());
            div.scope.noted[!notes.is_empty()] {
                p {
                    strong { (parts::prose(&step.name)) }
                    @for note in &notes { span.said { (parts::prose(note)) } }
                    @if let Some(spot) = &step.location { (at.line(commit, &spot.path, spot.line)) }
                }
                (scopes(at, commit, &inner))
            }
        }
    }
}
