//! A pod's containers, and what they add up to.

use replicast_model::{CPU, Container, MEMORY, Quantity, ResourceList};
use serde_json::Value;

use super::Field;
use crate::problem::Problem;

/// What the HPA reads of a pod's spec.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct PodResources {
    /// The app containers and the sidecars.
    pub(crate) containers: Vec<Container>,
    /// The effective requests.
    pub(crate) requests: ResourceList,
    /// Whether the pod has CPU or memory requests of its own.
    pub(crate) pod_level_requests: bool,
}

/// Reads the resources of a `PodSpec` that has been through admission already.
pub(crate) fn pod_resources(spec: &Value) -> Result<PodResources, Problem> {
    let pod = Pod::read(Field::root(spec), true)?;
    Ok(PodResources { requests: pod.requests(), pod_level_requests: pod.has_own_requests(), containers: pod.running() })
}

/// The parts of a `PodSpec` that hold resources.
#[derive(Debug, Default)]
pub(super) struct Pod {
    pub(super) init: Vec<Container>,
    pub(super) apps: Vec<Container>,
    /// `spec.resources`.
    pub(super) own: Container,
    pub(super) overhead: ResourceList,
}

impl Pod {
    /// Reads a spec and completes it as `SetDefaults_Pod` does. `pod_level` is the gate `PodLevelResources`.
    pub(super) fn read(spec: Field<'_>, pod_level: bool) -> Result<Self, Problem> {
        let mut pod = Self {
            init: spec.get("initContainers").each(container)?,
            apps: spec.get("containers").each(container)?,
            own: if pod_level { requirements(spec.get("resources"))? } else { Container::default() },
            overhead: spec.get("overhead").resources()?,
        };
        pod.apps.iter_mut().for_each(|app| app.sidecar = false);
        if !pod.own.limits.0.is_empty() {
            let mut of_containers = pod.aggregate(|container| &container.requests);
            of_containers.0.retain(|resource, _| resource == CPU || resource == MEMORY);
            fill(&mut pod.own.requests, &of_containers);
            fill(&mut pod.own.requests, &pod.own.limits);
        }
        Ok(pod)
    }

    /// Adds a container as a webhook does. It takes the place of a stub with its name.
    pub(super) fn inject(&mut self, mut container: Container) {
        fill(&mut container.requests, &container.limits);
        let list = if container.sidecar { &mut self.init } else { &mut self.apps };
        match list.iter_mut().find(|stub| stub.name == container.name) {
            Some(stub) => *stub = container,
            None => list.push(container),
        }
    }

    pub(super) fn containers(&self) -> impl Iterator<Item = &Container> {
        self.apps.iter().chain(&self.init)
    }

    /// The containers that run as long as the pod.
    pub(super) fn running(mut self) -> Vec<Container> {
        self.apps.extend(self.init.into_iter().filter(|container| container.sidecar));
        self.apps
    }

    /// How the containers exceed what the pod states for them all (`validatePodResourceConsistency`).
    pub(super) fn inconsistency(&self) -> Option<String> {
        let requests = self.own.requests.0.iter().filter_map(|(resource, own)| {
            let total = self.peak(|container| container.requests.amount(resource));
            (total > *own).then(|| format!("the containers request {total} of {resource}, and the pod only {own}"))
        });
        let limits = self.own.limits.0.iter().filter_map(|(resource, own)| {
            let name = &self.apps.iter().find(|container| container.limits.amount(resource) > *own)?.name;
            Some(format!("the {resource} limit of {name} is above the pod's, {own}"))
        });
        requests.chain(limits).next()
    }

    pub(super) fn has_own_requests(&self) -> bool {
        [CPU, MEMORY].iter().any(|resource| self.own.requests.get(resource).is_some())
    }

    /// `AggregateContainerRequests`, for one resource: the running containers' sum, or a peak during initialization.
    fn peak(&self, amount: impl Fn(&Container) -> Quantity) -> Quantity {
        let (mut sidecars, mut peak) = (Quantity::ZERO, Quantity::ZERO);
        for container in &self.init {
            let during = sidecars + amount(container);
            peak = peak.max(during);
            if container.sidecar {
                sidecars = during;
            }
        }
        peak.max(sidecars + self.apps.iter().map(amount).sum())
    }

