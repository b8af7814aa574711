"""Rollouts with -handover, and all that kubelet may do during one. node-cache has no such flag."""

import os
import select
import signal
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event

import dns.message
import dns.query

import network
from container import HOST_FOLDER, Container
from firewall import node_cache_rules
from isolate import sh
from load import SOURCE_PORTS, Load
from network import CLUSTER_DNS, INTERFACE, LOCAL, NODE, OUTSIDE, OUTSIDE_2
from node import Node, fetch, require, resolve, signature
from scenarios import scenario
from scenarios.common import KUBESPRAY, PIDFILE, corefile, with_corefile

SERVING, STANDING_BY = "Took over", "Standing by"
CLUSTER_NAME, OUTSIDE_NAME = "kept.svc.cluster.local", "kept.example.com"
# A block keeps an answer for its TTL of 30 s, which a busy machine might outlast.
COREFILE = corefile().replace("cache 30", "cache {\n        success 9984 600 600\n    }")


def start(node: Node, pod: str, text: str = COREFILE) -> Container:
    return node.start(f"{KUBESPRAY} {PIDFILE} -handover {HOST_FOLDER}", with_corefile(text), {"POD_UID": pod})


def first(node: Node) -> Container:
    cache = start(node, "first")
    node.await_answers()
    node.await_rules(node_cache_rules(LOCAL))
    require("a lookup", resolve(CLUSTER_NAME, LOCAL), signature(CLUSTER_DNS))
    return cache


def succeed(node: Node, old: Container, pod: str, text: str = COREFILE) -> Container:
    new = start(node, pod, text)
    node.await_log(new, SERVING)
    node.await_log(old, STANDING_BY)
    return new


def require_cached(node: Node) -> None:
    asked = sum(seen.name == CLUSTER_NAME for seen in node.upstreams.seen)
    require("a lookup", resolve(CLUSTER_NAME, LOCAL), signature(CLUSTER_DNS))
    require("queries that went upstream", sum(seen.name == CLUSTER_NAME for seen in node.upstreams.seen), asked)


def dns_sockets() -> list[str]:
    """The process that holds each UDP socket of the cache, by its id."""
    return sorted(word.partition(",")[0] for word in sh("ss", "-Hlunp", f"src {LOCAL}:53").split("pid=")[1:])


def await_only(node: Node, cache: Container) -> None:
    node.await_value("who holds the DNS socket", dns_sockets, [str(cache.process.pid)])


@contextmanager
def lossless() -> Iterator[None]:
    with Load() as load:
        yield
    require(f"queries lost of {load.sent}", load.lost, 0)


@scenario
def f1_rollouts_lose_nothing(node: Node) -> None:
    old = first(node)
    before = node.state()
    with lossless():
        for pod in "second", "third", "fourth":
            new = succeed(node, old, pod)
            await_only(node, new)
            require("the old one runs on, or kubelet would restart it", old.process.poll(), None)
            require("either pod's probe", fetch(LOCAL, 8080, "/health"), "OK")
            old.terminate()
            require("links and rules", node.state(), before)
            old = new
    require_cached(node)
    old.terminate()
    require("rules after the last has stopped", node.rules(), [])
    require(f"link {INTERFACE}", network.links().get(INTERFACE), None)


@scenario
def tcp_connections_go_on(node: Node) -> None:
    """One is idle, one has sent half a query, and one waits for its upstream. All outlive the old process."""
    old = first(node)
    asked, released = Event(), Event()

    def slow(name: str) -> str:
        if name.startswith("slow."):
            asked.set()
            released.wait()
        return signature(CLUSTER_DNS)

    def send(stream: socket.socket, name: str) -> None:
        dns.query.send_tcp(stream, dns.message.make_query(name, "A"))

    def require_answer(what: str, stream: socket.socket) -> None:
        reply = dns.query.receive_tcp(stream, time.time() + 5)[0]
        require(what, [str(item) for rrset in reply.answer for item in rrset], [signature(CLUSTER_DNS)])

    node.upstreams.zones[CLUSTER_DNS] = slow
    with network.inside("pod"):
        streams = idle, halfway, waiting = [socket.create_connection((LOCAL, 53)) for _ in range(3)]
    for stream in streams:
        send(stream, CLUSTER_NAME)
        require_answer("the first answer", stream)
    query = dns.message.make_query(CLUSTER_NAME, "A").to_wire(prepend_length=True)
    halfway.sendall(query[:9])
    send(waiting, "slow.svc.cluster.local")
    asked.wait()
    node.await_log(start(node, "second"), SERVING)
    old.process.terminate()
    released.set()
    halfway.sendall(query[9:])
    require_answer("the answer that was under way", waiting)
    require_answer("the answer to the query that was half sent", halfway)
    require("the old one's exit status", old.wait(), 0)
    for stream in idle, halfway, waiting:
        send(stream, CLUSTER_NAME)
        require_answer("an answer once the old one has gone", stream)


@scenario
def wildcard_with_several_sockets(node: Node) -> None:
    """The new one adds a third socket to the two that it gets."""
    wildcard = COREFILE.replace(f"bind {LOCAL}", "multisocket 2")
    old = start(node, "first", wildcard)
    node.await_answers()
    with lossless():
        succeed(node, old, "second", wildcard.replace("multisocket 2", "multisocket 3"))
        old.terminate()
    for address in LOCAL, NODE:
        node.await_answers(address)


