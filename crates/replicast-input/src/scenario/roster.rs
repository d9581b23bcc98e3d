//! The workloads of a run: their names, their objects and their entries under `workloads`.

use std::collections::BTreeMap;
use std::sync::Arc;

use replicast_model::{Container, HpaSpec, PodTemplate, Selector, Workload, WorkloadId, WorkloadModel};

use super::at::At;
use super::catalog::{Catalog, ObjectId, namespace_of};
use super::format::{Named, WorkloadEntry};
use super::model::Modeller;
use super::names::workload_named;
use super::recipe::Units;
use super::signal::Reader;
use crate::objects::{self, Admission, Field, Role, WorkloadObject};
use crate::{Document, Error, Warning};

/// The key of the entry that covers each autoscaled workload that is not listed.
pub(super) const EVERY: &str = "*";

/// What is known of a workload besides what the plan holds.
pub(super) struct Member<'a> {
    pub(super) object: ObjectId,
    /// The entry that covers it, with its key.
    pub(super) entry: Option<(&'a str, &'a WorkloadEntry)>,
    /// What scaled it in the manifests that `-f` replaced, if nothing does now.
    pub(super) former_hpa: Option<Arc<HpaSpec>>,
    /// Those of its first version.
    pub(super) template: Arc<PodTemplate>,
    pub(super) selector: Selector,
    injected: Vec<Container>,
}

#[derive(Default)]
pub(super) struct Roster<'a> {
    pub(super) workloads: Vec<Workload>,
    /// For each workload that has an object. Recorded pods come after them.
    pub(super) members: Vec<Member<'a>>,
    pub(super) by_object: BTreeMap<ObjectId, WorkloadId>,
}

impl<'a> Roster<'a> {
    /// Names the workloads. Their specs and models are still to be read.
    pub(super) fn of(catalog: &Catalog) -> Self {
        let objects = || catalog.with_role(|role| matches!(role, Role::Workload(_)));
        let names = |document: &Document| {
            let qualified = format!("{}/{}", namespace_of(document), document.name());
            [document.name().to_owned(), qualified.clone(), format!("{}/{qualified}", document.kind().to_lowercase())]
        };
        let mut uses = BTreeMap::<String, usize>::new();
        for name in objects().flat_map(|(_, object)| names(&object.document)) {
            *uses.entry(name).or_default() += 1;
        }
        let mut roster = Self::default();
        for (object, found) in objects() {
            let Role::Workload(kind) = found.role else { continue };
            let id = WorkloadId(roster.workloads.len() as u32);
            let unique = names(&found.document).into_iter().find(|name| uses[name] == 1);
            let name = unique.unwrap_or_else(|| format!("{}-{}", found.document.name(), id.0)).into();
            roster.by_object.insert(object, id);
            roster.workloads.push(Workload {
                name,
                namespace: found.document.namespace().map(Arc::from),
                kind,
                spec: None,
                autoscaler: None,
                model: Arc::default(),
                recorded: None,
            });
            let (template, selector) = Default::default();
            roster.members.push(Member {
                object,
                entry: None,
                former_hpa: None,
                template,
                selector,
                injected: Vec::new(),
            });
        }
        roster
    }

    /// The workload that the name at `at` means.
    pub(super) fn named(&self, name: &str, at: &At) -> Result<WorkloadId, Error> {
        workload_named(name, &self.workloads).map_err(|error| error.at(at.location()))
    }

    /// Adds a file of recorded pods.
    pub(super) fn add_recorded(&mut self, workload: Workload, at: &At) -> Result<(), Error> {
        if self.workloads.iter().any(|other| other.name == workload.name) {
            return Err(at
                .error(format!("another workload is named `{}`", workload.name))
                .help("give these pods a `name`"));
        }
        self.workloads.push(workload);
        Ok(())
    }

    /// Gives each workload its entry.
    pub(super) fn cover(
        &mut self,
        entries: &'a Named<WorkloadEntry>,
        at: &At,
        autoscaled: impl Iterator<Item = WorkloadId>,
    ) -> Result<(), Error> {
        for (key, entry) in entries.iter().filter(|(key, _)| *key != EVERY) {
            let id = self.named(key, &at.key(key))?;
            if let Some((earlier, _)) = self.members[id.index()].entry.replace((key, entry)) {
                return Err(at.key(key).error(format!("`{key}` and `{earlier}` are the same workload")));
            }
        }
        if let Some(entry) = entries.get(EVERY) {
            for id in autoscaled {
                self.members[id.index()].entry.get_or_insert((EVERY, entry));
            }
        }
        Ok(())
    }

