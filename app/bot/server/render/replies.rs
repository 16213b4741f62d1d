//! Answers to commands, and the words of the commits and pull requests that we make.

use cmedic_analysis::words::count;
use cmedic_analysis::{Finding, Report};

use super::markdown::{BUDGET, block, clip, code, defuse, details, list, prose};
use super::{finding, short_name};
use crate::server::github::Sha;

/// Marks a commit as ours, and names the request that it answers.
const REQUEST_TRAILER: &str = "Cmedic-Request: ";

const HELP: &str = "\
| Command | What it does | Who may |
|---|---|---|
| `/cmedic fix [FINDING]` | Commits the checked patches to this pull request's branch | The author, or write access |
| `/cmedic recheck` | Analyses this pull request again, against the base's tip | The author, or write access |
| `/cmedic ignore FINDING reason` | Stops reporting a finding, in the whole repository | Write access |
| `/cmedic cleanup RULE [PATH]` | Opens a pull request that fixes a rule's old findings | Write access |

FINDING is the eight characters beside a finding's rule.
";

pub enum Reply {
    Help,
    Unknown,
    NeedsWriteAccess,
    NeedsAuthorOrWriteAccess,
    NeedsReason,
    OnlyOnPullRequests,
    Closed,
    Moved,
    NoSuchFinding(String),
    NothingToFix,
    /// Some fixes hold only beside others, and this is what they would break alone.
    Entangled(String),
    Ignored(String),
    Committed {
        commit: Sha,
        left: usize,
    },
    Patch {
        obstacle: Obstacle,
        patch: String,
    },
    Opened(u64),
    Failed(String),
}

/// Why a fix was not committed.
pub enum Obstacle {
    Policy,
    ReadOnly,
    ClosedFork,
    SharedBranch,
    Refused(String),
}

impl Reply {
    pub fn text(&self) -> String {
        match self {
            Self::Help => HELP.into(),
            Self::Unknown => format!("That is not a command that cmedic knows.\n\n{HELP}"),
            Self::NeedsWriteAccess => "Only someone with write access can do that.".into(),
            Self::NeedsAuthorOrWriteAccess => "Only the author or someone with write access can do that.".into(),
            Self::NeedsReason => {
                "Please give a reason, for whoever meets it next: `/cmedic ignore FINDING reason`.".into()
            }
            Self::OnlyOnPullRequests => "That works on a pull request. Here, try `/cmedic cleanup RULE [PATH]`.".into(),
            Self::Closed => "This pull request is closed.".into(),
            Self::Moved => {
                "The branch has moved, so nothing was committed. Ask again once the new head is checked.".into()
            }
            Self::NoSuchFinding(name) => {
                format!("{} does not name a finding. Use the eight characters beside its rule.", code(name))
            }
            Self::NothingToFix => "There is no finding with a checked patch to apply.".into(),
            Self::Entangled(it) => {
                format!("Nothing was committed, because without the other findings' patches, {}", prose(it))
            }
            Self::Ignored(it) => format!("{} is ignored from now on, in the whole repository.", code(short_name(it))),
            Self::Committed { commit, left: 0 } => format!("Committed the fix as {commit}."),
            Self::Committed { commit, left } => {
                format!("Committed {commit}, which leaves {}.", count(*left, "finding"))
            }
            Self::Patch { obstacle, patch } => offer(obstacle, patch),
            Self::Opened(number) => format!("Opened #{number}."),
            Self::Failed(why) => format!("The analysis failed: {}", prose(why)),
        }
    }
}

impl Obstacle {
    /// Ends the sentence "Nothing was committed, because".
    pub fn reason(&self) -> String {
        match self {
            Self::Policy => "`.cmedic.toml` says `push = \"never\"`".to_owned(),
            Self::ReadOnly => "the App has read-only access to this repository's contents".to_owned(),
            Self::ClosedFork => "the branch is in a fork that does not allow edits by maintainers".to_owned(),
            Self::SharedBranch => "the branch is one that the repository shares, not the pull request's own".to_owned(),
            Self::Refused(message) => format!("GitHub refused the commit ({})", prose(message)),
        }
    }
}

fn offer(obstacle: &Obstacle, patch: &str) -> String {
    let remedy = match block("diff", patch) {
        patch if patch.len() < BUDGET => format!("Here is the patch, for `git apply`:\n\n{patch}"),
        _ => "The patch is too long to show; `cmedic check --format diff` prints it.".to_owned(),
    };
    format!("Nothing was committed, because {}. {remedy}", obstacle.reason())
}

/// The headline and the body.
pub fn commit_message(findings: &[&Finding], request: &str, trailer: Option<&str>) -> (String, String) {
    // Square brackets could tell a CI service to skip the commit.
    let plain = |text: &str| defuse(&text.replace(['`', '['], ""));
    let headline = match findings {
        [only] if (1..40).contains(&only.target.len()) => format!("Fix {} in {}", only.rule, plain(&only.target)),
        [first, rest @ ..] if rest.iter().all(|it| it.rule == first.rule) => {
            format!("Fix {}", count(findings.len(), &format!("{} finding", first.rule)))
        }
        _ => format!("Fix {} in the build", count(findings.len(), "finding")),
    };
    let reason = |it: &&Finding| {
        let remedy = plain(it.fix.as_ref().map_or("", |fix| &fix.title));
        format!("{}:\n  {remedy} ({})", plain(&it.message), short_name(&it.fingerprint))
    };
    let trailer = trailer.map(|trailer| format!("\n{}", clip(trailer, 500))).unwrap_or_default();
    (headline, format!("{}\n{REQUEST_TRAILER}{request}{trailer}", list(findings.iter().map(reason), 10_000)))
}

/// The request that a commit answers, if it is one of ours.
pub fn request_of(message: &str) -> Option<&str> {
    message.lines().find_map(|line| line.strip_prefix(REQUEST_TRAILER))
}

pub fn cleanup_description(asked: &str, base: &Sha, made: &[&Finding], left: usize, report: &Report) -> String {
    let names: Vec<_> = report.configurations.iter().map(|it| it.name.clone()).collect();
    let mut text = format!(
        "This fixes {} of {}, as asked {asked}. With the patch applied, they are gone and nothing new appears in {}.\n\n",
        count(made.len(), "finding"),
        base.short(),
        finding::configurations(&names),
    );
    let inferred = made.iter().filter(|it| it.fix.as_ref().is_some_and(|fix| !fix.safe)).count();
    if inferred > 0 {
        text += &format!("For {inferred} of them that rests on a reading of the C++, so let a build confirm it.\n\n");
    }
    if left > 0 {
        text += &format!("It leaves {} with no checked patch.\n\n", count(left, "finding"));
    }
    let mut rest = made.iter().peekable();
    while let Some(section) = rest.peek().map(|it| finding::gist(it) + &finding::evidence(it) + "---\n\n")
        && text.len() + section.len() < BUDGET / 2
    {
        text += &section;
        rest.next();
    }
    if rest.len() > 0 {
        text += &details(&count(rest.len(), "more finding"), &list(rest.map(|it| finding::line(it)), BUDGET / 3));
    }
    text
}
