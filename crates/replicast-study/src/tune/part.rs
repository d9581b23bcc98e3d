//! The searches for one autoscaler, or for the settings that belong to none. They see only the span before the holdout.

use std::collections::BTreeMap;

use replicast_input::{Error, Scenario, Setting};
use replicast_model::{Duration, Time, WorkloadId};

use super::bench::{Bench, Reading, Role};
use super::condition::{Candidate, Condition, Stress, is_assumed_quick};
use super::search::{Judge, Point, Score, search};
use super::space::{Grade, Space};
use super::{Aim, LEAST_SAVING};
use crate::Expectation;

/// What a change must buy, as a share of the cost, to be worth making.
const PRICE_OF_A_CHANGE: f64 = 0.01;
/// What the balanced choice pays, as a share of the cost, to keep one risk well below its bound.
const PRICE_OF_NO_MARGIN: f64 = 0.06;
/// How much it counts that a saving shrinks under some condition, as that of a high `minReplicas` does in a quiet week.
const WEIGHT_OF_A_LOST_SAVING: f64 = 0.3;
/// The factor on the load under which every requirement must still hold.
pub const HIGHER_LOAD: f64 = 1.15;

/// A search's settings, and the requirements that concern them.
#[derive(Debug)]
pub(super) struct Part {
    /// The workload that the autoscaler scales.
    pub(super) workload: Option<WorkloadId>,
    /// Whether it is searched by itself, without the others and the nodes.
    pub(super) alone: bool,
    pub(super) space: Space,
    pub(super) require: Vec<Expectation>,
    /// Under how many more seeds the plain span must hold.
    pub(super) reruns: usize,
}

/// What the searches of one part found.
#[derive(Clone, Debug, Default)]
pub(super) struct Found {
    /// For each aim, the best point that meets the requirements.
    pub(super) points: BTreeMap<Aim, Point>,
    /// Steps from the balanced one back toward today, which pass the same checks.
    pub(super) retreats: Vec<Point>,
    /// The share of the cost that the balanced one saves.
    pub(super) saving: f64,
    /// Whether today's settings pass what the balanced ones had to.
    pub(super) today_holds: bool,
    /// The runs that each aim took.
    pub(super) runs: BTreeMap<Aim, usize>,
}

impl Aim {
    /// How many runs its search may take, where a point that holds is run so many more times.
    pub(super) fn budget(self, reruns: usize) -> usize {
        match self {
            Self::Cheapest => 650,
            Self::Balanced => 800 + 60 * reruns,
            Self::Safest => 180 + 15 * reruns,
            Self::Cure => 100,
        }
    }

    fn grade(self) -> Grade {
        match self {
            Self::Cheapest => Grade::Fine,
            Self::Balanced | Self::Safest => Grade::Round,
            Self::Cure => Grade::Lavish,
        }
    }
}