@contextmanager
def queries_waiting(node: Node) -> Iterator[None]:
    """Each socket is owed a reply until the block ends, which keeps it open. All those replies must come."""
    released = Event()

    def slow(name: str) -> str:
        if name.startswith("slow"):
            released.wait()
        return signature(CLUSTER_DNS)

    node.upstreams.zones[CLUSTER_DNS] = slow
    with network.inside("pod"):
        clients = [socket.socket(type=socket.SOCK_DGRAM) for _ in range(SOURCE_PORTS)]
    for client in clients:
        client.sendto(dns.message.make_query("slow.svc.cluster.local", "A").to_wire(), (LOCAL, 53))
    yield
    time.sleep(0.5)
    released.set()
    for client in clients:
        require("a reply to a query that waited", bool(select.select([client], [], [], 10)[0]), True)


@scenario
def fewer_sockets(node: Node) -> None:
    """A socket that the new one has no use for must get no more queries while the old one finishes with it."""
    wildcard = COREFILE.replace(f"bind {LOCAL}", "multisocket 4")
    old = start(node, "first", COREFILE.replace("errors", "multisocket 4"))
    node.await_answers()
    with lossless():
        for pod, text in {"one": COREFILE, "wildcard": wildcard, "two": wildcard.replace("socket 4", "socket 2")}.items():
            with queries_waiting(node):
                new = succeed(node, old, pod, text)
            old.terminate()
            old = new


@scenario
def fewer_sockets_by_reload(node: Node) -> None:
    files = with_corefile(COREFILE.replace("errors", "multisocket 4"))
    cache = node.start(f"{KUBESPRAY} -handover {HOST_FOLDER}", files)
    node.await_answers()
    with lossless(), queries_waiting(node):
        files["/etc/coredns"].update({"Corefile": COREFILE})
        cache.process.send_signal(signal.SIGUSR1)
        node.await_log(cache, "Reloading complete")


@scenario
def changed_block_starts_cold(node: Node) -> None:
    old = first(node)
    require("a lookup", resolve(OUTSIDE_NAME, LOCAL), signature(OUTSIDE))
    with lossless():
        succeed(node, old, "second", COREFILE.replace("/etc/resolv.conf", OUTSIDE_2))
        old.terminate()
    require("a lookup in the changed block", resolve(OUTSIDE_NAME, LOCAL), signature(OUTSIDE_2))
    require_cached(node)


@scenario
def broken_successors(node: Node) -> None:
    """One cannot load its Corefile. The other fails to bind when it has the sockets already."""
    old = first(node)
    before = node.state()
    with lossless(), socket.create_server((LOCAL, 5353)):
        for block in "    no_such_directive\n", f"    bind {LOCAL}\n":
            new = start(node, "second", f"{COREFILE}other.example:5353 {{\n{block}}}\n")
            require("exit status", new.wait(), 1)
            await_only(node, old)
    require("links and rules", node.state(), before)
    succeed(node, old, "third")
    require_cached(node)


@scenario
def successor_is_killed(node: Node) -> None:
    old = first(node)
    new = succeed(node, old, "second")
    await_only(node, new)
    new.kill()
    await_only(node, old)
    node.await_answers()
    with lossless():
        await_only(node, start(node, "second"))
        old.terminate()


@scenario
def rollout_is_undone(node: Node) -> None:
    """The new pod is deleted, and the old one stays."""
    old = first(node)
    before = node.state()
    with lossless():
        new = succeed(node, old, "second")
        await_only(node, new)
        new.terminate()
        await_only(node, old)
    require("links and rules", node.state(), before)
    require_cached(node)
    old.terminate()
    require("rules after the last has stopped", node.rules(), [])


@scenario
def old_pod_is_restarted(node: Node) -> None:
    """Its new process must not take the sockets back."""
    old = first(node)
    with lossless():
        new = succeed(node, old, "second")
        await_only(node, new)
        old.kill()
        again = start(node, "first")
        node.await_log(again, STANDING_BY)
        await_only(node, new)
        again.terminate()
    require("rules", node.rules(), node_cache_rules(LOCAL))
    await_only(node, new)


@scenario
def three_generations(node: Node) -> None:
    """When the middle one goes, the oldest sees that another serves, and goes on standing by."""
    oldest = first(node)
    with lossless():
        middle = succeed(node, oldest, "second")
        newest = succeed(node, middle, "third")
        middle.terminate()
        time.sleep(1)
        await_only(node, newest)
        newest.terminate()
        await_only(node, oldest)


@scenario
def both_pods_are_deleted(node: Node) -> None:
    old = first(node)
    new = succeed(node, old, "second")
    await_only(node, new)
    for cache in new, old:
        cache.process.terminate()
    require("exit statuses", [new.wait(), old.wait()], [0, 0])
    require("rules", node.rules(), [])


@scenario
def old_one_hangs(node: Node) -> None:
    """The new one binds sockets of its own."""
    old = first(node)
    old.process.send_signal(signal.SIGSTOP)
    new = start(node, "second")
    node.await_value("the pidfile", (new.root / "tmp/node-cache.pid").exists, True)
    old.kill()
    node.await_answers()


@scenario
def another_user_gets_nothing(node: Node) -> None:
    """Not even where the socket's mode would let it in."""
    old = first(node)
    path = HOST_FOLDER / "handover.sock"
    require("the socket's mode", oct(path.stat().st_mode & 0o777), "0o600")
    path.chmod(0o666)
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as stranger:
        os.seteuid(65534)
        try:
            stranger.connect(str(path))
        finally:
            os.seteuid(0)
        stranger.settimeout(10)
        require("what it gets", stranger.recv(100), b"")
    node.await_log(old, "65534")
    await_only(node, old)
