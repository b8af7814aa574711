//! What several directives use.

pub mod expression;
pub mod fallthrough;
pub mod flaw;
pub mod host;
pub mod joined;
pub mod network;
pub mod pattern;
pub mod records;
pub mod resolv_conf;
