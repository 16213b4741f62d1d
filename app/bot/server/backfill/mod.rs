//! `cmedic backfill`: the history of a local clone, analysed into the database.

mod commits;
mod work;

use std::path::{Path, PathBuf};

use anstream::{eprintln, println};
use anyhow::{Context, Result, bail, ensure};
use cmedic_analysis::Analyzer;
use cmedic_analysis::words::count;
use cmedic_tree::Repository;
use indicatif::{ProgressBar, ProgressStyle};

use super::database::Database;
use super::settings::{Settings, web_url};
use super::store::{Store, Track, TrackKind, TrackState};
use super::{Shutdown, dashboard};
use commits::{Commit, Selection};
use work::Work;

/// An analyzer remembers every tree that it meets, so it is replaced after so many.
const COMMITS_PER_ANALYZER: usize = 25;

const EXAMPLES: &str = "\
Examples:
  cmedic backfill                                        the last 100 commits of HEAD
  cmedic backfill . llvmorg-19-init..main --every 200    one commit in 200 of a range";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The clone
    #[arg(default_value = ".")]
    path: PathBuf,
    #[command(flatten)]
    selection: Selection,
    /// Its name on the dashboard, or the OWNER/NAME of a repository that has the App [default: the directory's]
    #[arg(long)]
    name: Option<String>,
    /// The branch whose history this is [default: the one that is checked out, or main]
    #[arg(long)]
    branch: Option<String>,
    /// Upstream's branch in this clone, whose findings count as inherited [default: `upstream` in .cmedic.toml]
    #[arg(long, value_name = "REVISION")]
    upstream: Option<String>,
    /// Its web pages, for links to commits and files
    #[arg(long, value_parser = web_url)]
    url: Option<url::Url>,
    /// Show it to anyone who can reach the dashboard
    #[arg(long)]
    public: bool,
    /// Show it to the operator only, as a new one is
    #[arg(long, conflicts_with = "public")]
    private: bool,
    /// Put these commits in place of the branch's recorded history, once all are analysed
    #[arg(long)]
    replace: bool,
    #[command(flatten, next_help_heading = "The server's settings")]
    settings: Settings,
}

impl Args {
    pub async fn run(self) -> Result<()> {
        let git = git2::Repository::discover(&self.path)
            .map_err(|_| anyhow::anyhow!("{} is not in a git repository", self.path.display()))?;
        let commits = self.selection.commits(&git)?;
        if let Some(upstream) = &self.upstream {
            Repository::discover(&self.path)?.resolve(upstream)?;
        }
        let (shutdown, directory) = (Shutdown::on_signal()?, self.settings.data_dir()?);
        let database = Database::open(&self.settings, &directory).await?;
        tokio::select! {
            result = self.fill(&database.store, &git, &commits, &directory) => result,
            () = shutdown.requested() => bail!("interrupted; the same command goes on from here"),
        }
    }

    async fn fill(&self, store: &Store, git: &git2::Repository, commits: &[Commit], directory: &Path) -> Result<()> {
        let branch = self.branch.clone().or_else(|| checked_out(git)).unwrap_or_else(|| "main".to_owned());
        ensure!(git2::Branch::name_is_valid(&branch)?, "`{branch}` cannot be a branch's name");
        let (repository, needs_link) = self.repository(store, git, &branch).await?;
        let _lock = store.lock_backfill(repository).await?.context("another backfill of this repository is running")?;

        // A replacement is built aside, under a name that no branch can have. It is resumed only by the same commits.
        let track = match self.replace {
            true => Track { state: TrackState::Closed, ..Track::new(TrackKind::Branch, &format!("{branch}~backfill")) },
            false => Track::new(TrackKind::Branch, &branch),
        };
        let mut id = store.save_track(repository, &track).await?;
        let mut recorded = store.recorded(id).await?;
        let is_prefix =
            recorded.len() <= commits.len() && recorded.iter().zip(commits).all(|(run, it)| run.head_sha == it.sha);
        if self.replace && !is_prefix {
            store.delete_track(id).await?;
            (id, recorded) = (store.save_track(repository, &track).await?, Vec::new());
        }

        let (passed, pending) = commits.split_at(commits::passed(git, commits, &recorded));
        let known: std::collections::HashSet<_> = recorded.iter().map(|run| run.head_sha.as_str()).collect();
        let left_out = passed.iter().filter(|commit| !known.contains(commit.sha.as_str())).count();
        if left_out > 0 {
            let left_out = count(left_out, "commit");
            eprintln!(
                "warning: left out {left_out} from before the end of the recorded history; --replace starts it afresh"
            );
        }
        let failed = self.analyse_all(store, id, pending, directory).await?;
        ensure!(pending.is_empty() || failed < pending.len(), "no commit could be analysed");
        if self.replace {
            store.adopt_track(repository, id, &branch).await?;
        }

        let (analysed, before) = (count(pending.len() - failed, "commit"), passed.len() - left_out);
        let remark = |number: usize, what: &str| if number > 0 { format!(" {number} {what}.") } else { String::new() };
        println!(
            "Analysed {analysed} of {branch}.{}{}",
            remark(before, "had been done before"),
            remark(failed, "failed")
        );
        let address = self.settings.listen(true);
        match needs_link {
            true => println!(
                "With `cmedic serve` running, sign in at {}",
                dashboard::operator_link(store, &self.settings, address).await?
            ),
            false => println!(
                "With `cmedic serve` running, see {}/repositories/{repository}",
                self.settings.own_url(address)
            ),
        }
        Ok(())
    }

