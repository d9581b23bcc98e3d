//! `replicast manual`, which prints docs/commands.md.

use clap::{Arg, Command, CommandFactory};
use replicast_report::human::list;
use replicast_report::{Doc, Table, Text};

use crate::{Result, Status, terminal};

/// An option that so many commands have is described once.
const SHARED_BY: usize = 3;

/// An option's spelling and meaning.
type Row = (String, Text);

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
        let shared = |row: &Row| {
            row.0.starts_with('-') && commands().filter(|command| rows(command).contains(row)).count() >= SHARED_BY
        };
        let mut common: Vec<Row> = Vec::new();
        for row in commands().flat_map(rows).filter(shared) {
            if !common.contains(&row) {
                common.push(row);
            }
        }
        let mut doc = Doc::new();
        doc.paragraph(Text::prose("This is what `--help` says. `replicast manual > docs/commands.md` writes it."));
        doc.table(index).paragraph(super::EXIT_STATUS).title("Common options").table(table(&common));
        commands().for_each(|command| describe(command, &common, &mut doc));
        terminal::print(format!("# Commands\n\n{}", doc.to_markdown()))?;
        Ok(Status::Fine)
    }
}

fn describe(command: &Command, common: &[Row], doc: &mut Doc) {
    doc.title(command.get_name());
    let about = command.get_long_about().or(command.get_about()).map(ToString::to_string).unwrap_or_default();
    for paragraph in about.split("\n\n") {
        doc.paragraph(Text::prose(paragraph.trim_end_matches('.')).plain("."));
    }
    let (shared, own): (Vec<_>, Vec<_>) = rows(command).into_iter().partition(|row| common.contains(row));
    doc.code("text", command.clone().render_usage().to_string()).table(table(&own));
    let flags = shared.iter().filter_map(|(spelling, _)| spelling.split(' ').find(|word| word.starts_with("--")));
    let flags = list(flags.map(|flag| format!("`{flag}`")), usize::MAX);
    if !flags.is_empty() {
        doc.paragraph(Text::prose(format!("Common options: {flags}.")));
    }
    if let Some(examples) = command.get_after_help() {
        doc.code("text", examples.to_string());
    }
}

fn rows(command: &Command) -> Vec<Row> {
    let shown = command.get_arguments().filter(|arg| !arg.is_hide_set() && arg.get_id() != "help");
    shown.map(|arg| (spelling(arg), meaning(arg))).collect()
}

fn table(rows: &[Row]) -> Table {
    let mut table = Table::new(["option", "meaning"]);
    for (spelling, meaning) in rows {
        table.row([Text::new().code(spelling), meaning.clone()]);
    }
    table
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
