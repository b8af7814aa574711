"""A node, its pods and an upstream as three network namespaces that reach nothing else."""

import ctypes
import json
import os
import shlex
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

Figures = dict[str, float]
HERE = Path(__file__).resolve().parent
CACHE, UPSTREAM = "169.254.25.10", "10.233.0.3"
NODE, POD, CLUSTER = (f"bench{os.getpid()}-{name}" for name in ("node", "pod", "cluster"))
SERVER_CPU, CLIENT_CPU = 0, 1
PEERS = {
    "unbound": "unbound -d -c unbound.conf",
    "knot-resolver": "kresd -n -c kresd.conf .",
    "dnsdist": "dnsdist --supervised --disable-syslog -C dnsdist.conf",
    "pdns-recursor": "pdns_recursor --config-dir=.",
    "dnsmasq": "dnsmasq -k -C dnsmasq.conf",
    "echo": f"./dnsload echo {CACHE}",
}
TOPOLOGY = f"""
    netns add {NODE}; netns add {POD}; netns add {CLUSTER}
    -n {NODE} link add pod type veth peer eth0 netns {POD}
    -n {NODE} link add uplink type veth peer eth0 netns {CLUSTER}
    -n {NODE} addr add {CACHE}/32 dev lo; -n {NODE} link set lo up
    -n {NODE} addr add 10.244.0.1/24 dev pod; -n {NODE} link set pod up
    -n {NODE} addr add 10.233.0.1/24 dev uplink; -n {NODE} link set uplink up
    -n {CLUSTER} addr add {UPSTREAM}/24 dev eth0; -n {CLUSTER} link set eth0 up
    -n {CLUSTER} route add {CACHE} via 10.233.0.1
    -n {POD} link set eth0 up; {";".join(f"-n {POD} addr add 10.244.0.{n}/24 dev eth0" for n in range(2, 112))}
    -n {POD} route add default via 10.244.0.1
"""


def ip(commands: str) -> None:
    for line in commands.replace(";", "\n").strip().splitlines():
        subprocess.run(["ip", *line.split()], check=True)


@contextmanager
def testbed() -> Iterator[None]:
    """Set the network up, and work in a scratch folder that holds the configs and dnsload."""
    with tempfile.TemporaryDirectory() as work:
        os.chdir(work)
        for config in (HERE / "configs").iterdir():
            shutil.copyfile(config, config.name)
        subprocess.run(["cc", "-O2", "-o", "dnsload", HERE / "dnsload.c"], check=True)
        try:
            ip(TOPOLOGY)
            yield
        finally:
            for name in (NODE, POD, CLUSTER):
                subprocess.run(["ip", "netns", "del", name], check=False)


def server_commands(arguments: list[str]) -> dict[str, str]:
    pairs = (argument.partition("=") for argument in arguments)
    return {name: f"{command} -conf Corefile" if command else PEERS[name] for name, _, command in pairs}


def inside(namespace: str, cpu: int, command: str) -> list[str]:
    return ["ip", "netns", "exec", namespace, "taskset", "-c", str(cpu), *shlex.split(command)]


def socket_in(namespace: str, kind: int) -> socket.socket:
    setns = ctypes.CDLL(None).setns
    with open("/proc/thread-self/ns/net") as home, open(f"/run/netns/{namespace}") as there:
        if setns(there.fileno(), 0):
            raise OSError(f"cannot enter {namespace}")
        try:
            return socket.socket(socket.AF_INET, kind)
        finally:
            setns(home.fileno(), 0)


@contextmanager
def running(command: list[str]) -> Iterator[subprocess.Popen[bytes]]:
    with open("server.log", "w") as log:
        process = subprocess.Popen(command, stdout=log, stderr=log)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


@contextmanager
def serving(command: str) -> Iterator[subprocess.Popen[bytes]]:
    """Run a cache on the node, from the moment that it answers."""
    for stale in Path().glob("*.mdb"):
        stale.unlink()
    with running(inside(NODE, SERVER_CPU, command)) as process:
        if not any(load("hit", 0.05, 100, 2, 0)["answered"] for _ in range(20)):
            raise SystemExit(f"{command} does not answer:\n{Path('server.log').read_text()}")
        yield process


def fast_upstream() -> list[str]:
    return inside(CLUSTER, CLIENT_CPU, f"./dnsload upstream {UPSTREAM}")


def load(kind: str, seconds: float, rate: int, names: int, seed: int) -> dict[str, int]:
    command = f"./dnsload load {CACHE} {kind} {seconds} {rate} {names} {seed}"
    result: dict[str, int] = json.loads(subprocess.check_output(inside(POD, CLIENT_CPU, command)))
    return result


def cpu_seconds(pid: int) -> float:
    return time.clock_gettime((~pid << 3) | 2)  # clock_getcpuclockid(3)


def megabytes(pid: int, field: str) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.split(f"{field}:")[1].split()[0]) / 1024


def peak_megabytes(pid: int) -> float:
    return megabytes(pid, "VmHWM")
