//! Reads `/cmedic` commands out of comments.

use serde::{Deserialize, Serialize};

use crate::server::github::Sha;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Order {
    /// With no findings named, all. `head` is the commit whose button was pressed.
    Fix {
        findings: Vec<String>,
        head: Option<Sha>,
    },
    Ignore {
        finding: String,
        reason: String,
    },
    Recheck,
    Cleanup {
        rule: String,
        paths: Vec<String>,
    },
    Help,
    /// It starts like a command, but is none.
    Unknown,
}

impl Order {
    /// The first command that starts a line. One that is quoted or in a code block is only being talked about.
    pub fn parse(comment: &str) -> Option<Self> {
        let mut in_code = false;
        let mut lines = comment.lines().filter(|line| {
            in_code ^= ["```", "~~~"].iter().any(|fence| line.trim_start().starts_with(fence));
            !in_code && !line.starts_with("    ") && !line.starts_with('\t')
        });
        let words = lines.find_map(|line| {
            let mut words = line.split_whitespace();
            words.next()?.eq_ignore_ascii_case("/cmedic").then(|| words.collect::<Vec<_>>())
        })?;
        let Some((verb, rest)) = words.split_first() else { return Some(Self::Help) };
        let bare = |word: &&str| word.trim_matches(['`', ',']).to_owned();
        let id = |word| bare(word).to_lowercase();
        Some(match (verb.to_lowercase().trim_end_matches(['.', '!']), rest) {
            ("fix", findings) => Self::Fix { findings: findings.iter().map(id).collect(), head: None },
            ("ignore", [finding, reason @ ..]) => Self::Ignore { finding: id(finding), reason: reason.join(" ") },
            ("recheck", _) => Self::Recheck,
            ("cleanup", [rule, paths @ ..]) => {
                Self::Cleanup { rule: id(rule), paths: paths.iter().map(bare).collect() }
            }
            ("help", _) => Self::Help,
            _ => Self::Unknown,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Order;

    #[test]
    fn commands_are_read_as_people_type_them() {
        let fix = Order::Fix { findings: vec!["ab12cd34".into()], head: None };
        assert_eq!(Order::parse("Thanks!\r\n\r\n /CMedic Fix `AB12CD34`\r\n"), Some(fix));
        let ignore = Order::Ignore { finding: "ab12".into(), reason: "needed on Darwin".into() };
        assert_eq!(Order::parse("/cmedic ignore ab12 needed on Darwin"), Some(ignore));
        assert_eq!(Order::parse("/cmedic"), Some(Order::Help));
        assert_eq!(Order::parse("/cmedic ignore"), Some(Order::Unknown));
    }

    #[test]
    fn talk_of_a_command_is_no_command() {
        for comment in ["> /cmedic fix", "try /cmedic fix", "`/cmedic fix`", "```\n/cmedic fix\n```", "/cmedics fix"] {
            assert_eq!(Order::parse(comment), None, "{comment}");
        }
    }
}
