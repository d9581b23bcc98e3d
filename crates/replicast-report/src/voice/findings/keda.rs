//! Findings about KEDA's own part in scaling.

use replicast_model::{ScaledObject, Scaler, Trigger};
use serde_json::json;

use super::{Advice, Case, count};
use crate::human::number;

impl<'a> Case<'a> {
    fn scaled_object(self) -> Option<&'a ScaledObject> {
        self.workload()?.autoscaler.as_ref()?.scaled_object.as_deref()
    }

    fn trigger(self, name: &str) -> Option<&'a Trigger> {
        self.scaled_object()?.triggers.iter().find(|trigger| trigger.name == name)
    }

    pub(super) fn scaler_failed(self, trigger: &str, fallback: Option<u32>) -> Advice {
        let failed = format!("KEDA could not read the trigger {trigger} of {} {}", self.name(), self.when());
        let (harm, most) = (self.harm(), self.spec().map_or(1, |spec| spec.max_replicas.unsigned_abs()));
        match (fallback, self.scaled_object().and_then(|object| object.fallback)) {
            (Some(replicas), _) => Advice::new(
                format!("{failed}, and its fallback asked for {}.{harm}", count(replicas, "pod")),
                "A fallback does not follow the load. Give it enough replicas for the peak, and with \
                 currentReplicasIfHigher it takes none away.",
            )
            .trying(self.on_autoscaler("fallback.behavior", "currentReplicasIfHigher"))
            .trying(self.on_autoscaler("fallback.replicas", replicas.saturating_mul(2).clamp(1, most.max(1)))),
            (None, Some(_)) => Advice::new(
                format!("{failed}, and its fallback never gave a count.{harm}"),
                "Lower the fallback's failureThreshold, if it should act sooner.",
            ),
            (None, None) => Advice::new(
                format!("{failed}. With no fallback, that trigger could neither add pods nor let any go.{harm}"),
                "Give the ScaledObject a fallback.",
            )
            .trying(self.on_autoscaler(
                "fallback",
                json!({"failureThreshold": 3, "replicas": most.div_ceil(2), "behavior": "currentReplicasIfHigher"}),
            )),
        }
    }

    pub(super) fn partition_cap(self, trigger: &str, lag: i64) -> Advice {
        let partitions = match self.trigger(trigger).map(|trigger| &trigger.scaler) {
            Some(Scaler::Kafka(topic)) => Some(topic.partitions),
            _ => None,
        };
        let message = format!(
            "The topic's partitions held {} to {} {}, while the lag grew to {}: KEDA asks for no more consumers than \
             there are partitions, whatever maxReplicaCount allows.{}",
            self.name(),
            partitions.map_or("their number".to_owned(), |partitions| count(partitions, "pod")),
            self.when(),
            number(lag as f64),
            self.harm(),
        );
        Advice::new(
            message,
            "Add partitions, or make each consumer faster. Consumers beyond the partitions would be idle.",
        )
        .trying(partitions.and_then(|now| self.on_entry(&["metrics", trigger, "partitions"], now.saturating_mul(2))))
    }

    pub(super) fn asleep(self, ignored: Option<&(String, f64)>, paused: bool) -> Advice {
        let (name, when, unserved) = (self.name(), self.when(), self.unserved());
        if paused {
            let message = format!("The ScaledObject of {name} was paused, with too few pods {when}: {unserved}.");
            return Advice::new(message, "Remove the autoscaling.keda.sh/paused annotations before the load comes.");
        }
        let message = format!("{name} had load and was scaled to zero {when}: {unserved}.");
        let keep_one = self
            .on_autoscaler("minReplicas", 1)
            .filter(|_| self.scaled_object().is_some_and(|object| object.idle_replicas.is_none()));
        match ignored.and_then(|(name, value)| Some((self.trigger(name)?, value))) {
            Some((trigger, value)) => Advice::new(
                format!(
                    "{message} The trigger {} read up to {}, and wakes it only above {}.",
                    trigger.name,
                    number(*value),
                    number(trigger.activation)
                ),
                "Lower the trigger's activation threshold, or keep a pod with minReplicaCount.",
            ),
            None => Advice::new(
                format!("{message} Only a poll that finds a trigger active wakes it."),
                "Keep a pod with minReplicaCount, poll more often, or add a trigger that sees this load.",
            ),
        }
        .trying(keep_one)
    }
}
