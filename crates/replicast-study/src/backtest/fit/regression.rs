//! Usage, from observed CPU or memory: `use = base x pods + perLoad x load`, by least squares.

use replicast_input::ObservedSeries;
use replicast_model::{Duration, Time, WorkloadId};

use super::{Doubt, Fitter, Parameter, Quantity};
use crate::backtest::recorded::steps;
use crate::backtest::{demand, simulate};
use crate::{Curve, Series, WorkloadSeries};

/// Use is measured late and as a moving mean, which matters little over stretches this long.
const LONGEST_STRETCH: Duration = Duration::from_mins(15);
/// Bounds are this many standard errors wide, since the errors of neighbouring stretches are not independent.
const WIDTH: f64 = 3.0;

/// The means over one stretch.
#[derive(Clone, Copy)]
struct Row {
    pods: f64,
    load: f64,
    used: f64,
}

/// A coefficient, and its standard error.
type Coefficient = (f64, f64);

impl Fitter<'_> {
    pub(super) fn measured_usage(&mut self, id: WorkloadId) {
        let model = &self.plan.workloads[id.index()].model;
        // A total of CPU is the use itself, and no `perLoad` in the scenario would follow it.
        let (is_given, has_load) = (model.load_is_cpu_total, model.load.is_some() && !model.load_is_cpu_total);
        for observed in self.scenario.observed() {
            let quantity = match observed.series {
                ObservedSeries::Cpu(own) if own == id && !is_given => Quantity::Cpu,
                ObservedSeries::Memory(own) if own == id => Quantity::Memory,
                _ => continue,
            };
            let used: Curve = steps(&observed.signal, &self.plan, self.seen.end).collect();
            let rows = self.rows(id, &quantity, &used, observed.covers.start..observed.covers.end.min(self.seen.end));
            let parameters = [Parameter::Base(id, quantity.clone()), Parameter::PerLoad(id, quantity.clone())];
            let Some(coefficients) = solve(&rows, has_load, quantity == Quantity::Cpu) else { continue };
            for (parameter, (value, error)) in parameters.into_iter().zip(coefficients).take(1 + usize::from(has_load))
            {
                let bounds = (value - WIDTH * error, value + WIDTH * error);
                self.settle(parameter, value, bounds, Doubt::LittleVariation);
            }
        }
    }

    /// The load as the engine offers it, surges included.
    pub(super) fn load(&self, id: WorkloadId) -> Curve {
        simulate(&self.plan, Series::Workload(id, WorkloadSeries::Load), self.seen.end)
    }

    /// What the default container used, which is what the scenario does not give to others.
    fn rows(&self, id: WorkloadId, quantity: &Quantity, used: &Curve, span: std::ops::Range<Time>) -> Vec<Row> {
        let counts =
            [WorkloadSeries::Ready, WorkloadSeries::Replicas].into_iter().find_map(|series| self.recorded(id, series));
        let (Some(pods), load) = (counts, self.load(id)) else { return Vec::new() };
        let plan = Parameter::PerLoad(id, quantity.clone())
            .tried(&Parameter::Base(id, quantity.clone()).tried(&self.plan, 0.0), 0.0);
        let workload = &plan.workloads[id.index()];
        let others = demand::usages(workload, quantity.name(), None);
        let (their_base, their_share) =
            (others.iter().map(|usage| usage.base).sum::<f64>(), demand::shared(&others, &load, &plan));
        let limit =
            workload.spec.as_ref().and_then(|spec| spec.template.containers.first()?.limits.get(quantity.name()));

        let span = pods.within(&span);
        let length = ((span.end - span.start) / 24).min(LONGEST_STRETCH).max(Duration::from_secs(1));
        let starts = (0..).map(|index| span.start + length * index).take_while(|&start| start + length <= span.end);
        let row = |start: Time| {
            let mean = |curve: &Curve| curve.mean(start..start + length);
            let (count, theirs) = (mean(&pods.curve), their_base * mean(&pods.curve) + mean(&their_share));
            // Near its limit, a container uses less than the load asks for.
            let peak = used.extremes(start..start + length)?.1 - theirs;
            let fewest = pods.curve.extremes(start..start + length)?.0;
            let is_free = limit.is_none_or(|limit| peak < 0.95 * limit.to_f64() * fewest);
            is_free.then(|| Row { pods: count, load: mean(&load), used: mean(used) - theirs })
        };
        starts.filter_map(row).collect()
    }
}

/// `base` and `perLoad`, neither negative. Where the two cannot be told apart, all goes to one, with no bounds.
fn solve(rows: &[Row], has_load: bool, mostly_load: bool) -> Option<[Coefficient; 2]> {
    let sum = |term: &dyn Fn(&Row) -> f64| rows.iter().map(term).sum::<f64>();
    let (pp, pl, ll) =
        (sum(&|row| row.pods * row.pods), sum(&|row| row.pods * row.load), sum(&|row| row.load * row.load));
    let (pu, lu) = (sum(&|row| row.pods * row.used), sum(&|row| row.load * row.used));
    if rows.len() < 4 || pp == 0.0 {
        return None;
    }
    let variance = |base: f64, per_load: f64| {
        sum(&|row| (row.used - base * row.pods - per_load * row.load).powi(2)) / (rows.len() - 2) as f64
    };
    let (only_base, only_load) = ((pu / pp).max(0.0), (lu / ll).max(0.0));
    if !has_load || ll == 0.0 {
        return Some([(only_base, (variance(only_base, 0.0) / pp).sqrt()), (0.0, f64::INFINITY)]);
    }
    let determinant = pp * ll - pl * pl;
    if determinant < 1e-6 * pp * ll {
        let values = if mostly_load { [0.0, only_load] } else { [only_base, 0.0] };
        return Some(values.map(|value| (value, f64::INFINITY)));
    }
    let (base, per_load) = match ((ll * pu - pl * lu) / determinant, (pp * lu - pl * pu) / determinant) {
        (..0.0, _) => (0.0, only_load),
        (_, ..0.0) => (only_base, 0.0),
        both => both,
    };
    let variance = variance(base, per_load);
    Some([(base, (variance * ll / determinant).sqrt()), (per_load, (variance * pp / determinant).sqrt())])
}
