//! Who asks what, and what is slow.

mod record;
mod traffic;

pub use record::{recent_traffic, start_recording, tap};
