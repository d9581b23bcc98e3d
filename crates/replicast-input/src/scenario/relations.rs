//! What an object means only beside the others: the namespace that it leaves unsaid, and a template that it lends.

use std::collections::BTreeSet;

use super::at::At;
use super::catalog::{Catalog, Object, namespace_of};
use super::notes::Notes;
use crate::objects::{self, Role};

/// Whether it acts on the pods of its own namespace.
fn governs_pods(object: &Object) -> bool {
    matches!(object.role, Role::Budget | Role::Quota | Role::Service) || object.document.kind() == "LimitRange"
}

impl Catalog {
    /// Charts state the namespace on some objects and leave it to `-n` on others. A budget, quota, LimitRange or Service
    /// that states none joins the workloads, if they are all in one. The other way round is a guess, so it is a warning.
    pub(super) fn settle_namespaces(&mut self, notes: &mut Notes) {
        let workloads = self.with_role(|role| matches!(role, Role::Workload(_))).map(|(_, object)| &object.document);
        let stated: BTreeSet<_> = workloads.map(|document| document.namespace().map(str::to_owned)).collect();
        let mut homes = stated.iter().filter(|home| home.as_deref() != Some("kube-system"));
        let only = homes.next().filter(|_| homes.next().is_none()).cloned().flatten();
        for object in self.objects.iter_mut().filter(|object| governs_pods(object)) {
            let (document, home) = (&object.document, namespace_of(&object.document));
            if stated.iter().any(|each| each.as_deref().unwrap_or("default") == home) {
                continue;
            }
            if let (None, Some(only)) = (document.namespace(), &only) {
                object.document.edit()["metadata"]["namespace"] = only.as_str().into();
            } else if object.role != Role::Service && (document.namespace().is_none() || stated.contains(&None)) {
                let message = format!(
                    "{} `{}` covers no pod, since no workload is in `{home}`",
                    document.kind(),
                    document.name()
                );
                let help = "an object that states no namespace is in `default`; state it on both";
                notes.warn(At::root(document).key("metadata").error(message).help(help));
            }
        }
    }

    /// A Deployment that only lends its template to a Rollout runs no pods, and so is no workload of its own.
    pub(super) fn retire_lenders(&mut self, notes: &mut Notes) {
        for rollout in 0..self.objects.len() {
            let document = &self.objects[rollout].document;
            let reference = objects::workload_ref(document.tree());
            let Some(lender) = reference.and_then(|(kind, name)| self.find(kind, name, document.namespace())) else {
                continue;
            };
            let scaled_down =
                document.tree()["spec"]["workloadRef"]["scaleDown"].as_str().is_some_and(|when| when != "never");
            if let Some(version) = self.versions(lender).next() {
                let message = format!("a change to this object does not reach Rollout `{}`", document.name());
                notes.warn(At::root(version).error(message).help("use a `rollout` event"));
            } else if scaled_down || self.objects[lender].document.tree()["spec"]["replicas"] == 0 {
                self.objects[lender].role = Role::Other;
            }
        }
    }
}
