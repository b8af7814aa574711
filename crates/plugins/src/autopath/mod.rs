//! `autopath`: walks a client's search path for it.
//!
//! It stands before `cache`, which therefore stores each step under its own name and never the outcome of a walk.

mod metrics;
mod setup;
#[cfg(test)]
mod tests;

use doorstep_corefile::{Diagnostic, Directive, Span};
use doorstep_server::{Link, Plugin, Remark, Request, Resolution, Setup, Step, Zones};
use doorstep_wire::{Answer, Flag, Name, Question, Rcode, Record, Rtype};

use crate::kubernetes::Kubernetes;

pub struct Autopath {
    zones: Zones,
    /// Whether a pod's three cluster domains come before `search`.
    for_pods: bool,
    search: Vec<Name>,
    span: Span,
}

impl Autopath {
    /// The client's search path, if the name is its first guess along it.
    fn path(&self, request: &Request, link: Link<'_>) -> Option<Vec<Name>> {
        let name = Some(request.name()).filter(|name| self.zones.contains(name))?;
        let is_below = |domain: &Name| name != domain && name.is_within(domain);
        if !self.for_pods {
            return self.search.first().is_some_and(is_below).then(|| self.search.clone());
        }
        let kubernetes = link.plugin::<Kubernetes>()?;
        let (zone, index) = (kubernetes.zones().find(name)?, kubernetes.index()?);
        let pod = index.client(request.client.ip()).filter(|pod| pod.has_cluster_search_path)?;
        let first = Name::under([&pod.namespace, "svc"], zone).ok().filter(is_below)?;
        let services = first.parent()?;
        Some([first, services, zone.clone()].into_iter().chain(self.search.iter().cloned()).collect())
    }

    /// Leaves the first answer in place unless a later guess exists. After a failure it cannot know whether a still
    /// later one is what the client would get, so the client is left to go on by itself.
    async fn walk(&self, request: &mut Request, answer: &mut Answer, link: Link<'_>) {
        let path = self.path(request, link);
        link.next(request, answer).await;
        let Some(path) = path else { return };
        if is_absent(request, answer) {
            let (asked, mut found, root) = (request.query.question.clone(), Answer::default(), Name::root());
            for domain in path[1..].iter().chain([&root]) {
                let Ok(name) = Name::under(asked.name.labels_under(&path[0]).into_iter().flatten(), domain) else {
                    continue;
                };
                request.replace_question(Question { name, ..asked.clone() }, 0);
                link.next(request, &mut found).await;
                request.restore_question();
                if !is_absent(request, &found) {
                    break;
                }
            }
            request.error = None;
            if found.rcode() == Rcode::NOERROR {
                answer.copy_from(&found);
                alias(answer, &asked);
            }
        }
        if answer.rcode() == Rcode::NOERROR {
            link.per_route(|route| metrics::SUCCESSES.with(&[&route.server])).inc();
        }
    }
}

fn is_absent(request: &Request, answer: &Answer) -> bool {
    answer.rcode() == Rcode::NXDOMAIN || request.declined
}

/// Makes the answer to another name one to `asked`.
fn alias(answer: &mut Answer, asked: &Question) {
    let (mut sections, target) = (answer.sections(), answer.question().name);
    if let Some(first) = sections.answer.first() {
        sections.answer.insert(0, Record::new(asked.name.clone(), Rtype::CNAME, first.ttl, target.as_wire()));
    }
    answer.rebuild(asked, &sections);
    answer.set_flag(Flag::AuthenticData, false);
}

impl Plugin for Autopath {
    fn setup(directives: &[Directive], setup: &mut Setup<'_>) -> Result<Option<Autopath>, Diagnostic> {
        setup::read(setup.once(directives).map_err(Diagnostic::only_here)?, setup).map(Some)
    }

    fn on_query(&self, request: &mut Request, _: &mut Answer, link: Link<'_>) -> Step {
        if self.path(request, link).is_some() { Step::Wait } else { Step::Next }
    }

    fn resolve<'a>(&'a self, request: &'a mut Request, answer: &'a mut Answer, link: Link<'a>) -> Resolution<'a> {
        Box::pin(self.walk(request, answer, link))
    }

    fn explain(&self, request: &Request, link: Link<'_>) -> Vec<Remark> {
        let of_cluster = || link.plugin::<Kubernetes>().is_some_and(|plugin| plugin.zones().contains(request.name()));
        let text = match self.path(request, link) {
            Some(_) => "tries the rest of the search path if this name does not exist",
            None if self.for_pods && self.zones.contains(request.name()) && of_cluster() => {
                "tries the rest of a pod's search path if this name is under the pod's own namespace and does not exist"
            }
            None => return Vec::new(),
        };
        vec![Remark::new(&self.span, text)]
    }
}