    /// Reads one version of a workload's object.
    pub(super) fn read(
        &self,
        id: WorkloadId,
        document: &Document,
        catalog: &Catalog,
        admission: &Admission,
        warnings: &mut Vec<Warning>,
    ) -> Result<WorkloadObject, Error> {
        let referenced = objects::workload_ref(document.tree())
            .and_then(|(kind, name)| catalog.find(kind, name, document.namespace()));
        let referenced = referenced.map(|object| catalog.objects[object].document.tree());
        let (at, injected) = (At::root(document), &self.members[id.index()].injected);
        let object =
            at.read(warnings, |tree, problems| objects::workload(tree, referenced, admission, injected, problems))?;
        at.key("spec").key("replicas").at_most(object.spec.replicas.unwrap_or(0), crate::limits::PODS, "pods")?;
        Ok(object)
    }

    /// Reads every workload's first version and its entry. `hpas` holds each one's first autoscaler.
    pub(super) fn fill(
        &mut self,
        at: &At,
        catalog: &Catalog,
        admission: &Admission,
        hpas: &BTreeMap<WorkloadId, Arc<HpaSpec>>,
        units: &mut Arc<Units>,
        reader: &mut Reader,
    ) -> Result<(), Error> {
        let idle = Arc::new(WorkloadModel::default());
        for index in 0..self.members.len() {
            let (id, entry) = (WorkloadId(index as u32), self.members[index].entry);
            let object = &catalog.objects[self.members[index].object];
            let entry = entry.map(|(key, entry)| (at.key(key), key, entry));
            if let Some((at, _, entry)) = &entry {
                self.members[index].injected = injected(entry, at)?;
            }
            // One that comes later is read again, and warned of, when it is applied.
            let warnings = if object.at_start { &mut reader.notes.warnings } else { &mut Vec::new() };
            let WorkloadObject { spec, selector, .. } =
                self.read(id, &object.document, catalog, admission, warnings)?;
            let (workload, template) = (&mut self.workloads[index], spec.template.clone());
            workload.spec = object.at_start.then(|| Arc::new(spec));
            workload.model = match &entry {
                Some((at, key, entry)) => {
                    if *key != EVERY {
                        check_containers(entry, at, &template, catalog.versions(self.members[index].object))?;
                    }
                    let (hpa, former_hpa) = (hpas.get(&id).map(Arc::as_ref), self.members[index].former_hpa.as_deref());
                    Arc::new(
                        Modeller {
                            id,
                            name: &workload.name,
                            entry,
                            at,
                            template: &template,
                            hpa,
                            former_hpa,
                            units,
                            reader,
                        }
                        .model()?,
                    )
                }
                None => idle.clone(),
            };
            (self.members[index].template, self.members[index].selector) = (template, selector);
        }
        Ok(())
    }
}

fn injected(entry: &WorkloadEntry, at: &At) -> Result<Vec<Container>, Error> {
    let read = |name: &str| {
        at.key("containers").key(name).key("injected").read(&mut Vec::new(), |tree, _| {
            let resources = |key| Field::root(tree).get(key).resources();
            Ok(Container {
                name: name.to_owned(),
                requests: resources("requests")?,
                limits: resources("limits")?,
                sidecar: false,
            })
        })
    };
    entry.containers.iter().filter(|(_, container)| container.injected.is_some()).map(|(name, _)| read(name)).collect()
}

/// Fails if the entry names a container that no version of the workload has.
fn check_containers<'d>(
    entry: &WorkloadEntry,
    at: &At,
    template: &PodTemplate,
    later: impl Iterator<Item = &'d Document> + Clone,
) -> Result<(), Error> {
    let first = || template.containers.iter().map(|container| container.name.as_str());
    let added = |name: &str| {
        let specs = later.clone().map(|document| &document.tree()["spec"]["template"]["spec"]);
        let lists = specs.flat_map(|spec| [&spec["containers"], &spec["initContainers"]]);
        lists.filter_map(|list| list.as_array()).flatten().any(|container| container["name"] == name)
    };
    match entry.containers.names().find(|name| !first().any(|known| known == *name) && !added(name)) {
        None => Ok(()),
        Some(name) => Err(at.key("containers").key(name).unknown("container", name, first()).help(format!(
            "{} If a webhook adds it, say `injected: {{requests: ...}}`",
            sentence(crate::suggest(name, first()))
        ))),
    }
}

fn sentence(text: String) -> String {
    if text.ends_with('?') { text } else { text + "." }
}
