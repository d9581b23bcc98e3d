//! Puts a plan together from a recipe.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use replicast_model::{HpaFlags, HpaSpec, MetricsApi, Plan, ResourceQuota, Workload, WorkloadId};

use super::at::At;
use super::autoscalers::{Autoscalers, Scaler};
use super::catalog::{Catalog, ObjectId, read_list, read_path};
use super::cluster::{Cluster, RESOLUTION};
use super::events::{Timeline, api_state};
use super::format::{ClusterEntry, EventEntry, ScenarioFile, VariantEntry};
use super::notes::Notes;
use super::recipe::Recipe;
use super::roster::Roster;
use super::signal::Reader;
use super::standing::Standing;
use super::window::Window;
use super::{lost, machines, recorded};
use crate::keda::KedaObject;
use crate::objects::{self, Admission, Role};
use crate::problem::Problem;
use crate::{Error, is_stdin, limits};

/// What making a plan found out, besides the plan.
pub(super) struct Built {
    pub(super) file: Arc<ScenarioFile>,
    pub(super) catalog: Catalog,
    pub(super) notes: Notes,
    /// For each workload that has an object.
    pub(super) links: Vec<Link>,
    /// The workload that each HPA of the start scales, and the warnings about that HPA.
    pub(super) scaled: BTreeMap<ObjectId, (WorkloadId, Vec<Problem>)>,
    pub(super) first_specs: FirstSpecs,
    /// The first ScaledObject of each workload that has one, whether it runs or not.
    pub(super) scaled_objects: BTreeMap<WorkloadId, KedaObject>,
    pub(super) left_out: BTreeSet<WorkloadId>,
}

/// Where a workload came from.
pub(super) struct Link {
    pub(super) object: ObjectId,
    pub(super) autoscaler: Option<ObjectId>,
    /// Its key under `workloads`.
    pub(super) key: Option<String>,
}

