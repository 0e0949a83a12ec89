import random

import pymysql

from tests.support.background import InThread

SCHEMA = [
    "CREATE TABLE accounts (id INT PRIMARY KEY, balance BIGINT NOT NULL)",
    """CREATE TABLE people (id INT PRIMARY KEY, login VARCHAR(20) COLLATE utf8mb4_general_ci, score INT,
       UNIQUE KEY (login), KEY (score))""",
    "CREATE TABLE visits (person INT, page VARCHAR(10), KEY (person))",
    "CREATE TABLE orders (id INT PRIMARY KEY, total INT)",
    """CREATE TABLE items (id INT PRIMARY KEY, order_id INT, account INT,
       FOREIGN KEY (order_id) REFERENCES orders (id) ON DELETE CASCADE ON UPDATE CASCADE,
       FOREIGN KEY (account) REFERENCES accounts (id))""",
]
ROWS = 3000


def is_outage(error):
    """The server is down, or on its way there."""
    return error.args[0] in (0, 1053, 1180, 1317, 1927) or error.args[0] in range(2000, 2100)


def fill(task, table, values, rows=ROWS):
    """`values` is a select list over `n`, which counts from 1."""
    digits = "(" + " UNION ALL ".join(f"SELECT {digit} d" for digit in range(10)) + ")"
    places = range(len(str(rows)))
    number = " + ".join(f"p{place}.d * {10**place}" for place in places)
    numbers = f"SELECT {number} n FROM " + ", ".join(f"{digits} p{place}" for place in places)
    task.at_source(f"INSERT INTO {table} SELECT {values} FROM ({numbers}) numbers WHERE n BETWEEN 1 AND {rows}")


class Workload(InThread):
    """Seeded writes to keyed, keyless and cascading tables, for as long as the `with` block lasts."""

    def __init__(self, task, seed, pause=0.002):
        self.task, self.random, self.pause = task, random.Random(seed), pause
        self.transactions = 0
        task.at_source(*SCHEMA)
        fill(task, "accounts", "n, 0")
        fill(task, "people", "n, CONCAT('user', n), n % 50")
        fill(task, "visits", "n % 500, 'home'")
        fill(task, "orders", "n, n")
        fill(task, "items", "n, 1 + n DIV 2, n")

    def await_more(self, transactions=50):
        goal = self.transactions + transactions
        self.task.await_running(lambda: self.transactions >= goal or self.failure, "the workload")

    def run(self):
        while not self.stopping.is_set() and not self.failure:
            try:
                with self.task.source.connect(self.task.database) as connection, connection.cursor() as cursor:
                    while not self.stopping.wait(self.pause):
                        self.transact(connection, cursor)
            except pymysql.MySQLError as error:
                if not is_outage(error):
                    self.failure = error
                self.stopping.wait(0.1)

    def transact(self, connection, cursor):
        connection.begin()
        try:
            for _ in range(self.random.randint(1, 4)):
                for statement in self.statements():
                    cursor.execute(statement)
            connection.commit()
            self.transactions += 1
        except pymysql.IntegrityError:
            connection.rollback()
        except pymysql.OperationalError as error:
            if error.args[0] != pymysql.constants.ER.LOCK_DEADLOCK:
                raise

    def statements(self):
        a, b = self.random.randint(1, ROWS), self.random.randint(1, ROWS)
        return self.random.choice(
            [
                [
                    f"UPDATE accounts SET balance = balance - {b} WHERE id = {a}",
                    f"UPDATE accounts SET balance = balance + {b} WHERE id = {b}",
                ],
                [
                    f"UPDATE people SET login = NULL WHERE login = 'user{a}'",
                    f"UPDATE people SET login = 'USER{a} ' WHERE id = {b}",
                ],
                [f"DELETE FROM people WHERE id = {a}", f"UPDATE people SET id = {a} WHERE id = {b}"],
                [f"INSERT IGNORE INTO people (id, score) VALUES ({a}, {b})"],
                [f"UPDATE people SET score = score + 1 WHERE id BETWEEN {a} AND {a + 20}"],
                [f"INSERT INTO visits VALUES ({a % 500}, 'home'), ({a % 500}, 'HOME')"],
                [f"UPDATE visits SET page = 'cart' WHERE person = {a % 500} LIMIT 2"],
                [f"DELETE FROM visits WHERE person = {a % 500} LIMIT 1"],
                [f"DELETE FROM orders WHERE id = {a}", f"UPDATE orders SET id = {a} WHERE id = {b}"],
                [f"INSERT IGNORE INTO orders VALUES ({a}, {b})", f"REPLACE INTO items VALUES ({b}, {a}, {a})"],
            ]
        )
