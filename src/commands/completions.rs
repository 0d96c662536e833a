//! `ripple completions`

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use super::{Cli, Verdict, answer_exactly};

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  source <(ripple completions bash)
  ripple completions fish > ~/.config/fish/completions/ripple.fish")]
pub(super) struct Args {
    /// The shell that will read it
    shell: Shell,
}

pub(super) fn run(args: &Args) -> Result<Verdict> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "ripple", &mut script);
    answer_exactly(&String::from_utf8(script)?)
}
