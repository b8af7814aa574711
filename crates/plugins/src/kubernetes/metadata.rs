//! The labels that `kubernetes` publishes: the parts of the asked name, and who asks.

use doorstep_server::Request;

use super::Kubernetes;
use super::authority::labels;

impl Kubernetes {
    pub(super) fn describe(&self, request: &Request, label: &str) -> Option<String> {
        let Some(label) = label.strip_prefix("client-") else { return self.describe_name(request, label) };
        let index = self.index()?;
        let pod = index.client(request.client.ip())?;
        match label {
            "namespace" => Some(pod.namespace.to_string()),
            "pod-name" => Some(pod.name.to_string()),
            _ => {
                let key = label.strip_prefix("label/")?;
                pod.labels.iter().find(|(name, _)| name == key).map(|(_, value)| value.clone())
            }
        }
    }

    fn describe_name(&self, request: &Request, label: &str) -> Option<String> {
        let name = &request.first_question().name;
        let zone = self.authority.zones.find(name)?;
        let (labels, imported) = (labels(name, zone), self.multicluster.contains(zone));
        let from_right = |position| labels.iter().rev().nth(position).copied().unwrap_or_default();
        let (mut endpoint, mut cluster, mut port, mut protocol, mut topology) = ("", "", "", "", &[][..]);
        let mut valid = matches!(*labels, [] | [.., "svc" | "pod"]);
        match labels[..labels.len().saturating_sub(3)] {
            [] => {}
            [only] => endpoint = only,
            [first, second] => match (first.strip_prefix('_'), second.strip_prefix('_')) {
                (Some(first), Some(second)) => (port, protocol) = (first, second),
                _ if imported => (endpoint, cluster) = (first, second),
                _ => valid = false,
            },
            [ref front @ .., "pin" | "prefer", "_zone"] if self.zonal && !imported => topology = front,
            _ => valid = false,
        }
        let value = match label {
            "parse-error" if !valid => "invalid query name",
            _ if !valid => return None,
            "kind" => from_right(0),
            "namespace" => from_right(1),
            "service" => from_right(2),
            "endpoint" => endpoint,
            "port-name" => port,
            "protocol" => protocol,
            "cluster" if imported => cluster,
            "zone" if self.zonal => &topology.join("."),
            _ => return None,
        };
        // The client chose these bytes, and they go to the log.
        Some(value.as_bytes().escape_ascii().to_string())
    }
}
