//! Questions asked over replicast runs: expectations, findings, sweeps, tuning and backtests.

mod baseline;
mod breach;
mod case;
mod compare;
mod expect;
pub mod findings;
mod headroom;
mod judge;
mod measure;
mod moment;
mod suite;
pub mod sweep;
mod trials;
pub mod tune;

pub use baseline::{Baseline, Change};
pub use breach::{Breach, RecordedSync};
pub use case::{Case, Check, Failure, Reference};
pub use compare::{Alternative, Difference, SideBySide};
pub use expect::{Bound, Comparison, Evidence, Expectation, Subject, Verdict, When, moment};
pub use findings::{Code, Finding, Findings, Severity};
pub use headroom::{Growth, Headroom};
pub use judge::{Judged, judge};
pub use measure::{GroupTotal, Measure, Unit, WorkloadTotal};
pub use moment::{Moment, Troubles, Unsynced, WorkloadMoment};
pub use suite::{Suite, SuiteOptions, Tested, distinct_warnings};
pub use trials::{Range, Ranges, Trial};

mod curve;
mod overview;
mod recording;
mod run;
mod series;

pub use curve::{Curve, Piece};
pub use overview::{Overview, WorkloadOverview};
pub use recording::{Recording, WorkloadRecord};
pub use run::Run;
pub use series::{GroupSeries, Series, WorkloadSeries};
pub mod backtest;
