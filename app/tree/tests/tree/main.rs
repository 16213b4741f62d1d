//! Trees, against real git and a real disk.
#![cfg(test)]

mod cache;
mod comparing;
mod git;
mod reading;
