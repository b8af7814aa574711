use std::time::Duration;

/// Receives the figures of a cluster's watchers. `host` is the API server's host and port.
pub trait Monitor: Send + Sync {
    /// A request got its status line after `took`, or failed without one.
    fn request(&self, host: &str, status: Option<u16>, took: Duration);

    /// A request waited this long for the rate limit.
    fn throttled(&self, host: &str, waited: Duration);

    /// An EndpointSlice reached the index this long after the change that caused it.
    fn programmed(&self, headless: bool, delay: Duration);
}
