"""The `kubernetes` Service: a TCP relay to the apiserver that can be cut or frozen."""

import socket
import threading
from contextlib import suppress

from sandbox import API_SERVICE

PORT = 443


class Relay:
    def __init__(self) -> None:
        self.sockets: list[socket.socket] = []
        self.acceptor: threading.Thread | None = None
        self.frozen = threading.Event()

    def open(self, apiserver_port: int) -> None:
        if self.acceptor is None:
            self.sockets = [socket.create_server((API_SERVICE, PORT))]
            self.acceptor = threading.Thread(target=self.accept, args=(apiserver_port,), daemon=True)
            self.acceptor.start()

    def cut(self) -> None:
        """End the open connections and refuse new ones."""
        if self.acceptor is not None:
            hang_up(self.sockets[0])
            self.acceptor.join()
            self.acceptor = None
            for each in self.sockets:
                hang_up(each)
            self.sockets[0].close()

    def freeze(self) -> None:
        """Let the open connections swallow all that is sent. New ones work."""
        self.frozen.set()
        self.frozen = threading.Event()

    def accept(self, apiserver_port: int) -> None:
        with suppress(OSError):
            while True:
                client, _ = self.sockets[0].accept()
                apiserver = socket.create_connection(("127.0.0.1", apiserver_port))
                self.sockets += [client, apiserver]
                for ends in ((client, apiserver), (apiserver, client)):
                    threading.Thread(target=pump, args=(*ends, self.frozen), daemon=True).start()


def pump(source: socket.socket, sink: socket.socket, frozen: threading.Event) -> None:
    with suppress(OSError):
        sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while data := source.recv(65536):
            if not frozen.is_set():
                sink.sendall(data)
    if not frozen.is_set():
        hang_up(sink)


def hang_up(connection: socket.socket) -> None:
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
