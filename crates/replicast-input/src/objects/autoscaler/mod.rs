//! The cluster-autoscaler's flags, from a scenario or from its Deployment (`config/flags/flags.go`).

mod known;

use std::ops::RangeInclusive;

use replicast_model::{AutoscalerFlags, Duration, Expander, WorkloadKind};
use serde_json::Value;

use super::flags::{Flag, container_running, go_bool};
use super::{Field, Role};
use crate::problem::{Problem, suggest};

/// The sizes that `--nodes` gives a group.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct NodeBounds {
    pub(crate) name: String,
    pub(crate) min: u32,
    pub(crate) max: u32,
}

type Setter = fn(&mut AutoscalerFlags, &Flag<'_>) -> Result<(), Problem>;

/// Pairs each flag with the field that it sets, and with how its value is read.
macro_rules! setters {
    ($($name:literal => $field:ident: $read:expr,)*) => {
        &[$(($name, |to, flag| $read(flag).map(|value| to.$field = value)),)*]
    };
}

const MODELLED: &[(&str, Setter)] = setters![
    "scan-interval" => scan_interval: Flag::period,
    "frequent-loops-enabled" => frequent_loops_enabled: Flag::boolean,
    "expander" => expander: expanders,
    "new-pod-scale-up-delay" => new_pod_scale_up_delay: Flag::duration,
    "expendable-pods-priority-cutoff" => expendable_pods_priority_cutoff: Flag::integer,
    "max-nodes-total" => max_nodes_total: Flag::count,
    "cores-total" => cores_total: total,
    "memory-total" => memory_total: total,
    "gpu-total" => gpu_total: gpu_totals,
    "max-nodes-per-scaleup" => max_nodes_per_scaleup: Flag::count,
    "scale-up-from-zero" => scale_up_from_zero: Flag::boolean,
    "enforce-node-group-min-size" => enforce_node_group_min_size: Flag::boolean,
    "balance-similar-node-groups" => balance_similar_node_groups: Flag::boolean,
    "balancing-label" => balancing_label: strings,
    "balancing-ignore-label" => balancing_ignore_label: strings,
    "memory-difference-ratio" => memory_difference_ratio: Flag::number,
    "max-allocatable-difference-ratio" => max_allocatable_difference_ratio: Flag::number,
    "max-free-difference-ratio" => max_free_difference_ratio: Flag::number,
    "max-node-provision-time" => max_node_provision_time: Flag::duration,
    "initial-node-group-backoff-duration" => initial_node_group_backoff_duration: Flag::duration,
    "max-node-group-backoff-duration" => max_node_group_backoff_duration: Flag::duration,
    "node-group-backoff-reset-timeout" => node_group_backoff_reset_timeout: Flag::duration,
    "ok-total-unready-count" => ok_total_unready_count: Flag::count,
    "max-total-unready-percentage" => max_total_unready_percentage: Flag::number,
    "scale-down-enabled" => scale_down_enabled: Flag::boolean,
    "scale-down-utilization-threshold" => scale_down_utilization_threshold: Flag::number,
    "scale-down-gpu-utilization-threshold" => scale_down_gpu_utilization_threshold: Flag::number,
    "scale-down-unneeded-time" => scale_down_unneeded_time: Flag::duration,
    "scale-down-delay-after-add" => scale_down_delay_after_add: Flag::duration,
    "scale-down-delay-after-delete" => scale_down_delay_after_delete: Flag::duration,
    "scale-down-delay-after-failure" => scale_down_delay_after_failure: Flag::duration,
    "scale-down-delay-type-local" => scale_down_delay_type_local: Flag::boolean,
    "unremovable-node-recheck-timeout" => unremovable_node_recheck_timeout: Flag::duration,
    "ignore-daemonsets-utilization" => ignore_daemonsets_utilization: Flag::boolean,
    "skip-nodes-with-system-pods" => skip_nodes_with_system_pods: Flag::boolean,
    "blocking-system-pod-distruption-timeout" => blocking_system_pod_disruption_timeout: some_duration,
    "skip-nodes-with-local-storage" => skip_nodes_with_local_storage: Flag::boolean,
    "skip-nodes-with-custom-controller-pods" => skip_nodes_with_custom_controller_pods: Flag::boolean,
    "min-replica-count" => min_replica_count: Flag::count,
    // The older name comes first, so that the newer one wins.
    "max-empty-bulk-delete" => max_scale_down_parallelism: Flag::count,
    "max-scale-down-parallelism" => max_scale_down_parallelism: Flag::count,
    "max-drain-parallelism" => max_drain_parallelism: Flag::count,
    "max-graceful-termination-sec" => max_graceful_termination: seconds,
    "max-pod-eviction-time" => max_pod_eviction_time: Flag::duration,
    "node-delete-delay-after-taint" => node_delete_delay_after_taint: Flag::duration,
    "node-deletion-batcher-interval" => node_deletion_batcher_interval: Flag::duration,
    "cordon-node-before-terminating" => cordon_node_before_terminating: Flag::boolean,
    "max-bulk-soft-taint-count" => max_bulk_soft_taint_count: Flag::count,
    "record-duplicated-events" => record_duplicated_events: Flag::boolean,
];

/// Whether this is the Deployment of a cluster-autoscaler.
pub(crate) fn is_autoscaler(object: &Value) -> bool {
    Role::of(object) == Role::Workload(WorkloadKind::Deployment) && autoscaler_container(object).is_some()
}

fn autoscaler_container(deployment: &Value) -> Option<Field<'_>> {
    container_running(deployment, |program| program.ends_with("cluster-autoscaler"))
}

