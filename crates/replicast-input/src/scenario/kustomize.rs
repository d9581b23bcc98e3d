//! A kustomization that changes objects has to be built first: its files alone are not what the cluster gets.

use std::path::Path;

use serde_json::Value;

use super::at::At;
use crate::{Document, Error};

/// The fields that add objects, or can change what bears on scaling.
const CHANGES: [&str; 9] = [
    "patches",
    "patchesStrategicMerge",
    "patchesJson6902",
    "replicas",
    "replacements",
    "components",
    "transformers",
    "generators",
    "helmCharts",
];

/// Fails if `document`, read from a `file` that `given` stands for, is such a kustomization.
pub(super) fn refuse_unbuilt(document: &Document, file: &Path, given: &Path) -> Result<(), Error> {
    let is_named = file.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case("kustomization"));
    let version = document.api_version();
    if !(version.starts_with("kustomize.config.k8s.io/") || (is_named && version.is_empty())) {
        return Ok(());
    }
    let folder = file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let items = |key: &str| document.tree()[key].as_array().map_or(&[][..], Vec::as_slice);
    let is_unread = |item: &Value| {
        item.as_str()
            .is_some_and(|path| path.contains("://") || (path.starts_with("..") && [folder, file].contains(&given)))
    };
    let changes = CHANGES.into_iter().find(|key| !items(key).is_empty());
    match changes.or_else(|| ["resources", "bases"].into_iter().find(|key| items(key).iter().any(is_unread))) {
        None => Ok(()),
        Some(key) => Err(At::root(document)
            .key(key)
            .error(format!("this kustomization has `{key}`, so the files beside it are not what the cluster gets"))
            .help(format!("build it first: kustomize build {} | replicast ... -f -", folder.display()))),
    }
}
