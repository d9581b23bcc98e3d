//! Every object of a run, by kind, name and namespace: those at the start, and those that events apply.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;

use super::at::At;
use super::format::{Either, Manifests};
use super::kustomize::refuse_unbuilt;
use super::notes::Notes;
use super::recipe::{Edit, Inputs};
use crate::objects::{self, Role};
use crate::{Document, Error, Location, file_name, hpa_as_v2, suggest};

const HPA_VERSION: &str = "autoscaling/v2";

/// The position of an object in the [`Catalog`].
pub(super) type ObjectId = usize;

pub(super) struct Object {
    /// The object at the start or else, as an event first applies it.
    pub(super) document: Document,
    pub(super) role: Role,
    pub(super) at_start: bool,
}

#[derive(Default)]
pub(super) struct Catalog {
    pub(super) objects: Vec<Object>,
    /// For each event, what it applies.
    pub(super) applied: Vec<Vec<(ObjectId, Document)>>,
    /// By kind, name and namespace.
    index: BTreeMap<(String, String, String), ObjectId>,
}

pub(super) fn namespace_of(document: &Document) -> &str {
    document.namespace().unwrap_or("default")
}

/// The objects in a file, folder or glob.
pub(super) fn read_path(path: &Path, inputs: &Inputs, notes: &mut Notes) -> Result<Vec<Document>, Error> {
    let mut objects = Vec::new();
    for file in &*inputs.cache.listing(path)? {
        let (documents, digest) = inputs.cache.manifests(file)?;
        notes.files.insert(file.clone(), digest);
        for document in &*documents {
            refuse_unbuilt(document, file, path)?;
            // A folder also holds scenarios, values files and the like.
            if !document.kind().is_empty() || (!document.api_version().is_empty() && !document.name().is_empty()) {
                objects.push(checked(document.clone())?);
            }
        }
    }
    if objects.is_empty() {
        notes.warn(Error::new("this holds no Kubernetes object").at(Location::file(file_name(path))));
    }
    Ok(objects)
}

/// The objects of a list like `manifests`.
pub(super) fn read_list(list: &Manifests, at: At, inputs: &Inputs, notes: &mut Notes) -> Result<Vec<Document>, Error> {
    let mut objects = Vec::new();
    for (item, entry) in at.clone().each(&list.0) {
        match entry {
            Either::Short(path) => {
                objects.extend(
                    read_path(&inputs.resolve(path), inputs, notes).map_err(|error| error.named_at(item.location()))?,
                );
            }
            Either::Long(fields) => {
                let pointer = if at.tree().is_array() { &item.pointer } else { &at.pointer };
                for object in at.document.part(pointer, fields.clone().into()).into_objects()? {
                    objects.push(checked(object)?);
                }
            }
        }
    }
    Ok(objects)
}

fn checked(document: Document) -> Result<Document, Error> {
    if document.kind().is_empty() {
        return Err(At::root(&document).error("this object has no `kind`").help("add it, like `kind: Deployment`"));
    }
    if !matches!(Role::of(document.tree()), Role::Other | Role::Scheduler) {
        objects::meta(document.tree()).map_err(|problem| document.locate(problem))?;
    }
    Ok(document)
}

impl Catalog {
    fn named(&self, kind: &str, name: &str) -> impl Iterator<Item = ObjectId> {
        let key = |name: String| (kind.to_owned(), name, String::new());
        self.index.range(key(name.to_owned())..key(format!("{name}\0"))).map(|(_, id)| *id)
    }

    /// The object that another one means. One that states no namespace takes that of `kubectl -n`, so it matches the
    /// only object of that kind and name in any.
    pub(super) fn find(&self, kind: &str, name: &str, namespace: Option<&str>) -> Option<ObjectId> {
        let key = (kind.to_owned(), name.to_owned(), namespace.unwrap_or("default").to_owned());
        self.index.get(&key).copied().or_else(|| {
            let mut all = self.named(kind, name);
            let only = all.next().filter(|_| all.next().is_none())?;
            (namespace.is_none() || self.objects[only].document.namespace().is_none()).then_some(only)
        })
    }