/// Makes the plan, and fixes the units of `relative` signals that have none yet.
pub(super) fn build(recipe: &mut Recipe) -> Result<(Plan, Built), Error> {
    let Recipe { inputs, document, units, .. } = &mut recipe.clone();
    let file = Arc::new(ScenarioFile::read(document)?);
    let (root, mut notes) = (At::root(document), Notes::default());
    let variant =
        recipe.variant.as_deref().and_then(|name| Some((root.key("variants").key(name), file.variants.get(name)?)));
    let added = variant.iter().map(|(at, variant)| (at.key("events"), &variant.events));
    let lists = std::iter::once((root.key("events"), &file.events)).chain(added);
    let events: Vec<_> = lists.flat_map(|(at, list)| at.each(list.as_deref().unwrap_or_default())).collect();
    let catalog = catalog(recipe, &file, variant.as_ref(), &events, &mut notes)?;

    let unstated = ClusterEntry::default();
    let cluster = Cluster { entry: file.cluster.as_ref().unwrap_or(&unstated), at: root.key("cluster") };
    let flags = cluster.hpa_flags(&mut notes)?;
    let standing = Standing::new(&catalog, &flags, &mut notes)?;
    let (mut roster, entries) = (Roster::of(&catalog), root.key("workloads"));
    let targets = catalog.with_role(Role::scales).filter_map(|(_, object)| catalog.target_of(&object.document));
    let autoscaled: Vec<_> = targets.filter_map(|object| roster.by_object.get(&object).copied()).collect();
    roster.cover(&file.workloads, &entries, autoscaled.into_iter()).map_err(|error| notes.explain(error))?;
    lost::cover(&mut roster, &file, &root, inputs, (&catalog, &flags), &mut notes);
    let (scalers, first_specs) =
        scalers(&catalog, &roster, &flags, &mut notes).map_err(|error| notes.explain(error))?;

    let window = Window::of(&file, &root, inputs)?;
    let stated_resolution = cluster.resolution(&catalog, &mut notes)?;
    let resolution = stated_resolution.unwrap_or(RESOLUTION);
    let mut reader = Reader { inputs, window, resolution, notes, noted: Default::default() };
    roster.fill(&entries, &catalog, &standing.admission, &first_specs, units, &mut reader)?;
    scalers.iter().for_each(|(_, scaler)| scaler.supply_queues(&mut roster, &mut reader.notes));
    for (at, entry) in root.key("pods").each(file.pods.as_deref().unwrap_or_default()) {
        roster.add_recorded(recorded::workload(entry, &at, &Admission::new(&flags), &mut reader)?, &at)?;
    }
    if roster.workloads.is_empty() {
        let error = root.key("manifests").error("there is nothing to simulate");
        return Err(reader.notes.explain(error.help("give it the manifest of a Deployment or another workload")));
    }
    let spec = cluster.spec(flags.release, &catalog, &standing.admission, &mut reader)?;
    let mut notes = reader.notes;
    machines::assume_disks(&spec, roster.members.iter().map(|member| &member.template), &mut notes);

    let scaled_objects = scalers.iter().rev().filter_map(|(_, each)| Some((each.target, each.keda.clone()?))).collect();
    let mut autoscalers = Autoscalers::new(&roster, flags.release, window);
    for (id, scaler) in scalers.into_iter().filter(|(id, _)| catalog.objects[*id].at_start) {
        autoscalers.add(id, scaler, &entries, &catalog, &mut notes)?;
    }
    let (mut workloads, mut links, mut scaled) = (roster.workloads.clone(), Vec::new(), BTreeMap::new());
    for (id, member) in (0..).map(WorkloadId).zip(&roster.members) {
        let scaler = autoscalers.scaler_of(id);
        workloads[id.index()].autoscaler = autoscalers.of(id);
        scaled.extend(scaler.map(|(object, scaler)| (object, (id, scaler.problems.clone()))));
        let key = member.entry.map(|(key, _)| key.to_owned());
        links.push(Link { object: member.object, autoscaler: scaler.map(|(object, _)| object), key });
    }
    check_initial_pods(&workloads, &root)?;
    let (quotas, unusable_apis) = (quotas(&catalog, &mut notes)?, unusable_apis(&catalog, &mut notes)?);
    let timeline = Timeline {
        window,
        flags: &flags,
        catalog: &catalog,
        roster: &roster,
        cluster: &spec,
        entries: &entries,
        standing,
        autoscalers: &mut autoscalers,
        notes: &mut notes,
    };
    let events = timeline.compile(&events)?;
    let left_out = autoscalers.finish(&mut notes);
    cluster.assume(first_specs.len() > left_out.len(), stated_resolution, &mut notes);

    let plan = Plan {
        name: name(recipe, &file),
        start: window.start.and_then(|start| jiff::Timestamp::from_millisecond(start.millis()).ok()),
        duration: window.duration,
        seed: recipe.seed.or(file.seed).unwrap_or(1),
        load_factor: 1.0,
        hpa: flags,
        resolution,
        offsets: cluster.offsets(),
        workloads,
        cluster: Arc::new(spec),
        quotas,
        unusable_apis,
        prices: cluster.prices().unwrap_or_default(),
        events,
    };
    recipe.units = units.clone();
    Ok((plan, Built { file: file.clone(), catalog, notes, links, scaled, first_specs, scaled_objects, left_out }))
}

fn check_initial_pods(workloads: &[Workload], root: &At) -> Result<(), Error> {
    let least = |workload: &Workload| {
        let written = workload.spec.as_ref()?.replicas;
        let minimum = workload.autoscaler.as_ref().map(|autoscaler| autoscaler.spec.min_replicas.unsigned_abs());
        workload.model.initial_replicas.or(minimum).or(written).map(u64::from)
    };
    let (pods, limit) = (workloads.iter().filter_map(least).sum::<u64>(), limits::INITIAL_PODS);
    if pods > limit {
        let message = format!("the workloads start with {pods} pods in all, above the limit of {limit}");
        return Err(root.key("manifests").error(message).help("lower `replicas`, `minReplicas` or `initialReplicas`"));
    }
    Ok(())
}

fn name(recipe: &Recipe, file: &ScenarioFile) -> Arc<str> {
    let stem = recipe.inputs.path.as_deref().filter(|path| !is_stdin(path)).and_then(Path::file_stem);
    let stated = file.name.as_ref().map(|name| name.0.as_str().into());
    recipe
        .variant
        .clone()
        .or(stated)
        .unwrap_or_else(|| stem.map_or("scenario".into(), |stem| stem.to_string_lossy().into()))
}

