//! Findings about pods that were taken away, killed or never made.

use replicast_engine::Refusal;
use replicast_model::{MEMORY, Quantity};
use replicast_study::findings::Outage;
use serde_json::{Value, json};

use super::{Advice, Case};
use crate::human::{count, number};
use crate::voice::events::refusal;

impl Case<'_> {
    pub(super) fn jobs(self, interrupted: u64, completed: u64) -> Advice {
        let message = format!(
            "{} of {} {} interrupted when pods were removed, first at {}, and {} finished. \
             Scale-down does not know which pods are busy, so an empty queue is not success: the work is delivered again.",
            count(interrupted, "job"),
            self.name(),
            if interrupted == 1 { "was" } else { "were" },
            self.first(),
            number(completed as f64),
        );
        let job = self
            .workload()
            .and_then(|each| each.model.jobs.as_ref())
            .map(|jobs| jobs.duration.typical())
            .unwrap_or_default();
        let cooldown = if self.is_keda() { "a cooldownPeriod or " } else { "" };
        let remedy = format!(
            "Count jobs in flight in the metric, or give pods {cooldown}a termination grace period longer than a job ({job}), \
             and let them finish on SIGTERM."
        );
        let grace = self.on_object("template.spec.terminationGracePeriodSeconds", (job.secs_f64() * 1.5).ceil() as i64);
        Advice::new(message, remedy).trying(grace).trying(self.on_entry(&["jobs", "finishOnShutdown"], true))
    }

    pub(super) fn out_of_memory(self, container: &str, restarts: u32) -> Advice {
        let limit = self
            .template()
            .and_then(|pod| pod.containers.iter().find(|each| each.name == container)?.limits.get(MEMORY));
        let message = format!(
            "Container {container} of {} was killed at its memory limit{} {}, first at {}.{}",
            self.name(),
            limit.map(|limit| format!(" of {limit}")).unwrap_or_default(),
            count(restarts, "time"),
            self.first(),
            self.harm(),
        );
        let twice =
            |limit: Quantity| self.on_container(container, "resources.limits.memory", (limit + limit).to_string());
        Advice::new(message, "Raise the limit, or add pods sooner: each kill moves its load to the pods that are left.")
            .trying(limit.and_then(twice))
    }

    pub(super) fn overwritten(self, from: u32, to: u32, by_manifest: bool, times: u32) -> Advice {
        let writer = if by_manifest { "an applied manifest" } else { "a scale command" };
        let when = match times {
            1 => format!("at {}", self.first()),
            _ => format!("({} in all, the first at {})", count(times, "write"), self.first()),
        };
        let repair = match to {
            0 if !self.is_keda() => " A count of 0 turns the HPA off, so nothing repairs that.",
            _ if to < from => {
                " The HPA repairs that only as far as minReplicas; the rest waits for new pods and their metrics."
            }
            _ => "",
        };
        let message = format!(
            "Something other than the HPA wrote the count of {}: {writer} set it from {from} to {to} {when}.{repair}{}",
            self.name(),
            self.harm(),
        );
        if !by_manifest {
            return Advice::new(message, "Change minReplicas or maxReplicas instead of scaling by hand.");
        }
        let remedy = "Take replicas out of the manifest (first out of its last-applied annotation, or the count falls to 1 once), \
                      and do not force-replace the object.";
        let stated = self.workload().and_then(|each| each.spec.as_ref()?.replicas);
        Advice::new(message, remedy).trying(stated.and_then(|_| self.on_object("replicas", Value::Null)))
    }

    pub(super) fn out_of_service(self, by: Outage) -> Advice {
        let harm = format!("{} was overloaded {}: {}.", self.name(), self.when(), self.unserved());
        match by {
            Outage::Unready { pods, cut } => {
                let cut = cut.map(|(time, from, to)| {
                    format!(
                        " While they were unready the HPA cut the count from {from} to {to}, starting at {}.",
                        self.names.moment(time)
                    )
                });
                Advice::new(
                    format!(
                        "Up to {} failed the readiness probe, and {harm}{}",
                        count(pods, "pod"),
                        cut.unwrap_or_default()
                    ),
                    "An unready pod is not replaced, and still counts as a replica. Have a liveness probe restart it, \
                     or scale on a metric of the offered load.",
                )
            }
            Outage::Recreate => Advice::new(
                format!("A rollout with the strategy Recreate deleted every pod before it made a new one, and {harm}"),
                "No count helps with that. Use a rolling update, if two versions can run side by side.",
            )
            .trying(self.on_object("strategy", json!({"type": "RollingUpdate"}))),
            Outage::Deleted => Advice::new(
                format!("The workload was deleted, and {harm}"),
                "Apply changes in place: a workload that is made anew starts from the count in its manifest, or from 1.",
            ),
        }
    }

    pub(super) fn refused(self, why: &Refusal) -> Advice {
        let message =
            format!("Pods of {} could not be created {}: {}.{}", self.name(), self.when(), refusal(why), self.harm());
        Advice::new(
            message,
            match why {
                Refusal::Quota { name, resource } => {
                    format!("Raise {resource} in ResourceQuota {name} to cover the largest count, surge included.")
                }
                Refusal::Template(_) => "Give the containers requests and limits that the namespace allows.".to_owned(),
            },
        )
    }
}
