//! What a directive implements.

use std::any::Any;
use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::Arc;

use doorstep_corefile::{Diagnostic, Directive, Span};
use doorstep_wire::Answer;
use tokio::task::JoinSet;

use crate::{Link, Request, Setup};

/// What a plugin decides about a query.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// Pass it on.
    Next,
    /// Pass it on, and call [`Plugin::on_answer`] with this note once there is an answer.
    Review(u64),
    /// The answer is written.
    Done,
    /// Call [`Plugin::resolve`] in a task.
    Wait,
}

/// The work of [`Plugin::resolve`]. It stays on its thread, so it need not be `Send`.
pub type Resolution<'a> = Pin<Box<dyn Future<Output = ()> + 'a>>;

/// One directive of one server block.
///
/// A query meets its block's plugins in the registry's order. `on_query` and `on_answer` run inside the receive loop,
/// on any worker thread, and must not block.
pub trait Plugin: Any + Send + Sync {
    /// Reads all of a block's lines with this directive's name: one or more, in the order written.
    ///
    /// This must be pure (no socket, task or log line), since `check` calls it too. Return `None` if the directive only
    /// changes [`Setup::block`].
    ///
    /// Mark a finding that does not hold for CoreDNS with [`Diagnostic::only_here`].
    fn setup(directives: &[Directive], setup: &mut Setup<'_>) -> Result<Option<Self>, Diagnostic>
    where
        Self: Sized;

    /// Sees a query on its way in. `answer` holds leftovers until [`Answer::reset`] or the like is called.
    fn on_query(&self, _request: &mut Request, _answer: &mut Answer, _link: Link<'_>) -> Step {
        Step::Next
    }

    /// After [`Step::Wait`], writes the answer, perhaps with [`Link::next`] or [`Link::lookup`].
    fn resolve<'a>(&'a self, request: &'a mut Request, answer: &'a mut Answer, link: Link<'a>) -> Resolution<'a> {
        link.next(request, answer)
    }

    /// After [`Step::Review`], sees the answer on its way out, also if it is a failure.
    /// To work on it further in `resolve`, call [`Request::wait_after_review`].
    fn on_answer(&self, _note: u64, _request: &mut Request, _answer: &mut Answer, _link: Link<'_>) {}

    /// Called once before the first query. A plugin that a reload keeps is not started again.
    fn start(self: Arc<Self>, _tasks: &mut Tasks) {}

    /// Whether it can answer yet. A reload waits a little for this, and `ready` reports it.
    fn is_ready(&self) -> bool {
        true
    }

    /// The value that this plugin publishes under a label such as `forward/upstream`.
    fn metadata(&self, _request: &Request, _label: &str) -> Option<String> {
        None
    }

    /// Says what `on_query` would do to this request, or nothing if it would pass untouched.
    fn explain(&self, _request: &Request, _link: Link<'_>) -> Vec<Remark> {
        Vec::new()
    }

    /// The servers that it would ask about this request, so that `explain` can follow the query there.
    fn upstreams(&self, _request: &Request) -> Vec<SocketAddr> {
        Vec::new()
    }

    /// State worth handing to the same plugin in a new process.
    fn export_state(&self) -> Vec<u8> {
        Vec::new()
    }

    /// Takes what `export_state` gave. It may come from another version, so check it.
    fn import_state(&self, _state: &[u8]) {}
}

/// One sentence of [`Plugin::explain`], with the Corefile line that it is about.
#[derive(Clone, Debug)]
pub struct Remark {
    pub span: Span,
    pub text: String,
}

impl Remark {
    pub fn new(span: &Span, text: impl Into<String>) -> Remark {
        Remark { span: span.clone(), text: text.into() }
    }
}

/// A plugin's background work. It runs on the control thread, and ends when a reload drops the plugin.
#[derive(Debug, Default)]
pub struct Tasks(JoinSet<()>);

impl Tasks {
    pub fn spawn(&mut self, task: impl Future<Output = ()> + 'static) {
        self.0.spawn_local(task);
    }
}
