//! `patch.yaml`, and how to apply it.

use replicast_input::{Error, to_yaml};
use replicast_study::tune::{Patch, Patches};
use serde_json::{Value, json};

use crate::human::count;
use crate::settings::shell_word;
use crate::{Doc, Text};

/// The first line of every patch file, by which an old one is known for ours.
pub const PATCH_MARK: &str = "# Written by replicast tune.\n";
/// More objects than this are not shown, only written.
const SHOWN: usize = 3;

/// The name and text of `patch.yaml` and, since kubectl takes one patch at a time, of a file for each of several.
pub fn patch_files(patches: &Patches) -> Result<Vec<(String, String)>, Error> {
    let file = |name: String, patches: &[Patch]| {
        let comments: String = instructions(&name, patches).iter().map(|line| format!("# {line}\n")).collect();
        Ok((name, format!("{PATCH_MARK}{comments}{}", documents(patches)?)))
    };
    let own = |patch| file(format!("patches/{}.yaml", file_stem(patch)), std::slice::from_ref(patch));
    match patches.objects.as_slice() {
        [] => Ok(Vec::new()),
        one @ [_] => Ok(vec![file("patch.yaml".to_owned(), one)?]),
        several => [file("patch.yaml".to_owned(), several)].into_iter().chain(several.iter().map(own)).collect(),
    }
}

/// The patch, and what is particular about applying it.
pub(super) fn doc(patches: &Patches) -> Doc {
    let mut doc = Doc::new();
    match documents(&patches.objects) {
        Ok(text) if patches.objects.len() <= SHOWN => doc.code("yaml", text),
        _ => doc.paragraph(format!("It changes {}.", count(patches.objects.len(), "object"))),
    };
    if let Some((patch, old)) = patches.objects.iter().find_map(|patch| Some((patch, patch.moved_from.as_ref()?))) {
        doc.paragraph(Text::prose(format!(
            "It moves `{}` up from {old}, which lacks some of these fields.",
            patch.address
        )));
    }
    doc.paragraph(Text::prose("With `--out` it is `patch.yaml`, whose first lines say how to apply it."));
    doc
}

fn documents(patches: &[Patch]) -> Result<String, Error> {
    Ok(patches.iter().map(|patch| to_yaml(&patch.tree)).collect::<Result<Vec<_>, _>>()?.join("---\n"))
}

/// No Kubernetes name has an underscore, so no two objects share one.
fn file_stem(patch: &Patch) -> String {
    patch.address.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-' && c != '.', "_")
}

fn instructions(file: &str, patches: &[Patch]) -> Vec<String> {
    let mut lines = match patches {
        [patch] => {
            let word = |field: &Value| {
                field.as_str().map(|text| shell_word(&text.replace(|c: char| !c.is_ascii_graphic(), "?")))
            };
            let (metadata, merge) = (&patch.tree["metadata"], if patch.is_plain_merge { " --type merge" } else { "" });
            let [kind, name] = [&patch.tree["kind"], &metadata["name"]].map(|field| word(field).unwrap_or_default());
            let namespace = word(&metadata["namespace"]).map(|name| format!(" --namespace {name}")).unwrap_or_default();
            vec![
                format!(
                    "In a cluster: kubectl patch {} {name}{namespace}{merge} --patch-file {file}",
                    kind.to_lowercase()
                ),
                format!("In a file: kubectl patch --local -f FILE{merge} --patch-file {file} -o yaml"),
                format!("  FILE must hold only this {kind}: kubectl would turn every other object in it into one."),
            ]
        }
        _ => vec!["kubectl takes one patch at a time: see the files under patches/.".to_owned()],
    };
    lines.extend(["kustomize:".to_owned(), "  patches:".to_owned()]);
    // A strategic merge patch finds its object by API version, and cannot change it.
    for patch in patches.iter().filter(|patch| patch.moved_from.is_some()) {
        let mut target = patch.tree["metadata"].as_object().cloned().unwrap_or_default();
        target.retain(|key, _| key == "name" || key == "namespace");
        target.insert("kind".to_owned(), patch.tree["kind"].clone());
        let operation = json!([{"op": "replace", "path": "/apiVersion", "value": patch.tree["apiVersion"]}]);
        lines.extend([format!("  - target: {}", json!(target)), format!("    patch: '{operation}'")]);
    }
    lines.push(format!("  - path: {file}"));
    lines
}
