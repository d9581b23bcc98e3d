//! Whether the engine takes its short cuts.

/// How much work a run does. The result is the same, and property tests hold it to that.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pace {
    /// Run every controller at every tick, with nothing remembered from the last, even while nothing can change.
    pub every_tick: bool,
    /// Show each pod to the HPA by itself, not in a group of equal ones.
    pub single_pods: bool,
}
