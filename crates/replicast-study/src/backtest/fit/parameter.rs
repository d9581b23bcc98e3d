//! The numbers that a fit estimates, and where they are in a plan and in a scenario.

use std::sync::Arc;

use replicast_input::{FieldPath, Scenario};
use replicast_model::{CPU, Delay, Duration, GroupId, MEMORY, Plan, Usage, WorkloadId};

/// What a usage is of.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Quantity {
    /// The default container's CPU, in cores.
    Cpu,
    /// Its memory, in bytes.
    Memory,
    /// The Pods, Object or External metric with this name.
    Metric(String),
}

/// One number of a scenario.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Parameter {
    /// A usage's `base`.
    Base(WorkloadId, Quantity),
    /// A usage's `perLoad`.
    PerLoad(WorkloadId, Quantity),
    /// `lifecycle.ready`, in seconds.
    Ready(WorkloadId),
    /// A group's `provision`, in seconds.
    Provision(GroupId),
}

impl Quantity {
    /// Its key in a scenario.
    pub fn name(&self) -> &str {
        match self {
            Self::Cpu => CPU,
            Self::Memory => MEMORY,
            Self::Metric(name) => name,
        }
    }

    /// Its usage in a plan, which is made if there is none.
    pub(super) fn usage<'a>(&self, plan: &'a mut Plan, id: WorkloadId) -> &'a mut Usage {
        let listed = listed_container(plan, id).map(str::to_owned);
        let model = Arc::make_mut(&mut plan.workloads[id.index()].model);
        let container = listed.and_then(|name| model.containers.get_mut(&name)).unwrap_or(&mut model.main);
        match self {
            Self::Cpu => &mut container.cpu,
            Self::Memory => &mut container.memory,
            Self::Metric(name) => &mut model.metrics.entry(name.clone()).or_default().usage,
        }
    }
}

/// The default container's name, if the scenario describes it under `containers`.
fn listed_container(plan: &Plan, id: WorkloadId) -> Option<&str> {
    let workload = &plan.workloads[id.index()];
    let name = &workload.spec.as_ref()?.template.containers.first()?.name;
    workload.model.containers.contains_key(name).then_some(name)
}

impl Parameter {
    /// Whether it is a delay, as against a part of a usage.
    pub fn is_delay(&self) -> bool {
        matches!(self, Self::Ready(_) | Self::Provision(_))
    }

    /// Its path in the scenario.
    pub fn path(&self, scenario: &Scenario) -> String {
        let plan = scenario.plan();
        let under = |id: &WorkloadId, keys: &[&str]| {
            // Asking for the keys under a first one gives them with the dot or bracket that joins them to it.
            let joined = FieldPath::of_keys(&[&["x"], keys].concat()).to_string();
            format!("{}{}", scenario.workload_path(*id), &joined[1..])
        };
        let usage = |id: &WorkloadId, quantity: &Quantity, key| match (quantity, listed_container(plan, *id)) {
            (Quantity::Metric(name), _) => under(id, &["metrics", name, key]),
            (_, Some(container)) => under(id, &["containers", container, quantity.name(), key]),
            (_, None) => under(id, &[quantity.name(), key]),
        };
        match self {
            Self::Base(id, quantity) => usage(id, quantity, "base"),
            Self::PerLoad(id, quantity) => usage(id, quantity, "perLoad"),
            Self::Ready(id) => under(id, &["lifecycle", "ready"]),
            Self::Provision(id) => {
                FieldPath::of_keys(&["cluster", "nodeGroups", &plan.cluster.node_groups[id.index()].name, "provision"])
                    .to_string()
            }
        }
    }

    /// Its value in a plan; for a delay that varies, the median.
    pub fn get(&self, plan: &Plan) -> f64 {
        match self {
            Self::Base(id, quantity) => quantity.usage(&mut plan.clone(), *id).base,
            Self::PerLoad(id, quantity) => quantity.usage(&mut plan.clone(), *id).per_load,
            Self::Ready(id) => {
                let workload = &plan.workloads[id.index()];
                let earliest = workload.spec.as_ref().map(|spec| spec.template.earliest_ready).unwrap_or_default();
                workload.model.lifecycle.ready.as_ref().map_or(earliest, Delay::typical).secs_f64()
            }
            Self::Provision(id) => plan.cluster.node_groups[id.index()].provision.typical().secs_f64(),
        }
    }

    pub(super) fn set(&self, plan: &mut Plan, value: f64) {
        let delay = Delay::Fixed(Duration::from_secs_f64(value));
        match self {
            Self::Base(id, quantity) => quantity.usage(plan, *id).base = value,
            Self::PerLoad(id, quantity) => quantity.usage(plan, *id).per_load = value,
            Self::Ready(id) => Arc::make_mut(&mut plan.workloads[id.index()].model).lifecycle.ready = Some(delay),
            Self::Provision(id) => Arc::make_mut(&mut plan.cluster).node_groups[id.index()].provision = delay,
        }
    }

    /// A copy of a plan with this value.
    pub(super) fn tried(&self, plan: &Plan, value: f64) -> Plan {
        let mut plan = plan.clone();
        self.set(&mut plan, value);
        plan
    }

    /// The value as it will be written, so that the lines to paste give the run that was scored.
    pub(super) fn rounded(&self, value: f64) -> f64 {
        let digits = |value: f64| format!("{value:.3e}").parse().unwrap_or(value);
        match self {
            Self::Base(_, Quantity::Memory) | Self::PerLoad(_, Quantity::Memory) if value >= 1e5 => {
                let unit = if value >= 1e8 { 1_048_576.0 } else { 1024.0 };
                (value / unit).round() * unit
            }
            _ if self.is_delay() => value.round(),
            // Quantities end at a billionth.
            _ => digits((value * 1e9).round() / 1e9),
        }
    }
}
