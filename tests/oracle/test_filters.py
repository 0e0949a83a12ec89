"""Filters and ETL scripts on Oracle's tables, by Oracle's rules."""

COLUMNS = {
    "word": ("VARCHAR2(9 CHAR)", "'a'", "'a '", "'A'", "''", "'it''s é'"),
    "fixed": ("CHAR(3)", "'a'", "' '", "'é'"),
    "wide": ("NVARCHAR2(5)", "UNISTR('\\4E2D')", "'a'"),
    "amount": ("NUMBER(30,2)", "0.1", "-1", "12345678901234567890.01", "12345678901234567890.02"),
    "ratio": ("BINARY_DOUBLE", "0.1", "1.5"),
    "bytes": ("RAW(2)", "HEXTORAW('00FF')", "HEXTORAW('01')"),
    "made": ("DATE", "DATE '2024-02-29'", "DATE '2024-02-29' + 0.5", "DATE '1999-01-01'"),
    "seen": (
        "TIMESTAMP(6) WITH TIME ZONE",
        "TIMESTAMP '2024-03-01 07:00:00 +08:00'",
        "TIMESTAMP '2024-02-29 20:00:00.000001 -04:00'",
    ),
    "here": ("TIMESTAMP WITH LOCAL TIME ZONE", "TIMESTAMP '2024-03-01 07:00:00 +08:00'"),
    "lasts": ("INTERVAL DAY TO SECOND", "NUMTODSINTERVAL(36, 'HOUR')", "NUMTODSINTERVAL(-1, 'SECOND')"),
}
FILTERS = [
    "word = 'a' OR word = 'it''s é'",
    "word <> 'a' AND NVL(fixed, 'x') <> 'x'",
    "word IS NULL OR word = ''",
    "fixed = 'a' OR fixed = 'é'",
    "fixed = word OR LENGTH(fixed) = 2 OR \"WIDE\" = UNISTR('\\4E2D')",
    "amount = 12345678901234567890.01 OR amount NOT IN (0.1, NULL) OR ratio > 1",
    "bytes = HEXTORAW('00FF') AND made > DATE '2024-02-29'",
    "seen > TIMESTAMP '2024-03-01 00:00:00 +00:00'",
    "here < TIMESTAMP '2024-03-01 00:00:00' AND lasts > NUMTODSINTERVAL(1, 'DAY')",
]
SAMPLES = 24


def sample(number):
    choices = [("NULL", *values) for _, *values in COLUMNS.values()]
    return [it[(number + number // len(it) * shift) % len(it)] for shift, it in enumerate(choices)]


def log_all_columns(task, tables):
    """As the precheck asks, and for no other table."""
    finding = task.precheck()["supplemental-logging"]
    assert finding["outcome"] == "failed"
    assert finding["details"] == [f"{task.database}.{table}: no ALL logging" for table in tables]
    task.source.administer(*(line.removesuffix(";") for line in finding["sql"].splitlines()))
    assert task.precheck()["supplemental-logging"]["outcome"] == "passed"


def test_copy_and_stream_agree_with_oracles_where(task):
    filters = {f"T{number}": where for number, where in enumerate(FILTERS)}
    definitions = ", ".join(f"{name} {it[0]}" for name, it in COLUMNS.items())

    def insert(first):
        rows = [", ".join([str(first + number), *sample(number)]) for number in range(SAMPLES)]
        task.at_source(*(f"INSERT INTO {table} VALUES ({row})" for table in filters for row in rows))

    def assert_filtered():
        task.await_caught_up()
        for table, where in filters.items():
            wanted = task.at_source(f"SELECT id, word, amount FROM {table} WHERE {where} ORDER BY id")
            assert 0 < len(wanted) < task.at_source(f"SELECT COUNT(*) FROM {table}")[0][0], f"{where} tells nothing"
            assert task.at_destination(f"SELECT id, word, amount FROM {table} ORDER BY id") == wanted, where
        assert [name for name, counters in task.checkpoint("counters") if counters["conflicts"]] == [], task.log

    task.at_source(*(f"CREATE TABLE {table} (id NUMBER(9) PRIMARY KEY, {definitions})" for table in filters))
    insert(0)
    task.select(*({"name": name, "where": where} for name, where in filters.items()))
    log_all_columns(task, filters)
    task.start()
    assert_filtered()

    insert(100)
    # Each update names one column, so the others come from supplemental logging.
    updates = [
        f"{name} = {values[-1]} WHERE MOD(id, 10) = {place}" for place, (name, values) in enumerate(COLUMNS.items())
    ]
    task.at_source(*(f"UPDATE {table} SET {update}" for table in filters for update in updates))
    task.at_source(*(f"DELETE FROM {table} WHERE id < 5" for table in filters))
    assert_filtered()


def test_a_filter_and_a_script_use_oracles_names_and_keep_large_columns(task):
    task.at_source(
        "CREATE TABLE memos (id NUMBER(9) PRIMARY KEY, state VARCHAR2(9), body CLOB)",
        "INSERT INTO memos VALUES (1, 'open', 'first')",
        "INSERT INTO memos VALUES (2, 'draft', 'second')",
        "CREATE TABLE people (id NUMBER(9) PRIMARY KEY, given VARCHAR2(9), family VARCHAR2(9))",
        "INSERT INTO people VALUES (1, 'Ada', 'Byron')",
    )

    refused = task.select({"name": "MEMOS", "where": "body LIKE 'f%'"}).precheck()["row-filters"]
    assert "supplemental logging leaves out large columns" in refused["details"][0]
    task.select({"name": "MEMOS", "where": "state = 'open'"})
    task.settings |= {
        "etl": "e_if(__TB__ == 'PEOPLE', e_set(`whole`, `GIVEN` + ' ' + `FAMILY`, `scn`, __SCN__, `at`, __ROW_ID__))",
        "oracle": {"name_case": "lower"},
    }
    log_all_columns(task, ["MEMOS", "PEOPLE"])
    task.start().await_caught_up()
    assert task.at_destination("SELECT * FROM memos") == [(1, "open", "first")]
    assert task.at_destination("SELECT whole FROM people") == [("Ada Byron",)]

    task.at_source(
        "UPDATE memos SET state = CASE state WHEN 'open' THEN 'draft' ELSE 'open' END",
        "UPDATE people SET family = 'King'",
    )
    task.await_caught_up()
    assert task.at_destination("SELECT * FROM memos") == [(2, "open", "second")]
    ((address,),) = task.at_source("SELECT ROWIDTOCHAR(ROWID) FROM people")
    assert task.at_destination("SELECT whole, scn > 0, at FROM people") == [("Ada King", 1, address)]
