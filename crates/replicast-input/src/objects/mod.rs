//! Kubernetes objects, from trees to the model's types. Everything here is a pure function of its arguments.

mod admission;
mod autoscaler;
mod controller_manager;
mod digest;
mod field;
mod flags;
mod kinds;
mod limit_range;
mod machines;
mod metrics_server;
mod nodes;
mod placement;
mod policy;
mod resources;
mod scheduling;
mod schema;
mod selector;
mod services;
mod template;
mod workload;

pub(crate) use admission::Admission;
pub(crate) use autoscaler::{NodeBounds, apply_autoscaler_args, apply_autoscaler_flags, is_autoscaler};
pub(crate) use controller_manager::{hpa_flags, release};
pub(crate) use field::Field;
pub(crate) use flags::go_bool;
pub(crate) use kinds::{Role, kind_named, meta, unmodelled};
pub(crate) use machines::{MachineGroup, machine_group};
pub(crate) use metrics_server::metric_resolution;
pub use nodes::ObservedGroup;
pub(crate) use nodes::{Node, node, node_groups};
pub(crate) use policy::{budget, quota};
pub(crate) use resources::{PodResources, pod_resources};
pub(crate) use scheduling::{priorities, scheduler_scoring};
pub(crate) use schema::check_field;
pub(crate) use services::{api_service, service};
pub(crate) use workload::{WorkloadObject, daemon_set, workload, workload_ref};
