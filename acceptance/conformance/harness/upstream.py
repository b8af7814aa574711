"""A mock upstream: listens, notes what it is asked, and replies as its script says."""

import contextlib
import socket
import ssl
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import dns.exception
import dns.message

from . import certificates, net
from .script import Rule, Script


class Upstream:
    """Its threads end with the process of the case."""

    def __init__(self, address: str, fields: dict[str, Any], folder: Path) -> None:
        self.script = Script(fields)
        self.asked: list[tuple[str, dns.message.Message]] = []
        self._tls: ssl.SSLContext | None = None
        if address.startswith("tls://"):
            self._tls = certificates.server_context(folder, fields.get("client_certificate", False))
        self._endpoint = net.endpoint(address.removeprefix("tls://"), 853 if self._tls else 53)
        self._listening = False
        if not fields.get("down"):
            self.listen()

    def listen(self) -> None:
        if self._listening:
            return
        self._listening = True
        family = net.family(self._endpoint[0])
        _spawn(self._accept, socket.create_server(self._endpoint, family=family))
        if self._tls is None:
            datagrams = socket.socket(family, socket.SOCK_DGRAM)
            datagrams.bind(self._endpoint)
            _spawn(self._receive, datagrams)

    def _receive(self, sock: socket.socket) -> None:
        while True:
            wire, peer = sock.recvfrom(65535)
            _spawn(self._serve_datagram, sock, wire, peer)

    def _serve_datagram(self, sock: socket.socket, wire: bytes, peer: tuple[str | int, ...]) -> None:
        with contextlib.suppress(OSError, dns.exception.DNSException):
            for reply in self._handle(wire, "udp")[1]:
                sock.sendto(reply, peer)

    def _accept(self, listener: socket.socket) -> None:
        while True:
            _spawn(self._serve_stream, listener.accept()[0])

    def _serve_stream(self, sock: socket.socket) -> None:
        """Serves one query at a time, as the cluster's DNS server does."""
        with contextlib.suppress(OSError, dns.exception.DNSException):
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            with self._tls.wrap_socket(sock, server_side=True) if self._tls else sock as stream:
                rule = Rule()
                while not rule.close:
                    wire = net.read_frame(stream)
                    rule, replies = self._handle(wire, "tls" if self._tls else "tcp")
                    stream.sendall(b"".join(map(net.frame, replies)))

    def _handle(self, wire: bytes, transport: str) -> tuple[Rule, list[bytes]]:
        query, script = dns.message.from_wire(wire), self.script
        if not query.question:
            raise dns.exception.FormError
        self.asked.append((transport, query))
        rule = script.rule(query, transport)
        time.sleep(rule.delay)
        return rule, script.replies(query, transport, rule)


def _spawn(target: Callable[..., None], *args: object) -> None:
    threading.Thread(target=target, args=args, daemon=True).start()
