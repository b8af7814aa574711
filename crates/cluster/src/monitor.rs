use std::time::Duration;

/// Receives the figures of a cluster's watchers. `host` is the API server's host and port.
pub trait Monitor: Send + Sync {
    /// A request got this status, or failed without one.
    fn requested(&self, host: &str, status: Option<u16>);

    /// A request for a list waited for the rate limit, and then for its reply to begin.
    fn listed(&self, host: &str, throttled: Duration, took: Duration);

    /// An EndpointSlice reached the index this long after the change that caused it.
    fn programmed(&self, headless: bool, delay: Duration);
}
