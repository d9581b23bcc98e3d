//! A run of text with a little emphasis. It holds no markup: each renderer escapes it.

/// Whether something is good news.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tone {
    /// Neither.
    #[default]
    Neutral,
    /// It is.
    Good,
    /// It needs a look.
    Warning,
    /// It is not.
    Bad,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Style {
    Plain,
    Strong,
    Faint,
    Code,
    Toned(Tone),
}

/// Text in a paragraph, heading or cell. Strings convert to it literally.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Text(pub(super) Vec<(Style, String)>);

impl Text {
    /// No text yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// A sentence in which `backticks` mark code.
    pub fn prose(sentence: impl AsRef<str>) -> Self {
        let (mut text, mut rest) = (Self::new(), sentence.as_ref());
        while let Some((before, (code, after))) = rest.split_once('`').and_then(|(a, b)| Some((a, b.split_once('`')?)))
        {
            (text, rest) = (text.plain(before).code(code), after);
        }
        text.plain(rest)
    }

    /// Adds ordinary text.
    pub fn plain(self, text: impl Into<String>) -> Self {
        self.with(Style::Plain, text.into())
    }

    /// Adds bold text.
    pub fn strong(self, text: impl Into<String>) -> Self {
        self.with(Style::Strong, text.into())
    }

    /// Adds text that matters less.
    pub fn faint(self, text: impl Into<String>) -> Self {
        self.with(Style::Faint, text.into())
    }

    /// Adds something that one would type. A terminal does not break it across lines.
    pub fn code(self, text: impl Into<String>) -> Self {
        self.with(Style::Code, text.into())
    }

    /// Adds coloured text. The words must carry the meaning without the colour.
    pub fn toned(self, tone: Tone, text: impl Into<String>) -> Self {
        self.with(Style::Toned(tone), text.into())
    }

    /// Adds other text.
    pub fn then(mut self, other: impl Into<Self>) -> Self {
        self.0.extend(other.into().0);
        self
    }

    /// Whether there is no text.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The same, with its ordinary text in another style.
    pub(super) fn restyled(&self, new: Style) -> Self {
        Self(self.0.iter().map(|(old, text)| (if *old == Style::Plain { new } else { *old }, text.clone())).collect())
    }

    fn with(mut self, style: Style, text: String) -> Self {
        if !text.is_empty() {
            self.0.push((style, printable(text.replace(['\n', '\t'], " "))));
        }
        self
    }
}

/// Text with its control characters spelled out, but for line feeds, so that it cannot drive a terminal.
pub fn printable(text: String) -> String {
    let hidden =
        |c: char| c.is_control() && c != '\n' || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(hidden) {
        return text;
    }
    text.chars().map(|c| if hidden(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}

impl<T: Into<String>> From<T> for Text {
    fn from(text: T) -> Self {
        Self::new().plain(text)
    }
}

/// The words alone.
impl std::fmt::Display for Text {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.iter().try_for_each(|(_, text)| f.write_str(text))
    }
}
