"""Tasks with any setting, made through the console's import."""

import json

from tests.console import steps
from tests.support.waiting import wait_for


def task_file(source, destination, database, name, **fields):
    ends = {"source": source.url, "destination": destination.url}
    return json.dumps({"name": name, **ends, "objects": [{"database": database}], **steps.SMALL_LOG, **fields})


def imported(console, *arguments, **fields):
    return console.call("import_task", text=task_file(*arguments, **fields))


def streaming(console, *arguments, **fields):
    task = steps.start(console, imported(console, *arguments, **fields))
    wait_for(lambda: (now := steps.summary(console, task))["stage"] == "stream" and now["tables_ready"], "the stream")
    return task


def another_database(source, database):
    name = f"{database}_b"
    source.execute(f"CREATE DATABASE {name}", f"CREATE TABLE {name}.t (id INT PRIMARY KEY)")
    return name
