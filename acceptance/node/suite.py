"""Plays scenarios and prints their verdicts."""

from collections import Counter
from fnmatch import fnmatch
from functools import partial
from importlib import import_module

from container import Runtime
from isolate import Failure, Unsupported, isolated
from node import Node
from scenarios import SCENARIOS, Scenario

GROUPS = ("config", "handover", "lifecycle", "rules", "distributions", "metrics", "flags", "beyond")  # Slowest first.
AT_ONCE = 14  # Scenarios mostly wait, so this suits even two cores.


def play(scenario: Scenario, command: list[str], runtime: Runtime) -> None:
    node = Node(command, scenario.backends, runtime=runtime)
    try:
        scenario.steps(node)
    except Failure as failure:
        raise node.explain(failure) from None


def run(groups: tuple[str, ...], only: str, command: list[str], runtime: Runtime) -> int:
    """Gives the exit status."""
    for group in groups:
        import_module(f"scenarios.{group}")
    count: Counter[str] = Counter()
    for timed in False, True:
        jobs = {
            name: partial(play, scenario, command, runtime)
            for name, scenario in SCENARIOS.items()
            if scenario.timed == timed and fnmatch(name, only)
        }
        for name, problem in isolated(jobs, 1 if timed else AT_ONCE):
            verdict = "PASS" if problem is None else "SKIP" if isinstance(problem, Unsupported) else "FAIL"
            count[verdict] += 1
            if problem is not None:
                print(f"{verdict} {name}", *str(problem).splitlines(), sep="\n  ", flush=True)
    print(f"{count['PASS']} passed, {count['FAIL']} failed")
    return 1 if count["FAIL"] else 0 if count["PASS"] else 2
