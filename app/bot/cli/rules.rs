//! `cmedic rules`.

use anyhow::Result;
use cmedic_analysis::rules;

use super::{Status, print};

#[derive(clap::Args)]
pub struct Args {
    /// The rule to explain
    id: Option<String>,
}

pub fn run(args: &Args) -> Result<Status> {
    match args.id.as_deref().map(rules::find).transpose()? {
        Some(rule) => print(|out| out.write_all(rule.page().as_bytes()))?,
        None => print(|out| {
            rules::ALL.iter().try_for_each(|rule| writeln!(out, "{:<23}{:<9}{}", rule.id, rule.severity, rule.summary))
        })?,
    }
    Ok(Status::Success)
}
