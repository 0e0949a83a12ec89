import json
import os
import subprocess

from tests.support.clock import Clock


class Runs:
    """A task as a scheduled migration, daily at 02:30 in Shanghai."""

    def __init__(self, task, method, **schedule):
        self.task, self.clock = task, Clock(task.folder, "2031-05-09T00:00+08:00")
        task.forced = dict(self.clock.environment)
        schedule = {"every": "day", "at": "02:30", "time_zone": "Asia/Shanghai"} | schedule
        task.settings |= {"schedule": schedule, "method": method}

    def now(self, failpoint=""):
        """`penstock run --now`, to its end."""
        environment = os.environ | self.clock.environment | {"PENSTOCK_FAILPOINT": failpoint}
        return self.task.call("run", "--now", "--ignore-alerts", "--data-dir", self.task.data_dir, env=environment)

    def succeed(self):
        result = self.now()
        assert result.returncode == 0, result.stderr
        return self.history[-1]["tally"]

    def fail(self, code):
        result = self.now()
        assert (result.returncode, f"[{code}]" in result.stderr) == (1, True), result.stderr
        return result.stderr

    def die_at(self, failpoint):
        result = self.now(failpoint)
        assert result.returncode == 86, result.stderr

    @property
    def history(self):
        return [
            run for file in self.task.data_dir.glob("tasks/*/runs.json") for run in json.loads(file.read_text())["runs"]
        ]

    @property
    def watermarks(self):
        owner = f"{self.task.settings['name']}/runs"
        query = f"SELECT value FROM penstock_meta.checkpoints WHERE task = '{owner}' AND name = 'ledger'"
        return json.loads(self.task.destination.execute(query)[0][0])["ledger"]["watermarks"]

    def databases(self):
        """The destination's that begin like the task's."""
        start = self.task.arriving_database
        names = [name for (name,) in self.task.destination.execute("SHOW DATABASES")]
        return sorted(name[len(start) :] for name in names if name == start or name.startswith(f"{start}_"))


class Job:
    """`penstock job` from the task's database at its source to that at its destination, table `t` to table `t`."""

    def __init__(self, task, reader="mysql", writer="mysql"):
        self.task, self.types = task, (reader, writer)
        self.reader = {"connection": [{"datasource": "from", "table": ["t"]}], "column": ["*"]}
        self.writer = {"datasource": "to", "table": "t", "column": ["*"]}
        self.setting = {}
        self.urls = {
            "from": task.source.url + ("" if reader == "oracle" else f"/{task.database}"),
            "to": f"{task.destination.url}/{task.arriving_database}",
        }

    @property
    def script(self):
        steps = zip(self.types, ("reader", "writer"), (self.reader, self.writer), strict=True)
        return {
            "type": "job",
            "version": "2.0",
            "steps": [{"stepType": kind, "category": role, "name": role, "parameter": it} for kind, role, it in steps],
            "setting": self.setting,
            "order": {"hops": [{"from": "reader", "to": "writer"}]},
        }

    def command(self, *flags, text=None):
        (self.task.folder / "job.json").write_text(text or json.dumps(self.script))
        sources = [f"--datasource={name}={url}" for name, url in self.urls.items()]
        return [self.task.program, "job", "job.json", *sources, *flags]

    def run(self, *flags, text=None, code=0, **options):
        command = self.command(*flags, text=text)
        result = subprocess.run(command, capture_output=True, text=True, cwd=self.task.folder, check=False, **options)
        assert result.returncode == code, result.stdout + result.stderr
        return result

    def fail(self, code, *flags):
        log = self.run(*flags, code=1).stderr
        assert f"[{code}]" in log, log
        return log

    def written(self, query="SELECT * FROM t ORDER BY 1"):
        return self.task.at_destination(query)