/// Reads the manifests, overlays and applied objects, and makes the settings on them.
fn catalog(
    recipe: &Recipe,
    file: &ScenarioFile,
    variant: Option<&(At, &VariantEntry)>,
    events: &[(At, &EventEntry)],
    notes: &mut Notes,
) -> Result<Catalog, Error> {
    let (inputs, mut catalog) = (&*recipe.inputs, Catalog::default());
    if inputs.options.manifests.is_empty() {
        for document in read_list(&file.manifests, At::root(&recipe.document).key("manifests"), inputs, notes)? {
            catalog.add(document, notes);
        }
    }
    for path in &inputs.options.manifests {
        for document in read_path(path, inputs, notes)? {
            catalog.add(document, notes);
        }
    }
    for path in &inputs.options.overlays {
        read_path(path, inputs, notes)?.into_iter().for_each(|document| catalog.overlay(document));
    }
    if let Some((at, variant)) = variant {
        read_list(&variant.overlay, at.key("overlay"), inputs, notes)?
            .into_iter()
            .for_each(|document| catalog.overlay(document));
    }
    catalog.settle_namespaces(notes);
    for (at, event) in events {
        let applied = event.apply.as_ref().map(|list| read_list(list, at.key("apply"), inputs, notes)).transpose()?;
        catalog.apply(applied.unwrap_or_default());
    }
    recipe.edits.iter().try_for_each(|edit| catalog.edit(edit))?;
    catalog.retire_lenders(notes);
    for object in &catalog.objects {
        let mut problems = Vec::new();
        objects::unmodelled(object.document.tree(), &mut problems);
        notes.warnings.extend(problems.into_iter().map(|problem| object.document.warn(problem)));
    }
    Ok(catalog)
}

/// The first spec of each workload that is autoscaled at any time.
type FirstSpecs = BTreeMap<WorkloadId, Arc<HpaSpec>>;

/// The first version of each HPA and ScaledObject, and the first specs.
fn scalers(
    catalog: &Catalog,
    roster: &Roster,
    flags: &HpaFlags,
    notes: &mut Notes,
) -> Result<(Vec<(ObjectId, Scaler)>, FirstSpecs), Error> {
    let (mut scalers, mut specs) = (Vec::new(), FirstSpecs::new());
    for (id, object) in catalog.with_role(Role::scales) {
        // One that comes later is read again, and warned of, when it is applied.
        let notes = if object.at_start { &mut *notes } else { &mut Notes::default() };
        if let Some(scaler) = Scaler::read(&object.document, flags, catalog, roster, notes)? {
            specs.entry(scaler.target).or_insert_with(|| scaler.supplied_spec());
            scalers.push((id, scaler));
        }
    }
    Ok((scalers, specs))
}

fn quotas(catalog: &Catalog, notes: &mut Notes) -> Result<Vec<Option<Arc<ResourceQuota>>>, Error> {
    let quotas = catalog.with_role(|role| *role == Role::Quota).map(|(_, object)| {
        object
            .at_start
            .then(|| At::root(&object.document).read(&mut notes.warnings, objects::quota).map(Arc::new))
            .transpose()
    });
    quotas.collect()
}

/// The APIs that are registered, and under no version that works.
fn unusable_apis(catalog: &Catalog, notes: &mut Notes) -> Result<Vec<MetricsApi>, Error> {
    let services = || {
        catalog
            .with_role(|role| *role == Role::ApiService)
            .filter(|(_, object)| object.at_start)
            .map(|(_, object)| &object.document)
    };
    let states = services().map(|service| api_state(service, false, notes)).collect::<Result<Vec<_>, _>>()?;
    let mut unusable = Vec::new();
    for (service, state) in services().zip(&states) {
        if let Some((api, _)) =
            state.filter(|(api, _)| !states.contains(&Some((*api, true))) && !unusable.contains(api))
        {
            api_state(service, true, notes)?;
            unusable.push(api);
        }
    }
    Ok(unusable)
}
