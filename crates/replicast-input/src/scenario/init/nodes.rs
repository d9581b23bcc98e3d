//! The `cluster` of a first scenario, from a dump of nodes.

use std::collections::BTreeSet;

use replicast_model::{CPU, MEMORY, PODS, Quantity, ResourceList, ZONE_LABEL};
use serde_json::Value;

use super::traces::Traces;
use super::{GUESS, Page, flow, scalar};
use crate::objects::{self, ObservedGroup, Role};
use crate::scenario::Scenario;
use crate::{Document, Error, Warning};

/// Parts of the keys of labels that clouds put on every node by the dozen.
const PROVIDER_LABELS: [&str; 7] =
    ["kubernetes.", "k8s.", "amazonaws.com", "eksctl.io", "google.com", "gke.io", "azure.com"];
const TELLING_LABELS: [&str; 4] =
    [ZONE_LABEL, "node.kubernetes.io/instance-type", "kubernetes.io/os", "kubernetes.io/arch"];

/// What else makes nodes, with a label that it puts on them and the label's value, if that matters.
const OTHER_MAKERS: [(&str, &str, Option<&str>); 4] = [
    ("Karpenter", "karpenter.sh/nodepool", None),
    ("Karpenter", "karpenter.sh/provisioner-name", None),
    ("Fargate", "eks.amazonaws.com/compute-type", Some("fargate")),
    ("Virtual Kubelet", "type", Some("virtual-kubelet")),
];

pub(super) struct Nodes<'a> {
    groups: Vec<ObservedGroup>,
    /// The kubelets' version.
    version: Option<&'a str>,
    /// The MachineDeployments that state their own bounds.
    bounded: BTreeSet<String>,
    /// Every word in the pods' scheduling constraints.
    mentioned: BTreeSet<&'a str>,
}

fn words<'a>(tree: &'a Value, found: &mut BTreeSet<&'a str>) {
    match tree {
        Value::String(text) => drop(found.insert(text)),
        Value::Array(items) => items.iter().for_each(|item| words(item, found)),
        Value::Object(fields) => fields.iter().for_each(|(key, field)| {
            found.insert(key);
            words(field, found);
        }),
        _ => {}
    }
}

/// The resources that pods compete for. Memory is rounded down to a readable size.
fn resources(list: &ResourceList) -> String {
    let shown = list
        .0
        .iter()
        .filter(|(name, _)| [CPU, MEMORY, PODS, "ephemeral-storage"].contains(&name.as_str()) || name.contains('/'));
    let readable = |name: &str, amount: Quantity| match name {
        MEMORY | "ephemeral-storage" => Quantity::from_units(amount.units() >> 20 << 20),
        _ => amount,
    };
    flow(shown.map(|(name, amount)| (name, readable(name, *amount).to_string())))
}

fn unmodelled(group: &ObservedGroup) -> Option<String> {
    let (maker, ..) = OTHER_MAKERS
        .into_iter()
        .find(|(_, key, value)| group.labels.get(*key).is_some_and(|found| value.is_none_or(|value| value == found)))?;
    Some(format!("{maker} is not modelled; the cluster-autoscaler stands in for it"))
}

impl<'a> Nodes<'a> {
    /// `needed` says that the user named dumps, so that finding no node is an error.
    pub(super) fn of(bare: &'a Scenario, dumps: &'a [Document], needed: bool) -> Result<Self, Error> {
        let (mut nodes, mut version) = (Vec::new(), None);
        let (mut bounded, mut mentioned) = (BTreeSet::new(), BTreeSet::new());
        for object in bare.objects().chain(dumps) {
            let tree = object.tree();
            match Role::of(tree) {
                Role::Node => {
                    nodes.push(objects::node(tree).map_err(|problem| object.locate(problem))?);
                    version = version.or(tree["status"]["nodeInfo"]["kubeletVersion"].as_str());
                }
                Role::MachineGroup => {
                    let machines =
                        objects::machine_group(tree, &mut Vec::new()).map_err(|problem| object.locate(problem))?;
                    bounded.extend(machines.bounds.map(|_| machines.name));
                }
                _ => {
                    let specs = [&tree["spec"], &tree["spec"]["template"]["spec"]];
                    for key in ["nodeSelector", "affinity", "topologySpreadConstraints"] {
                        specs.iter().for_each(|spec| words(&spec[key], &mut mentioned));
                    }
                }
            }
        }
        if needed && nodes.is_empty() {
            return Err(
                Error::new("--nodes holds no Node").help("make it with `kubectl get nodes -o yaml > nodes.yaml`")
            );
        }
        Ok(Self { groups: objects::node_groups(nodes), version, bounded, mentioned })
    }

