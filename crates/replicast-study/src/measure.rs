//! The totals of a run by name, such as `cost`, `checkout.unserved` or `events.FailedScheduling`.

use replicast_engine::{GroupTotals, Totals, WorkloadTotals};
use replicast_input::{Error, suggest, workload_named};
use replicast_model::{Action, GroupId, Plan, Reason, WorkloadId};

/// The name that stands for every workload with an autoscaler or a load, or for every node group.
const EVERY: &str = "*";

/// What a number counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Unit {
    /// Pods, nodes or events.
    Count,
    /// Work, in the load's own unit.
    Number,
    /// A fraction, shown in percent.
    Share,
    /// A length of time.
    Seconds,
    /// Pod or node hours.
    Hours,
    /// In the currency of the prices.
    Money,
}

macro_rules! totals {
    ($(#[$doc:meta])* $type:ident of $totals:ident: $source:ty {
        $($variant:ident $name:literal $unit:ident grows: $grows:literal => $value:expr,)*
    }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum $type {
            $(#[doc = concat!("`", $name, "`.")] $variant),*
        }

        impl $type {
            /// All of them.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The name in expectations and in JSON.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),* }
            }

            /// What it counts.
            pub fn unit(self) -> Unit {
                match self { $(Self::$variant => Unit::$unit),* }
            }

            /// Its value.
            #[inline]
            pub fn read(self, $totals: &$source) -> f64 {
                match self { $(Self::$variant => $value),* }
            }

            fn only_grows(self) -> bool {
                match self { $(Self::$variant => $grows),* }
            }

            fn named(name: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|total| total.name() == name)
            }
        }
    };
}

totals! {
    /// A total that each workload has.
    WorkloadTotal of totals: WorkloadTotals {
        PeakReplicas "peakReplicas" Count grows: true => totals.peak_replicas.into(),
        MeanReplicas "meanReplicas" Count grows: false => totals.mean_replicas,
        TimeAtMax "timeAtMax" Seconds grows: true => totals.time_at_max.secs_f64(),
        PodHours "podHours" Hours grows: true => totals.pod_hours,
        PodStarts "podStarts" Count grows: true => totals.pod_starts.into(),
        ScaleUps "scaleUps" Count grows: true => totals.scale_ups.into(),
        ScaleDowns "scaleDowns" Count grows: true => totals.scale_downs.into(),
        Reversals "reversals" Count grows: true => totals.reversals.into(),
        Unserved "unserved" Share grows: false => totals.unserved,
        OverRequest "overRequest" Share grows: false => totals.over_request,
        OverloadedTime "overloadedTime" Seconds grows: true => totals.overloaded_time.secs_f64(),
        LongestOverload "longestOverload" Seconds grows: true => totals.longest_overload.secs_f64(),
        MaxPendingTime "maxPendingTime" Seconds grows: true => totals.max_pending_time.secs_f64(),
        MeanPendingTime "meanPendingTime" Seconds grows: false => totals.mean_pending_time.secs_f64(),
        Evictions "evictions" Count grows: true => totals.evictions.into(),
        Restarts "restarts" Count grows: true => totals.restarts.into(),
        MaxWait "maxWait" Seconds grows: true => totals.max_wait.secs_f64(),
        MeanWait "meanWait" Seconds grows: false => totals.mean_wait.secs_f64(),
        CompletedJobs "completedJobs" Count grows: true => totals.completed_jobs as f64,
        InterruptedJobs "interruptedJobs" Count grows: true => totals.interrupted_jobs as f64,
    }
}

totals! {
    /// A total that each node group has.
    GroupTotal of totals: GroupTotals {
        PeakNodes "peakNodes" Count grows: true => totals.peak_nodes.into(),
        NodeHours "nodeHours" Hours grows: true => totals.node_hours,
        Cost "cost" Money grows: true => totals.cost,
    }
}

/// One total of one plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    /// `cost`.
    Cost,
    /// `WORKLOAD.x`.
    Workload(WorkloadId, WorkloadTotal),
    /// `GROUP.x`.
    Group(GroupId, GroupTotal),
    /// `events.REASON`.
    Events(Reason),
}

impl Measure {
    /// The total with this name, or one for each workload or group that `*` stands for. Never none.
    pub fn resolve(name: &str, plan: &Plan) -> Result<Vec<Self>, Error> {
        Self::find(name, plan)?.ok_or_else(|| unknown(name, plan, &[], &[]))
    }

    /// `None` if no total goes by the last part of the name.
    pub(crate) fn find(name: &str, plan: &Plan) -> Result<Option<Vec<Self>>, Error> {
        let Some((owner, field)) = split(name) else { return Ok((name.trim() == "cost").then(|| vec![Self::Cost])) };
        Ok(if let Some(total) = WorkloadTotal::named(field) {
            Some(workloads(owner, field, plan)?.into_iter().map(|id| Self::Workload(id, total)).collect())
        } else if let Some(total) = GroupTotal::named(field) {
            Some(groups(owner, field, plan)?.into_iter().map(|id| Self::Group(id, total)).collect())
        } else {
            let reason = Reason::ALL.iter().find(|reason| owner == "events" && reason.name() == field);
            reason.map(|&reason| vec![Self::Events(reason)])
        })
    }

    /// Every total of a plan: the cost, then the workloads', the node groups' and the events.
    pub fn all(plan: &Plan) -> Vec<Self> {
        let of_workload = |(id, _)| WorkloadTotal::ALL.iter().map(move |&total| Self::Workload(id, total));
        let of_group = |(id, _)| GroupTotal::ALL.iter().map(move |&total| Self::Group(id, total));
        std::iter::once(Self::Cost)
            .chain(plan.each_workload().flat_map(of_workload))
            .chain(group_names(plan).flat_map(of_group))
            .chain(Reason::ALL.iter().copied().map(Self::Events))
            .collect()
    }

