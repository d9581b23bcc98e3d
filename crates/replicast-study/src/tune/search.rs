//! The search itself, which knows nothing of autoscalers: a seeded evolution over ordered axes, under constraints.
//!
//! The cheapest point that meets the requirements lies on their edge, so it breeds both from the best points that
//! meet them and from cheaper ones that nearly do. Its path does not depend on the number of threads.

use std::collections::BTreeSet;

use rayon::prelude::*;
use replicast_input::Error;
use replicast_model::Stream;

/// For each axis, the index of a value.
pub(super) type Point = Vec<usize>;

/// How many points are judged side by side.
const BATCH: usize = 12;
/// How many points of each kind breed.
const PARENTS: usize = 4;
/// The share of the budget that goes to points drawn from anywhere.
const SCATTER: f64 = 0.12;

/// What the search may do with one setting.
#[derive(Clone, Debug)]
pub(super) struct Axis {
    /// The values that it may take, ascending; not empty.
    pub(super) allowed: Vec<usize>,
    /// The value that is no change.
    pub(super) today: usize,
    /// How much it usually matters: its share of the moves.
    pub(super) weight: usize,
}

/// How good a point is. Less is better, and any violation is worse than any merit.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub(super) struct Score {
    /// How far it is from meeting the requirements; 0 if it does.
    pub(super) violation: f64,
    /// Roughly its cost over today's.
    pub(super) merit: f64,
}

impl Score {
    pub(super) const REJECTED: Self = Self { violation: f64::INFINITY, merit: f64::INFINITY };

    pub(super) fn holds(self) -> bool {
        self.violation == 0.0
    }
}

/// Scores points.
pub(super) trait Judge: Sync {
    /// May stop short, and so flatter the point, once it is clear that it is worse than `bar`.
    fn score(&self, point: &Point, bar: Score) -> Result<Score, Error>;

    /// The runs made so far.
    fn runs(&self) -> usize;
}

/// The best point found within about `budget` runs, which need not meet the requirements.
pub(super) fn search(
    axes: &[Axis],
    starts: &[Point],
    budget: usize,
    judge: &impl Judge,
) -> Result<(Point, Score), Error> {
    let mut search = Search { axes, seen: BTreeSet::new(), scored: Vec::new(), draws: 0 };
    let first_run = judge.runs();
    let today = axes.iter().map(|axis| axis.today).collect();
    let starts: Vec<_> = starts.iter().chain([&today]).map(|start| search.nearest(start)).collect();
    let mut batch: Vec<_> = starts.into_iter().filter(|start| search.seen.insert(start.clone())).collect();
    while !batch.is_empty() {
        let bar = search.scored.get(PARENTS / 2).map_or(Score::REJECTED, |(_, score)| *score);
        let scores: Vec<_> = batch.par_iter().map(|point| judge.score(point, bar)).collect();
        for (point, score) in batch.into_iter().zip(scores) {
            let score = score?;
            let rank = search.scored.partition_point(|(_, other)| *other <= score);
            search.scored.insert(rank, (point, score));
        }
        // Points that were judged before, or are rejected, take no run: their number ends the search too.
        let spent = (judge.runs() - first_run).max(search.scored.len() / 2);
        batch = search.next_batch(spent as f64 / budget as f64);
    }
    Ok(search.scored.swap_remove(0))
}

struct Search<'a> {
    axes: &'a [Axis],
    seen: BTreeSet<Point>,
    /// Best first.
    scored: Vec<(Point, Score)>,
    draws: u64,
}

