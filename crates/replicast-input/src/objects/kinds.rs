//! Which kinds there are, and what part each plays.

use replicast_model::WorkloadKind;
use serde_json::Value;

use super::{Field, schema};
use crate::problem::Problem;

/// What identifies an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Meta<'a> {
    pub(crate) kind: &'a str,
    pub(crate) name: &'a str,
    pub(crate) namespace: &'a str,
}

/// Reads an object's identity. With no namespace it is in `default`.
pub(crate) fn meta(object: &Value) -> Result<Meta<'_>, Problem> {
    let object = Field::root(object);
    let metadata = object.get("metadata");
    let name = match metadata.get("generateName").text()? {
        Some(prefix) if !metadata.get("name").is_set() => prefix.trim_end_matches('-'),
        _ => metadata.get("name").required(Field::text)?,
    };
    let namespace = metadata.get("namespace").text()?.unwrap_or("default");
    Ok(Meta { kind: object.get("kind").required(Field::text)?, name, namespace })
}

/// The part that an object plays in a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Workload(WorkloadKind),
    DaemonSet,
    Hpa,
    ScaledObject,
    /// A LimitRange, PriorityClass or RuntimeClass.
    Admission,
    Quota,
    Budget,
    Service,
    ApiService,
    Scheduler,
    /// The priority expander's ConfigMap.
    Priorities,
    MachineGroup,
    Node,
    Other,
}

