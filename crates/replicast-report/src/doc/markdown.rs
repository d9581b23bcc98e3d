//! Documents as GitHub-flavoured Markdown.

use super::text::Style;
use super::{Block, Doc, Table, Text, Tone};

impl Doc {
    /// Markdown that fits a pull-request comment.
    pub fn to_markdown(&self) -> String {
        self.0.iter().filter_map(block).map(|block| block + "\n").collect::<Vec<_>>().join("\n")
    }
}

fn block(block: &Block) -> Option<String> {
    Some(match block {
        Block::Title(text) => format!("## {}", inline(text)),
        Block::Heading(text) => format!("### {}", inline(text)),
        Block::Verdict(_, text) => format!("> {}", line(text)),
        Block::Paragraph(text) => line(text),
        Block::List(items) => items.iter().map(|item| format!("- {}", line(item))).collect::<Vec<_>>().join("\n"),
        Block::Table(table) => format!("{}\n\n{}", pipe_table(table), line(&table.footer)).trim_end().to_owned(),
        Block::Code { language, text } => fenced(language, text),
        Block::Item(_, headline, body) => {
            let indented = |line: &str| if line.is_empty() { "\n".to_owned() } else { format!("  {line}\n") };
            let body: String = body.to_markdown().lines().map(indented).collect();
            format!("- {}\n\n{body}", line(&headline.restyled(Style::Strong))).trim_end().to_owned()
        }
        Block::Details(summary, body) => {
            let summary = super::escape_html(summary);
            format!("<details><summary>{summary}</summary>\n\n{}\n</details>", body.to_markdown())
        }
        Block::Sparklines(chart) => fenced("text", &chart.lines(80).join("\n")),
        Block::Chart(_) => return None,
    })
}

fn pipe_table(table: &Table) -> String {
    // A pipe ends a cell even inside code.
    let cell = |text: &Text| inline(text).replace('|', "\\|");
    let row = |cells: &Vec<Text>| format!("| {} |", cells.iter().map(cell).collect::<Vec<_>>().join(" | "));
    let rule: String = table.figures().iter().map(|figure| if *figure { " ---: |" } else { " --- |" }).collect();
    [row(&table.header), format!("|{rule}")]
        .into_iter()
        .chain(table.rows.iter().map(row))
        .collect::<Vec<_>>()
        .join("\n")
}

/// More backticks than any run of them in the text.
fn backticks(text: &str, least: usize) -> String {
    "`".repeat(text.split(|c| c != '`').map(|run| run.len() + 1).fold(least, usize::max))
}

fn fenced(language: &str, text: &str) -> String {
    let fence = backticks(text, 3);
    format!("{fence}{language}\n{text}\n{fence}")
}

/// Text at the start of a line, where it must not open a list, a rule or a quote.
fn line(text: &Text) -> String {
    let mut line = inline(text).trim_start().to_owned();
    let digits = line.len() - line.trim_start_matches(|c: char| c.is_ascii_digit()).len();
    let rest = &line[digits..];
    if digits == 0 && rest.starts_with(['-', '+', '='])
        || digits > 0 && (rest.starts_with(". ") || rest.starts_with(") "))
    {
        line.insert(digits, '\\');
    }
    line
}

fn inline(text: &Text) -> String {
    let span = |(style, text): &(Style, String)| match style {
        Style::Code => {
            let (ticks, pad) = (backticks(text, 1), if text.contains('`') { " " } else { "" });
            format!("{ticks}{pad}{text}{pad}{ticks}")
        }
        // Emphasis does not open or close next to a space.
        Style::Strong | Style::Toned(Tone::Bad) if !text.trim().is_empty() => {
            let (before, after) = (&text[..text.len() - text.trim_start().len()], &text[text.trim_end().len()..]);
            format!("{before}**{}**{after}", escape(text.trim()))
        }
        _ => escape(text),
    };
    text.0.iter().map(span).collect()
}

fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        let (before, after) = (text[..at].chars().next_back(), text[at + c.len_utf8()..].chars().next());
        let in_word = before.is_some_and(char::is_alphanumeric) && after.is_some_and(char::is_alphanumeric);
        match c {
            '<' if after != Some(' ') => escaped += "&lt;",
            '>' if before != Some(' ') => escaped += "&gt;",
            '&' if after != Some(' ') => escaped += "&amp;",
            '_' if in_word => escaped.push(c),
            '\\' | '`' | '*' | '_' | '[' | ']' | '~' | '#' | '$' => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
    }
    escaped
}
