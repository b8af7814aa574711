"""For each feature and size: the Corefile, its data files, and questions with their right answers."""

import random
import socket
import struct
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from testbed import CACHE, UPSTREAM

CACHE6 = "fd00:25::10"
A, TXT, AAAA = 1, 16, 28
NXDOMAIN, REFUSED = 3, 5
FORWARD = f"forward . {UPSTREAM}"
# The upstream gives each name under `rN.test` the first N of these.
ADDRESSES = [f"10.233.7.{n}" for n in range(1, 246)]
ANSWER_SIZES = (1, 4, 25, len(ADDRESSES))
WORDS = ("api", "auth", "billing", "cart", "db", "edge", "gateway", "jobs", "kafka", "mail", "orders", "redis", "web")


class Question(NamedTuple):
    name: str
    address: str = ""
    """One that the answer must hold."""
    answers: int = 1
    rcode: int = 0
    type: int = A

    def packed(self, edns: bool) -> bytes:
        """As `struct question` in replay.c."""
        name = b"".join(bytes([len(label)]) + label for label in self.name.encode().split(b"."))
        query = struct.pack(">6H", 0, 0x100, 1, 0, 0, edns) + name + struct.pack(">BHH", 0, self.type, 1)
        opt = struct.pack(">BHHIH", 0, 41, 4096, 0, 0) if edns else b""
        data = socket.inet_aton(self.address) if self.address else b""
        return struct.pack("HHBBB121s", self.rcode, self.answers, len(query + opt), len(query), len(data), query + opt + data)


@dataclass
class Case:
    corefile: str
    questions: list[Question]
    """The last one is about the input's last entry."""
    files: dict[str, str] = field(default_factory=dict)
    address: str = CACHE
    transport: str = "udp"
    clients: int = 8
    depth: int = 16
    warm_up: list[Question] | None = None
    """If given, each question is asked just once, after these. Otherwise they are repeated for a set time."""
    always_edns: bool = False
    cores: int = 1
    extra: str = ""
    """A further figure to take: `hit_%` or `logged_%`."""


def label(n: int) -> str:
    """Labels of uneven length and in no order, each different."""
    noise = zlib.crc32(n.to_bytes(4))
    return f"{WORDS[noise % len(WORDS)]}-{noise:x}"


def address(n: int) -> str:
    return f"10.{n >> 16 & 255}.{n >> 8 & 255}.{n & 255}"


def spread(size: int, count: int = 2000) -> list[int]:
    """Entries from all over an input, ending with its last."""
    return [*random.choices(range(size), k=count - 1), size - 1]


def block(*lines: str, zone: str = ".", bind: str = f"bind {CACHE}") -> str:
    """A server block with what Kubespray puts into each. A `;` breaks a line."""
    text = "\n".join([f"{zone}:53 {{", "errors", "reload", bind, "prometheus :9253", *lines, "}\n"])
    return text.replace(";", "\n")


def forwarded(n: int, answers: int = 1, zone: str = "") -> Question:
    return Question(f"{label(n)}.{zone or f'r{answers}.test'}", ADDRESSES[n % answers], answers)


def hits(names: int = 1000, answers: int = 1) -> list[Question]:
    return [forwarded(n, answers) for n in range(names)]


def cached(*lines: str, zone: str = ".", bind: str = f"bind {CACHE}") -> str:
    return block(*lines, "cache 30", FORWARD, zone=zone, bind=bind)


def aaaa_template(names: int) -> Case:
    questions = [question._replace(type=AAAA, answers=0) for question in hits(names)]
    return Case(block("template IN AAAA . {;rcode NOERROR;}", FORWARD), questions)