impl Part {
    pub(super) fn candidate<'a>(&self, today: &'a Scenario, settings: &[Setting]) -> Result<Candidate<'a>, Error> {
        Candidate::new(today, settings, self.workload.filter(|_| self.alone))
    }

    /// Where its workload is in the totals of its runs.
    pub(super) fn own(&self) -> Option<usize> {
        self.workload.map(|id| if self.alone { 0 } else { id.index() })
    }

    /// `ran` hears of each run.
    pub(super) fn search(&self, scenario: &Scenario, cut: Time, ran: &(dyn Fn() + Sync)) -> Result<Found, Error> {
        let bench = Bench::new(scenario, self, self.conditions(scenario, cut), ran)?;
        let mut found = Found { today_holds: bench.today().all(|today| today.violation == 0.0), ..Found::default() };
        let today = bench.today().next().unwrap_or_default();
        for aim in Aim::ALL.into_iter().filter(|aim| *aim != Aim::Cure || today.overload > 0.0) {
            let axes = self.space.axes(aim.grade());
            let others = match aim {
                Aim::Safest if !found.retreats.is_empty() => found.retreats.clone(),
                _ => self.space.cautious(&axes),
            };
            let starts: Vec<_> = found.points.values().cloned().chain(others).collect();
            let judge = Aiming { bench: &bench, space: &self.space, aim, must_save: found.today_holds };
            let (point, score) = search(&axes, &starts, aim.budget(self.reruns), &judge)?;
            if aim == Aim::Balanced && score.holds() {
                for retreat in self.space.retreats(&point, &axes) {
                    let holds = judge.score(&retreat, Score::REJECTED)?.holds();
                    found.retreats.extend(holds.then_some(retreat));
                }
            }
            found.runs.insert(aim, bench.runs() - found.runs.values().sum::<usize>());
            if score.holds() || (aim == Aim::Cure && score.violation < today.overload) {
                found.points.insert(aim, point);
            }
        }
        let balanced = found.points.get(&Aim::Balanced).and_then(|point| bench.readings(point).next());
        found.saving = 1.0 - balanced.transpose()?.map_or(1.0, |reading| reading.cost);
        Ok(found)
    }

    /// The plain span comes first, then those that are quickest to refute a point, and last the harsh one.
    fn conditions(&self, scenario: &Scenario, cut: Time) -> Vec<(Condition, Role)> {
        let plan = scenario.plan();
        let own = self.workload.filter(|_| self.alone).map(WorkloadId::index);
        let workloads = own.map_or(&plan.workloads[..], |index| &plan.workloads[index..=index]);
        let provision = plan.cluster.node_groups.iter().map(|group| group.provision.typical()).max();
        let stresses = [
            Some((Stress::Load(HIGHER_LOAD), Role::Binding)),
            workloads.iter().any(is_assumed_quick).then_some((Stress::SlowPods, Role::Exact)),
            provision.filter(|_| self.alone).map(|wait| (Stress::NodeWait(wait), Role::Relative)),
            provision.filter(|_| !self.alone).map(|_| (Stress::Backwards, Role::Relative)),
            Some((Stress::Swings(1.15), Role::Relative)),
            Some((Stress::Load(1.4), Role::Relative)),
            Some((Stress::Load(0.6), Role::Relative)),
            Some((Stress::Jitter(0.05), Role::Relative)),
            Some((Stress::Jitter(0.2), Role::Harsh)),
        ];
        // Each third is about as long as the holdout, so a point that holds on all three is likely to hold there.
        let third = (Time::ZERO + cut.elapsed() / 3).floor_to(Duration::from_mins(5));
        let bounds = [Time::ZERO, third, third + third.elapsed(), cut];
        let thirds = bounds.windows(2).filter(|_| third.elapsed() >= Duration::from_mins(60));
        let all = [(Time::ZERO..cut, Stress::None, Role::Exact)].into_iter();
        let all = all.chain(thirds.map(|span| (span[0]..span[1], Stress::None, Role::Relative)));
        let all = all.chain((0..self.reruns).map(|_| (Time::ZERO..cut, Stress::None, Role::Binding)));
        let all = all.chain(stresses.into_iter().flatten().map(|(stress, role)| (Time::ZERO..cut, stress, role)));
        // Each has a seed and offsets of its own, but for slow pods, which the last checks repeat as they are.
        let condition = |(trial, (span, stress, role))| {
            (Condition { span, trial: if stress == Stress::SlowPods { 0 } else { trial }, stress }, role)
        };
        all.enumerate().map(condition).collect()
    }
}

/// Scores points for one aim.
struct Aiming<'a> {
    bench: &'a Bench<'a>,
    space: &'a Space,
    aim: Aim,
    /// Whether today's settings would do, so that a point must cost no more.
    must_save: bool,
}

impl Aiming<'_> {
    /// From the readings so far, of which the first is the plain one.
    fn rate(&self, readings: &[Reading], changes: f64) -> Score {
        let plain = readings[0];
        let sum = |part: fn(&Reading) -> f64| readings.iter().map(part).sum::<f64>();
        let mean = |part| sum(part) / readings.len() as f64;
        let simple = plain.cost + PRICE_OF_A_CHANGE * changes;
        let lost_saving = readings.iter().map(|each| each.cost - plain.cost).fold(0.0, f64::max);
        let sturdy = simple
            + PRICE_OF_NO_MARGIN * mean(|each| each.closeness)
            + WEIGHT_OF_A_LOST_SAVING * lost_saving
            + 0.1 * sum(|each| each.strain.min(1.0));
        let above = |most: f64| self.must_save && plain.cost > most;
        let (violation, merit) = match self.aim {
            Aim::Cheapest => (plain.violation, plain.cost + 1e-5 * changes),
            Aim::Cure => (plain.overload, simple),
            Aim::Balanced => {
                // Any point that saves enough to be advised comes before all that do not.
                let dear = if above(1.0 - LEAST_SAVING) { 0.5 } else { 0.0 };
                (sum(|each| each.violation), sturdy + dear)
            }
            Aim::Safest => {
                let dear = if above(1.0) { plain.cost - 0.99 } else { 0.0 };
                (sum(|each| each.violation) + dear, sturdy + 0.15 * sum(|each| each.risk))
            }
        };
        Score { violation, merit }
    }
}

impl Judge for Aiming<'_> {
    fn score(&self, point: &Point, bar: Score) -> Result<Score, Error> {
        let tests = match self.aim {
            Aim::Cheapest | Aim::Cure => 1,
            Aim::Balanced => self.bench.conditions() - 1,
            Aim::Safest => self.bench.conditions(),
        };
        let changes = self.space.changed(point).count() as f64;
        let mut readings = Vec::new();
        for reading in self.bench.readings(point) {
            readings.push(reading?);
            let (score, untried) = (self.rate(&readings, changes), tests - readings.len());
            if untried == 0 || !score.holds() || score > bar {
                // What it has not been through counts against it, or it would pass for having held there.
                return Ok(Score { violation: score.violation + 0.004 * untried as f64, ..score });
            }
        }
        Ok(Score::REJECTED)
    }

    fn runs(&self) -> usize {
        self.bench.runs()
    }
}
