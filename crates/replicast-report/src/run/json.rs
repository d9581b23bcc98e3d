//! A run as JSON.

use replicast_engine::Totals;
use replicast_input::Scenario;
use replicast_model::Plan;
use replicast_study::{Finding, Measure, Ranges, Run};
use serde_json::{Map, Value, json};

use crate::{expectations_json, totals_json, voice};

/// The totals, with `findings` and `assumptions`.
pub fn run_json(scenario: &Scenario, totals: &Totals, findings: &[Finding]) -> Value {
    let mut json = totals_json(scenario.plan(), totals);
    json["findings"] = findings.iter().map(|finding| json!(voice::finding(finding, scenario))).collect();
    json["assumptions"] = scenario.assumptions().iter().map(ToString::to_string).collect();
    json
}

/// The same with how `expect` fared and, of several runs, the range of every total.
pub fn summary_json(run: &Run<'_>) -> Value {
    let plan = run.plan;
    let mut json = run_json(run.scenario, &run.totals, &run.findings);
    json["expect"] = expectations_json(&run.case);
    run.ranges.iter().for_each(|ranges| add_ranges(&mut json, plan, ranges));
    json
}

/// Adds how many runs there were, and the range of every total over them.
pub(crate) fn add_ranges(json: &mut Value, plan: &Plan, ranges: &Ranges) {
    let range = |measure: Measure| (measure.name(plan), json!(ranges.range(measure)));
    json["runs"] = ranges.totals().len().into();
    json["ranges"] = Measure::all(plan).into_iter().map(range).collect::<Map<_, _>>().into();
}
