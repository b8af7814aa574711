"""The images, started as the manifests say. `image` plays these."""

import json
import re
import shlex
from dataclasses import replace
from pathlib import Path

import chart
from container import Container, Runtime, Volume
from firewall import node_cache_rules
from isolate import sh
from network import CLUSTER_DNS, LOCAL, LOCAL6, NODE, OUTSIDE, STUB
from node import Node, fetch, require, resolve
from scenarios import scenario

NET_BIND_SERVICE = 1 << 10


def start(node: Node, pod: chart.Pod, env: dict[str, str]) -> Container:
    node.runtime = replace(node.runtime, read_only=pod.container["securityContext"]["readOnlyRootFilesystem"])
    return node.start(shlex.join(pod.container["args"]), {"/etc/coredns": Volume(pod.files)}, env, interface=None)


def answer_with(address: str) -> str:
    return f'template IN A {{\n    match ^hooked[.]\n    answer "{{{{ .Name }}}} 5 IN A {address}"\n    fallthrough\n}}\n'


@scenario
def kubesprays_prestop_hook(node: Node) -> None:
    require("exit status", node.start("-c 'sleep 0.1 && exit 7'", {}, command=["/bin/sh"]).wait(), 7)


@scenario
def chart_node_cache(node: Node) -> None:
    """A hook in each zone, and a rollout."""
    zones = {"cluster": "cluster.local", "in-addr.arpa": "in-addr.arpa", "ip6.arpa": "ip6.arpa", "root": "example.com"}
    zones["corp.example"] = "corp.example"
    hooks: dict[str, dict[str, object]] = {
        key: {"extraConfig": answer_with(f"203.0.113.{number}") + "cache 5"} for number, key in enumerate(zones)
    }
    hooks["corp.example"]["forward"] = [STUB]
    pod = chart.pod("node-cache", {"nodeCache": {"localIPs": [LOCAL6, LOCAL], "zones": hooks}})
    old = start(node, pod, {"KUBE_DNS_SERVICE_HOST": CLUSTER_DNS, "POD_UID": "old"})
    node.await_answers()
    node.await_forwarding("corp.example", STUB, LOCAL6)
    for number, zone in enumerate(zones.values()):
        require(f"the hook for {zone}", resolve(f"hooked.{zone}", LOCAL), f"203.0.113.{number}")
    probe = pod.container["readinessProbe"]["httpGet"]
    require("the readiness probe", fetch(probe["host"], probe["port"], probe["path"]), "OK")
    rules = node_cache_rules(LOCAL, LOCAL6, health=probe["port"])
    node.await_rules(rules)

    new = start(node, pod, {"KUBE_DNS_SERVICE_HOST": CLUSTER_DNS, "POD_UID": "new"})
    node.await_log(old, "Standing by")
    startup = shlex.join(pod.container["startupProbe"]["exec"]["command"])
    enter = ["env", "chroot", f"/proc/{new.process.pid}/root"]
    node.runtime = Runtime()
    node.await_value("the startup probe's status", lambda: node.start(startup, {}, command=enter).wait(), 0)
    old.terminate()
    node.await_answers()
    require("rules", node.rules(), rules)


@scenario
def chart_cluster_dns(node: Node) -> None:
    """It gets port 53 with no root and one capability. There is no API server here, so `kubernetes` is left out."""
    pod = chart.pod("cluster-dns", {"clusterDNS": {"enabled": True}})
    pod.files["Corefile"] = re.sub(r"kubernetes [^}]*}", "", pod.files["Corefile"])
    user = re.search(r"^USER (\d+)", (chart.DEPLOY.parent / "Dockerfile").read_text(), re.MULTILINE)
    assert user and node.runtime.image
    node.runtime = Runtime(node.runtime.image.with_name("cluster"), pod.capabilities, int(user[1]))
    server = start(node, pod, {})
    node.await_forwarding("example.com", OUTSIDE, NODE)
    for name in "livenessProbe", "readinessProbe":
        probe = pod.container[name]["httpGet"]
        node.await_value(name, lambda probe=probe: fetch(NODE, probe["port"], probe["path"]), "OK")
    require("the user is root", server.status("Uid") == "0", False)
    require("capabilities", [int(server.status(each), 16) for each in ("CapBnd", "CapEff")], [NET_BIND_SERVICE] * 2)
    require("the root's mode", Path(f"/proc/{server.process.pid}/mounts").read_text().split()[3][:2], "ro")
    # As `kubectl exec POD -- doorstep status` would.
    enter = ["chroot", f"--userspec={user[1]}:{user[1]}", f"/proc/{server.process.pid}/root"]
    require("the process that `status` finds", json.loads(sh(*enter, "doorstep", "status", "--json"))["pid"], server.process.pid)
    server.terminate()
