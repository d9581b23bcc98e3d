//! `replicast schema`.

use crate::{Result, Status, terminal};

/// Print the JSON Schema of a scenario, so that an editor can complete and check it
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Example:
  replicast schema > replicast.schema.json

Then start a scenario with this line:
  # yaml-language-server: $schema=replicast.schema.json")]
pub(super) struct Args {}

impl Args {
    pub(super) fn run(self) -> Result<Status> {
        terminal::print(terminal::json_text(&replicast_input::schema()))?;
        Ok(Status::Fine)
    }
}
