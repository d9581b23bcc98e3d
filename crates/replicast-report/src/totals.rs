//! A run's totals as JSON.

use replicast_engine::Totals;
use replicast_model::Plan;
use serde_json::{Map, Value, json};

/// `{"name", "duration", "cost", "workloads", "nodeGroups", "events"}`.
pub fn totals_json(plan: &Plan, totals: &Totals) -> Value {
    let workloads = plan.workloads.iter().zip(&totals.workloads);
    let groups = plan.cluster.node_groups.iter().zip(&totals.node_groups);
    json!({
        "name": plan.name,
        "duration": totals.duration,
        "cost": totals.cost,
        "workloads": workloads.map(|(workload, totals)| (workload.name.to_string(), json!(totals))).collect::<Map<_, _>>(),
        "nodeGroups": groups.map(|(group, totals)| (group.name.to_string(), json!(totals))).collect::<Map<_, _>>(),
        "events": totals.events,
    })
}
