"""Pods that ask, and an upstream that can be made to misbehave."""

import asyncio
import random
import socket
import struct
import time
import zlib
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress

from testbed import CACHE, CLUSTER, POD, UPSTREAM, socket_in

TIMEOUT_MS = 5000.0


def question(name: str, query_id: int) -> bytes:
    labels = b"".join(bytes([len(label)]) + label.encode() for label in name.split("."))
    return struct.pack(">6H", query_id, 0x100, 1, 0, 0, 0) + labels + b"\0\0\1\0\1"


def answer(query: bytes) -> bytes:
    """Each question has an address of its own."""
    asked = query[12 : query.index(0, 12) + 5]
    record = struct.pack(">HHHIHI", 0xC00C, 1, 1, 30, 4, zlib.crc32(asked.lower()))
    return query[:2] + struct.pack(">5H", 0x8580, 1, 1, 0, 0) + asked + record


def exchange(
    names: list[str], pod: int = 2, gap: float = 0, patience_ms: float = TIMEOUT_MS
) -> list[tuple[float, bytes]]:
    """Each name's reply and the milliseconds that it took. The reply is empty if none came."""
    sent, replies = [0.0] * len(names), [(TIMEOUT_MS, b"")] * len(names)
    with socket_in(POD, socket.SOCK_DGRAM) as client, ThreadPoolExecutor() as pool:
        client.setsockopt(socket.SOL_SOCKET, 33, 8 << 20)  # SO_RCVBUFFORCE
        client.bind((f"10.244.0.{pod}", 0))
        client.settimeout(patience_ms / 1000)

        def listen() -> None:
            with suppress(TimeoutError):
                for _ in names:
                    reply = client.recv(4096)
                    query_id = int.from_bytes(reply[:2])
                    replies[query_id] = ((time.monotonic() - sent[query_id]) * 1000, reply)

        pool.submit(listen)
        for query_id, name in enumerate(names):
            sent[query_id] = time.monotonic()
            client.sendto(question(name, query_id), (CACHE, 53))
            time.sleep(gap)
    return replies


def ask(names: list[str], pod: int = 2, gap: float = 0, patience_ms: float = TIMEOUT_MS) -> list[float]:
    """Milliseconds until each name got an address; TIMEOUT_MS for a name that got none."""
    return [wait if any(reply[6:8]) else TIMEOUT_MS for wait, reply in exchange(names, pod, gap, patience_ms)]


class SerialUpstream(asyncio.DatagramProtocol):
    """Like CoreDNS, answers one query at a time on each TCP connection. "slow..." names take 1 s."""

    def __init__(self, udp: socket.socket, tcp: socket.socket) -> None:
        self.udp, self.tcp, self.done = udp, tcp, False
        self.asked: Counter[bytes] = Counter()
        self.random = random.Random(1)
        # The chance that a datagram is lost, in each direction.
        self.loss = 0.0
        # Empty, or "silent", "looping", "forging" or "hanging_up".
        self.fault = ""

    async def replies(self, query: bytes) -> list[bytes]:
        label = query[13 : 13 + query[12]].lower()
        self.asked[label] += 1
        if self.fault == "looping":
            self.udp.sendto(query, (CACHE, 53))
        if self.fault in ("silent", "looping"):
            return []
        await asyncio.sleep(1 if label.startswith(b"slow") else 0)
        right = answer(query)
        if self.fault != "forging":
            return [right]
        wrong = right[:-4] + bytes(4)
        return [wrong[:-1], wrong[:13] + b"?" + wrong[14:], bytes([wrong[0] ^ 1]) + wrong[1:], right, wrong[:12]]

    async def converse(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        writer.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with suppress(OSError, EOFError, asyncio.CancelledError), closing(writer):
            while not writer.is_closing():
                replies = await self.replies(await reader.readexactly(int.from_bytes(await reader.readexactly(2))))
                writer.write(b"".join(len(reply).to_bytes(2) + reply for reply in replies))
                if self.fault == "hanging_up" and self.random.random() < 0.2:
                    return

    def is_lost(self) -> bool:
        return self.random.random() < self.loss

    def datagram_received(self, data: bytes, addr: tuple[str, int]) -> None:
        async def respond() -> None:
            for reply in await self.replies(data):
                if not self.is_lost():
                    self.udp.sendto(reply, addr)

        is_response = data[2] & 0x80
        if not is_response and not self.is_lost():
            asyncio.create_task(respond())

    async def serve(self) -> None:
        await asyncio.get_running_loop().create_datagram_endpoint(lambda: self, sock=self.udp)
        await asyncio.start_server(self.converse, sock=self.tcp, backlog=4096)
        while not self.done:
            await asyncio.sleep(0.05)


@contextmanager
def serial_upstream() -> Iterator[SerialUpstream]:
    with socket_in(CLUSTER, socket.SOCK_DGRAM) as udp, socket_in(CLUSTER, socket.SOCK_STREAM) as tcp:
        for listener in (udp, tcp):
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            listener.bind((UPSTREAM, 53))
        upstream = SerialUpstream(udp, tcp)
        with ThreadPoolExecutor() as pool:
            pool.submit(asyncio.run, upstream.serve())
            try:
                yield upstream
            finally:
                upstream.done = True
