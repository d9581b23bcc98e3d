//! A small document model, so that each command writes its words once for the terminal, Markdown and HTML.

mod html;
mod markdown;
mod terminal;
mod text;

pub(crate) use html::escape_html;
pub use text::{Text, Tone, printable};

use crate::chart::{Chart, Sparklines};

/// A document, built from the top down.
#[derive(Clone, Debug, Default)]
pub struct Doc(Vec<Block>);

#[derive(Clone, Debug)]
enum Block {
    Title(Text),
    Verdict(Tone, Text),
    Heading(Text),
    Paragraph(Text),
    List(Vec<Text>),
    Table(Table),
    Code { language: &'static str, text: String },
    Item(Tone, Text, Doc),
    Details(Text, Doc),
    Sparklines(Sparklines),
    Chart(Chart),
}

impl Doc {
    /// An empty document.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the title, which comes first.
    pub fn title(&mut self, text: impl Into<Text>) -> &mut Self {
        self.push(Block::Title(text.into()))
    }

    /// Adds the answer, set off from the rest.
    pub fn verdict(&mut self, tone: Tone, text: impl Into<Text>) -> &mut Self {
        self.push(Block::Verdict(tone, text.into()))
    }

    /// Starts a section.
    pub fn heading(&mut self, text: impl Into<Text>) -> &mut Self {
        self.push(Block::Heading(text.into()))
    }

    /// Adds a paragraph.
    pub fn paragraph(&mut self, text: impl Into<Text>) -> &mut Self {
        self.push(Block::Paragraph(text.into()))
    }

    /// Adds a bulleted list, unless it is empty.
    pub fn list<T: Into<Text>>(&mut self, items: impl IntoIterator<Item = T>) -> &mut Self {
        let items: Vec<_> = items.into_iter().map(Into::into).collect();
        if items.is_empty() { self } else { self.push(Block::List(items)) }
    }

    /// Adds a table, unless it has no rows.
    pub fn table(&mut self, table: Table) -> &mut Self {
        if table.rows.is_empty() { self } else { self.push(Block::Table(table)) }
    }

    /// Adds lines that are shown as they are, such as a patch or a command.
    pub fn code(&mut self, language: &'static str, text: impl AsRef<str>) -> &mut Self {
        self.push(Block::Code { language, text: printable(text.as_ref().trim_end().to_owned()) })
    }

    /// Adds one of several like things, such as a finding: a headline, with its body indented and close below it.
    pub fn item(&mut self, tone: Tone, headline: impl Into<Text>, body: Doc) -> &mut Self {
        self.push(Block::Item(tone, headline.into(), body))
    }

    /// Adds a part that is folded away in Markdown and HTML, and is a plain section in a terminal.
    pub fn details(&mut self, summary: impl Into<Text>, body: Doc) -> &mut Self {
        self.push(Block::Details(summary.into(), body))
    }

    /// Adds a small chart made of characters. HTML leaves it out.
    pub fn sparklines(&mut self, sparklines: Sparklines) -> &mut Self {
        self.push(Block::Sparklines(sparklines))
    }

    /// Adds a chart. Only HTML shows it.
    pub fn chart(&mut self, chart: impl Into<Chart>) -> &mut Self {
        self.push(Block::Chart(chart.into()))
    }

    /// Adds all of another document.
    pub fn append(&mut self, other: Doc) -> &mut Self {
        self.0.extend(other.0);
        self
    }

    /// Whether nothing has been added.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn push(&mut self, block: Block) -> &mut Self {
        self.0.push(block);
        self
    }
}

/// Rows under a header. A column whose cells are all figures is aligned to the right.
#[derive(Clone, Debug, Default)]
pub struct Table {
    header: Vec<Text>,
    rows: Vec<Vec<Text>>,
    footer: Text,
}

impl Table {
    /// A table with these columns. If every name is empty it has no header row.
    pub fn new<T: Into<Text>>(header: impl IntoIterator<Item = T>) -> Self {
        Self { header: header.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    /// Adds a row, which is cut or padded to the header's length.
    pub fn row<T: Into<Text>>(&mut self, cells: impl IntoIterator<Item = T>) -> &mut Self {
        let cells = cells.into_iter().map(Into::into).chain(std::iter::repeat_with(Text::new));
        self.rows.push(cells.take(self.header.len()).collect());
        self
    }

    /// Sets a line that stands below the rows, such as how many were left out.
    pub fn footer(&mut self, text: impl Into<Text>) -> &mut Self {
        self.footer = text.into();
        self
    }

    fn has_header(&self) -> bool {
        self.header.iter().any(|name| !name.is_empty())
    }

    /// For each column, whether it is aligned to the right.
    fn figures(&self) -> Vec<bool> {
        let is_figure = |cell: &Text| {
            let cell = cell.to_string();
            let digits = cell.trim_start_matches(['+', '-', '$', '<', '>']);
            cell.len() <= 24 && digits.chars().next().is_none_or(|c| c.is_ascii_digit())
        };
        let column =
            |index: usize| index > 0 && self.has_header() && self.rows.iter().all(|row| is_figure(&row[index]));
        (0..self.header.len()).map(column).collect()
    }
}
