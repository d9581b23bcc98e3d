//! Kubernetes releases.

use std::fmt;

/// A Kubernetes release, by its minor number: `Release(34)` is 1.34. The cluster-autoscaler is taken to match it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Release(pub u32);

impl Release {
    /// The oldest release whose rules are followed.
    pub const OLDEST: Self = Self(21);
}

impl Default for Release {
    fn default() -> Self {
        Self(34)
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "1.{}", self.0)
    }
}
