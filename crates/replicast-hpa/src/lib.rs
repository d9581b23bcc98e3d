//! The Kubernetes HorizontalPodAutoscaler controller as a pure state machine.
//!
//! An [`Observation`] goes into [`Controller::sync`], and a [`Decision`] with its reasons comes out. The rules are
//! those of `pkg/controller/podautoscaler` in the release that the flags name.

mod calculator;
mod controller;
mod decision;
mod observation;
mod outlook;
mod rate_limit;
mod stabilization;
mod tolerance;

pub use controller::Controller;
pub use decision::*;
pub use observation::*;
pub use outlook::*;
pub use tolerance::Tolerance;
