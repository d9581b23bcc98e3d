//! The most that is accepted. Each is far above real use, and is refused before any work is done.

use replicast_model::Duration;

/// The size of one file.
pub const FILE_BYTES: u64 = 1 << 30;
/// The size of one YAML or JSON file of objects.
pub const MANIFEST_BYTES: usize = 256 << 20;
/// How deeply YAML may nest.
pub const NESTING: usize = 100;
/// How many times its own size the parameters of an OpenShift Template may add to it.
pub const TEMPLATE_GROWTH: usize = 100;
/// The length of a run.
pub const DURATION: Duration = Duration::from_mins(5 * 366 * 24 * 60);
/// The pods of one workload.
pub const PODS: u32 = 1_000_000;
/// The pods that all workloads together are told to start with.
pub const INITIAL_PODS: u64 = 2_000_000;
/// The nodes of one group.
pub const NODES: u32 = 100_000;
/// How often events may happen in a run, repeats included.
pub const EVENTS: i64 = 1_000_000;
/// The values of one parameter.
pub const PARAMETER_VALUES: usize = 100_000;
/// The points of a sweep's grid.
pub const SWEEP_POINTS: u64 = 10_000_000;

static THREADS: std::sync::OnceLock<usize> = std::sync::OnceLock::new();

/// Lets the reading of a large file use at most so many threads, instead of one for each core. The first call counts.
pub fn limit_threads(threads: usize) {
    THREADS.get_or_init(|| threads.max(1));
}

pub(crate) fn threads() -> usize {
    *THREADS.get_or_init(|| std::thread::available_parallelism().map_or(1, usize::from))
}
