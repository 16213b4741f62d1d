//! What happened to variables: where values were set, in which scope they died, and which reads came up empty.

use serde::{Deserialize, Serialize};

use super::{CallId, Span, Text};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ScopeHistory {
    pub empty_reads: Vec<EmptyRead>,
}

/// A `${...}` that found nothing. One place is listed once for each name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EmptyRead {
    pub variable: Text,
    pub word: Span,
    pub call: CallId,
}
