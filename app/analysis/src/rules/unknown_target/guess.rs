//! Which target a name was meant to be.

use std::cmp::Reverse;

use cmedic_cmake::Model;

use crate::spelling;

/// The nearest name that differs by a slip within its words. Siblings such as `KitAcmeGen` and `KitAMXGen` are near
/// too, but only because they share the rest.
pub(super) fn slip<'a>(name: &str, candidates: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let is_slip = |other: &&str| {
        let (start, end) = common_ends(name, other);
        let begins_word = |at: &usize| name.as_bytes().get(*at).is_none_or(|byte| !byte.is_ascii_lowercase());
        let words = (0..=start).rfind(begins_word).unwrap_or(0)..(name.len() - end..).find(begins_word).unwrap_or(0);
        name.len().abs_diff(other.len()) <= 3 && spelling::distance(name, other) <= (words.len() / 3).max(1)
    };
    spelling::nearest(name, candidates.filter(is_slip))
}

/// The names that have one more part than `name`, or lack a prefix that it has twice. Those most in use come first.
pub(super) fn rewordings<'a>(model: &Model, name: &str, candidates: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let is_rewording = |other: &&str| {
        let (start, end) = common_ends(name, other);
        match name.strip_suffix(*other) {
            Some(prefix) => prefix.len() > 2 && other.starts_with(prefix),
            None => start + end == name.len() && start > 2 && end > 2,
        }
    };
    let mut found: Vec<&str> = candidates.filter(is_rewording).collect();
    found.sort_by_cached_key(|other| {
        let id = model.find(other);
        let links = model.targets.iter().flat_map(|target| &target.links);
        (Reverse(links.filter(|link| link.target == id).count()), *other)
    });
    found
}

/// How many bytes two names share at the start, and how many of the rest at the end.
fn common_ends(a: &str, b: &str) -> (usize, usize) {
    let is_same = |(a, b): &(u8, u8)| a.eq_ignore_ascii_case(b);
    let start = a.bytes().zip(b.bytes()).take_while(is_same).count();
    let end = a.bytes().skip(start).rev().zip(b.bytes().skip(start).rev()).take_while(is_same).count();
    (start, end)
}
