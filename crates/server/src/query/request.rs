//! A query with all that the server and the plugins know about it.

use std::borrow::Cow;
use std::net::{Ipv4Addr, SocketAddr};
use std::ops::Range;
use std::time::Instant;

use doorstep_wire::{Answer, Flag, MAX_MESSAGE, Name, OptionCode, Query, Question, Rcode, Rtype};
use smallvec::SmallVec;

use crate::Step;

/// The payload of the largest IPv4 datagram.
const MAX_DATAGRAM: usize = 65_507;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transport {
    Udp,
    Tcp,
}

impl Transport {
    pub fn name(self) -> &'static str {
        match self {
            Transport::Udp => "udp",
            Transport::Tcp => "tcp",
        }
    }
}

/// The plugin that wrote an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Answerer {
    pub name: &'static str,
    /// Its place in the block's chain.
    pub position: usize,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub query: Query,
    /// IPv4 clients have an IPv4 address, whatever the socket.
    pub client: SocketAddr,
    /// The address that the client asked.
    pub local: SocketAddr,
    pub transport: Transport,
    /// When it was read, and after a wait, when that ended. Time-dependent logic reads this, not the clock.
    pub now: Instant,
    /// Whatever else the answer depends on, such as an option that the Corefile adds. Part of a cache's key.
    pub variant: Vec<u8>,
    /// The client sent a subnet option of its own, so its answer is for it alone. Clear this on replacing the option.
    pub has_own_subnet: bool,
    /// A cache will give this answer to all who ask the same, so they may as well share its upstream exchange.
    pub will_be_stored: bool,
    /// A plugin will build on the answer, so a truncated one is of no use.
    pub needs_whole_answer: bool,
    /// Why the answer is a failure. `errors` logs it, and `cache` stores no such answer.
    pub error: Option<Cow<'static, str>>,
    /// The answer's rcode says only that the Corefile does not serve the name. `cache` stores no such answer, and
    /// `autopath` walks on.
    pub declined: bool,
    /// The server that was asked, if any.
    pub upstream: Option<SocketAddr>,
    /// Send no reply.
    pub silenced: bool,
    /// Bytes that plugins append on the way in to read on the way out. A note says where theirs begin.
    pub set_aside: Vec<u8>,
    pub(crate) received: Instant,
    pub(crate) answerer: Option<Answerer>,
    pub(crate) may_wait: bool,
    pub(crate) waits_after_review: bool,
    /// How many lookups deep this request is.
    pub(crate) depth: u8,
    /// The plugins that are owed the answer, the outermost first.
    pub(crate) reviews: SmallVec<[Review; 6]>,
    replaced: Vec<(Question, u64)>,
}

impl Request {
    /// A request as if `client` had just sent `query` over UDP.
    pub fn new(query: Query, client: SocketAddr) -> Request {
        let now = Instant::now();
        Request {
            has_own_subnet: query.options.get(OptionCode::CLIENT_SUBNET).is_some(),
            query,
            client,
            local: (Ipv4Addr::UNSPECIFIED, 53).into(),
            transport: Transport::Udp,
            now,
            variant: Vec::new(),
            will_be_stored: false,
            needs_whole_answer: false,
            error: None,
            declined: false,
            upstream: None,
            silenced: false,
            set_aside: Vec::new(),
            received: now,
            answerer: None,
            may_wait: true,
            waits_after_review: false,
            depth: 0,
            reviews: SmallVec::new(),
            replaced: Vec::new(),
        }
    }

    /// Forgets the last query's way through the chain.
    #[inline]
    pub fn restart(&mut self, now: Instant) {
        (self.now, self.received) = (now, now);
        self.has_own_subnet =
            !self.query.options.is_empty() && self.query.options.get(OptionCode::CLIENT_SUBNET).is_some();
        (self.will_be_stored, self.needs_whole_answer, self.silenced, self.may_wait) = (false, false, false, true);
        (self.error, self.upstream, self.answerer) = (None, None, None);
        (self.declined, self.waits_after_review) = (false, false);
        self.variant.clear();
        self.set_aside.clear();
        self.reviews.clear();
        self.replaced.clear();
    }

    /// A copy that owes no plugin a review, for work beside the client's own.
    pub(crate) fn fork(&self) -> Request {
        Request { reviews: SmallVec::new(), replaced: Vec::new(), error: None, ..self.clone() }
    }

