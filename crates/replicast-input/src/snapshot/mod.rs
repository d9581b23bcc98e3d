//! What an HPA would read in a live cluster, from `kubectl get -o yaml` and the replies of the metrics APIs.

mod cluster;
mod gaps;
mod pods;
mod reading;
mod replies;
mod scale;
mod status;
mod steps;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use replicast_hpa::Observation;
use replicast_model::{HpaFlags, HpaSpec, Milli, Release, Time};
use serde_json::Value;

use self::cluster::Cluster;
pub use self::steps::{RecordedCase, RecordedStep, recorded_cases};
use crate::objects::{self, Role};
use crate::{Document, Error, FieldPath, Location, Setting, Warning, file_name, scenario, suggest};

/// What can be said about a snapshot besides its files.
#[derive(Clone, Debug, Default)]
pub struct SnapshotOptions {
    /// Only the HPA with this name, or `NAMESPACE/NAME`.
    pub hpa: Option<String>,
    /// The target's `spec.replicas`.
    pub replicas: Option<i32>,
    /// When the sync runs, in milliseconds since 1970.
    pub time: Option<Time>,
    /// Changes to objects, to `cluster.version` and to `cluster.controllerManager`.
    pub settings: Vec<Setting>,
}

/// The HPAs of some files, each with what it would read.
#[derive(Clone, Debug)]
pub struct Snapshot {
    /// In the order of the files; at least one.
    pub hpas: Vec<SeenHpa>,
    /// What the user should know about the files.
    pub warnings: Vec<Warning>,
}

/// One HPA of a snapshot.
#[derive(Clone, Debug)]
pub struct SeenHpa {
    /// Its name, or `NAMESPACE/NAME` where that is ambiguous.
    pub name: String,
    /// Its target, as `KIND/NAME`.
    pub target: String,
    /// Its spec.
    pub spec: Arc<HpaSpec>,
    /// The flags of its controller.
    pub flags: HpaFlags,
    /// When the sync runs, in milliseconds since 1970.
    pub time: Time,
    /// What the sync reads.
    pub observation: Observation,
    /// For each metric, what is known beyond its reading.
    pub details: Vec<Detail>,
    /// The reason and message of a condition in its status which says that it cannot work.
    pub inactive: Option<(String, String)>,
    /// What stood in for the parts that the files lack.
    pub guesses: Vec<Guess>,
}

/// What a snapshot knows of one metric beyond its reading.
#[derive(Clone, Debug, Default)]
pub struct Detail {
    /// One for each group of the reading, where the pods have names.
    pub pods: Vec<NamedPod>,
    /// The value in the HPA's status, which an earlier sync wrote.
    pub reported: Option<Milli>,
}

/// A pod, with what is wrong with its sample or its request.
#[derive(Clone, Debug, Default)]
pub struct NamedPod {
    /// Its name.
    pub name: String,
    /// Why it has no sample, though the reply lists it.
    pub gap: Option<SampleGap>,
    /// A container that has no request for the resource.
    pub lacks_request: Option<String>,
}

/// Why a pod in a reply of the resource metrics API gives no sample.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SampleGap {
    /// The container with this name is listed without the resource.
    NoValue(String),
    /// It does not list the metric's container, or lists none.
    NoContainer,
}

/// Something that the files do not say.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Guess {
    /// The count is the HPA's `status.currentReplicas`.
    ReplicasFromStatus,
    /// The count is the number of pods, or of their samples.
    ReplicasFromPods,
    /// Where no selector can tell, the target's pods are those whose names begin with this.
    PodsByName(String),
    /// Nothing ties any pod to the target, so all are taken for its own.
    AllPods,
    /// With no pods, there are so many, and so many of them have long been Ready.
    Pods(u32, u32),
    /// The pods' requests are those of the target's template.
    RequestsFromTemplate,
    /// The requests for the metric with this index follow from the HPA's status.
    RequestsFromStatus(usize),
    /// The metric with this index has no reply, and is as in the HPA's status.
    ValueFromStatus(usize),
    /// The metric with this index has no reply and no status, so it fails.
    NoReply(usize),
    /// The sync runs at the newest time in the files.
    Time,
    /// The release.
    Release(Release),
    /// The controller has its default flags.
    Flags,
    /// The feature gate with this name is on, since the HPA needs it.
    Gate(&'static str),
}

