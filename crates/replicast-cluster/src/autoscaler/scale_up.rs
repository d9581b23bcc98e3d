//! One scale-up (`core/scaleup/orchestrator`).

use replicast_model::{Duration, GroupId, Release, Time};
use smallvec::SmallVec;

use super::Autoscaler;
use super::balance::{Shares, share_out};
use super::estimate::Estimate;
use super::expander::Choice;
use super::limits::{Allowance, cluster_allowance, nodes_left};
use super::pending::Waiting;
use crate::class::Role;
use crate::world::{Guest, World};
use crate::{ClassId, ClusterEvent, Limit, Refusal, ScaleUpOption};

/// Upstream reports an event once in this time for each object and reason.
const REPEAT_EVENTS: Duration = Duration::from_mins(5);

struct Decision {
    chosen: Estimate,
    options: Vec<ScaleUpOption>,
    shares: Shares,
}

impl Autoscaler {
    /// Why a group cannot grow, whatever the pod (`filterValidScaleUpNodeGroups`).
    pub(super) fn refusal(&mut self, world: &World, group: GroupId) -> Option<Refusal> {
        let refusal = self.registry.refusal(world, group);
        if let Some(Refusal::Backoff(until)) = refusal {
            self.alarm.set(until);
        }
        refusal.or_else(|| {
            let own = Allowance { nodes: world.groups[group.index()].headroom(), limit: Limit::GroupMax };
            let allowance = own.min(cluster_allowance(world, group));
            (allowance.nodes == 0).then_some(Refusal::Limit(allowance.limit))
        })
    }

    /// Why a group cannot grow for a pod.
    pub(super) fn refusal_for(&mut self, world: &mut World, group: GroupId, guest: Guest) -> Option<Refusal> {
        self.refusal(world, group).or_else(|| {
            let mark = world.mark();
            let node = world.try_add_node(group).index();
            let class = &world.classes[guest.class];
            self.snapshot.filter.prepare(world, class);
            let misfits = self.snapshot.filter.misfits(world, class, guest.requests, node..node + 1);
            world.undo(mark);
            misfits.reasons.into_iter().next().map(|(misfit, _)| Refusal::Misfit(misfit))
        })
    }

    /// Returns whether a group grew.
    #[inline]
    pub(super) fn scale_up(&mut self, world: &mut World) -> bool {
        !self.waiting.is_empty() && self.grow(world)
    }

    fn grow(&mut self, world: &mut World) -> bool {
        let limit = world.spec.autoscaler.max_nodes_total;
        if limit > 0 && world.nodes.count() >= limit {
            if self.alarm.has_passed(self.total_quiet_until) {
                self.total_quiet_until = world.now + quiet_time(world);
                self.alarm.set(self.total_quiet_until);
                world.report(ClusterEvent::MaxNodesTotalReached { limit });
            }
            if world.release >= Release(33) {
                self.report_stuck(world);
            }
            return false;
        }
        let Some(Decision { chosen, options, shares }) = self.decide(world, |_| true) else {
            self.report_stuck(world);
            return false;
        };
        let mut pods: Vec<_> = chosen
            .helped
            .iter()
            .map(|&(index, count)| (world.classes[self.waiting[index].guest.class].workload, count))
            .collect();
        pods.sort_unstable();
        pods.dedup_by(|next, kept| {
            kept.1 += if next.0 == kept.0 { next.1 } else { 0 };
            next.0 == kept.0
        });
        let guest = self.waiting[chosen.helped[0].0].guest;
        let others = world.group_ids().filter(|group| options.iter().all(|option| option.group != *group));
        let skipped = others.filter_map(|group| Some((group, self.refusal_for(world, group, guest)?))).collect();
        let scale_up = crate::ScaleUp { chosen: chosen.group, pods, options, skipped, capped_by: chosen.capped_by };
        world.report(ClusterEvent::TriggeredScaleUp(Box::new(scale_up)));
        for (group, count) in shares {
            self.registry.increase(world, group, count);
        }
        true
    }