    /// The name, as earlier plugins have left it.
    #[inline]
    pub fn name(&self) -> &Name {
        &self.query.question.name
    }

    #[inline]
    pub fn rtype(&self) -> Rtype {
        self.query.question.rtype
    }

    pub fn received(&self) -> Instant {
        self.received
    }

    pub fn answerer(&self) -> Option<Answerer> {
        self.answerer
    }

    /// False while waiting queries have used up their share. [`crate::Plugin::resolve`] is then given up where it
    /// would first wait, so it should start nothing costly.
    pub fn may_wait(&self) -> bool {
        self.may_wait
    }

    /// In [`crate::Plugin::on_answer`], has the plugin's `resolve` called with the answer before it travels on.
    pub fn wait_after_review(&mut self) {
        self.waits_after_review = true;
    }

    /// The longest reply that the client takes.
    #[inline]
    pub fn reply_limit(&self) -> usize {
        match self.transport {
            Transport::Udp => self.query.udp_size().min(MAX_DATAGRAM),
            Transport::Tcp => MAX_MESSAGE,
        }
    }

    /// Whether the client will get `answer` cut short. The plugin behind a lookup gets all of it.
    #[inline]
    pub fn truncates(&self, answer: &Answer) -> bool {
        self.depth == 0 && answer.exceeds(&self.query, self.reply_limit())
    }

    /// Where an option stands in `variant`, as it does if the Corefile added it.
    pub fn find_in_variant(&self, code: OptionCode, data: &[u8]) -> Option<Range<usize>> {
        let (head, length) = ([code.0, data.len() as u16].map(u16::to_be_bytes), 4 + data.len());
        let at = self.variant.windows(length).position(|window| window.split_at(4) == (head.as_flattened(), data))?;
        Some(at..at + length)
    }

    /// Keeps only the options that the Corefile added.
    pub fn drop_client_options(&mut self) {
        for (code, data) in std::mem::take(&mut self.query.options).iter() {
            if self.find_in_variant(code, data).is_some() {
                self.query.options.push(code, data);
            }
        }
        self.has_own_subnet = false;
    }

    /// Starts an authoritative answer to this request, with no records yet.
    #[inline]
    pub fn begin_answer(&self, answer: &mut Answer, rcode: Rcode) {
        answer.reset(&self.query.question, rcode);
        answer.set_flag(Flag::Authoritative, true);
    }

    /// Answers with a bare `rcode`, and keeps `error` for the log.
    pub fn fail(&mut self, answer: &mut Answer, rcode: Rcode, error: impl Into<Cow<'static, str>>) -> Step {
        answer.reset(&self.query.question, rcode);
        self.error = Some(error.into());
        Step::Done
    }

    /// Answers with a bare `rcode` that is no error to log.
    pub fn decline(&mut self, answer: &mut Answer, rcode: Rcode) -> Step {
        answer.reset(&self.query.question, rcode);
        self.declined = true;
        Step::Done
    }

    /// Makes later plugins see another question. Undo it with [`Request::restore_question`] once there is an answer.
    pub fn replace_question(&mut self, question: Question, note: u64) {
        self.replaced.push((std::mem::replace(&mut self.query.question, question), note));
    }

    /// Undoes the last replacement, and returns the question that it put in and its note.
    /// The answer is still under that question: see [`Answer::set_question`] and [`Answer::rebuild`].
    pub fn restore_question(&mut self) -> Option<(Question, u64)> {
        let (earlier, note) = self.replaced.pop()?;
        Some((std::mem::replace(&mut self.query.question, earlier), note))
    }

    /// The note of the last replacement.
    pub fn replacement_note(&self) -> Option<u64> {
        self.replaced.last().map(|(_, note)| *note)
    }

    /// The question before any replacement.
    pub fn first_question(&self) -> &Question {
        self.replaced.first().map_or(&self.query.question, |(question, _)| question)
    }

    #[inline]
    pub(crate) fn replacements(&self) -> usize {
        self.replaced.len()
    }

    /// Undoes all but the first `kept` replacements, as when a plugin was cut short, and puts `answer` under the result.
    #[inline]
    pub(crate) fn settle(&mut self, kept: usize, answer: &mut Answer) {
        while self.replaced.len() > kept {
            self.restore_question();
        }
        if !answer.is_for(&self.query.question) {
            answer.set_question(&self.query.question);
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Review {
    pub position: u32,
    /// How many replacements of the question stood when the plugin passed it on.
    pub replacements: u32,
    pub note: u64,
}