impl Snapshot {
    /// Reads files, folders, globs or standard input. Of several HPAs, one that cannot be judged is only a warning.
    pub fn read(paths: &[PathBuf], options: &SnapshotOptions) -> Result<Self, Error> {
        let (mut documents, mut warnings) = (Vec::new(), Vec::new());
        for path in paths {
            let objects = Document::read_live(path)?;
            if objects.iter().all(|object| object.kind().is_empty() || object.kind() == "Status") {
                warnings.push(
                    Warning::new("this holds no object and no metrics reply").at(Location::file(file_name(path))),
                );
            }
            documents.extend(objects);
        }
        let (of_objects, flags, guesses) = sort_settings(&options.settings, &mut warnings)?;
        let (named, rest): (Vec<_>, Vec<_>) = documents.into_iter().partition(|each| is_written_by_users(each.tree()));
        if rest.iter().any(|each| each.kind() == "Pod") {
            let of_template = of_objects.iter().filter(|(path, _)| path.keys().starts_with(&["spec", "template"]));
            warnings.extend(of_template.map(|(path, _)| {
                Warning::new(format!(
                    "`{path}` does not change the pods in the files, which the HPA reads: leave them out"
                ))
            }));
        }
        let (named, twice) = scenario::settle(named, of_objects)?;
        warnings.extend(twice);
        let cluster = Cluster::read(&named, &rest, flags)?;

        let hpas: Vec<_> = named.iter().filter(|each| Role::of(each.tree()) == Role::Hpa).collect();
        if hpas.is_empty() {
            let names: Vec<_> = paths.iter().map(|path| file_name(path)).collect();
            let error = Error::new("there is no HorizontalPodAutoscaler").at(Location::file(names.join(", ")));
            return Err(
                error.help("save one with: kubectl get hpa NAME -o yaml > hpa.yaml (KEDA names its own keda-hpa-NAME)")
            );
        }
        let names = names(&hpas, &cluster);
        let is_chosen = |index: &usize| {
            let in_full = || format!("{}/{}", cluster.namespace_of(hpas[*index]), hpas[*index].name());
            options.hpa.as_ref().is_none_or(|name| name == hpas[*index].name() || *name == in_full())
        };
        let chosen: Vec<_> = (0..hpas.len()).filter(is_chosen).collect();
        match (chosen.len(), &options.hpa) {
            (0, Some(name)) => return Err(Error::new(format!("there is no HPA `{name}`")).help(suggest(name, &names))),
            (2.., _) if options.replicas.is_some() => {
                return Err(
                    Error::new("--replicas is about one HPA, and there are several").help("choose one with --hpa")
                );
            }
            _ => {}
        }

        let contested = cluster.contested(&hpas);
        let (mut seen, mut errors) = (Vec::new(), Vec::new());
        for index in chosen {
            match cluster.see(hpas[index], options, hpas.len() == 1, &mut warnings) {
                Ok(mut hpa) => {
                    (hpa.name, hpa.observation.ambiguous) = (names[index].clone(), contested[index]);
                    hpa.guesses.extend_from_slice(&guesses);
                    seen.push(hpa);
                }
                Err(error) => errors.push(error),
            }
        }
        if let (true, Some(first)) = (seen.is_empty(), errors.first()) {
            return Err(first.clone());
        }
        warnings.extend(errors.into_iter().map(|error| error.context("this HPA is left out").into_warning()));
        Ok(Self { hpas: seen, warnings })
    }
}

/// Whether it is an object that settings can change, as against a pod or a reply.
fn is_written_by_users(object: &Value) -> bool {
    object["kind"] != "Pod" && matches!(Role::of(object), Role::Hpa | Role::Workload(_) | Role::Admission)
}

fn names(hpas: &[&Document], cluster: &Cluster<'_>) -> Vec<String> {
    let mut namespaces: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for hpa in hpas {
        namespaces.entry(hpa.name()).or_default().insert(cluster.namespace_of(hpa));
    }
    let name = |hpa: &&Document| match namespaces[hpa.name()].len() {
        1 => hpa.name().to_owned(),
        _ => format!("{}/{}", cluster.namespace_of(hpa), hpa.name()),
    };
    hpas.iter().map(name).collect()
}

/// Values for fields of objects.
type Edits = Vec<(FieldPath, Value)>;

/// The settings on objects, and the flags that the others make.
fn sort_settings(settings: &[Setting], warnings: &mut Vec<Warning>) -> Result<(Edits, HpaFlags, Vec<Guess>), Error> {
    let (mut of_objects, mut tree) = (Vec::new(), serde_json::json!({}));
    for Setting { path, value } in settings {
        let path: FieldPath = path.parse()?;
        match path.keys().as_slice() {
            _ if path.object().is_some() => of_objects.push((path, value.clone())),
            ["cluster", "version"] | ["cluster", "controllerManager", ..] => path.set(&mut tree, value.clone())?,
            _ => {
                return Err(Error::new(format!("a snapshot has no `{path}`"))
                    .help("set cluster.version, cluster.controllerManager.FLAG or KIND/NAME:PATH"));
            }
        }
    }
    let (version, map) = (&tree["cluster"]["version"], &tree["cluster"]["controllerManager"]);
    let (origin, mut problems) = (Document::made("--set", Value::Null), Vec::new());
    let flags =
        objects::release(version, &mut problems).and_then(|release| objects::hpa_flags(release, map, &mut problems));
    let flags = flags.map_err(|problem| origin.locate(problem))?;
    warnings.extend(problems.into_iter().map(|problem| origin.warn(problem)));
    let guesses = [version.is_null().then_some(Guess::Release(flags.release)), map.is_null().then_some(Guess::Flags)];
    Ok((of_objects, flags, guesses.into_iter().flatten().collect()))
}
