//! Replies as text for people.
//!
//! A library for terminal screens draws into a grid of fixed size. These views are lines instead, so that the same code
//! gives the live screen and the plain page, with whole names, that goes into a pipe.

mod line;
mod listings;
mod live;
mod panel;
mod status;
mod top;
mod units;

pub use line::Line;
pub use listings::{at_and_below, flushed, query, stored};
pub use live::{has_terminal, live};
pub use status::{status, write_corefile};
pub use top::snapshot;
