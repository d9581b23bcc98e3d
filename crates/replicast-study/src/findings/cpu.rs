//! Scale-ups for CPU, held against what the pods were really doing: starting up, or running into their limit.

use std::collections::VecDeque;

use replicast_engine::{Flow, HpaSync};
use replicast_hpa::Binding;
use replicast_model::{Duration, Time};

use super::finding::Symptom;
use super::spell::Spell;

/// The steps of one climb are no further apart than this.
const STEP_GAP: Duration = Duration::from_mins(10);

#[derive(Clone, Copy, Debug)]
struct Step {
    time: Time,
    from: i32,
    to: i32,
    ratio: f64,
    /// The cores that `from` pods can use without asking for another.
    content_with: f64,
    /// Whether it was all that the metric asked for.
    in_full: bool,
}

/// Successive steps that were each taken with the pods at their limit.
#[derive(Clone, Debug, Default)]
struct Throttled {
    steps: Vec<i32>,
    when: Spell,
    demand: f64,
    seen: f64,
    factor: f64,
}

/// One workload's scale-ups for CPU. Each waits here until the flow in which it fell has been shown.
#[derive(Clone, Debug, Default)]
pub(super) struct CpuSteps {
    waiting: VecDeque<Step>,
    /// The end of the latest flow in which Ready pods did start-up work.
    warm_until: Option<Time>,
    startup: Option<(Spell, i32, i32)>,
    climb: Throttled,
    longest: Throttled,
}

impl CpuSteps {
    /// Notes a sync that added pods.
    pub(super) fn scaled_up(&mut self, sync: &HpaSync<'_>) {
        let decision = sync.decision;
        let Some(proposal) = decision.proposal().filter(|each| sync.controller.spec().metrics[each.metric].is_cpu())
        else {
            return;
        };
        let Ok(count) = decision.metrics[proposal.metric] else { return };
        if count.ratio > 1.0 {
            let at_target = count.value.to_f64() / count.ratio * f64::from(decision.current);
            self.waiting.push_back(Step {
                time: decision.time,
                from: decision.current,
                to: decision.replicas,
                ratio: count.ratio,
                content_with: at_target * (1.0 + sync.controller.tolerance().up),
                in_full: decision.binding() == Binding::Metric,
            });
        }
    }

    /// `lag` is how old the use in a sample can be.
    #[inline]
    pub(super) fn flow(&mut self, flow: &Flow, lag: Duration) {
        if flow.cpu_warmup > 0.0 {
            self.warm_until = Some(flow.until);
        }
        while let Some(step) = self.waiting.pop_front_if(|step| step.time < flow.until) {
            let for_load = flow.cpu_demand - flow.cpu_warmup;
            if self.warm_until.is_some_and(|warm| warm + lag >= step.time) && for_load <= step.content_with {
                let (when, _, most) = self.startup.get_or_insert((Spell::default(), step.from, step.to));
                when.add(step.time, step.time);
                *most = step.to.max(*most);
            } else if step.in_full && for_load > flow.cpu_used * 1.02 {
                self.throttled(step, flow);
            }
        }
    }

    fn throttled(&mut self, step: Step, flow: &Flow) {
        let climb = &mut self.climb;
        if climb.steps.last() != Some(&step.from) || step.time - climb.when.last > STEP_GAP {
            let (demand, seen) = (flow.cpu_demand, flow.cpu_used);
            *climb = Throttled { steps: vec![step.from], when: Spell::at(step.time), demand, seen, factor: 0.0 };
        }
        climb.steps.push(step.to);
        climb.when.add(climb.when.last, step.time);
        climb.factor = climb.factor.max(step.ratio);
        if climb.steps.len() > self.longest.steps.len() {
            self.longest.clone_from(climb);
        }
    }

    pub(super) fn startup(&self) -> Option<(Spell, Symptom)> {
        self.startup.map(|(when, from, to)| (when, Symptom::StartupCpu { from, to, steps: when.count }))
    }

    /// A climb that took more than one step.
    pub(super) fn hidden_demand(&self) -> Option<(Spell, Symptom)> {
        let Throttled { steps, when, demand, seen, factor } = self.longest.clone();
        (steps.len() > 2).then_some((when, Symptom::LimitHidesDemand { steps, demand, seen, factor }))
    }
}
