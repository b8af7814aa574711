//! `errors`: logs why queries fail, in few lines however many do.

mod journal;
mod setup;
#[cfg(test)]
mod tests;

use std::backtrace::Backtrace;
use std::sync::{Arc, Once};
use std::time::Instant;

use doorstep_corefile::{Diagnostic, Directive};
use doorstep_server::{Link, Plugin, Request, Setup, Step, Tasks};
use doorstep_wire::Answer;
use journal::Journal;

pub struct Errors {
    journal: Journal,
    stacktrace: bool,
}

impl Plugin for Errors {
    fn setup(directives: &[Directive], setup: &mut Setup<'_>) -> Result<Option<Errors>, Diagnostic> {
        setup::read(directives, setup).map(Some)
    }

    fn on_query(&self, _: &mut Request, _: &mut Answer, _: Link<'_>) -> Step {
        Step::Review(0)
    }

    fn on_answer(&self, _: u64, request: &mut Request, answer: &mut Answer, _: Link<'_>) {
        if let Some(reason) = &request.error
            && let Some(level) = self.journal.count(reason, request.now)
        {
            log::log!(level, "plugin/errors: {} {} {}: {reason}", answer.rcode().0, request.name(), request.rtype());
        }
    }

    fn start(self: Arc<Self>, tasks: &mut Tasks) {
        if self.stacktrace {
            log_stack_at_panics();
        }
        tasks.spawn(async move {
            loop {
                let opened = self.journal.opened.notified();
                match self.journal.summarise(Some(Instant::now())) {
                    Some(due) => drop(tokio::time::timeout_at(due.into(), opened).await),
                    None => opened.await,
                }
            }
        });
    }
}

fn log_stack_at_panics() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let earlier = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            earlier(panic);
            // Standard error, like the panic's own message: the thread may hold the log's lock.
            eprintln!("{:#}", Backtrace::force_capture());
        }));
    });
}
