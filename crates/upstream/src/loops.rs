//! Finds upstreams that send queries back here.
//!
//! A looped query joins its own exchange, so to the engine a loop looks like silence. Only a probe with a name that
//! nobody could guess, arriving at the very forwarder that sent it, proves one.

use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use doorstep_wire::{Name, Query, Question, Rtype};
use tokio::time::sleep;

use crate::driver::Driver;
use crate::forwarder::Shared;
use crate::metrics;

/// A new forwarder starts just before its listener switches to it.
const FIRST_DELAY: Duration = Duration::from_millis(50);
/// The least time between two probes of one upstream.
const GAP: Duration = Duration::from_secs(2);
/// One is too few: the upstream may send only some queries back.
const CLEAN_PROBES_TO_RECOVER: u32 = 3;
/// While late answers keep coming and no probe returns, the gap doubles up to this.
const LONGEST_GAP: Duration = Duration::from_secs(30);

/// Probes at the start, whenever answers have been late, and all the time while the upstream is left out.
pub async fn watch(driver: Rc<Driver>, index: usize, zone: Name) {
    let upstream = &driver.shared.upstreams[index];
    let (to, weak) = (&upstream.label, Arc::downgrade(&driver.shared));
    metrics::LOOP.watch(&[to, &zone.to_string()], move || Some(weak.upgrade()?.upstreams[index].is_looping().into()));
    sleep(FIRST_DELAY).await;
    let (mut clean_probes, mut gap) = (CLEAN_PROBES_TO_RECOVER, GAP);
    loop {
        if probe_returns(&driver, index, &zone).await {
            if clean_probes >= CLEAN_PROBES_TO_RECOVER {
                log::error!(
                    "plugin/loop: upstream {to} sends queries for {zone} back to this server, so it is left out until \
                     that ends. Point `forward`, or the resolv.conf that it names, at another server"
                );
            }
            (clean_probes, gap) = (0, GAP);
        } else {
            clean_probes = clean_probes.saturating_add(1);
            if clean_probes >= CLEAN_PROBES_TO_RECOVER && upstream.looping.swap(false, Relaxed) {
                log::info!("plugin/loop: upstream {to} no longer sends queries for {zone} back, and is used again");
            }
        }
        sleep(gap).await;
        if !upstream.is_looping() {
            let waited = std::time::Instant::now();
            upstream.was_late.notified().await;
            gap = if waited.elapsed() > gap { GAP } else { LONGEST_GAP.min(gap * 2) };
        }
    }
}

async fn probe_returns(driver: &Rc<Driver>, index: usize, zone: &Name) -> bool {
    // Two numbers, as CoreDNS's probes have. The generator is a cryptographic one.
    let labels = [(); 2].map(|()| rand::random::<u64>().to_string());
    let Ok(name) = Name::under(&labels, zone) else { return false };
    let (probe, [first_label, _]) = (&driver.shared.upstreams[index].loop_probe, labels);
    *probe.lock() = Some((first_label, false));
    driver.probe(index, &Query::new(Question::new(name, Rtype::HINFO))).wait().await;
    probe.lock().as_ref().is_some_and(|(_, returned)| *returned)
}

#[inline]
pub fn catch(shared: &Shared, question: &Question) -> bool {
    question.rtype == Rtype::HINFO
        && shared.upstreams.iter().any(|upstream| match &mut *upstream.loop_probe.lock() {
            Some((label, returned)) if question.name.labels().next() == Some(label.as_bytes()) => {
                *returned = true;
                upstream.looping.store(true, Relaxed);
                true
            }
            _ => false,
        })
}