    /// Its id, and whether only the operator can see it.
    async fn repository(&self, store: &Store, git: &git2::Repository, branch: &str) -> Result<(i64, bool)> {
        let is_named = |name: &str| self.name.as_ref().is_some_and(|given| given.eq_ignore_ascii_case(name));
        if let Some(known) = store.known_repositories().await?.into_iter().find(|it| is_named(&it.name)) {
            let name = known.name;
            ensure!(
                !self.public && !self.private && self.url.is_none(),
                "GitHub says where {name} is, and who may see it"
            );
            ensure!(
                self.replace,
                "the App keeps the history of {name}; give --replace to put these commits in its place"
            );
            return Ok((known.id, false));
        }
        let folder = git.workdir().unwrap_or(git.path()).file_name().unwrap_or_default().to_string_lossy();
        let name = self.name.as_deref().unwrap_or(folder.trim_end_matches(".git")).trim();
        ensure!((1..=200).contains(&name.len()), "give --name, of at most 200 characters");
        let url = self.url.as_ref().map(|url| url.as_str().trim_end_matches('/').trim_end_matches(".git"));
        ensure!(
            self.url.as_ref().is_none_or(|url| url.username().is_empty() && url.password().is_none()),
            "--url is shown on pages, so it must hold no user name or password"
        );
        Ok(store.save_local(name, branch, url, (self.public || self.private).then_some(self.private)).await?)
    }

    /// Gives the number of commits that could not be analysed.
    async fn analyse_all(&self, store: &Store, track: i64, commits: &[Commit], directory: &Path) -> Result<usize> {
        let style = ProgressStyle::with_template("{bar:30} {pos}/{len} commits, {eta} left  {wide_msg}")?;
        let bar =
            ProgressBar::new(commits.len() as u64).with_style(style).with_finish(indicatif::ProgressFinish::AndClear);
        let cache = crate::cache::directory(Some(directory.join("cache")));
        let (mut failed, mut left) = (0, commits.len());
        for batch in commits.chunks(COMMITS_PER_ANALYZER) {
            let analyzer = Analyzer::new(cache.as_deref());
            for commit in batch {
                left -= 1;
                let label = commit.tag.as_deref().unwrap_or(commit.sha.short());
                bar.set_message(label.to_owned());
                let mut run = store.start_past_run(track, &commit.sha, commit.at, commit.tag.as_deref()).await?;
                let work = Work {
                    analyzer: analyzer.clone(),
                    clone: self.path.clone(),
                    commit: commit.sha.clone(),
                    upstream: self.upstream.clone(),
                    is_last: left == 0,
                };
                // Unlike a blocking task, a thread does not hold up the exit after Ctrl-C.
                let (sender, result) = tokio::sync::oneshot::channel();
                std::thread::Builder::new().stack_size(8 << 20).spawn(move || sender.send(work.perform()).is_ok())?;
                let progress = match result.await.context("the analysis crashed")? {
                    Ok((report, inspection)) => {
                        let found = count(report.findings.len(), "finding");
                        store.finish_run(&mut run, report, inspection).await.map(|()| found)?
                    }
                    Err(error) if error.downcast_ref().is_some_and(cmedic_analysis::Error::is_for_user) => {
                        failed += 1;
                        store.fail_run(&mut run, &error.to_string()).await?;
                        format!("not analysed: {}", error.to_string().replace(char::is_control, " "))
                    }
                    Err(error) => return Err(error.context(format!("cannot analyse {label}"))),
                };
                bar.suspend(|| eprintln!("{label}: {progress}"));
                bar.inc(1);
            }
        }
        Ok(failed)
    }
}

fn checked_out(git: &git2::Repository) -> Option<String> {
    let head = git.head().ok().filter(git2::Reference::is_branch)?;
    Some(String::from_utf8_lossy(head.shorthand_bytes()).into_owned())
}
