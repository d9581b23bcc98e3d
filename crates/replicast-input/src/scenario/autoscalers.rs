//! Joins each HPA to its target, and to the other workloads and HPAs whose pods it also selects.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use replicast_model::{
    Autoscaler, HpaFlags, HpaSpec, MetricSource, MetricSpec, Operator, Release, WorkloadId, WorkloadModel,
};

use super::at::At;
use super::catalog::{Catalog, ObjectId};
use super::format::WorkloadEntry;
use super::notes::{Fact, Notes};
use super::roster::{EVERY, Member, Roster};
use super::window::Window;
use crate::keda::{self, KedaObject};
use crate::objects::{self, Role};
use crate::problem::{Problem, nearest};
use crate::{Document, Error, FieldPath, hpa, limits};

/// Left-out autoscalers that get a warning each; the others are counted.
const NAMED: usize = 5;

/// One version of an HPA, or of a ScaledObject.
#[derive(Clone)]
pub(super) struct Scaler {
    pub(super) document: Document,
    pub(super) target: WorkloadId,
    pub(super) spec: Arc<HpaSpec>,
    pub(super) problems: Vec<Problem>,
    no_effect: Vec<Problem>,
    /// Set if it is a ScaledObject.
    pub(super) keda: Option<KedaObject>,
}

/// Reads an HPA or a ScaledObject, within the limits. `entry` is that of its target.
pub(super) fn read_hpa<'a>(
    document: &'a Document,
    flags: &HpaFlags,
    entry: Option<&WorkloadEntry>,
) -> Result<(hpa::HpaObject<'a>, Option<KedaObject>, Vec<Problem>), Error> {
    let mut problems = Vec::new();
    let read = if document.kind() == "ScaledObject" {
        let facts = |trigger: &str| super::keda::facts(entry, trigger);
        keda::read(document.tree(), flags, &facts, &mut problems).map(|(hpa, keda)| (hpa, Some(keda)))
    } else {
        hpa::read(document.tree(), flags, &mut problems).map(|hpa| (hpa, None))
    };
    let (mut object, keda) = read.map_err(|problem| document.locate(problem))?;
    let most = limits::PODS as i32;
    if object.spec.min_replicas > most {
        let message = format!("{} pods are above the limit of {most}", object.spec.min_replicas);
        return Err(document.locate(Problem::new("/spec/minReplicas", message)));
    }
    // A huge maximum is how people write that there is none.
    if object.spec.max_replicas > most {
        object.spec.max_replicas = most;
        problems.push(Problem::new("/spec/maxReplicas", format!("no more than {most} pods are simulated")));
    }
    Ok((object, keda, problems))
}

impl Scaler {
    /// `None`, with a warning, if the target is of a kind that is not modelled.
    pub(super) fn read(
        document: &Document,
        flags: &HpaFlags,
        catalog: &Catalog,
        roster: &Roster,
        notes: &mut Notes,
    ) -> Result<Option<Self>, Error> {
        if catalog.is_generated(document) {
            return Ok(None);
        }
        let object = catalog.target_of(document);
        let target = object.and_then(|object| roster.by_object.get(&object).copied());
        let entry = target.and_then(|target| Some(roster.members[target.index()].entry?.1));
        let (hpa::HpaObject { target_kind: kind, target_name: name, spec, no_effect }, keda, problems) =
            read_hpa(document, flags, entry)?;
        if let Some(target) = target {
            let (document, spec) = (document.clone(), Arc::new(spec));
            return Ok(Some(Self { document, target, spec, problems, no_effect, keda }));
        }
        let at = At::root(document).key("spec").key("scaleTargetRef");
        let is_known = objects::kind_named(kind).is_some();
        if object.is_some() && matches!(object.map(|id| catalog.objects[id].role), Some(Role::Other)) || !is_known {
            notes.warn(
                at.error(format!("{} is left out: its target, {kind} `{name}`, is not modelled", title(document))),
            );
            return Ok(None);
        }
        let describe = |document: &Document| match document.namespace() {
            Some(namespace) => format!("{} {} in {namespace}", document.kind(), document.name()),
            None => format!("{} {}", document.kind(), document.name()),
        };
        let others: Vec<_> =
            roster.members.iter().map(|member| describe(&catalog.objects[member.object].document)).collect();
        let help = match nearest(&format!("{kind} {name}"), &others) {
            Some(other) => format!("did you mean {other}? If not, add its manifest"),
            None => "add its manifest".to_owned(),
        };
        Err(at
            .key("name")
            .error(format!("{} scales {kind} `{name}`, which is not among the manifests", title(document)))
            .help(help))
    }
}

