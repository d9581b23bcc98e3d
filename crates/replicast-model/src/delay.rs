//! How long something takes.

use std::sync::Arc;

use crate::{Duration, Stream};

/// The 95th percentile of the standard normal distribution.
const Z95: f64 = 1.644_853_626_951_472;

/// A duration that may vary from one pod or node to the next.
#[derive(Clone, Debug, PartialEq)]
pub enum Delay {
    /// Always the same.
    Fixed(Duration),
    /// Evenly spread.
    Uniform {
        /// The shortest.
        min: Duration,
        /// The longest, which is at least `min`.
        max: Duration,
    },
    /// Log-normal: mostly short, with a long tail.
    LogNormal {
        /// The median, which is positive.
        median: Duration,
        /// The 95th percentile, which is at least the median.
        p95: Duration,
    },
    /// One of some observed values, in ascending order.
    Observed(Arc<[Duration]>),
}

impl Delay {
    /// The delay of the `ordinal`-th pod or node.
    #[inline]
    pub fn draw(&self, stream: Stream, ordinal: u64) -> Duration {
        match self {
            Self::Fixed(duration) => *duration,
            Self::Uniform { min, max } => {
                *min + Duration::from_millis(stream.below(ordinal, (*max - *min).millis() as u64 + 1) as i64)
            }
            Self::LogNormal { median, p95 } => {
                let spread = p95.secs_f64() / median.secs_f64();
                Duration::from_secs_f64(median.secs_f64() * spread.powf(stream.normal(ordinal) / Z95))
            }
            Self::Observed(values) => {
                values.get(stream.below(ordinal, values.len() as u64) as usize).copied().unwrap_or_default()
            }
        }
    }

    /// The median.
    pub fn typical(&self) -> Duration {
        match self {
            Self::Fixed(duration) | Self::LogNormal { median: duration, .. } => *duration,
            Self::Uniform { min, max } => (*min + *max) / 2,
            Self::Observed(values) => values.get(values.len() / 2).copied().unwrap_or_default(),
        }
    }
}
