//! One query's way from its bytes to its reply: routing, then the chain.

mod job;
mod link;
mod observer;
mod request;
mod router;

pub use job::{Job, Pending, Served};
pub use link::Link;
pub use observer::set_observer;
pub use request::{Answerer, Request, Transport};
pub use router::{Route, Router};
