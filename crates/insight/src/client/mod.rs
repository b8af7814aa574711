//! A command's end of the control socket: to the server beside it, or to the caches of a node.

mod kubectl;
pub mod local;
mod pods;

use std::cell::RefCell;
use std::io::{self, ErrorKind};
use std::net::IpAddr;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use doorstep_server::Tasks;
use tokio::io::{AsyncBufReadExt, AsyncRead, BufReader};
use tokio::sync::mpsc;

use crate::protocol::{Call, Reply};
use kubectl::Kubectl;
pub use pods::Names;

/// Pods come and go while a command runs.
const NAMES_INTERVAL: Duration = Duration::from_secs(15);
/// Enough for kubectl to reach a busy node, and for a server to finish a reload.
const FIRST_REPLY_PATIENCE: Duration = Duration::from_secs(60);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Failed(String),
    #[error("the server closed the connection")]
    CutShort,
    #[error("cannot write the result: {0}")]
    Output(#[from] io::Error),
}

impl Error {
    /// That is no fault: the reader has seen enough.
    pub fn is_closed_pipe(&self) -> bool {
        matches!(self, Error::Output(error) if error.kind() == ErrorKind::BrokenPipe)
    }
}

/// Which server to ask. Without a node or a pod, the one that runs here.
#[derive(Clone, Debug, Default)]
pub struct Target {
    pub control: Option<PathBuf>,
    pub node: Option<String>,
    /// `NAMESPACE/NAME`, or a name in kubectl's current namespace.
    pub pod: Option<String>,
    pub context: Option<String>,
}

/// The servers that a [`Target`] stands for. A node has two during a rollout, or if it runs a second cache.
pub struct Session {
    control: Option<PathBuf>,
    kubectl: Kubectl,
    /// None for the server that runs here.
    caches: Vec<pods::NodeCache>,
    names: Rc<RefCell<Names>>,
    /// The addresses of the target's pod, if it names one.
    pub pod_addresses: Vec<IpAddr>,
    /// Whether that pod cannot be told from others on the node's network.
    pub pod_shares_addresses: bool,
    tasks: Tasks,
}

impl Session {
    pub async fn open(target: &Target) -> Result<Session, Error> {
        let (caches, names, pod_addresses, tasks) = Default::default();
        let (control, kubectl) = (target.control.clone(), Kubectl { context: target.context.clone() });
        let mut session =
            Session { control, kubectl, caches, names, pod_addresses, pod_shares_addresses: false, tasks };
        let pod = match &target.pod {
            Some(pod) => Some(session.kubectl.pod(pod).await?),
            None => None,
        };
        let Some(node) = pod.as_ref().map(pods::Pod::node).transpose()?.or(target.node.clone()) else {
            return Ok(session);
        };
        let neighbours = session.kubectl.pods_on(&node, true).await?;
        session.caches = pods::node_caches(&node, &neighbours)?;
        session.names.replace(pods::names(&neighbours));
        if let Some(pod) = pod {
            (session.pod_addresses, session.pod_shares_addresses) = (pod.addresses().collect(), pod.is_on_host());
            // What the node sends to an address of its own comes from that address.
            let own = session.caches.iter().flat_map(|cache| &cache.addresses).filter(|_| pod.is_on_host());
            session.pod_addresses.extend(own);
        }
        let (kubectl, names) = (session.kubectl.clone(), session.names.clone());
        session.tasks.spawn(async move {
            loop {
                tokio::time::sleep(NAMES_INTERVAL).await;
                if let Ok(pods) = kubectl.pods_on(&node, false).await {
                    // A pod that has gone keeps its name for as long as its address is not used again.
                    names.borrow_mut().extend(pods::names(&pods));
                }
            }
        });
        Ok(session)
    }

    pub fn names(&self) -> std::cell::Ref<'_, Names> {
        self.names.borrow()
    }

    /// The pod of the server that sent a reply, if kubectl reached it.
    pub fn pod_of(&self, server: usize) -> Option<String> {
        self.caches.get(server).map(ToString::to_string)
    }

    pub fn call(&mut self, call: &Call) -> Replies {
        let (sender, receiver) = mpsc::channel(256);
        for server in 0..self.caches.len().max(1) {
            let (call, control, kubectl) = (call.clone(), self.control.clone(), self.kubectl.clone());
            let (cache, pump) = (self.caches.get(server).cloned(), Pump { server, sender: sender.clone() });
            self.tasks.spawn(async move {
                let outcome = match cache {
                    Some(cache) => kubectl.call(&cache, control.as_deref(), &call, &pump).await,
                    None => async { pump.run(local::call(control.as_deref(), &call).await?).await }.await,
                };
                let _ = pump.sender.send((server, outcome.map(|()| Reply::End))).await;
            });
        }
        let has_replied = vec![false; self.caches.len().max(1)];
        Replies { receiver, open: has_replied.len(), has_replied, is_endless: call.is_endless() }
    }
}

type Delivery = (usize, Result<Reply, Error>);

pub struct Replies {
    receiver: mpsc::Receiver<Delivery>,
    open: usize,
    has_replied: Vec<bool>,
    is_endless: bool,
}

impl Replies {
    /// The next reply with the number of its server, until each has said [`Reply::End`].
    pub async fn next(&mut self) -> Result<Option<(usize, Reply)>, Error> {
        let Some((server, reply)) = self.receiver.recv().await else { return Ok(None) };
        let had_replied = std::mem::replace(&mut self.has_replied[server], true);
        match reply {
            // The old pod of a rollout ends, and the new one goes on.
            Err(_) if self.is_endless && had_replied && self.open > 1 => {
                self.open -= 1;
                Ok(Some((server, Reply::End)))
            }
            reply => Ok(Some((server, reply?))),
        }
    }

    pub fn has_all_servers(&self) -> bool {
        !self.has_replied.contains(&false)
    }

    pub fn is_caught_up(&self) -> bool {
        self.receiver.is_empty()
    }
}

/// Passes one server's replies on.
struct Pump {
    server: usize,
    sender: mpsc::Sender<Delivery>,
}

impl Pump {
    async fn run(&self, stream: impl AsyncRead + Unpin) -> Result<(), Error> {
        let mut stream = BufReader::with_capacity(64 << 10, stream);
        if tokio::time::timeout(FIRST_REPLY_PATIENCE, stream.fill_buf()).await.is_err() {
            return Err(Error::Failed(format!("the server said nothing for {FIRST_REPLY_PATIENCE:?}")));
        }
        let mut line = Vec::new();
        while stream.read_until(b'\n', &mut line).await.is_ok() && line.ends_with(b"\n") {
            let unknown = |error| Error::Failed(format!("cannot read a reply: {error}; use the server's own version"));
            match serde_json::from_slice(&line).map_err(unknown)? {
                Reply::End => return Ok(()),
                Reply::Refused(why) => return Err(Error::Failed(why)),
                reply => _ = self.sender.send((self.server, Ok(reply))).await,
            }
            line.clear();
        }
        Err(Error::CutShort)
    }
}
