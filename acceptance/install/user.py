"""What a user does with an installed binary, outside the checkout."""

import os
import socket
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import dns.exception
import dns.message
import dns.query

ROOT = Path(__file__).resolve().parents[2]
PATIENCE = 60
# A loopback address that no other process picks.
ADDRESS = socket.inet_ntoa((127 << 24 | 1 << 23 | os.getpid()).to_bytes(4, "big"))
PORT = 1053
INVENTORY = "[kube_control_plane]\nnode1\n[kube_node]\nnode1\n"
COREFILE = f".:{PORT} {{\n bind {ADDRESS}\n cache\n hosts {{\n  192.0.2.7 installed.test\n }}\n}}\n"


def run(*command: str | Path, cwd: Path, **variables: str) -> str:
    return subprocess.run(command, cwd=cwd, env=os.environ | variables, check=True, stdout=subprocess.PIPE, text=True).stdout


def expect(part: str, text: str) -> None:
    assert part in text, f"expected {part!r} in:\n{text}"


def ask(name: str) -> str:
    return dns.query.udp(dns.message.make_query(name, "A"), ADDRESS, port=PORT, timeout=PATIENCE).to_text()


@contextmanager
def serving(command: Sequence[str | Path], folder: Path) -> Iterator[subprocess.Popen[bytes]]:
    """Waits for the server's word that it is ready, as systemd does, and at the end for a clean stop."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(folder / "notify"))
        manager.settimeout(PATIENCE)
        with subprocess.Popen(command, cwd=folder, env={"NOTIFY_SOCKET": manager.getsockname()}) as server:
            try:
                assert manager.recv(100) == b"READY=1"
                yield server
            finally:
                server.terminate()
        assert server.returncode == 0, f"the server ended with {server.returncode}"


def serves_and_renders(binary: Path, folder: Path) -> None:
    (folder / "Corefile").write_text(COREFILE)
    with serving([binary], folder):
        expect("IN A 192.0.2.7", ask("installed.test"))
    (folder / "hosts.ini").write_text(INVENTORY)
    objects = run(binary, "render", "-i", "hosts.ini", "-e", "dns_domain=installed.test", cwd=folder)
    for part in ("kind: DaemonSet", "kind: Deployment", "kubernetes installed.test"):
        expect(part, objects)


def play(checks: Sequence[Callable[[Path], None]]) -> None:
    """Runs each check in an empty folder, and exits."""
    failed = 0
    for check in checks:
        started, verdict = time.monotonic(), "ok"
        try:
            with tempfile.TemporaryDirectory() as folder:
                check(Path(folder))
        except (AssertionError, OSError, subprocess.SubprocessError, dns.exception.DNSException):
            traceback.print_exc()
            failed, verdict = failed + 1, "FAILED"
        print(f"{verdict} {check.__name__} ({time.monotonic() - started:.0f} s)", flush=True)
    print(f"{len(checks) - failed} passed, {failed} failed")
    sys.exit(1 if failed else 0)