/// Applies the arguments of the Deployment that [`is_autoscaler`] found. It may be of any release or vendor, so a flag
/// that is not known is only a warning.
pub(crate) fn apply_autoscaler_args(
    to: &mut AutoscalerFlags,
    deployment: &Value,
    warnings: &mut Vec<Problem>,
) -> Result<Vec<NodeBounds>, Problem> {
    let mut flags = autoscaler_container(deployment).map(Flag::of_container).transpose()?.unwrap_or_default();
    flags.retain(|flag| {
        let from_environment = flag.is_from_environment();
        if !known_flags().any(|known| known == flag.name) {
            let problem =
                flag.at.problem(format!("the cluster-autoscaler's flag `{}` is not known, and is ignored", flag.name));
            warnings.push(Problem { help: unknown(flag).help.filter(|help| help.ends_with('?')), ..problem });
        } else if from_environment && !known::without_effect().any(|known| known == flag.name) {
            warnings.push(flag.unread());
        }
        !from_environment
    });
    apply(to, &flags, warnings)
}

/// Applies a scenario's map of flags.
pub(crate) fn apply_autoscaler_flags(
    to: &mut AutoscalerFlags,
    map: &Value,
    warnings: &mut Vec<Problem>,
) -> Result<Vec<NodeBounds>, Problem> {
    let flags = Flag::of_map(Field::root(map))?;
    match flags.iter().find(|flag| !known_flags().any(|known| known == flag.name)) {
        Some(flag) => Err(unknown(flag)),
        None => apply(to, &flags, warnings),
    }
}

fn known_flags() -> impl Iterator<Item = &'static str> {
    let modelled = MODELLED.iter().map(|(name, _)| *name).chain(["nodes"]);
    modelled.chain(known::UNMODELLED.iter().map(|(name, _)| *name)).chain(known::without_effect())
}

fn unknown(flag: &Flag<'_>) -> Problem {
    flag.unknown("the cluster-autoscaler", known_flags())
}

