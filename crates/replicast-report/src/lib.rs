//! Turns replicast results into text, Markdown, JUnit, plots and HTML.
