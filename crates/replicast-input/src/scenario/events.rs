//! `events`, compiled to the actions of a plan.

use std::collections::BTreeSet;
use std::sync::Arc;

use replicast_model::{
    Action, CPU, ClusterAction, ClusterSpec, GroupId, HpaFlags, MEMORY, MetricsOutage, PlannedEvent, StockoutMode,
    Surge, Time, WorkloadId, ZONE_LABEL,
};

use super::at::At;
use super::autoscalers::{Autoscalers, Scaler};
use super::catalog::{Catalog, ObjectId};
use super::format::{Count, Either, EventEntry, OutageEntry, SomePods, Span, StockoutModeEntry, Text, When};
use super::notes::{Fact, Notes};
use super::roster::Roster;
use super::standing::Standing;
use super::window::Window;
use crate::objects::{self, Role};
use crate::{Document, Error, limits};

const ACTIONS: [&str; 10] =
    ["apply", "delete", "scale", "rollout", "killPods", "unready", "loseNodes", "metricsOutage", "stockout", "surge"];
const LASTING: [&str; 4] = ["unready", "metricsOutage", "stockout", "surge"];

/// The cluster's objects, followed through the events in the order of time.
pub(super) struct Timeline<'a, 'r> {
    pub(super) window: Window,
    pub(super) flags: &'a HpaFlags,
    pub(super) catalog: &'a Catalog,
    pub(super) roster: &'a Roster<'r>,
    pub(super) cluster: &'a ClusterSpec,
    /// The scenario's `workloads`.
    pub(super) entries: &'a At<'a>,
    pub(super) standing: Standing<'a>,
    pub(super) autoscalers: &'a mut Autoscalers<'r>,
    pub(super) notes: &'a mut Notes,
}

fn count(count: &Option<Count>) -> u32 {
    count.as_ref().map_or(1, |count| count.0)
}

