//! Findings about how far and how fast the count moved.

use replicast_hpa::{Direction, Limit};
use replicast_model::{CPU, Duration, Quantity, Time};
use replicast_study::findings::{Climb, Spell, Swings};
use serde_json::json;

use super::{Advice, Case};
use crate::human::{count, duration, number};
use crate::voice::decision::policy;
use crate::voice::list;

impl Case<'_> {
    pub(super) fn pinned(self, max: i32, wanted: i32) -> Advice {
        let (name, when, harm) = (self.name(), self.when(), self.harm());
        let message = format!(
            "{name} was pinned at maxReplicas ({max}) {when}, while the metrics asked for up to {wanted}.{harm}"
        );
        // Pods at their limit understate what they need, so the count that was asked for may still be too few.
        let roomy = wanted.max(max.saturating_add(max / 2)).min(max.saturating_mul(10));
        Advice::new(message, "Raise maxReplicas, if the nodes and whatever the pods depend on can take it.")
            .trying(self.on_autoscaler("maxReplicas", roomy))
    }

    pub(super) fn hidden_demand(self, steps: &[i32], demand: f64, seen: f64, factor: f64) -> Advice {
        let path: Vec<_> = steps.iter().map(i32::to_string).collect();
        let message = format!(
            "The CPU limit capped what the HPA could see of {}: at {} the load needed {} cores and the pods could use {}. \
             So one step multiplied the count by {} at most, each step waited for new samples, and the climb went {}.{} \
             A small change in timing or in the cost of the work can end it on {}, \
             and a CPU trace recorded in such a climb understates the demand.",
            self.name(),
            self.first(),
            number(demand),
            number(seen),
            number(factor),
            path.join(", "),
            self.harm(),
            steps.last().map_or(0, |last| last.saturating_add(1)),
        );
        let remedy = "A faster scale-up policy would not help. Raise or remove the CPU limit, lower the target, \
                      or scale on a metric of the offered load.";
        let main = self.template().and_then(|template| template.containers.first());
        let roomier = main.and_then(|main| {
            let (request, limit) = (main.requests.get(CPU)?, main.limits.get(CPU)?);
            let cpu = |field: &str, cores: Quantity| {
                self.on_container(&main.name, &format!("resources.{field}.cpu"), cores.to_string())
            };
            // A request that is left out would follow the limit.
            let path = format!("template.spec.containers[name={}].resources.requests.cpu", main.name);
            let stated =
                self.on_object(&path, ()).is_some_and(|each| matches!(self.scenario.get(&each.path), Ok(Some(_))));
            Some(cpu("requests", request).filter(|_| !stated).into_iter().chain(cpu("limits", limit + limit)))
        });
        Advice::new(message, remedy).trying(roomier.into_iter().flatten())
    }

    pub(super) fn held_back(self, climb: &Climb) -> Advice {
        let rules = climb.spec.behavior.as_ref().map(|behavior| &behavior.scale_up);
        let window = rules.and_then(|rules| rules.stabilization_window).unwrap_or_default();
        let binding = match climb.limit {
            Some(Limit::Policy { direction: Direction::Up, index, .. }) => {
                rules.and_then(|rules| rules.policies.get(index))
            }
            _ => None,
        };
        let pace = match (binding, climb.limit) {
            (Some(binding), _) => format!("the policy of {}", policy(binding)),
            (None, Some(Limit::Disabled(_))) => "selectPolicy: Disabled".to_owned(),
            (None, _) => "the limit of doubling at each sync".to_owned(),
        };
        let mut stretches = [
            (climb.window, format!("the scale-up window of {window}")),
            (climb.pace, pace),
            (climb.max, "maxReplicas".to_owned()),
        ];
        stretches.sort_by_key(|(spell, _)| spell.first);
        let stretch = |(spell, rule): &(Spell, String)| {
            format!("{rule} from {} {}", self.names.moment(spell.first), self.names.until(spell.last))
        };
        let stretches: Vec<_> =
            stretches.iter().filter(|(spell, _)| spell.total > Duration::ZERO).map(stretch).collect();
        let message = format!(
            "The metrics asked for up to {} of {}, and the climb from {} to {} was held back for {}: by {}.{}",
            count(climb.wanted, "pod"),
            self.name(),
            climb.from,
            climb.to,
            duration(climb.held()),
            stretches.join(", then by "),
            self.harm(),
        );
        let mut remedy = "To climb sooner, shorten the window or allow larger steps.".to_owned();
        if binding.is_some_and(|binding| binding.period < window) && climb.window.count > 0 {
            let seconds = window.secs_f64();
            remedy += &format!(
                " The window delays only the first step: for a pause of {window} between steps, set the policy's periodSeconds to {seconds}."
            );
        }
        let faster = json!({"policies": [{"type": "Percent", "value": 300, "periodSeconds": 15}, {"type": "Pods", "value": 4, "periodSeconds": 15}]});
        let setting = match climb.limit {
            None => self.window("scaleUp", Duration::ZERO),
            Some(_) => self.on_autoscaler("behavior.scaleUp", faster),
        };
        Advice::new(message, remedy).trying(setting)
    }

    pub(super) fn flapping(self, swings: &Swings, reversals: u32, pod_starts: u32) -> Advice {
        let mut message = format!(
            "{} flapped between {} and {}, with {} and {}: {} it added pods within {} of removing some, first at {}.",
            self.name(),
            swings.low,
            count(swings.high, "pod"),
            count(reversals, "reversal"),
            count(pod_starts, "pod start"),
            count(swings.count, "time"),
            duration(swings.longest_gap),
            self.first(),
        );
        if let Some((percent @ 200.., used, target)) = swings.cpu_peak
            && let Some(template) = self.template()
            && let Some(main) = template.containers.first()
        {
            let request = template.requests.amount(CPU);
            message += &format!(" Bursts took a pod to {}m, {percent}% of its request of {request}.", used.0);
            let missing = (used.0.saturating_mul(100) / i64::from(target)).saturating_sub(request.milli().0);
            let larger = main.requests.amount(CPU) + Quantity::from_milli((missing / 10).max(1) * 10);
            let larger = main.limits.get(CPU).map_or(larger, |limit| larger.min(limit));
            let remedy = "The CPU request is the first thing to change: it is far below what a pod can do, and the target is a share of it.";
            return Advice::new(message, remedy).trying(self.on_container(
                &main.name,
                "resources.requests.cpu",
                larger.to_string(),
            ));
        }
        let stated = self.spec().and_then(|spec| spec.behavior.as_ref()?.scale_down.stabilization_window);
        let longer = stated.unwrap_or(self.plan().hpa.downscale_stabilization) + swings.longest_gap;
        Advice::new(message, "Lengthen the scale-down window past the gaps between bursts, or raise minReplicas.")
            .trying(self.window("scaleDown", longer))
    }

    pub(super) fn unseen(self, autoscaled: bool, deleted: Option<Time>) -> Advice {
        let (name, when, unserved) = (self.name(), self.when(), self.unserved());
        if let Some(deleted) = deleted.map(|time| self.names.moment(time)) {
            return Advice::new(
                format!(
                    "The autoscaler of {name} was deleted at {deleted}, and with none it was overloaded {when}: {unserved}."
                ),
                "Keep the autoscaler, or set enough replicas when it goes.",
            );
        }
        if !autoscaled {
            return Advice::new(
                format!("{name} has no HPA, and was overloaded {when}: {unserved}."),
                "Give it more replicas, or an HPA.",
            );
        }
        let message =
            format!("{name} was overloaded {when} with all its pods Ready, and the HPA asked for no more: {unserved}.");
        Advice::new(
            message,
            "A pod is full before the metric passes its target. Lower the target, or scale on what runs out first.",
        )
        .trying(self.lower_target())
    }

    pub(super) fn waiting_for_pods(self, reacting: Duration) -> Advice {
        let total = self.finding.loss.time;
        let parts =
            [(reacting, "before the HPA asked for more"), (total - reacting, "while pods were added and started")];
        let parts = parts
            .iter()
            .filter(|(time, _)| *time > Duration::ZERO)
            .map(|(time, why)| format!("{} {why}", duration(*time)));
        let message = format!(
            "{} was overloaded while it waited for pods, first at {}: {}. So {}.",
            self.name(),
            self.first(),
            list(parts),
            self.unserved()
        );
        let remedy = "Keep more room in hand with a lower target or a higher minReplicas, or make pods Ready sooner.";
        Advice::new(message, remedy).trying(self.lower_target())
    }

    pub(super) fn startup(self, from: i32, to: i32, steps: u32) -> Advice {
        let message = format!(
            "Start-up CPU, not traffic, took {} from {from} to {to} pods in {}, the first at {}. \
             Its pods are Ready while they still warm up, so the HPA takes that work for load.",
            self.name(),
            count(steps, "step"),
            self.first(),
        );
        let lifecycle = self.workload().map(|workload| &workload.model.lifecycle);
        let burn =
            lifecycle.and_then(|each| each.warmup.as_ref()).map_or(Duration::ZERO, |warmup| warmup.length.typical());
        // A rollout replaces pods in waves, and the last sample of the burn is read two scrapes after it.
        let window = Duration::from_mins(((burn * 2 + self.plan().resolution * 2).secs_f64() / 60.0).ceil() as i64);
        let remedy = format!(
            "Delay readiness until the warm-up is over, with a readiness or startup probe of {burn} or more. \
             A scale-up window of about {window} stops it too, but delays every scale-up."
        );
        Advice::new(message, remedy).trying(self.on_entry(&["lifecycle", "ready"], burn.to_string()))
    }
}
