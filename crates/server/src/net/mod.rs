//! Sockets, and the threads that serve them.

mod worker;

pub use worker::{cores, runtime, visit_workers};
