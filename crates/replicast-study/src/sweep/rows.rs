//! What is kept of each run of a sweep: a few numbers, and whether it met the requirements.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use super::{Layout, Shard};

/// How a point fared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Status {
    /// It meets every requirement.
    Met,
    /// The first requirement that it breaks has this index.
    Broke(u32),
    /// The API server would refuse its settings, so it did not run.
    Rejected,
}

/// One point's result.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Row<'a> {
    /// Its number in the grid.
    pub point: usize,
    /// How it fared.
    pub status: Status,
    /// One for each of the layout's columns; zeros if it was rejected.
    pub values: &'a [f64],
}

/// The rows of one shard, or of a whole grid.
#[derive(Clone, Debug, PartialEq)]
pub struct Rows {
    shard: Shard,
    width: usize,
    objectives: usize,
    statuses: Vec<Option<Status>>,
    values: Vec<f64>,
}

impl Rows {
    /// Room for a shard's rows, with none filled in.
    pub fn new(layout: &Layout, shard: Shard) -> Self {
        let (slots, width) = (shard.share_of(layout.grid.points()), layout.columns.len());
        let objectives = layout.objectives.min(width);
        Self { shard, width, objectives, statuses: vec![None; slots], values: vec![0.0; slots * width] }
    }

    /// The shard that they belong to.
    pub fn shard(&self) -> Shard {
        self.shard
    }

    /// Fills in a row. One that is not of this shard, or of another shape, is left out.
    pub(super) fn insert(&mut self, row: Row<'_>) {
        let slot = self.shard.slot(row.point).filter(|slot| *slot < self.statuses.len());
        if let Some(slot) = slot.filter(|_| row.values.len() == self.width) {
            self.statuses[slot] = Some(row.status);
            self.values[slot * self.width..][..self.width].copy_from_slice(row.values);
        }
    }

    /// A point's row, if it is filled in.
    pub fn get(&self, point: usize) -> Option<Row<'_>> {
        let slot = self.shard.slot(point)?;
        let status = (*self.statuses.get(slot)?)?;
        Some(Row { point, status, values: &self.values[slot * self.width..][..self.width] })
    }

    /// The rows that are filled in, in the grid's order.
    pub fn iter(&self) -> impl Iterator<Item = Row<'_>> + Clone {
        (0..self.statuses.len()).filter_map(|slot| self.get(self.shard.point(slot)))
    }

    /// The rows of the points that were not rejected.
    pub fn ran(&self) -> impl Iterator<Item = Row<'_>> + Clone {
        self.iter().filter(|row| row.status != Status::Rejected)
    }

    /// The points that have no row yet.
    pub fn missing(&self) -> impl Iterator<Item = usize> {
        let empty = self.statuses.iter().enumerate().filter(|(_, status)| status.is_none());
        empty.map(|(slot, _)| self.shard.point(slot))
    }

    /// The Pareto front of the points that meet the requirements, best first. Of equal points it has the first.
    pub fn front(&self) -> Vec<Row<'_>> {
        let mut rows: Vec<_> = self.iter().filter(|row| row.status == Status::Met).collect();
        rows.sort_by(|a, b| self.pairs(a, b).map(|(a, b)| a.total_cmp(b)).fold(Ordering::Equal, Ordering::then));
        // In this order only an earlier row can beat a later one, and the latest on the front is the likeliest to.
        let mut front: Vec<Row<'_>> = Vec::new();
        for row in rows {
            if !front.iter().rev().any(|rival| self.pairs(rival, &row).all(|(rival, own)| rival <= own)) {
                front.push(row);
            }
        }
        front
    }

    /// Whether the first point keeps the second off the front.
    pub(super) fn beats(&self, first: usize, second: usize) -> bool {
        let Some((a, b)) = self.get(first).zip(self.get(second)) else { return false };
        self.pairs(&a, &b).all(|(a, b)| a <= b) && (first < second || self.pairs(&a, &b).any(|(a, b)| a < b))
    }

    fn pairs<'a>(&self, a: &Row<'a>, b: &Row<'a>) -> impl Iterator<Item = (&'a f64, &'a f64)> {
        a.values.iter().zip(b.values).take(self.objectives)
    }
}
