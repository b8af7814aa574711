//! A directive that stands in for an upstream.

use std::cell::RefCell;

use doorstep_corefile::{Diagnostic, Directive};
use doorstep_server::{Link, Plugin, Request, Resolution, Setup, Step};
use doorstep_wire::{Answer, Flag, Rcode};

type Script = Box<dyn Fn(&mut Request, &mut Answer)>;

thread_local! {
    static SCRIPT: RefCell<Option<Script>> = const { RefCell::new(None) };
    static ASKED: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

/// Says how `mock` answers from now on. `script` gets an empty NOERROR with RA set.
pub fn upstream(script: impl Fn(&mut Request, &mut Answer) + 'static) {
    SCRIPT.set(Some(Box::new(script)));
}

/// The questions that reached `mock` since the last call, as `NAME TYPE`.
pub fn asked() -> Vec<String> {
    ASKED.take()
}

pub struct Mock;

impl Plugin for Mock {
    fn setup(_: &[Directive], setup: &mut Setup<'_>) -> Result<Option<Mock>, Diagnostic> {
        setup.block.any_class = true;
        Ok(Some(Mock))
    }

    fn on_query(&self, _: &mut Request, _: &mut Answer, _: Link<'_>) -> Step {
        Step::Wait
    }

    fn resolve<'a>(&'a self, request: &'a mut Request, answer: &'a mut Answer, _: Link<'a>) -> Resolution<'a> {
        Box::pin(async {
            ASKED.with_borrow_mut(|asked| asked.push(format!("{} {}", request.name(), request.rtype())));
            answer.reset(&request.query.question, Rcode::NOERROR);
            answer.set_flag(Flag::RecursionAvailable, true);
            SCRIPT.with_borrow(|script| script.as_ref().expect("call `upstream` first")(request, answer));
        })
    }
}
