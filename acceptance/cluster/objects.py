"""Expands the short form that fixtures use into Kubernetes manifests."""

import ipaddress
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]
VERSIONS = {
    "Namespace": "v1",
    "Service": "v1",
    "Pod": "v1",
    "ServiceAccount": "v1",
    "EndpointSlice": "discovery.k8s.io/v1",
    "CustomResourceDefinition": "apiextensions.k8s.io/v1",
    "ServiceImport": "multicluster.x-k8s.io/v1alpha1",
    "ClusterRole": "rbac.authorization.k8s.io/v1",
    "ClusterRoleBinding": "rbac.authorization.k8s.io/v1",
}


@dataclass(frozen=True)
class Ref:
    kind: str
    namespace: str
    name: str

    @staticmethod
    def of(short: Json) -> "Ref":
        """The first entry of a short form is `Kind: namespace/name`."""
        kind, path = next(iter(short.items()))
        namespace, _, name = path.rpartition("/")
        return Ref(kind, namespace, name)

    @property
    def collection(self) -> str:
        version = VERSIONS[self.kind]
        scope = f"/namespaces/{self.namespace}" if self.namespace else ""
        return f"/{'apis' if '/' in version else 'api'}/{version}{scope}/{self.kind.lower()}s"

    @property
    def path(self) -> str:
        return f"{self.collection}/{self.name}"


def manifest(short: Json) -> Json:
    ref = Ref.of(short)
    fields = {key: value for key, value in short.items() if key != ref.kind}
    labels = dict(fields.pop("labels", {}))
    annotations = fields.pop("annotations", {})
    if ref.kind == "Service" and (addresses := fields["spec"].get("clusterIPs")):
        policy = "RequireDualStack" if len(addresses) == 2 else "SingleStack"
        fields["spec"] = {"clusterIP": addresses[0], "ipFamilyPolicy": policy} | fields["spec"]
    elif ref.kind == "EndpointSlice":
        if service := fields.pop("service", None):
            labels["kubernetes.io/service-name"] = service
        fields.setdefault("addressType", "IPv4")
        if network := fields.pop("fill", None):
            fields["endpoints"] = [{"addresses": [str(host)]} for host in ipaddress.ip_network(network).hosts()]
    elif ref.kind == "Pod":
        fields.setdefault("spec", {"containers": [{"name": "main", "image": "none"}]})
    metadata = {"name": ref.name, "labels": labels, "annotations": annotations}
    metadata |= {"namespace": ref.namespace} if ref.namespace else {}
    return {"apiVersion": VERSIONS[ref.kind], "kind": ref.kind, "metadata": metadata} | fields
