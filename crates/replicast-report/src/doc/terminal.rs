//! Documents as terminal text.

use anstyle::AnsiColor;
use unicode_width::UnicodeWidthStr;

use super::text::Style;
use super::{Block, Doc, Table, Text, Tone};

/// Longer lines of prose are hard to read, however wide the terminal.
const PROSE_WIDTH: usize = 100;
/// A table that would need narrower columns is shown as records.
const NARROWEST_COLUMN: usize = 14;
const GAP: &str = "  ";

impl Doc {
    /// Text for a terminal of this width, with ANSI colours if asked.
    pub fn to_terminal(&self, width: usize, colour: bool) -> String {
        let mut screen = Screen { text: String::new(), width: width.max(20), colour };
        screen.blocks(self, 0);
        screen.text
    }
}

struct Screen {
    text: String,
    width: usize,
    colour: bool,
}

/// One line of wrapped text.
#[derive(Clone, Default)]
struct Line {
    text: String,
    width: usize,
}

impl Screen {
    fn blocks(&mut self, doc: &Doc, indent: usize) {
        let mut previous: Option<&Block> = None;
        for block in doc.0.iter().filter(|block| !matches!(block, Block::Chart(_))) {
            let close = match (previous, block) {
                (None | Some(Block::Heading(_)), _) | (Some(Block::Title(_)), Block::Verdict(..)) => true,
                (Some(Block::Paragraph(_)), Block::List(_) | Block::Code { .. }) => true,
                (Some(Block::Item(..)), Block::Item(..)) => true,
                _ => indent > 0,
            };
            if !close {
                self.text.push('\n');
            }
            self.block(block, indent);
            previous = Some(block);
        }
    }

    fn block(&mut self, block: &Block, indent: usize) {
        match block {
            Block::Title(text) | Block::Heading(text) => self.prose(&text.restyled(Style::Strong), indent, ""),
            Block::Verdict(tone, text) => self.prose(&text.restyled(Style::Toned(*tone)), indent, ""),
            Block::Paragraph(text) => self.prose(text, indent, ""),
            Block::List(items) => items.iter().for_each(|item| self.prose(item, indent, "- ")),
            Block::Table(table) => {
                self.table(table, indent);
                if !table.footer.is_empty() {
                    self.prose(&table.footer, indent, "");
                }
            }
            Block::Code { text, .. } => text.lines().for_each(|line| self.line(indent + 2, line)),
            Block::Item(tone, headline, body) => {
                self.prose(&headline.restyled(Style::Toned(*tone)), indent, "* ");
                self.blocks(body, indent + 2);
            }
            Block::Details(summary, body) => {
                self.prose(&summary.restyled(Style::Strong), indent, "");
                self.blocks(body, indent);
            }
            Block::Sparklines(chart) => {
                chart.lines(self.prose_width(indent)).iter().for_each(|line| self.line(indent, line));
            }
            Block::Chart(_) => {}
        }
    }

    fn prose_width(&self, indent: usize) -> usize {
        // A very wide setting asks for no wrapping, as when the text goes to a program.
        (if self.width >= 500 { self.width } else { self.width.min(PROSE_WIDTH) }).saturating_sub(indent)
    }

    fn line(&mut self, indent: usize, text: &str) {
        self.text += format!("{:indent$}{text}", "").trim_end();
        self.text.push('\n');
    }

    fn prose(&mut self, text: &Text, indent: usize, bullet: &str) {
        for (index, line) in self.wrap(text, self.prose_width(indent + bullet.len())).iter().enumerate() {
            match index {
                0 => self.line(indent, &format!("{bullet}{}", line.text)),
                _ => self.line(indent + bullet.len(), &line.text),
            }
        }
    }