    fn insert(&mut self, document: Document, at_start: bool) -> ObjectId {
        let id = self.objects.len();
        let role = Role::of(document.tree());
        let key = (document.kind().to_owned(), document.name().to_owned(), namespace_of(&document).to_owned());
        // Another API group may have a kind of the same name.
        if !matches!(role, Role::Other) || !self.index.contains_key(&key) {
            self.index.insert(key, id);
        }
        self.objects.push(Object { document, role, at_start });
        id
    }

    /// The object that a document is a new version of. The document takes its namespace.
    fn same(&self, document: &mut Document) -> Option<ObjectId> {
        let id = self.find(document.kind(), document.name(), document.namespace())?;
        let old = &self.objects[id];
        if matches!(old.role, Role::Other) != matches!(Role::of(document.tree()), Role::Other) {
            return None;
        }
        if namespace_of(document) != namespace_of(&old.document) {
            let namespace = namespace_of(&old.document).into();
            document.edit().get_mut("metadata")?.as_object_mut()?.insert("namespace".to_owned(), namespace);
        }
        Some(id)
    }

    /// Adds one of the `manifests`. As with `kubectl apply`, the last of several versions wins.
    pub(super) fn add(&mut self, document: Document, notes: &mut Notes) {
        let key = (document.kind().to_owned(), document.name().to_owned(), namespace_of(&document).to_owned());
        let twin = self.index.get(&key).map(|id| &mut self.objects[*id]);
        let role = Role::of(document.tree());
        match twin.filter(|twin| !matches!(twin.role, Role::Other) && !matches!(role, Role::Other)) {
            Some(twin) => {
                if twin.document.tree() != document.tree() {
                    let first = twin.document.location("");
                    let message = format!("{} `{}` is also in {}; this one is used", key.0, key.1, first.file_name());
                    notes.warn(At::root(&document).error(message));
                }
                *twin = Object { document, role, at_start: true };
            }
            None => drop(self.insert(document, true)),
        }
    }

    /// Adds an object, or replaces the one of its kind and name.
    pub(super) fn overlay(&mut self, mut document: Document) {
        match self.same(&mut document) {
            Some(id) => self.objects[id] = Object { role: Role::of(document.tree()), document, at_start: true },
            None => drop(self.insert(document, true)),
        }
    }

    /// Adds what the next event applies.
    pub(super) fn apply(&mut self, documents: Vec<Document>) {
        let identify = |mut document: Document| {
            (self.same(&mut document).unwrap_or_else(|| self.insert(document.clone(), false)), document)
        };
        let applied = documents.into_iter().map(identify).collect();
        self.applied.push(applied);
    }

    /// The object that an HPA or ScaledObject scales.
    pub(super) fn target_of(&self, scaler: &Document) -> Option<ObjectId> {
        let target = &scaler.tree()["spec"]["scaleTargetRef"];
        self.find(target["kind"].as_str().unwrap_or("Deployment"), target["name"].as_str()?, scaler.namespace())
    }

    /// The versions of an object that events apply.
    pub(super) fn versions(&self, id: ObjectId) -> impl Iterator<Item = &Document> + Clone {
        self.applied.iter().flatten().filter(move |(applied, _)| *applied == id).map(|(_, document)| document)
    }

    /// An object's position among those of its role.
    pub(super) fn rank(&self, id: ObjectId) -> usize {
        self.objects[..id].iter().filter(|object| object.role == self.objects[id].role).count()
    }

    /// The objects with a role, also those that come later.
    pub(super) fn with_role(&self, wanted: fn(&Role) -> bool) -> impl Iterator<Item = (ObjectId, &Object)> {
        self.objects.iter().enumerate().filter(move |(_, object)| wanted(&object.role))
    }

