use std::sync::OnceLock;

use doorstep_server::metrics::{Counter, Family};
use doorstep_server::{Route, Zones};

use super::Action;

const BY_ZONE: &[&str] = &["server", "zone", "view"];

static ALLOWED: Family<Counter> =
    Family::counter("coredns_acl_allowed_requests_total", "Queries that were let through.", &["server", "view"]);
/// In the order of [`Action`].
static STOPPED: [Family<Counter>; 3] = [
    Family::counter("coredns_acl_blocked_requests_total", "Queries that were refused.", BY_ZONE),
    Family::counter("coredns_acl_filtered_requests_total", "Queries that got an empty answer.", BY_ZONE),
    Family::counter("coredns_acl_dropped_requests_total", "Queries that got no reply.", BY_ZONE),
];

/// One route's series. Each appears with its first query.
pub struct Counters {
    allowed: OnceLock<Counter>,
    stopped: Vec<[OnceLock<Counter>; 3]>,
}

impl Counters {
    pub fn new(zones: &Zones) -> Counters {
        Counters { allowed: OnceLock::new(), stopped: vec![Default::default(); zones.as_slice().len()] }
    }

    pub(super) fn count(&self, action: Action, route: &Route, zones: &Zones, zone: usize) {
        let counter = match action {
            Action::Allow => self.allowed.get_or_init(|| ALLOWED.with(&[&route.server, route.view()])),
            _ => self.stopped[zone][action as usize].get_or_init(|| {
                STOPPED[action as usize].with(&[&route.server, &zones.as_slice()[zone].to_string(), route.view()])
            }),
        };
        counter.inc();
    }
}
