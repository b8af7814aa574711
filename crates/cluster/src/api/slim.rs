//! From the API's messages to the objects of the index.

use std::net::IpAddr;
use std::time::SystemTime;

use bytes::Bytes;
use k8s_openapi::jiff::Timestamp;

use super::Item;
use super::messages::{self, Entry, ObjectMeta};
use super::protobuf::Kind;
use crate::{Endpoint, Namespace, Pod, Port, Protocol, Service, ServiceKind, Settings, Slice};

const SERVICE_LABEL: &str = "kubernetes.io/service-name";
const SOURCE_CLUSTER_LABEL: &str = "multicluster.kubernetes.io/source-cluster";
const TRIGGER_ANNOTATION: &str = "endpoints.kubernetes.io/last-change-trigger-time";
const LONGEST_LABEL: usize = 63;

pub struct Namespaces;
pub struct Services;
pub struct Slices;
pub struct ImportedSlices;
pub struct Pods;

impl Kind for Namespaces {
    type Message = messages::Namespace;
    type Object = Namespace;

    fn slim(messages::Namespace { metadata }: Self::Message, settings: &Settings) -> Item<Namespace> {
        let exposed = settings.namespaces.is_empty() || settings.namespaces.contains(&metadata.name);
        item(exposed.then(|| Namespace { name: metadata.name.as_str().into() }), metadata)
    }
}

impl Kind for Services {
    type Message = messages::Service;
    type Object = Service;

    fn slim(messages::Service { metadata, spec, status }: Self::Message, _: &Settings) -> Item<Service> {
        let kind = if spec.kind == "ExternalName" {
            ServiceKind::ExternalName(spec.external_name.into())
        } else if spec.cluster_ip == "None" {
            ServiceKind::Headless
        } else {
            ServiceKind::ClusterIp(addresses(spec.cluster_ips.iter().chain([&spec.cluster_ip])).into_iter().collect())
        };
        let ingress = status.load_balancer.ingress;
        let by_name = ingress.iter().find(|each| each.ip.is_empty() && !each.hostname.is_empty());
        let service = Service {
            namespace: metadata.namespace.as_str().into(),
            name: metadata.name.as_str().into(),
            kind,
            ports: ports(spec.ports),
            external_addresses: addresses(spec.external_ips.iter().chain(ingress.iter().map(|each| &each.ip))),
            external_host: by_name.map(|each| each.hostname.as_str().into()),
        };
        item(Some(service), metadata)
    }
}

impl Kind for Slices {
    type Message = messages::EndpointSlice;
    type Object = Slice;

    fn slim(message: Self::Message, settings: &Settings) -> Item<Slice> {
        slice(message, SERVICE_LABEL, settings)
    }
}

impl ImportedSlices {
    pub const SERVICE_LABEL: &str = "multicluster.kubernetes.io/service-name";
}

impl Kind for ImportedSlices {
    type Message = messages::EndpointSlice;
    type Object = Slice;

    fn slim(message: Self::Message, settings: &Settings) -> Item<Slice> {
        slice(message, Self::SERVICE_LABEL, settings)
    }
}

impl Kind for Pods {
    type Message = messages::Pod;
    type Object = Pod;

    fn slim(messages::Pod { metadata, spec, status }: Self::Message, settings: &Settings) -> Item<Pod> {
        let labels = metadata.labels.iter().filter(|_| settings.pod_labels);
        let pod = Pod {
            namespace: metadata.namespace.as_str().into(),
            name: metadata.name.as_str().into(),
            addresses: addresses(status.pod_ips.iter().map(|each| &each.ip).chain([&status.pod_ip])),
            labels: labels.map(|label| (text(&label.key).to_owned(), text(&label.value).to_owned())).collect(),
            has_cluster_search_path: !spec.host_network
                && spec.dns_policy.starts_with(b"ClusterFirst")
                && spec.dns_config.searches.is_empty(),
        };
        item(Some(pod).filter(|pod| !pod.addresses.is_empty()), metadata)
    }
}

fn slice(message: messages::EndpointSlice, service_label: &str, settings: &Settings) -> Item<Slice> {
    let metadata = message.metadata;
    let (mut endpoints, mut zones) = (Vec::with_capacity(message.endpoints.len()), Vec::<Box<str>>::new());
    for endpoint in message.endpoints.iter().filter(|endpoint| endpoint.conditions.ready != Some(false)) {
        let pod_name = Some(&endpoint.target.name).filter(|_| settings.endpoint_pod_names).map(|name| text(name));
        let is_label = |name: &&str| (1..=LONGEST_LABEL).contains(&name.len()) && !name.contains('.');
        let hostname = [endpoint.hostname.as_str()].into_iter().chain(pod_name).find(is_label);
        let zone = Some(text(&endpoint.zone)).filter(|zone| !zone.is_empty()).and_then(|zone| {
            let known = zones.iter().position(|known| known.eq_ignore_ascii_case(zone));
            let position = known.unwrap_or_else(|| {
                zones.push(zone.to_ascii_lowercase().into());
                zones.len() - 1
            });
            u16::try_from(position).ok()
        });
        // A slice of the deprecated FQDN type has names here, which nothing routes to.
        let parsed = endpoint.addresses.iter().filter_map(address);
        endpoints.extend(parsed.map(|address| Endpoint { address, hostname: hostname.map(Box::from), zone }));
    }
    let slice = value(&metadata.labels, service_label).map(|service| Slice {
        namespace: metadata.namespace.as_str().into(),
        name: metadata.name.as_str().into(),
        service: service.into(),
        cluster: value(&metadata.labels, SOURCE_CLUSTER_LABEL).map(|cluster| cluster.to_ascii_lowercase().into()),
        ports: ports(message.ports),
        endpoints: endpoints.into(),
        zones: zones.into(),
    });
    let triggered = value(&metadata.annotations, TRIGGER_ANNOTATION).and_then(|time| time.parse::<Timestamp>().ok());
    Item { triggered: triggered.map(SystemTime::from), ..item(slice, metadata) }
}

fn item<T>(object: Option<T>, ObjectMeta { namespace, name, resource_version, .. }: ObjectMeta) -> Item<T> {
    Item { namespace, name, version: resource_version, object, triggered: None }
}

fn ports(ports: Vec<messages::Port>) -> Box<[Port]> {
    let slim = |port: messages::Port| {
        let number = port.port?.try_into().ok()?;
        Some(Port { name: port.name.as_str().into(), protocol: Protocol::named(&port.protocol), number })
    };
    ports.into_iter().filter_map(slim).collect()
}

/// Each once.
fn addresses<'a>(texts: impl Iterator<Item = &'a Bytes>) -> Box<[IpAddr]> {
    let mut addresses: Vec<_> = texts.filter_map(address).collect();
    addresses.sort_unstable();
    addresses.dedup();
    addresses.into()
}

fn address(bytes: &Bytes) -> Option<IpAddr> {
    text(bytes).parse().ok().map(|address: IpAddr| address.to_canonical())
}

fn value<'a>(entries: &'a [Entry], key: &str) -> Option<&'a str> {
    entries.iter().find(|entry| entry.key == key).map(|entry| text(&entry.value))
}

fn text(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).unwrap_or_default()
}
