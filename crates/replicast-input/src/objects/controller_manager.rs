//! The cluster's release, and the flags of its kube-controller-manager.

use replicast_model::{HpaFlags, Release};
use serde_json::Value;

use super::Field;
use super::flags::{Flag, go_bool};
use crate::problem::{Problem, suggest};

const PREFIX: &str = "horizontal-pod-autoscaler-";

type Setter = fn(&mut HpaFlags, &Flag<'_>) -> Result<(), Problem>;

const MODELLED: [(&str, Setter); 5] = [
    ("horizontal-pod-autoscaler-sync-period", |to, flag| flag.period().map(|value| to.sync_period = value)),
    ("horizontal-pod-autoscaler-tolerance", |to, flag| flag.number().map(|value| to.tolerance = value)),
    ("horizontal-pod-autoscaler-downscale-stabilization", |to, flag| {
        flag.duration().map(|value| to.downscale_stabilization = value)
    }),
    ("horizontal-pod-autoscaler-cpu-initialization-period", |to, flag| {
        flag.duration().map(|value| to.cpu_initialization_period = value)
    }),
    ("horizontal-pod-autoscaler-initial-readiness-delay", |to, flag| {
        flag.duration().map(|value| to.initial_readiness_delay = value)
    }),
];

/// Flags that the releases which are followed ignore, or no longer have.
const RETIRED: [&str; 3] = [
    "horizontal-pod-autoscaler-upscale-delay",
    "horizontal-pod-autoscaler-downscale-delay",
    "horizontal-pod-autoscaler-use-rest-clients",
];

const UNMODELLED: [&str; 12] = [
    "concurrent-horizontal-pod-autoscaler-syncs",
    "concurrent-deployment-syncs",
    "concurrent-replicaset-syncs",
    "concurrent-statefulset-syncs",
    "concurrent-rc-syncs",
    "controllers",
    "kube-api-qps",
    "kube-api-burst",
    "node-monitor-grace-period",
    "node-monitor-period",
    "node-eviction-rate",
    "resource-quota-sync-period",
];

/// Reads a release as `kubectl version` or a cloud's console shows it: `1.34`, `v1.29.3-eks-adc7111`.
pub(crate) fn release(value: &Value, warnings: &mut Vec<Problem>) -> Result<Release, Problem> {
    let field = Field::root(value);
    let Some(text) = field.scalar()? else { return Ok(Release::default()) };
    let minor = text.trim().trim_start_matches(['v', 'V']).strip_prefix("1.");
    let minor = minor.and_then(|rest| rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok());
    let release = match minor {
        // YAML reads an unquoted 1.30 as the number 1.3.
        Some(minor @ 2..=9) if value.is_number() => Release(minor * 10),
        Some(minor) => Release(minor),
        None => {
            return Err(field.problem(format!("`{text}` is not a Kubernetes release")).help("write it like \"1.34\""));
        }
    };
    if release < Release::OLDEST {
        let oldest = Release::OLDEST;
        warnings.push(field.problem(format!("Kubernetes {release} is simulated with the rules of {oldest}")));
    }
    Ok(release.max(Release::OLDEST))
}

/// The HPA controller's settings: the release's defaults, and over them a map of real flag names.
pub(crate) fn hpa_flags(release: Release, map: &Value, warnings: &mut Vec<Problem>) -> Result<HpaFlags, Problem> {
    let mut flags = HpaFlags::of(release);
    for flag in Flag::of_map(Field::root(map))? {
        let name = flag.name.as_str();
        if let Some((_, set)) = MODELLED.iter().find(|(known, _)| *known == name) {
            set(&mut flags, &flag)?;
        } else if name == "feature-gates" {
            feature_gates(&mut flags, &flag, warnings)?;
        } else if RETIRED.contains(&name) {
            warnings.push(flag.at.problem(format!("`{name}` has no effect in Kubernetes {release}")));
        } else if UNMODELLED.contains(&name) {
            warnings.push(flag.at.problem(format!("`{name}` is not modelled")));
        } else {
            let known = MODELLED.iter().map(|(known, _)| *known).chain(["feature-gates"]).chain(UNMODELLED);
            let ending = known.clone().find(|known| known.strip_prefix(PREFIX) == Some(name));
            let problem = flag.unknown("kube-controller-manager that bears on scaling", known);
            return Err(Problem {
                help: ending.map(|full| format!("did you mean `{full}`?")).or(problem.help),
                ..problem
            });
        }
    }
    Ok(flags)
}

fn feature_gates(flags: &mut HpaFlags, gates: &Flag<'_>, warnings: &mut Vec<Problem>) -> Result<(), Problem> {
    for item in gates.list() {
        let pair = item.split_once('=').and_then(|(gate, state)| Some((gate.trim(), go_bool(state.trim())?)));
        let (gate, on) = pair.ok_or_else(|| gates.must(format_args!("be like HPAScaleToZero=true, not `{item}`")))?;
        let mut modelled = [
            ("HPAScaleToZero", Release::OLDEST, &mut flags.scale_to_zero),
            ("HPAConfigurableTolerance", Release(33), &mut flags.configurable_tolerance),
            ("PodLevelResources", Release(32), &mut flags.pod_level_resources),
        ];
        match modelled.iter_mut().find(|(name, ..)| *name == gate) {
            Some((_, since, _)) if flags.release < *since => {
                let message = format!("Kubernetes {} has no feature gate `{gate}`; it came in {since}", flags.release);
                return Err(gates.at.problem(message));
            }
            Some((.., state)) => **state = on,
            None if on && matches!(gate, "HPAContainerMetrics" | "SidecarContainers") => {}
            None => {
                let help = suggest(gate, modelled.iter().map(|(name, ..)| name));
                warnings.push(gates.at.problem(format!("the feature gate `{gate}` is not modelled")).help(help));
            }
        }
    }
    Ok(())
}
