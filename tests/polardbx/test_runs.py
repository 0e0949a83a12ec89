from tests.support.runs import Job, Runs

MARKS = "SELECT id FROM marks"


def test_the_precheck_knows_the_limits_on_databases(task):
    Runs(task, {"type": "new_database", "keep": 31})
    assert "at most 14" in task.precheck()["run-databases"]["remedy"]
    task.settings["objects"][0]["rename"] = "short"
    assert "allows 32 databases" in task.precheck()["run-databases"]["found"]
    for method, outcome in [({"keep": 31}, "failed"), ({}, "alert"), ({"keep": 3}, "passed")]:
        assert task.precheck(method={"type": "new_database"} | method)["run-databases"]["outcome"] == outcome


def test_a_swap_stays_in_its_database_and_keeps_the_distribution(task):
    runs = Runs(task, {"type": "same_database", "swap": True})
    task.settings["polardbx"] = {"tables": [{"database": task.database, "table": "marks", "distribution": "broadcast"}]}
    for mark in (1, 2):
        task.at_source(f"INSERT INTO marks VALUES ({mark})")
        runs.succeed()
        assert task.destination.execute(MARKS, database=task.database) == task.at_source(MARKS)
    assert task.destination.execute("SHOW TABLES", database=task.database) == [("marks",)]
    assert "BROADCAST" in task.destination.execute("SHOW CREATE TABLE marks", database=task.database)[0][1].upper()


def test_a_job_reads_and_writes_it_and_may_delete_every_row(task):
    at = task.destination
    at.execute(f"CREATE DATABASE {task.database} MODE='auto'")
    tables = [f"CREATE TABLE {name} (id INT PRIMARY KEY, label VARCHAR(9), at TIMESTAMP NULL)" for name in ("s", "t")]
    rows = "INSERT INTO s VALUES (1, '订单', '2024-01-01'), (2, NULL, NULL)"
    at.execute(*tables, rows, "INSERT INTO t (id) VALUES (9)", database=task.database)
    job = Job(task, "polardbx20", "polardbx20")
    job.urls["from"], job.reader["connection"][0]["table"], job.reader["splitPk"] = job.urls["to"], ["s"], "id"
    job.writer["preSql"], job.setting["speed"] = ["delete from t;"], {"concurrent": 2}
    job.run()
    copied, original = (at.execute(f"SELECT * FROM {task.database}.{name} ORDER BY id") for name in "ts")
    assert copied == original
