use std::sync::Arc;

use doorstep_corefile::{Diagnostic, Directive, Source};
use doorstep_server::{Harness, Link, Loader, Plugin, Request, Resolution, Setup, Step};
use doorstep_wire::Answer;

use crate::testing::{Fixture, refusal, upstream};

struct Stall;

impl Plugin for Stall {
    fn setup(_: &[Directive], _: &mut Setup<'_>) -> Result<Option<Stall>, Diagnostic> {
        Ok(Some(Stall))
    }

    fn on_query(&self, _: &mut Request, _: &mut Answer, _: Link<'_>) -> Step {
        Step::Wait
    }

    fn resolve<'a>(&'a self, _: &'a mut Request, _: &'a mut Answer, _: Link<'a>) -> Resolution<'a> {
        Box::pin(std::future::pending())
    }
}

#[test]
fn a_query_that_waits_too_long_fails() {
    let loader = Loader::new(Arc::new(crate::registry().with::<Stall>("stall")));
    let loaded = loader.load(&Source::new("Corefile", ". {\ncancel 5ms\nstall\n}"));
    assert_eq!(Fixture(Harness::new(&loaded.config)).ask("a.test A").rcode, "SERVFAIL");
}

#[test]
fn other_queries_are_not_disturbed() {
    upstream(|_, _| {});
    assert_eq!(Fixture::new("cancel\nmock").ask("a.test A").rcode, "NOERROR");
    assert_eq!(refusal("cancel 0s").0, "0s");
}
