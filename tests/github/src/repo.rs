//! What people do to a repository. Each action changes the state, then delivers its events.

use std::path::Path;

use serde_json::json;

use crate::git::Git;
use crate::state::{CheckRun, Installation, Issue, PullRequest, Repository, State};
use crate::{Edit, GitHub, Pull, shapes};

impl GitHub {
    pub(crate) async fn act<T>(&self, action: impl FnOnce(&mut State) -> T) -> T {
        let result = action(&mut self.state());
        self.flush().await;
        result
    }

    /// Makes a public repository of these files. The App has access, but has not been told.
    pub fn create(&self, name: &str, files: &[Edit]) -> Repo {
        let git = Git::init(self.folder().join(format!("{}.git", self.state().next_id())));
        git.set("refs/heads/main", &git.commit(None, Repo::MAINTAINER, "Start", files));
        self.add(name, git)
    }

    /// The same for the HEAD of a local checkout, or `None` if that is no git repository.
    pub fn import(&self, name: &str, checkout: &Path) -> Option<Repo> {
        let path = self.folder().join(format!("{}.git", self.state().next_id()));
        Some(self.add(name, Git::borrow(path, checkout)?))
    }

    /// A fork, which can reach every commit of its parent, as all the repositories of one network can.
    pub fn fork(&self, name: &str, parent: &Repo) -> Repo {
        let fork = self.import(name, parent.git.path()).expect("the parent has a commit");
        fork.with(|repository| repository.parent = Some(parent.id));
        fork
    }

    fn add(&self, name: &str, git: Git) -> Repo {
        let mut state = self.state();
        let (id, installation) = (state.next_id(), installation_for(&mut state, name));
        let repository = Repository {
            id,
            name: name.to_owned(),
            former_names: Vec::new(),
            private: false,
            internal: false,
            parent: None,
            installation,
            maintainers: vec![Repo::MAINTAINER.to_owned()],
            readers: Vec::new(),
            issues: Vec::new(),
            checks: Vec::new(),
            git: git.clone(),
        };
        state.repositories.insert(id, repository);
        Repo { github: self.clone(), id, git }
    }
}

fn installation_for(state: &mut State, repository: &str) -> u64 {
    let account = repository.split('/').next().unwrap_or_default().to_owned();
    let known = state.installations.iter().find(|(_, it)| it.account == account).map(|(id, _)| *id);
    let id = known.unwrap_or_else(|| state.next_id());
    state.installations.entry(id).or_insert(Installation { account, suspended: false, writes_contents: true });
    id
}

#[derive(Clone)]
pub struct Repo {
    pub(crate) github: GitHub,
    pub(crate) git: Git,
    pub id: u64,
}

impl Repo {
    /// Has write access, and opens the pull requests that come from the repository's own branches.
    pub const MAINTAINER: &str = "maintainer";
    /// Has no write access, and opens the pull requests that come from a fork.
    pub const CONTRIBUTOR: &str = "contributor";

    pub fn with<T>(&self, action: impl FnOnce(&mut Repository) -> T) -> T {
        action(self.github.state().repository(self.id))
    }

    /// Where its bare repository is.
    pub fn path(&self) -> &Path {
        self.git.path()
    }

    pub fn tip(&self, branch: &str) -> String {
        self.git.resolve(branch).expect("a branch")
    }

    pub fn read(&self, revision: &str, path: &str) -> Vec<u8> {
        self.git.read(revision, path).unwrap_or_else(|| panic!("there is no {path} in {revision}"))
    }

    /// Commits to a branch, which starts from `main` if it is new.
    pub async fn push(&self, branch: &str, edits: &[Edit]) -> String {
        let parent = self.git.resolve(branch).unwrap_or_else(|| self.tip("main"));
        let commit = self.git.commit(Some(&parent), Self::MAINTAINER, &format!("Change {branch}"), edits);
        self.github.act(|state| state.move_branch(self.id, branch, Self::MAINTAINER, &commit)).await;
        commit
    }

    pub async fn delete(&self, branch: &str) {
        let reference = format!("refs/heads/{branch}");
        self.git.text(&["update-ref", "-d", &reference]).expect("a branch");
        let payload = json!({ "ref": reference, "after": "0".repeat(40), "deleted": true });
        self.github.act(|state| state.announce(self.id, "push", Self::MAINTAINER, payload)).await;
    }

