//! How an exchange's result reaches all who wait for it.

use std::cell::{OnceCell, RefCell};
use std::net::SocketAddr;
use std::rc::Rc;
use std::task::{Poll, Waker};

use doorstep_wire::Answer;
use smallvec::SmallVec;

pub struct Reply {
    pub answer: Answer,
    pub from: SocketAddr,
    /// The longest reply that was invited, if it came over UDP.
    pub(crate) datagram_limit: Option<usize>,
    pub(crate) asked_with_edns: bool,
}

/// Why there is no reply. A timeout reads as in CoreDNS, since `errors` blocks match on those words.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    #[error("read {} {to}: i/o timeout", if *stream { "tcp" } else { "udp" })]
    Timeout { to: SocketAddr, stream: bool },
    #[error("{to}: {reason}")]
    Network { to: SocketAddr, reason: Rc<str> },
    #[error("no healthy proxies")]
    AllDown,
    #[error("every upstream sends queries back to this server")]
    AllLooping,
    #[error("shed: too many queries wait for this answer")]
    TooManyWaiters,
}

#[derive(Clone, Default)]
pub(crate) struct Ticket(Rc<Shared>);

#[derive(Default)]
struct Shared {
    result: OnceCell<Result<Reply, Failure>>,
    wakers: RefCell<SmallVec<[Waker; 1]>>,
}

impl Ticket {
    /// How many copies there are besides this one.
    pub fn other_holders(&self) -> usize {
        Rc::strong_count(&self.0) - 1
    }

    pub fn fulfil(&self, result: Result<Reply, Failure>) {
        self.0.result.get_or_init(|| result);
        self.0.wakers.take().into_iter().for_each(Waker::wake);
    }

    pub fn result(&self) -> Option<&Result<Reply, Failure>> {
        self.0.result.get()
    }

    pub async fn wait(&self) -> &Result<Reply, Failure> {
        let mut place = None;
        std::future::poll_fn(|context| {
            if let Some(result) = self.result() {
                return Poll::Ready(result);
            }
            let mut wakers = self.0.wakers.borrow_mut();
            match place {
                Some(place) => Waker::clone_from(&mut wakers[place], context.waker()),
                None => {
                    place = Some(wakers.len());
                    wakers.push(context.waker().clone());
                }
            }
            Poll::Pending
        })
        .await
    }
}