    /// The object at `KIND/NAME` or `KIND/NAMESPACE/NAME`.
    pub(super) fn addressed(&self, address: &str) -> Result<ObjectId, Error> {
        let refuse = |message: String| Error::new(message).misnamed();
        let (word, rest) = address.split_once('/').ok_or_else(|| {
            refuse(format!("`{address}` does not name an object")).help("write KIND/NAME, like deployment/web")
        })?;
        let kinds = || self.index.keys().map(|(kind, ..)| kind.as_str());
        let kind = objects::kind_named(word).or_else(|| kinds().find(|kind| kind.eq_ignore_ascii_case(word)));
        let kind = kind.unwrap_or(word);
        let found: Vec<_> = match rest.split_once('/') {
            Some((namespace, name)) => self.find(kind, name, Some(namespace)).into_iter().collect(),
            None => self.named(kind, rest).collect(),
        };
        match found.as_slice() {
            [only] => Ok(*only),
            [] => {
                let known = self.with_role(|role| !matches!(role, Role::Other));
                let help = suggest(address, known.map(|(_, object)| self.address(&object.document)));
                Err(refuse(format!("there is no {kind} `{rest}` in the manifests")).help(help))
            }
            [first, ..] => Err(refuse(format!("there is a {kind} `{rest}` in {} namespaces", found.len()))
                .help(format!("name one, like {}", self.address(&self.objects[*first].document)))),
        }
    }

    /// The shortest address of an object.
    pub(super) fn address(&self, document: &Document) -> String {
        let (kind, name) = (document.kind(), document.name());
        let word = if kind == "HorizontalPodAutoscaler" { "hpa".to_owned() } else { kind.to_lowercase() };
        match self.named(kind, name).nth(1) {
            Some(_) => format!("{word}/{}/{name}", namespace_of(document)),
            None => format!("{word}/{name}"),
        }
    }

    /// Makes a setting. An event that applies the very same text again applies the changed object.
    pub(super) fn edit(&mut self, edit: &Edit) -> Result<(), Error> {
        let id = self.addressed(edit.path.object().unwrap_or_default())?;
        let object = &mut self.objects[id];
        let before = object.document.clone();
        edit.make(&mut object.document)?;
        object.role = Role::of(object.document.tree());
        for (_, again) in self.applied.iter_mut().flatten().filter(|(applied, _)| *applied == id) {
            if again.tree() == before.tree() {
                *again = object.document.clone();
            }
        }
        Ok(())
    }
}

/// Objects outside a scenario, each once and with some settings made, and a warning for each that came twice.
pub(crate) fn settle(
    documents: Vec<Document>,
    settings: Vec<(crate::FieldPath, Value)>,
) -> Result<(Vec<Document>, Vec<crate::Warning>), Error> {
    let (mut catalog, mut notes) = (Catalog::default(), Notes::default());
    for document in documents {
        catalog.add(checked(document)?, &mut notes);
    }
    settings.into_iter().try_for_each(|(path, value)| catalog.edit(&Edit { path, value }))?;
    Ok((catalog.objects.into_iter().map(|object| object.document).collect(), notes.warnings))
}

/// Whether it is an HPA of a version before `autoscaling/v2`.
pub(super) fn is_older_hpa(document: &Document) -> bool {
    document.kind() == "HorizontalPodAutoscaler" && document.api_version() != HPA_VERSION
}

impl Edit {
    /// Writes the value into its object, if the kind has such a field. An older HPA is converted if only v2 has it.
    pub(super) fn make(&self, document: &mut Document) -> Result<(), Error> {
        let refuse = |error: Error| error.context(&self.path).misnamed();
        if matches!(self.path.keys().as_slice(), ["kind" | "metadata"] | ["metadata", "name" | "namespace"]) {
            return Err(refuse(Error::new("a setting cannot change which object this is")));
        }
        let check = |version| check_fields(document.kind(), version, &mut self.path.keys(), &self.value);
        if let Err(message) = check(document.api_version()) {
            if !is_older_hpa(document) || check(HPA_VERSION).is_err() {
                return Err(refuse(Error::new(message)));
            }
            *document.edit() = hpa_as_v2(document.tree()).map_err(|error| error.at(document.location("")))?;
        }
        self.path.set(document.edit(), self.value.clone()).map_err(refuse)
    }
}

fn check_fields<'a>(kind: &str, version: &str, keys: &mut Vec<&'a str>, value: &'a Value) -> Result<(), String> {
    objects::check_field(kind, version, keys)?;
    for item in value.as_array().into_iter().flatten() {
        check_fields(kind, version, keys, item)?;
    }
    for (key, field) in value.as_object().into_iter().flatten() {
        keys.push(key);
        check_fields(kind, version, keys, field)?;
        keys.pop();
    }
    Ok(())
}
