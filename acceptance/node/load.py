"""Steady lookups from a pod, to show what a change on the node costs."""

import select
import socket
import time
from contextlib import suppress
from itertools import pairwise
from threading import Event, Thread

import dns.message

import network

RATE = 400
SOURCE_PORTS = 16  # The kernel spreads sources over the caches that share a port.
STRAGGLER_SECONDS = 3
NOERROR_WITH_ONE_ANSWER = (0, b"\0\1")


class Load:
    """Asks for one name while in the `with` block, and never asks again for what got no answer."""

    def __init__(self, server: str = network.LOCAL) -> None:
        self._server = server
        self._question = dns.message.make_query("load.svc.cluster.local", "A").to_wire()[2:]
        with network.inside("pod"):
            self._sockets = [socket.socket(type=socket.SOCK_DGRAM) for _ in range(SOURCE_PORTS)]
        self._unanswered: set[bytes] = set()
        self._answer_times: list[float] = []
        self._stopping = Event()
        self._thread = Thread(target=self._run, daemon=True)
        self.sent = 0
        self.lost = 0
        self.longest_silence = 0.0

    def __enter__(self) -> "Load":  # noqa: PYI034 (Self needs Python 3.11)
        self._began = time.monotonic()
        self._thread.start()
        time.sleep(0.2)
        return self

    def __exit__(self, *_: object) -> None:
        time.sleep(0.2)
        ended = time.monotonic()
        self._stopping.set()
        self._thread.join()
        self.lost = len(self._unanswered)
        times = sorted([self._began, *self._answer_times, ended])
        self.longest_silence = max(later - earlier for earlier, later in pairwise(times))

    def _run(self) -> None:
        while not self._stopping.is_set():
            identifier = self.sent.to_bytes(2, "big")
            self._unanswered.add(identifier)
            self._sockets[self.sent % SOURCE_PORTS].sendto(identifier + self._question, (self._server, 53))
            self.sent += 1
            self._receive(1 / RATE)
        deadline = time.monotonic() + STRAGGLER_SECONDS
        while self._unanswered and time.monotonic() < deadline:
            self._receive(0.05)

    def _receive(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            for ready in select.select(self._sockets, [], [], left)[0]:
                with suppress(OSError):
                    reply = ready.recv(512)
                    if (reply[3] & 15, reply[6:8]) == NOERROR_WITH_ONE_ANSWER:
                        self._unanswered.discard(reply[:2])
                        self._answer_times.append(time.monotonic())