    /// Chooses, among the `usable` groups, how to help the waiting pods.
    fn decide(&mut self, world: &mut World, usable: impl Fn(GroupId) -> bool) -> Option<Decision> {
        // For each group, the waiting pods that fit a new node.
        let mut eligible = SmallVec::<[SmallVec<[usize; 4]>; 4]>::new();
        for group in world.group_ids() {
            let mut fitting = SmallVec::new();
            if usable(group) && self.refusal(world, group).is_none() {
                let mark = world.mark();
                let node = world.try_add_node(group);
                let fits = |it: &(usize, &Waiting)| !it.1.hopeless && self.snapshot.fits(world, it.1.guest, node);
                fitting.extend(self.waiting.iter().enumerate().filter(fits).map(|it| it.0));
                world.undo(mark);
            }
            eligible.push(fitting);
        }
        // A group, and the similar ones that can take all the pods that it can.
        let mut peers = |world: &World, group: GroupId| -> SmallVec<[GroupId; 4]> {
            let takes_all = |peer: &GroupId| {
                eligible[group.index()].iter().all(|it| eligible[peer.index()].binary_search(it).is_ok())
            };
            [group].into_iter().chain(self.similarity.of(world, group).iter().copied().filter(takes_all)).collect()
        };
        let per_scale_up =
            Some(world.spec.autoscaler.max_nodes_per_scaleup).filter(|most| *most > 0).unwrap_or(u32::MAX);
        let most = nodes_left(world).min(Allowance { nodes: per_scale_up, limit: Limit::NodesPerScaleUp });
        let mut estimates = SmallVec::<[Estimate; 2]>::new();
        for group in world.group_ids().filter(|group| !eligible[group.index()].is_empty()) {
            let headroom =
                peers(world, group).iter().fold(0, |sum, it| world.groups[it.index()].headroom().saturating_add(sum));
            let allowance = Allowance { nodes: headroom, limit: Limit::GroupMax }.min(most);
            let estimate = self.snapshot.estimate(world, group, &self.waiting, &eligible[group.index()], allowance);
            estimates.extend((estimate.nodes > 0).then_some(estimate));
        }
        if estimates.is_empty() {
            return None;
        }
        let luck = self.ties.numbered(self.scale_ups);
        self.scale_ups += 1;
        let options = Choice { world, waiting: &self.waiting, prices: self.prices, luck }.among(&estimates);
        let mut chosen = estimates.swap_remove(options.iter().position(|option| option.dropped_by.is_none())?);
        let allowance = cluster_allowance(world, chosen.group);
        if allowance.nodes < chosen.nodes {
            (chosen.nodes, chosen.capped_by) = (allowance.nodes, Some(allowance.limit));
        }
        let shares = share_out(world, &peers(world, chosen.group), chosen.nodes);
        Some(Decision { chosen, options, shares })
    }

    fn report_stuck(&mut self, world: &mut World) {
        self.quiet_until.resize(world.classes.0.len(), Time::LONG_AGO);
        let waiting = std::mem::take(&mut self.waiting);
        for alike in waiting.chunk_by(|a, b| a.guest.class == b.guest.class) {
            let guest = alike[0].guest;
            let quiet_until = &mut self.quiet_until[guest.class.0 as usize];
            if self.alarm.has_passed(*quiet_until) {
                *quiet_until = world.now + quiet_time(world);
                self.alarm.set(*quiet_until);
                let groups =
                    world.group_ids().filter_map(|id| Some((id, self.refusal_for(world, id, guest)?))).collect();
                let (workload, pods) = (world.classes[guest.class].workload, alike.iter().map(|it| it.count).sum());
                world.report(ClusterEvent::NotTriggerScaleUp { workload, pods, groups });
            }
        }
        self.waiting = waiting;
    }

    /// `ScaleUpToNodeGroupMinSize`. Returns whether a group grew.
    #[inline]
    pub(super) fn enforce_min_sizes(&mut self, world: &mut World) -> bool {
        let mut grew = false;
        if world.spec.autoscaler.enforce_node_group_min_size {
            for id in world.group_ids() {
                let group = &world.groups[id.index()];
                let short = group.min.saturating_sub(group.counts.target);
                if short > 0 && self.refusal(world, id).is_none() {
                    self.registry.increase(world, id, short.min(cluster_allowance(world, id).nodes));
                    grew = true;
                }
            }
        }
        grew
    }

    /// Before the run: grows the groups of no stated size as if these classes had been deployed one after another.
    /// Returns whether it added a node.
    pub(crate) fn make_room(&mut self, world: &mut World, classes: &[ClassId]) -> bool {
        let (mark, nodes, spec) = (world.mark(), world.nodes.count(), world.spec.clone());
        for &id in classes {
            let class = &world.classes[id];
            if class.role == Role::Expendable {
                continue;
            }
            let (varies, pods) = (class.varies(), class.queue.from(0).map(|(_, pod)| pod).collect::<Vec<_>>());
            for (index, &pod) in pods.iter().enumerate() {
                let waiting = Waiting::new(world, pod, if varies { 1 } else { (pods.len() - index) as u32 });
                let mut placed = self.snapshot.place(world, waiting.guest, 0..world.nodes.end());
                if placed.is_none() {
                    self.waiting.clear();
                    self.waiting.push(waiting);
                    let decision = self.decide(world, |group| spec.node_groups[group.index()].initial.is_none());
                    for (group, count) in decision.map(|decision| decision.shares).unwrap_or_default() {
                        world.add_old_nodes(group, count);
                    }
                    placed = self.snapshot.place(world, waiting.guest, 0..world.nodes.end());
                }
                if placed.is_none() && !varies {
                    break;
                }
            }
        }
        world.undo(mark);
        world.nodes.count() > nodes
    }
}

fn quiet_time(world: &World) -> Duration {
    if world.spec.autoscaler.record_duplicated_events { Duration::ZERO } else { REPEAT_EVENTS }
}
