//! `prometheus`: counts a block's queries, and serves all metrics.

mod page;
mod process;
mod setup;
#[cfg(test)]
mod tests;

use doorstep_corefile::{Diagnostic, Directive};
use doorstep_server::metrics::traffic::Traffic;
use doorstep_server::{Link, Plugin, Request, Setup, Step};
use doorstep_wire::Answer;

pub use page::metrics_page;

pub struct Prometheus;

impl Plugin for Prometheus {
    fn setup(directives: &[Directive], setup: &mut Setup<'_>) -> Result<Option<Prometheus>, Diagnostic> {
        setup::read(directives, setup).map(|()| Some(Prometheus))
    }

    fn on_query(&self, _: &mut Request, _: &mut Answer, _: Link<'_>) -> Step {
        Step::Review(0)
    }

    fn on_answer(&self, _: u64, request: &mut Request, answer: &mut Answer, link: Link<'_>) {
        let traffic = link.per_route(|route| {
            Traffic::new(&route.server, &route.zone.to_string(), route.view(), route.block.chain.len())
        });
        traffic.count(request, answer);
    }
}
