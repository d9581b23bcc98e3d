//! Scenarios: what manifests cannot say, joined with the manifests into a checked [`Plan`].

mod at;
mod autoscalers;
mod build;
mod cache;
mod catalog;
mod cluster;
mod events;
mod format;
mod init;
mod keda;
mod kustomize;
mod lost;
mod machines;
mod model;
mod names;
mod notes;
mod open;
mod recipe;
mod recorded;
mod relations;
mod relative;
mod roster;
mod sections;
mod signal;
mod standing;
mod window;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use replicast_model::{Autoscaler, MetricSpec, Plan, WorkloadId};
use serde_json::Value;

use self::at::At;
use self::build::Built;
pub use self::cache::Cache;
use self::catalog::ObjectId;
pub(crate) use self::catalog::settle;
pub use self::format::schema;
pub use self::init::{Draft, Scaffold};
pub use self::names::workload_named;
pub use self::notes::{Assumed, Assumption, Fact, Observed, ObservedSeries};
pub use self::open::LoadOptions;
use self::recipe::Recipe;
use self::roster::EVERY;
pub use self::sections::{Parameter, SweepSection, TuneSection};
use crate::{Document, Error, FieldPath, Located, Setting, Warning, hpa_as_v2, is_stdin};

/// A checked scenario and its plan. Cheap to clone.
#[derive(Clone)]
pub struct Scenario {
    recipe: Recipe,
    plan: Plan,
    built: Arc<Built>,
    patched: Patched,
}

/// The autoscalers that settings have changed since the plan was last made from scratch.
type Patched = BTreeMap<ObjectId, Document>;

impl std::fmt::Debug for Scenario {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Scenario").field(&self.plan.name).finish()
    }
}

impl Scenario {
    fn make(mut recipe: Recipe) -> Result<Self, Error> {
        let (plan, built) = build::build(&mut recipe)?;
        Ok(Self { recipe, plan, built: Arc::new(built), patched: BTreeMap::new() })
    }

