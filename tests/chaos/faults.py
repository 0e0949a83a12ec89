"""The faults. Each returns whether it took effect, and leaves the task running or about to be started again."""

import copy
import os
import resource
import shutil
import time

from tests.support.waiting import wait_for

DIED_AT_FAILPOINT = 86
COPY_FAILPOINTS = ["table-created", "copy-written", "slice-committed", "table-copied", "indexes-built"]
COPY_FAILPOINTS += ["stale-table-dropped", "window-closing"]
STREAM_FAILPOINTS = ["claimed", "log-before-append", "log-after-append", "log-new-segment", "rows-written"]
STREAM_FAILPOINTS += ["rows-committed", "ddl-intended", "ddl-done"]


def happens(condition, seconds):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return bool(condition())


class Faults:
    """For any source. `proxies` stand before the servers, the destination's first."""

    def __init__(self, task, luck, proxies):
        self.task, self.luck, self.proxies = task, luck, proxies
        self.rounds = {}

    def all(self):
        return [getattr(self, name) for name in dir(self) if name.startswith("fault_")]

    def segments(self):
        return sorted(self.task.data_dir.glob("tasks/*/changelog/*.log"))

    def ask_for_a_copy(self):
        """At the next start. Not of the accounts, so that the auditor has something to look at."""
        task, table = self.task, self.task.destination_name(self.luck.choice(["people", "visits", "orders"]))
        self.rounds[table] = self.rounds.get(table, 0) + 1
        task.settings["recopy"] = [
            {"database": task.database, "table": it, "round": n} for it, n in self.rounds.items()
        ]

    def die_at(self, name, most_passes):
        task = self.task
        task.kill()
        task.environment = os.environ | {"PENSTOCK_FAILPOINT": f"{name}:{self.luck.randint(1, most_passes)}"}
        task.start().environment = None
        happens(lambda: task.process.poll() is not None, 4)
        if task.process.poll() is None:
            task.kill()
        return task.process.returncode == DIED_AT_FAILPOINT

    def fault_kill(self):
        self.task.kill()
        return True

    def fault_kill_during_a_copy(self):
        self.task.kill()
        self.ask_for_a_copy()
        self.task.start()
        time.sleep(self.luck.uniform(0.1, 1))
        return self.fault_kill()

    def fault_failpoint_in_the_copy(self):
        self.ask_for_a_copy()
        name = self.luck.choice(COPY_FAILPOINTS)
        return self.die_at(name, 3 if name in ("copy-written", "slice-committed") else 1)

    def fault_failpoint_in_the_stream(self):
        name = self.luck.choice(STREAM_FAILPOINTS)
        return self.die_at(name, 1 if name in ("claimed", "log-new-segment") else 4)

    def fault_failpoint_between_writers(self):
        return self.task.settings.get("consistency") == "row" and self.die_at("share-committed", 6)

    def fault_destination_restart(self):
        server = self.task.destination
        self.luck.choice([server.kill, server.shut_down])()
        server.start()
        return True

    def fault_dropped_connections(self):
        self.luck.choice(self.proxies).cut()
        return True

    def fault_stalled_connections(self):
        proxy = self.luck.choice(self.proxies)
        proxy.hold_at(b"")
        has_stalled = proxy.holding.wait(2)
        time.sleep(self.luck.uniform(0, 1))
        self.luck.choice([proxy.release, proxy.cut])()
        return has_stalled

    def fault_lost_reply_to_commit(self):
        proxy = self.proxies[0]
        proxy.hold_at(b"\x03COMMIT", deliver=True)
        is_lost = proxy.holding.wait(3)
        time.sleep(self.luck.choice([0, 0.05]))
        proxy.cut()
        return is_lost

    def fault_full_disk(self):
        """No file can grow past a point a little beyond the change log's end."""
        process, unlimited = self.task.process, (resource.RLIM_INFINITY,) * 2

        def size():
            return sum(path.stat().st_size for path in self.segments()[-1:])

        try:
            limit = size() + self.luck.randint(1, 2000)
            resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))
            before = size()
            time.sleep(self.luck.uniform(0.5, 1.5))
            is_stuck = 0 < before <= size() <= limit
            resource.prlimit(process.pid, resource.RLIMIT_FSIZE, unlimited)
        except (FileNotFoundError, ProcessLookupError):
            is_stuck = False
            self.task.kill()
        return is_stuck

    def damage(self, change):
        """With a backlog, so that what is damaged is still needed."""
        self.proxies[0].hold_at(b"\x03COMMIT")
        time.sleep(0.5)
        self.task.kill()
        self.proxies[0].cut()
        segments = [path for path in self.segments() if path.stat().st_size]
        return segments and change(segments)

    def fault_torn_tail(self):
        def tear(segments):
            data = segments[-1].read_bytes()
            junk = self.luck.choice([b"", bytes(512), self.luck.randbytes(40)])
            return segments[-1].write_bytes(data[: max(1, len(data) - self.luck.randint(1, 3000))] + junk)

        return self.damage(tear)

    def fault_corrupt_segment(self):
        def corrupt(segments):
            data = bytearray((segment := self.luck.choice(segments)).read_bytes())
            data[self.luck.randrange(len(data) // 2, len(data))] ^= 1 << self.luck.randrange(8)
            return segment.write_bytes(data)

        return self.damage(corrupt)

    def fault_lost_data_folder(self):
        self.task.kill()
        shutil.rmtree(self.task.data_dir, ignore_errors=True)
        # With neither its folder nor its destination, a task rightly takes itself for new, and fails its precheck.
        self.task.await_running(lambda: any(self.task.data_dir.glob("tasks/*")), "the task's new folder")
        return True

    def fault_second_runner(self):
        """With a data folder of its own. One of the two must give way, and the other carries on."""
        task = self.task
        task.await_mark()
        first = copy.copy(task)
        task.data_dir = task.folder / ("other" if task.data_dir.name == "data" else "data")
        task.start()
        try:
            wait_for(lambda: first.process.poll() is not None or task.process.poll() is not None, "one to give way")
            if task.process.poll() is not None:
                first, task.process, task.data_dir = copy.copy(task), first.process, first.data_dir
            assert first.process.returncode == 1, task.log
            assert "[fenced]" in task.news(), task.log
        finally:
            first.kill()
        return True

    def stop_for_lost_logs(self):
        """For when the source has lost the log that the checkpoint needs."""
        shutil.rmtree(self.task.data_dir, ignore_errors=True)
        self.task.news()
        assert self.task.start().await_exit() == 1, self.task.log
        assert "[log-gone]" in self.task.news(), self.task.log
        self.task.process = None


class MysqlFaults(Faults):
    def fault_source_restart(self):
        server = self.task.source
        self.luck.choice([server.kill, server.shut_down])()
        server.start()
        return True

    def purge(self):
        source = self.task.source
        last = source.execute("SHOW BINARY LOGS")[-1][0]
        return happens(lambda: source.execute(f"PURGE BINARY LOGS TO '{last}'", "SHOW BINARY LOGS")[0][0] == last, 10)

    def fault_purge_behind_the_task(self):
        self.task.source.execute("FLUSH BINARY LOGS")
        self.task.await_caught_up()
        return self.purge()

    def fault_purge_ahead_of_the_task(self):
        """The task stops, and goes on once the logs have been restored."""
        task, data = self.task, self.task.source.folder / "data"
        task.await_mark()
        task.kill()
        task.source.execute("FLUSH BINARY LOGS")
        saved = {name: (data / name).read_bytes() for name, *_ in task.source.execute("SHOW BINARY LOGS")[:-1]}
        is_purged = self.purge()
        if is_purged:
            self.stop_for_lost_logs()
        task.source.shut_down()
        for name, content in saved.items():
            (data / name).write_bytes(content)
        (data / "binlog.index").write_text("".join(f"./{path.name}\n" for path in sorted(data.glob("binlog.0*[0-9]"))))
        task.source.start()
        return is_purged


class OracleFaults(Faults):
    def fault_source_restart(self):
        simulator = self.task.source.simulator
        simulator.stop()
        time.sleep(self.luck.uniform(0, 0.5))
        simulator.start()
        return True

    def fault_dropped_source_sessions(self):
        self.task.source.simulator.drop_connections(self.task.source.user)
        return True

    def fault_purge_ahead_of_the_task(self):
        task, simulator = self.task, self.task.source.simulator
        task.await_mark()
        task.kill()
        simulator.switch_log()
        task.at_source("UPDATE marks SET id = id")
        sequence = simulator.switch_log()
        simulator.remove_log(sequence)
        self.stop_for_lost_logs()
        simulator.restore_log(sequence)
        return True