/// A kind, its API groups (the core group is empty), kubectl's short names for it, and its role.
struct Kind(&'static str, &'static [&'static str], &'static [&'static str], Role);

const APPS: &[&str] = &["apps", "extensions"];
const CORE: &[&str] = &[""];
const CLUSTER_API: &[&str] = &["cluster.x-k8s.io", "exp.cluster.x-k8s.io", "machine.openshift.io", "cluster.k8s.io"];

const KINDS: [Kind; 24] = [
    Kind("Deployment", APPS, &["deploy"], Role::Workload(WorkloadKind::Deployment)),
    Kind("StatefulSet", APPS, &["sts"], Role::Workload(WorkloadKind::StatefulSet)),
    Kind("ReplicaSet", APPS, &["rs"], Role::Workload(WorkloadKind::ReplicaSet)),
    Kind("ReplicationController", CORE, &["rc"], Role::Workload(WorkloadKind::ReplicationController)),
    Kind("DeploymentConfig", &["apps.openshift.io", ""], &["dc"], Role::Workload(WorkloadKind::DeploymentConfig)),
    Kind("Rollout", &["argoproj.io"], &["ro"], Role::Workload(WorkloadKind::Rollout)),
    Kind("Pod", CORE, &["po"], Role::Workload(WorkloadKind::Pod)),
    Kind("DaemonSet", APPS, &["ds"], Role::DaemonSet),
    Kind("HorizontalPodAutoscaler", &["autoscaling", "extensions"], &["hpa"], Role::Hpa),
    Kind("ScaledObject", &["keda.sh", "keda.k8s.io"], &["so"], Role::ScaledObject),
    Kind("LimitRange", CORE, &["limits"], Role::Admission),
    Kind("PriorityClass", &["scheduling.k8s.io"], &["pc"], Role::Admission),
    Kind("RuntimeClass", &["node.k8s.io"], &[], Role::Admission),
    Kind("ResourceQuota", CORE, &["quota"], Role::Quota),
    Kind("PodDisruptionBudget", &["policy"], &["pdb"], Role::Budget),
    Kind("Service", CORE, &["svc"], Role::Service),
    Kind("APIService", &["apiregistration.k8s.io"], &[], Role::ApiService),
    Kind("KubeSchedulerConfiguration", &["kubescheduler.config.k8s.io"], &[], Role::Scheduler),
    Kind("ConfigMap", CORE, &["cm"], Role::Priorities),
    Kind("MachineDeployment", CLUSTER_API, &["md"], Role::MachineGroup),
    Kind("MachineSet", CLUSTER_API, &["ms"], Role::MachineGroup),
    Kind("MachinePool", CLUSTER_API, &["mp"], Role::MachineGroup),
    Kind("Node", CORE, &["no"], Role::Node),
    Kind("Namespace", CORE, &["ns"], Role::Other),
];

/// The kind and API group of an object, as far as it states them.
fn kind_and_group(object: Field<'_>) -> (&str, Option<&str>) {
    let group =
        object.get("apiVersion").as_str().map(|version| version.rsplit_once('/').map_or("", |(group, _)| group));
    (object.get("kind").as_str().unwrap_or_default(), group)
}

fn known(object: Field<'_>) -> Option<&'static Kind> {
    let (kind, group) = kind_and_group(object);
    // A built-in group that is merely the wrong one, as in `v1` for a Deployment, cannot mean another kind.
    let fits = |groups: &[&str]| group.is_none_or(|group| groups.contains(&group) || !group.contains('.'));
    KINDS.iter().find(|Kind(name, groups, ..)| *name == kind && fits(groups))
}

/// The kind of the controller that made this object.
fn controller(object: Field<'_>) -> Option<&str> {
    let mut owners = object.get("metadata").get("ownerReferences").items().ok()?;
    owners.find(|owner| owner.get("controller").value() == Some(&Value::Bool(true)))?.get("kind").as_str()
}

impl Role {
    /// Whether it is an HPA or a ScaledObject.
    pub(crate) fn scales(&self) -> bool {
        matches!(self, Self::Hpa | Self::ScaledObject)
    }

    /// An object's role. What a controller made, as found in a dump of a cluster, has none: its owner stands for it.
    pub(crate) fn of(object: &Value) -> Self {
        let object = Field::root(object);
        let Some(Kind(kind, .., role)) = known(object) else { return Self::Other };
        let left_out = match *kind {
            "Pod" => controller(object).is_some() || is_finished_or_hook(object),
            "ReplicaSet" | "ReplicationController" => controller(object).is_some(),
            "MachineSet" => controller(object) == Some("MachineDeployment"),
            "ConfigMap" => object.get("metadata").get("name").as_str() != Some("cluster-autoscaler-priority-expander"),
            _ => false,
        };
        if left_out { Self::Other } else { *role }
    }
}

/// Whether it has run its course, or runs only while Helm installs or tests a release.
fn is_finished_or_hook(object: Field<'_>) -> bool {
    matches!(object.get("status").get("phase").as_str(), Some("Succeeded" | "Failed"))
        || object.annotation("helm.sh/hook").is_set()
}

/// The kind that kubectl takes a word for: `hpa`, `deploy`, `Deployment`, `deployments.apps`.
pub(crate) fn kind_named(word: &str) -> Option<&'static str> {
    let word = word.split('.').next()?.to_ascii_lowercase();
    let spellings = [Some(word.as_str()), word.strip_suffix('s'), word.strip_suffix("es")];
    let named = |Kind(kind, _, short, _): &&Kind| {
        short.contains(&word.as_str()) || spellings.iter().flatten().any(|spelling| kind.eq_ignore_ascii_case(spelling))
    };
    KINDS.iter().find(named).map(|Kind(kind, ..)| *kind)
}

/// Kinds that would change scaling, with what follows from leaving them out.
const UNMODELLED: [(&[&str], &str, &str); 9] = [
    (&["Job", "CronJob", "ScaledJob"], "", "its pods take no room; replay them with `pods` in a scenario"),
    (&["VerticalPodAutoscaler", "MultidimPodAutoscaler"], "", "requests stay as the manifests state them"),
    (&["NodePool", "Provisioner"], "karpenter.sh", "nodes come from `cluster.nodeGroups` and the cluster-autoscaler"),
    (&["ClusterAutoscaler", "MachineAutoscaler"], "autoscaling.openshift.io", "state its settings under `cluster`"),
    (&["ProvisioningRequest", "CapacityBuffer"], "autoscaling.x-k8s.io", "it adds no nodes"),
    (&["Service", "PodAutoscaler"], "knative.dev", "Knative's pods and autoscaler are left out"),
    (&["HTTPScaledObject", "WatermarkPodAutoscaler", "DatadogPodAutoscaler", "Canary"], "", "it scales nothing"),
    (&["CloneSet", "StatefulSet", "DaemonSet", "UnitedDeployment"], "kruise.io", "its pods are left out"),
    (&["DeschedulerPolicy"], "", "running pods are never moved"),
];

/// Warns of a kind that would change scaling and is left out, and of fields that a known kind does not have.
pub(crate) fn unmodelled(object: &Value, warnings: &mut Vec<Problem>) {
    let root = Field::root(object);
    let (kind, group) = kind_and_group(root);
    if let Some(Kind(_, groups, ..)) = known(root) {
        if Role::of(object) != Role::Other {
            if group.is_some_and(|group| !groups.contains(&group)) {
                warnings.push(root.get("apiVersion").problem(format!("a cluster has no {kind} in this API group")));
            }
            schema::unknown_fields(root, warnings);
        }
        return;
    }
    let without_effect = is_finished_or_hook(root)
        || controller(root).is_some()
        || root.get("spec").get("updatePolicy").get("updateMode").as_str() == Some("Off");
    let listed = |(kinds, domain, _): &&(&[&str], &str, &str)| {
        kinds.contains(&kind) && group.unwrap_or_default().ends_with(domain)
    };
    let name = root.get("metadata").get("name").as_str().unwrap_or_default();
    if let Some((.., consequence)) = UNMODELLED.iter().find(listed).filter(|_| !without_effect) {
        warnings.push(root.get("kind").problem(format!("{kind} `{name}` is not modelled: {consequence}")));
    } else if let Some(Kind(meant, ..)) = KINDS.iter().find(|Kind(known, groups, ..)| {
        let in_group = group.is_none_or(|group| groups.contains(&group));
        in_group && strsim::damerau_levenshtein(&known.to_lowercase(), &kind.to_lowercase()) <= known.len() / 8
    }) {
        let message = format!("there is no kind `{kind}`, so `{name}` is left out");
        warnings.push(root.get("kind").problem(message).help(format!("did you mean `{meant}`?")));
    }
}
