//! How manifests are read, with no scenario around them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use replicast_model::{HpaFlags, HpaSpec, PodTemplate, Release, ScaledObject, WorkloadKind, WorkloadSpec};

use crate::keda::{self, TriggerFacts};
pub use crate::objects::ObservedGroup;
use crate::objects::{self, Admission, Role};
use crate::problem::Problem;
use crate::{Document, Error, Location, Warning, hpa};

/// What some manifests hold. Every feature gate is taken to be on, since no cluster is known.
#[derive(Debug, Default)]
pub struct Inventory {
    /// The workloads, after admission.
    pub workloads: Vec<ListedWorkload>,
    /// The HPAs, and those that KEDA would generate.
    pub autoscalers: Vec<ListedAutoscaler>,
    /// The DaemonSets' names and pods.
    pub daemon_sets: Vec<(String, PodTemplate)>,
    /// The groups that the nodes fall into.
    pub node_groups: Vec<ObservedGroup>,
    /// The kind and name of each other object that a run reads.
    pub others: Vec<(String, String)>,
    /// How many objects of each kind play no part.
    pub skipped: BTreeMap<String, usize>,
    /// What is not modelled, or has no effect.
    pub warnings: Vec<Warning>,
}

/// A workload in an [`Inventory`].
#[derive(Debug)]
pub struct ListedWorkload {
    /// The name.
    pub name: String,
    /// The kind.
    pub kind: WorkloadKind,
    /// The object.
    pub spec: WorkloadSpec,
}

/// An HPA or a ScaledObject in an [`Inventory`].
#[derive(Debug)]
pub struct ListedAutoscaler {
    /// The HPA's name.
    pub name: String,
    /// The namespace.
    pub namespace: String,
    /// What it scales, as `KIND/NAME`.
    pub target: String,
    /// The HPA's spec.
    pub spec: HpaSpec,
    /// The ScaledObject that it is generated from.
    pub scaled_object: Option<Arc<ScaledObject>>,
}

impl Inventory {
    /// Reads every object. `source` names where they are from.
    ///
    /// # Errors
    /// If there is no object, or a cluster would refuse one.
    pub fn of(source: &str, documents: &[Document]) -> Result<Self, Error> {
        let objects = || documents.iter().filter(|document| !document.kind().is_empty());
        if objects().next().is_none() {
            let help = "an object has an `apiVersion` and a `kind`; to check a scenario, use `replicast run`";
            return Err(Error::new("this holds no Kubernetes object and no trace")
                .at(Location::file(source))
                .help(help));
        }
        let flags = HpaFlags { scale_to_zero: true, configurable_tolerance: true, ..HpaFlags::of(Release::default()) };
        let mut reader = Reader { documents, flags, admission: Admission::new(&flags), nodes: Vec::new() };
        for document in objects().filter(|document| matches!(Role::of(document.tree()), Role::Admission | Role::Quota))
        {
            reader.admission.add(document.tree()).map_err(|problem| document.locate(problem))?;
        }
        let mut inventory = Self::default();
        for document in objects() {
            let mut problems = Vec::new();
            objects::unmodelled(document.tree(), &mut problems);
            reader.read(document, &mut inventory, &mut problems).map_err(|problem| document.locate(problem))?;
            inventory.warnings.extend(problems.into_iter().map(|problem| document.warn(problem)));
        }
        let scaled: BTreeSet<_> =
            inventory.autoscalers.iter().map(|each| (each.namespace.as_str(), each.target.clone())).collect();
        let overwrites = |document: &&Document| {
            let target =
                (document.namespace().unwrap_or("default"), format!("{}/{}", document.kind(), document.name()));
            !document.tree()["spec"]["replicas"].is_null() && !document.is_from_cluster() && scaled.contains(&target)
        };
        let problem = || {
            Problem::new("/spec/replicas", "each apply of `replicas` overwrites the autoscaler's count")
                .help("take it out")
        };
        inventory.warnings.extend(objects().filter(overwrites).map(|document| document.warn(problem())));
        inventory.node_groups = objects::node_groups(reader.nodes);
        Ok(inventory)
    }
}

struct Reader<'a> {
    documents: &'a [Document],
    flags: HpaFlags,
    admission: Admission,
    nodes: Vec<objects::Node>,
}

impl Reader<'_> {
    fn read(&mut self, document: &Document, into: &mut Inventory, warnings: &mut Vec<Problem>) -> Result<(), Problem> {
        let (tree, name) = (document.tree(), document.name().to_owned());
        match Role::of(tree) {
            Role::Workload(kind) => {
                let referenced = objects::workload_ref(tree).and_then(|reference| {
                    let mut near = self.documents.iter().filter(|other| other.namespace() == document.namespace());
                    near.find(|other| (other.kind(), other.name()) == reference).map(Document::tree)
                });
                let spec = objects::workload(tree, referenced, &self.admission, &[], warnings)?.spec;
                if objects::is_autoscaler(tree) {
                    let mut flags = replicast_model::AutoscalerFlags::of(self.flags.release);
                    objects::apply_autoscaler_args(&mut flags, tree, warnings)?;
                }
                into.workloads.push(ListedWorkload { name, kind, spec });
            }
            role @ (Role::Hpa | Role::ScaledObject) => {
                into.autoscalers.push(self.autoscaler(document, role, warnings)?)
            }
            Role::DaemonSet => into.daemon_sets.push((name, objects::daemon_set(tree, &self.admission, warnings)?)),
            Role::Node => self.nodes.push(objects::node(tree)?),
            Role::Other => *into.skipped.entry(document.kind().to_owned()).or_default() += 1,
            role => {
                match role {
                    Role::Quota => objects::quota(tree, warnings).map(drop),
                    Role::Budget => objects::budget(tree).map(drop),
                    Role::Service => objects::service(tree).map(drop),
                    Role::ApiService => objects::api_service(tree).map(drop),
                    Role::Scheduler => objects::scheduler_scoring(tree, warnings).map(drop),
                    Role::Priorities => objects::priorities(tree, &[], warnings).map(drop),
                    Role::MachineGroup => objects::machine_group(tree, warnings).map(drop),
                    _ => Ok(()),
                }?;
                into.others.push((document.kind().to_owned(), name));
            }
        }
        Ok(())
    }

    fn autoscaler(
        &self,
        document: &Document,
        role: Role,
        warnings: &mut Vec<Problem>,
    ) -> Result<ListedAutoscaler, Problem> {
        let (tree, meta) = (document.tree(), objects::meta(document.tree())?);
        let (hpa, name, scaled_object) = if role == Role::Hpa {
            (hpa::read(tree, &self.flags, warnings)?, meta.name.to_owned(), None)
        } else {
            let (hpa, keda) = keda::read(tree, &self.flags, &|_| TriggerFacts::default(), warnings)?;
            warnings.extend(keda.unknown_thresholds.into_iter().map(|(_, problem)| problem));
            (hpa, keda.hpa_name, Some(keda.object))
        };
        let target = format!("{}/{}", hpa.target_kind, hpa.target_name);
        Ok(ListedAutoscaler { name, namespace: meta.namespace.to_owned(), target, spec: hpa.spec, scaled_object })
    }
}
