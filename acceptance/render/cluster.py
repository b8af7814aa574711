"""A real API server in private namespaces, driven with kubectl."""

import json
from typing import Any

from common import borrow, output

borrow("cluster")
import controlplane
import sandbox

KUBECONFIG = sandbox.WORK / "admin.conf"
KUBECTL = ["kubectl", f"--kubeconfig={KUBECONFIG}", f"--cache-dir={sandbox.WORK / 'kubectl'}"]
KINDS = "configmaps,serviceaccounts,daemonsets,deployments,services,poddisruptionbudgets,clusterroles,clusterrolebindings"


def start() -> controlplane.ControlPlane:
    """Run this program again in new namespaces, and start a cluster there that has no DNS."""
    sandbox.require("kubectl")
    sandbox.enter()
    plane = controlplane.ControlPlane()
    server = {"server": f"https://127.0.0.1:{plane.port}", "certificate-authority": str(controlplane.CA)}
    config = {
        "clusters": [{"name": "test", "cluster": server}],
        "users": [{"name": "admin", "user": {"token": plane.admin_token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "admin", "namespace": "kube-system"}}],
        "current-context": "test",
    }
    KUBECONFIG.write_text(json.dumps(config))
    clear()
    return plane


def kubectl(*arguments: str, stdin: str = "") -> str:
    return output(*KUBECTL, *arguments, stdin=stdin)


def apply(manifests: str, *options: str) -> None:
    kubectl("apply", "--validate=strict", "--filename=-", *options, stdin=manifests)


def objects() -> dict[str, Any]:
    """The DNS objects, by KIND/NAME."""
    items = json.loads(kubectl("get", KINDS, "--output=json"))["items"]
    named = {f"{item['kind']}/{item['metadata']['name']}": item for item in items}
    return {name: item for name, item in named.items() if "dns" in name and not name.endswith("/system:kube-dns")}


def clear() -> None:
    if names := objects():
        kubectl("delete", "--wait=false", *names)