    pub(super) fn aggregate(&self, list: fn(&Container) -> &ResourceList) -> ResourceList {
        let mut total = ResourceList::default();
        for resource in self.containers().flat_map(|container| list(container).0.keys()) {
            if !total.0.contains_key(resource) {
                total.0.insert(resource.clone(), self.peak(|container| list(container).amount(resource)));
            }
        }
        total
    }

    /// `PodRequests`.
    pub(super) fn requests(&self) -> ResourceList {
        self.with_own_requests(self.aggregate(|container| &container.requests))
    }

    /// `PodRequests` with the scheduler's `NonMissingContainerRequests`.
    pub(super) fn non_zero_requests(&self) -> ResourceList {
        let defaults = [(CPU, Quantity::from_milli(100)), (MEMORY, Quantity::from_units(200 << 20))];
        let total = |(resource, default): (&str, Quantity)| {
            (resource.to_owned(), self.peak(|container| container.requests.get(resource).unwrap_or(default)))
        };
        self.with_own_requests(ResourceList(defaults.map(total).into()))
    }

    fn with_own_requests(&self, mut total: ResourceList) -> ResourceList {
        total.0.extend(self.own.requests.0.clone());
        for (resource, overhead) in &self.overhead.0 {
            total.0.insert(resource.clone(), total.amount(resource) + *overhead);
        }
        total
    }

    /// `PodLimits`: overhead is added only to a limit that there is.
    pub(super) fn limits(&self) -> ResourceList {
        let mut total = self.aggregate(|container| &container.limits);
        total.0.extend(self.own.limits.0.clone());
        for (resource, limit) in total.0.iter_mut().filter(|(_, limit)| **limit != Quantity::ZERO) {
            *limit = *limit + self.overhead.amount(resource);
        }
        total
    }
}

/// Gives `list` each of `defaults` that it lacks.
pub(super) fn fill(list: &mut ResourceList, defaults: &ResourceList) {
    for (resource, amount) in &defaults.0 {
        if !list.0.contains_key(resource) {
            list.0.insert(resource.clone(), *amount);
        }
    }
}

/// A resource whose request is above its limit, with both amounts.
pub(super) fn over_limit(container: &Container) -> Option<(&str, Quantity, Quantity)> {
    container.limits.0.iter().find_map(|(resource, limit)| {
        let request = container.requests.get(resource).filter(|request| request > limit)?;
        Some((resource.as_str(), request, *limit))
    })
}

fn container(field: Field<'_>) -> Result<Container, Problem> {
    let name = field.get("name").required(Field::scalar)?.into_owned();
    let sidecar = field.get("restartPolicy").text()? == Some("Always");
    let mut container = Container { name, sidecar, ..requirements(field.get("resources"))? };
    fill(&mut container.requests, &container.limits);
    Ok(container)
}

/// `ValidateResourceRequirements`.
fn requirements(field: Field<'_>) -> Result<Container, Problem> {
    let list = |key| {
        let standard =
            |name: &str| matches!(name, CPU | MEMORY | "ephemeral-storage") || name.starts_with("hugepages-");
        match field.get(key).entries()?.find(|resource| !standard(resource.name()) && !resource.name().contains('/')) {
            Some(unknown) => {
                Err(unknown.problem(format!("`{}` is not a resource of a container", unknown.name())).help(
                    "use cpu, memory, ephemeral-storage, hugepages-SIZE, or a name with a domain like nvidia.com/gpu",
                ))
            }
            None => field.get(key).resources(),
        }
    };
    let read = Container { requests: list("requests")?, limits: list("limits")?, ..Container::default() };
    if let Some((resource, request, limit)) = over_limit(&read) {
        let message = format!("the {resource} request, {request}, is above the limit, {limit}");
        return Err(field.get("requests").get(resource).problem(message).help("lower the request or raise the limit"));
    }
    Ok(read)
}
