//! The [`Plugin`] trait, the pure loader, the chain, listeners and reload. Knows no directive.

pub mod budget;
mod config;
mod control;
mod handover;
mod harness;
pub mod logging;
pub mod metrics;
pub mod net;
mod plugin;
mod query;

pub use config::{
    Block, BlockSettings, Config, Endpoint, Filter, HttpView, Key, ListenAddress, Loaded, Loader, Page, Registry,
    ReloadTimer, Setup, Stage, TcpLimits, View, Zones, parse_zones,
};
pub use control::{Failure, LoadState, Origin, Server, Signals};
pub use handover::Handover;
pub use harness::Harness;
pub use plugin::{Plugin, Remark, Resolution, Step, Tasks};
pub use query::{Answerer, Job, Link, Pending, Request, Route, Router, Served, Transport, set_observer};
