//! `cluster.nodeGroups`, joined with what the manifests say of the same groups.

use std::sync::Arc;

use replicast_model::{
    CPU, ClusterSpec, Delay, Duration, GroupId, Labels, MEMORY, NodeGroup, PODS, PodTemplate, Prices, Quantity,
    ResourceList, Taint, TaintEffect,
};

use super::at::At;
use super::format::{Count, EffectEntry, GroupEntry, TaintEntry};
use super::notes::{Assumed, Notes, ObservedSeries};
use super::signal::Reader;
use crate::objects::{Field, MachineGroup};
use crate::{Error, limits};

const PROVISION: Duration = Duration::from_secs(90);
const PODS_PER_NODE: i64 = 110;
const DISK: &str = "ephemeral-storage";
/// Every real node has a disk, so a group that does not say how large has room for any pod.
const AMPLE_DISK: Quantity = Quantity::from_units(1 << 50);
const SCALE_DOWN_DISABLED: &str = "cluster-autoscaler.kubernetes.io/scale-down-disabled";
/// The labels that every kubelet sets, with their old names and usual values.
const KUBELET_LABELS: [(&str, &str, &str); 2] = [
    ("kubernetes.io/os", "beta.kubernetes.io/os", "linux"),
    ("kubernetes.io/arch", "beta.kubernetes.io/arch", "amd64"),
];

/// One group, and what else describes it.
pub(super) struct Group<'a> {
    pub(super) id: GroupId,
    pub(super) name: Arc<str>,
    pub(super) entry: &'a GroupEntry,
    pub(super) at: At<'a>,
    pub(super) machines: Option<&'a MachineGroup>,
    /// From the autoscaler's `--nodes`.
    pub(super) flagged: Option<(u32, u32)>,
}

