//! Documents: YAML or JSON trees that know where they were written.

mod files;
mod pieces;
mod template;
mod tree;
mod yaml;

use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

pub use self::files::find_files;
pub use self::yaml::to_yaml;
pub(crate) use self::yaml::{Position, Positions, Repeats, parse_value};
use crate::problem::Problem;
use crate::source::Source;
use crate::{Error, Location, Warning, file_name, limits, read_text};

/// One Kubernetes object, metrics reply or scenario. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Document {
    tree: Arc<Value>,
    origin: Arc<Origin>,
    /// Whether settings have changed the tree, so that the file's text may no longer be what it holds.
    edited: bool,
}

#[derive(Clone, Debug)]
struct Origin {
    source: Arc<Source>,
    /// Which of the source's documents holds the tree, and where in it.
    index: usize,
    pointer: String,
    /// The pointers, in the source's document, of the fields that `--set` wrote.
    overridden: Arc<[String]>,
}

/// Where a field that the command line wrote is said to be.
pub(crate) const SET_OPTION: &str = "--set";

impl Document {
    /// The objects in a file, a folder, a glob or standard input (`-`). Lists and Templates give their items.
    pub fn read(path: &Path) -> Result<Vec<Self>, Error> {
        Self::read_objects::<false>(path)
    }

    /// Like [`Self::read`], but the pods and ReplicaSets that a workload owns keep their `spec` and `status`.
    pub(crate) fn read_live(path: &Path) -> Result<Vec<Self>, Error> {
        Self::read_objects::<true>(path)
    }

    fn read_objects<const LIVE: bool>(path: &Path) -> Result<Vec<Self>, Error> {
        let mut documents = Vec::new();
        for file in find_files(path)? {
            documents.extend(Self::parse_objects::<LIVE>(file_name(&file), read_text(&file)?)?);
        }
        Ok(documents)
    }

    /// The objects in a text. Lists and Templates give their items.
    pub fn parse(name: String, text: String) -> Result<Vec<Self>, Error> {
        Self::parse_objects::<false>(name, text)
    }

    fn parse_objects<const LIVE: bool>(name: String, text: String) -> Result<Vec<Self>, Error> {
        let objects = |source: &Arc<Source>| {
            let parsed = yaml::parse::<LIVE>(source, Repeats::LastWins).map(|trees| Self::of_trees(source, trees));
            if !parsed.as_ref().is_ok_and(|documents| !documents.iter().any(Self::has_template_name)) {
                refuse_chart(source)?;
            }
            let mut objects = Vec::new();
            parsed?.into_iter().try_for_each(|document| document.unpack(false, &mut objects))?;
            Ok(objects)
        };
        // A piece may fail only because an alias reaches out of it, so errors are those of the whole text.
        let in_pieces = pieces::read_all(&pieces::cut(&name, &text), |piece| objects(piece).ok());
        in_pieces.map_or_else(|| objects(&Source::new(name, text)), Ok)
    }

    /// The documents of a source that are not empty, as they are.
    pub(crate) fn parse_whole(source: &Arc<Source>, repeats: Repeats) -> Result<Vec<Self>, Error> {
        Ok(Self::of_trees(source, yaml::parse::<false>(source, repeats)?))
    }

    fn of_trees(source: &Arc<Source>, trees: Vec<Value>) -> Vec<Self> {
        let trees = trees.into_iter().enumerate().filter(|(_, tree)| !tree.is_null());
        let document = |(index, tree)| Self {
            tree: Arc::new(tree),
            origin: Arc::new(Origin {
                source: source.clone(),
                index,
                pointer: String::new(),
                overridden: Arc::default(),
            }),
            edited: false,
        };
        trees.map(document).collect()
    }

    /// A document that no file holds. `name` says where it came from.
    pub(crate) fn made(name: &str, tree: Value) -> Self {
        let source = Source::new(name.to_owned(), String::new());
        let origin = Origin { source, index: 0, pointer: String::new(), overridden: Arc::default() };
        Self { tree: Arc::new(tree), origin: Arc::new(origin), edited: false }
    }

    fn has_template_name(&self) -> bool {
        let name = &self.tree["metadata"]["name"];
        self.kind() != "Template" && (name.is_object() || name.as_str().is_some_and(|name| name.contains("{{")))
    }

    /// The items of a list or Template, or else the document itself. A Secret loses its data here.
    pub(crate) fn into_objects(self) -> Result<Vec<Self>, Error> {
        let mut objects = Vec::new();
        self.unpack(false, &mut objects).map(|()| objects)
    }

