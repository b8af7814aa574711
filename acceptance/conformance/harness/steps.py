"""The steps a case can take. A step's first key names the function; other keys are its options."""

import http.client
import re
import signal
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import dns.flags
import dns.message
import dns.name

from . import client, describe, metrics, net
from .case import CaseError, Lines
from .script import Script
from .server import Server
from .upstream import Upstream


@dataclass
class Stage:
    server: Server
    upstreams: dict[str, Upstream]
    names: set[dns.name.Name] = field(default_factory=set)
    slept: float = 0

    def query(self, text: str) -> client.Query:
        query = client.Query.parse(text, self.server.address)
        self.names.add(query.message.question[0].name)
        return query


def sleep(stage: Stage, seconds: float) -> None:
    time.sleep(seconds)
    stage.slept += seconds


def write(stage: Stage, name: str, text: str) -> None:
    stage.server.write(name, text)


def send_signal(stage: Stage, name: str) -> None:
    stage.server.process.send_signal(signal.Signals[name])


def change_upstream(stage: Stage, address: str, **fields: object) -> None:
    stage.upstreams[address].script = Script(fields)
    stage.upstreams[address].listen()


def send(stage: Stage, text: str) -> None:
    if client.ask(stage.query(text)) == client.NO_REPLY:
        raise CaseError(f"no reply to {text}")


def query(stage: Stage, text: str, never: str | None = None) -> Lines:
    lines = client.ask(stage.query(text))
    if never is None:
        return lines
    return [line for line in lines if never in line] or [f"nothing with {never}"]


def spread(stage: Stage, text: str, times: int) -> Lines:
    firsts = set()
    for _ in range(times):
        lines = client.ask(stage.query(text))
        if lines == client.NO_REPLY:
            return lines
        firsts.add(next((line for line in lines if line.startswith("answer")), lines[0]))
    return sorted(firsts)


def pipeline(stage: Stage, texts: list[str], piece: int | None = None) -> Lines:
    queries = [stage.query(f"{text} +tcp") for text in texts]
    return _grouped(texts, client.ask_on_one_connection(queries, piece))


def overlap(stage: Stage, texts: list[str], gap: float = 0) -> Lines:
    with ThreadPoolExecutor(len(texts)) as pool:
        pending = []
        for text in texts:
            pending.append(pool.submit(client.ask, stage.query(text)))
            time.sleep(gap)
    return _grouped(texts, [future.result() for future in pending])


def _grouped(texts: list[str], replies: list[Lines]) -> Lines:
    pairs = zip(texts, replies, strict=True)
    return [line for text, reply in pairs for line in (f"to {text}", *reply)]


def raw(stage: Stage, digits: str, tcp: bool = False, wait: float = client.REPLY_SECONDS) -> Lines:
    wire = bytes.fromhex(digits)
    reply = client.exchange(wire, stage.server.address, tcp, wait)
    if reply is None:
        return client.NO_REPLY
    lines = describe.reply(reply, int.from_bytes(wire[:2], "big"))
    return [line for line in lines if line.startswith(("rcode", "answer", "invalid"))]


def idle(stage: Stage, seconds: float, after: str | None = None) -> Lines:
    try:
        with net.connect(stage.server.address, tcp=True, timeout=seconds) as sock:
            if after is not None:
                sock.sendall(net.frame(stage.query(after).message.to_wire()))
                net.read_frame(sock)
            return ["unexpected data" if sock.recv(1) else "closed by the server"]
    except TimeoutError:
        return ["still open"]
    except OSError as error:
        return [f"failed: {error}"]


def get(_: Stage, url: str, body: bool = True) -> Lines:
    status, text = _fetch(url)
    return [status, f"body {text.strip()}"] if body else [status]


def _fetch(url: str) -> tuple[str, str]:
    address, _, path = url.partition("/")

    def attempt() -> tuple[str, str]:
        connection = http.client.HTTPConnection(*net.endpoint(address), timeout=3)
        try:
            connection.request("GET", f"/{path}")
            response = connection.getresponse()
            return f"status {response.status}", response.read().decode(errors="replace")
        finally:
            connection.close()

    try:
        return net.patiently(attempt)
    except (OSError, http.client.HTTPException):
        return "no response", ""


def wait_for_exit(stage: Stage, seconds: float) -> Lines:
    try:
        status = stage.server.process.wait(seconds)
    except subprocess.TimeoutExpired:
        return ["still running"]
    if status < 0:
        return [f"ended by signal {-status}"]
    return ["ended with an error" if status else "ended cleanly"]


def listening(_: Stage, address: str) -> Lines:
    return ["open" if net.accepts(address) else "closed"]


def read_metrics(_: Stage, address: str, select: list[str]) -> Lines:
    status, page = _fetch(f"{address}/metrics")
    if status != "status 200":
        return [status]
    return [line for selector in select for line in metrics.select(page, selector)]


def read_log(stage: Stage, pattern: str, distinct: bool = False) -> Lines:
    matches = filter(None, (re.search(pattern, line) for line in stage.server.log()))
    lines = [" ... ".join(match.groups("")) or match[0] for match in matches]
    return sorted(set(lines) if distinct else lines) or ["no such line"]


def asked(stage: Stage, address: str, show: str = "") -> Lines:
    """Names that the case never mentions are the server's own probes, and are passed over."""
    upstream = stage.upstreams[address]
    known = stage.names | {record.name for record in upstream.script.records}
    lines = {
        _summary(transport, message, show.split())
        for transport, message in list(upstream.asked)
        if message.question[0].name in known
    }
    return sorted(lines) or ["nothing"]


def _summary(transport: str, message: dns.message.Message, show: list[str]) -> str:
    details = {
        "transport": transport,
        "flags": describe.flags(message) or "none",
        "do": "set" if message.ednsflags & dns.flags.DO else "clear",
        "size": str(message.payload),
        "options": ",".join(describe.options(message)) or "none",
    }
    question = message.question[0]
    words = [f"{question.name.canonicalize()} {describe.kind(question)}"]
    return " ".join(words + [f"{key}={details[key]}" for key in show])


# Actions change something and record nothing.
ACTIONS: dict[str, Callable[..., None]] = {
    "sleep": sleep,
    "write": write,
    "signal": send_signal,
    "upstream": change_upstream,
    "send": send,
}

# Probes happen once, and their outcome is recorded.
PROBES: dict[str, Callable[..., Lines]] = {
    "query": query,
    "spread": spread,
    "pipeline": pipeline,
    "overlap": overlap,
    "raw": raw,
    "idle": idle,
    "get": get,
    "exit": wait_for_exit,
}

# Looks change nothing, so they can be repeated while the server catches up.
LOOKS: dict[str, Callable[..., Lines]] = {
    "listening": listening,
    "metrics": read_metrics,
    "log": read_log,
    "asked": asked,
}
