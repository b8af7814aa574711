//! Lists and flushes the caches of all blocks, a few entries at a time, so that queries and probes get in between.

use std::io;

use doorstep_plugins::Cache;
use doorstep_server::{Block, Config, Server};
use doorstep_wire::{Name, Section};
use tokio::task::yield_now;

use super::Caller;
use crate::protocol::{Reply, Stored};

pub async fn list(server: &Server, zone: &Name, caller: &mut Caller<'_>) -> io::Result<()> {
    for (block, cache) in caches(&server.config()) {
        for batch in cache.list(zone) {
            for (answer, ttl) in batch {
                let question = answer.question();
                caller.say(&Reply::Stored(Stored {
                    name: question.name.to_string(),
                    rtype: question.rtype.to_string(),
                    rcode: answer.rcode().to_string(),
                    ttl,
                    data: answer.section(Section::Answer).map(|record| record.data_in_brief()).collect(),
                    block: block.keys[0].zone.to_string(),
                }));
            }
            caller.send().await?;
            yield_now().await;
        }
    }
    Ok(())
}

/// Returns how many answers went.
pub async fn flush(server: &Server, zone: &Name) -> u64 {
    let mut removed = 0;
    for (_, cache) in caches(&server.config()) {
        for count in cache.flush(zone) {
            removed += count as u64;
            yield_now().await;
        }
    }
    log::info!("Flushed the caches at and below {zone}; answers removed: {removed}");
    removed
}

fn caches(config: &Config) -> impl Iterator<Item = (&Block, &Cache)> {
    config.blocks.iter().filter_map(|block| Some((block, block.plugin()?)))
}
