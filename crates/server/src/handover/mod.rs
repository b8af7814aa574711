//! Passes sockets, caches and clients' connections from one process to the next, through a unix socket in a folder.
//!
//! The process that serves listens there. A new one asks it, starts on what it gets, and only then says so: until that
//! moment the old one has given up nothing. The old one then stands by and does not exit, which would make kubelet
//! restart it. It serves again only if its successor ends.

mod channel;
mod give;
mod take;

use std::cell::{Cell, RefCell};
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::rc::Rc;

use socket2::SockAddr;
use tokio::net::UnixListener;
use tokio::sync::watch;
use tokio::task::JoinSet;

use crate::{Config, Failure, Server};
use channel::{Channel, PATIENCE};

const SOCKET_NAME: &str = "handover.sock";
const BACKLOG: i32 = 16;

pub struct Handover {
    folder: PathBuf,
    /// Tells a restarted container of an old pod from a new pod. May be empty.
    pod: String,
    /// The pods that this one replaced, newest first.
    replaced: RefCell<Vec<String>>,
    /// Connections of processes that stand by. Closing one makes it ask again.
    standing_by: RefCell<Vec<Channel>>,
    /// This process was told to stop, so even one that stands by may have the sockets.
    leaving: Cell<bool>,
    /// Whether a successor serves in its place.
    retired: watch::Sender<bool>,
    /// Takes calls while this process serves.
    door: RefCell<JoinSet<()>>,
    /// Clients' connections on their way out or in.
    transfers: RefCell<JoinSet<()>>,
}

impl Handover {
    /// Fails if no socket can be made in `folder`.
    pub fn new(folder: PathBuf, pod: String) -> io::Result<Rc<Handover>> {
        fs::create_dir_all(&folder)?;
        let (replaced, standing_by, leaving, retired, door, transfers) = Default::default();
        let handover = Handover { folder, pod, replaced, standing_by, leaving, retired, door, transfers };
        handover.listen(|name| fs::remove_file(name))?;
        Ok(Rc::new(handover))
    }

    /// Returns once a successor serves, and `server` has stopped reading.
    pub async fn until_retired(&self) {
        let _ = self.retired.subscribe().wait_for(|&retired| retired).await;
    }

    pub fn is_retired(&self) -> bool {
        *self.retired.borrow()
    }

    /// Returns when `server` serves again, since its successor has ended or is about to.
    pub async fn stand_by(self: &Rc<Self>, server: &Rc<Server>) -> Result<(), Failure> {
        self.open(server, Config { blocks: server.config().blocks.clone(), ..Config::default() }).await
    }

    /// Before a stop, lets a process that stands by have the sockets, as when a rollout is undone.
    pub async fn hand_back(&self) {
        self.leaving.set(true);
        let next = || self.standing_by.borrow_mut().pop();
        while !self.is_retired()
            && let Some(channel) = next()
        {
            if channel.is_open() {
                drop(channel);
                let _ = tokio::time::timeout(PATIENCE, self.until_retired()).await;
            }
        }
    }

    /// Takes no more calls, and gives the connections that are still on their way.
    pub(crate) fn close(&self) -> JoinSet<()> {
        self.door.take();
        self.transfers.take()
    }

    /// Makes `server` serve `config`, on the sockets of the process that has them now.
    pub(crate) async fn open(self: &Rc<Self>, server: &Rc<Server>, config: Config) -> Result<(), Failure> {
        let inheritance = self.ask(&config).await;
        server.open(config, inheritance.sockets).await?;
        if inheritance.is_shared {
            // So that a stop leaves them as they are.
            server.lend_sockets();
        }
        self.retired.send_replace(false);
        self.leaving.set(false);
        // Before the predecessor hears of us, since it comes back at once to stand by.
        match self.listen(|name| fs::rename(name, self.folder.join(SOCKET_NAME))) {
            Ok(listener) => drop(self.door.borrow_mut().spawn_local(self.clone().take_calls(listener, server.clone()))),
            Err(error) => log::error!("Cannot listen for a successor in {}: {error}", self.folder.display()),
        }
        if let Some(predecessor) = inheritance.predecessor {
            self.transfers.borrow_mut().spawn_local(take::relieve(predecessor, server.clone()));
        }
        Ok(())
    }

    /// Binds under a name of its own and gives that to `place`, so that the known name always leads to a listener.
    fn listen(&self, place: impl FnOnce(&PathBuf) -> io::Result<()>) -> io::Result<UnixListener> {
        let name = self.folder.join(format!(".new-{:08x}", rand::random::<u32>()));
        let socket = channel::new_socket()?;
        socket.bind(&SockAddr::unix(&name)?)?;
        fs::set_permissions(&name, Permissions::from_mode(0o600))?;
        socket.listen(BACKLOG)?;
        place(&name)?;
        UnixListener::from_std(std::os::fd::OwnedFd::from(socket).into())
    }
}

#[cfg(test)]
mod tests;
