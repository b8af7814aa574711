//! Checks an upstream from its first failure until it answers again.

use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use doorstep_wire::{Flag, Query, Question, Rtype};

use crate::driver::Driver;
use crate::metrics;

/// Keeps `health_check 0s` from spinning against a closed port.
const LEAST_INTERVAL: Duration = Duration::from_millis(10);

pub async fn check_until_healthy(driver: Rc<Driver>, index: usize) {
    let (check, upstream) = (&driver.shared.settings.health_check, &driver.shared.upstreams[index]);
    let mut query = Query::new(Question::new(check.name.clone(), Rtype::NS));
    query.flags.set(Flag::RecursionDesired, check.recursive);
    let mut was_down = false;
    // Any reply will do, whatever its rcode. Replies also reset the count of failures.
    while let Err(failure) = driver.probe(index, &query).wait().await {
        upstream.fails.fetch_add(1, Relaxed);
        metrics::CHECK_FAILURES.with(&["forward", &upstream.label]).inc();
        if upstream.is_down() && !std::mem::replace(&mut was_down, true) {
            log::warn!("plugin/forward: upstream {} is down: {failure}", upstream.label);
        }
        tokio::time::sleep(check.interval.max(LEAST_INTERVAL)).await;
    }
    if was_down {
        log::info!("plugin/forward: upstream {} answers again", upstream.label);
    }
    upstream.being_checked.store(false, Relaxed);
}
