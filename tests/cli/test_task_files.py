import json

import pytest

# Every file here is refused before anything is connected to.
TASK = {
    "name": "shop",
    "source": "mysql://sync:hunter2@127.0.0.1:1",
    "destination": "mysql://sync:hunter2@127.0.0.1:1",
    "objects": [{"database": "shop"}],
}

ORACLE = "oracle://sync:hunter2@127.0.0.1:1/ORCL"


def written(**fields):
    return json.dumps(TASK | fields, indent=2).encode()


FAULTS = {
    "unknown field": (written(phase=["full"]), ["unknown field `phase`", "line 10"]),
    "unknown inner field": (written(objects=[{"database": "a", "table": []}]), ["objects[0].table", "line 8"]),
    "wrong type": (written(tuning={"chunk_rows": "many"}), ["tuning.chunk_rows", "a whole number", "line 11"]),
    "missing field": (b'{"name": "shop"}', ["missing field `source`"]),
    "repeated field": (b'{"name": "a", "name": "b"}', ["duplicate field `name`"]),
    "unset variable": (written(source="mysql://a:${NOT_SET_ANYWHERE}@b"), ["source", "NOT_SET_ANYWHERE is not set"]),
    "bad URL": (written(destination="mysql://a:hunter2/x@b"), ["destination", "%2F", "line 4"]),
    "number for a choice": (written(existing_tables=1), ["not a valid task: existing_tables", "line 10"]),
    "JDBC URL": (written(source="jdbc:oracle:thin:sync/hunter2@127.0.0.1:1:ORCL"), ["source", "?sid=SID"]),
    "SQL*Plus address": (written(source="sync/hunter2@127.0.0.1:1/ORCL"), ["source", "1521/SERVICE_NAME"]),
    "common user": (written(source=ORACLE.replace("sync", "c##sync")), ["source", "C%23%23SYNC"]),
    "Oracle as destination": (written(destination=ORACLE), ["destination", "only be the source"]),
    "Oracle's settings for MySQL": (written(oracle={"heartbeat": True}), ["oracle", "need an Oracle source"]),
    "bare SCN": (written(source=ORACLE, oracle={"start": 4711}), ["oracle.start", '{"scn": 4711}', "line 11"]),
    "time without offset": (written(source=ORACLE, oracle={"start": {"time": "2031-05-09 14:00"}}), ["+08:00"]),
    "URL in the wrong place": (written(objects=[TASK["source"]]), ["objects[0]", "line 6"]),
    "out of range": (written(phases=[], retry={"connection_minutes": 5}), ["phases", "from 10 to 1440"]),
    "unknown time zone": (
        written(throttle={"copy_hours": {"from": "01:00", "until": "02:00", "time_zone": "Mars/Olympus"}}),
        ["throttle.copy_hours.time_zone", "Asia/Shanghai"],
    ),
    "broken JSON": (written()[:-1], ["not valid JSON", "line 10"]),
    "trailing text": (written() + b"{}", ["not valid JSON", "trailing"]),
    "empty": (b"", ["not valid JSON"]),
    "deeply nested": (b'{"objects": ' + b"[" * 100_000, ["objects"]),
    "UTF-16": (written().decode().encode("utf-16"), ["save it as UTF-8"]),
    "too large": (written() + b" " * (8 << 20), ["larger than 8 MiB"]),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_file_is_refused_with_its_place_and_no_password(cli, tmp_path, fault):
    content, expected = FAULTS[fault]
    (tmp_path / "task.json").write_bytes(content)
    result = cli("run", "task.json")
    assert result.returncode == 2
    assert [part for part in ["task.json", *expected] if part not in result.stderr] == [], result.stderr
    assert "hunter2" not in result.stderr


def test_a_missing_file_is_named(cli):
    result = cli("precheck", "nothing.json")
    assert (result.returncode, "nothing.json cannot be read" in result.stderr) == (2, True)


def test_a_password_from_the_environment_may_hold_any_character(cli, task_file, source, database):
    password = "p@ss/w:rd?#%41 ${X}&é"
    source.execute(
        "SET sql_log_bin = 0",
        f"CREATE USER {database} IDENTIFIED BY '{password}'",
        f"GRANT ALL ON *.* TO {database}",
    )
    path = task_file(source=f"mysql://{database}:${{SOURCE_PASSWORD}}@${{SOURCE_ADDRESS}}")
    path.write_text(path.read_text(), encoding="utf-8-sig")
    result = cli("precheck", path, SOURCE_PASSWORD=password, SOURCE_ADDRESS=f"127.0.0.1:{source.port}")
    assert result.returncode == 0, result.stdout + result.stderr
