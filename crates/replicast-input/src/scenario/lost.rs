//! Workloads that lose their autoscaler when `-f` replaces the manifests. `"*"` still covers them: with no load they
//! would pass every check.

use replicast_model::HpaFlags;

use super::at::At;
use super::autoscalers::Scaler;
use super::catalog::{Catalog, read_list};
use super::format::{Either, ScenarioFile};
use super::notes::Notes;
use super::recipe::Inputs;
use super::roster::{EVERY, Roster};
use crate::objects::Role;
use crate::{Error, is_stdin};

/// Gives each of them the entry of `"*"`, and its former spec for the unit of `relative` signals.
pub(super) fn cover<'a>(
    roster: &mut Roster<'a>,
    file: &'a ScenarioFile,
    root: &At,
    inputs: &Inputs,
    (catalog, flags): (&Catalog, &HpaFlags),
    notes: &mut Notes,
) {
    let Some(entry) = file.workloads.get(EVERY).filter(|_| !inputs.options.manifests.is_empty()) else { return };
    let piped = file.manifests.0.iter().any(|item| matches!(item, Either::Short(path) if is_stdin(path.as_ref())));
    if piped || roster.members.iter().all(|member| member.entry.is_some()) {
        return;
    }
    // The replaced files need not be there, nor be sound.
    let unheard = &mut Notes::default();
    let replaced = read_list(&file.manifests, root.key("manifests"), inputs, unheard).unwrap_or_default();
    for document in replaced.iter().filter(|document| Role::of(document.tree()).scales()) {
        let Ok(Some(scaler)) = Scaler::read(document, flags, catalog, roster, unheard) else { continue };
        let (member, workload) = (&mut roster.members[scaler.target.index()], &roster.workloads[scaler.target.index()]);
        let is_same =
            document.namespace().is_none_or(|home| workload.namespace.as_deref().unwrap_or("default") == home);
        if is_same && member.entry.is_none() {
            (member.entry, member.former_hpa) = (Some((EVERY, entry)), Some(scaler.supplied_spec()));
            let message =
                format!("`{}` has no autoscaler in the manifests of -f; it still gets its load", workload.name);
            notes.warn(Error::new(message).at(root.key("workloads").key(EVERY).location()));
        }
    }
}
