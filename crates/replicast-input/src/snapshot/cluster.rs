//! Finds an HPA's target, pods and metrics in whatever the files hold, and notes what had to be guessed.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use replicast_model::{HpaFlags, MetricSpec, Operator, PodTemplate, Release, Requirement, Selector};

use super::gaps::{Gaps, counts};
use super::pods::Pod;
use super::reading::{Member, Reader};
use super::replies::Replies;
use super::scale::{Scale, count};
use super::status::{Reported, inactive, last_count};
use super::{Detail, Guess, SeenHpa, SnapshotOptions};
use crate::objects::{self, Admission, Field, Role};
use crate::problem::Problem;
use crate::{Document, Error, Warning, hpa};

/// Everything in the files.
pub(super) struct Cluster<'a> {
    flags: HpaFlags,
    /// The namespace of whatever states none.
    home: &'a str,
    admission: Admission,
    /// Workloads and Scales, by namespace, kind and name.
    targets: BTreeMap<[&'a str; 3], &'a Document>,
    /// The namespace and name of each workload that is in the files, or that an HPA names.
    owners: BTreeSet<(&'a str, &'a str)>,
    replies: Replies<'a>,
    /// The names of the pods, by namespace, label and value.
    labelled: BTreeMap<(&'a str, String, String), Vec<&'a str>>,
}

/// What is known of an HPA's target.
#[derive(Default)]
struct Target {
    scale: Scale,
    template: Option<Arc<PodTemplate>>,
}

impl<'a> Cluster<'a> {
    pub(super) fn read(named: &'a [Document], rest: &'a [Document], flags: HpaFlags) -> Result<Self, Error> {
        let home = home(named.iter().chain(rest));
        let (mut admission, mut targets, mut replies) = (Admission::new(&flags), BTreeMap::new(), Replies::default());
        for document in named.iter().chain(rest) {
            let (role, kind) = (Role::of(document.tree()), document.kind());
            let read = if role == Role::Admission {
                admission.add(document.tree())
            } else {
                replies.add(Field::root(document.tree()), home)
            };
            read.map_err(|problem| document.locate(problem))?;
            if kind == "Scale" || (kind != "Pod" && matches!(role, Role::Workload(_))) {
                targets.insert([document.namespace().unwrap_or(home), kind, document.name()], document);
            }
        }
        let mut labelled: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (namespace, pods) in &replies.pods {
            for (name, pod) in pods {
                pod.labels.iter().for_each(|(key, value)| {
                    labelled.entry((*namespace, key.clone(), value.clone())).or_default().push(*name)
                });
            }
        }
        let owner = |document: &'a Document| {
            let name = document.tree()["spec"]["scaleTargetRef"]["name"].as_str().unwrap_or(document.name());
            (document.namespace().unwrap_or(home), name)
        };
        Ok(Self { flags, home, admission, targets, owners: named.iter().map(owner).collect(), replies, labelled })
    }

    pub(super) fn namespace_of(&self, document: &'a Document) -> &'a str {
        document.namespace().unwrap_or(self.home)
    }

    /// The namespace, kind and name of an HPA's target.
    fn reference(&self, hpa: &'a Document) -> [&'a str; 3] {
        let text = |key| hpa.tree()["spec"]["scaleTargetRef"][key].as_str().unwrap_or_default();
        [self.namespace_of(hpa), text("kind"), text("name")]
    }

    fn target(&self, [namespace, kind, name]: [&str; 3]) -> Result<Target, Error> {
        let mut target = Target::default();
        if let Some(document) = self.targets.get(&[namespace, kind, name]) {
            let referenced = objects::workload_ref(document.tree())
                .and_then(|(kind, name)| self.targets.get(&[namespace, kind, name]));
            target = self.workload(document, referenced.copied()).map_err(|problem| document.locate(problem))?;
        }
        if let Some(document) = self.targets.get(&[namespace, "Scale", name]) {
            let scale = Scale::read(Field::root(document.tree())).map_err(|problem| document.locate(problem))?;
            target.scale = Scale {
                selector: scale.selector.or(target.scale.selector),
                ready_replicas: target.scale.ready_replicas,
                ..scale
            };
        }
        Ok(target)
    }

    fn workload(&self, document: &Document, referenced: Option<&Document>) -> Result<Target, Problem> {
        let object =
            objects::workload(document.tree(), referenced.map(Document::tree), &self.admission, &[], &mut Vec::new())?;
        let status = Field::root(document.tree()).get("status");
        let scale = Scale {
            spec_replicas: object.spec.replicas.map(u32::cast_signed),
            status_replicas: count(status.get("replicas"))?,
            ready_replicas: status.get("readyReplicas").count()?,
            selector: Some(object.selector),
        };
        Ok(Target { scale, template: Some(object.spec.template) })
    }

    /// The pods, with or without an object of their own, that belong to a target. A pod whose labels are unknown does
    /// if it is named after the target.
    fn pods_of(&self, [namespace, _, name]: [&'a str; 3], selector: Option<&Selector>) -> BTreeMap<&'a str, &Pod<'a>> {
        let Some(pods) = self.replies.pods.get(namespace) else { return BTreeMap::new() };
        let prefix = format!("{name}-");
        let named =
            pods.range(name..).take_while(|(pod, _)| pod.starts_with(name)).filter(|(pod, _)| pod.starts_with(&prefix));
        // `web-api-5d9c-x2x7q` belongs to `web-api`, not to `web`.
        let is_anothers = |pod: &str| {
            let mut ends = pod.match_indices('-').map(|(end, _)| end).filter(|end| *end > name.len());
            ends.clone().count() > 1 || ends.any(|end| self.owners.contains(&(namespace, &pod[..end])))
        };

        let mut found: BTreeMap<_, _> = named
            .filter(|(each, pod)| is_unplaced(pod, selector) && !is_anothers(each))
            .map(|(each, pod)| (*each, pod))
            .collect();
        let Some(selector) = selector else { return found };
        let with_label = |rule: &Requirement| {
            let lists =
                rule.values.iter().filter_map(|value| self.labelled.get(&(namespace, rule.key.clone(), value.clone())));
            lists.collect::<Vec<_>>()
        };
        let narrowest = selector
            .0
            .iter()
            .filter(|rule| rule.operator == Operator::In)
            .map(with_label)
            .min_by_key(|lists| lists.iter().map(|list| list.len()).sum::<usize>());
        let candidates: Vec<&str> = narrowest
            .map_or_else(|| pods.keys().copied().collect(), |lists| lists.into_iter().flatten().copied().collect());
        found.extend(
            candidates.into_iter().map(|each| (each, &pods[each])).filter(|(_, pod)| selector.matches(&pod.labels)),
        );
        found
    }

    /// For each HPA, whether another has the same target or selects one of its pods.
    pub(super) fn contested(&self, hpas: &[&'a Document]) -> Vec<bool> {
        let mut claims: BTreeMap<[&str; 3], Vec<usize>> = BTreeMap::new();
        for (index, hpa) in hpas.iter().enumerate() {
            let reference = self.reference(hpa);
            let selector = self.target(reference).ok().and_then(|target| target.scale.selector);
            let pods = selector
                .iter()
                .flat_map(|selector| self.pods_of(reference, Some(selector)))
                .filter(|(_, pod)| !pod.labels.is_empty());
            pods.map(|(pod, _)| [reference[0], "Pod", pod])
                .chain([reference])
                .for_each(|claim| claims.entry(claim).or_default().push(index));
        }
        let contested: BTreeSet<_> = claims.into_values().filter(|claimants| claimants.len() > 1).flatten().collect();
        (0..hpas.len()).map(|index| contested.contains(&index)).collect()
    }

    /// The flags for an HPA. The API server would not have kept what it holds without the gate for it.
    fn flags_for(&self, hpa: &Document, guesses: &mut Vec<Guess>) -> HpaFlags {
        let (mut flags, spec) = (self.flags, &hpa.tree()["spec"]);
        let tolerance =
            ["scaleUp", "scaleDown"].iter().any(|direction| !spec["behavior"][direction]["tolerance"].is_null());
        let tolerance = tolerance && hpa.is_from_cluster() && flags.release >= Release(33);
        let gates = [
            ("HPAScaleToZero", spec["minReplicas"] == 0, &mut flags.scale_to_zero),
            ("HPAConfigurableTolerance", tolerance, &mut flags.configurable_tolerance),
        ];
        for (name, needed, gate) in gates {
            if needed && !std::mem::replace(gate, true) {
                guesses.push(Guess::Gate(name));
            }
        }
        flags
    }

    /// What an HPA would read. If it is `alone`, pods that nothing ties to a target are taken for its own.
    pub(super) fn see(
        &self,
        document: &'a Document,
        options: &SnapshotOptions,
        alone: bool,
        warnings: &mut Vec<Warning>,
    ) -> Result<SeenHpa, Error> {
        let (mut guesses, mut problems, locate) = (Vec::new(), Vec::new(), |problem| document.locate(problem));
        let flags = self.flags_for(document, &mut guesses);
        objects::unmodelled(document.tree(), &mut problems);
        let spec = hpa::read(document.tree(), &flags, &mut problems).map_err(locate)?.spec;
        warnings.extend(problems.into_iter().map(|problem| document.warn(problem)));
        let v2 = hpa::to_v2(document.tree(), &mut Vec::new()).map_err(locate)?;
        let status = Field::root(&v2).get("status");

        let reference @ [namespace, kind, name] = self.reference(document);
        let target = self.target(reference)?;

        let (last_count, inactive) = (last_count(status).map_err(locate)?, inactive(status).map_err(locate)?);
        let count = options.replicas.or(target.scale.status_replicas).or(last_count);
        let mut members = self.members(reference, target.scale.selector.as_ref(), alone.then_some(count), &mut guesses);
        let Some(mut observation) = counts(&target.scale, options.replicas, last_count, &mut members, &mut guesses)
        else {
            let mut message = format!("nothing in these files says how many replicas {kind} `{name}` has");
            message.extend(inactive.map(|(reason, why)| format!("; the HPA's status says {reason}: {why}")));
            let help = "add the output of `kubectl get hpa,deploy,pods -o yaml`, or pass --replicas";
            return Err(locate(Problem::new("/spec/scaleTargetRef", message).help(help)));
        };
        if let Some(template) = target.template.as_deref() {
            members
                .iter_mut()
                .filter(|each| each.is_listed())
                .for_each(|each| each.template = each.template.or(Some(template)));
        }
        let newest = members.iter().filter_map(|member| member.pod.newest()).max();
        let time = options.time.or(newest).unwrap_or_default();
        let dated =
            members.iter().any(|member| member.pod.object.is_some()) && spec.metrics.iter().any(MetricSpec::is_cpu);
        guesses.extend((options.time.is_none() && newest.is_some() && dated).then_some(Guess::Time));

        let reader = Reader { replies: &self.replies, namespace, members: &members, flags: &flags, now: time };
        let mut details = Vec::new();
        for (index, metric) in spec.metrics.iter().enumerate() {
            let reported = Reported::find(status, index, metric).map_err(locate)?;
            let gaps =
                Gaps { index, metric, reported, template: target.template.as_deref(), observation: &observation };
            let (reading, pods) = gaps.fill(&reader, &mut guesses).map_err(locate)?;
            observation.readings.push(reading);
            details.push(Detail { pods, reported: reported.shown(metric) });
        }
        let spec = Arc::new(spec);
        guesses.dedup();
        Ok(SeenHpa {
            name: String::new(),
            target: format!("{kind}/{name}"),
            spec,
            flags,
            time,
            observation,
            details,
            inactive,
            guesses,
        })
    }

    /// The target's pods. `sole_count` is there if no other HPA is, and holds the target's count if that is known.
    fn members(
        &self,
        reference: [&'a str; 3],
        selector: Option<&Selector>,
        sole_count: Option<Option<i32>>,
        guesses: &mut Vec<Guess>,
    ) -> Vec<Member<'_>> {
        let mut pods = self.pods_of(reference, selector);
        let all = self.replies.pods.get(reference[0]).into_iter().flatten().map(|(name, pod)| (*name, pod));
        let unplaced = || all.clone().filter(|(_, pod)| is_unplaced(pod, selector));
        let by_name = pods.values().filter(|pod| is_unplaced(pod, selector)).count();
        let adds_up = |count: i32| by_name == pods.len() && unplaced().count() == count.unsigned_abs() as usize;
        if sole_count.is_some_and(|count| pods.is_empty() || count.is_some_and(adds_up)) {
            pods.extend(unplaced());
            guesses.extend((unplaced().count() > by_name).then_some(Guess::AllPods));
        } else if by_name > 0 && unplaced().nth(by_name).is_some() {
            guesses.push(Guess::PodsByName(format!("{}-", reference[2])));
        }
        pods.into_iter().map(|(name, pod)| Member::new(name, pod, true)).collect()
    }
}

/// Whether no selector can say if a pod is a target's.
fn is_unplaced(pod: &Pod<'_>, selector: Option<&Selector>) -> bool {
    selector.is_none() || (pod.labels.is_empty() && pod.object.is_none())
}

/// The one namespace that the files name, or else `default`.
fn home<'a>(documents: impl Iterator<Item = &'a Document>) -> &'a str {
    let stated = documents.flat_map(|document| {
        let items = document.tree()["items"].as_array().into_iter().flatten();
        let of_items = items.filter_map(|item| {
            item["metadata"]["namespace"].as_str().or(item["describedObject"]["namespace"].as_str())
        });
        of_items.chain(document.namespace())
    });
    let stated: BTreeSet<_> = stated.filter(|namespace| !namespace.is_empty()).collect();
    stated.first().filter(|_| stated.len() == 1).copied().unwrap_or("default")
}
