//! A private PostgreSQL, run from the system's binaries for a server that was given no database.
//!
//! It listens on no port, only on a socket in a directory that other users cannot enter.

use std::fs::{self, File, Permissions};
use std::os::fd::AsRawFd;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use nix::unistd::{Uid, User};
use sqlx::postgres::PgConnectOptions;

const ROLE: &str = "cmedic";
const PORT: u16 = 5432;
const NOT_INSTALLED: &str = "PostgreSQL's server is not installed. Install it (`apt install postgresql`, \
    `dnf install postgresql-server` or `brew install postgresql`), or set DATABASE_URL";

pub struct PrivatePostgres {
    binaries: PathBuf,
    directory: PathBuf,
    /// The directory, open. It is locked too, so two servers never share one PostgreSQL.
    handle: File,
    /// PostgreSQL refuses to run as root.
    user: Option<User>,
    /// Whether we hold the lock, and so start and stop it.
    is_ours: bool,
}

impl PrivatePostgres {
    pub fn own(directory: &Path) -> Result<Self> {
        let postgres = Self::share(directory)?;
        ensure!(postgres.is_ours, "another server is using {}", directory.display());
        Ok(postgres)
    }

    /// Starts it, unless another process has.
    pub fn share(directory: &Path) -> Result<Self> {
        let binaries = binaries(directory).context(NOT_INSTALLED)?;
        fs::create_dir_all(directory)?;
        fs::set_permissions(directory, Permissions::from_mode(0o700))?;
        let handle = File::open(directory)?;
        if handle.try_lock().is_err() {
            return Ok(Self { binaries, directory: directory.to_owned(), handle, user: None, is_ours: false });
        }
        let user = match Uid::effective().is_root() {
            true => Some(User::from_name("postgres")?.or(User::from_name("nobody")?).context("no user `postgres`")?),
            false => None,
        };
        if let Some(user) = &user {
            std::os::unix::fs::chown(directory, Some(user.uid.as_raw()), Some(user.gid.as_raw()))?;
        }
        let postgres = Self { binaries, directory: directory.to_owned(), handle, user, is_ours: true };

        if !directory.join("data").exists() {
            // Made under another name, so that a start which is killed leaves no half of a database.
            let _ = fs::remove_dir_all(directory.join("new"));
            postgres.run("initdb", &["-D{}/new", "-U", ROLE, "--auth=trust", "--encoding=UTF8", "--locale=C"])?;
            fs::rename(directory.join("new"), directory.join("data"))?;
        }
        // A server that was killed has left its PostgreSQL running. After a reboot, its pid is some other process's.
        if UnixStream::connect(format!("{}/.s.PGSQL.{PORT}", postgres.path_through(&postgres.handle))).is_ok() {
            postgres.stop();
        }
        let options = format!("-c listen_addresses= -p {PORT} -k '{{}}'");
        postgres.run("pg_ctl", &["start", "--wait", "-D{}/data", "-l{}/log", "-o", &options]).with_context(|| {
            let log = fs::read_to_string(directory.join("log")).unwrap_or_default();
            format!("PostgreSQL did not start. Its last words: {}", log.lines().last().unwrap_or("none"))
        })?;
        tracing::info!(directory = %directory.display(), "started a private PostgreSQL");
        Ok(postgres)
    }

    pub fn options(&self) -> PgConnectOptions {
        let socket = self.path_through(&self.handle);
        PgConnectOptions::new_without_pgpass().socket(socket).port(PORT).username(ROLE).database("postgres")
    }

    /// On Linux, a path to the directory by way of an open handle. It is short enough for a socket, and it works for
    /// a user who may not enter the directories above, as `postgres` may not enter root's home.
    fn path_through(&self, handle: &File) -> String {
        match cfg!(target_os = "linux") {
            true => format!("/proc/self/fd/{}", handle.as_raw_fd()),
            false => self.directory.display().to_string(),
        }
    }

    /// Runs one of PostgreSQL's programs. `{}` in an argument stands for the directory.
    fn run(&self, program: &str, arguments: &[&str]) -> Result<()> {
        let inherited = File::open(&self.directory)?;
        fcntl(&inherited, FcntlArg::F_SETFD(FdFlag::empty()))?;
        let mut command = Command::new(self.binaries.join(program));
        command.args(arguments.iter().map(|argument| argument.replace("{}", &self.path_through(&inherited))));
        command.env_clear().current_dir("/").stdin(Stdio::null());
        if let Some(user) = &self.user {
            command.uid(user.uid.as_raw()).gid(user.gid.as_raw());
        }
        let output = command.output().with_context(|| format!("cannot run {program}"))?;
        ensure!(output.status.success(), "{program} failed: {}", String::from_utf8_lossy(&output.stderr).trim());
        Ok(())
    }

    fn stop(&self) {
        // It fails if nothing is running, which is as good.
        let _ = self.run("pg_ctl", &["stop", "--wait", "--mode=fast", "-D{}/data"]);
    }
}

impl Drop for PrivatePostgres {
    fn drop(&mut self) {
        if self.is_ours {
            self.stop();
        }
    }
}

/// The directory with PostgreSQL's programs. Debian keeps each version's off the PATH, and data needs its own version.
fn binaries(directory: &Path) -> Option<PathBuf> {
    let debian = |version: &str| Path::new("/usr/lib/postgresql").join(version.trim()).join("bin");
    let made_with = fs::read_to_string(directory.join("data/PG_VERSION")).map(|version| debian(&version));
    let path = std::env::var_os("PATH").unwrap_or_default();
    let newest_first = (13..40).rev().map(|version| debian(&version.to_string()));
    let mut candidates = made_with.into_iter().chain(std::env::split_paths(&path)).chain(newest_first);
    candidates.find(|directory| ["initdb", "pg_ctl"].iter().all(|program| directory.join(program).is_file()))
}
