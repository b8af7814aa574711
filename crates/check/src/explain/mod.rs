//! Follows a name through the Corefiles of a report, and tells its story.

mod story;
mod trace;

use std::net::{IpAddr, SocketAddr};

use doorstep_kubespray::{Network, Rendered, Role};
use doorstep_server::{ListenAddress, Transport};
use doorstep_wire::{Class, Name, Outcome, Query, Question, Rtype};
use story::Story;
use trace::{Trace, Tracer};

use crate::Report;

/// The query to explain.
#[derive(Clone, Debug)]
pub struct Inquiry {
    pub name: Name,
    /// It was written with a final dot, so no search path applies.
    pub is_absolute: bool,
    pub rtype: Rtype,
    pub class: Class,
    pub client: IpAddr,
    pub transport: Transport,
    /// The address that the client asks. Without it, a pod's name server or else every listener.
    pub server: Option<SocketAddr>,
    /// The namespace of the pod that asks.
    pub namespace: String,
}

/// A Corefile at one of its addresses.
#[derive(Clone, Copy)]
struct Stop {
    corefile: usize,
    listener: ListenAddress,
}

struct Guide<'a> {
    report: &'a Report,
    inquiry: &'a Inquiry,
    /// One for each Corefile of the report.
    tracers: Vec<Tracer>,
}

impl Report {
    /// The text that says what becomes of the query, or why it reaches no server. The report must have no error.
    pub fn explain(&self, inquiry: &Inquiry) -> Result<String, String> {
        let tracers = self.verdicts.iter().map(|verdict| Tracer::new(&verdict.config)).collect();
        let guide = Guide { report: self, inquiry, tracers };
        let story = match &self.rendered {
            Some(rendered) => guide.ask_as_pod(rendered),
            None => guide.ask_each_listener(),
        };
        story.map(|story| story.to_string())
    }
}

impl Guide<'_> {
    fn question(&self, name: Name) -> Question {
        Question { name, rtype: self.inquiry.rtype, class: self.inquiry.class }
    }

    fn trace(&self, stop: Stop, question: &Question) -> Trace {
        let client = SocketAddr::new(self.inquiry.client, 49_152);
        self.tracers[stop.corefile].run(stop.listener, &Query::new(question.clone()), self.inquiry.transport, client)
    }

    /// The listener of a Corefile that takes what is sent to `server`.
    fn stop_at(&self, corefile: usize, server: SocketAddr) -> Option<Stop> {
        let listeners = || self.tracers[corefile].routers.keys().filter(|listener| listener.port() == server.port());
        let exact = listeners().find(|listener| listener.specific() == Some(server));
        let listener = *exact.or_else(|| listeners().find(|listener| listener.specific().is_none()))?;
        Some(Stop { corefile, listener })
    }

    fn ask_each_listener(&self) -> Result<Story, String> {
        let (question, mut story) = (self.question(self.inquiry.name.clone()), Story::default());
        for (corefile, tracer) in self.tracers.iter().enumerate() {
            let stops: Vec<_> = match self.inquiry.server {
                Some(server) => self.stop_at(corefile, server).into_iter().collect(),
                None => tracer.routers.keys().map(|&listener| Stop { corefile, listener }).collect(),
            };
            let mut traces: Vec<_> = stops.into_iter().map(|stop| (stop, self.trace(stop, &question))).collect();
            // A listener that only serves other zones is of no interest, unless all are such.
            if traces.iter().any(|(_, trace)| !trace.events.is_empty()) {
                traces.retain(|(_, trace)| !trace.events.is_empty());
            }
            traces.dedup_by_key(|(_, trace)| trace.events.first().map(|event| event.remark.span.clone()));
            for (stop, trace) in traces {
                let subject = &self.report.verdicts[corefile].subject;
                story.paragraph(format!("{} {}", question.name, question.rtype));
                story.visit(subject, stop.listener, &trace);
                story.conclude(subject, &trace);
            }
        }
        Some(story).filter(|story| !story.is_empty()).ok_or_else(|| "no block serves plain DNS at that address".into())
    }

    /// The server of an inventory that has this address.
    fn server_at(&self, rendered: &Rendered, server: SocketAddr) -> Option<Stop> {
        let role = match &rendered.network {
            network if network.cache_address == Some(server.ip()) => Role::Cache,
            network if network.coredns_addresses.contains(&server.ip()) => Role::CoreDns,
            _ => return None,
        };
        self.stop_at(rendered.corefiles.iter().position(|corefile| corefile.role == role && !corefile.standby)?, server)
    }

    fn ask_as_pod(&self, rendered: &Rendered) -> Result<Story, String> {
        let network = &rendered.network;
        let own = network.cache_address.or(network.coredns_addresses.first().copied());
        let server = self.inquiry.server.or(own.map(|address| SocketAddr::new(address, 53)));
        let server = server.ok_or("this inventory deploys neither the cache nor CoreDNS")?;
        let first = self.server_at(rendered, server).ok_or(format!("neither the cache nor CoreDNS is at {server}"))?;

        let (names, mut story) = (self.candidates(network), Story::default());
        let order = if names.len() > 1 { " for these names in turn, until one exists" } else { "" };
        story.paragraph(format!("A pod in the namespace {} asks {}{order}.", self.inquiry.namespace, server.ip()));
        for (index, name) in names.into_iter().enumerate() {
            story.paragraph(format!("{}. {name} {}", index + 1, self.inquiry.rtype));
            let last = self.follow(rendered, first, self.question(name), &mut story);
            if last.exits.is_empty() && last.answer.is_some_and(|answer| answer.outcome() == Outcome::Data) {
                break;
            }
        }
        Ok(story)
    }

    /// Goes from server to server, and returns the trace of the last.
    fn follow(&self, rendered: &Rendered, mut stop: Stop, mut question: Question, story: &mut Story) -> Trace {
        let mut visited = Vec::new();
        loop {
            let (subject, trace) = (&self.report.verdicts[stop.corefile].subject, self.trace(stop, &question));
            story.visit(subject, stop.listener, &trace);
            visited.push(stop.corefile);
            let onward = trace.exits.first().and_then(|exit| {
                let next = exit.upstreams.iter().find_map(|&server| self.server_at(rendered, server))?;
                Some((next, exit.question.clone())).filter(|_| !visited.contains(&next.corefile))
            });
            let Some(onward) = onward else {
                story.conclude(subject, &trace);
                return trace;
            };
            (stop, question) = onward;
        }
    }

    /// The names that a pod's resolver tries, in order.
    fn candidates(&self, network: &Network) -> Vec<Name> {
        let Inquiry { name, is_absolute, namespace, .. } = self.inquiry;
        let domains = network.search_path(namespace).into_iter().filter(|_| !is_absolute);
        let mut names: Vec<_> =
            domains.filter_map(|domain| Name::under(name.labels(), &domain.parse().ok()?).ok()).collect();
        let has_enough_dots = name.labels().count() > network.ndots;
        names.insert(if has_enough_dots { 0 } else { names.len() }, name.clone());
        names
    }
}
