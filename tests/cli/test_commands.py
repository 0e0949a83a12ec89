import fcntl
import json
import os
import pty
import signal
import socket
import struct
import subprocess
import termios
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta

import pytest

from devtools.console import Console
from devtools.servers import PASSWORD, unused_port
from tests.console.steps import wait_until_equal
from tests.support.comparison import differences
from tests.support.waiting import wait_for

ONCE = ["schema", "full"]


@contextmanager
def running(penstock, path, **options):
    with subprocess.Popen([penstock, "run", path], cwd=path.parent, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def test_precheck_reports_every_item_and_writes_nothing(cli, task_file, source, destination, database, tmp_path):
    source.execute("CREATE TABLE keyless (n INT)", database=database)
    before = destination.execute("SHOW DATABASES")
    text, as_json = cli("precheck", task_file()), cli("precheck", task_file(), "--json")
    report = json.loads(as_json.stdout)
    outcomes = {finding["check"]: finding["outcome"] for finding in report["findings"]}
    assert (text.returncode, as_json.returncode, report["outcome"]) == (0, 0, "alert")
    assert (outcomes["table-keys"], outcomes["binlog-format"]) == ("alert", "passed")
    assert "ALERT   Tables without a key" in text.stdout
    assert destination.execute("SHOW DATABASES") == before
    assert not (tmp_path / "penstock-data").exists()


def test_a_failed_precheck_blocks_the_run_whatever_the_flags(cli, task_file, source, destination, database):
    path = task_file(source=source.url.replace(PASSWORD, "hunter2"))
    for result in (cli("precheck", path), cli("run", path, "--ignore-alerts")):
        output = result.stdout + result.stderr
        assert (result.returncode, "FAILED  Source connection" in output, "hunter2" in output) == (1, True, False)
    assert not destination.execute(f"SHOW DATABASES LIKE '{database}'")


def test_an_alert_blocks_the_run_until_it_is_ignored(cli, task_file, source, destination, database):
    source.execute("CREATE TABLE keyless (n INT)", database=database)
    blocked = cli("run", task_file())
    assert (blocked.returncode, "--ignore-alerts" in blocked.stderr) == (1, True)
    assert not destination.execute(f"SHOW DATABASES LIKE '{database}'")

    done = cli("run", task_file(phases=ONCE), "--ignore-alerts")
    assert done.returncode == 0, done.stderr
    assert differences(source, destination, database) == []
    assert "Copy: 2 of 2 tables, 100 rows" in done.stderr
    assert "\x1b" not in done.stderr


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_stops_a_run_that_then_resumes(penstock, task_file, source, destination, database, how):
    for _ in range(2):
        source.execute("INSERT INTO items (label) VALUES ('later')", database=database)
        with running(penstock, task_file()) as process:
            wait_until_equal(source, destination, database)
            process.send_signal(how)
            assert process.wait(120) == 0


def test_sighup_reads_the_throttle_again(penstock, task_file, source, destination, database, tmp_path):
    later = [(datetime.now(UTC) + timedelta(hours=hours)).strftime("%H:%M") for hours in (3, 4)]
    path = task_file(phases=ONCE, throttle={"copy_hours": {"from": later[0], "until": later[1], "time_zone": "UTC"}})
    log = tmp_path / "log"
    with log.open("wb") as output, running(penstock, path, stderr=output) as process:
        wait_for(lambda: "Waiting: for the copy's hours" in log.read_text(), "the status line")
        path.write_text("{")
        process.send_signal(signal.SIGHUP)
        wait_for(lambda: "The throttle stays as it was" in log.read_text(), "the complaint")
        task_file(phases=ONCE)
        process.send_signal(signal.SIGHUP)
        assert process.wait(120) == 0
    assert differences(source, destination, database) == []


def test_the_status_counts_the_changes_left_out(penstock, task_file, source, destination, database):
    path = task_file(objects=[{"database": database, "tables": [{"name": "items", "operations": ["insert"]}]}])
    with running(penstock, path, stderr=subprocess.PIPE, text=True) as process:
        assert any("has caught up" in line for line in process.stderr)
        source.execute("DELETE FROM items WHERE id <= 3", "INSERT INTO items VALUES (500, 'x')", database=database)
        wait_for(lambda: destination.execute("SELECT 1 FROM items WHERE id = 500", database=database), "the insert")
        process.terminate()
        assert "Left out: 3 changes" in process.stderr.read()


def test_a_terminal_gets_progress_bars(penstock, task_file):
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 100, 0, 0))
    shown = b""
    with running(penstock, task_file(phases=ONCE), stderr=terminal, env=os.environ | {"TERM": "xterm"}) as process:
        os.close(terminal)
        # Reading fails once the other end has closed.
        with open(screen, "rb", buffering=0) as output, suppress(OSError):
            while chunk := output.read(4096):
                shown += chunk
        assert process.wait(120) == 0
    assert "━" * 28 in shown.decode()
    assert "100%  1 of 1 tables, 100 rows" in shown.decode()


def test_serve_keeps_to_loopback_until_it_has_an_admin(cli):
    result = cli("serve", "--listen", "0.0.0.0:0")
    assert (result.returncode, "not a loopback address" in result.stderr) == (2, True)


def test_serve_names_a_taken_port(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = cli("serve", "--listen", f"127.0.0.1:{taken.getsockname()[1]}")
    assert (result.returncode, "Choose another port" in result.stderr) == (1, True)


def test_a_data_directory_has_one_server(cli, tmp_path):
    with Console(tmp_path, unused_port()) as console:
        result = cli("serve", "--listen", "127.0.0.1:0", "--data-dir", console.data_dir)
        assert (result.returncode, "another Penstock server" in result.stderr) == (1, True)
        assert console.stop() == 0
