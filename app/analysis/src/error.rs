//! Why an analysis could not be done.

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A mistake in one of the repository's files, such as `.cmedic.toml`.
    #[error("{path}:{line}: {message}")]
    File { path: String, line: u32, message: String },
    /// A request that makes no sense for this tree.
    #[error("{0}")]
    Request(String),
    #[error(transparent)]
    Tree(#[from] cmedic_tree::Error),
    #[error("could not compare two versions of a file: {0}")]
    Diff(#[from] git2::Error),
}

impl Error {
    /// Whether the message is for the repository's maintainers. Trying again will not help with such an error.
    pub fn is_for_user(&self) -> bool {
        matches!(self, Self::File { .. } | Self::Request(_))
    }
}
