"""Asks the server one question and puts the reply into lines that can be compared."""

import http.client
import itertools
import socket

import dns.exception
import dns.flags
import dns.inet
import dns.message
import dns.query
import dns.rcode
import dns.reversename
import dns.rrset
from dns.rdatatype import SOA, TXT
from sandbox import GATEWAY, POD, claim

SILENCE = ["no reply"]


def observe(question: str, timeout: float = 3) -> list[str]:
    """`NAME TYPE [tcp] [noedns] [from=ADDRESS]`, `ADDRESS PTR`, `GET :PORT/PATH` or `METRIC SERIES`."""
    name, kind, *options = question.split()
    try:
        if name == "METRIC":
            return metric(kind, timeout)
        return get(kind, timeout) if name == "GET" else ask(name, kind, options, timeout)
    except (OSError, EOFError, dns.exception.Timeout):
        return SILENCE
    except (dns.exception.DNSException, http.client.HTTPException) as error:
        return [f"malformed reply: {error!r}"]


def get(target: str, timeout: float) -> list[str]:
    port, slash, path = target.removeprefix(":").partition("/")
    connection = http.client.HTTPConnection(POD, int(port), timeout=timeout)
    try:
        connection.request("GET", slash + path)
        response = connection.getresponse()
        return [f"{response.status} {response.read().decode(errors='replace').strip()}"]
    finally:
        connection.close()


def metric(series: str, timeout: float) -> list[str]:
    samples = [line.rpartition(" ") for line in get(":9153/metrics", timeout)[0].splitlines()]
    return [value for name, _, value in samples if name == series] or ["no such series"]


def ask(name: str, rdtype: str, options: list[str], timeout: float) -> list[str]:
    if dns.inet.is_address(name):
        name = dns.reversename.from_address(name).to_text()
    limit = 512 if "noedns" in options else 1232
    query = dns.message.make_query(name, rdtype)
    query.use_edns("noedns" not in options, payload=limit)
    source = next((option.removeprefix("from=") for option in options if option.startswith("from=")), GATEWAY)
    if source != GATEWAY:
        claim(source)
    if "tcp" in options:
        reply = dns.query.tcp(query, POD, timeout, source=source, one_rr_per_rrset=True)
    else:
        wire = exchange_udp(query.to_wire(), source, timeout)
        if len(wire) > limit:
            return [f"{len(wire)} bytes where {limit} are allowed"]
        reply = dns.message.from_wire(wire, one_rr_per_rrset=True)
    if not query.is_response(reply) or [q.to_text() for q in reply.question] != [query.question[0].to_text()]:
        return [f"the reply does not repeat the id and question: {reply.question}"]
    return describe(reply)


def exchange_udp(query: bytes, source: str, timeout: float) -> bytes:
    with socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.settimeout(timeout)
        udp.bind((source, 0))
        udp.connect((POD, 53))
        udp.send(query)
        return udp.recv(65535)


def describe(reply: dns.message.Message) -> list[str]:
    flags = dns.flags.to_text(reply.flags).lower() + (" edns" if reply.edns >= 0 else "")
    lines = [f"{dns.rcode.to_text(reply.rcode())} {flags}"]
    if reply.flags & dns.flags.TC:  # Which records still fit is the server's choice.
        return lines
    for section, rrsets in (("answer", reply.answer), ("authority", reply.authority), ("additional", reply.additional)):
        # Stub resolvers follow a CNAME chain from the top, so only a CNAME keeps its place.
        for alias, run in itertools.groupby(map(record, rrsets), key=lambda text: " CNAME " in text):
            lines += [f"{section} {text}" for text in (run if alias else sorted(run))]
    return lines


def record(rrset: dns.rrset.RRset) -> str:
    data = rrset[0].replace(serial=0) if rrset.rdtype == SOA else rrset[0]
    text = data.to_text() if rrset.rdtype == TXT else data.to_text().lower()
    return f"{rrset.name.to_text().lower()} {rrset.ttl} {rrset.rdtype.name} {text}"
