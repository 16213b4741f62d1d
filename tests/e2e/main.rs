//! The service from end to end: the real binary, real PostgreSQL and real git, against a stand-in for GitHub.
//!
//! Each test is a story. It ends with [`world::World::end`], which fails it if a job is left over, anything was posted
//! twice, a request departs from GitHub's OpenAPI description, or a secret was written down.
#![cfg(test)]

mod branches;
mod commands;
mod dashboard;
mod doctor;
mod faults;
mod forks;
mod graphql;
mod installations;
mod limits;
mod miniature;
mod modes;
mod reviews;
mod setup;
mod submodules;
mod webhooks;
mod workflows;
mod world;
