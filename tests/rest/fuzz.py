"""Runs schemathesis against servers of its own: `python -m tests.rest.fuzz [options of schemathesis run]`.

Generated input names hosts, ports and files. So all of this runs in a network namespace that has only loopback, and
fuzz_hooks.py puts this run's own servers and files in their place. The test makes a short run. A long one:

    python -m tests.rest.fuzz --max-examples=100 --max-time=480 \\
        --checks=not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance
"""

import contextlib
import json
import os
import socket
import subprocess
import sys
from pathlib import Path

from devtools.console import Console
from devtools.servers import BINLOG, Server, scratch_folder, unused_port
from tests.support.contacts import Webhooks, serving
from tests.support.rest import ADMIN_PASSWORD, ROOT, SECRET, Api, job_script, make_token, task_file, tracking_file

ISOLATED = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
INSIDE = "--inside"


def populate(api, server, hooks):
    """Gives the server one of everything, and returns the real values of the path's and the body's names."""
    server.execute(
        *(f"CREATE DATABASE {it}" for it in ("shop", "dw")),
        *(f"CREATE TABLE {it}.items (id INT PRIMARY KEY, label VARCHAR(40))" for it in ("shop", "dw")),
        "INSERT INTO shop.items VALUES (1, 'one'), (2, 'two')",
        "INSERT INTO dw.items VALUES (2, 'taken')",
    )
    for name in ("shop", "dw"):
        api("save_connection", name=name, url=f"{server.url}/{name}")
    api("add_contact", name="kim", type="webhook", url=hooks.url("plain"))
    api("add_user", name="kim", role="read_only", password=f"{SECRET}-one")

    def create(name, **fields):
        objects = [{"database": "shop", "rename": name}]
        return api("create_task", task_file(server, server, "shop", name=name, objects=objects, **fields))["id"]

    listen, group = f"127.0.0.1:{unused_port()}", {"id": "g1", "user": "app", "password": SECRET}
    topic = tracking_file(server, "shop", topic="shop", listen=listen, groups=[group])
    rarely = {"cron": "0 0 29 2 *", "time_zone": "UTC"}
    tasks = {
        "draft": create("draft"),
        "running": api.start(create("running")),
        "paused": api.start(create("paused")),
        "spare": api.start(create("spare")),
        "scheduled": api.start(create("scheduled", schedule=rarely, method={"type": "new_database"})),
        "tracking": api.start(api("create_task", topic)["id"]),
        "job": api.start(api("create_job", name="job", script=job_script())["id"]),
    }
    api.precheck(tasks["draft"])
    api.wait_for_stream(tasks["running"])
    api("pause_task", id=tasks["paused"])
    key = api("make_credential", kind="access_key", name="sdk", role="admin")["id"]
    return {"tasks": tasks, "server": server.url, "hook": hooks.url("plain"), "listen": listen, "credential": key}


def fuzz(options):
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "not in a network namespace of its own"
    with scratch_folder() as name, contextlib.ExitStack() as stack:
        folder = Path(name)
        server = stack.enter_context(Server("mariadb", folder / "db", [*BINLOG, f"--secure-file-priv={folder}"]))
        console = stack.enter_context(Console(folder, unused_port(), flags=[], admin_password=ADMIN_PASSWORD))
        api = Api(console.url, make_token(console, "fuzz"))
        own = populate(api, server, stack.enter_context(serving(Webhooks())))
        own |= {"script": job_script(), "file": str(folder / "missing.pem")}
        environment = {"SCHEMATHESIS_HOOKS": str(Path(__file__).with_name("fuzz_hooks.py")), "OWN": json.dumps(own)}
        command = [Path(sys.executable).with_name("schemathesis"), "run", f"{console.url}{ROOT}/openapi.json"]
        command += [f"--header=Authorization: Bearer {api.token}", "--generation-database=none", "--no-color"]
        command += ["--suppress-health-check=all", "--request-timeout=120", *options]
        # Its caches go into the folder in which it runs.
        result = subprocess.run(command, cwd=folder, env=os.environ | environment | {"no_proxy": "*"})
        api("list_tasks")
        assert "panicked" not in console.log.read_text(), console.log.read_text()
        return result.returncode


if __name__ == "__main__":
    if INSIDE in sys.argv:
        sys.exit(fuzz(sys.argv[2:]))
    os.execvp(ISOLATED[0], [*ISOLATED, sys.executable, "-m", __spec__.name, INSIDE, *sys.argv[1:]])
