//! The `cmedic` program: the command line and, with the `server` feature, the GitHub App.

mod cli;
#[cfg(feature = "server")]
mod server;

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    cli::main()
}
