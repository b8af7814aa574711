//! The fields that are read of the API's protobuf messages, numbered as in Kubernetes' `generated.proto` files.
//! Types generated from those files would build every field of every Pod, where these skip the rest unread, and
//! `Bytes` spares a copy of the text that is only looked at.

use bytes::Bytes;
use prost::Message;

#[derive(Message)]
pub struct Envelope {
    #[prost(bytes = "bytes", tag = 2)]
    pub raw: Bytes,
}

#[derive(Message)]
pub struct WatchEvent {
    #[prost(string, tag = 1)]
    pub kind: String,
    #[prost(message, optional, tag = 2)]
    pub object: Option<RawExtension>,
}

#[derive(Message)]
pub struct RawExtension {
    #[prost(bytes = "bytes", tag = 1)]
    pub raw: Bytes,
}

#[derive(Message)]
pub struct Status {
    #[prost(string, tag = 3)]
    pub message: String,
    #[prost(int32, tag = 6)]
    pub code: i32,
}

#[derive(Message)]
pub struct ListMeta {
    #[prost(string, tag = 2)]
    pub resource_version: String,
    #[prost(string, tag = 3)]
    pub next: String,
}

#[derive(Message)]
pub struct ObjectMeta {
    #[prost(string, tag = 1)]
    pub name: String,
    #[prost(string, tag = 3)]
    pub namespace: String,
    #[prost(string, tag = 6)]
    pub resource_version: String,
    #[prost(message, repeated, tag = 11)]
    pub labels: Vec<Entry>,
    #[prost(message, repeated, tag = 12)]
    pub annotations: Vec<Entry>,
}

#[derive(Message)]
pub struct Entry {
    #[prost(bytes = "bytes", tag = 1)]
    pub key: Bytes,
    #[prost(bytes = "bytes", tag = 2)]
    pub value: Bytes,
}

#[derive(Message)]
pub struct Namespace {
    #[prost(message, required, tag = 1)]
    pub metadata: ObjectMeta,
}

#[derive(Message)]
pub struct Service {
    #[prost(message, required, tag = 1)]
    pub metadata: ObjectMeta,
    #[prost(message, required, tag = 2)]
    pub spec: ServiceSpec,
    #[prost(message, required, tag = 3)]
    pub status: ServiceStatus,
}

#[derive(Message)]
pub struct ServiceSpec {
    #[prost(message, repeated, tag = 1)]
    pub ports: Vec<Port>,
    #[prost(bytes = "bytes", tag = 3)]
    pub cluster_ip: Bytes,
    #[prost(bytes = "bytes", tag = 4)]
    pub kind: Bytes,
    #[prost(bytes = "bytes", repeated, tag = 5)]
    pub external_ips: Vec<Bytes>,
    #[prost(string, tag = 10)]
    pub external_name: String,
    #[prost(bytes = "bytes", repeated, tag = 18)]
    pub cluster_ips: Vec<Bytes>,
}

#[derive(Message)]
pub struct Port {
    #[prost(string, tag = 1)]
    pub name: String,
    #[prost(bytes = "bytes", tag = 2)]
    pub protocol: Bytes,
    #[prost(int32, optional, tag = 3)]
    pub port: Option<i32>,
}

#[derive(Message)]
pub struct ServiceStatus {
    #[prost(message, required, tag = 1)]
    pub load_balancer: LoadBalancer,
}

#[derive(Message)]
pub struct LoadBalancer {
    #[prost(message, repeated, tag = 1)]
    pub ingress: Vec<Ingress>,
}

#[derive(Message)]
pub struct Ingress {
    #[prost(bytes = "bytes", tag = 1)]
    pub ip: Bytes,
    #[prost(string, tag = 2)]
    pub hostname: String,
}

#[derive(Message)]
pub struct EndpointSlice {
    #[prost(message, required, tag = 1)]
    pub metadata: ObjectMeta,
    #[prost(message, repeated, tag = 2)]
    pub endpoints: Vec<Endpoint>,
    #[prost(message, repeated, tag = 3)]
    pub ports: Vec<Port>,
}

#[derive(Message)]
pub struct Endpoint {
    #[prost(bytes = "bytes", repeated, tag = 1)]
    pub addresses: Vec<Bytes>,
    #[prost(message, required, tag = 2)]
    pub conditions: Conditions,
    #[prost(string, tag = 3)]
    pub hostname: String,
    #[prost(message, required, tag = 4)]
    pub target: Reference,
    #[prost(bytes = "bytes", tag = 7)]
    pub zone: Bytes,
}

#[derive(Message)]
pub struct Conditions {
    #[prost(bool, optional, tag = 1)]
    pub ready: Option<bool>,
}

#[derive(Message)]
pub struct Reference {
    #[prost(bytes = "bytes", tag = 3)]
    pub name: Bytes,
}

#[derive(Message)]
pub struct Pod {
    #[prost(message, required, tag = 1)]
    pub metadata: ObjectMeta,
    #[prost(message, required, tag = 2)]
    pub spec: PodSpec,
    #[prost(message, required, tag = 3)]
    pub status: PodStatus,
}

#[derive(Message)]
pub struct PodSpec {
    #[prost(bytes = "bytes", tag = 6)]
    pub dns_policy: Bytes,
    #[prost(bool, tag = 11)]
    pub host_network: bool,
    #[prost(message, required, tag = 26)]
    pub dns_config: DnsConfig,
}

#[derive(Message)]
pub struct DnsConfig {
    #[prost(bytes = "bytes", repeated, tag = 2)]
    pub searches: Vec<Bytes>,
}

#[derive(Message)]
pub struct PodStatus {
    #[prost(bytes = "bytes", tag = 6)]
    pub pod_ip: Bytes,
    #[prost(message, repeated, tag = 12)]
    pub pod_ips: Vec<PodIp>,
}

#[derive(Message)]
pub struct PodIp {
    #[prost(bytes = "bytes", tag = 1)]
    pub ip: Bytes,
}