    /// Breaks at spaces outside code. A word that is longer than the width gets a line of its own.
    fn wrap(&self, text: &Text, width: usize) -> Vec<Line> {
        let mut words = vec![Line::default()];
        for (style, span) in &text.0 {
            for (index, part) in span.split(|c| c == ' ' && *style != Style::Code).enumerate() {
                if index > 0 {
                    words.push(Line::default());
                }
                if let Some(word) = words.last_mut().filter(|_| !part.is_empty()) {
                    let paint = if self.colour { paint(*style) } else { anstyle::Style::new() };
                    word.text += &format!("{paint}{part}{paint:#}");
                    word.width += part.width();
                }
            }
        }
        let mut lines: Vec<Line> = Vec::new();
        for word in words {
            match lines.last_mut().filter(|line| line.width + 1 + word.width <= width) {
                Some(line) => {
                    *line = Line { text: format!("{} {}", line.text, word.text), width: line.width + 1 + word.width }
                }
                None => lines.push(word),
            }
        }
        lines
    }

    fn table(&mut self, table: &Table, indent: usize) {
        let header: Vec<_> = table.header.iter().map(|name| name.restyled(Style::Faint)).collect();
        let rows: Vec<_> = table.has_header().then_some(&header).into_iter().chain(&table.rows).collect();
        let Some(widths) = self.column_widths(table, &rows, self.width.saturating_sub(indent)) else {
            return self.records(table, indent);
        };
        let figures = table.figures();
        for row in rows {
            let cells: Vec<_> = row.iter().zip(&widths).map(|(cell, width)| self.wrap(cell, *width)).collect();
            for index in 0..cells.iter().map(Vec::len).max().unwrap_or(0) {
                let parts = cells.iter().zip(&widths).zip(&figures).map(|((cell, width), figure)| {
                    let line = cell.get(index).cloned().unwrap_or_default();
                    let padding = " ".repeat(width.saturating_sub(line.width));
                    if *figure { padding + &line.text } else { line.text + &padding }
                });
                self.line(indent, &parts.collect::<Vec<_>>().join(GAP));
            }
        }
    }

    /// Narrows the widest columns until the table fits, if it can.
    fn column_widths(&self, table: &Table, rows: &[&Vec<Text>], room: usize) -> Option<Vec<usize>> {
        let widest = |rows: &[&Vec<Text>], column: usize, width| {
            rows.iter().flat_map(|row| self.wrap(&row[column], width)).map(|line| line.width).max().unwrap_or(0)
        };
        let columns = 0..table.header.len();
        let room = room.saturating_sub(GAP.len() * columns.len().saturating_sub(1));
        let mut widths: Vec<_> = columns.clone().map(|column| widest(rows, column, usize::MAX)).collect();
        if widths.iter().sum::<usize>() <= room {
            return Some(widths);
        }
        let body: Vec<_> = table.rows.iter().collect();
        let least: Vec<_> =
            columns.clone().map(|c| widest(&body, c, NARROWEST_COLUMN).max(widest(rows, c, 0))).collect();
        while widths.iter().sum::<usize>() > room {
            let column = columns.clone().filter(|c| widths[*c] > least[*c]).max_by_key(|c| widths[*c] - least[*c])?;
            widths[column] -= 1;
        }
        Some(widths)
    }

    /// Each row as its first cell and then `name: value` for the others.
    fn records(&mut self, table: &Table, indent: usize) {
        for row in &table.rows {
            for (index, (name, cell)) in table.header.iter().zip(row).enumerate().filter(|(_, (_, c))| !c.is_empty()) {
                if index == 0 {
                    self.prose(&cell.restyled(Style::Strong), indent, "");
                } else {
                    let label = name.restyled(Style::Faint).faint(if name.is_empty() { "" } else { ": " });
                    self.prose(&label.then(cell.clone()), indent + 2, "");
                }
            }
        }
    }
}

fn paint(style: Style) -> anstyle::Style {
    match style {
        Style::Plain => anstyle::Style::new(),
        Style::Strong | Style::Toned(Tone::Neutral) => anstyle::Style::new().bold(),
        Style::Faint => anstyle::Style::new().dimmed(),
        Style::Code => AnsiColor::Cyan.on_default(),
        Style::Toned(Tone::Good) => AnsiColor::Green.on_default(),
        Style::Toned(Tone::Warning) => AnsiColor::Yellow.on_default(),
        Style::Toned(Tone::Bad) => AnsiColor::Red.on_default(),
    }
}
