//! Sends live queries to one caller.

use std::io;
use std::time::{Duration, Instant, UNIX_EPOCH};

use doorstep_wire::Rcode;

use super::{Caller, parse_name};
use crate::protocol::{Filter, Query, Reply, millis};
use crate::record::tap::{self, Seen, Tap};

/// Looking this often spares the workers a wake-up call, and caps a caller at 50,000 lines a second.
const POLL_INTERVAL: Duration = Duration::from_millis(20);
const LOSS_REPORT_INTERVAL: Duration = Duration::from_secs(1);

pub async fn follow(filter: &Filter, caller: &mut Caller<'_>) -> io::Result<()> {
    let tap = Tap::open(tap::Filter {
        clients: filter.clients.clone(),
        zones: filter.names.iter().map(|name| parse_name(name)).collect::<io::Result<_>>()?,
        rcodes: filter.rcodes.iter().copied().map(Rcode).collect(),
        slower_than: filter.slower_than,
    });
    caller.say(&Reply::Watching);
    let (mut unreported, mut reported) = (0, Instant::now());
    loop {
        caller.send().await?;
        tokio::time::sleep(POLL_INTERVAL).await;
        let (queries, lost) = tap.take();
        queries.into_iter().for_each(|seen| caller.say(&Reply::Query(describe(seen))));
        unreported += lost;
        if unreported > 0 && reported.elapsed() >= LOSS_REPORT_INTERVAL {
            caller.say(&Reply::Lost(std::mem::take(&mut unreported)));
            reported = Instant::now();
        }
    }
}

fn describe(seen: Seen) -> Query {
    Query {
        time: seen.time.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as f64 / 1000.0,
        client: seen.client.ip(),
        port: seen.client.port(),
        pod: None,
        transport: seen.transport.name().to_owned(),
        name: seen.question.name.to_string(),
        rtype: seen.question.rtype.to_string(),
        rcode: seen.rcode.map(|rcode| rcode.to_string()),
        answers: seen.answers,
        answered_by: seen.answerer.map(str::to_owned),
        upstream: seen.upstream,
        error: seen.error.map(String::from),
        duration_ms: millis(seen.took),
    }
}
