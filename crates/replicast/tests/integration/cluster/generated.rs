//! Clusters, workloads and mishaps made up from a seed.

use std::sync::{Arc, LazyLock};

use replicast_model::*;

use super::story::Story;

/// Choices, one after another.
pub(super) struct Dice(Stream, u64);

impl Dice {
    pub(super) fn new(seed: u64) -> Self {
        Self(Stream::new(seed), 0)
    }

    pub(super) fn below(&mut self, count: u32) -> u32 {
        self.1 += 1;
        self.0.below(self.1, count.into()) as u32
    }

    pub(super) fn one_in(&mut self, count: u32) -> bool {
        self.below(count) == 0
    }

    pub(super) fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u32) as usize].clone()
    }

    pub(super) fn seconds(&mut self, choices: &[i64]) -> Duration {
        Duration::from_secs(self.pick(choices))
    }

    fn sometimes<T>(&mut self, one_in: u32, make: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.one_in(one_in).then(|| make(self))
    }
}

pub(super) const GPU: &str = "nvidia.com/gpu";
const APPS: [&str; 3] = ["red", "green", "blue"];
const KEYS: [&str; 2] = [HOSTNAME_LABEL, ZONE_LABEL];

fn resources(millicores: i64, mebibytes: i64, more: &[(&str, i64)]) -> ResourceList {
    let main = [(CPU, Quantity::from_milli(millicores)), (MEMORY, Quantity::from_units(mebibytes << 20))];
    let more = more.iter().map(|(name, units)| (*name, Quantity::from_units(*units)));
    ResourceList(main.into_iter().chain(more).map(|(name, amount)| (name.to_owned(), amount)).collect())
}

fn label(key: &str, value: &str) -> Labels {
    [(key.to_owned(), value.to_owned())].into()
}

fn group(dice: &mut Dice, index: u32) -> NodeGroup {
    let more = [(PODS, dice.pick(&[5, 110, 110])), (GPU, dice.pick(&[0, 0, 0, 2]))];
    let allocatable = resources(dice.pick(&[2000, 2000, 4000]), 8192, &more);
    let (min, effect) = (dice.below(3), dice.pick(&[TaintEffect::NoSchedule, TaintEffect::PreferNoSchedule]));
    let max = min + 1 + dice.below(8);
    NodeGroup {
        name: format!("group-{index}"),
        min,
        max,
        initial: dice.sometimes(2, |dice| min + dice.below(max - min + 1)),
        capacity: allocatable.clone(),
        described: dice.sometimes(6, |_| resources(4000, 8192, &more)),
        allocatable,
        labels: if dice.one_in(8) { Labels::new() } else { label(ZONE_LABEL, dice.pick(&["a", "b", "c"])) },
        taints: Vec::from_iter(dice.sometimes(5, |_| Taint { key: "special".into(), value: String::new(), effect })),
        provision: Delay::Uniform { min: dice.seconds(&[0, 20, 40]), max: dice.seconds(&[40, 100]) },
        price_per_hour: dice.pick(&[0.1, 0.2]),
        scale_down_disabled: dice.one_in(12),
        options: GroupOptions::default(),
    }
}

fn flags(dice: &mut Dice, release: Release) -> AutoscalerFlags {
    use Expander::*;
    AutoscalerFlags {
        expander: vec![dice.pick(&[Random, LeastWaste, MostPods, LeastNodes, Price, Priority])],
        new_pod_scale_up_delay: dice.seconds(&[0, 0, 25]),
        max_nodes_total: dice.pick(&[0, 0, 0, 6]),
        cores_total: dice.pick(&[0, 0, 6])..=dice.pick(&[1000, 1000, 20]),
        balance_similar_node_groups: dice.one_in(2),
        max_node_provision_time: dice.seconds(&[60, 150]),
        initial_node_group_backoff_duration: dice.seconds(&[30, 300]),
        scale_down_utilization_threshold: dice.pick(&[0.5, 0.8]),
        scale_down_unneeded_time: dice.seconds(&[0, 30, 60]),
        scale_down_delay_after_add: dice.seconds(&[0, 45]),
        scale_down_delay_after_delete: dice.seconds(&[0, 25]),
        scale_down_delay_type_local: dice.one_in(4),
        unremovable_node_recheck_timeout: dice.seconds(&[0, 30, 100]),
        ignore_daemonsets_utilization: dice.one_in(3),
        min_replica_count: dice.pick(&[0, 0, 0, 3]),
        max_scale_down_parallelism: dice.pick(&[1, 10]),
        max_drain_parallelism: dice.pick(&[1, 3]),
        max_pod_eviction_time: dice.seconds(&[20, 120]),
        max_bulk_soft_taint_count: dice.pick(&[0, 1, 10]),
        ..AutoscalerFlags::of(release)
    }
}

fn some_app(dice: &mut Dice) -> Option<Selector> {
    Some(Selector::matching(&label("app", dice.pick(&APPS))))
}

fn term(dice: &mut Dice) -> PodAffinityTerm {
    let topology_key = dice.pick(&KEYS).into();
    PodAffinityTerm { selector: some_app(dice), namespaces: None, match_label_keys: Vec::new(), topology_key }
}

