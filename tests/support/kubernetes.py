"""A real Kubernetes control plane on loopback, with the shipped namespaces and rights. It has no kubelet."""

import contextlib
import http.client
import json
import re
import secrets
import ssl
import subprocess
import threading

from devtools.servers import TOOLS, unused_port
from tests.support.waiting import wait_for

NAMESPACE = "penstock-tasks"
PODS = f"/api/v1/namespaces/{NAMESPACE}/pods"
SECRETS = f"/api/v1/namespaces/{NAMESPACE}/secrets"
DEPLOYMENTS = f"/apis/apps/v1/namespaces/{NAMESPACE}/deployments"
CONTROLLERS = ("deployment", "replicaset", "garbage-collector", "serviceaccount")


class ApiError(Exception):
    def __init__(self, status, text):
        super().__init__(status, text)
        self.status = status


def issue_certificates(folder):
    """Writes `ca.pem`, and `host.pem` with `host.key`, which is good for a server or a client at 127.0.0.1."""

    def issue(name, *options):
        command = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
        command += ["-days", "2", "-subj", f"/CN={name}", "-keyout", f"{name}.key", "-out", f"{name}.pem", *options]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)

    issue("ca", "-addext", "keyUsage=keyCertSign")
    signed = ["-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE"]
    issue("host", *signed, "-addext", "subjectAltName=IP:127.0.0.1")


def kubeconfig(port, token, authority=None):
    cluster = {"server": f"https://127.0.0.1:{port}"} | ({"certificate-authority": str(authority)} if authority else {})
    parts = {"cluster": cluster, "user": {"token": token}, "context": {"cluster": "test", "user": "test"}}
    lists = {f"{part}s": [{"name": "test", part: value}] for part, value in parts.items()}
    return json.dumps({"apiVersion": "v1", "kind": "Config", "current-context": "test", **lists})


class Cluster:
    """etcd, kube-apiserver and kube-controller-manager. Its own calls are an administrator's."""

    def __init__(self, folder, manifests):
        self.folder, self.manifests = folder, manifests
        self.port, self.token = unused_port(), secrets.token_hex()
        self.processes = {}
        self.connection, self.calling = None, threading.Lock()

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for process in reversed(self.processes.values()):
            process.kill()
            process.wait()
        if self.connection:
            self.connection.close()

    def start(self):
        self.folder.mkdir(parents=True)
        issue_certificates(self.folder)
        trust = ssl.create_default_context(cafile=self.folder / "ca.pem")
        self.connection = http.client.HTTPSConnection("127.0.0.1", self.port, context=trust, timeout=90)
        (self.folder / "tokens.csv").write_text(f"{self.token},admin,admin,system:masters\n")
        (self.folder / "admin.json").write_text(kubeconfig(self.port, self.token, self.folder / "ca.pem"))
        store, peer = (f"http://127.0.0.1:{unused_port()}" for _ in range(2))
        self.launch(
            "etcd",
            "--data-dir=etcd",
            f"--listen-client-urls={store}",
            f"--advertise-client-urls={store}",
            f"--listen-peer-urls={peer}",
            f"--initial-advertise-peer-urls={peer}",
            f"--initial-cluster=default={peer}",
            "--heartbeat-interval=20",
            "--election-timeout=100",
        )
        self.launch(
            "kube-apiserver",
            f"--etcd-servers={store}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            f"--secure-port={self.port}",
            "--tls-cert-file=host.pem",
            "--tls-private-key-file=host.key",
            "--token-auth-file=tokens.csv",
            "--authorization-mode=RBAC",
            "--service-account-issuer=penstock-tests",
            "--service-account-key-file=host.pem",
            "--service-account-signing-key-file=host.key",
            "--service-cluster-ip-range=10.0.0.0/24",
        )
        self.await_answer("/readyz")
        self.launch(
            "kube-controller-manager",
            "--kubeconfig=admin.json",
            f"--controllers={','.join(f'{name}-controller' for name in CONTROLLERS)}",
            "--leader-elect=false",
            "--secure-port=0",
            "--kube-api-qps=500",
        )
        for name in ("namespaces.yaml", "rbac.yaml"):
            self.apply((self.manifests / name).read_text())
        self.await_answer(f"/api/v1/namespaces/{NAMESPACE}/serviceaccounts/default")

    def launch(self, name, *flags):
        command = [TOOLS / "kubernetes" / "bin" / name, *flags]
        with (self.folder / f"{name}.log").open("wb") as log:
            self.processes[name] = subprocess.Popen(
                command, cwd=self.folder, env={"GOGC": "200"}, stdout=log, stderr=log, start_new_session=True
            )

    def await_answer(self, path):
        def answers():
            for name, process in self.processes.items():
                assert process.poll() is None, (self.folder / f"{name}.log").read_text()[-2000:]
            with contextlib.suppress(OSError, ApiError):
                return self.send("GET", path)

        wait_for(answers, path, 180)

    def send(self, method, path, body=None, kind="application/json"):
        with self.calling:
            try:
                headers = {"Authorization": f"Bearer {self.token}", "Content-Type": kind}
                self.connection.request(method, path, body, headers)
                reply = self.connection.getresponse()
                text = reply.read()
            except OSError:
                self.connection.close()
                raise
        if reply.status >= 400:
            raise ApiError(reply.status, text)
        return text

    def call(self, method, path, body=None):
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        return json.loads(self.send(method, path, body and json.dumps(body), kind))

    def apply(self, manifest):
        """The API server reads the YAML; only where each document goes is picked out here."""
        for document in manifest.split("\n---\n"):
            version, kind, namespace = (
                next(iter(re.findall(f"^{key}: (.+)$", document, re.MULTILINE)), None)
                for key in ("apiVersion", "kind", "  namespace")
            )
            path = f"/apis/{version}" if "/" in version else f"/api/{version}"
            path += f"/namespaces/{namespace}" if namespace else ""
            self.send("POST", f"{path}/{kind.lower()}s?fieldValidation=Strict", document, "application/yaml")

    def items(self, collection, task=None):
        return self.call("GET", collection + (f"?labelSelector=penstock/task={task}" if task else ""))["items"]

    def server_kubeconfig(self, port):
        """A file for the shipped service account, which reaches the API server at this port."""
        request = {"spec": {"expirationSeconds": 86400}}
        token = self.call("POST", "/api/v1/namespaces/penstock/serviceaccounts/penstock/token", request)
        file = self.folder / "server.json"
        file.write_text(kubeconfig(port, token["status"]["token"], self.folder / "ca.pem"))
        return file
