//! Fetches single commits, without their history.

use std::cell::Cell;
use std::fs::File;
use std::path::Path;

use git2::{AutotagOption, Cred, ErrorClass, ErrorCode, FetchOptions, RemoteCallbacks, Repository};
use serde::{Deserialize, Serialize};

use super::Failure;
use crate::server::github::Sha;

const PREFIX: &str = "refs/fetched/";
/// The references tell GitHub what we have, so that it sends only the rest. The newest few say enough.
const REFERENCES_KEPT: usize = 64;

#[derive(Serialize, Deserialize)]
pub struct Fetch {
    pub url: String,
    /// It goes to libgit2 in a callback, so it is in no URL, message or configuration.
    pub token: String,
    pub commits: Vec<Sha>,
    pub most_bytes: u64,
}

/// Whether a commit has been fetched. Nothing here packs references, so each is a file.
pub fn has(clone: &Path, commit: &Sha) -> bool {
    clone.join(format!("{PREFIX}{commit}")).exists()
}

impl Fetch {
    pub fn perform(&self, clone: &Path) -> Result<(), Failure> {
        // Of two shallow fetches at once, one loses its entry in the file `shallow`.
        let alone = File::create(clone.with_extension("fetching")).and_then(|lock| lock.lock().map(|()| lock));
        let _alone = alone.map_err(|error| Failure::Passing(error.to_string()))?;
        remove_partial_packs(clone);
        let too_large = Cell::new(false);
        self.fetch(clone, &too_large).map_err(|error| {
            use ErrorClass::{Callback, Http, Net, Ssl};
            let message = error.message().to_owned();
            let on_the_way = matches!(error.class(), Callback | Http | Net | Ssl)
                || matches!(error.code(), ErrorCode::Auth | ErrorCode::Eof | ErrorCode::Timeout)
                || message.contains("failed to connect");
            match (too_large.get(), on_the_way) {
                (true, _) => Failure::Lasting("the repository is larger than this server's disk budget".to_owned()),
                (_, true) => Failure::Passing(message),
                _ => Failure::Damaged(message),
            }
        })
    }

    fn fetch(&self, clone: &Path, too_large: &Cell<bool>) -> Result<(), git2::Error> {
        if !clone.exists() {
            Repository::init_bare(clone)?;
        }
        // `open_bare` would not load the list of shallow commits.
        let repository = Repository::open(clone)?;
        let missing = self.commits.iter().filter(|sha| repository.refname_to_id(&format!("{PREFIX}{sha}")).is_err());
        let mut refspecs: Vec<_> = missing.map(|sha| format!("+{sha}:{PREFIX}{sha}")).collect();
        refspecs.sort();
        refspecs.dedup();
        if refspecs.is_empty() {
            return Ok(());
        }

        let mut token = Some(&self.token);
        let mut callbacks = RemoteCallbacks::new();
        callbacks.credentials(move |_, _, _| match token.take() {
            Some(token) => Cred::userpass_plaintext("x-access-token", token),
            None => Err(git2::Error::new(ErrorCode::Auth, ErrorClass::Http, "GitHub refused the token")),
        });
        callbacks.transfer_progress(|progress| {
            too_large.set(progress.received_bytes() as u64 > self.most_bytes);
            !too_large.get()
        });
        let mut options = FetchOptions::new();
        options.remote_callbacks(callbacks).depth(1).download_tags(AutotagOption::None).update_fetchhead(false);
        repository.remote_anonymous(&self.url)?.fetch(&refspecs, Some(&mut options), None)?;
        self.forget_oldest(&repository)
    }

    fn forget_oldest(&self, repository: &Repository) -> Result<(), git2::Error> {
        let mut references = Vec::new();
        for reference in repository.references_glob(&format!("{PREFIX}*"))? {
            let reference = reference?;
            let commit = reference.peel_to_commit()?;
            let needed = self.commits.iter().any(|sha| sha.as_str() == commit.id().to_string());
            references.push((std::cmp::Reverse((needed, commit.time().seconds())), reference));
        }
        references.sort_by_key(|(age, _)| *age);
        references.into_iter().skip(REFERENCES_KEPT).try_for_each(|(_, mut reference)| reference.delete())
    }
}

/// A fetch that was killed leaves the pack that it was writing, which may be hundreds of megabytes.
fn remove_partial_packs(clone: &Path) {
    for entry in std::fs::read_dir(clone.join("objects/pack")).into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with("pack_git2_") {
            let _ = std::fs::remove_file(entry.path());
        }
    }
}
