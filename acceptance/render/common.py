"""What the checks of `doorstep render` share: inventories, the command, and the tally."""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

import yaml

HOSTS = "[kube_control_plane]\ncp\n[etcd]\ncp\n[kube_node]\nworker\n"
IMAGES = {"doorstep_image": "example.test/doorstep:1.0", "doorstep_cluster_image": "example.test/doorstep-cluster:1.0"}


class Unmet(Exception):
    """A check did not hold."""


def borrow(suite: str) -> None:
    """Make the modules of a neighbouring suite importable."""
    sys.path.append(str(Path(__file__).resolve().parent.parent / suite))


def expect(what: str, got: object, want: object) -> None:
    if got != want:
        raise Unmet(f"{what}: expected {want!r}, got {got!r}")


def output(*command: str | Path, stdin: str = "") -> str:
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, check=False)
    if done.returncode:
        raise Unmet(f"{' '.join(map(str, command))}: exit status {done.returncode}\n{done.stderr}")
    return done.stdout


def write_inventory(folder: Path, variables: Mapping[str, object] | str) -> Path:
    settings = folder / "group_vars/k8s_cluster/dns.yml"
    settings.parent.mkdir(parents=True, exist_ok=True)
    settings.write_text(variables if isinstance(variables, str) else yaml.safe_dump(dict(variables)))
    (folder / "hosts").write_text(HOSTS)
    return folder


def render(command: Sequence[str], variables: Mapping[str, object], *options: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        return output(*command, "render", "-i", write_inventory(Path(folder), variables), *options)


def tally(checks: Iterable[tuple[str, Callable[[], object]]]) -> int:
    """Run the checks, and give the exit status."""
    passed = failed = 0
    for name, check in checks:
        try:
            check()
        except Unmet as unmet:
            failed += 1
            print(f"FAIL {name}: {unmet}".replace("\n", "\n    "), flush=True)
        else:
            passed += 1
            print(f"ok   {name}", flush=True)
    print(f"{passed} passed, {failed} failed")
    return 1 if failed else 0 if passed else 2
