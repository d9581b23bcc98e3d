//! A backtest in words, as JSON and as a plot.

mod cause;
mod fit;

use replicast_model::{Plan, Time};
use replicast_study::backtest::{Backtest, Divergence, Overlay, Score};
use replicast_study::{Series, Unit, WorkloadSeries};
use serde_json::{Map, Value, json};

pub use self::fit::{fit_doc, fit_json, fit_lines};
use crate::chart::{Chart, Ink, Panel, Sparklines, Stretches, Stroke, Timeline};
use crate::human::{Clock, count, duration, number, share};
use crate::{Doc, Table, Text, Tone};

/// The most counts that are drawn or explained; the table and the JSON have all.
const MOST_SHOWN: usize = 8;

/// The verdict, the scores, and where each count parts from the recording.
pub fn doc(backtest: &Backtest) -> Doc {
    let mut doc = Doc::new();
    doc.title(format!("Backtest of {}", backtest.plan.name)).append(verdict(backtest)).append(details(backtest));
    doc
}

/// The same for programs. Times are seconds from the start.
pub fn json(backtest: &Backtest) -> Value {
    let plan = &backtest.plan;
    let overlay = |overlay: &Overlay| {
        let divergence = |divergence: &Divergence| {
            json!({
                "at": divergence.span.start,
                "until": divergence.span.end,
                "observed": divergence.observed,
                "simulated": divergence.simulated,
                "cause": cause::name(&divergence.cause),
                "message": cause::words(plan, overlay.series, divergence).replace('`', ""),
            })
        };
        let mut fields = score_json(&overlay.score);
        fields["observedHours"] = json!(overlay.score.observed_hours);
        fields["observedPeak"] = json!(overlay.score.observed_peak);
        fields["naive"] = json!(overlay.naive.as_ref().map(|(_, score)| score_json(score)));
        fields["divergences"] = json!(overlay.apart.len());
        fields["firstDivergence"] = json!(overlay.first.as_ref().map(divergence));
        fields["worstDivergence"] = json!(overlay.worst.as_ref().or(overlay.first.as_ref()).map(divergence));
        (overlay.series.name(plan), fields)
    };
    let series: Map<String, Value> = backtest.overlays.iter().map(overlay).collect();
    json!({"name": plan.name, "from": backtest.scored.start, "until": backtest.scored.end, "series": series})
}

/// A panel for each count, with the simulation over the recording.
pub fn chart(backtest: &Backtest) -> Chart {
    let plan = &backtest.plan;
    let fitted = Some(Time::ZERO..backtest.scored.start).filter(|span| !span.is_empty());
    let panel = |overlay: &Overlay| {
        let title = format!("{}: exact {} of the time", overlay.series.name(plan), share(overlay.score.exact));
        let mut panel = Panel::new(title, Unit::Count).line("observed", Ink::Orange, Stroke::Area, &overlay.observed);
        if let Some((naive, _)) = &overlay.naive {
            panel = panel.line("ceil(load / target)", Ink::Grey, Stroke::Dashed, naive);
        }
        panel = panel.line("simulated", Ink::Blue, Stroke::Solid, &overlay.simulated);
        let apart = Stretches { label: "apart".to_owned(), ink: Ink::Red, spans: overlay.apart.clone() };
        panel.strip.extend(Some(apart).filter(|apart| !apart.spans.is_empty()));
        panel.shade("fitted here, not scored", Ink::Grey, fitted.as_slice())
    };
    let panels = shown(backtest).into_iter().map(panel).collect();
    Timeline::new(format!("Backtest of {}", plan.name), Clock::of(plan), plan.end(), panels).into()
}

fn score_json(score: &Score) -> Value {
    json!({
        "compared": score.compared,
    "exact": score.exact,
        "withinOne": score.within_one,
        "meanError": score.mean_error,
        "hours": score.hours,
        "hoursError": hours_error(score),
        "peak": score.peak,
        "peakError": score.peak - score.observed_peak,
    })
}

/// As a share of the observed hours.
fn hours_error(score: &Score) -> f64 {
    if score.observed_hours > 0.0 { score.hours / score.observed_hours - 1.0 } else { 0.0 }
}

/// The counts that match least, in their usual order.
fn shown(backtest: &Backtest) -> Vec<&Overlay> {
    let mut overlays: Vec<&Overlay> = backtest.overlays.iter().collect();
    overlays.sort_by(|a, b| a.score.exact.total_cmp(&b.score.exact));
    overlays.truncate(MOST_SHOWN);
    overlays.sort_by_key(|overlay| overlay.series);
    overlays
}

