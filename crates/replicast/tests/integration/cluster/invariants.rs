//! What holds for any cluster. The oracle checks every notice on the way: each placement meets its constraints, no
//! node is over-committed, no pod waits that would fit, no eviction breaks a budget, and no group leaves its bounds.

use std::collections::BTreeSet;

use proptest::prelude::*;
use replicast_cluster::Notice;
use replicast_model::{Pace, Reason};

use super::driver::drive;
use crate::support::cases;

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 0, ..cases(60) })]

    #[test]
    fn the_rules_hold_and_sleeping_equals_ticking(seed: u64) {
        let (sleeping, ticking) = (drive(seed, Pace::default()), drive(seed, Pace { every_tick: true, ..Pace::default() }));
        let agreed = sleeping.iter().zip(&ticking).take_while(|(a, b)| a == b).count();
        let before = &sleeping[agreed.saturating_sub(8)..agreed];
        prop_assert_eq!(sleeping.get(agreed), ticking.get(agreed), "after {:?}", before);
    }
}

#[test]
fn generated_clusters_reach_every_kind_of_event() {
    use Reason::*;
    let notices = (0..40).flat_map(|seed| drive(seed, Pace::default()));
    let reasons =
        notices.filter_map(|(_, notice)| if let Notice::Event(event) = notice { event.reason() } else { None });
    let seen: BTreeSet<_> = reasons.map(|(reason, _)| reason).collect();
    let unseen = Reason::ALL.iter().filter(|it| (FailedScheduling..=RemovingNode).contains(it) && !seen.contains(it));
    // The cloud here accepts every request, and reports a failure afterwards.
    assert_eq!(unseen.collect::<Vec<_>>(), [&FailedToScaleUpGroup]);
}
