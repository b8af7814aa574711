//! Lists and watches, from credentials to slim objects.
//!
//! kube-client reads kubeconfigs and makes the connections. Its typed API and watcher are not used, since they speak
//! only JSON, in which a list of EndpointSlices is twice the size that it has in protobuf.

mod access;
mod client;
mod credentials;
mod helper;
mod json;
mod messages;
mod protobuf;
mod slim;
mod throttle;

use std::time::{Duration, SystemTime};

pub use access::unsupported_credentials;
pub use client::{Body, Client};
pub use json::Imports;
pub use protobuf::Protobuf;
pub use slim::{ImportedSlices, Namespaces, Pods, Services, Slices};
pub use throttle::Throttle;

use crate::Settings;
use crate::index::Object;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no credentials of a pod ({0}); outside a cluster, set `kubeconfig` or `endpoint`")]
    NotInCluster(String),
    #[error("{0}")]
    Credentials(String),
    #[error("{0}")]
    Connection(String),
    #[error("the API server was silent for {0:?}")]
    Silent(Duration),
    #[error("the API server said {code}: {message:?}")]
    Status { code: u16, message: String },
    #[error("the API server's reply cannot be read: {0}")]
    Malformed(String),
}

impl Error {
    fn malformed(reason: impl ToString) -> Self {
        Self::Malformed(reason.to_string())
    }
}

/// An error with its causes, since the outermost one of an HTTP client says little.
fn explain(error: &dyn std::error::Error) -> String {
    let mut text = error.to_string();
    for cause in std::iter::successors(error.source(), |cause| cause.source()).map(ToString::to_string) {
        if !text.contains(&cause) {
            text = format!("{text}: {cause}");
        }
    }
    text
}

/// The new state of one object.
pub struct Item<T> {
    pub namespace: String,
    pub name: String,
    pub version: String,
    /// `None` if it is gone, or of no use to DNS.
    pub object: Option<T>,
    /// When the change that led to this one happened.
    pub triggered: Option<SystemTime>,
}

pub enum Event<T> {
    Changed(Item<T>),
    /// Nothing changed up to this resource version.
    Bookmark(String),
}

impl<T> Event<T> {
    fn new(kind: &str, item: Item<T>) -> Self {
        match kind {
            "BOOKMARK" => Self::Bookmark(item.version),
            "DELETED" => Self::Changed(Item { object: None, ..item }),
            _ => Self::Changed(item),
        }
    }
}

/// Where one page of a list ended.
#[derive(Default)]
pub struct Page {
    pub version: String,
    /// Empty after the last page.
    pub next: String,
}

/// Reads the replies for one kind of object.
pub trait Format: Send + Sync + 'static {
    type Object: Object;
    const MEDIA_TYPE: &str;

    /// Hands over each item of a list.
    fn list(
        body: &mut Body,
        settings: &Settings,
        each: impl FnMut(Item<Self::Object>) + Send,
    ) -> impl Future<Output = Result<Page, Error>> + Send;

    /// The next event of a watch, or `None` at its end.
    fn event(
        body: &mut Body,
        settings: &Settings,
    ) -> impl Future<Output = Result<Option<Event<Self::Object>>, Error>> + Send;
}
