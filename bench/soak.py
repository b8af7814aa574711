"""All the faults in turn, for minutes, while a pod checks every answer."""

import itertools
import random
import signal
import socket
import subprocess
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from actors import SerialUpstream, answer, exchange, question, serial_upstream
from testbed import CACHE, POD, Figures, megabytes, peak_megabytes, serving, socket_in

ZONES = ("team.svc.cluster.local", "example.com")
PHASE_SECONDS, RATE = 4, 200
# Until a loop counts as over, and idle connections have expired.
RECOVERY_SECONDS = 11
SERVFAIL = 2


def judge(name: str, reply: bytes) -> str:
    right = answer(question(name, 0))
    if not reply:
        return "lost"
    if reply[3] & 15 == SERVFAIL:
        return "failed"
    # All but the id, the flags and the TTL.
    is_right = reply[3] & 15 == 0 and reply[4:-10] == right[4:-10] and reply[-6:] == right[-6:]
    return "right" if is_right else "wrong"


def check(names: list[str], pod: int, gap: float) -> Counter[str]:
    return Counter(judge(name, reply) for name, (_, reply) in zip(names, exchange(names, pod, gap), strict=True))


class Soak:
    def __init__(self, server: subprocess.Popen[bytes], upstream: SerialUpstream) -> None:
        self.server, self.upstream = server, upstream
        self.verdicts: Counter[str] = Counter()
        self.serial, self.random = itertools.count(), random.Random(1)

    def new_names(self, kind: str, count: int) -> list[str]:
        return [f"{kind}{next(self.serial)}.{self.random.choice(ZONES)}" for _ in range(count)]

    def phase(self, trouble: Callable[[], object] = lambda: None, fault: str = "", loss: float = 0) -> None:
        """Ordinary lookups, half of them of popular names, while `trouble` runs."""
        names = self.new_names("fast", PHASE_SECONDS * RATE)
        names[::2] = [f"fast{self.random.randrange(200)}.{self.random.choice(ZONES)}" for _ in names[::2]]
        self.upstream.fault, self.upstream.loss = fault, loss
        with ThreadPoolExecutor() as pool:
            lookups = pool.submit(check, names, 2, 1 / RATE)
            trouble()
            verdicts = lookups.result()
        self.verdicts += verdicts
        if fault not in ("silent", "looping"):
            self.verdicts["avoidable"] += verdicts.total() - verdicts["right"]

    def flood(self, names: list[str]) -> None:
        self.verdicts += check(names, 3, PHASE_SECONDS / 2 / len(names))

    def reloads(self) -> None:
        corefile = Path("Corefile")
        original = corefile.read_text()
        for text in (original.replace("cache 30", "cache 20"), original + "}", original):
            corefile.write_text(text)
            self.server.send_signal(signal.SIGUSR1)
            time.sleep(1)

    def stalling_clients(self) -> None:
        query = question(f"fast0.{ZONES[0]}", 0)
        with ExitStack() as stack:
            for sent in [b"", b"\xff", (len(query).to_bytes(2) + query) * 100] * 30:
                client = stack.enter_context(socket_in(POD, socket.SOCK_STREAM))
                client.connect((CACHE, 53))
                client.sendall(sent)
            time.sleep(PHASE_SECONDS)

    def round(self) -> None:
        self.phase(loss=0.02)
        self.phase(fault="forging")
        self.phase(fault="hanging_up")
        self.phase(lambda: self.flood(self.new_names("slow", 1) * 500))
        self.phase(lambda: self.flood(self.new_names("slow", 1500)))
        self.phase(self.reloads)
        self.phase(self.stalling_clients)
        self.phase(lambda: self.flood(self.new_names("fast", 4000)), fault="silent")
        self.phase(fault="looping")
        self.upstream.fault = ""
        time.sleep(RECOVERY_SECONDS)
        self.phase()


def soak(command: str, minutes: float) -> Figures:
    readings: list[tuple[float, int]] = []
    with serial_upstream() as upstream, serving(command) as server:
        run, end = Soak(server, upstream), time.monotonic() + minutes * 60
        while len(readings) < 2 or time.monotonic() < end:
            run.round()
            readings.append((megabytes(server.pid, "VmRSS"), len(list(Path(f"/proc/{server.pid}/fd").iterdir()))))
        peak = peak_megabytes(server.pid)
    (early_mb, early_fds), (end_mb, end_fds) = readings[len(readings) // 5], readings[-1]
    verdicts = {verdict: run.verdicts[verdict] for verdict in ("right", "wrong", "failed", "lost", "avoidable")}
    return verdicts | {
        "early_mb": early_mb,
        "end_mb": end_mb,
        "peak_mb": peak,
        "early_descriptors": early_fds,
        "end_descriptors": end_fds,
    }
