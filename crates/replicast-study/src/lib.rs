//! Questions asked over replicast runs: expectations, findings, sweeps, tuning and backtests.

mod baseline;
mod expect;
pub mod findings;
mod measure;
mod trials;

pub use baseline::Baseline;
pub use expect::{Bound, Comparison, Evidence, Expectation, Subject, Verdict, When};
pub use findings::{Code, Finding, Findings, Severity, setup_findings};
pub use measure::{GroupTotal, Measure, Unit, WorkloadTotal};
pub use trials::{Range, Ranges, Trial};

mod curve;
mod overview;
mod recording;
mod series;

pub use curve::{Curve, Piece};
pub use overview::{Overview, WorkloadOverview};
pub use recording::{RecordedSync, Recording, WorkloadRecord};
pub use series::{GroupSeries, Series, WorkloadSeries};
