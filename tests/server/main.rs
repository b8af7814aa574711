//! The real binary, seen from outside. A test named `f7_...` guards against a failure that users of other caches met.

mod answers;
mod caching;
mod connections;
mod flags;
mod loops;
mod memory;
mod metrics;
mod observing;
mod packets;
mod poisoning;
mod pressure;
mod reloads;
mod signals;
mod support;
mod upstreams;
