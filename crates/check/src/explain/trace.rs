//! Runs a query through the server's own routing and chain, with a watcher in front of each directive.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Instant;

use doorstep_corefile::{Diagnostic, Directive, Span};
use doorstep_server::{
    Config, Job, Link, ListenAddress, Plugin, Remark, Request, Router, Served, Setup, Stage, Step, Transport,
};
use doorstep_wire::{Answer, Query, Question, Rcode};
use parking_lot::Mutex;
use tokio::runtime::{Builder, LocalOptions};

/// Directives that wait only for others of the chain. Any other that waits is taken to need the network.
const SELF_CONTAINED: [&str; 7] = ["autopath", "cache", "dns64", "file", "loop", "rewrite", "template"];

/// One thing that happened to the query.
pub struct Event {
    pub directive: &'static str,
    pub remark: Remark,
}

/// Where the query left what can be known offline.
pub struct Exit {
    pub directive: &'static str,
    pub span: Span,
    pub question: Question,
    pub upstreams: Vec<SocketAddr>,
}

#[derive(Default)]
pub struct Trace {
    pub events: Vec<Event>,
    pub exits: Vec<Exit>,
    /// What the client gets, if there is no exit. `None` if it gets no reply.
    pub answer: Option<Answer>,
    pub answerer: Option<(&'static str, Span)>,
}

pub struct Tracer {
    pub routers: BTreeMap<ListenAddress, Arc<Router>>,
    trace: Arc<Mutex<Trace>>,
}

impl Tracer {
    pub fn new(config: &Config) -> Tracer {
        let (mut watched, trace) = (Config::default(), Arc::<Mutex<Trace>>::default());
        for block in &config.blocks {
            let mut block = block.clone();
            let pairs = block.chain.iter().enumerate().flat_map(|(index, stage)| {
                let watcher = Watcher { position: 2 * index + 1, trace: trace.clone() };
                [Stage { plugin: Arc::new(watcher), ..stage.clone() }, stage.clone()]
            });
            block.chain = pairs.collect();
            watched.blocks.push(block);
        }
        Tracer { routers: watched.routers(), trace }
    }

    pub fn run(&self, listener: ListenAddress, query: &Query, transport: Transport, client: SocketAddr) -> Trace {
        let mut message = Vec::new();
        query.write(0, u16::MAX, &mut message);
        let mut job = Job::take();
        let local = listener.specific().unwrap_or(SocketAddr::new([127, 0, 0, 1].into(), listener.port()));
        job.set_ends(transport, client, local);
        let router = &self.routers[&listener];
        let finish = |job: &Job| {
            let mut trace = self.trace.lock();
            trace.answer = job.has_reply().then(|| job.answer.clone());
            if let (Some(answerer), Some(link)) = (job.request.answerer(), router.route(&job.request)) {
                trace.answerer =
                    link.route().block.chain.get(answerer.position).map(|stage| (stage.name, stage.span.clone()));
            }
        };
        // Without a driver for sockets, and with no plugin started.
        let runtime =
            Builder::new_current_thread().enable_time().build_local(LocalOptions::default()).expect("a runtime");
        runtime.block_on(async {
            match job.serve(router, &message, Instant::now()) {
                Served::Now => finish(&job),
                Served::Later(pending) => pending.complete(finish).await,
            }
        });
        std::mem::take(&mut self.trace.lock())
    }
}

/// Notes what the next directive says of the query, and answers in its place if that would need the network.
struct Watcher {
    position: usize,
    trace: Arc<Mutex<Trace>>,
}

impl Plugin for Watcher {
    fn setup(_: &[Directive], _: &mut Setup<'_>) -> Result<Option<Watcher>, Diagnostic> {
        Ok(None)
    }

    fn on_query(&self, request: &mut Request, answer: &mut Answer, link: Link<'_>) -> Step {
        let (link, mut trace) = (link.at(self.position), self.trace.lock());
        let Stage { name, span, plugin, .. } = &link.route().block.chain[self.position];
        if self.position == 1 {
            trace.events.extend(entry(request, link));
        }
        trace.events.extend(plugin.explain(request, link).into_iter().map(|remark| Event { directive: name, remark }));
        if SELF_CONTAINED.contains(name) {
            return Step::Next;
        }
        // One that has not been started, such as `kubernetes`, fails where it would use its data.
        let mut trial = request.clone();
        if plugin.on_query(&mut trial, answer, link) != Step::Wait && trial.error.is_none() {
            return Step::Next;
        }
        let (question, upstreams) = (request.query.question.clone(), plugin.upstreams(request));
        trace.exits.push(Exit { directive: name, span: span.clone(), question, upstreams });
        request.fail(answer, Rcode::SERVFAIL, "the answer cannot be known offline")
    }
}

/// Why this block has the query.
fn entry(request: &Request, link: Link<'_>) -> Vec<Event> {
    let route = link.route();
    let key = route.block.keys.iter().find(|key| key.zone == route.zone).unwrap_or(&route.block.keys[0]);
    let text = format!("the zone {} takes {} {}", route.zone, request.name(), request.rtype());
    let mut events = vec![Event { directive: "block", remark: Remark::new(&key.span, text) }];
    // A view stands last in the chain, but has had its say by now.
    if let Some(view) = &route.block.settings.view {
        let text = format!("`{}` accepts this query from {}", view.name, request.client.ip());
        events.push(Event { directive: "view", remark: Remark::new(&view.span, text) });
    }
    events
}