fn template(dice: &mut Dice) -> Arc<PodTemplate> {
    let labels = label("app", dice.pick(&APPS));
    let spread = |dice: &mut Dice| SpreadConstraint {
        max_skew: 1 + dice.below(2),
        topology_key: dice.pick(&KEYS).into(),
        required: !dice.one_in(4),
        selector: if dice.one_in(4) { some_app(dice) } else { Some(Selector::matching(&labels)) },
        match_label_keys: Vec::new(),
        min_domains: dice.pick(&[1, 1, 3]),
        honor_node_affinity: !dice.one_in(3),
        honor_taints: false,
    };
    let placement = Placement {
        node_selector: dice.sometimes(8, |_| Selector::matching(&label(ZONE_LABEL, "a"))).unwrap_or_default(),
        tolerations: Vec::from_iter(
            dice.sometimes(2, |_| Toleration { key: Some("special".into()), ..Toleration::default() }),
        ),
        pod_affinity: Vec::from_iter(dice.sometimes(10, term)),
        pod_anti_affinity: Vec::from_iter(dice.sometimes(8, term)),
        preferred_pods: Vec::from_iter(dice.sometimes(6, |dice| (dice.pick(&[-50, 50]), term(dice)))),
        spread: Vec::from_iter(dice.sometimes(3, spread)),
        host_ports: Vec::from_iter(dice.sometimes(12, |_| ("TCP".into(), 80))),
        ..Placement::default()
    };
    let gpus = [(GPU, dice.pick(&[0, 0, 0, 0, 0, 0, 0, 1]))];
    let requests = resources(dice.pick(&[0, 200, 500, 900, 1500]), dice.pick(&[256, 1024, 3072]), &gpus);
    Arc::new(PodTemplate {
        labels,
        non_zero_requests: requests.clone(),
        requests,
        placement,
        priority: dice.pick(&[0, 0, 0, 0, 100, -5, -20]),
        termination_grace: Duration::from_secs(30),
        safe_to_evict: dice.sometimes(8, |dice| dice.one_in(2)),
        ..PodTemplate::default()
    })
}

fn daemon(dice: &mut Dice) -> Option<Arc<PodTemplate>> {
    let requests = resources(dice.pick(&[100, 400]), 128, &[]);
    let placement = Placement { tolerations: vec![Toleration::default()], ..Placement::default() };
    dice.sometimes(2, |dice| {
        Arc::new(PodTemplate { requests, placement, priority: dice.pick(&[0, 1000]), ..PodTemplate::default() })
    })
}

fn budget(dice: &mut Dice) -> Option<Arc<DisruptionBudget>> {
    let amount = dice.pick(&[CountOrPercent::Count(1), CountOrPercent::Count(2), CountOrPercent::Percent(50)]);
    let rule = dice.pick(&[BudgetRule::MinAvailable(amount), BudgetRule::MaxUnavailable(amount)]);
    let (name, namespace, selector) = (String::new(), String::new(), some_app(dice));
    dice.sometimes(2, |_| Arc::new(DisruptionBudget { name, namespace, selector, rule, always_allow_unhealthy: false }))
}

pub(super) fn plan(dice: &mut Dice) -> Plan {
    static BLANK: LazyLock<Plan> = LazyLock::new(|| Story::new().app("any", 1, "1", "").plan());
    let mut plan = BLANK.clone();
    (plan.seed, plan.hpa.release) = (dice.below(1000).into(), Release(dice.pick(&[31, 34, 36])));
    let node_groups: Vec<_> = (0..=dice.below(4)).map(|index| group(dice, index)).collect();
    plan.cluster = Arc::new(ClusterSpec {
        autoscaler: flags(dice, plan.release()),
        priorities: Some(node_groups.iter().map(|_| dice.sometimes(2, |dice| dice.below(2).into())).collect()),
        scoring: dice.pick(&[ScoringStrategy::LeastAllocated, ScoringStrategy::MostAllocated]),
        daemon_sets: vec![DaemonSet { name: "agent".into(), template: daemon(dice) }],
        budgets: vec![budget(dice), budget(dice)],
        services: Vec::new(),
        node_groups,
    });
    let blank = plan.workloads.remove(0);
    for _ in 0..=dice.below(5) {
        use WorkloadKind::*;
        let spec = WorkloadSpec { template: template(dice), ..WorkloadSpec::clone(blank.spec.as_ref().unwrap()) };
        let kind = dice.pick(&[Deployment, Deployment, Deployment, StatefulSet, Recorded]);
        plan.workloads.push(Workload { kind, spec: Some(Arc::new(spec)), ..blank.clone() });
    }
    plan
}

pub(super) fn mishap(dice: &mut Dice, plan: &Plan) -> ClusterAction {
    let groups = vec![GroupId(dice.below(plan.cluster.node_groups.len() as u32))];
    match dice.below(8) {
        0 => ClusterAction::SetBudget(0, budget(dice)),
        1 => ClusterAction::SetDaemonSet(0, daemon(dice)),
        2..5 => ClusterAction::Stockout(groups, dice.pick(&[StockoutMode::Silent, StockoutMode::Error])),
        _ => ClusterAction::LoseNodes { groups, count: 1 + dice.below(5), notice: dice.seconds(&[0, 40]) },
    }
}
