//! YAML and JSON text to trees, read as Kubernetes reads them (YAML 1.1). The only module that knows the YAML library.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use serde_json::Value;
use serde_saphyr::granit_parser::{Event, Parser, Span};
use serde_saphyr::{Budget, DuplicateKeyPolicy, Error as Fault, NonFiniteFloatPolicy, Options, UserMessageFormatter};

use super::tree::Pruned;
use crate::source::Source;
use crate::{Error, Location, limits};

/// What a key that is written twice means.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Repeats {
    /// As for kubectl and Helm.
    LastWins,
    Refused,
}

fn options(text: &str, repeats: Repeats) -> Options {
    let mut budget = Budget::default();
    // What the text holds is bounded by its size. The margin is for what aliases repeat.
    let most = text.len() + 1_000_000;
    (budget.max_events, budget.max_nodes, budget.max_documents) = (most, most, most);
    (budget.max_aliases, budget.max_anchors, budget.max_merge_keys) = (most, most, most);
    (budget.max_total_scalar_bytes, budget.max_total_comment_bytes) = (16 * most, most);
    budget.max_depth = limits::NESTING;
    budget.enforce_alias_anchor_ratio = false;
    let mut options = Options::default();
    options.budget = Some(budget);
    options.duplicate_keys = match repeats {
        // The tree keeps the last, which saves the library from remembering keys.
        Repeats::LastWins => DuplicateKeyPolicy::PassThrough,
        Repeats::Refused => DuplicateKeyPolicy::Error,
    };
    options.legacy_octal_numbers = true;
    options.non_finite_float_policy = NonFiniteFloatPolicy::AsString;
    options.skip_null_documents = false;
    options.emit_comments = false;
    options.with_snippet = false;
    options
}

/// Every document of a text, the empty ones too. See [`Pruned`] for `LIVE`.
pub(crate) fn parse<const LIVE: bool>(source: &Source, repeats: Repeats) -> Result<Vec<Value>, Error> {
    let text = source.text.as_str();
    if text.len() > limits::MANIFEST_BYTES {
        return Err(Error::new(format!("the file is larger than the limit of {} MiB", limits::MANIFEST_BYTES >> 20))
            .at(Location::file(&source.name))
            .help("split it into a folder of files, or leave out the kinds that do not bear on scaling"));
    }
    if text.trim_start().starts_with(['{', '[']) {
        let values = serde_json::Deserializer::from_str(text).into_iter::<Pruned<LIVE>>();
        // What is not JSON may still be YAML in flow style.
        if let Ok(values) = values.map(|value| value.map(|value| value.0)).collect() {
            return Ok(values);
        }
    }
    let values: Vec<Pruned<LIVE>> = serde_saphyr::from_multiple_with_options(text, options(text, repeats))
        .map_err(|error| syntax_error(source, &error))?;
    Ok(values.into_iter().map(|value| value.0).collect())
}

/// One value, as typed after `--set PATH=`.
pub(crate) fn parse_value(text: &str) -> Result<Value, Error> {
    let source = Source::new("--set".to_owned(), text.to_owned());
    Ok(parse::<true>(&source, Repeats::Refused)?.into_iter().next().unwrap_or_default())
}

/// A tree as YAML that Kubernetes reads back as the same tree.
pub fn to_yaml(tree: &Value) -> Result<String, Error> {
    serde_saphyr::to_string(tree).map_err(|error| Error::new(format!("cannot write YAML: {error}")))
}

fn syntax_error(source: &Source, error: &Fault) -> Error {
    // Broken YAML has no structure that would tell which lines hold secrets.
    let may_quote = source.may_quote();
    let location = error.location().map_or(Location::file(&source.name), |at| {
        let line = source.text.lines().nth((at.line() as usize).saturating_sub(1));
        Location::exact(&source.name, at.line() as usize, at.column() as usize, line.filter(|_| may_quote))
    });
    let causes = std::iter::successors(Some(error.without_snippet()), |error| match error {
        Fault::AliasError { error, .. } => Some(error),
        _ => None,
    });
    let error = match causes.last().unwrap_or(error) {
        Fault::DuplicateMappingKey { key, .. } => {
            Error::new(format!("the key `{}` is written twice", key.as_deref().unwrap_or_default()))
                .help("keep one of them")
        }
        Fault::Budget { .. } | Fault::AliasReplayLimitExceeded { .. } | Fault::AliasExpansionLimitExceeded { .. } => {
            Error::new(format!("the YAML nests deeper than {}, or its aliases repeat too much", limits::NESTING))
                .help("write it out flatter")
        }
        other => {
            let words = serde_saphyr::MessageFormatter::format_message(&UserMessageFormatter, other);
            let words = if may_quote { &words } else { words.split(['`', '"']).next().unwrap_or_default() };
            Error::new(format!("this is not valid YAML: {}", words.trim_end())).help(likely_cause(&source.text))
        }
    };
    error.at(location)
}