impl<'a> Timeline<'a, '_> {
    pub(super) fn compile(mut self, events: &[(At, &EventEntry)]) -> Result<Arc<[PlannedEvent]>, Error> {
        let mut order = Vec::new();
        for (index, (at, entry)) in events.iter().enumerate() {
            order.push((self.time(entry, at)?, index));
        }
        order.sort();
        let (mut planned, mut occurrences) = (Vec::new(), 0);
        for (time, index) in order {
            let (at, entry) = &events[index];
            let (every, lasts) = (entry.every.as_ref().map(|every| every.0), entry.lasts.as_ref().map(|lasts| lasts.0));
            let actions = self.actions(entry, at, index)?;
            let repeats = every.map_or(0, |every| (self.window.end() - time).millis().max(0) / every.millis());
            occurrences += (1 + repeats) * actions.len() as i64;
            if occurrences > limits::EVENTS {
                return Err(at
                    .error(format!("events would happen more than the limit of {} times", limits::EVENTS))
                    .help("lengthen `every`"));
            }
            planned.extend(actions.into_iter().map(|action| (index, PlannedEvent { at: time, every, lasts, action })));
        }
        planned.sort_by_key(|(index, _)| *index);
        Ok(planned.into_iter().map(|(_, event)| event).collect())
    }

    fn time(&mut self, entry: &EventEntry, at: &At) -> Result<Time, Error> {
        let elapsed = match (entry.at.as_ref().map(|moment| moment.0), self.window.start) {
            (Some(When::After(elapsed)), _) => elapsed,
            (Some(When::On(date)), Some(start)) if date >= start => date - start,
            (Some(When::On(_)), Some(_)) => {
                return Err(at.key("at").error("this is before the run starts").help("see `start`"));
            }
            (Some(When::On(_)), None) => {
                return Err(at
                    .key("at")
                    .error("the run has no date")
                    .help("set `start`, or write a time from the start like 5m"));
            }
            (None, _) => entry
                .every
                .as_ref()
                .map(|every| every.0)
                .ok_or_else(|| at.error("this event has no `at`").help("add it, like `at: 5m`"))?,
        };
        if elapsed >= self.window.duration {
            self.notes.warn(
                at.key("at").error(format!("this event never happens: the run ends at {}", self.window.duration)),
            );
        }
        Ok(Time::ZERO + elapsed)
    }

    fn actions(&mut self, entry: &EventEntry, at: &At, index: usize) -> Result<Vec<Action>, Error> {
        let written: Vec<_> = ACTIONS.into_iter().filter(|key| !at.tree()[key].is_null()).collect();
        let &[key] = written.as_slice() else {
            return Err(at
                .error("an event has exactly one action")
                .help(format!("give it one of {}", ACTIONS.join(", "))));
        };
        if entry.lasts.is_some() && !LASTING.contains(&key) {
            return Err(at
                .key("for")
                .error(format!("`{key}` happens at once"))
                .help(format!("`for` goes with {}", LASTING.join(", "))));
        }
        let at = &at.key(key);
        let mut actions = Vec::new();
        // What admits a pod comes first, as it does in Helm's order of installation.
        let (admitting, others): (Vec<_>, Vec<_>) = self.catalog.applied[index]
            .iter()
            .partition(|(id, _)| matches!(self.catalog.objects[*id].role, Role::Admission | Role::Quota));
        for (id, document) in admitting.into_iter().chain(others) {
            self.write(*id, Some(document), at, &mut actions)?;
        }
        for address in entry.delete.iter().flat_map(|list| &list.0) {
            let id = self.catalog.addressed(address).map_err(|error| error.at(at.location()))?;
            self.write(id, None, at, &mut actions)?;
        }
        actions.extend(self.on_workloads(entry, at)?);
        actions.extend(self.on_nodes(entry, at)?.map(Action::Cluster));
        Ok(actions)
    }

    fn workload(&self, name: &Text, at: &At) -> Result<WorkloadId, Error> {
        self.roster.named(&name.0, &at.key("workload"))
    }

    /// A workload whose pods a controller makes.
    fn controlled(&self, name: &Text, at: &At) -> Result<WorkloadId, Error> {
        let id = self.workload(name, at)?;
        match self.roster.workloads[id.index()].kind.name() {
            "Pod" => Err(at.error(format!("no controller owns the pods of `{}`", name.0))),
            _ => Ok(id),
        }
    }

    fn on_workloads(&self, entry: &EventEntry, at: &At) -> Result<Option<Action>, Error> {
        let pods = |pods: &SomePods, action: fn(WorkloadId, u32) -> Action| {
            Ok(action(self.workload(&pods.workload, at)?, count(&pods.count)))
        };
        let action = match entry {
            EventEntry { scale: Some(scale), .. } => {
                let replicas = at.key("replicas").at_most(scale.replicas.0, limits::PODS, "pods")?;
                Ok(Action::Scale(self.controlled(&scale.workload, at)?, replicas))
            }
            EventEntry { rollout: Some(name), .. } => self.controlled(name, at).map(Action::Rollout),
            EventEntry { kill_pods: Some(some), .. } => pods(some, Action::KillPods),
            EventEntry { unready: Some(some), .. } => pods(some, Action::Unready),
            EventEntry { metrics_outage: Some(outage), .. } => self.outage(outage, at).map(Action::MetricsOutage),
            EventEntry { surge: Some(surge), .. } => {
                let workload = surge.workload.as_ref().map(|name| self.workload(name, at)).transpose()?;
                Ok(Action::Surge(Surge { workload, factor: surge.factor.0, ramp: Span::or_zero(&surge.ramp) }))
            }
            _ => return Ok(None),
        };
        action.map(Some)
    }

    fn outage(&self, entry: &OutageEntry, at: &At) -> Result<MetricsOutage, Error> {
        let workload = entry.workload.as_ref().map(|name| self.workload(name, at)).transpose()?;
        let metric = entry.metric.as_ref().map(|metric| metric.0.clone());
        let all = self.roster.workloads.as_slice();
        let custom = workload
            .map_or(all, |id| &all[id.index()..=id.index()])
            .iter()
            .flat_map(|workload| workload.model.metrics.keys());
        let known = [CPU, MEMORY].into_iter().chain(custom.map(String::as_str));
        if let Some(name) = metric.as_deref().filter(|name| !known.clone().any(|known| known == *name)) {
            return Err(at.key("metric").unknown("metric", name, known.collect::<BTreeSet<_>>()));
        }
        Ok(MetricsOutage { workload, metric, count: entry.count.as_ref().map(|count| count.0) })
    }

    fn on_nodes(&self, entry: &EventEntry, at: &At) -> Result<Option<ClusterAction>, Error> {
        Ok(Some(match (&entry.lose_nodes, &entry.stockout) {
            (Some(loss), _) => ClusterAction::LoseNodes {
                groups: self.groups(loss.group.as_ref(), loss.zone.as_ref(), at)?,
                count: if loss.zone.is_some() && loss.count.is_none() { u32::MAX } else { count(&loss.count) },
                notice: Span::or_zero(&loss.notice),
            },
            (_, Some(Either::Short(group))) => {
                ClusterAction::Stockout(self.groups(Some(group), None, at)?, StockoutMode::Silent)
            }
            (_, Some(Either::Long(stockout))) => {
                let mode = match stockout.mode {
                    Some(StockoutModeEntry::Error) => StockoutMode::Error,
                    Some(StockoutModeEntry::Silent) | None => StockoutMode::Silent,
                };
                ClusterAction::Stockout(self.groups(stockout.group.as_ref(), stockout.zone.as_ref(), at)?, mode)
            }
            (None, None) => return Ok(None),
        }))
    }

    fn groups(&self, group: Option<&Text>, zone: Option<&Text>, at: &At) -> Result<Vec<GroupId>, Error> {
        let groups = self.cluster.node_groups.iter();
        let (key, what, name, names): (_, _, _, Vec<_>) = match (group, zone) {
            (Some(name), None) => ("group", "node group", &name.0, groups.map(|group| Some(&group.name)).collect()),
            (None, Some(name)) => ("zone", "zone", &name.0, groups.map(|group| group.labels.get(ZONE_LABEL)).collect()),
            _ => return Err(at.error("this needs either `group` or `zone`")),
        };
        let found: Vec<_> =
            (0..).map(GroupId).zip(&names).filter(|(_, own)| **own == Some(name)).map(|(id, _)| id).collect();
        if found.is_empty() {
            Err(at.key(key).unknown(what, name, names.into_iter().flatten().collect::<BTreeSet<_>>()))
        } else {
            Ok(found)
        }
    }

    /// The actions that write a version of an object, or with `None` delete it.
    fn write(
        &mut self,
        id: ObjectId,
        version: Option<&'a Document>,
        event: &At,
        actions: &mut Vec<Action>,
    ) -> Result<(), Error> {
        let (catalog, object) = (self.catalog, &self.catalog.objects[id]);
        actions.extend(self.standing.write(id, version, self.roster, event, self.notes)?);
        let (warnings, at) = (&mut self.notes.warnings, version.map(At::root));
        let rank = || catalog.rank(id);
        let unchanged = version.is_some_and(|version| version.tree() == object.document.tree());
        match object.role {
            Role::Workload(_) => {
                let workload = self.roster.by_object[&id];
                let read = version
                    .map(|document| self.roster.read(workload, document, catalog, &self.standing.admission, warnings))
                    .transpose()?;
                actions.push(Action::SetWorkload(workload, read.map(|object| Arc::new(object.spec))));
            }
            Role::Hpa | Role::ScaledObject => self.write_hpa(id, version, actions)?,
            Role::Quota => {
                let quota = at.map(|at| at.read(warnings, objects::quota)).transpose()?;
                actions.push(Action::SetQuota(rank(), quota.map(Arc::new)));
            }
            Role::Budget => {
                let budget = at.map(|at| at.read(warnings, |tree, _| objects::budget(tree))).transpose()?;
                actions.push(Action::Cluster(ClusterAction::SetBudget(rank(), budget.map(Arc::new))));
            }
            Role::DaemonSet => {
                let template = at
                    .map(|at| {
                        at.read(warnings, |tree, problems| {
                            objects::daemon_set(tree, &self.standing.admission, problems)
                        })
                    })
                    .transpose()?;
                actions.push(Action::Cluster(ClusterAction::SetDaemonSet(rank(), template.map(Arc::new))));
            }
            Role::ApiService => {
                let state = api_state(version.unwrap_or(&object.document), version.is_some(), self.notes)?;
                actions.extend(state.map(|(api, usable)| Action::SetApiUsable(api, usable && version.is_some())));
            }
            Role::Priorities => {
                let names: Vec<&str> = self.cluster.node_groups.iter().map(|group| group.name.as_str()).collect();
                let priorities = at
                    .map(|at| at.read(warnings, |tree, problems| objects::priorities(tree, &names, problems)))
                    .transpose()?;
                actions.push(Action::Cluster(ClusterAction::SetPriorities(priorities.flatten())));
            }
            Role::MachineGroup if version.is_some() && !unchanged => {
                let machines = at.map(|at| at.read(warnings, objects::machine_group)).transpose()?;
                let groups = self.groups(Some(&Text(object.document.name().to_owned())), None, event)?;
                let bounds = groups.into_iter().zip(machines.and_then(|machines| machines.bounds));
                actions.extend(
                    bounds.map(|(group, (min, max))| Action::Cluster(ClusterAction::SetBounds(group, min, max))),
                );
            }
            Role::MachineGroup | Role::Scheduler | Role::Node => {
                if !(unchanged && object.at_start) {
                    let message = format!(
                        "a change to {} `{}` during a run is not modelled",
                        object.document.kind(),
                        object.document.name()
                    );
                    self.notes.warn(event.error(message));
                }
            }
            Role::Admission | Role::Service | Role::Other => {}
        }
        Ok(())
    }

    fn write_hpa(&mut self, id: ObjectId, version: Option<&Document>, actions: &mut Vec<Action>) -> Result<(), Error> {
        let mut affected: BTreeSet<_> = self.autoscalers.affected_by(id).collect();
        self.autoscalers.remove(id);
        let scaler = version
            .map(|document| Scaler::read(document, self.flags, self.catalog, self.roster, self.notes))
            .transpose()?;
        if let Some(scaler) = scaler.flatten() {
            self.autoscalers.add(id, scaler, self.entries, self.catalog, self.notes)?;
        }
        affected.extend(self.autoscalers.affected_by(id));
        actions.extend(
            affected.into_iter().map(|workload| Action::SetAutoscaler(workload, self.autoscalers.of(workload))),
        );
        Ok(())
    }
}

/// The metrics API that an APIService registers, if any, and whether the HPA controller can use it.
pub(super) fn api_state(
    document: &Document,
    note: bool,
    notes: &mut Notes,
) -> Result<Option<(replicast_model::MetricsApi, bool)>, Error> {
    let state = objects::api_service(document.tree()).map_err(|problem| document.locate(problem))?;
    if let Some((api, false)) = state.filter(|_| note) {
        notes.facts.push(Fact::UnusableApi { api, object: document.name().to_owned() });
    }
    Ok(state)
}
