//! Dumps of nodes, and the groups that they fall into.

use std::collections::BTreeMap;

use replicast_model::{CPU, HOSTNAME_LABEL, Labels, MEMORY, Quantity, ResourceList, Taint, ZONE_LABEL};
use serde_json::Value;

use super::Field;
use super::placement::TAINT_EFFECTS;
use crate::problem::Problem;

/// Labels that name a node's pool, the most telling first.
const POOL_LABELS: [&str; 11] = [
    "eks.amazonaws.com/nodegroup",
    "alpha.eksctl.io/nodegroup-name",
    "cloud.google.com/gke-nodepool",
    "kubernetes.azure.com/agentpool",
    "agentpool",
    "karpenter.sh/nodepool",
    "karpenter.sh/provisioner-name",
    "kops.k8s.io/instancegroup",
    "doks.digitalocean.com/node-pool",
    "cluster.x-k8s.io/deployment-name",
    "worker.gardener.cloud/pool",
];
const TYPE_LABELS: [&str; 2] = ["node.kubernetes.io/instance-type", "beta.kubernetes.io/instance-type"];
const ZONE_LABELS: [&str; 2] = [ZONE_LABEL, "failure-domain.beta.kubernetes.io/zone"];

/// Taints that say what is happening to one node, and nothing of its group.
const PASSING_TAINTS: [&str; 6] = [
    "node.kubernetes.io/",
    "node.cloudprovider.kubernetes.io/",
    "ToBeDeletedByClusterAutoscaler",
    "DeletionCandidateOfClusterAutoscaler",
    "karpenter.sh/",
    "node.cluster.x-k8s.io/",
];

/// A node in a dump.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Node {
    /// It alone, named after its pool.
    group: ObservedGroup,
    /// Its instance type and zone, which tell the groups of a pool apart.
    traits: [String; 2],
}

/// Nodes of one pool, type and zone.
#[derive(Clone, Debug, PartialEq)]
pub struct ObservedGroup {
    /// The pool's name, with the type and the zone where the pool has several.
    pub name: String,
    /// How many nodes there are.
    pub count: u32,
    /// The least that any of them has for pods.
    pub allocatable: ResourceList,
    /// The least that any of them has in all.
    pub capacity: ResourceList,
    /// The labels that all of them share.
    pub labels: Labels,
    /// The taints that all of them share.
    pub taints: Vec<Taint>,
}

/// Reads a Node.
pub(crate) fn node(object: &Value) -> Result<Node, Problem> {
    let root = Field::root(object);
    let mut labels = root.get("metadata").get("labels").labels()?;
    labels.remove(HOSTNAME_LABEL);
    let first = |keys: &[&str]| keys.iter().find_map(|key| labels.get(*key)).cloned();
    let resources = |key| {
        let mut list = root.get("status").get(key).resources()?;
        list.0.retain(|name, amount| *amount > Quantity::ZERO && !name.starts_with("attachable-volumes-"));
        Ok::<_, Problem>(list)
    };
    let (allocatable, capacity) = (resources("allocatable")?, resources("capacity")?);
    if allocatable.get(CPU).is_none() || allocatable.get(MEMORY).is_none() {
        let help = "dump the nodes with `kubectl get nodes -o yaml`";
        return Err(root.get("status").get("allocatable").must("state the node's cpu and memory").help(help));
    }
    let mut taints = root.get("spec").get("taints").each(|taint| {
        let effect = taint.get("effect").required(|effect| effect.one_of(&TAINT_EFFECTS))?;
        Ok(Taint { key: taint.get("key").string()?, value: taint.get("value").string()?, effect })
    })?;
    taints.retain(|taint| !PASSING_TAINTS.iter().any(|prefix| taint.key.starts_with(prefix)));
    let control_plane = ["control-plane", "master"].map(|role| format!("node-role.kubernetes.io/{role}"));
    let role = if control_plane.iter().any(|role| labels.contains_key(role)) { "control-plane" } else { "nodes" };
    let name = first(&POOL_LABELS).or_else(|| cluster_api_owner(root)).unwrap_or_else(|| role.to_owned());
    let size = || format!("{}cpu-{}gi", capacity.amount(CPU).units(), capacity.amount(MEMORY).units() >> 30);
    let traits = [first(&TYPE_LABELS).unwrap_or_else(size), first(&ZONE_LABELS).unwrap_or_default()];
    Ok(Node { group: ObservedGroup { name, count: 1, allocatable, capacity, labels, taints }, traits })
}

/// Cluster API notes a node's MachineSet, whose name is its MachineDeployment's and a suffix, or its MachinePool.
fn cluster_api_owner(node: Field<'_>) -> Option<String> {
    let owner = node.annotation("cluster.x-k8s.io/owner-name").as_str()?;
    match (node.annotation("cluster.x-k8s.io/owner-kind").as_str(), owner.rsplit_once('-')) {
        (Some("MachineSet"), Some((deployment, _))) => Some(deployment.to_owned()),
        _ => Some(owner.to_owned()),
    }
}

/// Gathers nodes into groups of like nodes. A pool with several types or zones gives a group for each, named after it.
pub(crate) fn node_groups(nodes: Vec<Node>) -> Vec<ObservedGroup> {
    let mut pools: BTreeMap<String, BTreeMap<[String; 2], ObservedGroup>> = BTreeMap::new();
    for Node { group, traits } in nodes {
        let pool = pools.entry(group.name.clone()).or_default();
        pool.entry(traits).and_modify(|known| known.absorb(&group)).or_insert(group);
    }
    let mut groups = Vec::new();
    for pool in pools.into_values() {
        let varies = [0, 1].map(|index| pool.keys().zip(pool.keys().skip(1)).any(|(a, b)| a[index] != b[index]));
        for (traits, mut group) in pool {
            for (value, _) in traits.iter().zip(varies).filter(|(value, varies)| *varies && !value.is_empty()) {
                group.name = format!("{}-{}", group.name, value.to_lowercase().replace(['.', '_'], "-"));
            }
            groups.push(group);
        }
    }
    groups
}

impl ObservedGroup {
    fn absorb(&mut self, other: &Self) {
        self.count += other.count;
        self.labels.retain(|key, value| other.labels.get(key) == Some(value));
        self.taints.retain(|taint| other.taints.contains(taint));
        for (own, others) in [(&mut self.allocatable, &other.allocatable), (&mut self.capacity, &other.capacity)] {
            for (resource, amount) in &others.0 {
                own.0.entry(resource.clone()).and_modify(|least| *least = (*least).min(*amount)).or_insert(*amount);
            }
        }
    }
}
