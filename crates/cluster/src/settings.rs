use std::path::PathBuf;

use crate::Selector;

/// Which cluster to watch, and what to keep of it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    pub access: Access,
    pub limits: Limits,
    /// Selects Services, EndpointSlices and Pods.
    pub labels: Option<Selector>,
    pub namespace_labels: Option<Selector>,
    /// The only namespaces to expose, or all if empty.
    pub namespaces: Vec<String>,
    /// Whether to watch EndpointSlices.
    pub endpoints: bool,
    /// Whether an endpoint without a hostname takes the name of its pod.
    pub endpoint_pod_names: bool,
    /// Whether to watch Pods.
    pub pods: bool,
    /// Whether to keep the labels of Pods.
    pub pod_labels: bool,
    /// Whether to watch the ServiceImports of the Multi-Cluster Services API, and their EndpointSlices.
    pub multicluster: bool,
}

/// Where the API server is, and how to prove who asks.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Access {
    /// The variables and service account files of a pod.
    #[default]
    InCluster,
    Endpoint {
        url: String,
        tls: Option<ClientTls>,
    },
    Kubeconfig {
        path: PathBuf,
        context: Option<String>,
    },
}

/// PEM files.
#[derive(Clone, Debug, PartialEq)]
pub struct ClientTls {
    pub certificate: String,
    pub key: String,
    pub authority: String,
}

/// Caps on requests to the API server. Zero means not set.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Limits {
    pub per_second: f64,
    pub burst: u32,
    pub in_flight: u32,
}
