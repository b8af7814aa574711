//! The protocol, with both sides in one process. `acceptance/node` shows the rest with real processes.

use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::os::fd::AsFd;
use std::sync::Arc;
use std::time::Duration;

use doorstep_corefile::{Diagnostic, Directive, Source};
use parking_lot::Mutex;
use socket2::Socket;
use tempfile::TempDir;

use super::channel::{Kind, MAX_BODY, VERSION};
use super::*;
use crate::{Loader, Origin, Plugin, Registry, Setup, net};

/// `keep ADDRESS [WORD]` binds there and holds some state. The word changes its fingerprint.
struct Keep {
    state: Mutex<Vec<u8>>,
    /// False if the word is `unready`.
    is_ready: bool,
}

impl Plugin for Keep {
    fn setup(directives: &[Directive], setup: &mut Setup<'_>) -> Result<Option<Self>, Diagnostic> {
        setup.block.addresses.push(SocketAddr::new(directives[0].args[0].text.parse().unwrap(), 0));
        let is_ready = directives[0].args.iter().all(|word| word.text != "unready");
        setup.block.startup_timeout = Duration::from_millis(1);
        Ok(Some(Keep { state: Mutex::default(), is_ready }))
    }

    fn is_ready(&self) -> bool {
        self.is_ready
    }

    fn export_state(&self) -> Vec<u8> {
        self.state.lock().clone()
    }

    fn import_state(&self, state: &[u8]) {
        *self.state.lock() = state.to_vec();
    }
}

struct Host {
    folder: TempDir,
    address: Ipv4Addr,
}

struct Process {
    server: Rc<Server>,
    handover: Rc<Handover>,
}

fn on_a_host(test: impl AsyncFnOnce(Host)) {
    let address = Ipv4Addr::new(127, rand::random_range(1..255), rand::random(), rand::random());
    net::runtime().unwrap().block_on(test(Host { folder: TempDir::new().unwrap(), address }));
}

fn long_state() -> Vec<u8> {
    (0..10 * MAX_BODY).map(|index| (index % 251) as u8).collect()
}

impl Host {
    async fn start(&self, pod: &str, word: &str) -> Process {
        self.try_start(pod, word).await.unwrap()
    }

    async fn try_start(&self, pod: &str, word: &str) -> Result<Process, Failure> {
        let handover = Handover::new(self.folder.path().to_owned(), pod.into()).unwrap();
        let corefile = Source::new("Corefile", format!(".:15353 {{\n keep {} {word}\n}}\n", self.address));
        let loader = Loader::new(Arc::new(Registry::default().with::<Keep>("keep")));
        let server = Server::start_with(loader, Origin::Text(corefile), Some(handover.clone())).await?;
        Ok(Process { server, handover })
    }

    async fn start_warm(&self) -> Process {
        let process = self.start("old", "").await;
        process.with_state(|state| *state = long_state());
        process
    }

    async fn call(&self, version: u8, pod: &str) -> Channel {
        let channel = Channel::connect(&self.folder.path().join(SOCKET_NAME)).unwrap();
        channel.send(Kind::Hello, &[&[version, 0], pod.as_bytes()], None).await.unwrap();
        channel
    }
}

impl Process {
    fn with_state<T>(&self, work: impl FnOnce(&mut Vec<u8>) -> T) -> T {
        work(&mut self.server.config().blocks[0].plugin::<Keep>().unwrap().state.lock())
    }

    /// The same in each process that has the same sockets.
    fn socket_ids(&self) -> Vec<u64> {
        self.server.lend_sockets().iter().map(|socket| rustix::fs::fstat(socket).unwrap().st_ino).collect()
    }
}

#[test]
fn sockets_and_state_pass() {
    on_a_host(async |host| {
        let old = host.start_warm().await;
        let sockets = old.socket_ids();
        let new = host.start("new", "").await;
        old.handover.until_retired().await;
        assert_eq!((new.socket_ids(), sockets.len(), old.socket_ids()), (sockets, 2, vec![]));
        assert!(new.with_state(|state| *state == long_state()));
    });
}

