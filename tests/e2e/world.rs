//! One story's world: the stand-in, a database of its own, the real server, and the miniature repository.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use github_stand_in::{Edit, GitHub, Options, Process, Pull, Repo, eventually, miniature};
use sqlx::{AssertSqlSafe, Connection, PgConnection};
use tokio::sync::{Semaphore, SemaphorePermit};

pub const BINARY: &str = env!("CARGO_BIN_EXE_cmedic");
pub const PATIENCE: Duration = Duration::from_secs(180);
pub const MAINTAINER: &str = Repo::MAINTAINER;
pub const CONTRIBUTOR: &str = Repo::CONTRIBUTOR;

/// A file that tests/run installs.
pub fn tool(name: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("target/tools/github").join(name);
    assert!(path.exists(), "{} is missing; tests/run installs it", path.display());
    path
}

/// An error in every configuration, on a line that it changes, with a safe fix.
pub fn fault() -> Vec<Edit> {
    vec![Edit::replace("polly/CMakeLists.txt", "PUBLIC PollyISL)", "PUBLIC PollyILS)")]
}

/// Another, in another file.
pub fn second_fault() -> Vec<Edit> {
    vec![Edit::replace("flang/CMakeLists.txt", "  MLIRIR\n", "  MLIRIr\n")]
}

pub fn mend() -> Vec<Edit> {
    vec![Edit::replace("polly/CMakeLists.txt", "PUBLIC PollyILS)", "PUBLIC PollyISL)")]
}

pub fn harmless() -> Vec<Edit> {
    vec![Edit::append("llvm/lib/CMakeLists.txt", "# A remark.\n")]
}

pub fn policy(text: &str) -> Vec<Edit> {
    vec![Edit::write(".cmedic.toml", text)]
}

