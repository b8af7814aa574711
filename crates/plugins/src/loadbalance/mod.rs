//! `loadbalance`: varies the order of addresses and mail servers, so that clients spread out.

mod setup;
#[cfg(test)]
mod tests;
mod weights;

use doorstep_corefile::{Diagnostic, Directive};
use doorstep_server::{Link, Plugin, Remark, Request, Setup, Step};
use doorstep_wire::{Answer, Rcode, Record, Rtype, Section};
use ipnet::IpNet;
use rand::seq::SliceRandom;
use weights::Weights;

#[derive(Default)]
pub struct Loadbalance {
    /// `None` shuffles evenly.
    weights: Option<Weights>,
    preferred: Vec<IpNet>,
}

impl Loadbalance {
    /// Puts aliases before addresses and each name's addresses together, which they nearly always are.
    fn regroup(&self, records: &mut [Record]) {
        let rank = |record: &Record| match record.rtype {
            Rtype::A | Rtype::AAAA => 1,
            Rtype::MX => 2,
            _ => 0,
        };
        records.sort_by_cached_key(|record| {
            (rank(record), (rank(record) == 1).then(|| (record.rtype, record.name.as_wire().to_vec())))
        });
        if self.weights.is_none() {
            let first_mx = records.partition_point(|record| record.rtype != Rtype::MX);
            records[first_mx..].shuffle(&mut rand::rng());
        }
    }
}

/// Whether the answer section is more than aliases and then addresses of one type, in a way that matters.
fn needs_regrouping(answer: &Answer) -> bool {
    let (mut address_type, mut has_mx) = (None, false);
    answer.section(Section::Answer).any(|record| match record.rtype() {
        rtype @ (Rtype::A | Rtype::AAAA) => address_type.replace(rtype).is_some_and(|earlier| earlier != rtype),
        Rtype::CNAME => address_type.is_some(),
        Rtype::MX => std::mem::replace(&mut has_mx, true),
        _ => false,
    })
}

impl Plugin for Loadbalance {
    fn setup(directives: &[Directive], setup: &mut Setup<'_>) -> Result<Option<Loadbalance>, Diagnostic> {
        Ok(Some(setup::read(directives, setup)))
    }

    fn on_query(&self, _: &mut Request, _: &mut Answer, _: Link<'_>) -> Step {
        Step::Review(0)
    }

    fn on_answer(&self, _: u64, request: &mut Request, answer: &mut Answer, _: Link<'_>) {
        let is_transfer = matches!(request.rtype(), Rtype::AXFR | Rtype::IXFR);
        let has_choice = Section::ALL.iter().any(|&section| answer.count(section) > 1);
        if !has_choice || is_transfer || answer.rcode() != Rcode::NOERROR {
            return;
        }
        if needs_regrouping(answer) {
            answer.edit(|sections| self.regroup(&mut sections.answer));
        }
        answer.arrange_addresses(|first, addresses| {
            match &self.weights {
                None => addresses.shuffle(&mut rand::rng()),
                Some(weights) => addresses.swap(0, weights.draw(&first.name(), addresses)),
            }
            if !self.preferred.is_empty() {
                addresses.sort_by_key(|(address, _)| {
                    self.preferred.iter().position(|network| network.contains(address)).unwrap_or(usize::MAX)
                });
            }
        });
    }

    fn explain(&self, request: &Request, link: Link<'_>) -> Vec<Remark> {
        let how = if self.weights.is_some() { "draws the first address by weight" } else { "shuffles the addresses" };
        let then = if self.preferred.is_empty() { "" } else { ", then puts those of preferred networks first" };
        link.remark_if(matches!(request.rtype(), Rtype::A | Rtype::AAAA), format!("{how}{then}"))
    }
}
