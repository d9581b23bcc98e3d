//! Where a pod may run: node selectors, tolerations, affinity, spread and host ports.

use replicast_model::{
    HOSTNAME_LABEL, Labels, Operator, Placement, PodAffinityTerm, Requirement, Selector, SpreadConstraint, TaintEffect,
    Toleration,
};

use super::Field;
use super::selector::nothing;
use crate::problem::Problem;

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";

pub(super) const TAINT_EFFECTS: [(&str, TaintEffect); 3] = [
    ("NoSchedule", TaintEffect::NoSchedule),
    ("PreferNoSchedule", TaintEffect::PreferNoSchedule),
    ("NoExecute", TaintEffect::NoExecute),
];

/// Reads the constraints in the spec of a pod with these labels.
pub(super) fn placement(
    spec: Field<'_>,
    namespace: &str,
    labels: &Labels,
    warnings: &mut Vec<Problem>,
) -> Result<Placement, Problem> {
    let (affinity, node_selector) = (spec.get("affinity"), spec.get("nodeSelector"));
    let nodes = affinity.get("nodeAffinity");
    let mut placement = Placement {
        node_selector: without_hostname(node_selector.map_selector()?, node_selector, warnings),
        tolerations: spec.get("tolerations").each(toleration)?,
        spread: spec.get("topologySpreadConstraints").each(spread)?,
        host_ports: host_ports(spec)?,
        ..Placement::default()
    };
    let terms = nodes.get(REQUIRED).get("nodeSelectorTerms");
    let required = terms.each(|term| node_term(term, warnings))?;
    if nodes.get(REQUIRED).is_set() && required.is_empty() {
        return Err(terms.must("have at least one term"));
    }
    placement.node_affinity = (!required.is_empty()).then_some(required);
    placement.preferred_nodes =
        nodes.get(PREFERRED).each(|item| Ok((weight(item)?, node_term(item.get("preference"), warnings)?)))?;
    let mut pod_term = |term: Field<'_>| pod_term(term, namespace, labels, warnings);
    let sides =
        [("podAffinity", 1, &mut placement.pod_affinity), ("podAntiAffinity", -1, &mut placement.pod_anti_affinity)];
    for (side, sign, required) in sides {
        *required = affinity.get(side).get(REQUIRED).each(&mut pod_term)?;
        for item in affinity.get(side).get(PREFERRED).items()? {
            placement.preferred_pods.push((sign * weight(item)?, pod_term(item.get("podAffinityTerm"))?));
        }
    }
    Ok(placement)
}

fn weight(item: Field<'_>) -> Result<i32, Problem> {
    let weight = item.get("weight");
    weight.int()?.filter(|weight| (1..=100).contains(weight)).ok_or_else(|| weight.must("be from 1 to 100"))
}

/// An empty term matches no node.
fn node_term(term: Field<'_>, warnings: &mut Vec<Problem>) -> Result<Selector, Problem> {
    let requirements = term.get("matchExpressions").each(|expression| expression.requirement("key"))?;
    let by_name = term.get("matchFields");
    if by_name.has_items() {
        warnings.push(by_name.problem("`matchFields` is not modelled: any node passes it"));
    } else if requirements.is_empty() {
        return Ok(nothing());
    }
    Ok(without_hostname(Selector(requirements), term.get("matchExpressions"), warnings))
}

/// Simulated nodes do not have the names of real ones, so a pod that asked for one would never run.
fn without_hostname(mut selector: Selector, field: Field<'_>, warnings: &mut Vec<Problem>) -> Selector {
    for dropped in selector.0.extract_if(.., |each| each.key == HOSTNAME_LABEL) {
        if dropped.operator != Operator::Exists {
            warnings.push(
                field.problem(format!("choosing nodes by `{HOSTNAME_LABEL}` is not modelled: any node passes it")),
            );
        }
    }
    selector
}

