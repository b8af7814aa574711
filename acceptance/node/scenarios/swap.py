"""From a real node-cache to the server under test and back, under load. These need `--node-cache`."""

import os
from collections.abc import Mapping

import network
from container import Container, Volume
from firewall import node_cache_rules
from load import Load
from network import LOCAL, SERVICE
from node import Node, require
from scenarios import timed_scenario
from scenarios.common import ADDON, ADDON_ENV, KUBESPRAY, PIDFILE, with_base, with_corefile


def there_and_back(node: Node, arguments: str, files: Mapping[str, Volume], addresses: list[str], surge: bool) -> None:
    def start(command: list[str] | None) -> Container:
        # Only node-cache gets help with the link.
        interface = network.INTERFACE if command else None
        cache = node.start(arguments, files, ADDON_ENV, interface=interface, command=command)
        node.await_log(cache, ".:53")
        return cache

    node_cache = [os.environ["NODE_CACHE"]]
    old = start(node_cache)
    node.await_answers()
    with Load(addresses[-1]) as load:
        for command in None, node_cache:
            if surge:
                new = start(command)
                old.terminate()
            else:
                old.terminate()
                new = start(command)
            old = new
            node.await_answers(addresses[-1])
            if surge or not command:
                node.await_rules(node_cache_rules(*addresses), seconds=3)
    figures = f"longest silence {load.longest_silence:.3f} s, {load.lost} of {load.sent} queries lost"
    print(f"{addresses[-1]}, {'by surge' if surge else 'one after the other'}: {figures}", flush=True)
    require(f"a silence of {load.longest_silence:.2f} s is under a second", load.longest_silence < 1, True)


@timed_scenario
def kubespray_by_surge(node: Node) -> None:
    there_and_back(node, KUBESPRAY, with_corefile(), [LOCAL], surge=True)


@timed_scenario
def kubespray_one_after_the_other(node: Node) -> None:
    there_and_back(node, KUBESPRAY, with_corefile(), [LOCAL], surge=False)


@timed_scenario
def addon_by_surge(node: Node) -> None:
    there_and_back(node, f"{ADDON} {PIDFILE}", with_base(), [LOCAL, SERVICE], surge=True)


@timed_scenario
def addon_one_after_the_other(node: Node) -> None:
    there_and_back(node, f"{ADDON} {PIDFILE}", with_base(), [LOCAL, SERVICE], surge=False)
