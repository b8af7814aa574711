//! An upstream over UDP and TCP that does what a script says, and remembers what it was asked.

use std::io::Write;
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream, UdpSocket};
use std::sync::{Arc, Mutex, OnceLock, Weak};
use std::thread::spawn;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use socket2::SockRef;

use super::client::{read_frame, receive, write_frame};
use super::{Message, MessageExt, RecordType, eventually, own_address, right_answer, sleep_ms};

const PORT: u16 = 15_354;

/// A query as it arrived.
#[derive(Clone, Debug)]
pub struct Asked {
    pub query: Message,
    /// As [`MessageExt::asked_name`].
    pub name: String,
    pub peer: SocketAddr,
    /// Counts from 0 in the order of acceptance. `None` over UDP.
    pub connection: Option<usize>,
}

impl Asked {
    /// A health check or a loop probe.
    pub fn is_probe(&self) -> bool {
        self.name.is_empty() || self.query.queries[0].query_type == RecordType::HINFO
    }
}

/// What to send, and when. The default is silence.
#[derive(Default)]
pub struct Reaction {
    wait: Option<Box<dyn FnOnce() + Send>>,
    messages: Vec<Vec<u8>>,
    manner: Manner,
}

/// How it goes over TCP.
#[derive(Default, PartialEq)]
enum Manner {
    #[default]
    Plain,
    HangsUp,
    InHalves,
}

impl Reaction {
    pub fn bytes(messages: Vec<Vec<u8>>) -> Reaction {
        Reaction { messages, ..Reaction::default() }
    }

    pub fn right(asked: &Asked) -> Reaction {
        right_answer(&asked.query).into()
    }

    pub fn after_ms(self, milliseconds: u64) -> Reaction {
        Reaction { wait: Some(Box::new(move || sleep_ms(milliseconds))), ..self }
    }

    pub fn behind(self, gate: &Gate) -> Reaction {
        let gate = gate.clone();
        Reaction { wait: Some(Box::new(move || *gate.0.wait())), ..self }
    }

    /// Closes the connection afterwards.
    pub fn and_hang_up(self) -> Reaction {
        Reaction { manner: Manner::HangsUp, ..self }
    }

    /// Pauses in the middle of what it writes to a connection.
    pub fn in_halves(self) -> Reaction {
        Reaction { manner: Manner::InHalves, ..self }
    }

    fn play(self, in_background: bool, send: impl FnOnce(Vec<Vec<u8>>, Manner) + Send + 'static) {
        let is_detached = in_background && self.wait.is_some();
        let play = move || {
            self.wait.into_iter().for_each(|wait| wait());
            send(self.messages, self.manner);
        };
        if is_detached { drop(spawn(play)) } else { play() }
    }
}

impl From<Message> for Reaction {
    fn from(message: Message) -> Reaction {
        Reaction::bytes(vec![message.bytes()])
    }
}

/// Holds reactions back until it is opened.
#[derive(Clone, Default)]
pub struct Gate(Arc<OnceLock<()>>);

impl Gate {
    pub fn open(&self) {
        self.0.get_or_init(|| ());
    }
}

type Script = Arc<dyn Fn(&Asked) -> Reaction + Send + Sync>;

struct State {
    script: Mutex<Script>,
    asked: Mutex<Vec<Asked>>,
}

pub struct Upstream {
    pub address: SocketAddr,
    /// For sending what no query asked for.
    pub socket: Arc<UdpSocket>,
    listener: Arc<TcpListener>,
    state: Arc<State>,
}

impl Upstream {
    /// Gives every name its own address at once.
    pub fn healthy() -> Upstream {
        Upstream::serial(Reaction::right)
    }

    pub fn silent() -> Upstream {
        Upstream::serial(|_| Reaction::default())
    }

    /// Gives every name its own address, but those that begin with `slow` only once the gate is open.
    pub fn gated() -> (Upstream, Gate) {
        let gate = Gate::default();
        let held = gate.clone();
        let upstream = Upstream::serial(move |asked| match asked.name.starts_with("slow") {
            true => Reaction::right(asked).behind(&held),
            false => Reaction::right(asked),
        });
        (upstream, gate)
    }

    /// As CoreDNS, serves each connection one query at a time.
    pub fn serial(script: impl Fn(&Asked) -> Reaction + Send + Sync + 'static) -> Upstream {
        Upstream::start(Arc::new(script), false)
    }

    /// Answers a connection's queries as each is ready.
    pub fn concurrent(script: impl Fn(&Asked) -> Reaction + Send + Sync + 'static) -> Upstream {
        Upstream::start(Arc::new(script), true)
    }

