//! The new process's side.

use std::collections::HashMap;
use std::io::{self, ErrorKind};
use std::rc::Rc;

use super::channel::{Channel, Kind, VERSION};
use super::{Handover, SOCKET_NAME};
use crate::net::socket::Inherited;
use crate::net::tcp::Migrant;
use crate::{Config, Server, Stage, budget};

/// More pods than a DaemonSet ever has on one node.
const REMEMBERED_PODS: usize = 8;
/// After this many, whatever listens there is not going to answer.
const MAX_HANG_UPS: usize = 3;

#[derive(Default)]
pub(super) struct Inheritance {
    pub sockets: Inherited,
    pub predecessor: Option<Channel>,
    /// The handover broke off, so the predecessor may go on serving on the same sockets.
    pub is_shared: bool,
}

enum Reply {
    Given,
    Wait,
}

impl Handover {
    /// Gets the sockets, and fills the plugins of `config` with their state. Without either the start goes on.
    pub(super) async fn ask(&self, config: &Config) -> Inheritance {
        let (mut stands_by, mut has_waited, mut hang_ups) = (self.is_retired(), false, 0);
        loop {
            let mut inheritance = Inheritance::default();
            let channel = match Channel::connect(&self.folder.join(SOCKET_NAME)) {
                Ok(channel) => channel,
                Err(error) => {
                    if !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::ConnectionRefused) {
                        log::warn!("Cannot reach a predecessor in {}: {error}", self.folder.display());
                    } else if stands_by {
                        log::warn!("The successor has ended, so this process serves again");
                    }
                    return inheritance;
                }
            };
            match self.converse(&channel, stands_by, config, &mut inheritance.sockets).await {
                Ok(Reply::Given) => {
                    log::info!("Received {} sockets from the process before", inheritance.sockets.len())
                }
                Ok(Reply::Wait) => {
                    if !has_waited {
                        log::info!("Standing by while a newer process serves");
                    }
                    (stands_by, has_waited, hang_ups) = (true, true, 0);
                    while channel.next().await.is_ok() {}
                    continue;
                }
                // A process that is only slow still has the sockets, and a second set would get half of the queries.
                Err(error) if stands_by && error.kind() == ErrorKind::TimedOut => continue,
                // It handed over to someone else, or ended, while we were in line.
                Err(error) if inheritance.sockets.len() == 0 && has_hung_up(&error) && hang_ups < MAX_HANG_UPS => {
                    hang_ups += 1;
                    continue;
                }
                Err(error) => {
                    log::warn!("The handover broke off, so the start goes on without the rest: {error}");
                    inheritance.is_shared = inheritance.sockets.len() > 0;
                }
            }
            return Inheritance { predecessor: Some(channel), ..inheritance };
        }
    }

    async fn converse(
        &self,
        channel: &Channel,
        stands_by: bool,
        config: &Config,
        sockets: &mut Inherited,
    ) -> io::Result<Reply> {
        channel.send(Kind::Hello, &[&[VERSION, u8::from(stands_by)], self.pod.as_bytes()], None).await?;
        let mut importer = Importer::new(config);
        loop {
            let message = channel.receive().await?;
            match message.kind {
                Kind::Wait => return Ok(Reply::Wait),
                Kind::Socket => sockets.extend(message.descriptor),
                Kind::State => importer.take(&message.body),
                Kind::End => {
                    // A pod that hands back has not been replaced: its container may start again.
                    if !stands_by {
                        let pods = String::from_utf8_lossy(&message.body);
                        let others = pods.lines().filter(|pod| !pod.is_empty() && *pod != self.pod);
                        self.replaced.replace(others.take(REMEMBERED_PODS).map(str::to_owned).collect());
                    }
                    return Ok(Reply::Given);
                }
                Kind::Hello | Kind::Serving | Kind::Connection => {}
            }
        }
    }
}

fn has_hung_up(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::UnexpectedEof | ErrorKind::ConnectionReset | ErrorKind::BrokenPipe)
}

/// Tells the predecessor to stop reading, and serves the connections that it sends.
pub(super) async fn relieve(predecessor: Channel, server: Rc<Server>) {
    if predecessor.send(Kind::Serving, &[], None).await.is_ok() {
        log::info!("Took over");
    }
    while let Ok(message) = predecessor.next().await {
        if let (Kind::Connection, Some(descriptor)) = (message.kind, message.descriptor) {
            server.adopt_connection(Migrant { stream: descriptor.into(), input: message.body.to_vec() });
        }
    }
}

/// Puts each plugin's state together, and gives it to the plugin that has the same fingerprint.
struct Importer<'a> {
    stages: HashMap<[u8; 32], Vec<&'a Stage>>,
    state: Vec<u8>,
    length: usize,
}

impl<'a> Importer<'a> {
    fn new(config: &'a Config) -> Self {
        let mut stages = HashMap::<_, Vec<_>>::new();
        for stage in config.blocks.iter().flat_map(|block| &block.chain).rev() {
            stages.entry(stage.fingerprint).or_default().push(stage);
        }
        Importer { stages, state: Vec::new(), length: 0 }
    }

    fn take(&mut self, body: &[u8]) {
        let Some((fingerprint, [has_more, piece @ ..])) = body.split_first_chunk() else { return };
        let Some(stages) = self.stages.get_mut(fingerprint) else { return };
        // The predecessor may have had a larger budget.
        self.length += piece.len();
        if self.length <= budget::total() {
            self.state.extend_from_slice(piece);
        }
        if *has_more == 0 {
            let (state, length) = (std::mem::take(&mut self.state), std::mem::take(&mut self.length));
            if let Some(stage) = stages.pop().filter(|_| state.len() == length) {
                stage.plugin.import_state(&state);
            }
        }
    }
}
