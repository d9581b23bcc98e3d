//! `balance-similar-node-groups` (`processors/nodegroupset`).

use replicast_model::{CPU, GroupId, HOSTNAME_LABEL, MEMORY, ResourceList, ZONE_LABEL};
use smallvec::SmallVec;

use crate::requests::Requests;
use crate::world::World;

/// `BasicIgnoredLabels`, and the labels by which the providers' own lists tell groups apart.
const IGNORED_LABELS: &[&str] = &[
    HOSTNAME_LABEL,
    ZONE_LABEL,
    "topology.kubernetes.io/region",
    "failure-domain.beta.kubernetes.io/zone",
    "failure-domain.beta.kubernetes.io/region",
    "beta.kubernetes.io/fluentd-ds-ready",
    "kops.k8s.io/instancegroup",
    "alpha.eksctl.io/instance-id",
    "alpha.eksctl.io/nodegroup-name",
    "eks.amazonaws.com/nodegroup",
    "k8s.amazonaws.com/eniConfig",
    "lifecycle",
    "topology.ebs.csi.aws.com/zone",
    "topology.k8s.aws/zone-id",
    "topology.gke.io/zone",
    "agentpool",
    "kubernetes.azure.com/agentpool",
    "topology.disk.csi.azure.com/zone",
];

/// For each group the others that are similar, kept until a template changes.
#[derive(Clone, Debug, Default)]
pub(super) struct Similarity {
    as_of: Option<u32>,
    groups: Vec<Vec<GroupId>>,
}

impl Similarity {
    pub(super) fn of(&mut self, world: &World, group: GroupId) -> &[GroupId] {
        if !world.spec.autoscaler.balance_similar_node_groups {
            return &[];
        }
        if self.as_of.replace(world.templates_changed) != Some(world.templates_changed) {
            let like = |a| world.group_ids().filter(|b| a != *b && similar(world, a, *b)).collect();
            self.groups = world.group_ids().map(like).collect();
        }
        &self.groups[group.index()]
    }
}

/// `IsCloudProviderNodeInfoSimilar`.
fn similar(world: &World, a: GroupId, b: GroupId) -> bool {
    let flags = &world.spec.autoscaler;
    let specs = [a, b].map(|id| &world.spec.node_groups[id.index()]);
    if !flags.balancing_label.is_empty() {
        let [a, b] = specs.map(|spec| &spec.labels);
        return flags.balancing_label.iter().all(|key| a.contains_key(key) && a.get(key) == b.get(key));
    }
    let groups = [a, b].map(|id| &world.groups[id.index()]);
    let within = |[a, b]: [i64; 2], ratio: f64| (a - b).abs() as f64 <= a.max(b) as f64 * ratio;
    let both_within =
        |[a, b]: [Requests; 2], ratio| within([a.cpu, b.cpu], ratio) && within([a.memory, b.memory], ratio);
    let capacities = groups.map(|group| group.template().capacity);
    let free = groups.map(|group| {
        group.daemons.iter().fold(group.template().allocatable, |free, daemon| free - world.classes[*daemon].requests)
    });
    let [others_a, others_b] = [0, 1].map(|side| {
        let list: &ResourceList =
            groups[side].described.and(specs[side].described.as_ref()).unwrap_or(&specs[side].capacity);
        list.0.iter().filter(|(name, _)| ![CPU, MEMORY].contains(&name.as_str()))
    });
    let compared =
        |key: &String| !IGNORED_LABELS.contains(&key.as_str()) && !flags.balancing_ignore_label.contains(key);
    let [labels_a, labels_b] = specs.map(|spec| spec.labels.iter().filter(|(key, _)| compared(key)));
    capacities[0].cpu == capacities[1].cpu
        && within(capacities.map(|it| it.memory), flags.memory_difference_ratio)
        && both_within(groups.map(|group| group.template().allocatable), flags.max_allocatable_difference_ratio)
        && both_within(free, flags.max_free_difference_ratio)
        && others_a.eq(others_b)
        && labels_a.eq(labels_b)
}

/// New nodes for some groups.
pub(super) type Shares = SmallVec<[(GroupId, u32); 4]>;

/// Gives each node to the smallest group that has headroom (`BalanceScaleUpBetweenGroups`).
pub(super) fn share_out(world: &World, groups: &[GroupId], nodes: u32) -> Shares {
    let mut shares: Shares = groups.iter().map(|group| (*group, 0)).collect();
    for _ in 0..nodes {
        let open = shares.iter_mut().filter(|(group, share)| *share < world.groups[group.index()].headroom());
        if let Some((_, share)) = open.min_by_key(|(group, share)| world.groups[group.index()].counts.target + *share) {
            *share += 1;
        }
    }
    shares.retain(|(_, share)| *share > 0);
    shares
}
