//! Prometheus metrics that cost a query no lock and no shared write.
//!
//! Declare a [`Family`] as a static, look a series up once with [`Family::with`], and keep the handle. A series lives as
//! long as the process, so it outlasts reloads.

mod cells;
mod family;
mod text;
pub mod traffic;

pub use family::{Buckets, Counter, Family, Gauge, Histogram, SECONDS};
pub use text::{Text, scrape};
