"""Seeded values of every type go through the copy, through the stream, and through key bounds and keyless matching."""

import json
import random
import struct

import pytest

ROWS = 250


def finite(rng, layout):
    while True:
        (number,) = struct.unpack(layout, rng.randbytes(struct.calcsize(layout)))
        if number - number == 0:
            return f"{number:.17e}"


def decimal(rng, precision, scale):
    digits = str(rng.randrange(10 ** rng.randint(1, precision))).zfill(precision)
    return f"{rng.choice(['', '-'])}0{digits[: precision - scale]}.{digits[precision - scale :]}"


def clock(rng, hours, precision):
    fraction = f".{rng.randrange(10**precision):0{precision}}" if precision else ""
    return f"{rng.randrange(hours):02}:{rng.randrange(60):02}:{rng.randrange(60):02}{fraction}"


def date(rng, first, last):
    return f"{rng.randint(first, last):04}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}"


def text(rng):
    return "_utf8mb4 X'" + "".join(rng.choices("aAbé \\'\"\0\t%_中", k=rng.randrange(6))).encode().hex() + "'"


def document(rng):
    numbers = [
        float(finite(rng, "d")),
        rng.random(),
        round(rng.random(), 3),
        rng.getrandbits(63),
        10.0 ** rng.randint(-20, 20),
    ]
    tree = json.dumps({"n": numbers, 'k"\n': [None, True, "é\x01"]}).encode().hex()
    return f"JSON_SET(CONVERT(X'{tree}' USING utf8mb4), '$.d', {decimal(rng, 40, 20)}, '$.x', {finite(rng, 'd')})"


KEY_TYPES = {
    "BIGINT UNSIGNED": lambda rng: rng.getrandbits(64),
    "MEDIUMINT": lambda rng: rng.randrange(-(2**23), 2**23),
    "FLOAT": lambda rng: finite(rng, "f"),
    "DOUBLE": lambda rng: finite(rng, "d"),
    "FLOAT(12, 4)": lambda rng: decimal(rng, 11, 4),
    "DOUBLE(25, 9)": lambda rng: decimal(rng, 24, 9),
    "DECIMAL(65, 30)": lambda rng: decimal(rng, 65, 30),
    "DECIMAL(19, 1)": lambda rng: decimal(rng, 19, 1),
    "DECIMAL(7, 3) ZEROFILL": lambda rng: decimal(rng, 7, 3).lstrip("-"),
    "BIT(64)": lambda rng: rng.getrandbits(64),
    "YEAR": lambda rng: rng.choice([0, rng.randint(1901, 2155)]),
    "DATE": lambda rng: f"'{date(rng, 0, 9999)}'",
    **{f"TIME({n})": lambda rng, n=n: f"'{rng.choice(['', '-'])}{clock(rng, 838, n)}'" for n in (0, 1, 4, 5)},
    **{f"DATETIME({n})": lambda rng, n=n: f"'{date(rng, 1, 9999)} {clock(rng, 24, n)}'" for n in (0, 3, 6)},
    "TIMESTAMP(2)": lambda rng: f"'{date(rng, 1971, 2037)} {clock(rng, 24, 2)}'",
    "ENUM('z', '2', 'a', '1')": lambda rng: rng.randint(1, 4),
    "SET(" + ", ".join(f"'m{bit}'" for bit in range(64)) + ")": lambda rng: rng.randrange(-(2**63), 2**63),
    "BINARY(5)": lambda rng: f"X'{rng.randbytes(rng.randrange(6)).hex()}'",
    "VARBINARY(5)": lambda rng: f"X'{rng.randbytes(rng.randrange(6)).hex()}'",
    **{f"VARCHAR(6) CHARSET {name}": text for name in ("utf8mb4", "utf8mb3", "gbk", "utf16", "ucs2")},
    "CHAR(6) CHARSET utf32": text,
}
MARIADB_KEY_TYPES = {
    "UUID": lambda rng: (
        f"'{rng.getrandbits(48):012x}{rng.choice('147')}{rng.getrandbits(12):03x}8{rng.getrandbits(60):015x}'"
    ),
    "INET6": lambda rng: f"X'{rng.randbytes(16).hex()}'",
}


@pytest.mark.parametrize("flavor", ["mariadb", "mysql"])
def test_every_type_as_a_key_and_as_a_keyless_value(task, flavor):
    rng = random.Random(1)
    keys = KEY_TYPES | (MARIADB_KEY_TYPES if flavor == "mariadb" else {})
    everything = keys | {"JSON": document}

    def insert(first):
        numbers = range(first, first + ROWS)
        for index, value in enumerate(keys.values()):
            task.at_source(f"INSERT INTO k{index} VALUES " + ", ".join(f"({value(rng)}, {n}, 0)" for n in numbers))
        rows = (", ".join(str(value(rng)) for value in everything.values()) + f", {n}" for n in numbers)
        task.at_source("INSERT INTO keyless VALUES " + ", ".join(f"({row})" for row in rows))

    for index, kind in enumerate(keys):
        task.at_source(f"CREATE TABLE k{index} (k {kind} NOT NULL, n INT, v INT, PRIMARY KEY (k, n))")
    columns = ", ".join(f"c{index} {kind} NULL" for index, kind in enumerate(everything))
    task.at_source(f"CREATE TABLE keyless ({columns}, n INT)")
    insert(0)
    task.start(tuning={"chunk_rows": 100}).assert_exact()
    insert(ROWS)
    task.assert_exact()
    # These find each row by the values that the stream decoded, whichever way the row had come.
    for table in [f"k{index}" for index in range(len(keys))] + ["keyless"]:
        task.at_source(f"DELETE FROM {table} WHERE n % 2", f"UPDATE {table} SET n = -n - 1 WHERE n % 4 = 0")
    task.assert_exact()


def test_old_temporal_formats_without_fractions(task):
    task.source.execute("SET GLOBAL mysql56_temporal_format = OFF")
    try:
        task.at_source("CREATE TABLE t (a TIME, b DATETIME, c TIMESTAMP NULL)")
    finally:
        task.source.execute("SET GLOBAL mysql56_temporal_format = ON")
    task.start().await_caught_up()
    task.at_source("INSERT INTO t VALUES ('-838:59:58', '9999-12-31 23:59:58', '2038-01-01 01:02:03'), (0, 0, 0)")
    task.assert_equal(schema=False)


@pytest.mark.parametrize("flavor", ["mariadb", "mysql"])
def test_emoji_labels_raise_an_alert_whose_remedy_is_exact(task):
    table = "CREATE TABLE t (id INT PRIMARY KEY, e ENUM('😀', 'b'), s SET('x', '😎'), plain INT COMMENT 'why?')"
    task.at_source(table, "INSERT INTO t (id, e, s) VALUES (1, '😀', 'x,😎')")
    finding = task.precheck()["column-types"]
    assert (finding["outcome"], len(finding["details"])) == ("alert", 2)
    task.at_destination(table)
    task.start(existing_tables="proceed").await_caught_up()
    task.at_source("INSERT INTO t (id, e, s) VALUES (2, '😀', '😎')")
    task.assert_exact()
