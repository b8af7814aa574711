"""The resolver outside the cluster, which knows only the fixture's `upstream` records."""

import socket
import threading
from contextlib import suppress

import dns.exception
import dns.message
import dns.query
import dns.rcode
import dns.rrset
import dns.zonefile
from dns.rdatatype import CNAME
from sandbox import UPSTREAM

SOA = dns.rrset.from_text(".", 20, "IN", "SOA", "ns.upstream.example. admin.upstream.example. 1 60 60 60 20")


class Upstream:
    def __init__(self, zone_text: str) -> None:
        self.rrsets = dns.zonefile.read_rrsets(zone_text, rdclass=None)
        udp = socket.socket(type=socket.SOCK_DGRAM)
        udp.bind((UPSTREAM, 53))
        threading.Thread(target=self.serve_udp, args=(udp,), daemon=True).start()
        threading.Thread(target=self.serve_tcp, args=(socket.create_server((UPSTREAM, 53)),), daemon=True).start()

    def answer(self, query: dns.message.Message) -> dns.message.Message:
        reply = dns.message.make_response(query, recursion_available=True)
        name, rdtype = query.question[0].name, query.question[0].rdtype
        while True:
            here = {rrset.rdtype: rrset for rrset in self.rrsets if rrset.name == name}
            if rdtype in here:
                reply.answer.append(here[rdtype])
                return reply
            if CNAME not in here:
                reply.set_rcode(dns.rcode.NOERROR if here else dns.rcode.NXDOMAIN)
                reply.authority.append(SOA)
                return reply
            reply.answer.append(here[CNAME])
            name = here[CNAME][0].target

    def serve_udp(self, udp: socket.socket) -> None:
        while True:
            wire, client = udp.recvfrom(65535)
            with suppress(dns.exception.DNSException, IndexError):
                udp.sendto(self.answer(dns.message.from_wire(wire)).to_wire(), client)

    def serve_tcp(self, listener: socket.socket) -> None:
        while True:
            threading.Thread(target=self.converse, args=(listener.accept()[0],), daemon=True).start()

    def converse(self, connection: socket.socket) -> None:
        with connection, suppress(dns.exception.DNSException, IndexError, EOFError, OSError):
            while True:
                dns.query.send_tcp(connection, self.answer(dns.query.receive_tcp(connection)[0]))
