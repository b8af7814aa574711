//! `k8s_external`: the addresses that Services have outside the cluster.

mod names;
mod setup;
#[cfg(test)]
mod tests;

use doorstep_corefile::{Diagnostic, Directive};
use doorstep_server::{Link, Plugin, Remark, Request, Resolution, Setup, Step};
use doorstep_wire::Answer;

use crate::kubernetes::authority::{self, Authority};
use names::Names;

pub struct External {
    authority: Authority,
    /// The label under which the zone's name server lives.
    apex: String,
    headless: bool,
}

impl External {
    fn names<'a>(&'a self, link: Link<'a>) -> Option<Names<'a>> {
        Some(Names { external: self, kubernetes: link.plugin()? })
    }
}

impl Plugin for External {
    fn setup(directives: &[Directive], setup: &mut Setup<'_>) -> Result<Option<External>, Diagnostic> {
        setup::read(setup.once(directives).map_err(Diagnostic::only_here)?, setup).map(Some)
    }

    fn on_query(&self, request: &mut Request, answer: &mut Answer, link: Link<'_>) -> Step {
        let names = self.authority.zones.contains(request.name()).then(|| self.names(link)).flatten();
        names.map_or(Step::Next, |names| authority::serve(&names, || names.kubernetes.index(), request, answer))
    }

    fn resolve<'a>(&'a self, request: &'a mut Request, answer: &'a mut Answer, link: Link<'a>) -> Resolution<'a> {
        Box::pin(authority::complete(request, answer, link))
    }

    fn on_answer(&self, _: u64, request: &mut Request, answer: &mut Answer, link: Link<'_>) {
        if let Some(names) = self.names(link) {
            authority::review(&names, request, answer);
        }
    }

    fn explain(&self, request: &Request, _: Link<'_>) -> Vec<Remark> {
        self.authority.explain(request, "the external addresses of the cluster's Services")
    }
}
