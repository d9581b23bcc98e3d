//! `replicast completions`.

use clap::CommandFactory;
use clap_complete::Shell;

use crate::{Result, Status, terminal};

/// Print a completion script for a shell
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  replicast completions bash > ~/.local/share/bash-completion/completions/replicast
  replicast completions fish > ~/.config/fish/completions/replicast.fish")]
pub(super) struct Args {
    /// The shell
    shell: Shell,
}

impl Args {
    pub(super) fn run(self) -> Result<Status> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut super::Cli::command(), "replicast", &mut script);
        terminal::print(script)?;
        Ok(Status::Fine)
    }
}
