"""The server under test, started in the pod's network with a service account's credentials."""

import base64
import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import client
import yaml
from controlplane import CA, FOLDER
from objects import Json
from sandbox import API_SERVICE, IN_POD, WORK, Process, require, sh

ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
INVENTORY = "[kube_control_plane]\nnode1\n\n[etcd]\nnode1\n\n[kube_node]\nnode1\n"


def absolute(command: list[str]) -> list[str]:
    """The server runs in a folder of its own, so find its program first."""
    require(command[0])
    return [os.path.abspath(shutil.which(command[0]) or ""), *command[1:]]


def render(command: list[str], variables: Json, *arguments: str) -> str:
    """The manifests for a cluster of one node."""
    (WORK / "hosts.ini").write_text(INVENTORY)
    return sh(*command, "render", "-i", WORK / "hosts.ini", "-e", json.dumps(variables), *arguments)


def write_token(token: str) -> None:
    """In one step, as the kubelet does."""
    (ACCOUNT / "next").write_text(token)
    (ACCOUNT / "next").replace(ACCOUNT / "token")


def mount_account(token: str, port: int) -> dict[str, str]:
    """Write the files that a pod gets, and return its variables."""
    ACCOUNT.mkdir(parents=True)
    write_token(token)
    (ACCOUNT / "namespace").write_text("kube-system")
    shutil.copyfile(CA, ACCOUNT / "ca.crt")
    return {"KUBERNETES_SERVICE_HOST": API_SERVICE, "KUBERNETES_SERVICE_PORT": str(port)}


def write_kubeconfigs(folder: Path, token: str, port: int) -> None:
    """Both files have the working contexts `dns` and `helper`. The first is the current one only in `kubeconfig`."""
    authority = base64.b64encode(CA.read_bytes()).decode()
    cluster = {"server": f"https://{API_SERVICE}:{port}", "certificate-authority-data": authority}
    version = {"apiVersion": "client.authentication.k8s.io/v1"}
    certificate, key = ((FOLDER / file).read_text() for file in ("client.crt", "client.key"))
    identity = {"clientCertificateData": certificate, "clientKeyData": key}
    credential = json.dumps(version | {"kind": "ExecCredential", "status": identity})
    helper = version | {"command": "printf", "args": ["%s", credential], "interactiveMode": "Never"}
    users = {"dns": {"token": token}, "stranger": {"token": "unknown"}, "helper": {"exec": helper}}
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": name, "user": user} for name, user in users.items()],
        "contexts": [{"name": name, "context": {"cluster": "test", "user": name}} for name in users],
    }
    for file, current in (("kubeconfig", "dns"), ("kubeconfig-stranger", "stranger")):
        (folder / file).write_text(yaml.safe_dump(config | {"current-context": current}))


@contextmanager
def serving(command: list[str], corefile: str, token: str, port: int, in_cluster: bool = True) -> Iterator[Process]:
    folder = Path(tempfile.mkdtemp(dir=WORK))
    (folder / "Corefile").write_text(corefile)
    environment = {name: value for name, value in os.environ.items() if not name.startswith("KUBE")}
    if in_cluster:
        environment |= mount_account(token, port)
    else:
        write_kubeconfigs(folder, token, port)
        for file in ("ca.crt", "client.crt", "client.key"):
            shutil.copyfile(FOLDER / file, folder / file)
    server = Process("server", [*IN_POD, *command, "-conf", "Corefile"], folder, environment)
    try:
        yield server
    finally:
        server.kill()
        shutil.rmtree(ACCOUNT, ignore_errors=True)


def is_answering() -> bool:
    return client.observe("probe.invalid A", timeout=0.2) != client.SILENCE


def is_ready() -> bool:
    return client.observe("GET :8181/ready") == ["200 OK"] and is_answering()
