//! The `cmedic` program: the command line and, with the `server` feature, the GitHub App.

mod cli;
#[cfg(feature = "server")]
mod server;

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    // An object is hashed when it is fetched, and zlib's checksum notices later damage. Hashing it again on every read
    // would be a twentieth of a whole check.
    // SAFETY: no other thread exists yet, so none is reading the flag.
    #[expect(unsafe_code)]
    unsafe {
        git2::opts::strict_hash_verification(false);
    }
    cli::main()
}
