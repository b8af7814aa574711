//! Copies queries to whoever runs `tail`. A reader that falls behind loses lines, and holds up no query.

use std::borrow::Cow;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, SystemTime};

use doorstep_server::{Request, Transport};
use doorstep_wire::{Answer, Name, Question, Rcode, Section};
use ipnet::IpNet;
use parking_lot::{Mutex, RwLock};

/// Queries that wait for one reader. At 200 bytes each, the most readers that may connect hold a few megabytes.
const BACKLOG: usize = 1024;

static IS_WATCHED: AtomicBool = AtomicBool::new(false);
static QUEUES: RwLock<Vec<Arc<Queue>>> = RwLock::new(Vec::new());

/// A query must match one item of each list that has any.
#[derive(Default)]
pub struct Filter {
    pub clients: Vec<IpNet>,
    pub zones: Vec<Name>,
    pub rcodes: Vec<Rcode>,
    pub slower_than: Duration,
}

pub struct Seen {
    pub time: SystemTime,
    pub client: SocketAddr,
    pub transport: Transport,
    pub question: Question,
    /// `None` if no reply was sent.
    pub rcode: Option<Rcode>,
    pub answers: usize,
    pub answerer: Option<&'static str>,
    pub upstream: Option<SocketAddr>,
    pub error: Option<Cow<'static, str>>,
    pub took: Duration,
}

struct Queue {
    filter: Filter,
    backlog: Mutex<Vec<Seen>>,
    lost: AtomicU64,
}

/// Collects queries until it is dropped.
pub struct Tap(Arc<Queue>);

impl Tap {
    pub fn open(filter: Filter) -> Tap {
        let queue = Arc::new(Queue { filter, backlog: Mutex::default(), lost: AtomicU64::new(0) });
        let mut queues = QUEUES.write();
        queues.push(queue.clone());
        IS_WATCHED.store(true, Relaxed);
        Tap(queue)
    }

    /// The queries since the last call, and how many more found no room.
    pub fn take(&self) -> (Vec<Seen>, u64) {
        (std::mem::take(&mut *self.0.backlog.lock()), self.0.lost.swap(0, Relaxed))
    }
}

impl Drop for Tap {
    fn drop(&mut self) {
        let mut queues = QUEUES.write();
        queues.retain(|queue| !Arc::ptr_eq(queue, &self.0));
        IS_WATCHED.store(!queues.is_empty(), Relaxed);
    }
}

#[inline]
pub(super) fn offer(request: &Request, answer: &Answer) {
    if IS_WATCHED.load(Relaxed) {
        QUEUES.read().iter().for_each(|queue| queue.offer(request, answer));
    }
}

impl Queue {
    #[cold]
    fn offer(&self, request: &Request, answer: &Answer) {
        fn allows<T>(list: &[T], matches: impl Fn(&T) -> bool) -> bool {
            list.is_empty() || list.iter().any(matches)
        }
        let filter = &self.filter;
        let is_wanted = allows(&filter.clients, |network| network.contains(&request.client.ip()))
            && allows(&filter.zones, |zone| request.name().is_within(zone))
            && allows(&filter.rcodes, |&rcode| rcode == super::rcode_of(request, answer))
            && (filter.slower_than.is_zero() || request.received().elapsed() >= filter.slower_than);
        if !is_wanted {
            return;
        }
        let mut backlog = self.backlog.lock();
        if backlog.len() == BACKLOG {
            self.lost.fetch_add(1, Relaxed);
            return;
        }
        backlog.push(Seen {
            time: SystemTime::now(),
            client: request.client,
            transport: request.transport,
            question: request.query.question.clone(),
            rcode: (!request.silenced).then(|| answer.rcode()),
            answers: if request.silenced { 0 } else { answer.count(Section::Answer) },
            answerer: request.answerer().map(|answerer| answerer.name),
            upstream: request.upstream,
            error: request.error.clone(),
            took: request.received().elapsed(),
        });
    }
}
