//! Recorded sequences of syncs: JSON Lines, each line one HPA with all that it could read at each step.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use replicast_hpa::Observation;
use replicast_model::{HpaFlags, HpaSpec, Time};
use serde_json::{Map, Value};

use super::pods::timestamp;
use super::reading::{Member, Reader};
use super::replies::Replies;
use super::scale::Scale;
use crate::objects::{self, Field};
use crate::problem::Problem;
use crate::{Error, Location, file_name, hpa, limits, read_text};

/// One HPA, and the syncs of its controller.
#[derive(Clone, Debug)]
pub struct RecordedCase {
    /// Its name.
    pub name: String,
    /// The HPA's spec.
    pub spec: Arc<HpaSpec>,
    /// The controller's flags.
    pub flags: HpaFlags,
    /// In order of time.
    pub steps: Vec<RecordedStep>,
}

/// One sync.
#[derive(Clone, Debug)]
pub struct RecordedStep {
    /// When it ran, in milliseconds since 1970.
    pub time: Time,
    /// What it read.
    pub observation: Observation,
}

/// Reads a file of cases, which may be gzipped.
pub fn recorded_cases(path: &Path) -> Result<Vec<RecordedCase>, Error> {
    let name = file_name(path);
    let text = if path.extension().is_some_and(|extension| extension == "gz") {
        let unpacked = std::fs::File::open(path)
            .and_then(|file| std::io::read_to_string(flate2::read::MultiGzDecoder::new(file).take(limits::FILE_BYTES)));
        unpacked.map_err(|error| Error::new(format!("cannot read `{name}`: {error}")))?
    } else {
        read_text(path)?
    };
    let read = |(index, line): (usize, &str)| {
        let at = Location::line_of(&name, index + 1);
        let tree: Value = line.parse().map_err(|error| {
            Error::new(format!("this line is not JSON: {error}"))
                .at(at.clone())
                .help("--steps reads one whole case from each line")
        })?;
        case(&tree).map_err(|problem| {
            let error = Error::new(problem.message).at(at);
            let error = if problem.pointer.is_empty() { error } else { error.context(problem.pointer) };
            problem.help.into_iter().fold(error, Error::help)
        })
    };
    let cases: Vec<_> =
        text.lines().enumerate().filter(|(_, line)| !line.trim().is_empty()).map(read).collect::<Result<_, _>>()?;
    if cases.is_empty() { Err(Error::new("there is no case in this file").at(Location::file(name))) } else { Ok(cases) }
}

fn case(tree: &Value) -> Result<RecordedCase, Problem> {
    let (root, ignored) = (Field::root(tree), &mut Vec::new());
    let name = root.get("case").required(Field::text)?.to_owned();
    let release =
        objects::release(&tree["kubernetesVersion"], ignored).map_err(|problem| problem.under("/kubernetesVersion"))?;
    let flag = |flag: Field<'_>| {
        let (name, value) =
            flag.required(Field::text)?.split_once('=').ok_or_else(|| flag.must("hold flags like --NAME=VALUE"))?;
        Ok((name.to_owned(), Value::from(value)))
    };
    let map: Map<_, _> = root.get("controllerFlags").each(flag)?.into_iter().collect();
    let flags =
        objects::hpa_flags(release, &map.into(), ignored).map_err(|problem| problem.under("/controllerFlags"))?;
    let manifest = root.get("hpa").required(|hpa| Ok(hpa.value()))?;
    let spec = hpa::read(manifest, &flags, ignored).map_err(|problem| problem.under("/hpa"))?.spec;

    let namespace = manifest["metadata"]["namespace"].as_str().unwrap_or("default");
    let mut previous = Time::LONG_AGO;
    let steps = root.get("steps").each(|step| {
        let time = step.get("time").required(timestamp)?;
        if time < std::mem::replace(&mut previous, time) {
            return Err(step.get("time").must("not be before that of the step before"));
        }
        Ok(RecordedStep { time, observation: observe(step.get("objects"), namespace, &spec, &flags, time)? })
    })?;
    Ok(RecordedCase { name, spec: Arc::new(spec), flags, steps })
}

/// The objects are all that the controller got, so nothing is guessed: a metric with no reply has failed.
fn observe(
    objects: Field<'_>,
    namespace: &str,
    spec: &HpaSpec,
    flags: &HpaFlags,
    now: Time,
) -> Result<Observation, Problem> {
    let mut replies = Replies::default();
    objects.items()?.try_for_each(|object| replies.add(object, namespace))?;
    let scale = objects.items()?.find(|object| object.get("kind").as_str() == Some("Scale"));
    let scale = Scale::read(scale.ok_or_else(|| objects.must("have a Scale"))?)?;
    let selector = scale.selector.ok_or_else(|| objects.must("have a Scale with `status.selector`"))?;
    let pods = replies.pods.get(namespace).into_iter().flatten();
    let members: Vec<_> = pods.map(|(name, pod)| Member::new(name, pod, selector.matches(&pod.labels))).collect();
    let reader = Reader { replies: &replies, namespace, members: &members, flags, now };
    Ok(Observation {
        spec_replicas: scale.spec_replicas.unwrap_or(0),
        status_replicas: scale.status_replicas.unwrap_or(0),
        listed_pods: members.iter().filter(|member| member.is_listed()).count() as u32,
        ready_pods: members.iter().filter(|member| member.is_ready()).count() as u32,
        ambiguous: false,
        readings: spec.metrics.iter().map(|metric| reader.read(metric).unwrap_or_default().0).collect(),
    })
}
