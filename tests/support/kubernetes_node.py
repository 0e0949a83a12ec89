"""Stands in for the scheduler and a kubelet: a pod's one container is a local process, made from the pod's spec alone.

Nothing is isolated or limited. Mounts are folders, and the paths that the spec names are moved into them.
"""

import base64
import contextlib
import http.client
import itertools
import re
import subprocess
import threading
import time

from tests.support.kubernetes import PODS, SECRETS, ApiError

NODE = "stand-in"


def fetch(address, port, path, method="GET", headers=None, body=None):
    """The status and the text of the answer."""
    with contextlib.closing(http.client.HTTPConnection(address, port, timeout=90)) as connection:
        connection.request(method, path, body, headers or {})
        reply = connection.getresponse()
        return reply.status, reply.read().decode()


class Pod:
    def __init__(self, pod, folder, address):
        self.name, self.spec = pod["metadata"]["name"], pod["spec"]
        (self.container,) = self.spec["containers"]
        self.root, self.log_file, self.address = folder / self.name, folder / f"{self.name}.log", address
        self.process, self.starts, self.is_ready, self.kill_at = None, 0, False, None
        self.last_state = {}
        # As on a node that the cluster has lost touch with: nobody stops, restarts or reports it.
        self.is_cut_off = False

    @property
    def log(self):
        return self.log_file.read_text() if self.starts else ""

    @property
    def is_running(self):
        return self.process is not None and self.process.poll() is None

    def fetch(self, path, port="http", **options):
        named = {it["name"]: it["containerPort"] for it in self.container["ports"]}
        return fetch(self.address, named.get(port, port), path, **options)

    def passes(self, probe):
        request = self.container[probe]["httpGet"]
        with contextlib.suppress(OSError):
            return self.fetch(request["path"], request["port"])[0] in range(200, 400)
        return False

    def local(self, text):
        mounts = [mount["mountPath"] for mount in self.container["volumeMounts"]]
        return f"{self.root}{text}" if any(f"{text}/".startswith(f"{mount}/") for mount in mounts) else text

    def mount(self, read_secret):
        volumes = {volume["name"]: volume for volume in self.spec["volumes"]}
        for mount in self.container["volumeMounts"]:
            volume, folder = volumes[mount["name"]], self.root / mount["mountPath"].lstrip("/")
            folder.mkdir(parents=True, exist_ok=True)
            if "emptyDir" not in volume:
                data = read_secret(volume["secret"]["secretName"])
                for item in volume["secret"]["items"]:
                    file = folder / item["path"]
                    file.unlink(missing_ok=True)
                    file.write_bytes(data[item["key"]])
                    file.chmod(volume["secret"]["defaultMode"])

    def environment(self, read_secret):
        def value(source):
            if key := source.get("secretKeyRef"):
                return read_secret(key["name"])[key["key"]].decode()
            return {"status.podIP": self.address}[source["fieldRef"]["fieldPath"]]

        return {it["name"]: it["value"] if "value" in it else value(it["valueFrom"]) for it in self.container["env"]}

    def start(self, images, read_secret):
        self.mount(read_secret)
        variables, (program, *words) = self.environment(read_secret), self.container["command"] + self.container["args"]
        words = [re.sub(r"\$\((\w+)\)", lambda found: variables.get(found[1], found[0]), word) for word in words]
        if self.process:
            code = self.process.returncode
            self.last_state = {"terminated": {"exitCode": code, "reason": "Error" if code else "Completed"}}
        with self.log_file.open("ab") as log:
            self.process = subprocess.Popen(
                [images[self.container["image"]][program], *map(self.local, words)],
                cwd=self.local(self.container["workingDir"]),
                env={"TMPDIR": self.local("/tmp")} | variables,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.starts, self.is_ready = self.starts + 1, False

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def status(self, waiting=None):
        container = {
            "name": self.container["name"],
            "image": self.container["image"],
            "ready": self.is_ready,
            "restartCount": max(self.starts - 1, 0),
            "state": {"waiting": waiting} if waiting else {"running": {}},
            "lastState": self.last_state,
        }
        return {
            "phase": "Running" if self.starts else "Pending",
            "podIP": self.address,
            "podIPs": [{"ip": self.address}],
            "conditions": [{"type": "Ready", "status": str(self.is_ready)}],
            "containerStatuses": [container],
        }


class Node:
    """`images` gives the programs in each image, by name. `pods` keeps those that have gone, too."""

    def __init__(self, cluster, folder, images, labels, network=None):
        self.cluster, self.folder, self.images, self.labels = cluster, folder, images, labels
        # No other cluster on this machine has the same port.
        network = network or f"127.{cluster.port >> 8}.{cluster.port & 255}"
        self.addresses = (f"{network}.{number}" for number in itertools.count(2))
        self.pods, self.reported, self.failure = {}, {}, None
        self.stopping, self.thread = threading.Event(), threading.Thread(target=self.run)

    def __enter__(self):
        self.folder.mkdir(parents=True)
        self.thread.start()
        return self

    def __exit__(self, *_):
        self.stopping.set()
        self.thread.join()
        for pod in self.pods.values():
            pod.kill()
        self.check()

    def check(self):
        if self.failure:
            raise self.failure

    def run(self):
        try:
            while not self.stopping.wait(0.1):
                self.tend_all()
        except Exception as failure:
            self.failure = failure

    def tend_all(self):
        listed = {pod["metadata"]["name"]: pod for pod in self.cluster.items(PODS)}
        for name, pod in self.pods.items():
            if name not in listed and not pod.is_cut_off:
                pod.kill()
        for name, pod in listed.items():
            try:
                self.tend(name, pod)
            except ApiError as error:
                # The pod has changed or gone meanwhile, or its Secret is not there yet.
                if error.status not in (404, 409):
                    raise

    def tend(self, name, listed):
        if "nodeName" not in listed["spec"]:
            if not listed["spec"].get("nodeSelector", {}).items() <= self.labels.items():
                return
            binding = {"metadata": {"name": name}, "target": {"kind": "Node", "name": NODE}}
            self.cluster.call("POST", f"{PODS}/{name}/binding", binding)
            self.pods[name] = Pod(listed, self.folder, next(self.addresses))
        pod = self.pods[name]
        if pod.is_cut_off:
            return
        if "deletionTimestamp" in listed["metadata"]:
            self.remove(pod, listed["metadata"]["deletionGracePeriodSeconds"])
        elif pod.container["image"] not in self.images:
            self.report(pod, pod.status({"reason": "ErrImagePull", "message": f"{pod.container['image']} not found"}))
        else:
            if not pod.is_running:
                assert pod.spec["restartPolicy"] == "Always"
                pod.start(self.images, self.read_secret)
            # Not asked again once it is ready, since a test may freeze it.
            pod.is_ready = pod.is_ready or pod.passes("readinessProbe")
            self.report(pod, pod.status())

    def remove(self, pod, grace):
        if not pod.is_running:
            self.cluster.call("DELETE", f"{PODS}/{pod.name}?gracePeriodSeconds=0")
        elif pod.kill_at is None:
            pod.kill_at = time.monotonic() + grace
            pod.process.terminate()
        elif time.monotonic() > pod.kill_at:
            pod.kill()

    def report(self, pod, status):
        if self.reported.get(pod.name) != status:
            self.cluster.call("PATCH", f"{PODS}/{pod.name}/status", {"status": status})
            self.reported[pod.name] = status

    def read_secret(self, name):
        data = self.cluster.call("GET", f"{SECRETS}/{name}")["data"]
        return {key: base64.b64decode(value) for key, value in data.items()}
