"""Alibaba's SDK pointed at a console, and the parameters of a job between two private servers."""

import json
import re
import secrets
import urllib.request

from devtools.servers import PASSWORD, USER
from tests.support.waiting import wait_for

KEY_ID, KEY_SECRET = "dummy-key", "dummy-Sluice-4-secret"
LEGACY = "v2"
WAITS = {"autoStartModulesAfterConfig": "none"}
PHASES = ("StructureInitialization", "DataInitialization", "DataSynchronization")
FAILURES = ("PrecheckFailed", "InitializeFailed", "Failed", "MigrationFailed", "Abnormal")
# It warns on a machine with less than 10 GiB free, and no parameter of DTS's asks for less.
DISK = "CHECK_CHANGE_LOG_DISK"
DATE = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ")


class Refusal(Exception):
    def __init__(self, status, code, message):
        super().__init__(status, code, message)
        self.status, self.code, self.message = status, code, message


class Dts:
    """The SDK is imported on first use, since that is slow and most workers never need it."""

    def __init__(self, console, key_id=KEY_ID, secret=KEY_SECRET, signature=None):
        from alibabacloud_dts20200101.client import Client
        from alibabacloud_tea_openapi.models import Config

        place = {"endpoint": f"127.0.0.1:{console.port}", "protocol": "http"}
        key = {"access_key_id": key_id, "access_key_secret": secret, "signature_algorithm": signature}
        self.client = Client(Config(**place, **key, connect_timeout=90_000, read_timeout=90_000))

    def __call__(self, action, **parameters):
        """By DTS's own names. The answer holds only what the SDK's model of it has a place for."""
        from alibabacloud_dts20200101 import models
        from alibabacloud_tea_openapi.exceptions import AlibabaCloudException

        def sent(name, value):
            is_json = isinstance(value, dict | list) and (action, name) != ("ModifyDtsJob", "DbList")
            return json.dumps(value) if is_json else value

        parameters = {name: sent(name, value) for name, value in parameters.items() if value is not None}
        request = getattr(models, f"{action}Request")().from_map(parameters)
        assert request.to_map() == parameters, "the SDK would leave a parameter out"
        try:
            answer = getattr(self.client, re.sub(r"\B(?=[A-Z])", "_", action).lower())(request).body.to_map()
        except AlibabaCloudException as error:
            raise Refusal(error.status_code, error.code, error.data["Message"]) from None
        assert answer["Success"] is True
        assert answer["RequestId"]
        return answer

    def refusal(self, action, **parameters):
        try:
            self(action, **parameters)
        except Refusal as refusal:
            return refusal
        raise AssertionError(f"{action} was accepted with {parameters}")

    def configure(self, parameters):
        return self("ConfigureDtsJob", **parameters)["DtsJobId"]

    def detail(self, job):
        return self("DescribeDtsJobDetail", DtsJobId=job)

    def listed(self, job, job_type="SYNC"):
        (found,) = self("DescribeDtsJobs", JobType=job_type, DtsJobId=job)["DtsJobList"]
        return found

    def await_status(self, job, wanted):
        def reached():
            detail = self.detail(job)
            if detail["Status"] == "PrecheckFailed" and DISK in detail["ErrorMessage"]:
                self("SkipPreCheck", DtsJobId=job, Skip=True, SkipPreCheckItems=[DISK])
                return None
            assert detail["Status"] == wanted or detail["Status"] not in FAILURES, detail.get("ErrorMessage")
            return detail["Status"] == wanted and detail

        return wait_for(reached, f"the status {wanted}")


def rest(console, method, path, body=None):
    data = None if body is None else json.dumps(body).encode()
    headers = {"Content-Type": "application/json"}
    request = urllib.request.Request(f"{console.url}/api/v1{path}", data, headers, method=method)
    with console.http.open(request, timeout=120) as reply:
        return json.loads(reply.read() or "null")


def task_file(console, job):
    return rest(console, "GET", f"/tasks/{job}/definition")


def endpoint(side, port, user=USER, password=PASSWORD, engine="MySQL"):
    fields = {"InstanceType": "OTHER", "EngineName": engine, "IP": "127.0.0.1", "Port": str(port)}
    return {f"{side}Endpoint{name}": it for name, it in (fields | {"UserName": user, "Password": password}).items()}


class Shop:
    """A source database of its own, with two tables."""

    def __init__(self, source, destination):
        self.source, self.destination, self.name = source, destination, f"dts_{secrets.token_hex(4)}"
        source.execute(f"CREATE DATABASE {self.name}")
        self.at_source(
            "CREATE TABLE orders (id INT PRIMARY KEY, total INT, note VARCHAR(20))",
            "INSERT INTO orders VALUES (1, 5, 'one'), (2, 20, 'two'), (3, 30, 'three')",
            "CREATE TABLE items (id INT PRIMARY KEY, name VARCHAR(20))",
            "INSERT INTO items VALUES (1, 'bolt')",
        )

    def at_source(self, *statements):
        return self.source.execute(*statements, database=self.name)

    def arrived(self, table, database=None):
        """None while the destination has no such table."""
        database = database or self.name
        exists = f"SELECT 1 FROM information_schema.tables WHERE table_schema = '{database}' AND table_name = '{table}'"
        if not self.destination.execute(exists):
            return None
        return self.destination.execute(f"SELECT * FROM {database}.{table} ORDER BY 1")

    def await_rows(self, table, rows, database=None):
        wait_for(lambda: self.arrived(table, database) == rows, f"{rows} in {table}")

    def objects(self, **settings):
        return {self.name: {"name": self.name, "all": "Table" not in settings} | settings}

    def subscription(self, **parameters):
        usual = {"DtsJobName": self.name, "DbList": self.objects(), "Reserve": WAITS}
        return usual | endpoint("Source", self.source.port) | parameters

    def job(self, **parameters):
        """A synchronization that waits for StartDtsJob."""
        usual = dict.fromkeys(PHASES, True) | {"JobType": "SYNC"} | endpoint("Destination", self.destination.port)
        return self.subscription() | usual | parameters
