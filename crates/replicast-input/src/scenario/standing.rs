//! The objects that admit pods, and the workloads whose pods they admit, as they stand at a moment of the run.

use std::collections::BTreeMap;
use std::sync::Arc;

use replicast_model::{Action, HpaFlags, PodTemplate, WorkloadSpec};

use super::at::At;
use super::catalog::{Catalog, ObjectId, namespace_of};
use super::notes::Notes;
use super::roster::Roster;
use crate::objects::{Admission, Role};
use crate::{Document, Error};

pub(super) struct Standing<'a> {
    catalog: &'a Catalog,
    flags: &'a HpaFlags,
    documents: BTreeMap<ObjectId, &'a Document>,
    pub(super) admission: Admission,
}

fn admits(role: &Role) -> bool {
    matches!(role, Role::Admission | Role::Quota)
}

impl<'a> Standing<'a> {
    /// At the start. A class that comes later is there already, since it changes only pods that name it.
    pub(super) fn new(catalog: &'a Catalog, flags: &'a HpaFlags, notes: &mut Notes) -> Result<Self, Error> {
        let followed = catalog.with_role(|role| admits(role) || matches!(role, Role::Workload(_)));
        let present = followed.filter(|(_, object)| object.at_start || object.document.kind().ends_with("Class"));
        let documents = present.map(|(id, object)| (id, &object.document)).collect();
        let mut standing = Self { catalog, flags, documents, admission: Admission::new(flags) };
        standing.admission = standing.read_admission()?;
        warn_of_uncharged_pods(catalog, notes);
        Ok(standing)
    }

    fn read_admission(&self) -> Result<Admission, Error> {
        let mut admission = Admission::new(self.flags);
        for (_, document) in self.documents.iter().filter(|(id, _)| admits(&self.catalog.objects[**id].role)) {
            admission.add(document.tree()).map_err(|problem| document.locate(problem))?;
        }
        Ok(admission)
    }

    /// Notes a new version of an object, or with `None` that it is gone. Gives the actions that pass a change of
    /// admission on to the workloads that are there.
    pub(super) fn write(
        &mut self,
        id: ObjectId,
        version: Option<&'a Document>,
        roster: &Roster<'_>,
        event: &At,
        notes: &mut Notes,
    ) -> Result<Vec<Action>, Error> {
        let old = match version {
            Some(version) => self.documents.insert(id, version),
            None => self.documents.remove(&id),
        };
        if !admits(&self.catalog.objects[id].role) || old.map(Document::tree) == version.map(Document::tree) {
            return Ok(Vec::new());
        }
        let admission = self.read_admission()?;
        let before = std::mem::replace(&mut self.admission, admission);
        let mut actions = Vec::new();
        for (&workload, document) in
            self.documents.iter().filter_map(|(id, each)| Some((roster.by_object.get(id)?, each)))
        {
            let read = |admission| roster.read(workload, document, self.catalog, admission, &mut Vec::new());
            let (old, new) = (read(&before)?.spec.template, read(&self.admission)?.spec);
            if new.template.refused.is_none() && *new.template != (PodTemplate { refused: None, ..(*old).clone() }) {
                let message = format!("this changes the pods of `{}` only from its next rollout on", document.name());
                notes.warn(
                    event
                        .error(message)
                        .help("add a `rollout` event; a real cluster also changes pods that a scale-up adds"),
                );
            }
            if new.template != old {
                actions.push(Action::SetWorkload(workload, Some(Arc::new(WorkloadSpec { replicas: None, ..new }))));
            }
        }
        Ok(actions)
    }
}

fn warn_of_uncharged_pods(catalog: &Catalog, notes: &mut Notes) {
    for (_, quota) in catalog.with_role(|role| *role == Role::Quota) {
        let mut daemon_sets = catalog.with_role(|role| *role == Role::DaemonSet).map(|(_, object)| &object.document);
        if let Some(daemon_set) = daemon_sets.find(|each| namespace_of(each) == namespace_of(&quota.document)) {
            let message = format!("the pods of DaemonSet `{}` are not charged to this quota", daemon_set.name());
            notes.warn(At::root(&quota.document).error(message).help("lower the quota by what they take"));
        }
    }
}
