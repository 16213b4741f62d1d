//! Why a tree could not be read, and the limits on what it may hold.

/// The largest file that is read.
pub const MAX_FILE_BYTES: u64 = 64 << 20;
/// The deepest nesting of directories that is walked.
pub const MAX_DEPTH: usize = 200;
/// The most entries that one walk visits. A few git objects can describe billions of files.
pub const MAX_WALKED_ENTRIES: usize = 5_000_000;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("{path} is not a git repository: {reason}")]
    NotARepository { path: String, reason: String },
    #[error("no commit is called `{rev}`: {reason}")]
    UnknownRevision { rev: String, reason: String },
    #[error("cannot read the git repository: {0}")]
    Git(String),
    #[error("cannot read {path}: {reason}")]
    Io { path: String, reason: String },
    #[error("{path} is a sparse checkout, so files are absent from the disk; pass `--rev HEAD` to read the commit")]
    SparseCheckout { path: String },
    #[error("{path} has {size} bytes, over the limit of {} MiB for one file", MAX_FILE_BYTES >> 20)]
    FileTooLarge { path: String, size: u64 },
    #[error("the tree is over the limit of {MAX_WALKED_ENTRIES} entries or {MAX_DEPTH} nested directories")]
    TreeTooLarge,
}

impl Error {
    pub(crate) fn io(path: &std::path::Path, error: &std::io::Error) -> Self {
        Self::Io { path: path.display().to_string(), reason: error.to_string() }
    }
}

impl From<git2::Error> for Error {
    fn from(error: git2::Error) -> Self {
        Self::Git(error.message().to_owned())
    }
}
