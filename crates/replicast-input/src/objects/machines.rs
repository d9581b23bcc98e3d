//! Cluster API's MachineDeployments, MachineSets and MachinePools (`clusterapi_utils.go`, `clusterapi_unstructured.go`).

use replicast_model::{CPU, GroupOptions, Labels, MEMORY, PODS, Quantity, ResourceList, Taint};
use serde_json::Value;

use super::placement::TAINT_EFFECTS;
use super::{Field, meta};
use crate::problem::Problem;

const CAPACITY: &str = "capacity.cluster-autoscaler.kubernetes.io/";

/// What a Cluster API object says of its node group.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct MachineGroup {
    pub(crate) name: String,
    /// The least and largest size; `None` if the autoscaler leaves the group alone.
    pub(crate) bounds: Option<(u32, u32)>,
    pub(crate) replicas: Option<u32>,
    /// A node's resources, if the capacity annotations give both CPU and memory.
    pub(crate) described: Option<ResourceList>,
    pub(crate) labels: Labels,
    pub(crate) taints: Vec<Taint>,
    pub(crate) options: GroupOptions,
}

/// Reads an object whose role is [`Role::MachineGroup`](super::Role::MachineGroup).
pub(crate) fn machine_group(object: &Value, warnings: &mut Vec<Problem>) -> Result<MachineGroup, Problem> {
    let root = Field::root(object);
    let mut group = MachineGroup {
        name: meta(object)?.name.to_owned(),
        bounds: None,
        replicas: root.get("spec").get("replicas").count()?,
        described: None,
        labels: Labels::new(),
        taints: Vec::new(),
        options: GroupOptions::default(),
    };
    let (mut min, mut max) = (0, 0);
    let mut described = ResourceList([(PODS.to_owned(), Quantity::from_units(110))].into());
    let (mut gpu_type, mut gpu_count) = (None, None);
    let annotations = root.get("metadata").get("annotations");
    for field in annotations.entries()? {
        // The domain of all but the capacity annotations follows the API group, which a distribution may change.
        let key = field.name().split_once('/').map_or("", |(_, key)| key);
        let options = &mut group.options;
        match (field.name().starts_with(CAPACITY), key) {
            (false, "cluster-api-autoscaler-node-group-min-size") => min = field.required(Field::parsed)?,
            (false, "cluster-api-autoscaler-node-group-max-size") => max = field.required(Field::parsed)?,
            (false, "autoscaling-options-scaledownutilizationthreshold") => {
                options.scale_down_utilization_threshold = field.parsed_or_ignored(warnings);
            }
            (false, "autoscaling-options-scaledowngpuutilizationthreshold") => {
                options.scale_down_gpu_utilization_threshold = field.parsed_or_ignored(warnings);
            }
            (false, "autoscaling-options-scaledownunneededtime") => {
                options.scale_down_unneeded_time = field.parsed_or_ignored(warnings);
            }
            (false, "autoscaling-options-maxnodeprovisiontime") => {
                options.max_node_provision_time = field.parsed_or_ignored(warnings);
            }
            (true, CPU | MEMORY | "ephemeral-disk" | "maxPods") => {
                let resource = key.replace("ephemeral-disk", "ephemeral-storage").replace("maxPods", PODS);
                described.0.insert(resource, field.required(Field::quantity)?);
            }
            (true, "gpu-type") => gpu_type = field.text()?,
            (true, "gpu-count") => gpu_count = field.quantity()?,
            (true, "labels") => {
                let text = field.string()?;
                let pairs = text.split(',').filter_map(|pair| pair.split_once('='));
                group.labels.extend(pairs.map(|(key, value)| (key.to_owned(), value.to_owned())));
            }
            (true, "taints") => group.taints.extend(field.string()?.split(',').filter_map(taint)),
            (capacity, _) if capacity || key.starts_with("autoscaling-options-") => {
                warnings.push(field.unmodelled("the group is simulated without it"));
            }
            _ => {}
        }
    }
    if max < min {
        return Err(annotations.problem(format!("the node group's max-size, {max}, is below its min-size, {min}")));
    }
    group.bounds = (max > 0).then_some((min, max));
    described.0.extend(gpu_type.map(str::to_owned).zip(gpu_count));
    group.described =
        [CPU, MEMORY].iter().all(|resource| described.amount(resource) > Quantity::ZERO).then_some(described);
    Ok(group)
}

/// `key=value:Effect` or `key:Effect`. The autoscaler skips anything else.
fn taint(text: &str) -> Option<Taint> {
    let (pair, effect) = text.split_once(':')?;
    let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
    let (_, effect) = TAINT_EFFECTS.into_iter().find(|(name, _)| *name == effect)?;
    Some(Taint { key: key.to_owned(), value: value.to_owned(), effect })
}
