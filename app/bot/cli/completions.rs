//! `cmedic completions`.

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;
use cmedic_analysis::rules;

use super::{Cli, Status, print};

const EXAMPLES: &str = "\
Examples:
  cmedic completions bash > ~/.local/share/bash-completion/completions/cmedic
  cmedic completions fish > ~/.config/fish/completions/cmedic.fish";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    shell: Shell,
}

pub fn run(args: &Args) -> Result<Status> {
    // The commands check a rule's id themselves, to suggest a spelling, so only here does clap learn of them.
    let offer_rules = |argument: clap::Arg| match argument.get_value_names().is_some_and(|names| names == ["ID"]) {
        true => argument.value_parser(Vec::from_iter(rules::ALL.iter().map(|rule| rule.id))),
        false => argument,
    };
    let mut command = Cli::command().mut_subcommands(|command| command.mut_args(offer_rules));
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "cmedic", &mut script);
    print(|out| out.write_all(&script))?;
    Ok(Status::Success)
}
