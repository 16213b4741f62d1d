//! Which lines of a probe's source the assumed compiler would see.

use super::facts;
use crate::{Platform, limits};

/// From the loosest to the tightest, each before any that it starts with.
const OPERATORS: [&[&str]; 6] = [&["||"], &["&&"], &["==", "!="], &["<=", ">=", "<", ">"], &["+", "-"], &["*"]];

/// The lines, without comments, that are live whatever the macros that we do not know may be.
pub fn live_lines(platform: Platform, code: &str) -> Vec<String> {
    let mut pieces = code.split("/*");
    let before = pieces.next().unwrap_or_default();
    let code: String =
        [before].into_iter().chain(pieces.map(|piece| piece.split_once("*/").map_or("", |it| it.1))).collect();
    // For each open `#if`: whether this arm is live, and whether every arm so far is certainly dead.
    let (mut open, mut lines) = (Vec::<(bool, bool)>::new(), Vec::new());
    for line in code.replace("\\\n", "").lines().map(|line| line.split("//").next().unwrap_or_default().trim()) {
        let directive = line.strip_prefix('#').map(str::trim_start).unwrap_or_default();
        let (word, rest) =
            directive.split_at(directive.find(|it: char| !it.is_ascii_alphabetic()).unwrap_or(directive.len()));
        let condition = match word {
            "if" | "elif" => rest.to_owned(),
            "ifdef" => format!("defined {rest}"),
            "ifndef" => format!("!defined {rest}"),
            "else" => "1".to_owned(),
            "endif" => {
                open.pop();
                continue;
            }
            _ => {
                lines.extend(open.last().is_none_or(|arm| arm.0).then(|| line.to_owned()));
                continue;
            }
        };
        let reachable = match word.starts_with("if") {
            true => open.last().is_none_or(|arm| arm.0),
            false => open.pop().is_some_and(|arm| arm.1),
        };
        let mut parser = Parser { rest: &condition, platform };
        let value = parser.binary(0, 0).filter(|_| parser.rest.trim().is_empty());
        open.push((reachable && value.is_some_and(|value| value != 0), reachable && value == Some(0)));
    }
    lines
}

/// Evaluates a condition to a number, or to `None` where that depends on something unknown.
struct Parser<'a> {
    rest: &'a str,
    platform: Platform,
}

impl<'a> Parser<'a> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn word(&mut self) -> &'a str {
        let text = self.rest.trim_start();
        let word;
        (word, self.rest) =
            text.split_at(text.find(|it: char| !it.is_ascii_alphanumeric() && it != '_').unwrap_or(text.len()));
        word
    }

    fn binary(&mut self, level: usize, depth: usize) -> Option<i64> {
        let Some(operators) = OPERATORS.get(level) else { return self.unary(depth) };
        let mut left = self.binary(level + 1, depth);
        while let Some(&operator) = operators.iter().find(|operator| self.eat(operator)) {
            left = match (operator, left, self.binary(level + 1, depth)) {
                ("&&", Some(0), _) | ("&&", _, Some(0)) => Some(0),
                ("||", a, b) if [a, b].iter().flatten().any(|&it| it != 0) => Some(1),
                ("+", Some(a), Some(b)) => a.checked_add(b),
                ("-", Some(a), Some(b)) => a.checked_sub(b),
                ("*", Some(a), Some(b)) => a.checked_mul(b),
                (_, Some(a), Some(b)) => Some(i64::from(match operator {
                    "==" => a == b,
                    "!=" => a != b,
                    "<=" => a <= b,
                    ">=" => a >= b,
                    "<" => a < b,
                    ">" => a > b,
                    _ => operator == "&&",
                })),
                _ => None,
            };
        }
        left
    }

    fn unary(&mut self, depth: usize) -> Option<i64> {
        if depth > limits::NESTING {
            return None;
        } else if self.eat("!") {
            return self.unary(depth + 1).map(|value| i64::from(value == 0));
        } else if self.eat("(") {
            let value = self.binary(0, depth + 1);
            return self.eat(")").then_some(value)?;
        }
        match self.word() {
            "defined" => {
                let (enclosed, name) = (self.eat("("), self.word());
                (!enclosed || self.eat(")"))
                    .then(|| facts::macro_value(self.platform, name))?
                    .map(|it| i64::from(it.is_some()))
            }
            word => word
                .trim_end_matches(['L', 'U'])
                .parse()
                .ok()
                .or_else(|| Some(facts::macro_value(self.platform, word)?.unwrap_or(0))),
        }
    }
}
