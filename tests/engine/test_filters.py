"""A filter selects what the source's own WHERE selects, in the copy and in the stream."""

from collections import Counter

import pytest

from tests.support.comparison import exact_value, unequal_parts
from tests.support.workload import Workload

# Each column with its type, and values that lie on either side of the filters below.
COLUMNS = {
    "ci": ("VARCHAR(20) COLLATE utf8mb4_general_ci", "'a'", "'A '", "'á'", "'ß'", "''", r"'it''s \\'", "'😀'", "'12x'"),
    "bin": ("VARCHAR(20) COLLATE utf8mb4_bin", "'A'", "'a'", "'a '", "'s'", "' '"),
    "nopad": ("VARCHAR(5) COLLATE {nopad}", "'a'", "'a '", "'A'", "''"),
    "fixed": ("CHAR(5) COLLATE {nopad}", "'a'", "'a  '", "' a'", "''"),
    "german": ("CHAR(9) COLLATE latin1_german2_ci", "'ä'", "'ae'", "'a'", "'€'", "'Z'"),
    "gbk": ("VARCHAR(9) CHARACTER SET gbk", "'中'", "'誠'", "'啊'", "'a'"),
    "wide": ("TEXT CHARACTER SET utf16", "'a'", "'😀'", "REPEAT('é', 20000)"),
    "raw": ("VARBINARY(5)", "'a'", "'A'", "X'ff00'", "''"),
    "padded": ("BINARY(3)", "'a'", "'abc'", "''"),
    "tiny": ("TINYINT", "0", "1", "-128", "2", "12"),
    "big": ("BIGINT", "9007199254740992", "9007199254740993", "-9223372036854775808", "1"),
    "huge": ("BIGINT UNSIGNED", "18446744073709551615", "18446744073709551614", "0"),
    "money": ("DECIMAL(30,2)", "1.5", "0.1", "-0.01", "12345678901234567890.01", "12345678901234567890.02"),
    "single": ("FLOAT", "1.1", "1.5", "0", "16777217"),
    "twice": ("DOUBLE", "0.1", "0.30000000000000004", "0.3", "-1.2345678901234567e-100", "1e15"),
    "flags": ("BIT(8)", "5", "0", "255", "4"),
    "built": ("YEAR", "1999", "0", "2155"),
    "day": ("DATE", "'2024-02-29'", "'0000-00-00'", "'2024-02-31'", "'2024-03-01'", "'2024-00-00'", "'1000-01-01'"),
    "made": ("DATETIME(3)", "'2024-02-29'", "'2024-02-29 00:00:00.001'", "'0000-00-00'", "'9999-12-31 23:59:59.999'"),
    "seen": ("TIMESTAMP(6) NULL", "'2024-03-01 00:00:00'", "'2024-02-29 23:59:59.999999'", "0"),
    "opens": ("TIME(1)", "'09:30:00'", "'-00:00:00.5'", "'838:59:59'", "'09:29:59.9'"),
    "state": ("ENUM('paid', 'new', '1', 'é') CHARACTER SET latin1", "'new'", "'paid'", "3", "'é'", "'no label'"),
    "tags": ("SET('gift', 'b', 'a')", "'a,gift'", "''", "'b'", "'a,b'"),
}
FILTERS = r"""
    ci = 'a'
    ci <> 'S' AND ci NOT IN ('', 'it''s \\')
    ci = 'a ' COLLATE utf8mb4_bin OR ci = BINARY 'A ' OR ci = 12
    ci = bin
    ci = raw
    ci > german
    ci LIKE '_' AND NOT ci REGEXP '^A'
    COALESCE(ci, 'x') = 'X' OR ci <=> '😁'
    bin = 'a' XOR nopad = 'a'
    fixed = 'a ' OR LENGTH(fixed) = 2
    fixed < 'a' OR fixed = nopad
    german IN ('AE', '€')
    gbk > '啊' AND HEX(gbk) <> 'D6D0'
    wide = 'A' OR CHAR_LENGTH(wide) > 10000
    raw = 'a' OR raw > X'fe' OR padded = 'a' OR padded = 'abc'
    tiny NOT IN (1, 2) OR tiny NOT IN (2, NULL)
    tiny = '1.5' OR tiny / 8 = 1.5 OR tiny IS NULL
    NOT tiny
    big = '9007199254740993' OR big < -9223372036854775807
    big = 9007199254740992e0
    huge > 18446744073709551614 OR huge = -2
    money = 12345678901234567890.01 OR CONCAT(money) = '1.50'
    CONCAT(IFNULL(money, 1)) = '1.00' OR money * 3 = 0.3
    single = 1.1 OR single IN (1.5, 16777216)
    twice = 0.1e0 + 0.2e0 OR twice LIKE '%567e-100' OR CONCAT(twice) = '1e15'
    flags = b'101' OR flags & 128
    built BETWEEN 1990 AND 2000 OR built = 0
    day > '2024-02-29' AND day < 20240301
    day IS NULL OR day = '0000-00-00' OR MONTH(day) = 0
    day = made OR day + INTERVAL 1 DAY = '1000-01-02'
    made > '2024-02-29' AND made LIKE '%.001' OR made = 0
    seen >= '2024-03-01' OR seen = 0
    DATE(seen) = '2024-02-29'
    made >= '2024-02-29 08:00:00+08:00'
    opens < '09:30' AND opens >= '-00:00:00.4' OR HOUR(opens) > 24
    state IN ('NEW ', 'É')
    state = '1' OR state = ''
    tags = 'gift,a' OR tags = 'a,b' OR tags = ''
    FIND_IN_SET('B', tags) AND state <> 'paid'
"""
ONLY = {"mariadb": {"address": ("INET6", "'::1'", "'2001:db8::1'", "'::ffff:1.2.3.4'")}, "mysql": {}}
ONLY_FILTERS = {"mariadb": ["address > '::1' AND address NOT LIKE '%1.2.3.4'"], "mysql": []}
NOPAD = {"mariadb": "utf8mb4_general_nopad_ci", "mysql": "utf8mb4_0900_ai_ci"}
SAMPLES = 40
LENIENT = "SET NAMES utf8mb4, sql_mode = 'ALLOW_INVALID_DATES', time_zone = '+00:00'"


