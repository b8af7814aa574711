//! A place in a block's chain, and the running of the chain from there.

use std::any::Any;
use std::sync::Arc;
use std::time::Instant;

use doorstep_wire::{Answer, Class, Question, Rcode};

use super::request::Review;
use crate::budget::Waiting;
use crate::{Answerer, Plugin, Remark, Request, Resolution, Route, Router, Step};

/// How deep lookups may nest, as when aliases lead to each other.
const MAX_DEPTH: u8 = 8;

/// Where a plugin stands: its listener, its route and its position.
#[derive(Clone, Copy)]
pub struct Link<'a> {
    router: &'a Arc<Router>,
    route: &'a Route,
    position: usize,
}

/// A [`Link`] that a task can own.
pub(crate) struct OwnedLink {
    router: Arc<Router>,
    route: usize,
    position: usize,
}

impl OwnedLink {
    pub fn borrow(&self) -> Link<'_> {
        Link { router: &self.router, route: &self.router.routes()[self.route], position: self.position }
    }
}

impl<'a> Link<'a> {
    /// The head of a route's chain.
    #[inline]
    pub fn new(router: &'a Arc<Router>, route: &'a Route) -> Link<'a> {
        Link { router, route, position: 0 }
    }

    #[inline]
    pub fn at(self, position: usize) -> Link<'a> {
        Link { position, ..self }
    }

    #[inline]
    pub fn route(self) -> &'a Route {
        self.route
    }

    /// This plugin's value for this route, made on first use: the place for metrics with the route's labels.
    ///
    /// # Panics
    /// If the plugin asks for two different types.
    #[inline]
    pub fn per_route<T: Any + Send + Sync>(self, make: impl FnOnce(&Route) -> T) -> &'a T {
        let value = self.route.states[self.position].get_or_init(|| Box::new(make(self.route)));
        value.downcast_ref().expect("a plugin keeps one type per route")
    }

    /// Another plugin of this block.
    pub fn plugin<P: Plugin>(self) -> Option<&'a P> {
        self.route.block.plugin()
    }

    /// For [`Plugin::explain`]: one remark at the directive's first line if it `applies`, or else none.
    pub fn remark_if(self, applies: bool, text: impl Into<String>) -> Vec<Remark> {
        Vec::from_iter(applies.then(|| Remark::new(&self.route.block.chain[self.position].span, text)))
    }

    /// What a plugin of this block publishes under `label`, if metadata is enabled for the request's name.
    pub fn metadata(self, request: &Request, label: &str) -> Option<String> {
        let block = &self.route.block;
        let enabled = block.settings.metadata.contains(&request.first_question().name);
        enabled.then(|| block.chain.iter().find_map(|stage| stage.plugin.metadata(request, label)))?
    }

    /// Has the rest of the chain answer the request. It may be called again with another question.
    pub fn next<'r>(self, request: &'r mut Request, answer: &'r mut Answer) -> Resolution<'r>
    where
        'a: 'r,
    {
        Box::pin(self.at(self.position + 1).run(request, answer))
    }

    /// Asks this listener another question on the client's behalf, from the top, as for an alias's target.
    pub async fn lookup(self, request: &Request, question: Question) -> Answer {
        self.try_lookup(request, question).await.unwrap_or_else(|failure| failure)
    }

    /// As [`Link::lookup`], but the answer is an error if no block or no directive serves the name at all.
    pub async fn try_lookup(self, request: &Request, mut question: Question) -> Result<Answer, Answer> {
        if question.class == Class::ANY {
            question.class = Class::IN;
        }
        let mut answer = Answer::new(&question, Rcode::SERVFAIL);
        let mut inner = request.fork();
        (inner.query.question, inner.depth, inner.will_be_stored) = (question, request.depth + 1, false);
        // The caller needs the whole answer, whatever the client's transport.
        inner.needs_whole_answer = true;
        if inner.depth > MAX_DEPTH {
            return Ok(answer);
        }
        inner.answerer = None;
        match self.router.route(&inner) {
            Some(link) => Box::pin(link.run(&mut inner, &mut answer)).await,
            None => {
                answer.set_rcode(Rcode::REFUSED);
                self.router.unrouted().count(&inner, &answer);
            }
        }
        if inner.answerer.is_some() { Ok(answer) } else { Err(answer) }
    }

    /// Runs `work` in a task of its own, on a copy of the request, as for a refresh that no client waits for.
    /// It counts as a waiting query of the client. Returns false, and does nothing, if there is no room for one.
    pub fn spawn(self, request: &Request, work: impl AsyncFnOnce(&mut Request, Link<'_>) + 'static) -> bool {
        let Ok(slot) = Waiting::admit(request.client.ip(), &request.query, 0) else { return false };
        let (link, mut request) = (self.to_owned(), Box::new(request.fork()));
        request.may_wait = true;
        tokio::task::spawn_local(async move {
            work(&mut request, link.borrow()).await;
            drop(slot);
        });
        true
    }

    pub(crate) fn to_owned(self) -> OwnedLink {
        OwnedLink { router: self.router.clone(), route: self.route.index, position: self.position }
    }

    /// Runs the chain from this position, there and back.
    async fn run(self, request: &mut Request, answer: &mut Answer) {
        let (reviews, replacements) = (request.reviews.len(), request.replacements());
        (request.error, request.declined) = (None, false);
        let mut waiter = self.advance(request, answer);
        while let Some(link) = waiter.take().or_else(|| self.unwind(reviews, request, answer)) {
            link.resolve(request, answer).await;
        }
        request.settle(replacements, answer);
    }

    /// Offers the query to each plugin from this position on. Returns the one that must wait, or else there is an answer.
    #[inline]
    pub(crate) fn advance(self, request: &mut Request, answer: &mut Answer) -> Option<Link<'a>> {
        for (position, stage) in self.route.block.chain.iter().enumerate().skip(self.position) {
            match stage.plugin.on_query(request, answer, self.at(position)) {
                Step::Next => {}
                Step::Review(note) => {
                    let replacements = request.replacements() as u32;
                    request.reviews.push(Review { position: position as u32, replacements, note });
                }
                step @ (Step::Done | Step::Wait) => {
                    request.answerer = Some(Answerer { name: stage.name, position });
                    return (step == Step::Wait).then_some(self.at(position));
                }
            }
        }
        request.answerer = None;
        request.fail(answer, Rcode::SERVFAIL, "no directive of this block answers the name");
        None
    }

    pub(crate) async fn resolve(self, request: &mut Request, answer: &mut Answer) {
        let block = &self.route.block;
        let deadline = block.settings.time_limit.and_then(|limit| request.received.checked_add(limit));
        let work = block.chain[self.position].plugin.resolve(request, answer, self);
        match deadline {
            None => work.await,
            // Boxed, so that the timer takes no room in the tasks of other blocks.
            Some(deadline) => {
                if Box::pin(tokio::time::timeout_at(deadline.into(), work)).await.is_err() {
                    request.fail(answer, Rcode::SERVFAIL, "there was no answer within the block's time limit");
                }
            }
        }
        request.now = request.now.max(Instant::now());
    }

    /// Shows the answer to the plugins that asked for it, from the innermost out, until `kept` of them are left.
    /// Stops at one that must wait, and returns it.
    #[inline]
    pub(crate) fn unwind(self, kept: usize, request: &mut Request, answer: &mut Answer) -> Option<Link<'a>> {
        while request.reviews.len() > kept
            && let Some(Review { position, replacements, note }) = request.reviews.pop()
        {
            if request.replacements() > replacements as usize {
                request.settle(replacements as usize, answer);
            }
            let position = position as usize;
            self.route.block.chain[position].plugin.on_answer(note, request, answer, self.at(position));
            if std::mem::take(&mut request.waits_after_review) {
                return Some(self.at(position));
            }
        }
        None
    }
}