#[test]
fn a_changed_plugin_starts_empty_on_the_same_sockets() {
    on_a_host(async |host| {
        let sockets = host.start_warm().await.socket_ids();
        let new = host.start("new", "changed").await;
        assert_eq!((new.socket_ids(), new.with_state(|state| state.len())), (sockets, 0));
    });
}

#[test]
fn a_process_that_cannot_answer_yet_starts_alone_but_takes_nothing_over() {
    on_a_host(async |host| drop(host.start("alone", "unready").await));
    on_a_host(async |host| {
        let old = host.start_warm().await;
        let sockets = old.socket_ids();
        let failure = host.try_start("new", "unready").await.err().unwrap();
        assert!(failure.to_string().contains("`keep` was not ready"), "{failure}");
        assert_eq!((old.socket_ids(), old.handover.is_retired()), (sockets, false));
    });
}

#[test]
fn another_version_gets_only_the_sockets() {
    on_a_host(async |host| {
        let old = host.start_warm().await;
        let caller = host.call(VERSION + 1, "new").await;
        for _ in 0..2 {
            let socket = Socket::from(caller.next().await.unwrap().descriptor.unwrap());
            assert_eq!(socket.local_addr().unwrap().as_socket(), Some((host.address, 15353).into()));
        }
        assert_eq!(caller.next().await.unwrap().kind, Kind::End);
        caller.send(Kind::Serving, &[], None).await.unwrap();
        old.handover.until_retired().await;
    });
}

#[test]
fn a_successor_that_dies_or_hangs_at_any_step_changes_nothing() {
    on_a_host(async |host| {
        let old = host.start_warm().await;
        let sockets = old.socket_ids();
        let mut hung = Vec::new();
        for steps in 0.. {
            hung.push(host.call(VERSION, "hung").await);
            let (dying, mut last) = (host.call(VERSION, "dying").await, None);
            for _ in 0..steps {
                last = Some(dying.next().await.unwrap().kind);
            }
            assert_eq!(old.socket_ids(), sockets);
            if last == Some(Kind::End) {
                break;
            }
        }
        let new = host.start("new", "").await;
        assert_eq!(new.socket_ids(), sockets);
        assert!(new.with_state(|state| *state == long_state()));
    });
}

#[test]
fn a_replaced_pod_gets_the_sockets_only_from_one_that_is_leaving() {
    on_a_host(async |host| {
        let old = host.start_warm().await;
        let sockets = old.socket_ids();
        let new = host.start("new", "").await;
        old.handover.until_retired().await;
        assert_eq!(host.call(VERSION, "old").await.next().await.unwrap().kind, Kind::Wait);

        let leave = async {
            while !new.handover.standing_by.borrow().iter().any(Channel::is_open) {
                tokio::task::yield_now().await;
            }
            new.handover.hand_back().await;
            new.handover.until_retired().await;
        };
        tokio::join!(old.handover.stand_by(&old.server), leave).0.unwrap();
        assert_eq!((old.socket_ids(), old.handover.is_retired()), (sockets, false));
        // Its container may have been restarted, and must be able to try again.
        assert_eq!(host.call(VERSION, "new").await.next().await.unwrap().kind, Kind::Socket);
    });
}

#[test]
fn a_predecessor_that_gave_up_halfway_still_gets_queries_once_its_successor_has_stopped() {
    on_a_host(async |host| {
        let shared = UdpSocket::bind((host.address, 15353)).unwrap();
        shared.set_nonblocking(true).unwrap();
        let old = Handover::new(host.folder.path().to_owned(), "old".into()).unwrap();
        let door = old.listen(|name| fs::rename(name, host.folder.path().join(SOCKET_NAME))).unwrap();
        let give_up = async {
            let channel = Channel::with_same_user(door.accept().await.unwrap().0).unwrap();
            channel.receive().await.unwrap();
            channel.send(Kind::Socket, &[], Some(shared.as_fd())).await.unwrap();
        };
        tokio::join!(host.start("new", ""), give_up).0.server.drain().await;
        assert!(shared.peer_addr().is_err(), "a connected socket takes no client's query");
    });
}
