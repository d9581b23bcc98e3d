//! `cluster`, joined with the objects that the scheduler and the cluster-autoscaler read.

use std::sync::Arc;

use replicast_model::{
    AutoscalerFlags, ClusterSpec, DaemonSet, Duration, GroupId, HpaFlags, NodeGroup, Offsets, Prices, Release,
    ScoringStrategy,
};

use super::at::At;
use super::catalog::{Catalog, Object};
use super::format::{ClusterEntry, ScoringEntry};
use super::machines::Group;
use super::notes::{Assumed, Fact, Notes};
use super::signal::Reader;
use crate::Error;
use crate::objects::{self, Admission, NodeBounds, Role};

/// The time between scrapes where nothing states it.
pub(super) const RESOLUTION: Duration = Duration::from_secs(15);

/// The scenario's `cluster`.
pub(super) struct Cluster<'a> {
    pub(super) entry: &'a ClusterEntry,
    pub(super) at: At<'a>,
}

impl Cluster<'_> {
    pub(super) fn hpa_flags(&self, notes: &mut Notes) -> Result<HpaFlags, Error> {
        let release = match self.entry.version {
            Some(_) => self.at.key("version").read(&mut notes.warnings, objects::release)?,
            None => {
                notes.assume(Assumed::Release(Release::default()));
                Release::default()
            }
        };
        let flags = |tree, problems: &mut _| objects::hpa_flags(release, tree, problems);
        self.at.key("controllerManager").read(&mut notes.warnings, flags).map_err(unknown_flag)
    }

    /// The time between scrapes, if the scenario or else a metrics-server Deployment states it.
    pub(super) fn resolution(&self, catalog: &Catalog, notes: &mut Notes) -> Result<Option<Duration>, Error> {
        if let Some(stated) = self.entry.metrics_server.as_ref().and_then(|server| server.resolution.as_ref()) {
            return Ok(Some(stated.0));
        }
        let workloads = catalog.with_role(|role| matches!(role, Role::Workload(_)));
        let flagged =
            |object: &Object| At::root(&object.document).read(&mut notes.warnings, objects::metric_resolution);
        workloads.map(|(_, object)| object).map(flagged).find_map(Result::transpose).transpose()
    }

    pub(super) fn offsets(&self) -> Offsets {
        let default = Offsets::default();
        self.entry.offsets.as_ref().map_or(default, |offsets| Offsets {
            hpa: offsets.hpa.as_ref().map_or(default.hpa, |offset| offset.0),
            autoscaler: offsets.autoscaler.as_ref().map_or(default.autoscaler, |offset| offset.0),
        })
    }

    /// The prices, if any are stated.
    pub(super) fn prices(&self) -> Option<Prices> {
        let (prices, default) = (self.entry.prices.as_ref()?, Prices::default());
        Some(Prices {
            cpu_hour: prices.cpu_hour.as_ref().map_or(default.cpu_hour, |price| price.0),
            gib_hour: prices.gib_hour.as_ref().map_or(default.gib_hour, |price| price.0),
        })
    }

    /// Lists the defaults that bear on this run.
    pub(super) fn assume(&self, has_hpa: bool, resolution: Option<Duration>, notes: &mut Notes) {
        let (entry, offsets) = (self.entry, self.offsets());
        let has_nodes = !entry.node_groups.0.is_empty();
        let defaults = [
            (!has_nodes, Assumed::NoNodeGroups),
            (!has_nodes && entry.prices.is_none(), Assumed::Prices),
            (has_hpa && entry.controller_manager.0.is_empty(), Assumed::ControllerFlags),
            (has_hpa && resolution.is_none(), Assumed::Resolution(RESOLUTION)),
            ((has_hpa || has_nodes) && entry.offsets.is_none(), Assumed::Offsets(offsets.hpa, offsets.autoscaler)),
        ];
        defaults.into_iter().filter(|(used, _)| *used).for_each(|(_, what)| notes.assume(what));
    }

    /// The machines, and the objects as they are at the start.
    pub(super) fn spec(
        &self,
        release: Release,
        catalog: &Catalog,
        admission: &Admission,
        reader: &mut Reader,
    ) -> Result<ClusterSpec, Error> {
        let (autoscaler, flagged) = self.autoscaler(release, catalog, &mut reader.notes)?;
        let node_groups = self.groups(catalog, &flagged, reader)?;
        let names: Vec<&str> = node_groups.iter().map(|group| group.name.as_str()).collect();
        let (mut priorities, mut scoring) = (None, ScoringStrategy::default());
        let (mut daemon_sets, mut budgets, mut services) = (Vec::new(), Vec::new(), Vec::new());
        let warnings = &mut reader.notes.warnings;
        for Object { document, role, at_start } in &catalog.objects {
            let at = At::root(document);
            match role {
                Role::DaemonSet => {
                    let read = |tree, problems: &mut _| objects::daemon_set(tree, admission, problems).map(Arc::new);
                    let template = at_start.then(|| at.read(warnings, read)).transpose()?;
                    daemon_sets.push(DaemonSet { name: document.name().to_owned(), template });
                }
                Role::Budget => budgets.push(
                    at_start.then(|| at.read(warnings, |tree, _| objects::budget(tree).map(Arc::new))).transpose()?,
                ),
                Role::Service => services.extend(at.read(warnings, |tree, _| objects::service(tree))?),
                Role::Scheduler if *at_start => scoring = at.read(warnings, objects::scheduler_scoring)?,
                Role::Priorities if *at_start && !names.is_empty() => {
                    priorities = at.read(warnings, |tree, problems| objects::priorities(tree, &names, problems))?;
                }
                _ => {}
            }
        }
        let scoring = match self.entry.scheduler.as_ref().and_then(|scheduler| scheduler.scoring_strategy.as_ref()) {
            Some(ScoringEntry::LeastAllocated) => ScoringStrategy::LeastAllocated,
            Some(ScoringEntry::MostAllocated) => ScoringStrategy::MostAllocated,
            None => scoring,
        };
        Ok(ClusterSpec { node_groups, autoscaler, priorities, scoring, daemon_sets, budgets, services })
    }

    fn autoscaler(
        &self,
        release: Release,
        catalog: &Catalog,
        notes: &mut Notes,
    ) -> Result<(AutoscalerFlags, Vec<NodeBounds>), Error> {
        let (mut flags, mut bounds) = (AutoscalerFlags::of(release), Vec::new());
        let mut workloads =
            catalog.with_role(|role| matches!(role, Role::Workload(_))).map(|(_, object)| &object.document);
        let deployment = workloads.find(|document| objects::is_autoscaler(document.tree()));
        let has_nodes = !self.entry.node_groups.0.is_empty();
        if let Some(deployment) = deployment.filter(|_| has_nodes) {
            let args = |tree, problems: &mut _| objects::apply_autoscaler_args(&mut flags, tree, problems);
            bounds = At::root(deployment).read(&mut notes.warnings, args)?;
        }
        let (at, stated) = (self.at.key("autoscaler"), !self.entry.autoscaler.0.is_empty());
        let map = |tree, problems: &mut _| objects::apply_autoscaler_flags(&mut flags, tree, problems);
        bounds.extend(at.read(&mut notes.warnings, map).map_err(unknown_flag)?);
        if stated && !has_nodes {
            notes.warn(at.error("`cluster.autoscaler` has no effect, since there is no node group"));
            notes.facts.push(Fact::NoEffect { path: "cluster.autoscaler".to_owned() });
        } else if has_nodes && !stated && deployment.is_none() {
            notes.assume(Assumed::AutoscalerFlags);
        }
        Ok((flags, bounds))
    }

    fn groups(&self, catalog: &Catalog, flagged: &[NodeBounds], reader: &mut Reader) -> Result<Vec<NodeGroup>, Error> {
        let entries = &self.entry.node_groups;
        let mut described = Vec::new();
        for (_, object) in catalog.with_role(|role| *role == Role::MachineGroup).filter(|(_, object)| object.at_start) {
            let at = At::root(&object.document);
            let machines = at.read(&mut reader.notes.warnings, objects::machine_group)?;
            if entries.get(&machines.name).is_none() {
                let message = format!(
                    "{} `{}` is left out, since no node group has its name",
                    object.document.kind(),
                    machines.name
                );
                reader.notes.warn(at.error(message).help("add one under cluster.nodeGroups, with `allocatable`"));
            }
            described.push(machines);
        }
        let group = |(id, (name, entry)): (GroupId, (&str, _))| {
            let machines = described.iter().find(|machines| machines.name == name);
            let flagged = flagged.iter().rfind(|bounds| bounds.name == name).map(|bounds| (bounds.min, bounds.max));
            Group { id, name: name.into(), entry, at: self.at.key("nodeGroups").key(name), machines, flagged }
                .read(self.prices(), reader)
        };
        (0..).map(GroupId).zip(entries.iter()).map(group).collect()
    }
}

/// A flag that does not exist is a wrong path, not a wrong value.
fn unknown_flag(error: Error) -> Error {
    if error.message().contains("not a known flag") { error.misnamed() } else { error }
}
