//! The Kubernetes HorizontalPodAutoscaler controller as a pure state machine.
