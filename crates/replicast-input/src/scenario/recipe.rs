//! What a scenario is made from. Settings change this, and the plan is made from it again.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value, json};

use super::{Cache, LoadOptions};
use crate::path::Step;
use crate::{Document, Error, FieldPath, Setting, is_stdin};

/// What 1 is in a `relative` signal, by workload and by the key that holds the signal.
pub(super) type Units = BTreeMap<(Arc<str>, String), f64>;

/// What all the forms of one scenario share.
pub(super) struct Inputs {
    /// The scenario's file.
    pub(super) path: Option<PathBuf>,
    pub(super) options: LoadOptions,
    pub(super) cache: Cache,
}

impl Inputs {
    /// A path that the scenario holds, as seen from the working directory.
    pub(super) fn resolve(&self, path: &str) -> PathBuf {
        let path = PathBuf::from(path.replace('\\', "/"));
        match self.path.as_deref().and_then(Path::parent) {
            Some(folder) if !is_stdin(&path) => folder.join(path),
            _ => path,
        }
    }
}

#[derive(Clone)]
pub(super) struct Recipe {
    pub(super) inputs: Arc<Inputs>,
    /// The scenario, with the settings on it made.
    pub(super) document: Document,
    /// The settings on objects, in order.
    pub(super) edits: Vec<Arc<Edit>>,
    pub(super) variant: Option<Arc<str>>,
    pub(super) seed: Option<u64>,
    pub(super) units: Arc<Units>,
}

/// A setting on an object.
pub(super) struct Edit {
    pub(super) path: FieldPath,
    pub(super) value: Value,
}

impl Recipe {
    /// Takes settings in. Those on objects are checked only when the objects are read.
    pub(super) fn set(&mut self, settings: &[Setting]) -> Result<(), Error> {
        for Setting { path, value } in settings {
            let path: FieldPath = path.parse().map_err(Error::misnamed)?;
            if path.object().is_some() {
                self.edits.push(Arc::new(Edit { path, value: value.clone() }));
                continue;
            }
            if path.keys() == ["seed"] {
                self.seed = None;
            }
            let tree = self.document.edit();
            spell_out(tree, &path.steps);
            path.set(tree, value.clone()).map_err(|error| error.context(&path).misnamed())?;
        }
        Ok(())
    }
}

/// Writes the short forms that a path leads through in their long form, so that it changes one field and no more.
fn spell_out(tree: &mut Value, steps: &[Step]) {
    let [Step::Key(section), Step::Key(name), rest @ ..] = steps else { return };
    let Some(Value::Object(workloads)) = tree.get_mut(section).filter(|_| section == "workloads") else { return };
    if let Some(default) = workloads.get("*").filter(|_| !workloads.contains_key(name)).cloned() {
        workloads.insert(name.clone(), default);
    }
    let mut field = workloads.get_mut(name);
    for step in rest.split_last().map_or(rest, |(_, parents)| parents) {
        let Step::Key(key) = step else { return };
        field = field.and_then(|field| field.get_mut(key));
        let signal = field.as_deref_mut().filter(|_| key == "load" || key == "total");
        if let Some(constant @ (Value::Number(_) | Value::String(_))) = signal {
            *constant = json!({"constant": constant.take()});
        }
    }
}
