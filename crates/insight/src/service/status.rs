//! Describes the running server.

use std::collections::BTreeSet;
use std::time::Duration;

use doorstep_plugins::Forward;
use doorstep_server::{Config, Server, budget};

use crate::protocol::{
    Block, Cache, Corefile, Health, Memory, Process, Reload, Share, Snapshot, Status, Upstream, millis,
};
use crate::record;
use crate::traffic::Verdict;

pub fn snapshot(config: &Config, window: Duration) -> Snapshot {
    Snapshot {
        process: process(),
        traffic: record::recent_traffic(window),
        upstreams: config.blocks.iter().flat_map(upstreams).collect(),
        suppresses_aaaa: config.blocks.iter().any(|block| block.directives.contains(&"no_aaaa")),
    }
}

pub async fn status(server: &Server) -> Status {
    let (state, totals) = (server.load_state().await, record::totals());
    Status {
        pod: None,
        process: process(),
        serving: !server.is_stopping(),
        queries: totals.queries(),
        failed: totals.with(Verdict::Failed),
        hit_ratio: totals.hit_ratio(),
        corefile: Corefile {
            path: state.source.name().to_owned(),
            sha512: state.hash,
            loaded_seconds_ago: state.loaded.elapsed().as_secs(),
            text: state.source.text().to_owned(),
        },
        last_reload: state.last_reload.map(|at| Reload { seconds_ago: at.elapsed().as_secs(), error: state.failure }),
        blocks: server.config().blocks.iter().map(block).collect(),
    }
}

fn block(block: &doorstep_server::Block) -> Block {
    let listeners: BTreeSet<_> = block.listeners().map(|(address, _)| address.to_string()).collect();
    let unready = block.chain.iter().filter(|stage| !stage.plugin.is_ready());
    let entries = block.plugin().map(doorstep_plugins::Cache::entries);
    Block {
        zones: block.keys.iter().map(|key| key.zone.to_string()).collect(),
        view: block.settings.view.as_ref().map(|view| view.name.clone()),
        listeners: listeners.into_iter().collect(),
        directives: block.directives.iter().map(ToString::to_string).collect(),
        not_ready: unready.map(|stage| stage.name.to_owned()).collect(),
        cache: entries.map(|[successes, denials]| Cache { successes, denials }),
        upstreams: upstreams(block).collect(),
    }
}

fn upstreams(block: &doorstep_server::Block) -> impl Iterator<Item = Upstream> {
    let forwarders = block.plugin().into_iter().flat_map(Forward::forwarders);
    forwarders.flat_map(|forwarder| forwarder.upstreams()).map(|upstream| Upstream {
        address: upstream.target.address,
        health: match upstream.round_trip() {
            _ if upstream.is_looping() => Health::Looping,
            _ if upstream.is_down() => Health::Down,
            _ if upstream.is_failing() => Health::Failing,
            Some(_) => Health::Up,
            None => Health::Untried,
        },
        round_trip_ms: upstream.round_trip().map(millis),
    })
}

fn process() -> Process {
    let statm = std::fs::read_to_string("/proc/self/statm").unwrap_or_default();
    let pages: u64 = statm.split(' ').nth(1).and_then(|pages| pages.parse().ok()).unwrap_or_default();
    let shares = budget::SHARES.map(|share| Share {
        name: share.name.to_owned(),
        budget_bytes: share.limit() as u64,
        used_bytes: share.used() as u64,
    });
    Process {
        version: env!("CARGO_PKG_VERSION").to_owned(),
        host: rustix::system::uname().nodename().to_string_lossy().into_owned(),
        pid: std::process::id(),
        uptime_seconds: record::uptime().as_secs(),
        memory: Memory {
            resident_bytes: pages * rustix::param::page_size() as u64,
            budget_bytes: budget::total() as u64,
            used_bytes: shares.iter().map(|share| share.used_bytes).sum(),
            shares: shares.into(),
        },
    }
}
