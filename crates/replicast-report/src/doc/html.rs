//! Documents as one HTML file that needs nothing else.

use std::fmt::Display;

use askama::Template;

use super::text::Style;
use super::{Block, Doc, Table, Text, Tone};
use crate::chart::Chart;

#[derive(Template)]
#[template(path = "page.html")]
struct Page {
    title: String,
    body: String,
    style: &'static str,
    script: Option<&'static str>,
}

/// Text that stays text in HTML and XML, also in an attribute.
pub(crate) fn escape_html(text: impl Display) -> String {
    let Ok(escaped) = askama::filters::escape(text, askama::filters::Html);
    escaped.to_string()
}

impl Doc {
    /// A whole page.
    pub fn to_html(&self) -> String {
        let title = self.0.iter().find_map(|block| if let Block::Title(text) = block { Some(text) } else { None });
        let timelines = self.timelines();
        let page = Page {
            title: title.map_or_else(|| "replicast".to_owned(), Text::to_string),
            body: self.html(timelines),
            style: include_str!("../../templates/report.css"),
            script: (timelines > 0).then_some(include_str!("../../templates/report.js")),
        };
        format!("{page}\n")
    }

    fn timelines(&self) -> usize {
        let within = |block: &Block| match block {
            Block::Chart(Chart::Timeline(_)) => 1,
            Block::Item(_, _, body) | Block::Details(_, body) => body.timelines(),
            _ => 0,
        };
        self.0.iter().map(within).sum()
    }

    fn html(&self, timelines: usize) -> String {
        let block = |block: &Block| match block {
            Block::Title(text) => format!("<h1>{}</h1>\n", inline(text)),
            Block::Verdict(tone, text) => format!("<p class=\"verdict {}\">{}</p>\n", class(*tone), inline(text)),
            Block::Heading(text) => format!("<h2>{}</h2>\n", inline(text)),
            Block::Paragraph(text) => format!("<p>{}</p>\n", inline(text)),
            Block::List(items) => {
                format!(
                    "<ul>\n{}</ul>\n",
                    items.iter().map(|item| format!("<li>{}</li>\n", inline(item))).collect::<String>()
                )
            }
            Block::Table(rows) => table(rows),
            Block::Code { text, .. } => format!("<pre><code>{}</code></pre>\n", escape_html(text)),
            Block::Item(tone, headline, body) => {
                let (class, headline, body) = (class(*tone), inline(headline), body.html(timelines));
                format!("<section class=\"item {class}\">\n<h3>{headline}</h3>\n{body}</section>\n")
            }
            Block::Details(summary, body) => {
                format!("<details>\n<summary>{}</summary>\n{}</details>\n", inline(summary), body.html(timelines))
            }
            Block::Chart(chart) => chart.figure(timelines),
            Block::Sparklines(_) => String::new(),
        };
        self.0.iter().map(block).collect()
    }
}

fn table(table: &Table) -> String {
    let figures = table.figures();
    let row = |tag: &str, cells: &[Text]| {
        let cell = |(text, figure): (&Text, &bool)| {
            format!("<{tag}{}>{}</{tag}>", if *figure { " class=\"figure\"" } else { "" }, inline(text))
        };
        format!("<tr>{}</tr>\n", cells.iter().zip(&figures).map(cell).collect::<String>())
    };
    let head =
        if table.has_header() { format!("<thead>{}</thead>\n", row("th", &table.header)) } else { String::new() };
    let body: String = table.rows.iter().map(|cells| row("td", cells)).collect();
    format!(
        "<div class=\"scroll\" tabindex=\"0\"><table>\n{head}<tbody>\n{body}</tbody></table>{}</div>\n",
        inline(&table.footer)
    )
}

fn inline(text: &Text) -> String {
    let span = |(style, text): &(Style, String)| match (style, escape_html(text)) {
        (Style::Plain, text) => text,
        (Style::Strong, text) => format!("<strong>{text}</strong>"),
        (Style::Faint, text) => format!("<span class=\"faint\">{text}</span>"),
        (Style::Code, text) => format!("<code>{text}</code>"),
        (Style::Toned(tone), text) => format!("<span class=\"{}\">{text}</span>", class(*tone)),
    };
    text.0.iter().map(span).collect()
}

fn class(tone: Tone) -> &'static str {
    match tone {
        Tone::Neutral => "neutral",
        Tone::Good => "good",
        Tone::Warning => "warning",
        Tone::Bad => "bad",
    }
}
