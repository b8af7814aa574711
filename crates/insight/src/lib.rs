//! Who asks what, and what is slow: `top`, `tail`, `status` and `cache`, at both ends of the control socket.
//!
//! In the server, `record` sees each query and `service` answers calls. In a command, `client` makes the call, here or
//! through kubectl, and `view` turns the replies into text.

mod client;
pub mod commands;
mod findings;
mod protocol;
mod record;
mod report;
mod service;
mod socket;
mod traffic;
mod view;

pub use client::{Error, Target};
pub use protocol::Filter;
pub use service::Control;
pub use traffic::LONGEST_WINDOW;
