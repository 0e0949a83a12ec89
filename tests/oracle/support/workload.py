"""Seeded writes in plain Oracle SQL, from several interleaved sessions."""

import random
from collections import Counter

import oracledb

from tests.support.background import InThread
from tests.support.waiting import wait_for

# Each session keeps to its own band of keys, because one thread drives them all and could never leave a lock wait.
BAND = 100_000
# name: (statements, a select list over `id`)
TABLES = {
    "accounts": (
        ["CREATE TABLE accounts (id NUMBER(9) PRIMARY KEY, balance NUMBER(14, 2), note VARCHAR2(20), seen DATE)"],
        "id, 0, 'new', DATE '2031-05-09'",
    ),
    "people": (
        [
            "CREATE TABLE people (id NUMBER(9) PRIMARY KEY, login VARCHAR2(20), score NUMBER(9))",
            "CREATE UNIQUE INDEX people_by_login ON people (login)",
        ],
        "id, 'user' || id, MOD(id, 50)",
    ),
    "codes": (
        ["CREATE TABLE codes (area NUMBER(9), code VARCHAR2(10), label NVARCHAR2(20), PRIMARY KEY (area, code))"],
        "id, 'a', 'first'",
    ),
    "visits": (["CREATE TABLE visits (person NUMBER(9), page VARCHAR2(10))"], "id - MOD(id, 3), 'home'"),
    "memos": (
        ["CREATE TABLE memos (id NUMBER(9) PRIMARY KEY, title VARCHAR2(20), body CLOB, scan BLOB)"],
        "id, 'memo', 'text ' || id, NULL",
    ),
    "events": (
        [
            """CREATE TABLE events (id NUMBER(9) PRIMARY KEY, phase NUMBER(4), detail VARCHAR2(20))
            PARTITION BY RANGE (phase) (
                PARTITION early VALUES LESS THAN (10), PARTITION middle VALUES LESS THAN (20),
                PARTITION late VALUES LESS THAN (MAXVALUE)
            ) ENABLE ROW MOVEMENT"""
        ],
        "id, MOD(id, 30), 'begun'",
    ),
    "ranks": (["CREATE TABLE ranks (id NUMBER(9) PRIMARY KEY, points NUMBER(9)) ORGANIZATION INDEX"], "id, 0"),
    "orders": (
        [
            "CREATE TABLE orders (id NUMBER(9) PRIMARY KEY, total NUMBER(9))",
            """CREATE TABLE items (
                id NUMBER(9) PRIMARY KEY, order_id NUMBER(9) NOT NULL REFERENCES orders ON DELETE CASCADE,
                gift_of NUMBER(9) REFERENCES orders ON DELETE SET NULL
            )""",
            # Without them Oracle locks the whole child table.
            "CREATE INDEX items_by_order ON items (order_id)",
            "CREATE INDEX items_by_gift ON items (gift_of)",
        ],
        "id, id",
    ),
}
# Duplicate keys, and parents that are missing or still needed.
EXPECTED_ERRORS = {"ORA-00001", "ORA-02291", "ORA-02292"}
APPEND = """DECLARE memo CLOB; BEGIN
    SELECT body INTO memo FROM memos WHERE id = {} AND body IS NOT NULL FOR UPDATE;
    DBMS_LOB.WRITEAPPEND(memo, 5, ' p.s.');
EXCEPTION WHEN OTHERS THEN IF SQLCODE <> 100 THEN RAISE; END IF; END;"""


def fill(oracle, table, values, rows):
    """`values` is a select list over `n`, which counts from 1."""
    oracle.execute(f"INSERT INTO {table} SELECT {values} FROM (SELECT LEVEL n FROM dual CONNECT BY LEVEL <= {rows})")


