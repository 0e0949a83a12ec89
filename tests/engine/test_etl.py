"""A script has the same effect in the copy and in the stream. The source's own SQL says what that is."""

import pytest

SCRIPT = """e_compose(
    e_drop(`state` == 'test'),
    e_set(`phone`, str_mask(`phone`, 3, 6, '*')),
    e_set(`name`, str_upper(str_strip(`name`))),
    e_if(op_eq(__TB__, 'people'), e_compose(
        e_set(`label`, str_format('{}#{}', __TB__, `id`), `gross`, op_round(`net` * 1.19, 2)),
        e_switch(`net` >= 100, e_set(`size`, 'large'), `net` >= 10, e_set(`size`, 'medium'), default=KEEP),
        e_set(`due`, dt_add(`made`, months=1)),
        e_rename(`made`, `created`),
        e_drop_fields(`secret`))))"""
WRITTEN = "id, state, phone, name, net, created, label, gross, size, due"
EXPECTED = """
    SELECT id, state, INSERT(phone, 4, 4, '****'), UPPER(TRIM(name)), net, made, CONCAT('people#', id),
           ROUND(net * 1.19, 2), CASE WHEN net >= 100 THEN 'large' WHEN net >= 10 THEN 'medium' END,
           made + INTERVAL 1 MONTH
    FROM people WHERE NOT state <=> 'test' ORDER BY id"""


def people(numbers):
    states = ["'live'", "'test'", "NULL"]
    rows = (
        f"({n}, {states[n % 3]}, '1381234{n:04}', {'NULL' if n % 7 == 0 else repr(f' zoë {n}')}, {n}.55, "
        f"'2024-01-31 10:00:00' + INTERVAL {n} DAY, 'hidden')"
        for n in numbers
    )
    return f"INSERT INTO people (id, state, phone, name, net, made, secret) VALUES {', '.join(rows)}"


def assert_transformed(task):
    task.await_caught_up()
    assert task.at_destination(f"SELECT {WRITTEN} FROM people ORDER BY id") == task.at_source(EXPECTED), task.log
    assert [name for name, counters in task.checkpoint("counters") if counters["conflicts"]] == [], task.log


@pytest.mark.parametrize("flavor", ["mariadb", "mysql"])
def test_copy_and_stream_write_what_the_script_makes(task):
    task.at_source(
        "CREATE TABLE people (id INT PRIMARY KEY, state ENUM('live', 'test'), phone CHAR(11),"
        " name VARCHAR(20) CHARACTER SET latin1, net DECIMAL(8,2), made DATETIME, secret TEXT)",
        people(range(120)),
        "CREATE TABLE calls (phone CHAR(11), seconds INT)",
        "INSERT INTO calls VALUES ('13812345678', 1), ('13899995678', 1), (NULL, 2)",
    )
    task.start(etl=SCRIPT)
    assert_transformed(task)
    assert [row[0] for row in task.at_destination("SHOW COLUMNS FROM people")] == WRITTEN.split(", ")

    task.at_source(
        people(range(200, 320)),
        # Rows that were dropped come back, and others go.
        "UPDATE people SET state = IF(state = 'test', 'live', 'test') WHERE id % 5 = 0",
        "UPDATE people SET net = net * 3, id = id + 1000 WHERE id % 4 = 0",
        "DELETE FROM people WHERE id % 11 = 0",
        # Without a key, a row is found by what the script made of it.
        "UPDATE calls SET seconds = 5 WHERE phone = '13899995678'",
        "DELETE FROM calls WHERE phone = '13812345678'",
    )
    assert_transformed(task)
    assert task.at_destination("SELECT * FROM calls ORDER BY seconds") == [(None, 2), ("138****5678", 5)]

    task.kill()
    task.at_source(
        "ALTER TABLE people ADD first INT FIRST",
        people(range(400, 410)),
        "CREATE TABLE later (id INT PRIMARY KEY, phone TEXT)",
        "INSERT INTO later VALUES (1, '13812345678')",
    )
    task.start()
    assert_transformed(task)
    assert task.at_destination("SELECT * FROM later") == [(1, "138****5678")]


def test_a_script_records_how_and_when_each_row_changed(task):
    task.at_source(
        "CREATE TABLE t (id INT PRIMARY KEY, v INT)",
        "INSERT INTO t VALUES (1, 0), (2, 0), (3, 0), (4, 0), (5, -1)",
        "CREATE TABLE archive LIKE t",
        "INSERT INTO archive VALUES (1, 0), (2, 0)",
    )
    script = """e_switch(
        __TB__ == 't', e_compose(e_drop(`v` < 0), e_set(`operation`, __OPERATION__, `at`, __COMMIT_TIMESTAMP__)),
        __TB__ == 'archive', e_drop(__OPERATION__ == __OP_DELETE__))"""
    task.start(etl=script).await_caught_up()
    task.at_source(
        "SET timestamp = 1700000000",
        "UPDATE t SET v = CASE id WHEN 4 THEN -1 ELSE 1 END WHERE id IN (2, 4, 5)",
        "DELETE FROM t WHERE id = 3",
        "UPDATE archive SET v = 1 WHERE id = 2",
        "DELETE FROM archive",
    )
    task.await_caught_up()
    rows = task.at_destination("SELECT id, operation, at = '2023-11-14 22:13:20' FROM t ORDER BY id")
    assert rows == [(1, "INSERT", 0), (2, "UPDATE", 1), (5, "UPDATE", 1)]
    assert task.at_destination("SELECT * FROM archive ORDER BY id") == [(1, 0), (2, 1)]


def test_a_result_that_does_not_fit_stops_the_task_until_the_script_provides_for_it(task):
    task.at_source("CREATE TABLE t (id INT PRIMARY KEY, v TINYINT)", "INSERT INTO t VALUES (1, 1)")
    task.start(etl="e_set(`v`, `v` * 2)").await_caught_up()
    task.at_source("INSERT INTO t VALUES (2, 2), (3, 100)")
    task.await_failure("value-does-not-fit")
    assert "cannot set v in line 1: the result does not fit tinyint" in task.log
    assert task.at_destination("SELECT * FROM t") == [(1, 2)]

    task.start(etl="e_set(`v`, `v` < 64 ? `v` * 2 : 127)").await_caught_up()
    assert task.at_destination("SELECT * FROM t ORDER BY id") == [(1, 2), (2, 4), (3, 127)]


def test_precheck_shows_what_a_script_does_and_where_it_is_wrong(task):
    task.at_source("CREATE TABLE t (id INT PRIMARY KEY, phone TEXT, made DATE)")
    assert "etl-script" not in task.precheck()

    def finding(script):
        found = task.precheck(etl=script)["etl-script"]
        return found["outcome"], " ".join([found["found"], *found["details"]])

    outcome, text = finding("e_set(`phone`, str_mask(`phone`, 0, 3), `due`, dt_add(`made`, days=1))")
    assert outcome == "passed"
    assert f"{task.database}.t: sets phone; adds due (datetime)" in text

    outcome, text = finding("e_set(`phone`, str_mask(`fone`, 0, 3))")
    assert outcome == "alert"
    assert "has the column fone" in text

    assert finding("e_if(__TB__ == 'T', DROP)") == ("alert", "The script changes none of the selected tables.")

    outcome, text = finding("e_set(`id`,\n  `made` * 2)")
    assert outcome == "failed"
    assert f"{task.database}.t, line 2, column 3: This is a date." in text
