//! The result of `tune` as JSON.

use replicast_study::sweep::Describe;
use replicast_study::tune::{Advice, Breach, Change, Choice, Fate, Tuning};
use serde_json::{Value, json};

use crate::settings::settings_json;
use crate::sweep::LikeRun;
use crate::totals_json;

/// `{"runs", "baseline", "best", "front"}`, and how they came about.
pub fn json(tuning: &Tuning) -> Value {
    let plan = tuning.today.scenario.plan();
    let in_full = |choice: &Choice| choice_json(choice, LikeRun.in_full(&choice.scenario));
    let on_front = |choice: &Choice| {
        let mut json = choice_json(choice, totals_json(choice.scenario.plan(), &choice.whole));
        json["choice"] = json!(choice.aim);
        json
    };
    let advice = |advice: &Advice| {
        let (outcome, breach) = match &advice.fate {
            Fate::Changed => ("changed", None),
            Fate::NothingBetter => ("nothingBetter", None),
            Fate::Failed(breach) => ("failed", Some(breach_json(breach))),
            Fate::Fragile => ("fragile", None),
            Fate::Unmet => ("unmet", None),
        };
        let change = |change: &Change| {
            let saves = change.without.as_ref().map(|without| without.cost - advice.totals.cost);
            json!({"path": change.setting.path, "from": change.from, "to": change.setting.value, "saves": saves})
        };
        let notes = tuning.notes.iter().filter(|(id, _)| Some(*id) == advice.workload).map(|(_, note)| note);
        json!({
            "workload": advice.workload.map(|id| &plan.workloads[id.index()].name),
            "outcome": outcome,
            "breach": breach,
            "changes": advice.changes.iter().map(change).collect::<Value>(),
            "notes": notes.collect::<Vec<_>>(),
        })
    };
    json!({
        "runs": tuning.runs,
        "searchRuns": tuning.search_runs,
        "holdoutFrom": (tuning.cut < plan.end()).then_some(tuning.cut),
        "baseline": in_full(&tuning.today),
        "best": tuning.best().map(in_full),
        "front": tuning.choices.iter().map(on_front).collect::<Value>(),
        "breaksExpect": tuning.unexpected.iter().map(breach_json).collect::<Value>(),
        "picked": settings_json(&tuning.picked),
        "advice": tuning.advice.iter().map(advice).collect::<Value>(),
    })
}

fn choice_json(choice: &Choice, totals: Value) -> Value {
    let plan = choice.scenario.plan();
    let span = |totals| totals_json(plan, totals);
    let holdout = choice.holdout.as_ref().map(|(totals, breaches)| {
        json!({"holds": breaches.is_empty(), "breaches": breaches.iter().map(breach_json).collect::<Value>(), "totals": span(totals)})
    });
    json!({"settings": settings_json(&choice.settings), "totals": totals, "searched": {"totals": span(&choice.searched)}, "holdout": holdout})
}

fn breach_json(breach: &Breach) -> Value {
    json!({"name": breach.name, "span": breach.span, "actual": breach.actual, "bound": breach.bound, "message": super::broke(breach)})
}