/// One PostgreSQL for all tests: the private one of a server that has no App. The shell stops it, and removes its
/// files, when this process ends and so closes the pipe.
static CLUSTER: LazyLock<(PathBuf, Child)> = LazyLock::new(|| {
    let directory = tempfile::tempdir().unwrap().keep();
    let script = r#""$0" serve --listen 127.0.0.1:0 --data-dir "$1" 2>"$1/log" & read -r _; kill $!; wait; rm -r "$1""#;
    let mut shell = Command::new("sh");
    shell.args(["-c", script, BINARY]).arg(&directory).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
    (directory, shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
});

pub fn database_url(data_dir: &Path, name: &str) -> String {
    format!("postgres:///{name}?host={}/postgres&port=5432&user=cmedic", data_dir.display())
}

async fn new_database() -> String {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    let log = || std::fs::read_to_string(CLUSTER.0.join("log")).unwrap_or_default();
    eventually(PATIENCE, async || (log().contains("address") || log().contains("error")).then_some(())).await;
    let connecting = PgConnection::connect(&database_url(&CLUSTER.0, "postgres")).await;
    let name = format!("story_{}", COUNT.fetch_add(1, Ordering::Relaxed));
    let mut connection = connecting.unwrap_or_else(|error| panic!("{error}\n{}", log()));
    sqlx::raw_sql(AssertSqlSafe(format!("create database {name}"))).execute(&mut connection).await.unwrap();
    database_url(&CLUSTER.0, &name)
}

#[derive(Default)]
pub struct Plan {
    /// Changes to the miniature, made before the story starts.
    pub base: Vec<Edit>,
    pub settings: Vec<(&'static str, &'static str)>,
    pub enterprise: bool,
    /// The default is a new database in the shared PostgreSQL.
    pub database_url: Option<String>,
}

pub struct World {
    pub server: Process,
    pub github: GitHub,
    pub repo: Repo,
    pub folder: tempfile::TempDir,
    environment: Vec<(&'static str, String)>,
    pub database_url: String,
    _seat: SemaphorePermit<'static>,
}

impl World {
    pub async fn new() -> Self {
        Self::from(Plan::default()).await
    }

    pub async fn with_base(base: Vec<Edit>) -> Self {
        Self::from(Plan { base, ..Plan::default() }).await
    }

    pub async fn with_settings(settings: &[(&'static str, &'static str)]) -> Self {
        Self::from(Plan { settings: settings.to_vec(), ..Plan::default() }).await
    }

    pub async fn from(plan: Plan) -> Self {
        // However many cores there are, the shared PostgreSQL has only so many connections.
        static SEATS: Semaphore = Semaphore::const_new(4);
        let seat = SEATS.acquire().await.unwrap();
        let options = Options { enterprise: plan.enterprise, description: Some(tool("api.json")) };
        let (github, folder) = (GitHub::start(options).await.unwrap(), tempfile::tempdir().unwrap());
        let repo = github.create("acme/llvm-project", &[miniature::files(), plan.base].concat());
        let database_url = match plan.database_url {
            Some(url) => url,
            None => new_database().await,
        };
        let mut environment = github.environment();
        environment.extend([
            ("DATABASE_URL", database_url.clone()),
            ("CMEDIC_DATA_DIR", folder.path().join("data").display().to_string()),
            ("CMEDIC_PUBLIC_URL", "https://cmedic.example".to_owned()),
            // Everything, so that `end` would find a secret that any library logs.
            ("CMEDIC_LOG", "trace,sqlx=info,graphile_worker=info,mio=info".to_owned()),
        ]);
        environment.extend(plan.settings.iter().map(|(name, value)| (*name, value.to_string())));
        let server = launch(&folder, "serve", &environment).await;
        github.state().webhook_url = format!("{}/webhook", server.url);
        let world = Self { server, github, repo, folder, environment, database_url, _seat: seat };
        if !plan.settings.contains(&("CMEDIC_JOBS", "0")) {
            world.until("the first upkeep", async || world.count("select count(*) from watermarks").await == 2).await;
            world.settle().await;
        }
        world
    }

    pub async fn restart(&mut self) {
        self.server = launch(&self.folder, "serve", &self.environment).await;
        self.github.state().webhook_url = format!("{}/webhook", self.server.url);
    }

    /// A worker as on another machine: it shares only the database.
    pub async fn worker(&self, jobs: usize) -> Process {
        let disk = tempfile::tempdir_in(self.folder.path()).unwrap().keep().display().to_string();
        let mut environment = self.environment.clone();
        environment.retain(|(name, _)| *name != "CMEDIC_WEBHOOK_SECRET");
        environment.extend([("CMEDIC_DATA_DIR", disk), ("CMEDIC_JOBS", jobs.to_string())]);
        launch(&self.folder, "worker", &environment).await
    }

    /// Runs a command with the server's settings and these, and gives its exit status and all that it printed.
    pub async fn run(&self, arguments: &[&str], settings: &[(&str, &str)]) -> (i32, String) {
        let mut command = tokio::process::Command::new(BINARY);
        command.args(arguments).env_clear().envs(self.environment.clone()).envs(settings.iter().copied());
        let output = command.output().await.unwrap();
        (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    }

    /// Lets the jobs that wait to be tried again go now.
    pub async fn hurry(&self) {
        self.rows::<()>("update graphile_worker._private_jobs set run_at = now() where run_at > now()").await;
    }

    /// Whether the App has made a request with this in its method and path.
    pub fn was_asked(&self, part: &str) -> bool {
        self.github.state().requests.iter().any(|request| request.contains(part))
    }

    pub fn clone_of(&self, repo: &Repo) -> PathBuf {
        self.folder.path().join(format!("data/clones/{}.git", repo.id))
    }

    pub async fn rows<T>(&self, sql: &'static str) -> Vec<T>
    where
        T: for<'r> sqlx::FromRow<'r, sqlx::postgres::PgRow> + Send + Unpin,
    {
        let mut connection = PgConnection::connect(&self.database_url).await.unwrap();
        sqlx::query_as(sql).fetch_all(&mut connection).await.unwrap()
    }

    pub async fn count(&self, sql: &'static str) -> i64 {
        self.rows::<(i64,)>(sql).await[0].0
    }

    pub async fn get(&self, path: &str) -> (u16, String) {
        let answer = client().get(format!("{}{path}", self.server.url)).send().await.unwrap();
        (answer.status().as_u16(), answer.text().await.unwrap())
    }

    pub async fn until(&self, what: &str, mut holds: impl AsyncFnMut() -> bool) {
        assert!(
            eventually(PATIENCE, async || holds().await.then_some(())).await.is_some(),
            "waited in vain for {what}"
        );
    }

    /// Waits until every event has been delivered and every job done.
    pub async fn settle(&self) {
        let mut connection = PgConnection::connect(&self.database_url).await.unwrap();
        let settled = async || {
            let before = self.github.is_quiet().then(|| self.github.state().deliveries.len());
            // The queue's pauses after a failure are its own affair. Those for a rate limit are kept.
            // A job that is superseded while it runs loses its key, and is never tried again.
            let sql = "with hurried as (
                    update graphile_worker._private_jobs set run_at = now()
                    where run_at > now() and last_error is not null and locked_at is null
                ) select attempts, case when key is not null then last_error end from graphile_worker.jobs
                where key is not null or locked_at is not null";
            let jobs: Vec<(i16, Option<String>)> = sqlx::query_as(sql).fetch_all(&mut connection).await.unwrap();
            assert!(
                jobs.iter().all(|(attempts, error)| *attempts < 8 || error.is_none()),
                "a job keeps failing: {jobs:?}"
            );
            jobs.is_empty() && self.github.is_quiet() && before == Some(self.github.state().deliveries.len())
        };
        self.until("the queue to drain", settled).await;
    }

    /// Opens a pull request, and waits for all that follows.
    pub async fn open(&self, edits: &[Edit]) -> Pull {
        let pull = self.repo.open("A change", edits).await;
        self.settle().await;
        pull
    }

    /// Comments, waits for all that follows, and gives the last thing that the App has said.
    pub async fn command(&self, pull: &Pull, who: &str, text: &str) -> String {
        pull.comment(who, text).await;
        self.settle().await;
        pull.said().pop().unwrap_or_default()
    }

    pub fn logs(&self) -> String {
        let files = std::fs::read_dir(self.folder.path()).unwrap().map(|entry| entry.unwrap().path());
        files.filter(|path| path.is_file()).map(|path| std::fs::read_to_string(path).unwrap()).collect()
    }

    /// What must hold at the end of every story.
    pub async fn end(self) {
        self.settle().await;
        assert_eq!(self.github.unmet_faults(), [""; 0]);
        let state = self.github.state();
        assert_eq!(state.violations, [""; 0]);
        let mut written = self.logs();
        for repository in state.repositories.values() {
            assert!(repository.checks.iter().all(|check| check.conclusion.is_some()), "a check run is left spinning");
            let mut runs: Vec<_> = repository.checks.iter().map(|check| check.external_id.as_str()).collect();
            assert_distinct(&mut runs);
            written.extend(repository.checks.iter().map(|check| check.summary.as_str()));
            for issue in &repository.issues {
                let comments = issue.comments.iter().filter(|it| it.author == github_stand_in::BOT).map(|it| &it.body);
                let bodies: Vec<_> =
                    comments.chain(issue.pull.iter().flat_map(|it| &it.threads).map(|it| &it.body)).collect();
                assert_distinct(&mut bodies.iter().map(|body| body.lines().next().unwrap()).collect::<Vec<_>>());
                written.extend(bodies.into_iter().map(String::as_str));
            }
        }
        let files = walkdir::WalkDir::new(self.folder.path()).into_iter().flatten();
        for file in files.filter(|file| ["config", "FETCH_HEAD"].iter().any(|name| file.file_name() == *name)) {
            written += &std::fs::read_to_string(file.path()).unwrap();
        }
        let key = std::fs::read_to_string(self.github.key_file()).unwrap();
        for secret in [
            "ghs_",
            "ghu_",
            "eyJ",
            github_stand_in::CLIENT_SECRET,
            github_stand_in::WEBHOOK_SECRET,
            key.lines().nth(2).unwrap(),
        ] {
            assert!(!written.contains(secret), "{secret} was written down");
        }
    }
}

impl Drop for World {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let logs = self.logs();
            let ours = logs.lines().filter(|line| {
                line.contains("\"cmedic::") || !line.contains("\"TRACE\"") && !line.contains("\"DEBUG\"")
            });
            ours.for_each(|line| eprintln!("{line}"));
        }
    }
}

fn assert_distinct(names: &mut [&str]) {
    names.sort_unstable();
    assert!(names.windows(2).all(|pair| pair[0] != pair[1]), "something was posted twice: {names:?}");
}

async fn launch(folder: &tempfile::TempDir, command: &str, environment: &[(&str, String)]) -> Process {
    let log = tempfile::NamedTempFile::new_in(folder.path()).unwrap().keep().unwrap().1;
    Process::start(Path::new(BINARY), &[command], environment, log).await.unwrap()
}

pub fn client() -> reqwest::Client {
    reqwest::Client::builder()
        .user_agent("a browser")
        .no_proxy()
        .redirect(reqwest::redirect::Policy::none())
        .build()
        .unwrap()
}

#[track_caller]
pub fn conclusion(pull: &Pull) -> String {
    pull.check().expect("a complete check run on the head").conclusion.unwrap()
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in:\n{text}");
}

/// That `fault` has had its review: one check run, one review with one thread, and one summary.
#[track_caller]
pub fn assert_reviewed_once(pull: &Pull) {
    let (checks, state) = (pull.repo.checks(&pull.head()), pull.state());
    assert_eq!((checks.len(), state.reviews.len(), state.threads.len(), pull.said().len()), (1, 1, 1, 1));
    assert_eq!((checks[0].conclusion.as_deref(), checks[0].annotations.len()), (Some("failure"), 1));
    assert_has(&pull.said()[0], "unknown-target");
}

/// The name of the first finding, as a person would copy it from the summary.
pub fn first_finding(pull: &Pull) -> String {
    pull.said()[0].split_once("` · `").unwrap().1[..8].to_owned()
}
