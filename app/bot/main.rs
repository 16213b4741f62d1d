//! The `cmedic` program.

fn main() {}
