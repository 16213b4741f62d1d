//! The ways in which a command can end other than by going on to the next.

use crate::model::ProblemKind;

pub type Flow<T = ()> = Result<T, Stop>;

pub enum Stop {
    /// The command failed. It is recorded, and the next command runs.
    Failed(Box<Failure>),
    Break,
    Continue,
    /// With the variables to propagate.
    #[expect(clippy::box_collection, reason = "every command returns a `Stop`, which stays two words this way")]
    Return(Box<Vec<crate::text::Value>>),
    /// Nothing more runs. The reason has been recorded.
    Halt,
}

pub struct Failure {
    pub kind: ProblemKind,
    pub subject: String,
    pub message: String,
}

#[cold]
pub fn failure(kind: ProblemKind, subject: impl ToString, message: impl Into<String>) -> Stop {
    Stop::Failed(Box::new(Failure { kind, subject: subject.to_string(), message: message.into() }))
}

#[cold]
pub fn misuse(message: impl Into<String>) -> Stop {
    failure(ProblemKind::BadArguments, "", message)
}

#[cold]
pub fn wrong_arguments() -> Stop {
    misuse("called with the wrong number of arguments")
}

#[cold]
pub fn unknown_argument(argument: &crate::text::Value) -> Stop {
    misuse(format!("does not know the argument \"{argument}\""))
}

#[cold]
pub fn limit(message: impl Into<String>) -> Stop {
    failure(ProblemKind::Limit, "", message)
}

impl From<String> for Stop {
    fn from(message: String) -> Self {
        misuse(message)
    }
}

impl From<cmedic_tree::Error> for Stop {
    fn from(error: cmedic_tree::Error) -> Self {
        failure(ProblemKind::Unsupported, "", error.to_string())
    }
}
