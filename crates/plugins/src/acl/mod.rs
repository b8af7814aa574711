//! `acl`: refuses, empties or drops queries by zone, type and client.

mod metrics;
mod setup;
#[cfg(test)]
mod tests;

use std::net::IpAddr;

use ahash::AHashMap;
use doorstep_corefile::{Diagnostic, Directive, Span};
use doorstep_server::{Link, Plugin, Remark, Request, Setup, Step, Zones};
use doorstep_wire::{Answer, OptionCode, Rcode, Rtype};
use ipnet::IpNet;
use smallvec::SmallVec;

/// Extended errors (RFC 8914, section 4).
const BLOCKED: u16 = 15;
const FILTERED: u16 = 17;

#[derive(Default)]
pub struct Acl {
    /// In the order written: the first that matches decides.
    rules: Vec<Rule>,
    zones: Zones,
    /// For each of `zones`, the tables that apply in it.
    tables_of_zone: Vec<SmallVec<[usize; 2]>>,
    /// One for each distinct list of zones.
    tables: Vec<Networks>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Action {
    Block,
    Filter,
    Drop,
    Allow,
}

struct Rule {
    action: Action,
    /// Empty for all.
    types: Vec<Rtype>,
    span: Span,
}

/// Rules by client network. A lookup takes one probe for each prefix length in use.
#[derive(Default)]
struct Networks {
    /// Of IPv4, and of IPv6.
    lengths: [Vec<u8>; 2],
    rules: AHashMap<IpNet, SmallVec<[usize; 2]>>,
}

impl Networks {
    fn insert(&mut self, network: IpNet, rule: usize) {
        let lengths = &mut self.lengths[usize::from(network.addr().is_ipv6())];
        if !lengths.contains(&network.prefix_len()) {
            lengths.push(network.prefix_len());
        }
        self.rules.entry(network.trunc()).or_default().push(rule);
    }

    /// For each network that holds `client`, its rules in order.
    fn holding(&self, client: IpAddr) -> impl Iterator<Item = &[usize]> {
        self.lengths[usize::from(client.is_ipv6())]
            .iter()
            .filter_map(move |&length| Some(self.rules.get(&IpNet::new(client, length).ok()?.trunc())?.as_slice()))
    }
}

impl Acl {
    /// The rule that decides, and the position of its longest zone that holds the name.
    fn decide(&self, request: &Request) -> Option<(&Rule, usize)> {
        let has_type = |&&rule: &&usize| {
            let types = &self.rules[rule].types;
            types.is_empty() || types.contains(&request.rtype())
        };
        let mut first: Option<(usize, usize)> = None;
        for zone in self.zones.positions_of(request.name()) {
            let lists = self.tables_of_zone[zone].iter().flat_map(|&at| self.tables[at].holding(request.client.ip()));
            for &rule in lists.filter_map(|rules| rules.iter().find(has_type)) {
                if first.is_none_or(|(earliest, _)| rule < earliest) {
                    first = Some((rule, zone));
                }
            }
        }
        first.map(|(rule, zone)| (&self.rules[rule], zone))
    }
}

impl Plugin for Acl {
    fn setup(directives: &[Directive], setup: &mut Setup<'_>) -> Result<Option<Acl>, Diagnostic> {
        Ok(Some(setup::read(directives, setup)))
    }

    fn on_query(&self, request: &mut Request, answer: &mut Answer, link: Link<'_>) -> Step {
        let (action, zone) = self.decide(request).map_or((Action::Allow, 0), |(rule, zone)| (rule.action, zone));
        link.per_route(|_| metrics::Counters::new(&self.zones)).count(action, link.route(), &self.zones, zone);
        let (rcode, reason) = match action {
            Action::Allow => return Step::Next,
            Action::Filter => (Rcode::NOERROR, FILTERED),
            Action::Block | Action::Drop => (Rcode::REFUSED, BLOCKED),
        };
        request.silenced = action == Action::Drop;
        answer.reset(&request.query.question, rcode);
        answer.options.push(OptionCode::EXTENDED_ERROR, &reason.to_be_bytes());
        Step::Done
    }

    fn explain(&self, request: &Request, _: Link<'_>) -> Vec<Remark> {
        let remark = self.decide(request).map(|(rule, _)| {
            let verb = match rule.action {
                Action::Allow => "allows",
                Action::Block => "refuses",
                Action::Filter => "gives an empty answer to",
                Action::Drop => "drops",
            };
            Remark::new(&rule.span, format!("{verb} this query from {}", request.client.ip()))
        });
        remark.into_iter().collect()
    }
}