    fn root(&self) -> At<'_> {
        At::root(&self.recipe.document)
    }

    fn document(&self, id: ObjectId) -> &Document {
        self.patched.get(&id).unwrap_or(&self.built.catalog.objects[id].document)
    }

    /// What the engine runs.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// The scenario's file, if it has one.
    pub fn path(&self) -> Option<&Path> {
        self.recipe.inputs.path.as_deref()
    }

    /// Its name, if this is a variant.
    pub fn variant(&self) -> Option<&str> {
        self.recipe.variant.as_deref()
    }

    /// What the user should know about the input.
    pub fn warnings(&self) -> &[Warning] {
        &self.built.notes.warnings
    }

    /// The defaults that were assumed, the weightiest first.
    pub fn assumptions(&self) -> Vec<Assumption> {
        let assumed = self.built.notes.assumed.iter();
        assumed.map(|(what, subjects)| Assumption { what: what.clone(), subjects: subjects.clone() }).collect()
    }

    /// Whether the time that a workload's pods take to be Ready was left to their probes.
    pub fn readiness_assumed(&self, workload: WorkloadId) -> bool {
        self.plan.workloads.get(workload.index()).is_some_and(|workload| workload.model.lifecycle.ready.is_none())
    }

    /// Facts for findings.
    pub fn facts(&self) -> Vec<Fact> {
        self.built.notes.facts.clone()
    }

    /// Whether a workload's autoscaler was left out, so that its results say nothing.
    pub fn is_left_out(&self, workload: WorkloadId) -> bool {
        self.built.left_out.contains(&workload)
    }

    /// The recorded series that `backtest` compares with.
    pub fn observed(&self) -> &[Observed] {
        &self.built.notes.observed
    }

    /// The lines of `expect`: a variant's own, or else the scenario's.
    pub fn expect(&self) -> Vec<Located<String>> {
        let file = &self.built.file;
        let own = |name| Some((self.root().key("variants").key(name), file.variants.get(name)?.expect.as_ref()?));
        let (at, lines) = self.variant().and_then(own).unwrap_or((self.root(), &file.expect));
        at.key("expect").texts(&lines.0)
    }

    /// Each of its `variants`, in order. A variant has none of its own.
    pub fn variants(&self) -> Result<Vec<Self>, Error> {
        let variants = self.built.file.variants.iter().filter(|_| self.variant().is_none()).map(|(name, entry)| {
            let settings: Vec<_> = entry.set.iter().map(|(path, value)| Setting::new(path, value.clone())).collect();
            let mut recipe = Recipe { variant: Some(name.into()), ..self.recipe.clone() };
            recipe.set(&settings).and_then(|()| Self::make(recipe)).map_err(|error| {
                error
                    .named_at(self.root().key("variants").key(name).key("set").location())
                    .context(format_args!("variant `{name}`"))
            })
        });
        variants.collect()
    }

    /// Its `sweep`, if it has one.
    pub fn sweep(&self) -> Result<Option<SweepSection>, Error> {
        self.built.file.sweep.as_ref().map(|entry| SweepSection::read(entry, &self.root().key("sweep"))).transpose()
    }

    /// Its `tune`, or the defaults.
    pub fn tune(&self) -> Result<TuneSection, Error> {
        self.built
            .file
            .tune
            .as_ref()
            .map_or(Ok(TuneSection::default()), |entry| TuneSection::read(entry, &self.root().key("tune")))
    }

    /// Every file that it was read from.
    pub fn files(&self) -> Vec<PathBuf> {
        let files = self.path().into_iter().chain(self.built.notes.files.keys().map(PathBuf::as_path));
        files.filter(|path| !is_stdin(path)).map(Path::to_owned).collect()
    }

    /// A digest of the files' contents, the settings and the seed. It does not depend on where the files are.
    pub fn digest(&self) -> u64 {
        let mut contents: Vec<u64> = self.built.notes.files.values().copied().collect();
        contents.sort_unstable();
        let edits: Vec<_> =
            self.recipe.edits.iter().map(|edit| (edit.path.to_string(), edit.value.to_string())).collect();
        cache::digest(&(self.recipe.document.tree().to_string(), contents, edits, self.variant(), self.plan.seed))
    }

    /// The value at a path, if it is stated. An older HPA is also read in its `autoscaling/v2` shape.
    pub fn get(&self, path: &str) -> Result<Option<Value>, Error> {
        let path: FieldPath = path.parse()?;
        let Some(address) = path.object() else { return Ok(path.get(self.recipe.document.tree()).cloned()) };
        let object = self.object(address)?;
        Ok(match path.get(object.tree()) {
            None if catalog::is_older_hpa(object) => path.get(&hpa_as_v2(object.tree())?).cloned(),
            value => value.cloned(),
        })
    }

    /// The scenario as it is written, with the settings made.
    pub fn tree(&self) -> &Value {
        self.recipe.document.tree()
    }

    /// Every object, with the settings made.
    pub fn objects(&self) -> impl Iterator<Item = &Document> {
        (0..self.built.catalog.objects.len()).map(|id| self.document(id))
    }

    /// The object at `KIND/NAME`, with the settings made.
    pub fn object(&self, address: &str) -> Result<&Document, Error> {
        Ok(self.document(self.built.catalog.addressed(address)?))
    }

    /// The `KIND/NAME` of one of its objects.
    pub fn address(&self, object: &Document) -> String {
        self.built.catalog.address(object)
    }

    /// A workload's object. Recorded pods have none.
    pub fn object_of(&self, workload: WorkloadId) -> Option<&Document> {
        Some(self.document(self.built.links.get(workload.index())?.object))
    }

    /// The object that scales a workload at the start.
    pub fn autoscaler_of(&self, workload: WorkloadId) -> Option<&Document> {
        Some(self.document(self.built.links.get(workload.index())?.autoscaler?))
    }

    /// The path of a workload's entry, like `workloads.web`. A setting under it starts from `"*"` if that covers it.
    pub fn workload_path(&self, workload: WorkloadId) -> String {
        let key =
            self.built.links.get(workload.index()).and_then(|link| link.key.as_deref()).filter(|key| *key != EVERY);
        let name = || self.plan.workloads.get(workload.index()).map_or("", |workload| &workload.name);
        FieldPath::of_keys(&["workloads", key.unwrap_or_else(name)]).to_string()
    }

    /// The same scenario with some settings changed, under the same load: `relative` signals keep their unit. Files
    /// that were read are not read again. See [`Error::is_rejected_value`].
    pub fn with(&self, settings: &[Setting]) -> Result<Self, Error> {
        let mut recipe = self.recipe.clone();
        let changed = recipe.set(settings).and_then(|()| match self.with_hpas(&recipe, settings.len(), None)? {
            Some((plan, patched)) => Ok(Self { recipe, plan, built: self.built.clone(), patched }),
            None => Self::make(recipe),
        });
        changed.map_err(Error::rejection)
    }

    /// The settings that were made on its objects, by `--set` or by its variant, and the scenario without them.
    pub fn without_edits(&self) -> Result<(Self, Vec<Setting>), Error> {
        let edits = self.recipe.edits.iter().map(|edit| Setting::new(edit.path.to_string(), edit.value.clone()));
        Ok((Self::make(Recipe { edits: Vec::new(), ..self.recipe.clone() })?, edits.collect()))
    }

    /// The plan of one workload by itself, as [`Plan::only`] gives it, with some settings changed. For settings on its
    /// autoscaler the work does not grow with the number of other workloads.
    pub fn plan_alone(&self, workload: WorkloadId, settings: &[Setting]) -> Result<Plan, Error> {
        let mut recipe = self.recipe.clone();
        let plan =
            recipe.set(settings).and_then(|()| match self.with_hpas(&recipe, settings.len(), Some(workload))? {
                Some((plan, _)) => Ok(plan),
                None => Ok(Self::make(recipe)?.plan.only(workload)),
            });
        plan.map_err(Error::rejection)
    }

    /// The short way, for `count` new settings that change the numbers of running HPAs and nothing else.
    fn with_hpas(
        &self,
        recipe: &Recipe,
        count: usize,
        alone: Option<WorkloadId>,
    ) -> Result<Option<(Plan, Patched)>, Error> {
        let edits = &recipe.edits[self.recipe.edits.len()..];
        let rewritten =
            |event: &replicast_model::PlannedEvent| matches!(event.action, replicast_model::Action::SetAutoscaler(..));
        if edits.len() < count || self.plan.events.iter().any(rewritten) {
            return Ok(None);
        }
        let mut changed = BTreeMap::new();
        for edit in edits {
            let id = self.built.catalog.addressed(edit.path.object().unwrap_or_default())?;
            let is_number = matches!(edit.path.keys().as_slice(), ["spec", key, ..] if *key != "scaleTargetRef");
            if !is_number || !self.built.scaled.contains_key(&id) {
                return Ok(None);
            }
            edit.make(changed.entry(id).or_insert_with(|| self.document(id).clone()))?;
        }
        let mut plan = alone.map_or_else(|| self.plan.clone(), |workload| self.plan.only(workload));
        for (id, document) in &changed {
            let (workload, warned) = &self.built.scaled[id];
            let key = self.built.links[workload.index()].key.as_deref();
            let entry = key.and_then(|key| self.built.file.workloads.get(key));
            let (hpa, keda, problems) = autoscalers::read_hpa(document, &plan.hpa, entry)?;
            let index = alone.map_or(Some(workload.index()), |alone| (alone == *workload).then_some(0));
            let Some(old) = index.and_then(|index| plan.workloads[index].autoscaler.as_mut()) else { return Ok(None) };
            let same =
                |new: &MetricSpec| old.spec.metrics.iter().any(|old| old.source == new.source && old.name == new.name);
            if problems != *warned || !hpa.spec.metrics.iter().all(same) || !keda::same_inputs(edits, keda.as_ref()) {
                return Ok(None);
            }
            let scaled_object = keda.map(|keda| keda.object);
            *old = Arc::new(Autoscaler { spec: Arc::new(hpa.spec), scaled_object, ..Autoscaler::clone(old) });
        }
        Ok(Some((plan, self.patched.clone().into_iter().chain(changed).collect())))
    }
}