fn pod_term(
    term: Field<'_>,
    namespace: &str,
    labels: &Labels,
    warnings: &mut Vec<Problem>,
) -> Result<PodAffinityTerm, Problem> {
    let mut selector = term.get("labelSelector").label_selector()?;
    for field in term.get("mismatchLabelKeys").items()? {
        let key = field.string()?;
        match (&mut selector, labels.get(&key)) {
            (Some(selector), Some(own)) => {
                selector.0.push(Requirement { key, operator: Operator::NotIn, values: vec![own.clone()] });
            }
            _ => warnings.push(field.problem(format!("`mismatchLabelKeys` is not modelled for the label `{key}`"))),
        }
    }
    let mut named = term.get("namespaces").each(Field::string)?;
    let by_label = term.get("namespaceSelector");
    let namespaces = match by_label.label_selector()?.as_ref().map(|selector| selector.0.as_slice()) {
        None if named.is_empty() => Some(vec![namespace.to_owned()]),
        None => Some(named),
        Some([]) => None,
        Some([Requirement { key, operator: Operator::In, values }]) if key == "kubernetes.io/metadata.name" => {
            named.extend_from_slice(values);
            Some(named)
        }
        Some(_) => {
            warnings.push(by_label.problem("labels of namespaces are not modelled: `namespaceSelector` matches all"));
            None
        }
    };
    Ok(PodAffinityTerm {
        selector,
        namespaces,
        match_label_keys: term.get("matchLabelKeys").each(Field::string)?,
        topology_key: term.get("topologyKey").required(Field::text)?.to_owned(),
    })
}

/// `validateTopologySpreadConstraints`.
fn spread(constraint: Field<'_>) -> Result<SpreadConstraint, Problem> {
    let positive = |key| match constraint.get(key).count()? {
        Some(0) => Err(constraint.get(key).must("be 1 or more")),
        count => Ok(count),
    };
    let honors = |key| constraint.get(key).one_of(&[("Honor", true), ("Ignore", false)]);
    let when = constraint.get("whenUnsatisfiable");
    let required = when.required(|when| when.one_of(&[("DoNotSchedule", true), ("ScheduleAnyway", false)]))?;
    let min_domains = positive("minDomains")?;
    if min_domains.is_some() && !required {
        return Err(when.must("be DoNotSchedule in a constraint with `minDomains`"));
    }
    Ok(SpreadConstraint {
        max_skew: constraint.get("maxSkew").required(|_| positive("maxSkew"))?,
        topology_key: constraint.get("topologyKey").required(Field::text)?.to_owned(),
        required,
        selector: constraint.get("labelSelector").label_selector()?,
        match_label_keys: constraint.get("matchLabelKeys").each(Field::string)?,
        min_domains: min_domains.unwrap_or(1),
        honor_node_affinity: honors("nodeAffinityPolicy")?.unwrap_or(true),
        honor_taints: honors("nodeTaintsPolicy")?.unwrap_or(false),
    })
}

/// `ValidateTolerations`.
pub(super) fn toleration(field: Field<'_>) -> Result<Toleration, Problem> {
    let operator = field.get("operator");
    let exists = operator.one_of(&[("Equal", false), ("Exists", true)])?.unwrap_or(false);
    let (key, value) = (field.get("key").text()?, field.get("value").string()?);
    if key.is_none() && !exists {
        return Err(operator.must("be Exists in a toleration with no `key`"));
    }
    if exists && !value.is_empty() {
        return Err(field.get("value").must("be empty with the operator Exists"));
    }
    let effect = field.get("effect").one_of(&TAINT_EFFECTS)?;
    Ok(Toleration { key: key.map(str::to_owned), value: (!exists).then_some(value), effect })
}

/// The containers of a spec that run as long as the pod.
pub(super) fn running_containers(spec: Field<'_>) -> Result<impl Iterator<Item = Field<'_>>, Problem> {
    let sidecars =
        spec.get("initContainers").items()?.filter(|init| init.get("restartPolicy").as_str() == Some("Always"));
    Ok(spec.get("containers").items()?.chain(sidecars))
}

/// On the host's network every container port is a host port (`defaultHostNetworkPorts`).
fn host_ports(spec: Field<'_>) -> Result<Vec<(String, u16)>, Problem> {
    let key = if spec.get("hostNetwork").boolean()? == Some(true) { "containerPort" } else { "hostPort" };
    let mut taken = Vec::new();
    for container in running_containers(spec)? {
        for port in container.get("ports").items()? {
            if let Some(number @ 1..) = port.get(key).int()? {
                taken.push((port.get("protocol").text()?.unwrap_or("TCP").to_owned(), number));
            }
        }
    }
    Ok(taken)
}