    /// One for each group that the cluster-autoscaler does not really scale.
    pub(super) fn warnings(&self) -> impl Iterator<Item = Warning> {
        self.groups.iter().filter_map(|group| {
            Some(Error::new(format!("node group `{}`: {}", group.name, unmodelled(group)?)).into_warning())
        })
    }

    pub(super) fn write(&self, page: &mut Page, traces: &Traces) -> Result<(), Error> {
        if self.groups.is_empty() {
            page.line(0, "\n# cluster:", "");
            page.line(0, "#   nodeGroups:", "with none, there is room for every pod");
            page.line(0, "#     general: {min: 1, max: 10, allocatable: {cpu: 3920m, memory: 15Gi}}", "");
            return Ok(());
        }
        page.line(0, "\ncluster:", "");
        if let Some(release) = self.version.and_then(|version| objects::release(&version.into(), &mut Vec::new()).ok())
        {
            page.line(1, format!("version: \"{release}\""), "");
        }
        page.line(1, "nodeGroups:", "");
        self.groups.iter().try_for_each(|group| self.write_group(group, page, traces))
    }

    fn write_group(&self, group: &ObservedGroup, page: &mut Page, traces: &Traces) -> Result<(), Error> {
        let recorded = traces.nodes_of(&group.name, self.groups.len() == 1)?;
        page.line(2, format!("{}:", scalar(&group.name)), &unmodelled(group).unwrap_or_default());
        if !self.bounded.contains(&group.name) {
            let (least, most) =
                recorded.as_ref().map_or((1.0, 0.0), |nodes| (nodes.trace.summary.min, nodes.trace.summary.max));
            page.line(3, format!("min: {least:.0}"), GUESS);
            page.line(3, format!("max: {:.0}", (most.max(group.count.into()) * 3.0).max(10.0)), GUESS);
        }
        // Today's count says nothing of when the recording began.
        if recorded.is_none() {
            page.line(3, format!("initial: {}", group.count), "");
        }
        page.line(3, format!("allocatable: {}", resources(&group.allocatable)), "");
        if !group.capacity.0.is_empty() {
            page.line(3, format!("capacity: {}", resources(&group.capacity)), "");
        }
        let matters = |(key, value): &(&String, &String)| {
            let is_pool = key.contains("pool") || key.contains("group");
            TELLING_LABELS.contains(&key.as_str())
                || self.mentioned.contains(key.as_str())
                || (is_pool && group.name.starts_with(value.as_str()))
                || !PROVIDER_LABELS.iter().any(|part| key.contains(part))
        };
        page.line(3, "labels:", "");
        for (key, value) in group.labels.iter().filter(matters) {
            page.line(4, format!("{}: {}", scalar(key), scalar(value)), "");
        }
        if !group.taints.is_empty() {
            let taints = group.taints.iter().map(|taint| {
                flow([
                    ("key", scalar(&taint.key)),
                    ("value", scalar(&taint.value)),
                    ("effect", format!("{:?}", taint.effect)),
                ])
            });
            page.line(3, format!("taints: [{}]", taints.collect::<Vec<_>>().join(", ")), "");
        }
        recorded.into_iter().for_each(|nodes| page.line(3, format!("observed: {{nodes: {}}}", nodes.signal(page)), ""));
        Ok(())
    }
}
