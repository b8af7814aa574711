//! Replies as text for people.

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