/// Judges by the count that is furthest off, relative to its size.
fn verdict(backtest: &Backtest) -> Doc {
    let off = |overlay: &Overlay| {
        overlay.score.mean_error / (overlay.score.observed_hours / overlay.score.compared.hours()).max(1.0)
    };
    let mut doc = Doc::new();
    let Some(worst) = backtest.overlays.iter().reduce(|worst, next| if off(next) > off(worst) { next } else { worst })
    else {
        return doc;
    };
    let (tone, judgement) = match off(worst) {
        ..0.05 => (Tone::Good, "follows the recording closely"),
        ..0.15 => (Tone::Warning, "follows the recording roughly"),
        _ => (Tone::Bad, "does not follow the recording"),
    };
    let (name, score) = (worst.series.name(&backtest.plan), &worst.score);
    let subject = if backtest.overlays.len() > 1 { format!("the furthest off, {name},") } else { name };
    let (exact, near) = (share(score.exact), share(score.within_one));
    doc.verdict(
        tone,
        format!("The simulation {judgement}: {subject} is exact {exact} of the time, and within one {near}."),
    );
    let whole = backtest.scored.end - backtest.scored.start;
    let short = backtest.overlays.iter().filter(|overlay| overlay.score.compared < whole - whole / 20);
    doc.list(short.take(MOST_SHOWN).map(|overlay| {
        let (name, part, whole) =
            (overlay.series.name(&backtest.plan), duration(overlay.score.compared), duration(whole));
        format!("The recording of {name} covers only {part} of {whole}; the rest is not compared.")
    }));
    doc
}

fn details(backtest: &Backtest) -> Doc {
    let plan = &backtest.plan;
    let mut table = Table::new(["", "exact", "within one", "hours", "observed", "error", "peak", "observed"]);
    for overlay in &backtest.overlays {
        table.row(score_row(overlay.series.name(plan), &overlay.score));
        if let Some((_, naive)) = &overlay.naive {
            table.row(score_row("naive ceil(load / target)".to_owned(), naive).map(|cell| Text::new().faint(cell)));
        }
    }
    let mut lines = Sparklines::new(Clock::of(plan), plan.end());
    for overlay in shown(backtest)
        .into_iter()
        .filter(|overlay| !matches!(overlay.series, Series::Workload(_, WorkloadSeries::Ready)))
    {
        lines.curve(&overlay.series.name(plan), Unit::Count, &overlay.simulated);
        lines.curve("  observed", Unit::Count, &overlay.observed).marks("  apart", &overlay.apart);
    }
    let mut doc = Doc::new();
    doc.table(table).sparklines(lines).chart(chart(backtest));
    if backtest.overlays.iter().any(|overlay| overlay.first.is_some()) {
        doc.heading("Where they part");
    }
    shown(backtest).into_iter().for_each(|overlay| parting(&mut doc, plan, overlay));
    doc
}

fn score_row(name: String, score: &Score) -> [String; 8] {
    let error = hours_error(score);
    let signed = format!("{:+.1}%", (error * 1000.0).round() / 10.0 + 0.0);
    let [hours, observed_hours, peak, observed_peak] =
        [score.hours, score.observed_hours, score.peak, score.observed_peak].map(number);
    [name, share(score.exact), share(score.within_one), hours, observed_hours, signed, peak, observed_peak]
}

fn parting(doc: &mut Doc, plan: &Plan, overlay: &Overlay) {
    let Some(first) = &overlay.first else { return };
    let mut body = Doc::new();
    let describe = |which: &str, divergence: &Divergence| {
        let (moment, length) =
            (Clock::of(plan).moment(divergence.span.start), duration(divergence.span.end - divergence.span.start));
        let (observed, simulated) = (number(divergence.observed), number(divergence.simulated));
        let cause = cause::words(plan, overlay.series, divergence);
        Text::prose(format!("{which} at {moment}, for {length}: {observed} observed, {simulated} simulated. {cause}"))
    };
    body.paragraph(describe("First", first));
    if let Some(worst) = &overlay.worst {
        body.paragraph(describe("Most", worst));
    }
    doc.item(
        Tone::Warning,
        format!("{} differs in {}", overlay.series.name(plan), count(overlay.apart.len(), "period")),
        body,
    );
}
