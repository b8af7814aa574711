//! Upstreams behind a lossy link, on a clock that jumps from event to event.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::time::{Duration, Instant};

use doorstep_wire::{Answer, Query, Question, Rcode, Rtype};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rustls::{ClientConfig, RootCertStore};

use crate::engine::{Ask, Engine, Network, PathId, Sharing};
use crate::forwarder::Shared;
use crate::ticket::Ticket;
use crate::{Failure, Settings, Target, Tls};

pub fn ms(millis: f64) -> Duration {
    Duration::from_secs_f64(millis / 1000.0)
}

/// How an upstream behaves. A name that begins with `slowN` takes N more milliseconds.
#[derive(Clone)]
pub struct Server {
    pub round_trip: Duration,
    pub service_time: Duration,
    /// Of datagrams, in each direction.
    pub loss: f64,
    pub is_serial: bool,
    pub has_tls: bool,
    pub is_silent: bool,
    pub refuses: bool,
    pub answers_per_connection: usize,
    pub rcode: Rcode,
}

impl Default for Server {
    fn default() -> Server {
        Server {
            round_trip: ms(0.5),
            service_time: ms(0.02),
            loss: 0.0,
            is_serial: true,
            has_tls: false,
            is_silent: false,
            refuses: false,
            answers_per_connection: usize::MAX,
            rcode: Rcode::NOERROR,
        }
    }
}

/// A socket or connection that the engine opened.
pub struct Wire {
    pub upstream: usize,
    pub stream: bool,
    pub opened: Instant,
    pub closed: Option<Instant>,
    /// When each query was sent, and its first label.
    pub queries: Vec<(Instant, String)>,
    pub is_dead: bool,
    path: PathId,
    busy_until: Instant,
}

enum Event {
    Connected,
    Message(Vec<u8>),
    Failed(io::ErrorKind),
}

pub struct Link {
    pub servers: Vec<Server>,
    pub wires: Vec<Wire>,
    pub now: Instant,
    open: HashMap<PathId, usize>,
    events: BTreeMap<(Instant, usize), (usize, Event)>,
    scheduled: usize,
    rng: StdRng,
}

impl Link {
    fn schedule(&mut self, at: Instant, wire: usize, event: Event) {
        self.scheduled += 1;
        self.events.insert((at, self.scheduled), (wire, event));
    }
}

impl Network for Link {
    fn open(&mut self, path: PathId, upstream: usize, stream: bool) -> io::Result<()> {
        let (server, index) = (self.servers[upstream].clone(), self.wires.len());
        let busy_until = if stream { self.now + server.round_trip } else { self.now };
        self.wires.push(Wire {
            upstream,
            stream,
            opened: self.now,
            closed: None,
            queries: Vec::new(),
            is_dead: false,
            path,
            busy_until,
        });
        assert!(self.open.insert(path, index).is_none());
        if server.refuses {
            self.schedule(self.now + server.round_trip, index, Event::Failed(io::ErrorKind::ConnectionRefused));
        } else if stream {
            self.schedule(busy_until, index, Event::Connected);
        }
        Ok(())
    }

    fn send(&mut self, path: PathId, id: u16, message: &[u8]) {
        let mut query = Query::default();
        query.scan(&[&id.to_be_bytes(), &message[2..]].concat()).unwrap();
        let label = String::from_utf8(query.question.name.labels().next().unwrap().to_vec()).unwrap();
        let delay = ms(label.strip_prefix("slow").and_then(|rest| rest.split('-').next()?.parse().ok()).unwrap_or(0.0));
        let index = self.open[&path];
        let wire = &mut self.wires[index];
        let server = self.servers[wire.upstream].clone();
        wire.queries.push((self.now, label));
        let is_lost = !wire.stream && (self.rng.random_bool(server.loss) || self.rng.random_bool(server.loss));
        if is_lost
            || wire.is_dead
            || server.is_silent
            || server.refuses
            || wire.queries.len() > server.answers_per_connection
        {
            return;
        }
        let done = wire.busy_until.max(self.now) + server.service_time + delay;
        if wire.stream && server.is_serial {
            wire.busy_until = done;
        }
        let (is_last, mut reply) = (wire.queries.len() == server.answers_per_connection, Vec::new());
        Answer::new(&query.question, server.rcode).write_reply(&query, 512, &mut reply);
        self.schedule(done + server.round_trip, index, Event::Message(reply));
        if is_last {
            self.schedule(done + server.round_trip, index, Event::Failed(io::ErrorKind::UnexpectedEof));
        }
    }

    fn close(&mut self, path: PathId) {
        self.wires[self.open.remove(&path).unwrap()].closed = Some(self.now);
    }

    fn room(&self, _: usize) -> usize {
        usize::MAX
    }
}

/// One query's fate.
pub struct Lookup {
    pub label: String,
    pub took: Duration,
    /// The upstream that answered, and its rcode.
    pub result: Result<(usize, Rcode), Failure>,
}

