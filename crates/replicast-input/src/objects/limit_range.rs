//! LimitRanges: the defaults that they give, and the pods that they refuse (`limitranger/admission.go`).

use replicast_model::{Container, Quantity, ResourceList};

use super::Field;
use super::resources::{Pod, fill};
use crate::problem::Problem;

/// An item of a LimitRange that is about containers or pods.
#[derive(Clone, Debug)]
pub(super) struct LimitRangeItem {
    pub(super) namespace: String,
    range: String,
    per_pod: bool,
    min: ResourceList,
    max: ResourceList,
    default_limits: ResourceList,
    default_requests: ResourceList,
    max_ratio: ResourceList,
}

impl LimitRangeItem {
    /// Reads and completes an item (`SetDefaults_LimitRangeItem`, `ValidateLimitRange`).
    pub(super) fn read(item: Field<'_>, range: &str, namespace: &str) -> Result<Option<Self>, Problem> {
        let per_pod = match item.get("type").required(Field::text)? {
            "Pod" => true,
            "Container" => false,
            other if other == "PersistentVolumeClaim" || other.contains('/') => return Ok(None),
            _ => return Err(item.get("type").must("be Container, Pod or PersistentVolumeClaim")),
        };
        let mut read = Self {
            namespace: namespace.to_owned(),
            range: range.to_owned(),
            per_pod,
            min: item.get("min").resources()?,
            max: item.get("max").resources()?,
            default_limits: item.get("default").resources()?,
            default_requests: item.get("defaultRequest").resources()?,
            max_ratio: item.get("maxLimitRequestRatio").resources()?,
        };
        if !per_pod {
            fill(&mut read.default_limits, &read.max);
            fill(&mut read.default_requests, &read.default_limits);
            fill(&mut read.default_requests, &read.min);
        } else if !(read.default_limits.0.is_empty() && read.default_requests.0.is_empty()) {
            return Err(item.get("type").must("be Container in an item with `default` or `defaultRequest`"));
        }
        let ascending = [
            ("min", &read.min),
            ("defaultRequest", &read.default_requests),
            ("default", &read.default_limits),
            ("max", &read.max),
        ];
        for (index, (lower, amounts)) in ascending.iter().enumerate() {
            for (resource, amount) in &amounts.0 {
                let below = |(name, list): &(&'static str, &ResourceList)| {
                    list.get(resource).filter(|bound| bound < amount).map(|bound| (*name, bound))
                };
                if let Some((upper, bound)) = ascending[index..].iter().rev().find_map(below) {
                    let message = format!("the {resource} `{lower}`, {amount}, is above the `{upper}`, {bound}");
                    return Err(item.get(lower).get(resource).problem(message));
                }
            }
        }
        Ok(Some(read))
    }

    /// `mergePodResourceRequirements`.
    pub(super) fn apply_defaults(&self, container: &mut Container) {
        fill(&mut container.limits, &self.default_limits);
        fill(&mut container.requests, &self.default_requests);
    }

    /// Why it refuses the pod, in the API server's words (`PodValidateLimitFunc`).
    pub(super) fn refusal(&self, pod: &Pod) -> Option<String> {
        let fault = if self.per_pod {
            self.fault("Pod", &pod.requests(), &pod.limits())
        } else {
            pod.containers().find_map(|container| self.fault("Container", &container.requests, &container.limits))
        };
        fault.map(|fault| format!("{fault} (LimitRange {})", self.range))
    }

    fn fault(&self, per: &str, requests: &ResourceList, limits: &ResourceList) -> Option<String> {
        let min = self.min.0.iter().find_map(|(resource, min)| {
            let fault = beyond(("request", requests), ("limit", limits), resource, |amount| amount < *min)?;
            Some(format!("minimum {resource} usage per {per} is {min}, but {fault}"))
        });
        let max = self.max.0.iter().filter_map(|(resource, max)| {
            let fault = beyond(("limit", limits), ("request", requests), resource, |amount| amount > *max)?;
            Some(format!("maximum {resource} usage per {per} is {max}, but {fault}"))
        });
        let ratio = self.max_ratio.0.iter().filter_map(|(resource, most)| {
            let (request, limit) = (requests.amount(resource), limits.amount(resource));
            let ratio = limit.milli().0 as f64 / request.milli().0 as f64;
            let fault = match (request, limit) {
                (Quantity::ZERO, _) => "no request is specified or request is 0".to_owned(),
                (_, Quantity::ZERO) => "no limit is specified or limit is 0".to_owned(),
                _ if ratio * 1000.0 > most.milli().0 as f64 => format!("provided ratio is {ratio:.6}"),
                _ => return None,
            };
            Some(format!("{resource} max limit to request ratio per {per} is {most}, but {fault}"))
        });
        min.into_iter().chain(max).chain(ratio).next()
    }
}

type Named<'a> = (&'static str, &'a ResourceList);

/// `minConstraint` and `maxConstraint`: one amount must be stated, and neither may be out of bounds.
fn beyond(needed: Named<'_>, other: Named<'_>, resource: &str, out: impl Fn(Quantity) -> bool) -> Option<String> {
    if needed.1.get(resource).is_none() {
        return Some(format!("no {} is specified", needed.0));
    }
    [needed, other].into_iter().find_map(|(name, list)| {
        list.get(resource).filter(|amount| out(*amount)).map(|amount| format!("{name} is {amount}"))
    })
}