def samples(flavor):
    """The statements that make a table with NULL and every value in each column, in many combinations."""
    columns = COLUMNS | ONLY[flavor]
    definitions = ", ".join(f"{name} {it[0].format(nopad=NOPAD[flavor])}" for name, it in columns.items())
    choices = [("NULL", *values) for _, *values in columns.values()]
    rows = (
        [str(number), *(it[(number + number // len(it) * shift) % len(it)] for shift, it in enumerate(choices))]
        for number in range(SAMPLES)
    )
    values = ", ".join(f"({', '.join(row)})" for row in rows)
    return [f"CREATE TABLE samples (id INT PRIMARY KEY, {definitions})", f"INSERT INTO samples VALUES {values}"]


def filtered(task, filters):
    return task.select(*({"name": name, "where": where} for name, where in filters.items()))


def assert_filtered(task, filters):
    task.await_caught_up()
    listing = """SELECT column_name, data_type FROM information_schema.columns
        WHERE table_schema = DATABASE() AND table_name = '{}' ORDER BY ordinal_position"""
    wrong = []
    with task.source.connect(task.database) as source, task.destination.connect(task.database) as destination:
        source.query(LENIENT)
        destination.query(LENIENT)

        def rows(connection, query):
            with connection.cursor() as cursor:
                cursor.execute(query)
                return cursor.fetchall()

        for table, where in filters.items():
            values = ", ".join(exact_value(*it) for it in rows(source, listing.format(table)))
            wanted = rows(source, f"SELECT {values} FROM {table} WHERE {where}")
            found = rows(destination, f"SELECT {values} FROM {table}")
            assert 0 < len(wanted) < rows(source, f"SELECT COUNT(*) FROM {table}")[0][0], f"{where} tells nothing"
            wrong += unequal_parts({where: Counter(wanted)}, {where: Counter(found)})
    assert wrong == [], task.log
    assert [name for name, counters in task.checkpoint("counters") if counters["conflicts"]] == [], task.log


@pytest.mark.parametrize("flavor", ["mariadb", "mysql"])
def test_copy_and_stream_agree_with_the_sources_where(task, flavor):
    conditions = [*map(str.strip, FILTERS.strip().splitlines()), *ONLY_FILTERS[flavor]]
    filters = {f"t{number}": where for number, where in enumerate(conditions)}
    names = list(COLUMNS | ONLY[flavor])

    def for_each_table(*statements):
        task.at_source(LENIENT, *(statement.format(table) for table in filters for statement in statements))

    task.at_source(LENIENT, *samples(flavor))
    for_each_table("CREATE TABLE {} LIKE samples", "INSERT INTO {} SELECT * FROM samples")
    filtered(task, filters).start()
    assert_filtered(task, filters)

    for_each_table(
        f"INSERT INTO {{}} SELECT id + 100, {', '.join(names)} FROM samples",
        # Each copied row takes its neighbour's values, which moves many into or out of the filter.
        f"UPDATE {{}} t JOIN samples s ON s.id = t.id + 1 SET {', '.join(f't.{it} = s.{it}' for it in names)}",
        "DELETE FROM {} WHERE id < 5",
    )
    assert_filtered(task, filters)


def test_rows_move_in_and_out_through_keys_ddl_and_a_crash(task):
    filters = {"orders": "state = 'open' -- the rest is archived", "keyless": "id % 2 = 0 AND state = 'open'"}
    task.at_source(
        "CREATE TABLE orders (id INT PRIMARY KEY, state VARCHAR(9), code INT UNIQUE, note TEXT)",
        "CREATE TABLE keyless (id INT, state VARCHAR(9))",
        "INSERT INTO orders SELECT seq, IF(seq % 3, 'open', 'done'), seq, 'kept' FROM seq_1_to_3000",
        "INSERT INTO keyless SELECT seq % 4, 'open' FROM seq_1_to_12",
    )
    filtered(task, filters).start()
    assert_filtered(task, filters)

    task.at_source(
        "BEGIN",
        "UPDATE orders SET state = 'done', code = NULL WHERE id = 1",
        "UPDATE orders SET state = 'OPEN', id = 9003, code = 1 WHERE id = 3",
        "UPDATE orders SET state = 'open' WHERE id = 6",
        "UPDATE orders SET state = NULL WHERE id = 6",
        "UPDATE orders SET id = 9002 WHERE id = 2",
        "UPDATE orders SET id = 2 WHERE id = 9",
        "COMMIT",
        "UPDATE keyless SET id = id + 1 LIMIT 7",
        "DELETE FROM keyless WHERE id = 2 LIMIT 1",
    )
    assert_filtered(task, filters)

    # The backlog is judged by the collation that each change was made under.
    task.kill()
    task.at_source(
        "UPDATE orders SET state = IF(state = 'open', 'done', 'open'), note = id WHERE id BETWEEN 100 AND 2000",
        "ALTER TABLE orders ADD first INT FIRST",
        "UPDATE orders SET state = 'open' WHERE id < 50",
    )
    task.start()
    assert_filtered(task, filters)


def test_rows_move_while_their_tables_are_copied(task):
    filters = {"accounts": "balance >= 0", "people": "score % 2 = 0 AND login LIKE 'USER%'", "visits": "page = 'home'"}
    with Workload(task, seed=8) as workload:
        filtered(task, filters).start(tuning={"chunk_rows": 100, "copy_workers": 1}).await_caught_up()
        workload.await_more(100)
    assert_filtered(task, filters)


def test_a_change_that_lacks_the_filters_column_stops_the_task(task):
    task.at_source("CREATE TABLE t (id INT PRIMARY KEY, state INT, v INT)", "INSERT INTO t VALUES (1, 1, 0), (2, 0, 0)")
    filtered(task, {"t": "state = 1"}).start().await_caught_up()
    task.at_source("SET binlog_row_image = MINIMAL", "UPDATE t SET state = 1 WHERE id = 2")
    task.await_failure("settings-mismatch")
    assert "binlog_row_image" in task.log
    assert task.at_destination("SELECT * FROM t") == [(1, 1, 0)]


def test_precheck_says_where_and_why_a_filter_is_refused(task):
    refusals = {
        "v > 1 AND\n  made > NOW()": "line 2, column 10: A filter cannot use the clock",
        "v IN (SELECT id FROM marks)": "line 1, column 7: A filter cannot hold a subquery",
        "v = 1) OR (1 = 1": "line 1, column 6: This parenthesis closes nothing",
        "vv = 1": "line 1, column 1: The table has no column vv",
        "doubled = 2": "the binlog may lack a generated column",
        "LEFT(v) = 1": "error 1064",
        "name = 'a' COLLATE no_such": "Unknown collation",
    }
    filters = {f"t{number}": where for number, where in enumerate(refusals)}
    columns = "id INT PRIMARY KEY, v INT, made DATE, name CHAR(1), doubled INT AS (v * 2)"
    task.at_source(*(f"CREATE TABLE {table} ({columns})" for table in filters))
    assert "row-filters" not in task.precheck()
    assert filtered(task, {"t0": "v > 1"}).precheck()["row-filters"]["outcome"] == "passed"

    finding = filtered(task, filters).precheck()["row-filters"]
    assert finding["outcome"] == "failed"
    for detail, table, expected in zip(finding["details"], filters, refusals.values(), strict=True):
        assert detail.startswith(f"{task.database}.{table}")
        assert expected in detail
