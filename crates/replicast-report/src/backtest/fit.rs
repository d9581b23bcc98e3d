//! What a fit found, and the lines that put it into the scenario.

use replicast_input::{FieldPath, Scenario, to_yaml};
use replicast_model::{Duration, Time};
use replicast_study::backtest::{Certainty, Doubt, Estimate, Fit, Parameter, Quantity};
use serde_json::{Map, Value, json};

use crate::human::{Clock, duration, list, number, share};
use crate::{Doc, Table, Text};

/// The estimates, the lines to paste, and the backtest of the result.
pub fn fit_doc(scenario: &Scenario, fit: &Fit) -> Doc {
    let (backtest, clock) = (&fit.backtest, Clock::of(scenario.plan()));
    let mut table = Table::new(["", "estimate", "fits", ""]);
    let mut doubts: Vec<Doubt> = Vec::new();
    for estimate in &fit.estimates {
        let amount = |value: f64| amount(&estimate.parameter, value);
        let range = match (estimate.low, estimate.high) {
            (0.0, f64::INFINITY) => "anything".to_owned(),
            (low, f64::INFINITY) => format!("from {}", amount(low)),
            (low, high) if estimate.parameter.is_delay() => {
                format!("{} to {}", amount(low.floor()), amount(high.ceil()))
            }
            (low, high) => format!("{} to {}", amount(low), amount(high)),
        };
        let value = if is_pasted(scenario, estimate) { amount(estimate.value) } else { "-".to_owned() };
        let (certainty, doubt) = certainty(estimate.certainty);
        doubts.extend(doubt.filter(|doubt| !doubts.contains(doubt)));
        table.row([estimate.parameter.path(scenario), value, range, certainty.to_owned()]);
    }
    let explained = doubts.into_iter().map(|doubt| {
        let affected = fit.estimates.iter().filter(|estimate| certainty(estimate.certainty).1 == Some(doubt));
        let paths = list(affected.map(|estimate| format!("`{}`", estimate.parameter.path(scenario))), 3);
        Text::prose(format!("{paths}: {}.", reason(doubt)))
    });
    let scored = match backtest.scored.start {
        Time::ZERO => "the same time, so the score flatters it".to_owned(),
        from => format!("the remaining {}", duration(backtest.scored.end - from)),
    };
    let before = backtest.overlays.iter().zip(&fit.exact_before).take(1).map(|(overlay, exact)| {
        format!(" Before the fit, {} was exact {} of that time.", overlay.series.name(&backtest.plan), share(*exact))
    });

    let mut doc = Doc::new();
    doc.title(format!("Fit of {}", backtest.plan.name)).append(super::verdict(backtest));
    doc.paragraph(format!(
        "Fitted on {}, and scored on {scored}.{}",
        clock.span(Time::ZERO, fit.until),
        before.collect::<String>()
    ));
    doc.table(table).list(explained);
    match fit_lines(scenario, fit) {
        _ if fit.is_worse => {
            doc.paragraph("Keep the scenario's own values: on the part that is scored, they do better.")
        }
        Some(lines) => doc.heading("Merge this into the scenario").code("yaml", lines),
        None => doc.paragraph("The recordings determine nothing that the scenario leaves open."),
    };
    doc.heading("Score").append(super::details(backtest));
    doc
}

/// The backtest's JSON, with `settings` that `--set` takes back, and `estimates` in cores, bytes and seconds.
pub fn fit_json(scenario: &Scenario, fit: &Fit) -> Value {
    let described = |estimate: &Estimate| {
        let (certainty, doubt) = certainty(estimate.certainty);
        let Estimate { value, low, high, .. } = estimate;
        let reason = doubt.map(|doubt| reason(doubt).replace('`', ""));
        (
            estimate.parameter.path(scenario),
            json!({"value": value, "low": low, "high": high, "certainty": certainty, "reason": reason}),
        )
    };
    let mut result = super::json(&fit.backtest);
    result["worseThanStated"] = json!(fit.is_worse);
    result["fittedUntil"] = json!(fit.until);
    result["settings"] = Value::Object(settings(scenario, fit).collect());
    result["estimates"] = Value::Object(fit.estimates.iter().map(described).collect::<Map<_, _>>());
    result
}

/// The fitted values as a scenario's YAML, if there are any.
pub fn fit_lines(scenario: &Scenario, fit: &Fit) -> Option<String> {
    let mut tree = json!({});
    for (path, value) in settings(scenario, fit) {
        path.parse::<FieldPath>().ok()?.set(&mut tree, value).ok()?;
    }
    to_yaml(&tree).ok().filter(|_| tree != json!({}) && !fit.is_worse)
}

/// A value that the data leaves open is written only if the scenario's own does not fit.
fn is_pasted(scenario: &Scenario, estimate: &Estimate) -> bool {
    let stated = estimate.parameter.get(scenario.plan());
    !matches!(estimate.certainty, Certainty::Undetermined(_)) || (estimate.value - stated).abs() > 1e-3 * stated
}

fn settings(scenario: &Scenario, fit: &Fit) -> impl Iterator<Item = (String, Value)> {
    let pasted = fit.estimates.iter().filter(|estimate| is_pasted(scenario, estimate));
    pasted.map(|estimate| {
        let text = match suffixed(&estimate.parameter, estimate.value) {
            _ if estimate.parameter.is_delay() => json!(Duration::from_secs_f64(estimate.value).to_string()),
            (value, "") => {
                if value.fract() == 0.0 {
                    json!(value as i64)
                } else {
                    json!(value)
                }
            }
            (value, suffix) => json!(format!("{}{suffix}", (value * 1e6).round() / 1e6)),
        };
        (estimate.parameter.path(scenario), text)
    })
}

/// A value in the unit that a manifest would have it in.
fn suffixed(parameter: &Parameter, value: f64) -> (f64, &'static str) {
    match parameter {
        Parameter::Base(_, quantity) | Parameter::PerLoad(_, quantity) => match quantity {
            Quantity::Cpu if value > 0.0 && value < 0.9 => (value * 1000.0, "m"),
            Quantity::Memory if value >= 1e8 => (value / 1_048_576.0, "Mi"),
            Quantity::Memory if value >= 1e5 => (value / 1024.0, "Ki"),
            _ => (value, ""),
        },
        _ => (value, ""),
    }
}

fn amount(parameter: &Parameter, value: f64) -> String {
    let (scaled, suffix) = suffixed(parameter, value);
    if parameter.is_delay() { duration(Duration::from_secs_f64(value.round())) } else { number(scaled) + suffix }
}

fn certainty(certainty: Certainty) -> (&'static str, Option<Doubt>) {
    match certainty {
        Certainty::Determined => ("determined", None),
        Certainty::Loose(doubt) => ("loose", Some(doubt)),
        Certainty::Undetermined(doubt) => ("undetermined", Some(doubt)),
    }
}

fn reason(doubt: Doubt) -> &'static str {
    match doubt {
        Doubt::OnlyReplicas => {
            "replicas alone cannot tell a higher `base` from a higher `perLoad`; `observed.cpu` or `observed.memory` can"
        }
        Doubt::LittleVariation => "the load for each pod varies too little, against the noise, to pin this down",
        Doubt::NoEffect => "the observed count hardly depends on it",
        Doubt::NoReady => "the scenario has no `observed.ready`",
        Doubt::NoNodes => "the group has no `observed.nodes`",
        Doubt::NoScaleUp => "the observed count never rises in the part that is fitted",
        Doubt::Noise => "the recording is too coarse, or the delay or usage varies too much, to narrow this down",
    }
}
