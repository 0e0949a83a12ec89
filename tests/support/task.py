import json
import os
import signal
import subprocess
from collections import Counter

import pymysql

from tests.support.comparison import differences
from tests.support.waiting import wait_for


class Task:
    """`penstock run` on one database, with both servers at hand. `settings` go into the task file."""

    def __init__(self, program, folder, source, destination, database):
        self.program, self.folder, self.database = program, folder, database
        self.source, self.destination = source, destination
        self.settings = {
            "name": database,
            "source": source.url,
            "destination": destination.url,
            "objects": [{"database": database}],
            "tuning": {"chunk_rows": 1000},
        }
        self.data_dir = folder / "data"
        self.process = None
        self.environment = None
        self.forced = {}
        self.marks = 0
        self.create_database()
        self.at_source("CREATE TABLE marks (id INT PRIMARY KEY)")

    def create_database(self):
        self.source.execute(f"CREATE DATABASE {self.database}")

    def destination_name(self, name):
        """What the destination calls something that was created under this unquoted name."""
        return name

    @property
    def arriving_database(self):
        return self.settings["objects"][0].get("rename") or self.destination_name(self.database)

    def select(self, *tables, **settings):
        """The whole database, with settings for some of its tables."""
        self.settings["objects"] = [{"database": self.database, "all_tables": True, "tables": tables, **settings}]
        return self

    def share_every_batch(self):
        """Row consistency, with several writers even for batches that are too small to gain from them."""
        self.settings["consistency"], self.forced = "row", {"PENSTOCK_FORCE": "sharing"}
        return self

    def assert_rows(self, at_source, at_destination):
        """Two queries give the same rows, and the first gives some."""
        wanted = Counter(self.at_source(at_source))
        assert wanted
        assert Counter(self.at_destination(at_destination)) == wanted, self.log

    def at_source(self, *statements):
        return self.source.execute(*statements, database=self.database)

    def at_destination(self, *statements):
        database = self.arriving_database
        self.destination.execute(f"CREATE DATABASE IF NOT EXISTS {database}")
        return self.destination.execute(*statements, database=database)

    def command(self, verb, *flags):
        file = self.folder / "task.json"
        file.write_text(json.dumps(self.settings))
        return [self.program, verb, file, *flags]

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def start(self, **settings):
        self.settings |= settings
        with (self.folder / "log").open("ab") as log:
            command = self.command("run", "--data-dir", self.data_dir, "--ignore-alerts")
            # SIGXFSZ stays ignored, so that a limit on file sizes acts like a full disk.
            environment = (self.environment or os.environ) | self.forced
            self.process = subprocess.Popen(command, stdout=log, stderr=log, env=environment, restore_signals=False)
        return self

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        assert self.process.wait(60) == 0, self.log

    def await_exit(self):
        return self.process.wait(180)

    def await_failure(self, code):
        assert self.await_exit() != 0, self.log
        assert f"[{code}]" in self.log, self.log

    def tend(self):
        assert self.process.poll() is None, self.log

    def await_running(self, condition, what):
        def holds():
            self.tend()
            return condition()

        try:
            return wait_for(holds, what)
        except AssertionError as error:
            raise AssertionError(f"{error}\n{self.log}") from None

    def await_log(self, text, times=1):
        self.await_running(lambda: self.log.count(text) >= times, f"{text!r} in the log")

    def await_mark(self):
        """Returns when everything that the source has committed so far has been through the stream."""
        self.marks += 1
        self.at_source(f"INSERT INTO marks VALUES ({self.marks})")
        table = f"{self.arriving_database}.{self.destination_name('marks')}"
        query = f"SELECT 1 FROM {table} WHERE id = {self.marks}"
        self.await_running(lambda: self.peek(query), f"mark {self.marks}")
        if self.settings.get("consistency") == "row":
            self.await_running(lambda: not self.checkpoint("writer"), "the other writers")

    def peek(self, query):
        try:
            return self.destination.execute(query)
        except pymysql.MySQLError:
            return None

    def checkpoint(self, kind):
        query = f"SELECT value FROM penstock_meta.checkpoints WHERE task = '{self.settings['name']}'"
        entries = [json.loads(value) for (value,) in self.peek(query) or []]
        return [entry[kind] for entry in entries if kind in entry]

    def counters(self, table):
        return next(counters for name, counters in self.checkpoint("counters") if name["table"] == table)

    def is_settled(self):
        records = [record for _, record in self.checkpoint("table")]
        return records and all(it["state"] == "live" and not it["lacks_foreign_keys"] for it in records)

    def await_caught_up(self):
        # A first mark can arrive with the copy, and DDL before the second can send tables back to it.
        for _ in range(2):
            self.await_mark()
            self.await_running(self.is_settled, "every table to be live")

    def differences(self, schema=True):
        return differences(self.source, self.destination, self.database, schema)

    def assert_equal(self, schema=True):
        self.await_caught_up()
        assert self.differences(schema) == [], self.log

    def assert_exact(self):
        """Equal, and not because a wrong row was overwritten later."""
        self.assert_equal()
        assert [name for name, counters in self.checkpoint("counters") if counters["conflicts"]] == [], self.log

    def precheck(self, **settings):
        self.settings |= settings
        result = subprocess.run(self.command("precheck", "--json"), capture_output=True, cwd=self.folder, check=False)
        return {finding["check"]: finding for finding in json.loads(result.stdout)["findings"]}

    def call(self, verb, *flags, **options):
        command = self.command(verb, *flags)
        return subprocess.run(command, capture_output=True, text=True, cwd=self.folder, check=False, **options)

    def verify(self, *flags):
        """The exit code, and the findings with their tables by name."""
        result = self.call("verify", "--json", *flags)
        assert result.stdout, result.stderr
        found = json.loads(result.stdout)
        found["tables"] = {table["table"].split(".", 1)[1].lower(): table for table in found["tables"]}
        return result.returncode, found

    def assert_verified(self):
        result = self.call("verify")
        assert result.returncode == 0, result.stdout + result.stderr
