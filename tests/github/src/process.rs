//! A real `cmedic serve` or `cmedic worker`, run as a child.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

use anyhow::Context;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::Value;

use crate::eventually;

pub struct Process {
    child: Child,
    log: PathBuf,
    /// Where it listens, as in `http://127.0.0.1:3000`.
    pub url: String,
}

impl Process {
    /// Starts it with no settings but those given, and waits until it listens.
    pub async fn start(
        binary: &Path,
        arguments: &[&str],
        environment: &[(&str, String)],
        log: PathBuf,
    ) -> anyhow::Result<Self> {
        let mut command = Command::new(binary);
        command.args(arguments).env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command.env("CMEDIC_LISTEN", "127.0.0.1:0").envs(environment.iter().map(|(name, value)| (name, value)));
        let child = command.stdin(Stdio::null()).stderr(File::create(&log)?).spawn();
        let child = child.with_context(|| format!("cannot start {}", binary.display()))?;
        let mut process = Self { child, log, url: String::new() };
        let address = eventually(Duration::from_secs(120), async || match process.child.try_wait() {
            Ok(None) => process.logged("address").map(Some),
            _ => Some(None),
        });
        let address = address.await.flatten().with_context(|| format!("cmedic did not start:\n{}", process.log()))?;
        process.url = format!("http://{address}");
        Ok(process)
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(&self.log).unwrap_or_default()
    }

    /// The first value that the log gives to this field.
    pub fn logged(&self, field: &str) -> Option<String> {
        let value = |line: &str| Some(serde_json::from_str::<Value>(line).ok()?[field].as_str()?.to_owned());
        self.log().lines().find_map(value)
    }

    /// Its child processes, which are its analysts.
    pub fn children(&self) -> Vec<u32> {
        let processes = std::fs::read_dir("/proc").into_iter().flatten().flatten();
        let ids = processes.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        ids.filter(|id| Self::status(*id, "PPid") == Some(self.id().into())).collect()
    }

    /// A number from the kernel's status page of a process, such as `VmHWM`, its peak memory in KiB.
    pub fn status(id: u32, field: &str) -> Option<u64> {
        let status = std::fs::read_to_string(format!("/proc/{id}/status")).ok()?;
        let line = status.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':'))?;
        line.split_whitespace().next()?.parse().ok()
    }

    /// `kill -9`.
    pub fn kill(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).expect("the child can be killed");
    }

    /// Asks it to stop, without waiting.
    pub fn terminate(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            let _ = kill(Pid::from_raw(self.id().cast_signed()), Signal::SIGTERM);
        }
    }

    pub async fn stop(&mut self) -> Option<ExitStatus> {
        self.terminate();
        eventually(Duration::from_secs(60), async || self.child.try_wait().ok()?).await
    }
}

impl Drop for Process {
    /// A polite stop comes first, since only then does the server stop its private PostgreSQL.
    fn drop(&mut self) {
        self.terminate();
        for _ in 0..500 {
            if !matches!(self.child.try_wait(), Ok(None)) {
                return;
            }
            std::thread::sleep(Duration::from_millis(20));
        }
        self.kill();
    }
}
