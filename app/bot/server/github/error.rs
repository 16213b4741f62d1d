//! GitHub's failures, sorted by what a job should do about them.

use axum::http::HeaderMap;
use chrono::{DateTime, TimeDelta, Utc};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// With the time at which it ends, if GitHub said.
    #[error("GitHub's rate limit was reached")]
    RateLimited(Option<DateTime<Utc>>),
    /// Nothing was done, and asking again would get the same answer.
    #[error("GitHub refused with {status}: {message}")]
    Refused { status: u16, message: String },
    /// The request may or may not have taken effect.
    #[error("no answer from GitHub: {0}")]
    Unavailable(String),
}

impl Error {
    /// Whether a job's error is a rate limit, during which it may ask nothing more.
    pub fn is_limit(error: &anyhow::Error) -> bool {
        matches!(error.downcast_ref(), Some(Self::RateLimited(_)))
    }

    pub fn is_not_found(&self) -> bool {
        matches!(self, Self::Refused { status: 404, .. })
    }

    pub(super) fn from_answer(status: u16, headers: &HeaderMap, message: String) -> Self {
        let header = |name: &str| headers.get(name)?.to_str().ok();
        let number = |name: &str| header(name)?.parse::<i64>().ok();
        let after =
            number("retry-after").and_then(|seconds| Utc::now().checked_add_signed(TimeDelta::try_seconds(seconds)?));
        let exhausted = number("x-ratelimit-remaining") == Some(0);
        let reset = number("x-ratelimit-reset").filter(|_| exhausted).and_then(DateTime::from_timestamp_secs);
        let limited = after.is_some() || exhausted || message.to_lowercase().contains("rate limit");
        match status {
            429 => Self::RateLimited(after.or(reset)),
            403 if limited => Self::RateLimited(after.or(reset)),
            400 | 402..500 => {
                let needed = header("x-accepted-github-permissions").filter(|_| status == 403);
                let needed = needed.map(|permissions| format!(" (it needs {permissions})")).unwrap_or_default();
                Self::Refused { status, message: message + &needed }
            }
            _ => Self::Unavailable(format!("{status} {message}")),
        }
    }
}

impl From<octocrab::Error> for Error {
    fn from(error: octocrab::Error) -> Self {
        match error {
            octocrab::Error::GitHub { source, .. } => {
                let message = source.to_string();
                Self::from_answer(source.status_code.as_u16(), &source.headers.unwrap_or_default(), message)
            }
            // octocrab's own text ends in a backtrace.
            other => Self::Unavailable(anyhow::Error::from(other).root_cause().to_string()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_403_is_a_limit_only_if_it_says_so() {
        let sort = |message: &str| Error::from_answer(403, &HeaderMap::new(), message.to_owned());
        assert!(matches!(sort("You have exceeded a secondary rate limit."), Error::RateLimited(None)));
        assert!(matches!(sort("Resource not accessible by integration"), Error::Refused { status: 403, .. }));
    }
}
