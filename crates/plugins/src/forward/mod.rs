//! `forward`: has other servers answer.

mod address;
mod lookup;
mod metrics;
mod setup;
mod targets;
#[cfg(test)]
mod tests;
mod tls;
mod trust;

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use doorstep_corefile::{Diagnostic, Directive, Span};
use doorstep_server::{Link, Plugin, Remark, Request, Resolution, Setup, Step, Tasks, Zones};
use doorstep_upstream::{Forwarder, Policy};
use doorstep_wire::{Answer, Name, Rcode, Rtype, Section};

/// All of a block's `forward` lines. The first that takes a name gets it.
pub struct Forward {
    rules: Vec<Rule>,
    from: Zones,
    /// For each of `from`, the rules that name it, in the order written.
    by_zone: Vec<Vec<usize>>,
}

struct Rule {
    span: Span,
    from: Vec<Name>,
    except: Zones,
    forwarder: Forwarder,
    /// Set if the block has `loop`.
    loop_zone: Option<Name>,
    max_concurrent: Option<usize>,
    concurrent: AtomicUsize,
    /// The rcodes, and whether an empty answer, pass the query to the next rule.
    next: Vec<Rcode>,
    next_on_nodata: bool,
}

impl Plugin for Forward {
    fn setup(directives: &[Directive], setup: &mut Setup<'_>) -> Result<Option<Forward>, Diagnostic> {
        setup.block.any_class = true;
        let rules = setup.each(directives, setup::read_rule);
        let (mut from, mut by_zone) = (Zones::default(), Vec::<Vec<usize>>::new());
        for (index, rule) in rules.iter().enumerate() {
            for zone in &rule.from {
                let position = from.insert(zone.clone());
                by_zone.resize_with(from.as_slice().len(), Vec::new);
                by_zone[position].push(index);
            }
        }
        let forward = Forward { rules, from, by_zone };
        setup::warn_of_shadowed(&forward, setup);
        Ok(Some(forward))
    }

    fn start(self: Arc<Self>, tasks: &mut Tasks) {
        metrics::REJECTED.with(&[]);
        self.rules.iter().for_each(|rule| rule.forwarder.start(rule.loop_zone.as_ref(), tasks));
    }

    fn on_query(&self, request: &mut Request, answer: &mut Answer, _: Link<'_>) -> Step {
        let Some(index) = self.first_rule(request.name(), 0) else { return Step::Next };
        if self.rules[index].forwarder.catches_probe(request) {
            return request.fail(answer, Rcode::SERVFAIL, "a loop probe came back");
        }
        // A transfer is many messages, and passing on only the first would be a wrong answer.
        if matches!(request.rtype(), Rtype::AXFR | Rtype::IXFR) {
            return request.fail(answer, Rcode::REFUSED, "zone transfers are not forwarded");
        }
        Step::Wait
    }

    fn resolve<'a>(&'a self, request: &'a mut Request, answer: &'a mut Answer, link: Link<'a>) -> Resolution<'a> {
        Box::pin(async move {
            if !request.may_wait() {
                return std::future::pending().await;
            }
            let mut from = 0;
            while let Some(index) = self.first_rule(request.name(), from) {
                let rule = &self.rules[index];
                rule.ask(request, answer).await;
                from = index + 1;
                if from == self.rules.len() || !rule.passes_on(request, answer) {
                    return;
                }
            }
            link.next(request, answer).await;
        })
    }

    fn metadata(&self, request: &Request, label: &str) -> Option<String> {
        request.upstream.filter(|_| label == "forward/upstream").map(|upstream| upstream.to_string())
    }

    fn upstreams(&self, request: &Request) -> Vec<SocketAddr> {
        let rule = self.first_rule(request.name(), 0).map(|index| &self.rules[index]);
        rule.iter().flat_map(|rule| rule.forwarder.upstreams()).map(|upstream| upstream.target.address).collect()
    }

    fn explain(&self, request: &Request, _: Link<'_>) -> Vec<Remark> {
        self.first_rule(request.name(), 0).map(|index| self.rules[index].describe()).into_iter().collect()
    }
}

impl Forward {
    /// The first rule from `from` on that takes the name.
    #[inline]
    fn first_rule(&self, name: &Name, from: usize) -> Option<usize> {
        let takes = |index: &usize| *index >= from && !self.rules[*index].except.contains(name);
        self.from.positions_of(name).filter_map(|position| self.by_zone[position].iter().copied().find(takes)).min()
    }

    /// Each line's upstreams.
    pub fn forwarders(&self) -> impl Iterator<Item = &Forwarder> {
        self.rules.iter().map(|rule| &rule.forwarder)
    }
}

impl Rule {
    async fn ask(&self, request: &mut Request, answer: &mut Answer) {
        let _place = match self.max_concurrent.map(|limit| Place::take(&self.concurrent, limit).ok_or(limit)) {
            Some(Err(limit)) => {
                metrics::REJECTED.with(&[]).inc();
                request.fail(answer, Rcode::REFUSED, format!("concurrent queries exceeded maximum {limit}"));
                return;
            }
            place => place,
        };
        let taken = self.forwarder.ask(request, |outcome| {
            let reply = outcome.map_err(ToString::to_string)?;
            answer.copy_from(&reply.answer);
            Ok::<_, String>(reply.from)
        });
        match taken.await {
            Ok(from) => request.upstream = Some(from),
            Err(failure) => _ = request.fail(answer, Rcode::SERVFAIL, failure),
        }
    }

    fn passes_on(&self, request: &Request, answer: &Answer) -> bool {
        let is_empty = answer.rcode() == Rcode::NOERROR && answer.count(Section::Answer) == 0;
        request.error.is_none() && (self.next.contains(&answer.rcode()) || self.next_on_nodata && is_empty)
    }

    fn describe(&self) -> Remark {
        let (settings, upstreams) = (self.forwarder.settings(), self.forwarder.upstreams());
        let names: Vec<_> = upstreams.iter().map(|upstream| upstream.target.address.to_string()).collect();
        let whom = match settings.policy {
            _ if names.is_empty() => "its upstreams".to_owned(),
            Policy::Sequential => names.join(", then "),
            Policy::Random | Policy::RoundRobin => names.join(" or "),
        };
        let how = match () {
            () if upstreams.iter().any(|upstream| upstream.target.tls.is_some()) => "TLS",
            () if settings.force_tcp => "TCP",
            () if settings.prefer_udp => "UDP, and TCP for a long answer",
            () => "the client's transport",
        };
        let unknown = if names.is_empty() { "; their addresses are unknown here" } else { "" };
        Remark::new(&self.span, format!("asks {whom} over {how}{unknown}"))
    }
}

/// Counts one query among those that a rule is waiting for.
struct Place<'a>(&'a AtomicUsize);

impl Place<'_> {
    fn take(count: &AtomicUsize, limit: usize) -> Option<Place<'_>> {
        let place = Place(count);
        (count.fetch_add(1, Relaxed) < limit).then_some(place)
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}
