"""Run jobs side by side, each in network, mount and PID namespaces that end with it."""

import ctypes
import os
import pickle
import signal
import subprocess
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from io import BufferedRandom
from pathlib import Path
from typing import NoReturn, TypeVar

T = TypeVar("T")
NEW_MOUNT, NEW_PID, NEW_NET = 0x20000, 0x20000000, 0x40000000
JOB_SECONDS = 90
SCRATCH = Path("/run")  # A fresh tmpfs in each job.
LIBC = ctypes.CDLL(None, use_errno=True)


class Failure(Exception):
    """The server did not do what is required."""


class Unsupported(Exception):
    """This kernel or its programs cannot show the behaviour."""


def sh(*command: str | Path, stdin: str = "") -> str:
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, check=False)
    if done.returncode:
        raise OSError(f"{' '.join(map(str, command))}: exit status {done.returncode}\n{done.stderr}".strip())
    return done.stdout


def checked(status: int) -> None:
    if status:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def isolated(jobs: Mapping[str, Callable[[], T]], width: int) -> Iterator[tuple[str, T | Exception]]:
    """Yield each job's name with what it returned or raised, as it ends."""
    if os.geteuid():
        sys.exit("namespaces need root")
    waiting = list(jobs)
    running: dict[int, tuple[str, BufferedRandom]] = {}
    while waiting or running:
        while waiting and len(running) < width:
            name, report = waiting.pop(0), open(os.memfd_create("report"), "w+b")  # noqa: SIM115
            pid = os.fork()
            if pid == 0:
                _work(jobs[name], report)
            running[pid] = name, report
        name, report = running.pop(os.wait()[0])
        with report:
            report.seek(0)
            data = report.read()
        yield name, pickle.loads(data) if data else Failure("ended without a result")


def _work(job: Callable[[], object], report: BufferedRandom) -> NoReturn:
    """The job is process 1 of its namespace, so all that it started dies when it returns."""
    try:
        try:
            checked(LIBC.unshare(NEW_MOUNT | NEW_PID | NEW_NET))
            if pid := os.fork():
                os.waitpid(pid, 0)
                os._exit(0)
            signal.signal(signal.SIGALRM, _overdue)
            signal.alarm(JOB_SECONDS)
            sh("mount", "--make-rprivate", "/")
            sh("mount", "-t", "proc", "proc", "/proc")
            sh("mount", "-t", "tmpfs", "scratch", SCRATCH)
            result = job()
        except (Failure, Unsupported) as error:
            result = error
        except Exception:  # noqa: BLE001 (the parent reports it)
            result = Failure(traceback.format_exc())
        pickle.dump(result, report)
        report.flush()
    finally:
        os._exit(0)


def _overdue(*_: object) -> NoReturn:
    raise Failure(f"still running after {JOB_SECONDS} s")
