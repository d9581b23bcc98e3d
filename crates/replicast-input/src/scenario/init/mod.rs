//! Writes a first scenario from a user's manifests, traces and nodes.

mod nodes;
mod traces;
mod workload;

use std::path::{Component, Path, PathBuf};

use serde_json::{Value, json};

use self::traces::Traces;
use super::recipe::Inputs;
use super::{Cache, LoadOptions, Scenario};
use crate::document::{Repeats, parse_value};
use crate::source::Source;
use crate::trace::TraceOptions;
use crate::{Document, Error, Warning, is_stdin};

/// What marks a number that nothing in the user's files gave.
const GUESS: &str = "a guess";
/// The column at which comments start.
const COMMENT_COLUMN: usize = 52;

/// What a first scenario is made from.
#[derive(Clone, Debug, Default)]
pub struct Scaffold {
    /// Files, folders or globs. Nodes among them count as `nodes`.
    pub manifests: Vec<PathBuf>,
    /// Dumps of nodes.
    pub nodes: Vec<PathBuf>,
    /// A trace of total cores.
    pub cpu: Option<PathBuf>,
    /// A trace of the work offered, in any unit.
    pub load: Option<PathBuf>,
    /// A folder that `import` wrote.
    pub imported: Option<PathBuf>,
    /// The only workload to describe.
    pub workload: Option<String>,
    /// How `cpu` and `load` are read.
    pub trace: TraceOptions,
}

/// A scenario's text, which has been checked to load.
#[derive(Clone, Debug)]
pub struct Draft {
    /// The YAML.
    pub text: String,
    /// How many of its lines hold guesses.
    pub guesses: usize,
    /// What loading it warns of.
    pub warnings: Vec<Warning>,
    /// The files that it was made from.
    pub files: Vec<PathBuf>,
}

/// YAML on its way, for a file in `folder`.
struct Page<'a> {
    folder: &'a Path,
    text: String,
}

impl Page<'_> {
    fn line(&mut self, depth: usize, text: impl AsRef<str>, comment: &str) {
        let line = "  ".repeat(depth) + text.as_ref();
        self.text += &if comment.is_empty() { line } else { format!("{line:COMMENT_COLUMN$} # {comment}") };
        self.text.push('\n');
    }

    /// A path as the scenario has to name it.
    fn path(&self, path: &Path) -> String {
        let (folder, target) = (resolved(self.folder), resolved(path));
        let shared = folder.components().zip(target.components()).take_while(|(a, b)| a == b).count();
        let up = folder.components().skip(shared).map(|_| Component::ParentDir);
        let relative: PathBuf = up.chain(target.components().skip(shared)).collect();
        let path = if shared <= 1 { target } else { Path::new(".").join(relative) };
        let text = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        scalar(text.strip_prefix("./").filter(|rest| !rest.is_empty()).unwrap_or(&text))
    }
}

/// The absolute path, with the links among its folders followed as far as they exist.
fn resolved(path: &Path) -> PathBuf {
    let path = std::path::absolute(Path::new(".").join(path)).unwrap_or_else(|_| path.to_owned());
    let real = |folder: &Path| {
        Some(folder.canonicalize().ok().filter(|real| real.is_dir())?.join(path.strip_prefix(folder).ok()?))
    };
    path.ancestors().find_map(real).unwrap_or_else(|| path.clone()).components().collect()
}

/// Text as YAML reads it back, also inside braces.
fn scalar(text: &str) -> String {
    let is_plain = text.chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c));
    if is_plain && parse_value(text).is_ok_and(|read| read == text) {
        text.to_owned()
    } else {
        Value::from(text).to_string()
    }
}

/// `{key: value, ...}` of values that are YAML already.
fn flow<K: AsRef<str>>(entries: impl IntoIterator<Item = (K, String)>) -> String {
    let entries: Vec<_> =
        entries.into_iter().map(|(key, value)| format!("{}: {value}", scalar(key.as_ref()))).collect();
    format!("{{{}}}", entries.join(", "))
}

impl Scaffold {
    /// The scenario, for a file in `folder`.
    pub fn draft(&self, folder: &Path) -> Result<Draft, Error> {
        if self.manifests.iter().chain(&self.cpu).chain(&self.load).any(|path| is_stdin(path)) {
            return Err(Error::new("a scenario names its files, so it cannot be made from standard input")
                .help("save it first, like `helm template RELEASE CHART > manifests.yaml`"));
        }
        let cache = Cache::default();
        let open = |options, document| Scenario::open(Inputs { path: None, options, cache: cache.clone() }, document);
        let options = LoadOptions { manifests: self.manifests.clone(), ..LoadOptions::default() };
        let bare = open(options, Document::made("the manifests", json!({"duration": "1h"})))?;
        let mut dumps = Vec::new();
        for path in &self.nodes {
            dumps.extend(Document::read(path)?);
        }
        let cluster = nodes::Nodes::of(&bare, &dumps, !self.nodes.is_empty())?;
        let traces = Traces::open(self, &bare, &cache)?;

        let write = |folder| {
            let mut page = Page { folder, text: String::new() };
            page.line(
                0,
                "# A replicast scenario: what the manifests cannot say. `replicast schema` lists every key.",
                "",
            );
            let manifests: Vec<_> = self.manifests.iter().map(|path| page.path(path)).collect();
            page.line(0, format!("manifests: [{}]", manifests.join(", ")), "");
            let described = workload::write_all(&mut page, &bare, &traces)?;
            cluster.write(&mut page, &traces)?;
            let expected = described.iter().map(|line| format!("- {}", Value::from(line.as_str())));
            page.line(0, "", "");
            page.line(0, if described.is_empty() { "expect: []" } else { "expect:" }, "checked by `replicast test`");
            expected.for_each(|line| page.line(1, line, ""));
            Ok::<_, Error>(page.text)
        };
        let source = Source::new("the new scenario".to_owned(), write(Path::new(""))?);
        let document = Document::parse_whole(&source, Repeats::Refused)?.pop();
        let checked = open(LoadOptions::default(), document.ok_or_else(|| Error::new("the new scenario is empty"))?)?;
        let text = write(folder)?;
        Ok(Draft {
            guesses: text.matches(GUESS).count(),
            text,
            warnings: checked.warnings().iter().cloned().chain(cluster.warnings()).collect(),
            files: checked.files().into_iter().chain(self.nodes.clone()).collect(),
        })
    }
}
