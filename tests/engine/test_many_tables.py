"""The shortcuts for many small tables leave nothing out."""

TABLES = 30


def create_tables(task):
    table = "CREATE TABLE t{0} (id INT AUTO_INCREMENT PRIMARY KEY, code INT{1}, v INT, KEY (v))"
    task.at_source(*(table.format(number, " UNIQUE" * (number % 2)) for number in range(TABLES)))
    task.at_source(*(f"INSERT INTO t{number} (code, v) VALUES (1, 1), (2, 1)" for number in range(TABLES)))


def test_small_tables_arrive_with_every_index_and_counter(task, to_destination):
    create_tables(task)
    task.start().assert_exact()
    assert to_destination.sent.count(b"ALTER TABLE") == TABLES // 2
    task.stop()
    task.at_source("BEGIN", "INSERT INTO t7 (id) VALUES (90)", "ROLLBACK")
    result = task.call("cutover", "--data-dir", task.data_dir, "--writes-stopped")
    assert result.returncode == 0, result.stdout + result.stderr
    assert "AUTO_INCREMENT=91" in task.at_destination("SHOW CREATE TABLE t7")[0][1]


def test_a_trigger_on_one_of_many_tables_is_refused(task):
    create_tables(task)
    assert task.start(phases=["schema"]).await_exit() == 0, task.log
    task.start(name=f"{task.database} rows", phases=["full", "incremental"]).await_caught_up()
    task.at_destination(f"CREATE TRIGGER late BEFORE INSERT ON t{TABLES - 1} FOR EACH ROW SET NEW.v = 0")
    task.at_source("BEGIN", *(f"INSERT INTO t{number} (v) VALUES (5)" for number in range(TABLES)), "COMMIT")
    task.await_log("its trigger late would fire")