impl Search<'_> {
    fn next_batch(&mut self, progress: f64) -> Vec<Point> {
        if progress >= 1.0 {
            // Past the budget it only takes back changes that buy nothing.
            return self.unseen(self.reverts(), BATCH);
        }
        let close = if progress < 0.5 { Vec::new() } else { [self.reverts(), self.neighbours()].concat() };
        let mut batch = self.unseen(close, BATCH / 2);
        let parents = self.parents(progress);
        for attempt in 0..BATCH * 20 {
            let point =
                if progress < SCATTER { self.anywhere() } else { self.child(&parents, 1 + attempt / (BATCH * 4)) };
            if batch.len() < BATCH && self.seen.insert(point.clone()) {
                batch.push(point);
            } else if batch.len() == BATCH {
                break;
            }
        }
        batch
    }

    fn unseen(&mut self, points: Vec<Point>, most: usize) -> Vec<Point> {
        points.into_iter().filter(|point| self.seen.insert(point.clone())).take(most).collect()
    }

    /// The best points, and the best when a violation only adds to the cost: a little at first, then more and more.
    fn parents(&self, progress: f64) -> Vec<Point> {
        let count = if progress < 0.4 { 2 * PARENTS } else { PARENTS };
        let price = 0.15 + 0.6 * progress;
        let priced = |score: &Score| score.merit + price * score.violation;
        let mut near: Vec<_> = self.scored.iter().filter(|(_, score)| !score.holds()).collect();
        near.sort_by(|a, b| priced(&a.1).total_cmp(&priced(&b.1)));
        self.distinct(self.scored.iter(), count).chain(self.distinct(near.into_iter(), count)).collect()
    }

    /// Many settings have no effect, so points that fared alike count as one.
    fn distinct<'p>(
        &self,
        ranked: impl Iterator<Item = &'p (Point, Score)>,
        count: usize,
    ) -> impl Iterator<Item = Point> {
        let mut last: Option<Score> = None;
        let differs = move |(_, score): &&(Point, Score)| {
            last.replace(*score)
                .is_none_or(|last| (last.merit - score.merit).abs() > 2e-4 || last.violation != score.violation)
        };
        ranked.filter(differs).take(count).map(|(point, _)| point.clone())
    }

    fn anywhere(&mut self) -> Point {
        let axes = self.axes;
        let draw = |axis: &Axis| {
            let stays = axis.weight == 1 && axis.allowed.contains(&axis.today) && self.below(3) > 0;
            if stays { axis.today } else { axis.allowed[self.below(axis.allowed.len())] }
        };
        axes.iter().map(draw).collect()
    }

    fn child(&mut self, parents: &[Point], reach: usize) -> Point {
        let [first, second, third] = [(); 3].map(|()| &parents[self.below(parents.len())]);
        let mut point = first.clone();
        let moves = match self.below(8) {
            0 => {
                point.iter_mut().zip(second).for_each(|(own, other)| *own = [*own, *other][self.below(2)]);
                self.below(2)
            }
            1 => {
                // Differential evolution: the line between two good points runs along the edge.
                for (index, axis) in self.axes.iter().enumerate() {
                    let by = axis.place(second[index]) as isize - axis.place(third[index]) as isize;
                    point[index] = axis.moved(point[index], by);
                }
                0
            }
            2 | 3 => 1,
            4..=6 => 2,
            _ => 3,
        };
        for _ in 0..moves + reach - 1 {
            self.mutate(&mut point);
        }
        point
    }

    fn mutate(&mut self, point: &mut Point) {
        let mut ticket = self.below(self.axes.iter().map(|axis| axis.weight).sum());
        let drawn =
            self.axes.iter().position(|axis| ticket.checked_sub(axis.weight).map(|rest| ticket = rest).is_none());
        let Some(index) = drawn else { return };
        let axis = &self.axes[index];
        let values = axis.allowed.len();
        let stride = match self.below(6) {
            0 => values,
            1 | 2 => values.div_ceil(5),
            _ => values.div_ceil(20),
        };
        let by = (1 + self.below(stride)) as isize * [-1, 1][self.below(2)];
        point[index] = axis.moved(point[index], by);
    }

    /// The best point with one change taken back.
    fn reverts(&self) -> Vec<Point> {
        self.varied(|axis, _| axis.allowed.contains(&axis.today).then_some(axis.today))
    }

    fn neighbours(&self) -> Vec<Point> {
        [-1, 1].map(|by| self.varied(|axis, value| Some(axis.moved(value, by)))).concat()
    }

    fn varied(&self, change: impl Fn(&Axis, usize) -> Option<usize>) -> Vec<Point> {
        let best = &self.scored[0].0;
        let vary = |(index, axis)| {
            let mut point = best.clone();
            point[index] = change(axis, best[index])?;
            Some(point)
        };
        self.axes.iter().enumerate().filter_map(vary).collect()
    }

    fn nearest(&self, point: &Point) -> Point {
        self.axes.iter().zip(point).map(|(axis, value)| axis.moved(*value, 0)).collect()
    }

    fn below(&mut self, count: usize) -> usize {
        self.draws += 1;
        Stream::new(0).below(self.draws, count as u64) as usize
    }
}

impl Axis {
    /// The allowed value that lies a share of the way from one value to another.
    pub(super) fn between(&self, from: usize, to: usize, share: f64) -> usize {
        self.moved(from, ((self.place(to) as f64 - self.place(from) as f64) * share).round() as isize)
    }

    /// Where a value stands among the allowed ones, or the next below it.
    fn place(&self, value: usize) -> usize {
        self.allowed.partition_point(|allowed| *allowed <= value).saturating_sub(1)
    }

    fn moved(&self, value: usize, by: isize) -> usize {
        self.allowed[self.place(value).saturating_add_signed(by).min(self.allowed.len() - 1)]
    }
}