class Workload(InThread):
    """Creates and fills its tables. Writes for as long as a `with` block lasts, or by `step` until `finish`.

    `rows` is for each table. The first of several sessions keeps its transactions open for long.
    """

    def __init__(self, oracle, seed, rows=600, sessions=3, tables=tuple(TABLES), pause=0.005, log_switches=0.01):
        self.oracle, self.random, self.tables = oracle, random.Random(seed), list(tables)
        self.span, self.pause, self.log_switches = rows // sessions, pause, log_switches
        self.connections, self.has_savepoint = [None] * sessions, [False] * sessions
        self.counts = Counter()
        key = f"MOD(LEVEL - 1, {sessions}) * {BAND} + CEIL(LEVEL / {sessions})"
        ids = f"SELECT {key} id FROM dual CONNECT BY LEVEL <= {rows}"
        for name in self.tables:
            statements, values = TABLES[name]
            oracle.execute(*statements, f"INSERT INTO {name} SELECT {values} FROM ({ids})")
        if "orders" in self.tables:
            oracle.execute(f"INSERT INTO items SELECT id, id - 1 + MOD(id, 2), id FROM ({ids})")

    def __exit__(self, *_):
        super().__exit__()
        self.finish()

    def run(self):
        try:
            while not self.stopping.wait(self.pause):
                self.step()
        except Exception as error:
            self.failure = error

    def await_more(self, transactions=50):
        goal = self.counts["commits"] + transactions
        wait_for(lambda: self.counts["commits"] >= goal or self.failure, "the workload")
        assert not self.failure, self.failure

    def finish(self):
        for number, connection in enumerate(self.connections):
            if connection:
                self.attempt(number, lambda it: (it.commit(), it.close()))
            self.connections[number] = None

    def step(self, times=1):
        for _ in range(times):
            if self.random.random() < self.log_switches:
                self.oracle.switch_log()
                self.counts["log switches"] += 1
            number = self.random.randrange(len(self.connections))
            self.attempt(number, lambda connection, number=number: self.act(number, connection))

    def attempt(self, number, action):
        """A test may cut the connections or stop the server, which rolls back and is no failure."""
        try:
            if not self.connections[number]:
                self.connections[number], self.has_savepoint[number] = self.oracle.connect(), False
            action(self.connections[number])
        except oracledb.Error:
            if self.connections[number] and self.connections[number].is_healthy():
                raise
            self.connections[number] = None
            self.counts["lost connections"] += 1

    def act(self, number, connection):
        luck, cursor = self.random.random(), connection.cursor()
        if luck < 0.1:
            cursor.execute("SAVEPOINT here")
            self.has_savepoint[number] = True
        for statement in self.statements(number):
            sql, binds = (statement, ()) if isinstance(statement, str) else statement
            cursor = connection.cursor()
            if binds:
                cursor.setinputsizes(oracledb.DB_TYPE_CLOB, oracledb.DB_TYPE_BLOB)
            try:
                cursor.execute(sql, binds)
            except oracledb.DatabaseError as error:
                if error.args[0].full_code not in EXPECTED_ERRORS:
                    raise
                self.counts["failed statements"] += 1
        if self.has_savepoint[number] and self.random.random() < 0.4:
            cursor.execute("ROLLBACK TO here")
            self.counts["savepoint rollbacks"] += 1
        if self.random.random() < (0.02 if number == 0 and len(self.connections) > 1 else 0.4):
            kept = self.random.random() < 0.85
            connection.commit() if kept else connection.rollback()
            self.counts["commits" if kept else "rollbacks"] += 1
            self.has_savepoint[number] = False

    def statements(self, number):
        a, b = (number * BAND + self.random.randint(3, self.span + 10) for _ in range(2))
        return self.random.choice(getattr(self, self.random.choice(self.tables))(a, b))

    def moves(self, table, a, b):
        """Keys that collide in passing, or for good."""
        shift = f"UPDATE {table} SET id = id + 1 WHERE id BETWEEN {a} AND {a + 4}"
        return [
            [f"DELETE FROM {table} WHERE id = {a + 5}", shift],
            [shift],
            [f"UPDATE {table} SET id = {a + b} - id WHERE id IN ({a}, {b})"],
            [f"DELETE FROM {table} WHERE id = {a}", f"UPDATE {table} SET id = {a} WHERE id = {b}"],
        ]

    def accounts(self, a, b):
        return [
            *self.moves("accounts", a, b),
            [f"UPDATE accounts SET balance = balance + {sign}.25 WHERE id = {it}" for sign, it in (("-", a), ("", b))],
            [f"UPDATE accounts SET note = DECODE(note, NULL, 'it''s {a}') WHERE id BETWEEN {a} AND {a + 8}"],
            [f"UPDATE accounts SET seen = seen + 1 / 24 WHERE id = {a}"],
            [f"DELETE FROM accounts WHERE id = {a}", f"INSERT INTO accounts (id, balance) VALUES ({a}, {b})"],
            [f"INSERT INTO accounts (id, balance) SELECT {a} + LEVEL, 1 FROM dual CONNECT BY LEVEL <= 2"],
            [f"INSERT INTO accounts VALUES ({a}, 5, NULL, DATE '1999-12-31')"],
        ]

    def people(self, a, b):
        x, y = f"'user{a}'", f"'user{b}'"
        return [
            *self.moves("people", a, b),
            [f"UPDATE people SET login = DECODE(login, {x}, {y}, {x}) WHERE login IN ({x}, {y})"],
            [f"UPDATE people SET login = NULL WHERE login = {x}", f"UPDATE people SET login = {x} WHERE id = {b}"],
            [f"UPDATE people SET login = 'USER{a}' WHERE id = {b}"],
            [f"UPDATE people SET score = score + 1 WHERE id BETWEEN {a} AND {a + 10}"],
            [f"INSERT INTO people VALUES ({a}, {y}, 0)"],
            [f"INSERT INTO people (id) VALUES ({a})"],
        ]

    def codes(self, a, b):
        code = self.random.choice(["a", "A", "a ", "é", "o''k"])
        return [
            [f"INSERT INTO codes VALUES ({a}, '{code}', UNISTR('\\00F8\\D83D\\DCE6 {b}'))"],
            [f"INSERT INTO codes (area, code) VALUES ({a}, '{it}')" for it in ("A", "a ")],
            [f"UPDATE codes SET code = DECODE(code, 'a', 'A', 'a') WHERE area = {a} AND code IN ('a', 'A')"],
            [f"UPDATE codes SET area = {b} WHERE area = {a} AND code = '{code}'"],
            [f"UPDATE codes SET label = 'seen {b}' WHERE area = {a} AND code = '{code}'"],
            [f"DELETE FROM codes WHERE area = {a} AND code = '{code}'"],
        ]

    def visits(self, a, b):
        person = a - a % BAND % 3
        return [
            [f"INSERT INTO visits VALUES ({person}, 'home')"] * 2,
            [f"INSERT INTO visits VALUES ({person}, NULL)"],
            [f"UPDATE visits SET page = 'cart' WHERE person = {person} AND ROWNUM <= 2"],
            [f"UPDATE visits SET person = {b} WHERE person = {person} AND ROWNUM = 1"],
            [f"DELETE FROM visits WHERE person = {person} AND ROWNUM = 1"],
            [f"DELETE FROM visits WHERE person = {person}", f"INSERT INTO visits VALUES ({b}, 'back')"],
        ]

    def memos(self, a, b):
        text = self.random.choice([None, f"it's {b}", f"📦 {b} " * 700])
        data = self.random.choice([None, self.random.randbytes(9), self.random.randbytes(5000)])
        return [
            *self.moves("memos", a, b),
            [f"DELETE FROM memos WHERE id = {a}", (f"INSERT INTO memos VALUES ({a}, 'new', :1, :2)", [text, data])],
            [(f"INSERT INTO memos VALUES ({a}, NULL, :1, :2)", [text, data])],
            [f"INSERT INTO memos VALUES ({a}, 'blank', EMPTY_CLOB(), EMPTY_BLOB())"],
            [(f"UPDATE memos SET body = :1, scan = :2 WHERE id = {a}", [text, data])],
            [(f"UPDATE memos SET title = 'to {b}', body = :1, scan = :2 WHERE id = {a}", [text, data])],
            [f"UPDATE memos SET title = 'only {b}' WHERE id = {a}"],
            [APPEND.format(a)],
        ]

    def events(self, a, b):
        return [
            *self.moves("events", a, b),
            [f"UPDATE events SET phase = MOD(phase + 7, 30) WHERE id BETWEEN {a} AND {a + 3}"],
            [f"UPDATE events SET detail = 'step {b}' WHERE id = {a}"],
            *[[f"INSERT INTO events VALUES ({a}, {b % 30}, NULL)"]] * 2,
        ]

    def ranks(self, a, b):
        return [
            *self.moves("ranks", a, b),
            [f"UPDATE ranks SET points = points + 1 WHERE id BETWEEN {a} AND {a + 3}"],
            *[[f"INSERT INTO ranks VALUES ({a}, {b})"]] * 2,
        ]

    def orders(self, a, b):
        return [
            [f"DELETE FROM orders WHERE id = {a}"],
            [f"DELETE FROM orders WHERE id = {a}", f"INSERT INTO orders VALUES ({a}, {b})"],
            [f"INSERT INTO orders VALUES ({a}, 0)", *(f"INSERT INTO items VALUES ({it}, {a}, NULL)" for it in (a, b))],
            [f"UPDATE items SET order_id = {a}, gift_of = {b} WHERE id = {b}"],
            [f"UPDATE orders SET id = {a + b} - id WHERE id IN ({a}, {b})"],
            [f"UPDATE orders SET total = total + 1 WHERE id = {a}"],
        ]
