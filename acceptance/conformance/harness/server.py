"""The server under test, as a child process with a folder of its own."""

import contextlib
import os
import signal
import subprocess
import time
from pathlib import Path
from typing import Self

from . import net
from .case import Case, CaseError, Lines

START_SECONDS = 5.0


class Server:
    def __init__(self, command: list[str], case: Case, folder: Path) -> None:
        self.address = case.server
        self._folder = folder
        self._log = folder / "server.log"
        for name, text in {"Corefile": case.corefile, **case.files}.items():
            self.write(name, text)
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                command,
                cwd=folder,
                env={**os.environ, "CASE_DIR": str(folder), **case.env},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def write(self, name: str, text: str) -> None:
        """Replaces a file in one step, so that the server never reads half of it."""
        target, draft = self._folder / name, self._folder / ".draft"
        target.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(text.encode())
        draft.replace(target)

    def log(self) -> Lines:
        return self._log.read_text(errors="replace").splitlines()

    def require_alive(self) -> None:
        if (status := self.process.poll()) is not None:
            raise CaseError(f"the server ended with status {status}")

    def wait_until_listening(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not net.accepts(self.address):
            self.require_alive()
            if time.monotonic() > deadline:
                raise CaseError(f"nothing listens on {self.address} after {START_SECONDS} s")
            time.sleep(0.01)
