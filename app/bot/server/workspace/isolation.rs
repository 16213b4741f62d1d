//! Runs each fetch and analysis in a child process.
//!
//! A repository is hostile input. Only a process can be stopped when it runs too long, can crash or run out of
//! memory without harm to other jobs, and gives all its memory back. A child inherits none of our secrets, and
//! serves one clone only. It is kept for the next task, since it remembers the base.

use std::io::Write;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use cmedic_analysis::Analyzer;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStdin, ChildStdout, Command};

use super::reader::Reader;
use super::tasks::Any;

/// What a fetch needs of the environment, to find its certificates.
const INHERITED: [&str; 2] = ["SSL_CERT_FILE", "SSL_CERT_DIR"];
/// A child that holds more than this after a task is replaced, so memory cannot creep. Its successor starts cold.
const RETIRE_ABOVE_MB: u64 = 1_200;
/// The exit status of a child that passed its limit.
const OUT_OF_MEMORY: i32 = 3;

#[derive(Debug, Serialize, Deserialize, thiserror::Error)]
pub enum Failure {
    /// It would fail the same way again. The message is for the repository's maintainers.
    #[error("{0}")]
    Lasting(String),
    /// Another try may work. The message may name our paths, so it is for the log only.
    #[error("{0}")]
    Passing(String),
    /// The clone cannot be read.
    #[error("{0}")]
    Damaged(String),
}

#[derive(Clone, clap::Args)]
pub struct Confinement {
    pub clone: PathBuf,
    pub cache_bytes: u64,
    pub memory_mb: u64,
    pub cache: Option<PathBuf>,
}

pub struct Child {
    process: tokio::process::Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    memory_mb: u64,
    /// After its latest task.
    pub resident_mb: u64,
}

impl Child {
    pub fn start(within: &Confinement) -> std::io::Result<Self> {
        // On Linux this names our own code even after an upgrade has replaced the file.
        let program = if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { std::env::current_exe()? };
        let mut command = Command::new::<PathBuf>(program);
        command.arg0("cmedic").args(["isolated", "--"]).arg(&within.clone);
        command.args([within.cache_bytes.to_string(), within.memory_mb.to_string()]).args(&within.cache);
        command.env_clear().envs(INHERITED.iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        // In a group of its own, it is not hit by the Ctrl-C that asks the worker to finish its jobs.
        let mut process = command.process_group(0).kill_on_drop(true).spawn()?;
        let (input, output) = process.stdin.take().zip(process.stdout.take()).expect("both are piped");
        Ok(Self { process, input, output: BufReader::new(output), memory_mb: within.memory_mb, resident_mb: 0 })
    }

    pub fn is_alive(&mut self) -> bool {
        matches!(self.process.try_wait(), Ok(None))
    }

    /// Gives the child back too, if it is fit for another task.
    pub async fn ask<T: DeserializeOwned>(mut self, task: &Any, limit: Duration) -> Result<(T, Option<Self>), Failure> {
        let (step, mut line) = (task.name(), String::new());
        let exchange = async {
            self.input.write_all((serde_json::to_string(task)? + "\n").as_bytes()).await?;
            self.output.read_line(&mut line).await
        };
        if tokio::time::timeout(limit, exchange).await.is_err() {
            let why = format!("the {step} took more than this server's limit of {} s", limit.as_secs());
            return Err(if let Any::Fetch(_) = task { Failure::Passing(why) } else { Failure::Lasting(why) });
        }
        let error = match serde_json::from_str::<(Result<T, Failure>, u64)>(&line) {
            Ok((result, resident_mb)) => {
                return Ok((result?, (resident_mb < RETIRE_ABOVE_MB).then_some(Self { resident_mb, ..self })));
            }
            Err(error) => error,
        };
        drop(self.input);
        let end = self.process.wait_with_output().await.map_err(|error| Failure::Passing(error.to_string()))?;
        let last_words = String::from_utf8_lossy(&end.stderr);
        Err(match end.status.code() == Some(OUT_OF_MEMORY) {
            true => {
                Failure::Lasting(format!("the {step} needs more than this server's limit of {} MB", self.memory_mb))
            }
            false => Failure::Passing(format!("the {step} ended with {} ({error}): {last_words}", end.status)),
        })
    }
}

impl Confinement {
    /// The child's side: a task on each line of standard input, and its result on a line of standard output.
    pub fn serve(self) -> anyhow::Result<()> {
        // A limit set in the kernel would count stacks and arenas that are reserved and never touched.
        std::thread::spawn(move || {
            while resident_mb() <= self.memory_mb {
                std::thread::sleep(Duration::from_millis(50));
            }
            std::process::exit(OUT_OF_MEMORY);
        });
        // Webhooks must be answered in time, however busy the analyses keep the machine.
        let _ = rustix::process::nice(5);
        let (sender, lines) = std::sync::mpsc::channel();
        std::thread::spawn(move || {
            std::io::stdin().lines().map_while(Result::ok).for_each(|line| _ = sender.send(line));
            // The pipe closes when the worker dies, however it dies.
            std::process::exit(0);
        });
        let analyzer = Analyzer::with_cache_size(self.cache.as_deref(), self.cache_bytes);
        let mut reader = Reader::new(self.clone, analyzer);
        lines.into_iter().try_for_each(|line| answer(&line, &mut reader))
    }
}

fn resident_mb() -> u64 {
    memory_stats::memory_stats().map_or(0, |usage| usage.physical_mem as u64 / 1_000_000)
}

fn answer(line: &str, reader: &mut Reader) -> anyhow::Result<()> {
    let result = serde_json::from_str::<Any>(line)?.perform(reader);
    reader.rest();
    Ok(std::io::stdout().write_all((serde_json::to_string(&(result, resident_mb()))? + "\n").as_bytes())?)
}
