//! The `cmedic` program: the command line and, with the `server` feature, the GitHub App.

mod cache;
mod cli;
#[cfg(feature = "server")]
mod server;

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    // Memory that one stage frees is wanted by the next, so it is not given back to the system at once.
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, 10_000);
    cli::main()
}