impl Group<'_> {
    /// `prices` is `None` where the scenario states none.
    pub(super) fn read(&self, prices: Option<Prices>, reader: &mut Reader) -> Result<NodeGroup, Error> {
        let Self { entry, at, name, machines, .. } = self;
        let (min, max, initial) = self.sizes(reader)?;
        let (allocatable, capacity) = self.shape(reader)?;
        let provision = match &entry.provision {
            Some(delay) => reader.delay(delay, &at.key("provision"))?,
            None => {
                reader.notes.assume_of(name, Assumed::Provision(PROVISION));
                Delay::Fixed(PROVISION)
            }
        };
        if entry.price_per_hour.is_none() && prices.is_none() {
            reader.notes.assume(Assumed::Prices);
        }
        let by_size =
            || prices.unwrap_or_default().per_hour(capacity.amount(CPU).to_f64(), capacity.amount(MEMORY).to_f64());
        if let Some(nodes) = entry.observed.as_ref().and_then(|observed| observed.nodes.as_ref()) {
            reader.observe(ObservedSeries::Nodes(self.id), nodes, &at.key("observed").key("nodes"))?;
        }
        Ok(NodeGroup {
            name: name.to_string(),
            min,
            max,
            initial,
            labels: self.labels(),
            taints: match &entry.taints {
                Some(taints) => taints.iter().map(taint).collect(),
                None => machines.map(|machines| machines.taints.clone()).unwrap_or_default(),
            },
            provision,
            price_per_hour: entry.price_per_hour.as_ref().map_or_else(by_size, |price| price.0),
            scale_down_disabled: entry.annotations.get(SCALE_DOWN_DISABLED).is_some_and(|value| value.0 == "true"),
            options: machines.map(|machines| machines.options.clone()).unwrap_or_default(),
            described: machines.and_then(|machines| machines.described.clone()),
            allocatable,
            capacity,
        })
    }

    fn sizes(&self, reader: &mut Reader) -> Result<(u32, u32, Option<u32>), Error> {
        let Self { entry, at, name, .. } = self;
        let count = |count: &Option<Count>| count.as_ref().map(|count| count.0);
        let initial = count(&entry.initial);
        // A group that the autoscaler leaves alone stays as it is.
        let fixed = || initial.or(self.machines?.replicas).filter(|_| entry.max.is_none()).map(|size| (size, size));
        let bounds = self.machines.and_then(|machines| machines.bounds).or(self.flagged).or_else(fixed);
        let max = count(&entry.max).or(bounds.map(|(_, max)| max)).ok_or_else(|| {
            at.error(format!("the node group `{name}` has no `max`"))
                .help("add it, or the MachineDeployment of this name")
        })?;
        let min = count(&entry.min).or(bounds.map(|(min, _)| min)).unwrap_or_else(|| {
            reader.notes.assume_of(name, Assumed::GroupMinimum);
            0
        });
        if min > max {
            return Err(at.key("min").error(format!("`min` is {min}, above the `max` of {max}")));
        }
        at.key("max").at_most(max, limits::NODES, "nodes in a group")?;
        at.key("initial").at_most(initial.unwrap_or(0), limits::NODES, "nodes in a group")?;
        if initial.is_none() && min < max {
            reader.notes.assume_of(name, Assumed::InitialNodes);
        }
        Ok((min, max, initial))
    }

    /// What pods can request, and the machine's size.
    fn shape(&self, reader: &mut Reader) -> Result<(ResourceList, ResourceList), Error> {
        let resources = |key| self.at.key(key).read(&mut Vec::new(), |tree, _| Field::root(tree).resources());
        let (mut allocatable, stated) = (resources("allocatable")?, resources("capacity")?);
        let is_standard = |name: &str| [CPU, MEMORY, PODS, DISK].contains(&name) || name.contains(['/', '-']);
        if let Some(name) = allocatable.0.keys().find(|name| !is_standard(name)) {
            return Err(self.at.key("allocatable").key(name).unknown(
                "resource",
                name,
                [CPU, MEMORY, PODS, "nvidia.com/gpu"],
            ));
        }
        let described = self.machines.and_then(|machines| machines.described.as_ref());
        for (name, amount) in stated.0.iter().chain(described.into_iter().flat_map(|described| &described.0)) {
            allocatable.0.entry(name.clone()).or_insert(*amount);
        }
        if let Some(missing) = [CPU, MEMORY].into_iter().find(|name| allocatable.amount(name) == Quantity::ZERO) {
            return Err(self
                .at
                .key("allocatable")
                .error(format!("the nodes of `{}` have no allocatable {missing}", self.name))
                .help("state both, like `allocatable: {cpu: 3920m, memory: 15Gi}`"));
        }
        allocatable.0.entry(PODS.to_owned()).or_insert_with(|| {
            reader.notes.assume_of(&self.name, Assumed::PodsPerNode(PODS_PER_NODE));
            Quantity::from_units(PODS_PER_NODE)
        });
        allocatable.0.entry(DISK.to_owned()).or_insert(AMPLE_DISK);
        let mut capacity = allocatable.clone();
        capacity.0.extend(stated.0);
        Ok((allocatable, capacity))
    }

    fn labels(&self) -> Labels {
        let mut labels = self.machines.map(|machines| machines.labels.clone()).unwrap_or_default();
        labels.extend(self.entry.labels.iter().map(|(key, value)| (key.to_owned(), value.0.clone())));
        for (key, old, usual) in KUBELET_LABELS {
            let value = labels.get(key).or(labels.get(old)).map_or(usual, String::as_str).to_owned();
            for key in [key, old] {
                labels.entry(key.to_owned()).or_insert_with(|| value.clone());
            }
        }
        labels
    }
}

/// Lists the groups whose disk is assumed, if any of these pods asks for some.
pub(super) fn assume_disks<'a>(
    cluster: &'a ClusterSpec,
    workloads: impl Iterator<Item = &'a Arc<PodTemplate>>,
    notes: &mut Notes,
) {
    let daemons = cluster.daemon_sets.iter().filter_map(|set| set.template.as_ref());
    if workloads.chain(daemons).any(|pod| pod.requests.amount(DISK) > Quantity::ZERO) {
        for group in cluster.node_groups.iter().filter(|group| group.allocatable.amount(DISK) == AMPLE_DISK) {
            notes.assume_of(&group.name.as_str().into(), Assumed::AmpleDisk);
        }
    }
}

fn taint(entry: &TaintEntry) -> Taint {
    let effect = match entry.effect {
        EffectEntry::NoSchedule => TaintEffect::NoSchedule,
        EffectEntry::PreferNoSchedule => TaintEffect::PreferNoSchedule,
        EffectEntry::NoExecute => TaintEffect::NoExecute,
    };
    Taint {
        key: entry.key.clone(),
        value: entry.value.as_ref().map(|value| value.0.clone()).unwrap_or_default(),
        effect,
    }
}