pub struct World {
    pub engine: Engine<Link>,
    pub done: Vec<Lookup>,
    stream: bool,
    waiting: Vec<(Question, String, Instant, Ticket)>,
}

impl World {
    pub fn new(settings: Settings, servers: &[Server], seed: u64) -> World {
        #[expect(deprecated, reason = "no handshake takes place")]
        let tls = |server: &Server| {
            let config = server.has_tls.then(ClientConfig::builder)?.with_root_certificates(RootCertStore::empty());
            Some(Tls { config: config.with_no_client_auth().into(), server_name: "test".try_into().unwrap() })
        };
        let targets = (0..)
            .zip(servers)
            .map(|(port, server)| Target { address: ([192, 0, 2, 53], port).into(), tls: tls(server) });
        let (wires, open, events) = Default::default();
        let link = Link {
            servers: servers.to_vec(),
            wires,
            now: Instant::now(),
            open,
            events,
            scheduled: 0,
            rng: StdRng::seed_from_u64(seed),
        };
        let stream = settings.force_tcp;
        let engine = Engine::new(Shared::new(targets.collect(), settings), link, StdRng::seed_from_u64(!seed));
        World { engine, done: Vec::new(), stream, waiting: Vec::new() }
    }

    pub fn link(&mut self) -> &mut Link {
        &mut self.engine.network
    }

    /// Queries asked with no [`World::pass`] between them form one batch.
    pub fn ask(&mut self, label: impl Into<String>, client: u8) {
        let (label, now) = (label.into(), self.link().now);
        let query = Query::new(Question::new(format!("{label}.test").parse().unwrap(), Rtype::A));
        let ask = Ask {
            query: &query,
            client: [10, 0, 0, client].into(),
            stream: self.stream,
            sharing: Sharing::SameQuestion,
            probe: None,
        };
        let ticket = self.engine.ask(&ask, now);
        self.waiting.push((query.question, label, now, ticket));
    }

    pub fn pass(&mut self, time: Duration) {
        let end = self.link().now + time;
        loop {
            let now = self.link().now;
            self.engine.dispatch(now);
            self.collect(now);
            let event = self.link().events.keys().next().map(|(at, _)| *at);
            let Some(next) = [event, self.engine.next_sweep()].into_iter().flatten().min().filter(|next| *next <= end)
            else {
                break;
            };
            self.link().now = next.max(now);
            while let Some(entry) = self.link().events.first_entry().filter(|entry| entry.key().0 <= next) {
                let (wire, event) = entry.remove();
                self.deliver(wire, event);
            }
        }
        self.link().now = end;
    }

    fn deliver(&mut self, wire: usize, event: Event) {
        let Link { now, ref wires, .. } = *self.link();
        let Wire { path, closed: None, opened, .. } = wires[wire] else { return };
        match event {
            Event::Connected => self.engine.on_connected(path, now - opened, now),
            Event::Message(message) => self.engine.on_message(path, &message, now),
            Event::Failed(kind) => self.engine.on_failed(path, &kind.into(), now),
        }
    }

    fn collect(&mut self, now: Instant) {
        for (question, label, asked, ticket) in self.waiting.extract_if(.., |(.., ticket)| ticket.result().is_some()) {
            let result = ticket.result().unwrap().as_ref().map_err(Failure::clone).map(|reply| {
                assert!(reply.answer.is_for(&question), "{label} got another's answer");
                (reply.from.port().into(), reply.answer.rcode())
            });
            self.done.push(Lookup { label, took: now - asked, result });
        }
    }

    /// Asks `count` new quick names, `gap` apart.
    pub fn trickle(&mut self, count: usize, gap: Duration) {
        for _ in 0..count {
            self.ask(format!("quick-{}", self.done.len() + self.waiting.len()), 1);
            self.pass(gap);
        }
    }

    /// Lets all end, and checks that nothing is left open.
    pub fn settle(&mut self) {
        self.pass(Duration::from_secs(70));
        assert!(self.waiting.is_empty() && self.link().open.is_empty() && self.engine.next_sweep().is_none());
        assert!(self.engine.peers.iter().all(|peer| peer.pool.holds.is_empty() && peer.pool.idle.is_empty()));
    }

    /// How many queries whose label begins with `prefix` went out.
    pub fn sent(&self, prefix: &str) -> usize {
        self.engine
            .network
            .wires
            .iter()
            .flat_map(|wire| &wire.queries)
            .filter(|(_, label)| label.starts_with(prefix))
            .count()
    }

    /// The sorted times of the lookups whose label begins with `prefix`. All must have been answered.
    pub fn times(&self, prefix: &str) -> Vec<Duration> {
        let lookups = self.done.iter().filter(|lookup| lookup.label.starts_with(prefix));
        let mut times: Vec<_> =
            lookups.map(|lookup| lookup.result.as_ref().map(|_| lookup.took).expect(&lookup.label)).collect();
        times.sort();
        times
    }

    pub fn worst(&self, prefix: &str) -> Duration {
        *self.times(prefix).last().expect("a lookup")
    }
}
