//! CoreDNS's metrics of requests and responses.

use std::sync::OnceLock;

use doorstep_wire::{Answer, Rtype};

use super::{Buckets, Counter, Family, Histogram, SECONDS};
use crate::{Request, Transport};

static BYTES: Buckets = Buckets {
    bounds: &[0, 100, 200, 300, 400, 511, 1023, 2047, 4095, 8291, 16_000, 32_000, 48_000, 64_000],
    units_per_one: 1.0,
};

static REQUESTS: Family<Counter> = Family::counter(
    "coredns_dns_requests_total",
    "Queries received.",
    &["server", "zone", "view", "proto", "family", "type"],
);
static DO_REQUESTS: Family<Counter> =
    Family::counter("coredns_dns_do_requests_total", "Queries that had the DO bit set.", &["server", "zone", "view"]);
static RESPONSES: Family<Counter> = Family::counter(
    "coredns_dns_responses_total",
    "Answers, by rcode and by the directive that gave them.",
    &["server", "zone", "view", "rcode", "plugin"],
);
static DURATION: Family<Histogram> = Family::histogram(
    "coredns_dns_request_duration_seconds",
    "Time from query to answer.",
    &["server", "zone", "view"],
    &SECONDS,
);
static REQUEST_SIZE: Family<Histogram> = Family::histogram(
    "coredns_dns_request_size_bytes",
    "Sizes of queries.",
    &["server", "zone", "view", "proto"],
    &BYTES,
);
static RESPONSE_SIZE: Family<Histogram> = Family::histogram(
    "coredns_dns_response_size_bytes",
    "Sizes of answers.",
    &["server", "zone", "view", "proto"],
    &BYTES,
);

/// The types that get a label of their own, the commonest first. Clients choose the type, so the list must be closed.
#[rustfmt::skip]
const TYPES: [Rtype; 19] = [
    Rtype::A, Rtype::AAAA, Rtype::PTR, Rtype::SRV, Rtype::TXT, Rtype::HTTPS, Rtype::CNAME, Rtype::MX, Rtype::NS, Rtype::SOA,
    Rtype::SVCB, Rtype::DNSKEY, Rtype::DS, Rtype::NSEC, Rtype::NSEC3, Rtype::RRSIG, Rtype::IXFR, Rtype::AXFR, Rtype::ANY,
];

/// Rcodes from here on are not assigned, and share one label.
pub const RCODES: usize = 24;

/// An rcode's place in a table of `RCODES + 1` series.
#[inline]
pub fn rcode_index(answer: &Answer) -> usize {
    usize::from(answer.rcode().0).min(RCODES)
}

pub fn rcode_label(answer: &Answer) -> String {
    if rcode_index(answer) < RCODES { answer.rcode().to_string() } else { "other".to_owned() }
}

/// The series of one zone on one listener. Each is made when it is first needed.
pub struct Traffic {
    labels: [String; 3],
    /// By transport, family and type.
    requests: [[[OnceLock<Counter>; TYPES.len() + 1]; 2]; 2],
    do_requests: OnceLock<Counter>,
    /// By answerer and rcode.
    responses: Box<[[OnceLock<Counter>; RCODES + 1]]>,
    duration: Histogram,
    /// Of requests and of responses, by transport.
    sizes: [OnceLock<[Histogram; 2]>; 2],
}

impl Traffic {
    pub fn new(server: &str, zone: &str, view: &str, chain_len: usize) -> Traffic {
        Traffic {
            labels: [server, zone, view].map(str::to_owned),
            requests: Default::default(),
            do_requests: OnceLock::new(),
            responses: (0..=chain_len).map(|_| Default::default()).collect(),
            duration: DURATION.with(&[server, zone, view]),
            sizes: Default::default(),
        }
    }

    fn labels_and<'a>(&'a self, more: &[&'a str]) -> Vec<&'a str> {
        self.labels.iter().map(String::as_str).chain(more.iter().copied()).collect()
    }

    #[inline]
    pub fn count(&self, request: &Request, answer: &Answer) {
        let (proto, by_proto) = (request.transport.name(), usize::from(request.transport == Transport::Tcp));
        let by_family = usize::from(request.client.is_ipv6());
        let by_type = TYPES.iter().take_while(|&&rtype| rtype != request.rtype()).count();
        let requests = self.requests[by_proto][by_family][by_type].get_or_init(|| {
            let rtype = TYPES.get(by_type).map_or("other".to_owned(), Rtype::to_string);
            REQUESTS.with(&self.labels_and(&[proto, ["1", "2"][by_family], &rtype]))
        });
        requests.inc();
        if request.query.received_edns().is_some_and(|edns| edns.dnssec_ok) {
            self.do_requests.get_or_init(|| DO_REQUESTS.with(&self.labels_and(&[]))).inc();
        }

        let answerer = request.answerer().filter(|_| request.error.is_none());
        let responses =
            self.responses[answerer.map_or(0, |by| by.position + 1)][rcode_index(answer)].get_or_init(|| {
                RESPONSES.with(&self.labels_and(&[&rcode_label(answer), answerer.map_or("", |by| by.name)]))
            });
        responses.inc();

        self.duration.observe_duration(request.received().elapsed());
        let [request_size, response_size] = self.sizes[by_proto]
            .get_or_init(|| [&REQUEST_SIZE, &RESPONSE_SIZE].map(|family| family.with(&self.labels_and(&[proto]))));
        request_size.observe(request.query.received_len() as u64);
        response_size.observe(answer.reply_len(&request.query) as u64);
    }
}
