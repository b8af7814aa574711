"""Private namespaces that reach nothing else: one network for the runner, one for the server's pod."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

API_SERVICE, GATEWAY, POD, UPSTREAM = "10.233.0.1", "10.233.64.1", "10.233.64.2", "192.0.2.53"
WORK = Path("/var/run/work")
IN_POD = ["nsenter", "--net=/var/run/netns/pod"]
RESOLV_CONF = f"search office.example\nnameserver {UPSTREAM}\n"
MARKER = "CLUSTER_SUITE_ISOLATED"
TOPOLOGY = f"""
    link set lo up
    addr add {API_SERVICE}/32 dev lo
    addr add {UPSTREAM}/32 dev lo
    netns add pod
    link add pod type veth peer eth0 netns pod
    addr add {GATEWAY}/30 dev pod
    link set pod up
    -n pod link set lo up
    -n pod link set eth0 addrgenmode none
    -n pod addr add {POD}/30 dev eth0
    -n pod link set eth0 up
    -n pod route add default via {GATEWAY}
"""


def give_up(reason: str) -> NoReturn:
    print(reason, file=sys.stderr)
    sys.exit(2)


def require(*programs: str) -> None:
    if missing := [program for program in programs if not shutil.which(program)]:
        give_up(f"not on PATH: {', '.join(missing)}")


def enter() -> None:
    """Run this program again in new namespaces. All its mounts and processes end with it."""
    if os.getpid() != 1 or MARKER not in os.environ:
        if os.geteuid():
            give_up("namespaces need root")
        require("unshare", "nsenter", "mount", "ip", "openssl", "etcd", "kube-apiserver")
        options = ["--net", "--mount", "--propagation=private", "--pid", "--fork", "--kill-child", "--mount-proc"]
        environment = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
        os.execvpe("unshare", ["unshare", *options, sys.executable, *sys.argv], environment | {MARKER: "1"})
    subprocess.run(["mount", "-t", "tmpfs", "tmpfs", "/var/run"], check=True)
    WORK.mkdir()
    replace_resolv_conf()
    build_network(TOPOLOGY)


def build_network(commands: str) -> None:
    """Give each line to `ip`."""
    for line in commands.strip().splitlines():
        subprocess.run(["ip", *line.split()], check=True)


def replace_resolv_conf() -> None:
    ours, target = WORK / "resolv.conf", Path("/etc/resolv.conf").resolve()
    ours.write_text(RESOLV_CONF)
    if target.is_relative_to(WORK.parent.resolve()):  # A link into the folder that was just covered.
        target.parent.mkdir(parents=True, exist_ok=True)
        target.touch()
    subprocess.run(["mount", "--bind", ours, target], check=True)


def claim(address: str) -> None:
    """Let the runner send from the address of a pod."""
    subprocess.run(["ip", "addr", "replace", address, "dev", "lo"], check=True)


class Failure(Exception):
    """Something did not start or stopped answering."""


def sh(*command: str | Path, stdin: str = "") -> str:
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, check=False)
    if done.returncode:
        raise Failure(f"{' '.join(map(str, command))}: exit status {done.returncode}\n{done.stdout}{done.stderr}")
    return done.stdout


class Process:
    """A child whose output goes to a log file."""

    def __init__(self, name: str, command: list[str], folder: Path, environment: dict[str, str] | None = None) -> None:
        self.name, self.log = name, folder / f"{name}.log"
        with self.log.open("w") as log:
            self.child = subprocess.Popen(
                command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    def wait_until(self, state: str, check: Callable[[], bool], seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while not check():
            if self.child.poll() is not None:
                raise self.failure(f"exited with status {self.child.returncode}")
            if time.monotonic() > deadline:
                raise self.failure(f"was not {state} after {seconds:g} s")
            time.sleep(0.02)

    def wait_for_log(self, words: str, seconds: float) -> None:
        self.wait_until(f"logging {words!r}", lambda: words in self.log.read_text(errors="replace"), seconds)

    def failure(self, what: str) -> Failure:
        tail = self.log.read_text(errors="replace").splitlines()[-8:]
        return Failure("\n    | ".join([f"{self.name} {what}", *tail]))

    def kill(self) -> None:
        self.child.kill()
        self.child.wait()
