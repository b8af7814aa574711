//! Serves one message, the same way on every transport.

use std::cell::RefCell;
use std::future::poll_fn;
use std::net::{Ipv4Addr, SocketAddr};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::Instant;

use doorstep_wire::{Answer, Query, Rcode, Rejection};

use super::link::OwnedLink;
use super::observer;
use crate::budget::{self, Refusal, Waiting};
use crate::metrics::{Counter, Family};
use crate::{Link, Request, Router, Transport};

static REJECTED: Family<Counter> =
    Family::counter("doorstep_rejected_messages_total", "Messages that were no query that can be served.", &["reply"]);

/// Enough for a few batches of misses. More are made and freed as needed.
const SPARE_JOBS: usize = 256;
/// A job that held a longer answer is freed, so that spare ones stay small.
const SPARE_ANSWER_LEN: usize = 1232;

thread_local! {
    #[expect(clippy::vec_box, reason = "a job keeps its address as it moves between the listener, a task and here")]
    static SPARE: RefCell<Vec<Box<Job>>> = const { RefCell::new(Vec::new()) };
}

/// The memory that one query needs. A listener reuses one until a query must wait and takes it along.
pub struct Job {
    pub request: Request,
    pub answer: Answer,
    rejection: Option<Rejection>,
}

/// What became of a message.
pub enum Served {
    /// The job holds its reply, or knows that it gets none.
    Now,
    Later(Pending),
}

/// A query that waits.
pub struct Pending {
    job: Box<Job>,
    waiter: OwnedLink,
    slot: Waiting,
}

impl Job {
    pub fn take() -> Box<Job> {
        SPARE.with_borrow_mut(Vec::pop).unwrap_or_else(|| {
            let request = Request::new(Query::default(), (Ipv4Addr::UNSPECIFIED, 0).into());
            Box::new(Job { request, answer: Answer::default(), rejection: None })
        })
    }

    pub fn recycle(self: Box<Job>) {
        if self.answer.capacity() <= SPARE_ANSWER_LEN {
            SPARE.with_borrow_mut(|spare| spare.extend((spare.len() < SPARE_JOBS).then_some(self)));
        }
    }

    /// Says who sent the next message, and how.
    #[inline]
    pub fn set_ends(&mut self, transport: Transport, client: SocketAddr, local: SocketAddr) {
        let canonical = |address: SocketAddr| SocketAddr::new(address.ip().to_canonical(), address.port());
        (self.request.transport, self.request.client, self.request.local) =
            (transport, canonical(client), canonical(local));
    }

    /// Runs `message` through its chain, as far as that goes without waiting.
    #[inline]
    pub fn serve(self: &mut Box<Job>, router: &Arc<Router>, message: &[u8], now: Instant) -> Served {
        self.rejection = self.request.query.scan(message).err();
        if let Some(rejection) = self.rejection {
            count_rejection(rejection);
            return Served::Now;
        }
        self.request.restart(now);
        match catch_unwind(AssertUnwindSafe(|| self.run(router))) {
            Ok(Some((waiter, slot))) => {
                let mut fresh = Job::take();
                fresh.set_ends(self.request.transport, self.request.client, self.request.local);
                return Served::Later(Pending { job: std::mem::replace(self, fresh), waiter, slot });
            }
            Ok(None) => {}
            Err(_) => self.rejection = Some(Rejection::Reply(Rcode::SERVFAIL)),
        }
        Served::Now
    }

    #[inline]
    fn run(&mut self, router: &Arc<Router>) -> Option<(OwnedLink, Waiting)> {
        let Job { request, answer, .. } = self;
        let Some(head) = router.route(request) else {
            answer.reset(&request.query.question, Rcode::REFUSED);
            router.unrouted().count(request, answer);
            observer::show(request, answer);
            return None;
        };
        if let Some(waiter) = head.advance(request, answer).or_else(|| head.unwind(0, request, answer)) {
            let kept = if answer.capacity() > SPARE_ANSWER_LEN { free_leftovers(request, answer) } else { 0 };
            match Waiting::admit(request.client.ip(), &request.query, kept) {
                Ok(slot) => return Some((waiter.to_owned(), slot)),
                Err(refusal) => self.resolve_without_waiting(waiter, refusal),
            }
        }
        self.finish();
        None
    }

    /// Some plugins ask to wait and then find what they need in a cache. Only a real wait is shed.
    /// The refusal holds for the whole way out, since plugins that see `may_wait` unset may never finish.
    #[cold]
    fn resolve_without_waiting(&mut self, first: Link<'_>, refusal: Refusal) {
        let Job { request, answer, .. } = self;
        request.may_wait = false;
        let (mut waiter, mut is_shed) = (Some(first), false);
        while let Some(link) = waiter {
            if pin!(link.resolve(request, answer)).poll(&mut Context::from_waker(Waker::noop())).is_pending() {
                request.fail(answer, Rcode::SERVFAIL, refusal.message());
                is_shed = true;
            }
            waiter = link.unwind(0, request, answer);
        }
        if is_shed {
            budget::count_shed(refusal.label());
        }
    }

    #[inline]
    fn finish(&mut self) {
        self.request.settle(0, &mut self.answer);
        observer::show(&self.request, &self.answer);
    }

    #[inline]
    pub fn has_reply(&self) -> bool {
        self.rejection.map_or(!self.request.silenced, |rejection| rejection != Rejection::Silence)
    }

    #[inline]
    pub fn write_reply(&self, out: &mut Vec<u8>) {
        match self.rejection {
            Some(Rejection::Reply(rcode)) => self.request.query.write_rejection(rcode, out),
            _ => self.answer.write_reply(&self.request.query, self.request.reply_limit(), out),
        }
    }
}

impl Pending {
    /// Waits for the answer, and gives the job that holds it to `reply`.
    pub async fn complete(mut self, reply: impl FnOnce(&Job)) {
        let finished = {
            let mut work = pin!(async {
                let mut waiter = Some(self.waiter.borrow());
                while let Some(link) = waiter {
                    link.resolve(&mut self.job.request, &mut self.job.answer).await;
                    waiter = link.unwind(0, &mut self.job.request, &mut self.job.answer);
                }
                self.job.finish();
            });
            poll_fn(|context| match catch_unwind(AssertUnwindSafe(|| work.as_mut().poll(context))) {
                Ok(poll) => poll.map(|()| true),
                Err(_) => Poll::Ready(false),
            })
            .await
        };
        if !finished {
            self.job.rejection = Some(Rejection::Reply(Rcode::SERVFAIL));
        }
        reply(&self.job);
        self.job.recycle();
        drop(self.slot);
    }
}

/// A query that waits would take along the memory of a long hit served before it. Returns how much it still holds.
#[cold]
fn free_leftovers(request: &Request, answer: &mut Answer) -> usize {
    if !answer.is_for(&request.query.question) {
        *answer = Answer::default();
    }
    answer.capacity()
}

#[cold]
fn count_rejection(rejection: Rejection) {
    let reply = match rejection {
        Rejection::Silence => "none",
        Rejection::Reply(Rcode::BADVERS) => "BADVERS",
        Rejection::Reply(rcode) => rcode.name().unwrap_or_default(),
    };
    REJECTED.with(&[reply]).inc();
}