def captures(templates: int) -> Case:
    match = r"match ^ip-10-(?P<b>\d+)-(?P<c>\d+)-(?P<d>\d+)[.]%s[.]example[.]$"
    answer = 'answer "{{ .Name }} 60 IN A 10.{{ .Group.b }}.{{ .Group.c }}.{{ .Group.d }}"'
    lines = (f"template IN A example {{;{match % label(n)};{answer};fallthrough;}}" for n in range(templates))
    asked = ((address(random.getrandbits(24)), n) for n in spread(templates))
    return Case(block(*lines), [Question(f"ip-{ip.replace('.', '-')}.{label(n)}.example", ip) for ip, n in asked])


def rewrite_regex(rules: int) -> Case:
    shapes = [
        r"name regex (.*)\.ZONE\.example {1}.ZONE.r1.test;answer name (.*)\.ZONE\.r1\.test {1}.ZONE.example",
        r"name regex ^([a-z]+)-(\w+)\.ZONE\.(example|internal)\.$ {2}.{1}.ZONE.r1.test;answer auto",
        r"name regex ^([^.]+)[.]ZONE.example.$ {1}.ZONE.r1.test;answer name ^(.+).r1.test.$ {1}.example",
    ]
    lines = (f"rewrite stop {{;{shapes[n % 3].replace('ZONE', label(n))};}}" for n in range(rules))
    return Case(cached(*lines), [forwarded(n, zone=f"{label(n)}.example") for n in spread(rules, 500)])


def rewrite_plain(rules: int) -> Case:
    shapes = [
        ("exact {0}.example {0}.r1.test", "{0}.example"),
        ("suffix .{0}.example .{0}.r1.test answer auto", "www.{0}.example"),
    ]
    lines = (f"rewrite stop name {shapes[n % 2][0].format(label(n))}" for n in range(rules))
    return Case(cached(*lines), [Question(shapes[n % 2][1].format(label(n)), ADDRESSES[0]) for n in spread(rules)])


def hosts(lines: int) -> Case:
    text = "".join(f"{address(n)} {label(n)}.corp.example\n" for n in range(lines))
    questions = [Question(f"{label(n)}.corp.example", address(n)) for n in spread(lines, min(lines * 10, 20_000))]
    return Case(block("hosts hosts.txt"), questions, {"hosts.txt": text})


def zone_file(records: int) -> Case:
    head = f"$ORIGIN corp.example.\n$TTL 300\n@ SOA ns admin {records} 7200 1800 86400 30\n@ NS ns\nns A 10.0.0.53\n"
    others = {2: "AAAA fd00::{0:x}", 4: 'TXT "owner=team{0}"', 6: "MX 10 mail{0}"}
    data = (others.get(n % 10, "A {1}").format(n & 0xFFFF, address(n)) for n in range(records))
    text = head + "".join(f"{label(n)} IN {record}\n" for n, record in enumerate(data))
    absent = [Question(f"{label(records + 1 + n)}.corp.example", answers=0, rcode=NXDOMAIN) for n in range(2000)]
    present = [Question(f"{label(n)}.corp.example", address(n), int(n % 10 not in others)) for n in spread(records, 8000)]
    return Case(block("file zone.txt", zone="corp.example"), absent + present, {"zone.txt": text})


def loadbalance(addresses: int) -> Case:
    return Case(cached("loadbalance"), hits(answers=addresses), always_edns=True)


def acl(rules: int) -> Case:
    lines = ";".join(f"block net 172.{16 + n // 256}.{n % 256}.0/24" for n in range(rules - 1))
    blocked = [question._replace(type=TXT, answers=0, rcode=REFUSED) for question in hits(100)]
    return Case(cached(f"acl {{;{lines};block type TXT net 10.244.0.0/16;}}"), blocked + hits())


def view(views: int) -> Case:
    line = "view v{} {{;expr incidr(client_ip(), '{}');}}".format
    others = "".join(block(line(n, f"172.16.{n}.0/24"), "whoami") for n in range(views - 1))
    return Case(others + cached(line(views, "10.244.0.0/16")), hits())


def blocks(count: int, *lines: str, extra: str = "") -> Case:
    text = "".join(cached("loop", *lines, zone=f"{label(n)}.r1.test") for n in range(count))
    questions = [forwarded(i, zone=f"{label(n)}.r1.test") for i, n in enumerate(spread(count))]
    return Case(text, questions, extra=extra)