    /// As with `oc process`, a Template that comes out of a Template is an object like any other.
    fn unpack(mut self, in_template: bool, objects: &mut Vec<Self>) -> Result<(), Error> {
        let kind = self.kind().to_owned();
        let key = match kind.as_str() {
            "Template" if !in_template && self.tree["objects"].is_array() => "/objects",
            // The replies of the metrics APIs are read whole.
            list if list.ends_with("List") && !list.contains("Metric") && self.tree.get("items").is_some() => "/items",
            "" if self.tree.is_array() => "",
            _ => {
                if kind == "Secret" {
                    let fields = self.edit().as_object_mut().into_iter();
                    fields.for_each(|fields| fields.retain(|key, _| !matches!(key.as_str(), "data" | "stringData")));
                }
                objects.push(self);
                return Ok(());
            }
        };
        let (tree, is_template) = (Arc::make_mut(&mut self.tree), kind == "Template");
        if is_template && template::process(tree).is_none() {
            let (times, size) = (limits::TEMPLATE_GROWTH, limits::MANIFEST_BYTES >> 20);
            let message =
                format!("the parameters expand this Template past the limit of {times} times its size, or {size} MiB");
            return Err(Error::new(message).at(self.location("/kind")));
        }
        let version = tree.get("apiVersion").cloned().unwrap_or_default();
        let Some(Value::Array(items)) = tree.pointer_mut(key).map(Value::take) else { return Ok(()) };
        let item_kind = kind.strip_suffix("List").filter(|kind| !kind.is_empty());
        for (index, mut item) in items.into_iter().enumerate().filter(|(_, item)| !item.is_null()) {
            // The API server leaves the kind out of a typed list's items.
            if let Some((fields, kind)) = item.as_object_mut().zip(item_kind) {
                fields.entry("kind").or_insert_with(|| kind.into());
                fields.entry("apiVersion").or_insert_with(|| version.clone());
            }
            self.part(&format!("{key}/{index}"), item).unpack(in_template || is_template, objects)?;
        }
        Ok(())
    }

    /// A tree that is written inside this document, at `pointer`.
    pub(crate) fn part(&self, pointer: &str, tree: Value) -> Self {
        let origin = Origin { pointer: format!("{}{pointer}", self.origin.pointer), ..Origin::clone(&self.origin) };
        Self { tree: Arc::new(tree), origin: Arc::new(origin), edited: self.edited }
    }

    /// Says which fields the command line wrote, so that no line of the file is blamed for them.
    pub(crate) fn set_overridden(&mut self, pointers: impl Iterator<Item = String>) {
        Arc::make_mut(&mut self.origin).overridden = pointers.collect();
    }

    /// Whether a file holds it.
    pub(crate) fn has_text(&self) -> bool {
        !self.origin.source.text.is_empty()
    }

    /// The tree.
    pub fn tree(&self) -> &Value {
        &self.tree
    }

    /// The tree, to be changed. Other clones keep the old one.
    pub(crate) fn edit(&mut self) -> &mut Value {
        self.edited = true;
        Arc::make_mut(&mut self.tree)
    }

    /// `kind`, or nothing.
    pub fn kind(&self) -> &str {
        self.tree["kind"].as_str().unwrap_or_default()
    }

    /// `apiVersion`, or nothing.
    pub fn api_version(&self) -> &str {
        self.tree["apiVersion"].as_str().unwrap_or_default()
    }

    /// `metadata.name`, or nothing.
    pub fn name(&self) -> &str {
        self.tree["metadata"]["name"].as_str().unwrap_or_default()
    }

    /// `metadata.namespace`, if it is stated.
    pub fn namespace(&self) -> Option<&str> {
        self.tree["metadata"]["namespace"].as_str().filter(|namespace| !namespace.is_empty())
    }

    /// Whether it was read from a cluster, as against written for one.
    pub fn is_from_cluster(&self) -> bool {
        self.tree["metadata"]["uid"].is_string()
            || self.tree["status"].as_object().is_some_and(|status| status.len() > 1)
    }

    /// Where the field at a JSON pointer is written, or else the nearest field around it.
    pub fn location(&self, pointer: &str) -> Location {
        let Origin { source, index, pointer: base, overridden } = &*self.origin;
        let whole = format!("{base}{pointer}");
        let covers =
            |field: &String| whole.strip_prefix(field).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
        if overridden.iter().any(covers) {
            return Location::file(SET_OPTION);
        }
        let secret =
            self.kind() == "Secret" || pointer.split('/').any(|step| matches!(step, "env" | "args" | "command"));
        Location::field(source.clone(), *index, whole, !self.edited && !secret)
    }

    /// A problem of this document as an error.
    pub(crate) fn locate(&self, problem: Problem) -> Error {
        let error = Error::new(problem.message).at(self.location(&problem.pointer));
        problem.help.into_iter().fold(error, Error::help)
    }

    /// A problem of this document as a warning.
    pub(crate) fn warn(&self, problem: Problem) -> Warning {
        self.locate(problem).into_warning()
    }
}

/// Fails if the text has Go template actions outside its comments and strings.
fn refuse_chart(source: &Source) -> Result<(), Error> {
    let is_action = |line: &str| {
        let line = line.trim_start();
        let helm = [".Values", ".Release", ".Chart", "include ", "template "].iter().any(|word| line.contains(word));
        !line.starts_with('#') && (line.starts_with("{{") || (line.contains("{{") && helm))
    };
    source.text.lines().position(is_action).map_or(Ok(()), |index| {
        Err(Error::new("this is a chart's template, not a manifest")
            .at(Location::line_of(&source.name, index + 1))
            .help("render it first: helm template RELEASE CHART | replicast ... -f -"))
    })
}