/// What to look for in broken YAML. Text that was copied from a page brings things that are hard to see.
fn likely_cause(text: &str) -> String {
    let line_with = |found: fn(&str) -> bool| text.lines().position(found).map(|index| index + 1);
    if let Some(line) = line_with(|line| line.starts_with("```")) {
        format!("remove the Markdown fence on line {line}")
    } else if let Some(line) = line_with(|line| line.contains('\u{a0}')) {
        format!("line {line} has a no-break space; replace it with a plain one")
    } else {
        "check the indentation (spaces, not tabs), quotes and brackets on this line and the one above".to_owned()
    }
}

/// Where a field is written.
pub(crate) struct Position {
    pub(crate) line: usize,
    pub(crate) column: usize,
    /// Its key and, if that is a scalar, its value.
    pub(crate) bytes: Range<usize>,
}

/// Where every field of a text is written.
pub(crate) struct Positions(Vec<Node>);

struct Node {
    /// The hash of its key in a mapping.
    key: Option<u32>,
    line: u32,
    column: u32,
    bytes: Range<u32>,
    children: Box<[Node]>,
}

/// A mapping or sequence whose end has not come yet.
#[derive(Default)]
struct Open {
    start: Option<Node>,
    is_mapping: bool,
    key: Option<Node>,
    children: Vec<Node>,
}

fn hash(key: &str) -> u32 {
    let mut hasher = DefaultHasher::new();
    key.hash(&mut hasher);
    hasher.finish() as u32
}

impl Node {
    fn at(span: &Span, scalar: Option<&str>) -> Self {
        let bytes = span.byte_range().filter(|_| scalar.is_some()).unwrap_or_default();
        Self {
            key: scalar.map(hash),
            line: span.start.line() as u32,
            column: span.start.col() as u32 + 1,
            bytes: bytes.start as u32..bytes.end as u32,
            children: Box::default(),
        }
    }

    fn child(&self, step: &str) -> Option<&Self> {
        if self.children.first()?.key.is_none() {
            return self.children.get(step.parse::<usize>().ok()?);
        }
        let key = Some(hash(&step.replace("~1", "/").replace("~0", "~")));
        self.children.iter().rfind(|child| child.key == key)
    }
}

impl Open {
    fn add(&mut self, node: Node) {
        match self.key.take() {
            Some(key) => {
                let bytes = key.bytes.start..key.bytes.end.max(node.bytes.end);
                self.children.push(Node { key: key.key.or(Some(0)), bytes, children: node.children, ..key });
            }
            None if self.is_mapping => self.key = Some(node),
            None => self.children.push(Node { key: None, ..node }),
        }
    }
}

impl Positions {
    pub(crate) fn of(text: &str) -> Self {
        let (mut top, mut outer) = (Open::default(), Vec::new());
        for (event, span) in Parser::new_from_str(text).map_while(Result::ok) {
            match event {
                Event::Scalar { value, .. } => top.add(Node::at(&span, Some(&value))),
                Event::Alias { .. } => top.add(Node::at(&span, Some(""))),
                Event::SequenceStart { .. } | Event::MappingStart { .. } => {
                    let is_mapping = matches!(event, Event::MappingStart { .. });
                    let inner = Open { start: Some(Node::at(&span, None)), is_mapping, ..Open::default() };
                    outer.push(std::mem::replace(&mut top, inner));
                }
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                    let inner = std::mem::replace(&mut top, outer.pop().unwrap_or_default());
                    if let Some(start) = inner.start {
                        top.add(Node { children: inner.children.into(), ..start });
                    }
                }
                _ => {}
            }
        }
        Self(top.children)
    }

    /// The field, or else the nearest one around it that is written.
    pub(crate) fn find(&self, document: usize, pointer: &str) -> Option<Position> {
        let root = self.0.get(document)?;
        let (Ok(node) | Err(node)) =
            pointer.split('/').skip(1).try_fold(root, |node, step| node.child(step).ok_or(node));
        let bytes = node.bytes.start as usize..node.bytes.end as usize;
        Some(Position { line: node.line as usize, column: node.column as usize, bytes })
    }
}
