//! Arithmetic on series: putting rows in order, rates of counters, and sums.

use replicast_model::{Duration, Time};

use super::catalog::Join;

const SECOND: Duration = Duration::from_secs(1);
/// How long Prometheus keeps a series alive after its last sample.
const LOOKBACK: Duration = Duration::from_mins(5);

/// Times, and a value for each.
#[derive(Clone, Debug, Default)]
pub(super) struct Samples {
    pub(super) times: Vec<Time>,
    pub(super) values: Vec<f64>,
}

/// Several series, added up.
pub(super) struct Sum {
    pub(super) total: Samples,
    /// The usual step of its parts.
    pub(super) step: Duration,
    /// Short gaps in single parts, over which their values were held.
    pub(super) held: usize,
    /// Long gaps in single parts, in which they did not count.
    pub(super) absent: usize,
}

/// Whether at least one row is missing between two that are so far apart.
pub(super) fn is_gap(between: Duration, step: Duration) -> bool {
    between > step + step * 3 / 4
}

impl Samples {
    #[inline]
    pub(super) fn push(&mut self, time: Time, value: f64) {
        self.times.push(time);
        self.values.push(value);
    }

    fn rows(&self) -> impl Iterator<Item = (Time, f64)> {
        self.times.iter().copied().zip(self.values.iter().copied())
    }

    /// Sorts the rows and joins those with one time. Returns how many differed from the row that they were joined to.
    pub(super) fn tidy(&mut self, join: Join) -> usize {
        if join != Join::Mean {
            self.times.iter_mut().for_each(|time| *time = time.floor_to(SECOND));
        }
        if self.times.is_sorted_by(|a, b| a < b) {
            return 0;
        }
        let mut rows: Vec<(Time, f64)> = self.rows().collect();
        rows.sort_by_key(|&(time, _)| time);
        *self = Self::default();
        let mut differing = 0;
        for same in rows.chunk_by(|a, b| a.0 == b.0) {
            let ((time, first), total) = (same[0], same.iter().map(|(_, value)| value).sum::<f64>());
            let others = same.iter().filter(|(_, value)| *value != first).count();
            let value = match join {
                Join::Mean if others == 0 => first,
                Join::Mean => total / same.len() as f64,
                Join::Sum | Join::Count => total,
            };
            differing += if join == Join::Mean { others } else { 0 };
            self.push(time, value);
        }
        differing
    }

    /// The median time between rows, or a minute for a single row.
    pub(super) fn step(&self) -> Duration {
        median(self.times.windows(2).map(|pair| pair[1] - pair[0]).collect()).unwrap_or(Duration::from_mins(1))
    }

    /// For counts of events: a second with no row had none.
    pub(super) fn with_idle_seconds(&self) -> Self {
        let mut filled = Self::default();
        for (index, (time, value)) in self.rows().enumerate() {
            filled.push(time, value);
            if self.times.get(index + 1).is_some_and(|&next| next > time + SECOND) {
                filled.push(time + SECOND, 0.0);
            }
        }
        filled
    }

    /// A counter's rate per second from each row to the next, and the number of resets. As in Prometheus's `rate`, a
    /// counter that fell has started again from zero.
    pub(super) fn rates(&self) -> (Self, usize) {
        let (mut rates, mut resets) = (Self::default(), 0);
        for ((from, before), (until, after)) in self.rows().zip(self.rows().skip(1)) {
            resets += usize::from(after < before);
            rates.push(from, if after < before { after } else { after - before } / (until - from).secs_f64());
        }
        (rates, resets)
    }

    /// The sum of series that come and go.
    ///
    /// A series counts from its first row to one step past its last. A missed scrape is held; after a longer silence
    /// the series is taken to have been gone. Times at which no series has a row get none, and so stay gaps.
    pub(super) fn sum(parts: &[Self]) -> Sum {
        // In whole trillionths, so that adding a value and taking it away again leaves nothing behind.
        const ONE: f64 = 1e12;
        let mut times: Vec<Time> = Vec::new();
        for (index, part) in parts.iter().enumerate() {
            if index == 0 || part.times != parts[index - 1].times {
                times.extend(&part.times);
            }
        }
        times.sort();
        times.dedup();
        let mut total = Self { times, values: Vec::new() };
        let steps = parts.iter().filter(|part| part.times.len() > 1).map(Self::step).collect();
        let step = median(steps).unwrap_or_else(|| total.step());
        let (times, longest_hold) = (&total.times, LOOKBACK.max(step * 2));
        // Scrapes of different pods are staggered and jitter, so a row a little short of a step later is the next.
        let almost_step = step - step / 10;
        let (mut held, mut absent) = (0, 0);
        let mut changes = vec![0_i128; times.len() + 1];
        for part in parts {
            let mut place = 0;
            let mut seek = |time: Time| {
                place += match times.get(place + 1) {
                    _ if times.get(place).is_none_or(|&here| here >= time) => 0,
                    Some(&next) if next >= time => 1,
                    _ => times[place..].partition_point(|&other| other < time),
                };
                place
            };
            for (index, (time, value)) in part.rows().enumerate() {
                let from = if index == 0 && time - times[0] < almost_step { 0 } else { seek(time) };
                let next = part.times.get(index + 1).copied();
                let until = seek(next.filter(|&next| next - time <= longest_hold).unwrap_or(time + almost_step));
                // Where the others are silent too, the sum itself has a gap.
                match next.filter(|&next| {
                    is_gap(next - time, step) && times[from + 1..].first().is_some_and(|&other| other < next)
                }) {
                    Some(next) if next - time <= longest_hold => held += 1,
                    Some(_) => absent += 1,
                    None => {}
                }
                let amount = (value * ONE).round() as i128;
                changes[from] = changes[from].wrapping_add(amount);
                changes[until] = changes[until].wrapping_sub(amount);
            }
        }
        let running = changes[..times.len()].iter().scan(0_i128, |sum, change| {
            *sum = sum.wrapping_add(*change);
            Some((*sum / ONE as i128) as f64 + (*sum % ONE as i128) as f64 / ONE)
        });
        total.values = running.collect();
        Sum { total, step, held, absent }
    }
}

fn median(mut durations: Vec<Duration>) -> Option<Duration> {
    let middle = durations.len().checked_sub(1)? / 2;
    Some(*durations.select_nth_unstable(middle).1)
}
