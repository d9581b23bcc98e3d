//! The names that a workload answers to, in a scenario and on the command line.

use replicast_model::{Workload, WorkloadId};

use crate::objects::kind_named;
use crate::{Error, suggest};

/// The workload with a `NAME`, `NAMESPACE/NAME`, `KIND/NAME` or `KIND/NAMESPACE/NAME`.
pub fn workload_named(name: &str, workloads: &[Workload]) -> Result<WorkloadId, Error> {
    let each = || (0..).map(WorkloadId).zip(workloads);
    if let Some((id, _)) = each().find(|(_, workload)| *workload.name == *name) {
        return Ok(id);
    }
    let parts: Vec<_> = name.split('/').collect();
    let mut meant = each().filter(|(_, workload)| answers_to(workload, &parts));
    let error = match (meant.next(), meant.next()) {
        (Some((id, _)), None) => return Ok(id),
        (Some((_, one)), Some((_, other))) => Error::new(format!("several workloads are named `{name}`"))
            .help(format!("write `{}` or `{}`", one.name, other.name)),
        (None, _) => Error::new(format!("there is no workload `{name}`")).help(match workloads {
            [] => "list its manifest under `manifests`, or give it with -f".to_owned(),
            _ => suggest(name, workloads.iter().map(|workload| &workload.name)),
        }),
    };
    Err(error.misnamed())
}

fn answers_to(workload: &Workload, parts: &[&str]) -> bool {
    let Some((name, qualifiers)) = parts.split_last() else { return false };
    let (is_kind, namespace) = (|word| kind_named(word) == Some(workload.kind.name()), workload.namespace.as_deref());
    workload.name.rsplit('/').next() == Some(name)
        && match *qualifiers {
            [] => true,
            [either] => namespace.unwrap_or("default") == either || is_kind(either),
            // An object that states no namespace takes that of `kubectl -n`.
            [kind, home] => is_kind(kind) && namespace.is_none_or(|namespace| namespace == home),
            _ => false,
        }
}
