// src/main.rs
use doorstep::plugin::corefile::{Diagnostic, Directive};
use doorstep::plugin::metrics::{Counter, Family};
use doorstep::plugin::wire::{Answer, Rcode};
use doorstep::plugin::{Link, Plugin, Registry, Remark, Request, Setup, Step, Zones};

#[cfg(test)]
mod tests;

static DENIED: Family<Counter> = Family::counter("my_denied_total", "Queries that were denied.", &["server"]);

struct Deny {
    zones: Zones,
}

impl Plugin for Deny {
    fn setup(lines: &[Directive], setup: &mut Setup<'_>) -> Result<Option<Deny>, Diagnostic> {
        let line = setup.once(lines)?;
        line.no_options()?;
        Ok(Some(Deny { zones: setup.zones(line.at_least(1)?)? }))
    }

    fn on_query(&self, request: &mut Request, answer: &mut Answer, link: Link<'_>) -> Step {
        if !self.zones.contains(request.name()) {
            return Step::Next;
        }
        link.per_route(|route| DENIED.with(&[&route.server])).inc();
        request.begin_answer(answer, Rcode::NXDOMAIN);
        Step::Done
    }

    fn explain(&self, request: &Request, link: Link<'_>) -> Vec<Remark> {
        let zone = self.zones.find(request.name());
        zone.map_or_else(Vec::new, |zone| link.remark_if(true, format!("denies all of {zone}")))
    }
}

fn registry() -> Registry {
    doorstep::registry().with_before::<Deny>("deny", "cache")
}

fn main() -> std::process::ExitCode {
    doorstep::main(registry())
}