fn apply(
    to: &mut AutoscalerFlags,
    flags: &[Flag<'_>],
    warnings: &mut Vec<Problem>,
) -> Result<Vec<NodeBounds>, Problem> {
    let given = |name: &str| flags.iter().rfind(|flag| flag.name == name);
    for (name, set) in MODELLED {
        given(name).map(|flag| set(to, flag)).transpose()?;
    }
    for (name, default) in known::UNMODELLED {
        if let Some(flag) = given(name).filter(|flag| !is_same(flag.text(), default)) {
            warnings
                .push(flag.at.problem(format!("`{name}` is not modelled: the autoscaler runs as if it were not set")));
        }
    }
    if let Some(flag) = given("expander").filter(|flag| flag.list().any(|name| name == "grpc")) {
        warnings.push(flag.at.problem("the expander `grpc` is not modelled: it keeps every group"));
    }
    given("nodes").map_or(Ok(Vec::new()), |flag| flag.values.iter().map(|value| node_bounds(flag, value)).collect())
}

fn is_same(value: &str, default: &str) -> bool {
    value == default
        || go_bool(value).is_some_and(|value| Some(value) == go_bool(default))
        || value.parse::<Duration>().is_ok_and(|value| Ok(value) == default.parse())
}

fn some_duration(flag: &Flag<'_>) -> Result<Option<Duration>, Problem> {
    flag.duration().map(Some)
}

fn seconds(flag: &Flag<'_>) -> Result<Duration, Problem> {
    Ok(Duration::from_secs(flag.count()?.into()))
}

fn strings(flag: &Flag<'_>) -> Result<Vec<String>, Problem> {
    Ok(flag.list().map(str::to_owned).collect())
}

/// `ExpanderFactory.Build`.
fn expanders(flag: &Flag<'_>) -> Result<Vec<Expander>, Problem> {
    const NAMES: [(&str, Expander); 6] = [
        ("random", Expander::Random),
        ("least-waste", Expander::LeastWaste),
        ("most-pods", Expander::MostPods),
        ("least-nodes", Expander::LeastNodes),
        ("price", Expander::Price),
        ("priority", Expander::Priority),
    ];
    let mut chain = Vec::new();
    // A scenario's list is one chain; of repeated arguments only the last counts.
    let listed = if flag.at.has_items() { flag.values.join(",") } else { flag.text().to_owned() };
    for name in listed.split(',').map(str::trim).filter(|name| *name != "grpc") {
        let Some((_, expander)) = NAMES.into_iter().find(|(known, _)| *known == name) else {
            let help = suggest(name, NAMES.map(|(known, _)| known));
            return Err(flag.at.problem(format!("there is no expander `{name}`")).help(help));
        };
        if chain.contains(&expander) || chain.contains(&Expander::Random) {
            return Err(flag.must("name each expander once, and none after `random`"));
        }
        chain.push(expander);
    }
    Ok(if chain.is_empty() { vec![Expander::Random] } else { chain })
}

fn range(text: &str) -> Option<RangeInclusive<i64>> {
    let (min, max) = text.split_once(':')?;
    let (min, max) = (min.parse::<u32>().ok()?, max.parse::<u32>().ok()?);
    (min <= max).then_some(min.into()..=max.into())
}

fn total(flag: &Flag<'_>) -> Result<RangeInclusive<i64>, Problem> {
    range(flag.text()).ok_or_else(|| flag.must("be MIN:MAX, like \"0:320\""))
}

fn gpu_totals(flag: &Flag<'_>) -> Result<Vec<(String, RangeInclusive<i64>)>, Problem> {
    let limit = |text: &str| text.split_once(':').and_then(|(kind, rest)| Some((kind.to_owned(), range(rest)?)));
    flag.list().map(|text| limit(text).ok_or_else(|| flag.must("be TYPE:MIN:MAX"))).collect()
}

fn node_bounds(flag: &Flag<'_>, text: &str) -> Result<NodeBounds, Problem> {
    let mut parts = text.splitn(3, ':');
    let mut size = || parts.next()?.parse().ok();
    match (size(), size(), parts.next()) {
        (Some(min), Some(max), Some(name)) if min <= max => Ok(NodeBounds { name: name.to_owned(), min, max }),
        _ => Err(flag.must("be MIN:MAX:NAME, like 1:10:general")),
    }
}
