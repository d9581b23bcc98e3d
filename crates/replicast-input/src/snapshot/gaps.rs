//! Stands in for the counts, pods, requests and replies that a snapshot lacks.

use replicast_hpa::{Observation, PodGroup, PodStatus, Reading, request_of};
use replicast_model::{MetricSpec, MetricTarget, PodTemplate};

use super::reading::{Member, Reader};
use super::scale::Scale;
use super::status::Reported;
use super::{Guess, NamedPod};
use crate::problem::Problem;

/// The counts of an observation. If no pod has an object, those with samples are taken as long Ready.
pub(super) fn counts(
    scale: &Scale,
    stated: Option<i32>,
    last_seen: Option<i32>,
    members: &mut [Member<'_>],
    guesses: &mut Vec<Guess>,
) -> Option<Observation> {
    let guessed = !members.iter().any(Member::is_listed);
    if guessed {
        members.iter_mut().for_each(|member| member.status = PodStatus::SETTLED);
    }
    let number = |test: fn(&Member<'_>) -> bool| members.iter().filter(|member| test(member)).count() as u32;
    let active = Some(number(|each| each.is_listed() && each.status != PodStatus::Ending).cast_signed())
        .filter(|pods| *pods > 0);
    // A manifest that has no status says what was applied once, and the HPA has written the count since.
    let live = scale.spec_replicas.filter(|_| scale.status_replicas.is_some() || last_seen.is_none());
    let spec_replicas = stated.or(live).or_else(|| {
        guesses.push(if last_seen.is_some() { Guess::ReplicasFromStatus } else { Guess::ReplicasFromPods });
        last_seen.or(active)
    })?;
    let status_replicas = scale.status_replicas.or(active.filter(|_| !guessed)).unwrap_or(spec_replicas);
    let (mut listed_pods, mut ready_pods) = (number(|each| each.is_listed()), number(|each| each.is_ready()));
    if guessed {
        listed_pods = listed_pods.max(status_replicas.unsigned_abs());
        ready_pods = scale.ready_replicas.unwrap_or(listed_pods);
        guesses.extend((listed_pods > 0).then_some(Guess::Pods(listed_pods, ready_pods)));
    }
    Some(Observation {
        spec_replicas,
        status_replicas,
        listed_pods,
        ready_pods,
        ambiguous: false,
        readings: Vec::new(),
    })
}

/// What can stand in for the missing parts of one metric's reading.
pub(super) struct Gaps<'a> {
    pub(super) index: usize,
    pub(super) metric: &'a MetricSpec,
    pub(super) reported: Reported,
    pub(super) template: Option<&'a PodTemplate>,
    pub(super) observation: &'a Observation,
}

impl Gaps<'_> {
    /// The reading, and the pod of each of its groups.
    pub(super) fn fill(
        &self,
        reader: &Reader<'_>,
        guesses: &mut Vec<Guess>,
    ) -> Result<(Reading, Vec<NamedPod>), Problem> {
        let Self { index, metric, reported, observation, .. } = *self;
        let of_template =
            self.template.map(|template| request_of(template, &metric.name, metric.container(), reader.flags).ok());
        let Some((mut reading, pods)) = reader.read(metric) else {
            let pods =
                if metric.is_per_pod() { observation.ready_pods } else { observation.status_replicas.unsigned_abs() };
            let reading = reported.reading(metric, pods, of_template.flatten());
            guesses.push(if reading.is_some() { Guess::ValueFromStatus(index) } else { Guess::NoReply(index) });
            return Ok((reading.unwrap_or_default(), Vec::new()));
        };
        let has_objects = reader.members.iter().any(|member| member.pod.object.is_some());
        let (Reading::Pods(groups), false) = (&mut reading, has_objects) else { return Ok((reading, pods)) };

        let mut request = of_template.flatten();
        if matches!(metric.target, MetricTarget::Utilization(_)) {
            guesses.push(if of_template.is_some() {
                Guess::RequestsFromTemplate
            } else {
                Guess::RequestsFromStatus(index)
            });
            request = of_template.or(reported.request().map(Some)).ok_or_else(|| {
                Problem::new(
                    "/spec",
                    format!(
                        "utilization is a share of the pods' {} requests, which these files do not have",
                        metric.name
                    ),
                )
                .help("add the output of `kubectl get pods -o yaml`, or the target's manifest")
            })?;
        }
        let unnamed = observation.listed_pods.saturating_sub(groups.len() as u32);
        groups.extend((unnamed > 0).then_some(PodGroup {
            count: unnamed,
            status: PodStatus::SETTLED,
            sample: None,
            request,
        }));
        groups.iter_mut().for_each(|group| group.request = request);
        Ok((reading, pods))
    }
}
