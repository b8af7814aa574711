//! Asks other DNS servers: shared exchanges, resends, connection pools, health and loops.
//!
//! `engine` decides everything and touches no socket or clock. `driver` gives it both, once for each thread.

mod driver;
mod engine;
mod forwarder;
mod health;
mod loops;
mod metrics;
mod settings;
mod ticket;
mod upstream;

pub use forwarder::Forwarder;
pub use settings::{HealthCheck, MAX_UPSTREAMS, Policy, Settings, Target, Tls};
pub use ticket::{Failure, Reply};
pub use upstream::Upstream;
