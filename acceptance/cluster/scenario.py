"""Plays one case: starts the server, then changes the cluster and asks questions, step by step."""

import signal
import time
from collections.abc import Iterator
from dataclasses import dataclass, field

import client
import relay
import server
from controlplane import ControlPlane
from objects import Json, Ref
from sandbox import Process

Replies = dict[str, list[str]]


@dataclass(frozen=True)
class Wait:
    """Seconds that a change may take to show, and seconds to let pass before recording it."""

    patience: float
    settle: float


AT_ONCE = Wait(0, 0)
AFTER_CHANGE = Wait(5, 1)
AFTER_RELOAD = Wait(15, 6)
AFTER_OUTAGE = Wait(30, 20)  # CoreDNS doubles a random pause after each failed attempt.
AFTER_FREEZE = Wait(45, 90)  # CoreDNS needs longer than this patience.


def questions(case: Json) -> list[list[str]]:
    """The questions of each `ask` step, without blank lines and comments."""
    asks = (step["ask"] for step in case["steps"] if "ask" in step)
    blocks = (ask.splitlines() if isinstance(ask, str) else ask for ask in asks)
    return [[" ".join(words) for line in block if (words := line.partition("#")[0].split())] for block in blocks]


def stated(case: Json) -> list[Replies]:
    """The replies that a case gives itself, in place of a recording."""
    asks = (step["ask"] for step in case["steps"] if isinstance(step.get("ask"), dict))
    return [{question: reply.splitlines() for question, reply in ask.items()} for ask in asks]


@dataclass
class Stage:
    """What all cases share."""

    command: list[str]
    cluster: ControlPlane
    link: relay.Relay = field(default_factory=relay.Relay)

    def play(self, case: Json, expected: list[Replies] | None) -> Iterator[Replies]:
        """Yield the replies to each `ask` step. Without `expected`, wait long enough to record them."""
        synced = not case.get("start_without_api")
        self.set_api("up" if synced else "unreachable")
        in_cluster = case.get("credentials", "in-cluster") == "in-cluster"
        created: dict[Ref, None] = {}
        try:
            for step in case.get("before", []):
                self.change(step, created)
            with server.serving(self.command, case["corefile"], self.cluster.token, relay.PORT, in_cluster) as process:
                if synced:
                    process.wait_until("ready", server.is_ready, 10)
                else:
                    process.wait_until("answering", server.is_answering, case.get("listens_within", 10))
                asks, wait = enumerate(questions(case)), AT_ONCE
                for step in case["steps"]:
                    if "ask" in step:
                        index, batch = next(asks)
                        yield poll(process, batch, expected[index] if expected else None, wait)
                        wait = AT_ONCE
                    elif "reload" in step:
                        process.log.with_name("Corefile").write_text(step["reload"])
                        process.child.send_signal(signal.SIGUSR1)
                        wait = AFTER_RELOAD
                    else:
                        wait = max(wait, self.change(step, created), key=lambda each: each.patience)
        finally:
            for ref in reversed(created):
                self.cluster.delete(ref)
            self.link.cut()

    def change(self, step: Json, created: dict[Ref, None]) -> Wait:
        [(action, argument)] = step.items()
        match action:
            case "apply":
                for short in argument:
                    self.cluster.apply(short)
                    created[Ref.of(short)] = None
            case "delete":
                for ref in map(Ref.of, argument):
                    del created[ref]
                    self.cluster.delete(ref)
            case "api":
                self.set_api(argument)
                return {"up": AFTER_OUTAGE, "frozen": AFTER_FREEZE}.get(argument, AT_ONCE)
            case "token" if argument == "rotated":
                self.cluster.replace_token()
                server.write_token(self.cluster.token)
                return AT_ONCE
            case "pause":
                time.sleep(argument)
                return AT_ONCE
            case _:
                raise ValueError(f"unknown step: {action}")
        return AFTER_CHANGE

    def set_api(self, state: str) -> None:
        match state:
            case "up":
                self.link.open(self.cluster.port)
            case "unreachable":
                self.link.cut()
            case "frozen":
                self.link.freeze()
            case "killed":
                # Its successor starts first, so that the outage is as short on a slow machine as on a fast one.
                old = self.cluster.apiserver
                self.cluster.start_apiserver()
                self.link.cut()
                old.kill()
            case _:
                raise ValueError(f"unknown state of the API: {state}")


def poll(process: Process, batch: list[str], expected: Replies | None, wait: Wait) -> Replies:
    if expected is None:
        time.sleep(wait.settle)
    deadline = time.monotonic() + wait.patience
    while True:
        replies = {}
        for question in batch:
            replies[question] = client.observe(question)
            if replies[question] == client.SILENCE and (expected is None or not server.is_answering()):
                raise process.failure(f"did not reply to `{question}`")
        if expected in (None, replies) or time.monotonic() > deadline:
            return replies
        time.sleep(0.05)
