"""What a scenario works with: a node on which to start the cache, and ways to look at the result."""

import http.client
import itertools
import re
import shlex
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence

import dns.exception
import dns.message
import dns.query
import dns.rcode

import firewall
import network
from container import Container, Runtime, Volume
from isolate import Failure
from network import CLUSTER_DNS, INTERFACE, LOCAL, OUTSIDE
from upstream import Upstreams, Zone

PATIENCE_SECONDS = 15  # Far below the default sync interval, and enough for a busy machine.
SETUP_ERRORS = re.compile(r'^coredns_nodecache_setup_errors_total\{errortype="(\w+)"\} (\S+)$', re.MULTILINE)


def require(what: str, got: object, want: object) -> None:
    if got == want:
        return
    if isinstance(got, list) and isinstance(want, list) and sorted(got) != sorted(want):
        have, need = Counter(got), Counter(want)
        lines = [f"missing: {line}" for line in need - have] + [f"extra: {line}" for line in have - need]
        raise Failure("\n".join([f"{what}:", *lines]))
    raise Failure(f"{what}: expected {want!r}, got {got!r}")


def signature(server: str) -> str:
    """The address that this upstream gives for every name, which shows who answered."""
    return f"192.0.2.{network.UPSTREAMS.index(server) + 1}"


def _signing(server: str) -> Zone:
    return lambda _: signature(server)


def resolve(name: str, server: str, port: int = 53, tcp: bool = False) -> str:
    """Ask from a pod. Gives the addresses, or else the rcode or the error."""
    send = dns.query.tcp if tcp else dns.query.udp
    try:
        with network.inside("pod"):
            reply = send(dns.message.make_query(name, "A"), server, port=port, timeout=2)
    except (OSError, EOFError, dns.exception.DNSException) as error:
        return f"no answer ({type(error).__name__})"
    return " ".join(str(item) for rrset in reply.answer for item in rrset) or dns.rcode.to_text(reply.rcode())


def fetch(address: str, port: int, path: str) -> str:
    """Ask from the node, as kubelet does. Gives the body, or else the status or the error."""
    connection = http.client.HTTPConnection(address, port, timeout=2)
    try:
        connection.request("GET", path)
        response = connection.getresponse()
        return response.read().decode() if response.status == 200 else f"status {response.status}"
    except (OSError, http.client.HTTPException) as error:
        return f"no response ({type(error).__name__})"
    finally:
        connection.close()


def setup_errors(port: int = 9353, address: str = network.NODE) -> dict[str, float]:
    return {kind: float(count) for kind, count in SETUP_ERRORS.findall(fetch(address, port, "/metrics"))}


class Node:
    def __init__(
        self,
        command: Sequence[str],
        backends: Sequence[str] = firewall.BACKENDS,
        zones: dict[str, Zone] | None = None,
        runtime: Runtime | None = None,
    ) -> None:
        self.command = command
        self.runtime = runtime or Runtime()
        self.containers: list[Container] = []
        self._serial = itertools.count()
        network.build()
        self.backend = firewall.adopt(backends)
        self.upstreams = Upstreams(zones or {server: _signing(server) for server in network.UPSTREAMS})

    def start(
        self,
        arguments: str,
        volumes: Mapping[str, Volume],
        env: Mapping[str, str] | None = None,
        net_admin: bool = True,
        interface: str | None = INTERFACE,
        command: Sequence[str] | None = None,
    ) -> Container:
        """`interface` is the link to supply if the kernel has no dummy type."""
        if interface:
            network.make_up_for_dummy(interface)
        command = [*(command or self.command), *shlex.split(arguments)]
        runtime = self.runtime if net_admin else self.runtime.without("net_admin")
        self.containers.append(Container(command, f"nameserver {OUTSIDE}\n", volumes, env, runtime))
        return self.containers[-1]

    def await_value(
        self, what: str, look: Callable[[], object], want: object, seconds: float = PATIENCE_SECONDS
    ) -> None:
        deadline, pause = time.monotonic() + seconds, 0.02
        while (got := look()) != want and time.monotonic() < deadline:
            if all(container.process.poll() is not None for container in self.containers):
                raise Failure(f"{what}: the server exited with status {self.containers[-1].process.returncode}")
            time.sleep(pause)
            pause = min(2 * pause, 0.25)
        require(f"{what}, after {seconds} s", got, want)

    def await_log(self, container: Container, words: str) -> None:
        self.await_value(f"{words!r} in log {self.containers.index(container) + 1}", lambda: words in container.log(), True)

    def fresh_name(self, zone: str) -> str:
        return f"name{next(self._serial)}.{zone}"

    def await_forwarding(
        self, zone: str, upstream: str, server: str = LOCAL, port: int = 53, seconds: float = PATIENCE_SECONDS
    ) -> None:
        self.await_value(
            f"a pod's lookup under {zone} at {server}, to be answered by {upstream}",
            lambda: resolve(self.fresh_name(zone), server, port),
            signature(upstream),
            seconds,
        )

    def await_answers(self, server: str = LOCAL, port: int = 53, cluster_dns: str = CLUSTER_DNS) -> None:
        """A pod gets cluster names and outside names from the right upstream, over UDP and TCP."""
        for zone, upstream in ("svc.cluster.local", cluster_dns), ("example.com", OUTSIDE):
            self.await_forwarding(zone, upstream, server, port)
            answer = resolve(self.fresh_name(zone), server, port, tcp=True)
            require(f"a pod's TCP lookup under {zone} at {server}", answer, signature(upstream))

    def await_health(self, port: int, address: str = LOCAL) -> None:
        self.await_value(f"/health on port {port}", lambda: fetch(address, port, "/health"), "OK")

    def await_addresses(self, *addresses: str, interface: str = INTERFACE, seconds: float = PATIENCE_SECONDS) -> None:
        want = sorted(map(firewall.host_prefix, addresses))
        self.await_value(f"addresses of {interface}", lambda: network.links().get(interface), want, seconds)

    def rules(self) -> list[str]:
        return sorted(firewall.rules(self.backend))

    def await_rules(self, want: list[str], seconds: float = PATIENCE_SECONDS) -> None:
        self.await_value(f"{self.backend} rules", self.rules, sorted(want), seconds)

    def state(self) -> list[str]:
        """All links and all rules of both backends, to show that nothing was touched."""
        rules = [f"{backend} {rule}" for backend in firewall.BACKENDS for rule in firewall.rules(backend)]
        return [f"link {name} {addresses}" for name, addresses in network.links().items()] + rules

    def explain(self, failure: Failure) -> Failure:
        tails = (
            f"log {number}| {line}"
            for number, container in enumerate(self.containers, 1)
            for line in container.log().splitlines()[-6:]
            if line
        )
        return Failure("\n".join([str(failure), *tails]))
