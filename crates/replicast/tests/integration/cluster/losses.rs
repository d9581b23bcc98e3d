//! Nodes that the cloud takes away.

use replicast_cluster::ClusterEvent;
use replicast_model::Reason;

use super::story::{Story, Told, budget};

fn evictions(told: &Told) -> Vec<i64> {
    told.events.iter().filter(|it| matches!(it.1, ClusterEvent::Evicted { lost: true, .. })).map(|it| it.0).collect()
}

#[test]
fn a_lost_node_takes_its_pods_along_and_is_replaced_without_a_scale_up() {
    let story =
        Story::new().app("web", 8, "1", "").group("pool", [1, 2, 5], "").at(100, "loseNodes: {group: pool, count: 1}");
    assert_eq!(story.until(150).pending().0, 4);
    let told = story.until(200);
    assert_eq!((told.times(Reason::NodeReady), told.increases(), told.pods("web")), (vec![160], vec![], vec![4, 4]));
}

#[test]
fn a_notice_drains_the_node_as_fast_as_the_budget_allows() {
    let story = Story::new()
        .app("web", 4, "1", "")
        .group("pool", [2; 3], "")
        .at(100, "loseNodes: {group: pool, count: 1, notice: 2m}");
    assert_eq!(evictions(&story.until(300)), [100, 100]);
    assert_eq!(evictions(&story.clone().object(budget("web", "maxUnavailable: 1")).until(300)), [100, 105]);
    let held = story.object(budget("web", "maxUnavailable: 0")).until(300);
    assert_eq!(evictions(&held), [0; 0]);
    assert!(held.events.iter().any(|it| matches!(it, (220, ClusterEvent::RemovingNode { lost: true, pods: 2, .. }))));
}

#[test]
fn a_group_at_its_least_size_gets_its_node_back_after_a_stockout() {
    let story = Story::new().app("web", 1, "1", "").group("pool", [1; 3], "").at(0, "for: 1h, stockout: pool");
    let told = story.at(100, "loseNodes: {group: pool, count: 1}").until(4000);
    assert_eq!((told.times(Reason::NodeReady), told.pods("web")), (vec![3660], vec![1]));
}
