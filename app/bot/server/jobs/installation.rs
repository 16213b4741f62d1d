//! Follows an installation: whether it is in force, and which repositories it has, under what names.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Address, Branch, Job, Review};
use crate::server::App;
use crate::server::github::Repository;

#[derive(Clone, Serialize, Deserialize)]
pub struct Installation {
    pub id: i64,
    /// Access has just begun or resumed, so there are pushes of which no event told.
    pub catch_up: bool,
}

impl Installation {
    pub(super) async fn run(&self, app: &App) -> Result<()> {
        let repositories = sync(app, self.id).await?;
        for repository in repositories.into_iter().filter(|_| self.catch_up) {
            let at = Address { installation: self.id, repository: repository.id };
            app.store
                .enqueue(Job::Branch(Branch { at, name: repository.default_branch, commit: None }).entry())
                .await?;
            // Only those that we have reviewed before: installing the App must not set off hundreds of comments.
            for number in app.store.open_pulls(repository.id).await? {
                app.store.enqueue(Job::Review(Review { at, number: number.cast_unsigned() }).entry()).await?;
            }
        }
        Ok(())
    }
}

pub(super) async fn sync(app: &App, id: i64) -> Result<Vec<Repository>> {
    let asked = app.store.now().await?;
    let mut repositories = Vec::new();
    if let Some(state) = app.github.active_installation(id).await? {
        app.store.save_installation(id, state.writes_contents()).await?;
        repositories = app.github.installation(id)?.repositories().await?;
    }
    app.store.save_repositories(id, &repositories, asked).await?;
    Ok(repositories)
}
