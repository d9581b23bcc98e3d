//! The floor: the least that a simulator must do for one workload if it evaluates every sync.

use std::collections::VecDeque;
use std::hint::black_box;
use std::time::Instant;

use crate::inputs::cores;

const SYNCS_IN_A_ROW: u32 = 20;
const SYNCS_IN_THE_WINDOW: u32 = 20;
const ROWS_IN_A_DAY: u32 = 288;

/// A week of the replica recurrence with its tolerance and its scale-down window: no pods, metrics, nodes or input.
fn week(millicores: &[u64], target: f64) -> u64 {
    let (mut replicas, mut pod_syncs) = (7, 0);
    let mut window = VecDeque::<(u32, u64)>::new();
    for sync in 0..7 * ROWS_IN_A_DAY * SYNCS_IN_A_ROW {
        let percent = millicores[(sync / SYNCS_IN_A_ROW % ROWS_IN_A_DAY) as usize] * 100 / (replicas * 500);
        let ratio = percent as f64 / target;
        let proposal = if (1.0 - ratio).abs() > 0.1 { (replicas as f64 * ratio).ceil() as u64 } else { replicas };
        while window.pop_back_if(|(_, older)| *older <= proposal).is_some() {}
        window.push_back((sync + SYNCS_IN_THE_WINDOW, proposal));
        while window.pop_front_if(|(expiry, _)| *expiry <= sync).is_some() {}
        replicas = window[0].1.clamp(2, (replicas * 2).clamp(4, 100));
        pod_syncs += replicas;
    }
    pod_syncs
}

/// The seconds that one week takes: the fastest of three times a thousand weeks.
pub(crate) fn seconds_a_week() -> f64 {
    let day: Vec<_> =
        (0..ROWS_IN_A_DAY).map(|row| (cores(f64::from(row) / f64::from(ROWS_IN_A_DAY)) * 1e3) as u64).collect();
    let take = |_| {
        let start = Instant::now();
        for number in 0..1000 {
            black_box(week(black_box(&day), f64::from(50 + number % 20)));
        }
        start.elapsed().as_secs_f64() / 1000.0
    };
    (0..3).map(take).fold(f64::INFINITY, f64::min)
}