    /// Its name in the plan that it was resolved against.
    pub fn name(self, plan: &Plan) -> String {
        match self {
            Self::Cost => "cost".to_owned(),
            Self::Workload(id, total) => format!("{}.{}", plan.workloads[id.index()].name, total.name()),
            Self::Group(id, total) => format!("{}.{}", plan.cluster.node_groups[id.index()].name, total.name()),
            Self::Events(reason) => format!("events.{}", reason.name()),
        }
    }

    /// What it counts.
    pub fn unit(self) -> Unit {
        match self {
            Self::Cost => Unit::Money,
            Self::Workload(_, total) => total.unit(),
            Self::Group(_, total) => total.unit(),
            Self::Events(_) => Unit::Count,
        }
    }

    /// What the total with this name counts, in a plan that is no longer at hand.
    pub(crate) fn unit_of(name: &str) -> Unit {
        let field = split(name).map_or(name, |(_, field)| field);
        let of_group = || GroupTotal::named(field).map_or(Unit::Count, GroupTotal::unit);
        WorkloadTotal::named(field).map_or_else(of_group, WorkloadTotal::unit)
    }

    /// Its value in a run of the plan that it was resolved against, or of one with the same workloads and groups.
    #[inline]
    pub fn read(self, totals: &Totals) -> f64 {
        match self {
            Self::Cost => totals.cost,
            Self::Workload(id, total) => totals.workloads.get(id.index()).map_or(0.0, |totals| total.read(totals)),
            Self::Group(id, total) => totals.node_groups.get(id.index()).map_or(0.0, |totals| total.read(totals)),
            Self::Events(reason) => totals.events.get(reason) as f64,
        }
    }

    /// Whether it never falls while a run goes on. Means and shares can.
    pub fn only_grows(self) -> bool {
        match self {
            Self::Cost | Self::Events(_) => true,
            Self::Workload(_, total) => total.only_grows(),
            Self::Group(_, total) => total.only_grows(),
        }
    }
}

/// The owner and the field of a name. An owner may have dots in it, and quotes around it.
pub(crate) fn split(name: &str) -> Option<(&str, &str)> {
    name.trim().rsplit_once('.').map(|(owner, field)| (owner.trim_matches(['"', '\'']), field))
}

fn group_names(plan: &Plan) -> impl Iterator<Item = (GroupId, &str)> {
    (0..).map(GroupId).zip(plan.cluster.node_groups.iter().map(|group| group.name.as_str()))
}

fn workload_names(plan: &Plan) -> impl Iterator<Item = (WorkloadId, &str)> {
    plan.each_workload().map(|(id, workload)| (id, &*workload.name))
}

/// The workloads that `owner` stands for.
pub(crate) fn workloads(owner: &str, field: &str, plan: &Plan) -> Result<Vec<WorkloadId>, Error> {
    if owner != EVERY {
        return workload_named(owner, &plan.workloads).map(|id| vec![id]).map_err(|error| {
            match group_names(plan).any(|(_, name)| name == owner) {
                true => Error::new(format!("`{owner}` is a node group, and only a workload has `{field}`")),
                false => error,
            }
        });
    }
    let applied = |id| plan.events.iter().any(|event| matches!(event.action, Action::SetAutoscaler(of, _) if of == id));
    let active = plan
        .each_workload()
        .filter(|(id, workload)| workload.autoscaler.is_some() || workload.model.load.is_some() || applied(*id));
    Some(active.map(|(id, _)| id).collect::<Vec<_>>())
        .filter(|ids| !ids.is_empty())
        .ok_or_else(|| Error::new("`*` stands for no workload: none has an autoscaler or a load"))
}

/// The node groups that `owner` stands for.
pub(crate) fn groups(owner: &str, field: &str, plan: &Plan) -> Result<Vec<GroupId>, Error> {
    let found = group_names(plan).filter(|&(_, name)| owner == EVERY || name == owner);
    match found.map(|(id, _)| id).collect::<Vec<_>>() {
        ids if !ids.is_empty() => Ok(ids),
        _ if workload_names(plan).any(|(_, name)| name == owner) => {
            Err(Error::new(format!("`{owner}` is a workload, and only a node group has `{field}`")))
        }
        _ => Err(Error::new(format!("there is no node group `{owner}`"))
            .help(suggest(owner, group_names(plan).map(|(_, name)| name)))),
    }
}

/// The error for a name whose last part means nothing. The series that would do are suggested too.
pub(crate) fn unknown(name: &str, plan: &Plan, workload_series: &[&str], group_series: &[&str]) -> Error {
    let of_workloads = || workload_series.iter().copied().chain(WorkloadTotal::ALL.iter().map(|total| total.name()));
    let of_groups = || group_series.iter().copied().chain(GroupTotal::ALL.iter().map(|total| total.name()));
    let help = match split(name) {
        Some(("events", field)) => suggest(field, Reason::ALL.iter().map(|reason| reason.name())),
        Some((owner, field)) if group_names(plan).any(|(_, name)| name == owner) => suggest(field, of_groups()),
        Some((_, field)) => suggest(field, of_workloads().chain(of_groups())),
        None => {
            let field = of_workloads().find(|field| *field == name.trim()).unwrap_or("unserved");
            let owner = workload_names(plan).next().map_or("WORKLOAD", |(_, name)| name);
            format!("write `cost`, or say whose total it is, as in `{owner}.{field}`")
        }
    };
    Error::new(format!("nothing is called `{}`", name.trim())).help(help)
}
