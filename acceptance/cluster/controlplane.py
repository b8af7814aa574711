"""A real etcd and kube-apiserver with RBAC, and an administrator's client for them."""

import http.client
import json
import os
import secrets
import ssl
import subprocess
import threading
import time
from pathlib import Path

import yaml
from objects import Json, Ref, manifest
from sandbox import API_SERVICE, WORK, Failure, Process

FOLDER = WORK / "control-plane"
CA = FOLDER / "ca.crt"
ACCOUNT = Ref("ServiceAccount", "kube-system", "coredns")
NEW_CERTIFICATE = "req -x509 -days 2 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256"
SIGNED = f"{NEW_CERTIFICATE} -CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE"
API_NAMES = f"-addext subjectAltName=IP:127.0.0.1,IP:{API_SERVICE},DNS:kubernetes.default.svc"
OPENSSL = [
    f"{NEW_CERTIFICATE} -subj /CN=ca -keyout ca.key -out ca.crt -addext keyUsage=keyCertSign",
    f"{SIGNED} -subj /CN=api -keyout api.key -out api.crt -addext extendedKeyUsage=serverAuth {API_NAMES}",
    f"{SIGNED} -subj /CN=dns -keyout client.key -out client.crt -addext extendedKeyUsage=clientAuth",
    "ecparam -name prime256v1 -genkey -noout -out accounts.key",
]
ETCD = "etcd --data-dir=etcd --heartbeat-interval=20 --election-timeout=100"
APISERVER = f"""
    kube-apiserver --etcd-servers=http://127.0.0.1:2379 --advertise-address={API_SERVICE}
    --tls-cert-file=api.crt --tls-private-key-file=api.key --token-auth-file=tokens.csv --authorization-mode=RBAC
    --client-ca-file=ca.crt
    --service-account-key-file=accounts.key --service-account-signing-key-file=accounts.key
    --service-account-issuer=https://kubernetes.default.svc --disable-admission-plugins=ServiceAccount
    --service-cluster-ip-range=10.233.0.0/18,fd00:233::/112 --endpoint-reconciler-type=none
"""


class ControlPlane:
    """No controllers run, so objects stay exactly as they were written."""

    def __init__(self) -> None:
        FOLDER.mkdir()
        for arguments in OPENSSL:
            subprocess.run(["openssl", *arguments.split()], cwd=FOLDER, check=True, capture_output=True)
        self.admin_token = secrets.token_hex()
        (FOLDER / "tokens.csv").write_text(f"{self.admin_token},admin,admin,system:masters\n")
        self.tls = ssl.create_default_context(cafile=CA)
        self.port = 6442
        self.etcd = Process("etcd", ETCD.split(), FOLDER)
        self.start_apiserver()
        for short in yaml.safe_load(Path(__file__).with_name("rbac.yaml").read_text()):
            self.apply(short)
        self.token = self.new_token()

    def new_token(self) -> str:
        token: str = self.call("POST", f"{ACCOUNT.path}/token", {"spec": {}})["status"]["token"]
        return token

    def replace_token(self) -> None:
        """Make the service account anew, which voids its earlier tokens."""
        self.delete(ACCOUNT)
        self.create({ACCOUNT.kind: f"{ACCOUNT.namespace}/{ACCOUNT.name}"})
        self.token = self.new_token()

    def start_apiserver(self) -> None:
        """Start one more apiserver, on the next port, and talk to that one from now on."""
        self.port += 1
        self.connections = threading.local()
        command = [*APISERVER.split(), f"--secure-port={self.port}"]
        fewer_collections = dict(os.environ, GOGC="400")  # It starts sooner.
        self.apiserver = Process(f"kube-apiserver-{self.port}", command, FOLDER, fewer_collections)
        self.apiserver.wait_until("ready", self.is_ready, 90)

    def is_ready(self) -> bool:
        try:
            for path in ("/readyz", Ref("Service", "default", "kubernetes").path, "/api/v1/namespaces/kube-system"):
                self.request("GET", path)
        except (OSError, Failure):
            return False
        return True

    def request(self, method: str, path: str, body: Json | None = None) -> bytes:
        if time.monotonic() > getattr(self.connections, "good_until", 0):
            self.connections.mine = http.client.HTTPSConnection("127.0.0.1", self.port, timeout=60, context=self.tls)
        self.connections.good_until = time.monotonic() + 60  # The apiserver closes one that is idle for 90 s.
        connection: http.client.HTTPSConnection = self.connections.mine
        content = "application/apply-patch+yaml" if method == "PATCH" else "application/json"
        headers = {"Authorization": f"Bearer {self.admin_token}", "Content-Type": content}
        try:
            connection.request(method, path, json.dumps(body).encode() if body else None, headers)
            response = connection.getresponse()
            data = response.read()
        except OSError:
            connection.close()
            raise
        if response.status >= 300:
            raise Failure(f"{method} {path}: {response.status} {data.decode()}")
        return data

    def call(self, method: str, path: str, body: Json | None = None) -> Json:
        reply: Json = json.loads(self.request(method, path, body))
        return reply

    def create(self, short: Json) -> None:
        """Cheaper than `apply`, but sets no status."""
        self.request("POST", Ref.of(short).collection, manifest(short))

    def apply(self, short: Json) -> None:
        for part in ("", "/status") if "status" in short else ("",):
            self.request("PATCH", f"{Ref.of(short).path}{part}?fieldManager=suite&force=true", manifest(short))

    def delete(self, ref: Ref) -> None:
        left = self.call("DELETE", ref.path)
        if ref.kind == "Namespace":  # Do the namespace controller's last step.
            self.request("PUT", f"{ref.path}/finalize", left | {"spec": {"finalizers": []}})
