//! KEDA's handling of one ScaledObject, as a pure state machine.
//!
//! KEDA does two things. It polls the triggers and moves the workload to and from zero ([`Operator::poll`]), and it
//! answers the HPA that it generated, which does all other scaling ([`Operator::serve`]).
//!
//! The rules are those of kedacore/keda v2.20.2, and every function that is cited is of that release.

mod cron;
mod formula;
mod operator;
mod poll;
mod scaler;

pub use cron::{ScheduleError, check_schedule};
pub use formula::{FormulaError, check_formula};
pub use operator::{Operator, Scale};
pub use poll::{Answer, Outcome, Poll, TriggerState};