    fn start(script: Script, is_concurrent: bool) -> Upstream {
        let maximum = getrlimit(Resource::Nofile).maximum;
        setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum }).unwrap();
        let address = SocketAddr::from((own_address(), PORT));
        let (socket, listener) = (UdpSocket::bind(address).unwrap(), TcpListener::bind(address).unwrap());
        SockRef::from(&socket).set_recv_buffer_size(4 << 20).unwrap();
        SockRef::from(&listener).listen(4096).unwrap();
        let state = Arc::new(State { script: script.into(), asked: Mutex::default() });
        let upstream = Upstream { address, socket: socket.into(), listener: listener.into(), state };

        let (state, socket) = (Arc::downgrade(&upstream.state), upstream.socket.clone());
        spawn(move || serve_datagrams(&state, &socket));
        let (state, listener) = (Arc::downgrade(&upstream.state), upstream.listener.clone());
        spawn(move || {
            for (number, (stream, peer)) in std::iter::from_fn(|| listener.accept().ok()).enumerate() {
                let state = state.clone();
                spawn(move || serve_connection(&state, stream, peer, number, is_concurrent));
            }
        });
        upstream
    }

    pub fn set_script(&self, script: impl Fn(&Asked) -> Reaction + Send + Sync + 'static) {
        *self.state.script.lock().unwrap() = Arc::new(script);
    }

    /// A Corefile's line for this upstream.
    pub fn forward(&self, options: &str) -> String {
        format!("forward . {} {{\n{options}\n}}", self.address)
    }

    pub fn asked_with_probes(&self) -> Vec<Asked> {
        self.state.asked.lock().unwrap().clone()
    }

    /// The queries whose name begins with `prefix`, without probes.
    pub fn asked(&self, prefix: &str) -> Vec<Asked> {
        let asked = self.state.asked.lock().unwrap();
        asked.iter().filter(|asked| !asked.is_probe() && asked.name.starts_with(prefix)).cloned().collect()
    }

    /// Waits for the first such query.
    #[track_caller]
    pub fn await_query(&self, prefix: &str) -> Asked {
        eventually("the upstream is asked", || !self.asked(prefix).is_empty());
        self.asked(prefix).remove(0)
    }
}

impl Drop for Upstream {
    /// Wakes the threads that wait on the sockets.
    fn drop(&mut self) {
        let _ = SockRef::from(&*self.socket).shutdown(Shutdown::Both);
        let _ = SockRef::from(&*self.listener).shutdown(Shutdown::Both);
    }
}

fn react(state: &Weak<State>, bytes: &[u8], peer: SocketAddr, connection: Option<usize>) -> Option<Reaction> {
    let (state, query) = (state.upgrade()?, Message::from_vec(bytes).ok()?);
    let asked = Asked { name: query.asked_name(), query, peer, connection };
    let script = state.script.lock().unwrap().clone();
    let reaction = script(&asked);
    state.asked.lock().unwrap().push(asked);
    Some(reaction)
}

fn serve_datagrams(state: &Weak<State>, socket: &Arc<UdpSocket>) {
    // A socket that is shut down gives no sender, which the standard library takes for an error.
    while let Ok((bytes, peer)) = receive(socket)
        && let Some(reaction) = react(state, &bytes, peer, None)
    {
        let socket = socket.clone();
        reaction.play(true, move |messages, _| messages.iter().for_each(|bytes| drop(socket.send_to(bytes, peer))));
    }
}

fn serve_connection(state: &Weak<State>, stream: TcpStream, peer: SocketAddr, number: usize, is_concurrent: bool) {
    let _ = stream.set_nodelay(true);
    let shared = Arc::new((stream, Mutex::new(())));
    while let Ok(bytes) = read_frame(&shared.0)
        && let Some(reaction) = react(state, &bytes, peer, Some(number))
    {
        let shared = shared.clone();
        reaction.play(is_concurrent, move |messages, manner| {
            let (mut stream, _writing, mut bytes) = (&shared.0, shared.1.lock(), Vec::new());
            messages.iter().for_each(|message| write_frame(&mut bytes, message).unwrap());
            if manner == Manner::InHalves {
                let rest = bytes.split_off(bytes.len() / 2);
                let _ = stream.write_all(&std::mem::replace(&mut bytes, rest));
                sleep_ms(700);
            }
            let _ = stream.write_all(&bytes);
            if manner == Manner::HangsUp {
                let _ = stream.shutdown(Shutdown::Write);
            }
        });
    }
}
