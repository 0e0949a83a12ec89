"""The fixture is never written again: it stands for the checkpoints that users have."""

import re
from pathlib import Path

from tests.support.workload import fill

TABLES = [
    """claims (task VARBINARY(512) PRIMARY KEY, format INT NOT NULL, runner VARBINARY(64) NOT NULL,
       epoch BIGINT UNSIGNED NOT NULL)""",
    """checkpoints (task VARBINARY(512) NOT NULL, name VARBINARY(1024) NOT NULL, value LONGBLOB NOT NULL,
       PRIMARY KEY (task, name))""",
]


def test_a_copy_that_was_begun_in_format_1_is_completed(task, to_destination):
    bag = ["CREATE TABLE bag (v INT)", "INSERT INTO bag VALUES (1), (1)"]
    task.at_source("CREATE TABLE t (id INT PRIMARY KEY, v INT, KEY by_v (v))", *bag)
    fill(task, "t", "n, n", 2500)
    task.at_destination("CREATE TABLE t (id INT PRIMARY KEY, v INT)", "CREATE TABLE marks (id INT PRIMARY KEY)", *bag)
    task.at_destination("INSERT INTO t SELECT seq, seq FROM seq_1_to_2500 WHERE seq NOT BETWEEN 1001 AND 2000")

    file, offset = task.source.execute("SHOW BINARY LOGS")[-1]
    text = (Path(__file__).parents[1] / "fixtures" / "checkpoint-1.tsv").read_text().replace("db1", task.database)
    text = re.sub(r'"log":1,"offset":\d+', f'"log":{int(file.split(".")[1])},"offset":{offset}', text)
    text = text.replace('\\"15838\\"', f'\\"{task.source.port}\\"')
    meta = task.settings["meta_database"] = f"{task.database}_meta"
    task.destination.execute(f"CREATE DATABASE {meta}", *(f"CREATE TABLE {meta}.{table}" for table in TABLES))
    with task.destination.connect(meta) as connection, connection.cursor() as cursor:
        cursor.execute("INSERT INTO claims VALUES (%s, 1, 'earlier', 1)", [task.database])
        entries = [[task.database, *line.split("\t")] for line in text.splitlines()]
        cursor.executemany("INSERT INTO checkpoints VALUES (%s, %s, %s)", entries)

    task.start().await_log("The stream has caught up")
    task.await_mark()
    assert task.differences() == []
    assert b"(1500,1500)" in to_destination.sent
    assert b"(500,500)" not in to_destination.sent
