//! `replicast manual`, which prints docs/commands.md.

use clap::{Arg, Command, CommandFactory};
use replicast_report::{Doc, Table, Text};

use crate::{Result, Status, terminal};

/// Print the reference of every command as Markdown
#[derive(Debug, clap::Args)]
#[command(hide = true)]
pub(super) struct Args;

impl Args {
    pub(super) fn run(self) -> Result<Status> {
        let mut cli = super::Cli::command().disable_help_subcommand(true);
        cli.build();
        let commands = || cli.get_subcommands().filter(|command| !command.is_hide_set());
        let mut index = Table::new(["command", "does"]);
        for command in commands() {
            index.row([Text::new().code(command.get_name()), prose(command.get_about())]);
        }
        let mut doc = Doc::new();
        doc.paragraph(Text::prose("This is what `--help` says. `replicast manual > docs/commands.md` writes it."));
        doc.table(index).paragraph(super::EXIT_STATUS);
        commands().for_each(|command| describe(command, &mut doc));
        terminal::print(format!("# Commands\n\n{}", doc.to_markdown()))?;
        Ok(Status::Fine)
    }
}

fn describe(command: &Command, doc: &mut Doc) {
    let mut options = Table::new(["option", "meaning"]);
    for arg in command.get_arguments().filter(|arg| !arg.is_hide_set() && arg.get_id() != "help") {
        options.row([Text::new().code(spelling(arg)), meaning(arg)]);
    }
    doc.title(command.get_name()).paragraph(prose(command.get_long_about().or(command.get_about())));
    doc.code("text", command.clone().render_usage().to_string()).table(options);
    if let Some(examples) = command.get_after_help() {
        doc.code("text", examples.to_string());
    }
}

fn spelling(arg: &Arg) -> String {
    arg.get_short().map(|short| format!("-{short}, ")).unwrap_or_default() + &arg.to_string()
}

fn meaning(arg: &Arg) -> Text {
    let mut text = prose(arg.get_help());
    if arg.get_action().takes_values() {
        let values: Vec<_> = arg.get_possible_values().iter().map(|value| value.get_name().to_owned()).collect();
        let defaults = arg.get_default_values().iter().map(|value| value.to_string_lossy().into_owned()).collect();
        for (label, values) in [("one of", values), ("default", defaults)].into_iter().filter(|(_, v)| !v.is_empty()) {
            text = text.plain(format!(" ({label}: {})", values.join(", ")));
        }
    }
    text
}

fn prose(help: Option<&clap::builder::StyledStr>) -> Text {
    Text::prose(help.map(ToString::to_string).unwrap_or_default().replace("\n\n", " "))
}