def idle_blocks(count: int) -> Case:
    """The same work whatever their number, where `blocks` also spreads it over more memory."""
    return Case(blocks(count).corefile, [forwarded(n, zone=f"{label(count - 1)}.r1.test") for n in range(2000)])


def log(zones: int) -> Case:
    return blocks(zones, "log", extra="logged_%")


def tcp(connections: int, transport: str, depth: int) -> Case:
    return Case(cached(), hits(), transport=transport, clients=connections, depth=depth)


def ipv6(names: int) -> Case:
    return Case(cached(bind=f"bind {CACHE6}"), hits(names), address=CACHE6)


def wildcard(names: int) -> Case:
    return Case(cached(bind=""), hits(names))


def big_answers(names: int, transport: str) -> Case:
    questions = hits(names, len(ADDRESSES))
    return Case(block("cache 30", f"{FORWARD} {{;force_tcp;}}"), questions, transport=transport, depth=4, always_edns=True)


def uncached(in_flight: int, scheme: str, options: str) -> Case:
    return Case(block(f"forward . {scheme}://{UPSTREAM} {{;{options};}}"), hits(), clients=in_flight // 4, depth=4)


def working_set(capacity: int) -> Case:
    """Ten names for each place in the cache, with the popularity that Zipf's law gives them."""
    names = hits(capacity * 10)
    asked = random.choices(names, [(rank + 1) ** -0.9 for rank in range(len(names))], k=capacity * 6 + 40_000)
    corefile = block(f"cache 3600 {{;success {capacity};denial {capacity};}}", FORWARD)
    return Case(corefile, asked[capacity * 6 :], warm_up=asked[: capacity * 6], extra="hit_%")


def multisocket(sockets: int) -> Case:
    return Case(cached(f"multisocket {sockets}"), hits(), clients=32, depth=4, cores=2)


class Feature(NamedTuple):
    build: Callable[[int], Case]
    sizes: tuple[int, ...]
    loaded: tuple[int, ...] = ()
    """Further sizes, at which start, reload and `check` are timed as well."""


FEATURES = {
    "aaaa-template": Feature(aaaa_template, (10, 5000)),
    "captures": Feature(captures, (1, 100)),
    "rewrite-regex": Feature(rewrite_regex, (1,), (100, 1000)),
    "rewrite-plain": Feature(rewrite_plain, (2,), (100, 1000)),
    "hosts": Feature(hosts, (10,), (100_000, 1_000_000)),
    "file": Feature(zone_file, (10,), (10_000, 100_000)),
    "blocks": Feature(blocks, (1,), (100, 1000)),
    "idle-blocks": Feature(idle_blocks, (1, 1000)),
    "loadbalance": Feature(loadbalance, (4, 25)),
    "acl": Feature(acl, (2, 1000)),
    "view": Feature(view, (2, 100)),
    "log": Feature(log, (1, 20)),
    "tcp-once": Feature(partial(tcp, transport="tcp-once", depth=1), (1, 64)),
    "tcp-pipelined": Feature(partial(tcp, transport="tcp", depth=16), (1, 64)),
    "ipv6": Feature(ipv6, (10, 5000)),
    "wildcard": Feature(wildcard, (10, 5000)),
    "4k-udp": Feature(partial(big_answers, transport="udp"), (10, 1000)),
    "4k-tcp": Feature(partial(big_answers, transport="tcp"), (10, 1000)),
    "tcp-upstream": Feature(partial(uncached, scheme="dns", options="force_tcp"), (4, 128)),
    "tls-upstream": Feature(partial(uncached, scheme="tls", options="tls upstream.pem;tls_servername upstream.test"), (4, 128)),
    "working-set": Feature(working_set, (1024, 9984)),
    "multisocket": Feature(multisocket, (1, 2)),
}