/// The HPAs that exist at some moment of the run.
pub(super) struct Autoscalers<'a> {
    roster: &'a Roster<'a>,
    release: Release,
    window: Window,
    /// Workloads by the namespace and each label of their pods.
    labelled: BTreeMap<(&'a str, &'a str, &'a str), Vec<WorkloadId>>,
    /// Each HPA, with the workloads whose pods it selects.
    live: BTreeMap<ObjectId, (Scaler, Vec<WorkloadId>)>,
    /// For each workload, the HPAs that select its pods.
    selecting: Vec<BTreeSet<ObjectId>>,
    left_out: BTreeSet<WorkloadId>,
}

impl<'a> Autoscalers<'a> {
    pub(super) fn new(roster: &'a Roster<'a>, release: Release, window: Window) -> Self {
        let mut labelled = BTreeMap::<_, Vec<_>>::new();
        for (id, member) in (0..).map(WorkloadId).zip(&roster.members) {
            for (key, value) in &member.template.labels {
                labelled
                    .entry((member.template.namespace.as_str(), key.as_str(), value.as_str()))
                    .or_default()
                    .push(id);
            }
        }
        let selecting = vec![BTreeSet::new(); roster.members.len()];
        Self { roster, release, window, labelled, live: BTreeMap::new(), selecting, left_out: BTreeSet::new() }
    }

    /// The target, and then every other workload whose pods its selector matches.
    fn selected_by(&self, target: WorkloadId) -> Vec<WorkloadId> {
        let Member { template, selector, .. } = &self.roster.members[target.index()];
        let exact = selector.0.iter().filter(|requirement| requirement.operator == Operator::In).map(|requirement| {
            let labelled = |value: &'a String| {
                self.labelled.get(&(template.namespace.as_str(), requirement.key.as_str(), value.as_str()))
            };
            requirement.values.iter().filter_map(labelled).collect::<Vec<_>>()
        });
        let candidates: Vec<WorkloadId> =
            match exact.min_by_key(|lists| lists.iter().map(|list| list.len()).sum::<usize>()) {
                Some(lists) => lists.into_iter().flatten().copied().collect(),
                None if selector.0.is_empty() => Vec::new(),
                None => (0..self.roster.members.len() as u32).map(WorkloadId).collect(),
            };
        let matches = |id: &WorkloadId| {
            let other = &self.roster.members[id.index()].template;
            *id != target && other.namespace == template.namespace && selector.matches(&other.labels)
        };
        std::iter::once(target).chain(candidates.into_iter().filter(matches)).collect()
    }

    /// Adds or replaces an HPA, unless nothing supplies one of its metrics. `entries` is the scenario's `workloads`.
    pub(super) fn add(
        &mut self,
        id: ObjectId,
        scaler: Scaler,
        entries: &At,
        catalog: &Catalog,
        notes: &mut Notes,
    ) -> Result<(), Error> {
        self.remove(id);
        notes.warnings.extend(scaler.problems.iter().map(|problem| scaler.document.warn(problem.clone())));
        notes.facts.extend(scaler.no_effect.iter().map(|problem| Fact::NoEffect {
            path: format!(
                "{}:{}",
                catalog.address(&scaler.document),
                problem.pointer.trim_start_matches('/').replace('/', ".")
            ),
        }));
        let (member, workload) =
            (&self.roster.members[scaler.target.index()], &self.roster.workloads[scaler.target.index()].name);
        let model = &self.roster.workloads[scaler.target.index()].model;
        if let Some(metric) = scaler.supplied_spec().metrics.iter().find(|metric| !supplies(member, model, metric)) {
            let (hpa, name) = (title(&scaler.document), &metric.name);
            let help = how_to_supply(metric, workload, entries.document.has_text());
            if let Some((key, _)) = member.entry.filter(|(key, _)| *key != EVERY) {
                let message =
                    format!("{hpa} scales on `{name}`, but nothing says how `{name}` follows the load of `{workload}`");
                return Err(entries.key(key).error(message).help(help));
            }
            if self.left_out.insert(scaler.target) {
                notes.facts.push(Fact::AutoscalerLeftOut { workload: scaler.target, metric: name.clone() });
                if self.left_out.len() <= NAMED {
                    notes.warn(
                        At::root(&scaler.document)
                            .error(format!("{hpa} is left out, since nothing supplies `{name}`"))
                            .help(help),
                    );
                }
            }
            return Ok(());
        }
        if let Some((_, problem)) = scaler.keda.as_ref().and_then(|keda| keda.unknown_thresholds.first()) {
            return Err(scaler.document.locate(problem.clone()));
        }
        scaler.check_triggers(self.roster, self.window, entries, notes)?;
        if let Some((first, _)) = self.scaler_of(scaler.target).filter(|_| self.release < Release(26)) {
            let message = format!(
                "two HPAs that fight over `{workload}` are not modelled; only `{}` runs",
                self.live[&first].0.document.name()
            );
            notes.warn(At::root(&scaler.document).error(message));
        }
        let selected = self.selected_by(scaler.target);
        for workload in &selected {
            self.selecting[workload.index()].insert(id);
        }
        self.live.insert(id, (scaler, selected));
        Ok(())
    }

    pub(super) fn remove(&mut self, id: ObjectId) {
        for workload in self.live.remove(&id).into_iter().flat_map(|(_, selected)| selected) {
            self.selecting[workload.index()].remove(&id);
        }
    }

    /// The HPAs that select some of the pods that this one does, itself included.
    fn neighbours(&self, id: ObjectId) -> BTreeSet<ObjectId> {
        let selected = self.live.get(&id).into_iter().flat_map(|(_, selected)| selected);
        selected.flat_map(|workload| &self.selecting[workload.index()]).copied().collect()
    }

    /// The workloads whose autoscalers depend on this HPA.
    pub(super) fn affected_by(&self, id: ObjectId) -> impl Iterator<Item = WorkloadId> {
        self.neighbours(id).into_iter().map(|id| self.live[&id].0.target)
    }

    /// The first HPA that targets a workload.
    pub(super) fn scaler_of(&self, workload: WorkloadId) -> Option<(ObjectId, &Scaler)> {
        let selecting = self.selecting.get(workload.index())?.iter().map(|id| (*id, &self.live[id].0));
        selecting.into_iter().find(|(_, scaler)| scaler.target == workload)
    }

    /// What scales a workload.
    pub(super) fn of(&self, workload: WorkloadId) -> Option<Arc<Autoscaler>> {
        let (id, scaler) = self.scaler_of(workload)?;
        let rivals = self.neighbours(id).into_iter().filter(|other| *other != id);
        Some(Arc::new(Autoscaler {
            name: scaler.keda.as_ref().map_or(scaler.document.name(), |keda| &keda.hpa_name).to_owned(),
            spec: scaler.spec.clone(),
            scaled_object: scaler.keda.as_ref().map(|keda| keda.object.clone()),
            also_selects: self.live[&id].1[1..].to_vec(),
            rivals: rivals.map(|other| self.live[&other].0.document.name().to_owned()).collect(),
        }))
    }

    /// The workloads whose autoscalers were left out.
    pub(super) fn finish(self, notes: &mut Notes) -> BTreeSet<WorkloadId> {
        if let Some(more @ 1..) = self.left_out.len().checked_sub(NAMED) {
            notes.warn(Error::new(format!("{more} more HPAs are left out, since nothing supplies their metrics")));
        }
        self.left_out
    }
}

