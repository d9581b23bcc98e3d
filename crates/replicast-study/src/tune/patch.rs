//! Settings as patches to the user's manifests.

use replicast_input::{Document, Error, FieldPath, Scenario, Setting};
use replicast_model::Release;
use serde_json::{Map, Value, json};

/// The first release that serves `autoscaling/v2`.
const V2_SINCE: Release = Release(23);
/// The lists that a strategic merge patch joins by `name`. It replaces any other, and a custom resource's lists.
const BY_NAME: [&str; 3] = ["containers", "initContainers", "env"];
/// Parts of a key that suggest a credential.
const SECRET_WORDS: [&str; 9] =
    ["password", "passwd", "token", "secret", "apikey", "accesskey", "connection", "credential", "header"];

/// Some settings as patches.
#[derive(Clone, Debug, Default)]
pub struct Patches {
    /// One for each object that changes.
    pub objects: Vec<Patch>,
    /// The settings that no patch can make, such as a controller's flags.
    pub by_hand: Vec<Setting>,
}

/// A strategic merge patch to one object.
#[derive(Clone, Debug)]
pub struct Patch {
    /// The object, as paths name it.
    pub address: String,
    /// The patch, with the `apiVersion`, `kind` and name by which kustomize finds its object.
    pub tree: Value,
    /// The object's API version today, if the patch moves it to a newer one.
    pub moved_from: Option<String>,
    /// Whether kubectl must be told `--type merge`, as for a custom resource.
    pub is_plain_merge: bool,
}

impl Patches {
    /// What turns a scenario's objects, as their files have them, into those that it has with the settings. So what
    /// `--set` or a variant changed is in it too.
    pub fn new(today: &Scenario, settings: &[Setting]) -> Result<Self, Error> {
        let mut patches = Self::default();
        if settings.is_empty() {
            return Ok(patches);
        }
        // Manifests that cannot be read without their edits cannot have been applied either.
        let (today, edits) = &today.without_edits().unwrap_or_else(|_| (today.clone(), Vec::new()));
        let (mut patched, mut addresses) = (Vec::new(), Vec::new());
        for setting in edits.iter().chain(settings) {
            let path: FieldPath = setting.path.parse()?;
            let object = path.object().map(|object| today.object(object)).transpose()?;
            // These bear on no total, and must reach no output.
            if object.is_some_and(|object| object.kind() == "Secret") || path.pointer().contains("/env") {
                continue;
            }
            // A patch to a custom resource's containers would have to repeat them all, with their environment.
            match object.filter(|object| !is_custom(object) || !path.pointer().contains("ontainers/")) {
                Some(object) => {
                    addresses.push(today.address(object));
                    patched.push(setting.clone());
                }
                None => patches.by_hand.push(setting.clone()),
            }
        }
        let after = today.with(&patched)?;
        let mut seen = std::collections::BTreeSet::new();
        for address in addresses.into_iter().filter(|address| seen.insert(address.clone())) {
            let (before, after) = (today.object(&address)?, after.object(&address)?);
            patches.objects.push(Patch::between(address, before, after, today.plan().release()));
        }
        Ok(patches)
    }
}

impl Patch {
    fn between(address: String, before: &Document, after: &Document, release: Release) -> Self {
        let (old, new) = (before.tree(), after.tree());
        let moved = old["apiVersion"] != new["apiVersion"];
        let version =
            if moved && release < V2_SINCE { json!("autoscaling/v2beta2") } else { new["apiVersion"].clone() };
        let names = ["name", "namespace"].into_iter().filter_map(|key| Some((key, old["metadata"].get(key)?.clone())));
        let mut tree = json!({"apiVersion": version, "kind": old["kind"], "metadata": names.collect::<Value>()});
        let changes = difference(old, new, !is_custom(before)).unwrap_or_default();
        for (key, change) in changes.as_object().into_iter().flatten() {
            match (key.as_str(), change) {
                ("apiVersion" | "status", _) => {}
                ("metadata", Value::Object(fields)) => {
                    fields.iter().for_each(|(field, change)| tree["metadata"][field] = change.clone());
                }
                _ => tree[key] = change.clone(),
            }
        }
        // A dump's status has the old version's shape.
        if moved && old.get("status").is_some() {
            tree["status"] = Value::Null;
        }
        let moved_from = old["apiVersion"].as_str().filter(|_| moved).map(str::to_owned);
        Self { address, tree, is_plain_merge: is_custom(before), moved_from }
    }
}

fn is_custom(object: &Document) -> bool {
    let group =
        object.tree()["apiVersion"].as_str().and_then(|version| version.split_once('/')).map(|(group, _)| group);
    group.is_some_and(|group| group.contains('.') && !group.ends_with(".k8s.io"))
}

/// The least patch that turns one tree into the other; `None` if they are the same.
fn difference(old: &Value, new: &Value, strategic: bool) -> Option<Value> {
    let (Value::Object(old), Value::Object(new)) = (old, new) else { return (old != new).then(|| new.clone()) };
    let mut patch = Map::new();
    for (key, value) in new {
        let change = match (old.get(key), value) {
            (Some(Value::Array(old)), Value::Array(new)) if strategic && BY_NAME.contains(&key.as_str()) => {
                by_name(old, new)
            }
            (old, new) => difference(old.unwrap_or(&Value::Null), new, strategic),
        };
        patch.extend(change.map(|change| (key.clone(), change)));
    }
    for (key, value) in old.iter().filter(|(key, _)| !new.contains_key(*key)) {
        // A map may hold more than was read of it, so it loses only the keys that are known.
        patch.insert(
            key.clone(),
            difference(value, &json!({}), strategic).filter(|_| key == "annotations").unwrap_or_default(),
        );
    }
    (!patch.is_empty()).then(|| patch.into())
}

fn by_name(old: &[Value], new: &[Value]) -> Option<Value> {
    let item = |new: &Value| {
        let old = old.iter().find(|old| old["name"] == new["name"]).unwrap_or(&Value::Null);
        let Value::Object(changes) = difference(old, new, true)? else { return None };
        Some([("name".to_owned(), new["name"].clone())].into_iter().chain(changes).collect::<Value>())
    };
    Some(new.iter().filter_map(item).collect::<Vec<_>>()).filter(|items| !items.is_empty()).map(Value::from)
}

/// Whether a ScaledObject's triggers seem to hold a credential in plain text.
pub(super) fn holds_credentials(triggers: &Value) -> bool {
    let mut fields =
        triggers.as_array().into_iter().flatten().filter_map(|each| each["metadata"].as_object()).flatten();
    fields.any(|(key, value)| {
        let (key, text) = (key.to_lowercase(), value.as_str().unwrap_or_default().to_lowercase());
        let named = !key.ends_with("fromenv") && SECRET_WORDS.iter().any(|word| key.contains(word));
        let in_url = text.contains("://") && (text.contains('@') || text.contains('?'));
        named || in_url || SECRET_WORDS.iter().any(|word| text.contains(&format!("{word}=")))
    })
}
