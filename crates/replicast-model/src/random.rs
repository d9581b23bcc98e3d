//! Randomness that is keyed, not drawn in sequence, so that two runs with other settings meet the same luck.

use rand::RngExt;
use rand_distr::StandardNormal;
use rand_pcg::Pcg64Mcg;

/// A named source of random numbers: a seed, a purpose and an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stream(u64);

impl Stream {
    /// The root of a run's streams.
    pub fn new(seed: u64) -> Self {
        Self(seed).numbered(0)
    }

    /// An independent stream for a purpose or an object.
    #[must_use]
    pub fn named(self, name: &str) -> Self {
        name.bytes().fold(self, |stream, byte| stream.numbered(byte.into()))
    }

    /// An independent stream for the `ordinal`-th of something.
    #[must_use]
    #[inline]
    pub fn numbered(self, ordinal: u64) -> Self {
        Self(self.bits(ordinal))
    }

    /// The `ordinal`-th 64 random bits (SplitMix64, which can jump to any position).
    #[inline]
    pub fn bits(self, ordinal: u64) -> u64 {
        let mut z = self.0.wrapping_add(ordinal.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        z ^ (z >> 31)
    }

    /// The `ordinal`-th uniform choice among `0..count`.
    #[inline]
    pub fn below(self, ordinal: u64, count: u64) -> u64 {
        ((u128::from(self.bits(ordinal)) * u128::from(count)) >> 64) as u64
    }

    /// The `ordinal`-th draw from the standard normal distribution.
    #[inline]
    pub fn normal(self, ordinal: u64) -> f64 {
        let bits = u128::from(self.bits(ordinal));
        Pcg64Mcg::new(bits << 64 | bits).sample(StandardNormal)
    }
}
