//! From a pod template as written to the pod that the API server would store.

use replicast_model::{Container, Duration, PodTemplate};

use super::Field;
use super::admission::Admission;
use super::digest::digest;
use super::placement::{placement, running_containers};
use super::resources::Pod;
use crate::problem::Problem;

const DEFAULT_GRACE: Duration = Duration::from_secs(30);

/// Reads a `PodTemplateSpec`, or a whole Pod.
pub(super) fn pod_template(
    written: Field<'_>,
    namespace: &str,
    admission: &Admission,
    injected: &[Container],
    warnings: &mut Vec<Problem>,
) -> Result<PodTemplate, Problem> {
    let spec = written.get("spec");
    let mut pod = Pod::read(spec, admission.pod_level_resources)?;
    validate_containers(spec, &pod)?;
    let default_container = written.annotation("kubectl.kubernetes.io/default-container").text()?;
    if let Some(index) = pod.apps.iter().position(|container| Some(container.name.as_str()) == default_container) {
        pod.apps[..=index].rotate_right(1);
    }
    let labels = written.get("metadata").get("labels").labels()?;
    let safe_to_evict = written.annotation("cluster-autoscaler.kubernetes.io/safe-to-evict").scalar()?;
    let scale_up_delay = written.annotation("cluster-autoscaler.kubernetes.io/pod-scale-up-delay");
    let mut template = PodTemplate {
        namespace: namespace.to_owned(),
        placement: placement(spec, namespace, &labels, warnings)?,
        labels,
        termination_grace: spec.get("terminationGracePeriodSeconds").seconds()?.unwrap_or(DEFAULT_GRACE),
        deletion_cost: written.annotation("controller.kubernetes.io/pod-deletion-cost").parsed()?.unwrap_or(0),
        earliest_ready: earliest_ready(spec)?,
        safe_to_evict: safe_to_evict.and_then(|text| text.parse().ok()),
        local_storage: local_storage(written)?,
        scale_up_delay: scale_up_delay.parsed_or_ignored(warnings).unwrap_or_default(),
        hash: written.value().map_or(0, digest),
        ..PodTemplate::default()
    };
    admission.prioritize(spec, &mut template, warnings)?;
    admission.apply_runtime_class(spec, &mut pod, &mut template, warnings)?;
    warn_of_unmodelled(spec, admission, warnings)?;
    if injected.is_empty() {
        warn_of_injection(written, &pod, warnings);
    }
    Ok(admission.admit(pod, injected, template))
}

fn validate_containers(spec: Field<'_>, pod: &Pod) -> Result<(), Problem> {
    if pod.apps.is_empty() {
        return Err(spec.get("containers").must("list at least one container"));
    }
    if let Some(message) = pod.inconsistency() {
        return Err(spec.get("resources").problem(message));
    }
    let mut names: Vec<_> = pod.containers().map(|container| &container.name).collect();
    names.sort_unstable();
    match names.windows(2).find(|pair| pair[0] == pair[1]) {
        Some(pair) => Err(spec.get("containers").problem(format!("two containers are named `{}`", pair[0]))),
        None => Ok(()),
    }
}

/// A readiness probe first runs after its own initial delay and the startup probe's, and must then pass so many times.
fn earliest_ready(spec: Field<'_>) -> Result<Duration, Problem> {
    let mut earliest = Duration::ZERO;
    for container in running_containers(spec)? {
        let (startup, readiness) = (container.get("startupProbe"), container.get("readinessProbe"));
        let first = startup.get("initialDelaySeconds").count()?.max(readiness.get("initialDelaySeconds").count()?);
        let period = readiness.get("periodSeconds").count()?.filter(|period| *period > 0).unwrap_or(10);
        let repeats = readiness.get("successThreshold").count()?.unwrap_or(1).saturating_sub(1);
        let seconds = first.unwrap_or(0).saturating_add(repeats.saturating_mul(period));
        earliest = earliest.max(Duration::from_secs(seconds.into()));
    }
    Ok(earliest)
}

/// The first volume that blocks a drain (`HasBlockingLocalStorage`).
fn local_storage(written: Field<'_>) -> Result<Option<String>, Problem> {
    let safe = written.annotation("cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes").string()?;
    for volume in written.get("spec").get("volumes").items()? {
        let name = volume.get("name").string()?;
        let empty_dir = volume.get("emptyDir");
        // A volume with no source is an emptyDir (`SetDefaults_Volume`).
        let local = volume.get("hostPath").is_set()
            || (empty_dir.is_set() && empty_dir.get("medium").text()? != Some("Memory"))
            || volume.entries()?.all(|field| field.name() == "name");
        if local && !safe.split(',').any(|listed| listed == name) {
            return Ok(Some(name));
        }
    }
    Ok(None)
}

fn warn_of_unmodelled(spec: Field<'_>, admission: &Admission, warnings: &mut Vec<Problem>) -> Result<(), Problem> {
    for (key, instead) in [
        ("schedulingGates", "the pods are scheduled at once"),
        ("readinessGates", "put the time that they take in `lifecycle.ready`"),
        ("resourceClaims", "the pods need no devices"),
    ] {
        if spec.get(key).has_items() {
            warnings.push(spec.get(key).unmodelled(instead));
        }
    }
    if spec.get("nodeName").text()?.is_some() {
        warnings.push(spec.get("nodeName").unmodelled("the scheduler chooses the node"));
    }
    if spec.get("schedulerName").text()?.is_some_and(|name| name != "default-scheduler") {
        warnings.push(spec.get("schedulerName").unmodelled("the default scheduler places the pods"));
    }
    if spec.get("activeDeadlineSeconds").is_set() {
        warnings.push(spec.get("activeDeadlineSeconds").unmodelled("the pod runs until it is deleted"));
    }
    if spec.get("resources").entries()?.next().is_some() && !admission.pod_level_resources {
        let message = "pod-level `resources` are dropped: the feature gate PodLevelResources is off in this cluster";
        warnings.push(spec.get("resources").problem(message));
    }
    let volumes = spec.get("volumes").items()?;
    let mut claims = volumes.flat_map(|volume| [volume.get("persistentVolumeClaim"), volume.get("ephemeral")]);
    if let Some(claim) = claims.find(|claim| claim.is_set()) {
        warnings.push(claim.unmodelled("the volume ties the pods to no zone or node"));
    }
    Ok(())
}

/// Labels and annotations that ask a webhook for a container, with its name.
const INJECTORS: [(&str, &str, &str); 5] = [
    ("sidecar.istio.io/inject", "true", "istio-proxy"),
    ("linkerd.io/inject", "enabled", "linkerd-proxy"),
    ("dapr.io/enabled", "true", "daprd"),
    ("vault.hashicorp.com/agent-inject", "true", "vault-agent"),
    ("consul.hashicorp.com/connect-inject", "true", "consul-dataplane"),
];

fn warn_of_injection(written: Field<'_>, pod: &Pod, warnings: &mut Vec<Problem>) {
    let metadata = written.get("metadata");
    for marks in [metadata.get("labels"), metadata.get("annotations")] {
        for (key, value, name) in INJECTORS {
            if marks.get(key).as_str() == Some(value) && pod.containers().all(|container| container.name != name) {
                let message = format!("a webhook adds the container `{name}`, whose requests are not in the manifests");
                let help = format!("state them in the scenario, under `containers.{name}.injected`");
                warnings.push(marks.get(key).problem(message).help(help));
            }
        }
    }
}
