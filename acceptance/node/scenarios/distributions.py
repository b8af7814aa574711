"""The arguments that each distribution starts node-cache with."""

import time

from firewall import node_cache_rules
from network import CLUSTER_DNS, LOCAL, NODE, SERVICE
from node import Node, require, resolve, setup_errors, signature
from scenarios import scenario
from scenarios.common import (
    ADDON,
    ADDON_ENV,
    KUBESPRAY,
    PIDFILE,
    TWO_SYNCS_SECONDS,
    base,
    corefile,
    with_base,
    with_corefile,
)


@scenario
def kubespray(node: Node) -> None:
    node.start(KUBESPRAY, with_corefile(corefile(health=f"{LOCAL}:9254")), {"COREDNS_SERVICE_HOST": CLUSTER_DNS})
    node.await_answers()
    node.await_addresses(LOCAL)
    node.await_health(9254)


@scenario
def kubespray_secondary(node: Node) -> None:
    """Two caches share the address, the DNS port and the default metrics port. Either one is enough."""
    arguments = f"{KUBESPRAY} -skipteardown"
    first_files = with_corefile(corefile(health=f"{LOCAL}:9254"))
    first = node.start(arguments, first_files)
    node.await_health(9254)
    second = node.start(arguments, with_corefile(corefile(health=f"{LOCAL}:9256", metrics=9255)))
    node.await_health(9256)
    node.await_answers()

    def no_lookup_is_lost(when: str) -> None:
        for tcp in [False, True] * 10:
            answer = resolve(node.fresh_name("cluster.local"), LOCAL, tcp=tcp)
            require(f"a lookup {when}", answer, signature(CLUSTER_DNS))

    node.await_health(9254)
    no_lookup_is_lost("with both")
    first.terminate()
    no_lookup_is_lost("without the first")
    node.start(arguments, first_files)
    node.await_health(9254)
    time.sleep(1)  # /health may come up before port 53.
    second.kill()
    no_lookup_is_lost("without the second")


@scenario
def addon(node: Node) -> None:
    node.start(f"{ADDON} {PIDFILE}", with_base(base(f"{LOCAL} {SERVICE}")), ADDON_ENV)
    node.await_answers(LOCAL)
    node.await_answers(SERVICE)
    node.await_addresses(LOCAL, SERVICE)
    node.await_rules(node_cache_rules(LOCAL, SERVICE))
    node.await_health(8080)


@scenario
def kops(node: Node) -> None:
    arguments = f"-localip={LOCAL} -conf=/etc/Corefile -upstreamsvc=kube-dns-upstream -setupiptables=false"
    node.start(arguments, with_base(base(LOCAL)), ADDON_ENV)
    node.await_answers()
    node.await_addresses(LOCAL)
    require("rules", node.rules(), [])


@scenario
def gardener(node: Node) -> None:
    node.start(f"{ADDON} {PIDFILE} -health-port 8099", with_base(base(health=f"{LOCAL}:8099")), ADDON_ENV)
    node.await_answers()
    node.await_rules(node_cache_rules(LOCAL, SERVICE, health=8099))
    node.await_health(8099)
    require("setup errors on port 9353", set(setup_errors().values()), {0})


@scenario
def cilium(node: Node) -> None:
    before = node.state()
    arguments = f"{ADDON} {PIDFILE} -skipteardown=true -setupinterface=false -setupiptables=false"
    files = with_base(base("0.0.0.0", health=":8080"))
    cache = node.start(arguments, files, ADDON_ENV, net_admin=False, interface=None)
    node.await_answers(NODE)
    time.sleep(TWO_SYNCS_SECONDS)
    require("links and rules", node.state(), before)
    require("setup errors", set(setup_errors().values()), {0})
    cache.terminate()


@scenario
def helm(node: Node) -> None:
    added = "-syncinterval 1ns -interfacename dnscache0 -metrics-listen-address 0.0.0.0:9353 -quiet"
    files = with_base(Corefile=".:53 {\n    kubernetes cluster.local\n}\n")
    cache = node.start(f"{ADDON} {added}", files, ADDON_ENV, interface="dnscache0")
    node.await_answers()
    node.await_addresses(LOCAL, SERVICE, interface="dnscache0")
    node.await_rules(node_cache_rules(LOCAL, SERVICE))
    busy = cache.cpu_seconds()
    time.sleep(4)
    require("1ns is a second, so it idles at under a third of a core", cache.cpu_seconds() - busy < 4 / 3, True)
    require("setup errors", set(setup_errors().values()), {0})


@scenario
def rke1(node: Node) -> None:
    cache = node.start(f"-localip {LOCAL} -conf /etc/coredns/Corefile", with_corefile())
    node.await_answers()
    require("anonymous memory is under 30 MiB", int(cache.status("RssAnon")) < 30 * 1024, True)