fn title(document: &Document) -> String {
    format!("{} `{}`", if document.kind() == "ScaledObject" { "ScaledObject" } else { "HPA" }, document.name())
}

fn supplies(member: &Member, model: &WorkloadModel, metric: &MetricSpec) -> bool {
    let Some((_, entry)): Option<(_, &WorkloadEntry)> = member.entry else { return false };
    let mut containers = member.template.containers.iter().enumerate();
    match &metric.source {
        MetricSource::Resource => {
            containers.any(|(index, container)| entry.usage(index, &container.name, &metric.name).is_some())
        }
        // With no such container the real HPA fails too, and the run shows it.
        MetricSource::ContainerResource(name) => containers
            .find(|(_, container)| container.name == *name)
            .is_none_or(|(index, _)| entry.usage(index, name, &metric.name).is_some()),
        _ => model.metrics.contains_key(&metric.name),
    }
}

/// What would supply a metric: lines for the scenario's file or, with none, a setting.
fn how_to_supply(metric: &MetricSpec, workload: &str, has_file: bool) -> String {
    let name = metric.name.as_str();
    let resource = if name == replicast_model::MEMORY { "{base: 200Mi}" } else { "{base: 20m, perLoad: 5m}" };
    let (keys, usage) = match &metric.source {
        MetricSource::Resource => (vec![name], resource),
        MetricSource::ContainerResource(container) => (vec!["containers", container, name], resource),
        _ => (vec!["metrics", name], "{perLoad: 1}"),
    };
    if !has_file {
        let path = FieldPath::of_keys(&[&["workloads", workload], &keys[..]].concat());
        return format!("say so like --set '{path}={usage}', or let `replicast init` write a scenario");
    }
    let lines = format!("{}: {usage}{}", keys.join(": {"), "}".repeat(keys.len() - 1));
    format!("add `{lines}` under workloads.{workload}, with your own numbers")
}
