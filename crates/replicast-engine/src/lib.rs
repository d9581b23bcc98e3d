//! The discrete-event engine that replays a plan through the Kubernetes autoscalers.
