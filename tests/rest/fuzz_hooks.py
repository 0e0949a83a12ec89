"""Loaded by the schemathesis that fuzz.py starts. It aims each request at that run's own servers and tasks."""

import collections
import json
import os

import schemathesis

OWN = json.loads(os.environ["OWN"])
TASKS = OWN["tasks"]
# By a field's name: whatever the server could connect to, listen on, open or run.
FORCED = {
    "source": OWN["server"],
    "destination": OWN["server"],
    "url": OWN["server"],
    "host": "127.0.0.1",
    "listen": OWN["listen"],
    "advertised": OWN["listen"],
    "cert": OWN["file"],
    "ca_file": OWN["file"],
    "key": OWN["file"],
    "script": OWN["script"],
}
# These only let a request get further, so some keep what was generated.
REAL = {"database": "shop", "table": "items", "time_zone": "UTC"}
SOUND_FILE = {"name": "a", "source": OWN["server"], "destination": OWN["server"], "objects": [{"database": "shop"}]}
IN_PATH = {"name": "kim", "group": "g1", "connection": 2, "run": 1}
FIRST_TASK = {"Change tracking": "tracking", "Schedules and jobs": "job", "Verification and cutover": "running"}
# schemathesis learns ids from answers, and would end the tasks that the other operations need, or its own token.
SPARES = {f"{verb}_task": {"id": TASKS["spare"]} for verb in ("delete", "finish", "pause", "start", "resume")}
SPARES["revoke_credential"] = {"credential": OWN["credential"]}
calls = collections.Counter()


def replaced(value, texts):
    if isinstance(value, list):
        return [replaced(it, texts) for it in value]
    if isinstance(value, dict):
        return {
            key: texts[key] if key in texts and isinstance(it, str) else replaced(it, texts)
            for key, it in value.items()
        }
    return value


@schemathesis.hook
def before_call(context, case, kwargs):
    operation = case.operation.definition.raw
    name, tag = operation["operationId"], operation["tags"][0]
    turn, calls[name] = calls[name], calls[name] + 1
    is_real = turn % 4 != 3
    texts = FORCED | ({"url": OWN["hook"]} if tag == "Alert contacts" else {}) | (REAL if is_real else {})
    case.body = replaced(case.body, texts)
    if name in SPARES:
        case.path_parameters = SPARES[name]
        return
    if not is_real:
        return
    if name in ("create_task", "define_task") and isinstance(case.body, dict) and case.body:
        # A file that is generated whole is all but never accepted.
        field = sorted(case.body)[turn % len(case.body)]
        case.body = SOUND_FILE | {field: case.body[field]}
    case.query = replaced(case.query, REAL)
    kinds = [FIRST_TASK.get(tag, "draft"), "running", "paused", *TASKS]
    real = IN_PATH | {"id": TASKS[kinds[(turn - turn // 4) % len(kinds)]]}
    case.path_parameters = {key: real.get(key, it) for key, it in (case.path_parameters or {}).items()}
