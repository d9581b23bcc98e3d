//! The points of a sweep, and the share of them that one shard takes.

use std::fmt;
use std::str::FromStr;

use replicast_input::Setting;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// One parameter and its values.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Axis {
    /// The path that it sets.
    pub path: String,
    /// What it is set to.
    pub values: Vec<Value>,
}

/// Every combination of some parameters' values. Points are numbered with the last parameter changing fastest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Grid {
    /// The parameters.
    pub axes: Vec<Axis>,
}

impl Grid {
    /// How many points it has.
    pub fn points(&self) -> usize {
        self.axes.iter().fold(1, |points, axis| points.saturating_mul(axis.values.len()))
    }

    /// Which of a parameter's values a point has.
    pub fn position(&self, point: usize, axis: usize) -> usize {
        let stride: usize = self.axes[axis + 1..].iter().map(|axis| axis.values.len()).product();
        point / stride % self.axes[axis].values.len()
    }

    /// A point's value of each parameter.
    pub fn values(&self, point: usize) -> impl Iterator<Item = &Value> {
        self.axes.iter().enumerate().map(move |(index, axis)| &axis.values[self.position(point, index)])
    }

    /// The settings that make a point.
    pub fn settings(&self, point: usize) -> Vec<Setting> {
        self.axes.iter().zip(self.values(point)).map(|(axis, value)| Setting::new(&axis.path, value.clone())).collect()
    }
}

/// Every `count`-th point of a grid, from `index` on, so that slow and quick points are shared out evenly.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Shard {
    index: usize,
    count: usize,
}

impl Shard {
    /// The whole grid.
    pub const WHOLE: Self = Self { index: 0, count: 1 };
    /// The most shards of one sweep, which is also the most pods of an Indexed Job.
    pub const MOST: usize = 100_000;

    /// Which one it is, from 0.
    pub fn index(self) -> usize {
        self.index
    }

    /// How many there are.
    pub fn count(self) -> usize {
        self.count
    }

    /// How many of a grid's points it takes.
    pub fn share_of(self, points: usize) -> usize {
        points.saturating_sub(self.index).div_ceil(self.count)
    }

    /// Its `slot`-th point.
    pub(super) fn point(self, slot: usize) -> usize {
        slot * self.count + self.index
    }

    /// Where a point is among its own, if it is one of them.
    pub(super) fn slot(self, point: usize) -> Option<usize> {
        (point % self.count == self.index).then_some(point / self.count)
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text.split_once('/').map(|(index, count)| (index.trim().parse(), count.trim().parse()));
        match numbers {
            Some((Ok(index), Ok(count @ 1..=Self::MOST))) if index < count => Ok(Self { index, count }),
            Some((Ok(_), Ok(count @ 1..=Self::MOST))) => {
                Err(format!("shards count from 0, as a Job's pods do: 0/{count} to {}/{count}", count - 1))
            }
            _ => Err(format!("write I/N, such as 0/4 for the first of four; N is at most {}", Self::MOST)),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

impl TryFrom<String> for Shard {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}
