//! Which parameters mattered.

use super::{Row, Swept};

/// How much one parameter moves one total.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
pub struct Influence {
    /// The share of the total's variance over the grid that this parameter explains by itself.
    pub share: f64,
    /// The least of the total's means, taken for each of the parameter's values.
    pub low: f64,
    /// The greatest of them.
    pub high: f64,
}

impl Swept {
    /// How much the parameter with this index moves the total in this column.
    pub fn influence(&self, axis: usize, column: usize) -> Influence {
        let grid = &self.layout.grid;
        let Some(first) = self.rows.ran().next().map(|row| row.values[column]) else { return Influence::default() };
        // Counted from the first value, so that a total that never moves has a variance of exactly 0.
        let value = |row: &Row<'_>| row.values[column] - first;
        let mut groups = vec![(0.0, 0.0); grid.axes[axis].values.len()];
        for row in self.rows.ran() {
            let (count, sum) = &mut groups[grid.position(row.point, axis)];
            *count += 1.0;
            *sum += value(&row);
        }
        groups.retain(|(count, _)| *count > 0.0);
        let (count, sum) = groups.iter().fold((0.0, 0.0), |all, group| (all.0 + group.0, all.1 + group.1));
        let mean = sum / count;
        let variance: f64 = self.rows.ran().map(|row| (value(&row) - mean).powi(2)).sum();
        let explained: f64 = groups.iter().map(|(count, sum)| count * (sum / count - mean).powi(2)).sum();
        let means = || groups.iter().map(|(count, sum)| first + sum / count);
        Influence {
            share: if variance > 0.0 { (explained / variance).min(1.0) } else { 0.0 },
            low: means().fold(f64::INFINITY, f64::min),
            high: means().fold(f64::NEG_INFINITY, f64::max),
        }
    }
}