    /// Proposes to merge a commit, such as the parent's tip, into `main`.
    pub async fn open_merge(&self, commit: &str) -> Pull {
        let (base, branch) = ("main".to_owned(), format!("merge-{commit}"));
        let (base_sha, head) = (self.tip(&base), self.git.merge(&base, commit));
        self.add("Merge upstream", Some(PullRequest { base, base_sha, branch, head, ..PullRequest::default() })).await
    }

    /// Opens a pull request with a patch file, unless that does not apply to `main`.
    pub async fn open_patch(&self, title: &str, patch: &[u8]) -> Option<Pull> {
        let (base, branch) = ("main".to_owned(), format!("users/topic-{}", self.github.state().next_id()));
        let base_sha = self.tip(&base);
        let head = self.git.apply(&base_sha, patch)?;
        Some(self.add(title, Some(PullRequest { base, base_sha, branch, head, ..PullRequest::default() })).await)
    }

    pub async fn open(&self, title: &str, edits: &[Edit]) -> Pull {
        self.open_with(title, edits, |_| ()).await
    }

    pub async fn open_with(&self, title: &str, edits: &[Edit], adjust: impl FnOnce(&mut PullRequest)) -> Pull {
        let branch = format!("users/topic-{}", self.github.state().next_id());
        let mut pull = PullRequest { base: "main".to_owned(), branch, ..PullRequest::default() };
        adjust(&mut pull);
        pull.base_sha = self.tip(&pull.base);
        pull.head = self.git.commit(Some(&pull.base_sha), Self::CONTRIBUTOR, title, edits);
        self.add(title, Some(pull)).await
    }

    pub async fn open_issue(&self, title: &str) -> Pull {
        self.add(title, None).await
    }

    async fn add(&self, title: &str, pull: Option<PullRequest>) -> Pull {
        let inside = pull.as_ref().is_some_and(|pull| pull.fork.is_none());
        let author = if inside { Self::MAINTAINER } else { Self::CONTRIBUTOR }.to_owned();
        let issue = Issue { title: title.to_owned(), author, pull, ..Issue::default() };
        self.pull(self.github.act(|state| state.add_issue(self.id, issue)).await)
    }

    pub fn pull(&self, number: u64) -> Pull {
        Pull { repo: self.clone(), number }
    }

    /// Acts on the installation: `created`, `new_permissions_accepted`, `suspend`, `unsuspend` or `deleted`.
    pub async fn installation(&self, action: &str) {
        let act = |state: &mut State| {
            let id = state.repository(self.id).installation;
            state.installations.entry(id).and_modify(|it| it.suspended = action == "suspend");
            state.emit("installation", json!({ "action": action, "installation": shapes::installation(state, id) }));
            state.installations.retain(|other, _| action != "deleted" || *other != id);
        };
        self.github.act(act).await;
    }

    /// Renames the repository, or transfers it if the owner differs.
    pub async fn rename(&self, name: &str) {
        let act = |state: &mut State| {
            let installation = installation_for(state, name);
            let repository = state.repository(self.id);
            let action = if repository.installation == installation { "renamed" } else { "transferred" };
            repository.former_names.push(std::mem::replace(&mut repository.name, name.to_owned()));
            repository.installation = installation;
            state.announce(self.id, "repository", Self::MAINTAINER, json!({ "action": action }));
        };
        self.github.act(act).await;
    }

    pub async fn set_private(&self, private: bool) {
        self.with(|repository| repository.private = private);
        let payload = json!({ "action": if private { "privatized" } else { "publicized" } });
        self.github.act(|state| state.announce(self.id, "repository", Self::MAINTAINER, payload)).await;
    }

    /// The check runs on a commit, oldest first.
    pub fn checks(&self, commit: &str) -> Vec<CheckRun> {
        self.with(|repository| repository.checks.iter().filter(|check| check.head == commit).cloned().collect())
    }

    /// Presses a check run's first button.
    pub async fn press(&self, check: &CheckRun, who: &str) {
        let button = json!({ "identifier": check.actions.first().expect("a button")["identifier"] });
        let payload =
            json!({ "action": "requested_action", "check_run": shapes::check_run(check), "requested_action": button });
        self.github.act(|state| state.announce(self.id, "check_run", who, payload)).await;
    }

    /// Asks for a check again, through the `check_run` or the `check_suite` event.
    pub async fn rerun(&self, check: &CheckRun, event: &str, who: &str) {
        let about = if event == "check_run" { shapes::check_run(check) } else { json!({ "head_sha": check.head }) };
        let payload = json!({ "action": "rerequested", event: about });
        self.github.act(|state| state.announce(self.id, event, who, payload)).await;
    }
}
