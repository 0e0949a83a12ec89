"""The second workload: wide rows, text and blobs, string keys, unique indexes, foreign keys and a cascade."""

from __future__ import annotations

import random
import uuid
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from devtools.bench.lab import DATABASE
from devtools.servers import Server

CUSTOMERS = 50_000
DOCUMENTS = 50_000
NOTES_PER_DOCUMENT = 3
TRANSACTIONS = 12_000
CLIENTS = 4
TABLES = (
    """CREATE TABLE customers (
        id CHAR(36) PRIMARY KEY, email VARCHAR(120) NOT NULL UNIQUE, name VARCHAR(80), company VARCHAR(80),
        street VARCHAR(120), city VARCHAR(60), region VARCHAR(60), country CHAR(2), phone VARCHAR(30),
        tier ENUM('free', 'team', 'business'), balance DECIMAL(14, 2), score DOUBLE, visits INT, born DATE,
        seen DATETIME(6), remarks TEXT, KEY (country, city))""",
    """CREATE TABLE documents (
        id CHAR(36) PRIMARY KEY, customer CHAR(36) NOT NULL, number BIGINT NOT NULL UNIQUE, title VARCHAR(200),
        body TEXT, scan BLOB, total DECIMAL(14, 2), edited DATETIME(6),
        FOREIGN KEY (customer) REFERENCES customers (id))""",
    """CREATE TABLE notes (
        id BIGINT AUTO_INCREMENT PRIMARY KEY, document CHAR(36) NOT NULL, written DATETIME(6), note TEXT,
        FOREIGN KEY (document) REFERENCES documents (id) ON DELETE CASCADE)""",
)
WORDS = ["invoice", "order", "delivery", "Zürich", "O'Brien", "订单", "total", "warehouse,", "résumé", "line\n"]
ADD_CUSTOMER = f"INSERT INTO customers VALUES ({', '.join(['%s'] * 16)})"
ADD_DOCUMENT = "INSERT INTO documents VALUES (%s, %s, %s, %s, %s, _binary %s, %s, %s)"
ADD_NOTE = "INSERT INTO notes (document, written, note) VALUES (%s, %s, %s)"


def key(kind: str, number: int) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_OID, f"{kind} {number}"))


class Maker(random.Random):
    def text(self, words: int) -> str:
        return " ".join(self.choices(WORDS, k=words))

    def moment(self) -> str:
        return f"2024-{self.randint(1, 12)}-{self.randint(1, 28)} 12:{self.randrange(60)}:07.{self.randrange(10**6)}"

    def money(self) -> str:
        return f"{self.randrange(10**6)}.{self.randrange(100):02}"

    def customer(self, number: int) -> tuple[Any, ...]:
        address = [self.text(words) for words in (3, 4, 6, 1, 2)]
        account = self.randint(1, 3), self.money(), self.random(), self.randrange(1000), "1980-05-17", self.moment()
        contact = self.choice(["CN", "DE", "US"]), str(self.randrange(10**12))
        return key("customer", number), f"user{number}@example.com", *address, *contact, *account, self.text(40)

    def document(self, number: int) -> tuple[Any, ...]:
        owner, content = key("customer", self.randrange(CUSTOMERS)), (self.text(200), self.randbytes(1500))
        return key("document", number), owner, number, self.text(8), *content, self.money(), self.moment()

    def note(self, document: int) -> tuple[Any, ...]:
        return key("document", document), self.moment(), self.text(25)


class Archive:
    def fill(self, server: Server) -> int:
        maker, notes = Maker(0), DOCUMENTS * NOTES_PER_DOCUMENT
        server.execute(*TABLES, database=DATABASE)
        with server.connect(DATABASE) as connection, connection.cursor() as cursor:
            connection.begin()
            cursor.executemany(ADD_CUSTOMER, [maker.customer(number) for number in range(CUSTOMERS)])
            cursor.executemany(ADD_DOCUMENT, [maker.document(number) for number in range(DOCUMENTS)])
            cursor.executemany(ADD_NOTE, [maker.note(number % DOCUMENTS) for number in range(notes)])
            connection.commit()
        return CUSTOMERS + DOCUMENTS + notes

    def change(self, server: Server) -> int:
        with ThreadPoolExecutor(CLIENTS) as pool:
            return sum(pool.map(lambda client: self.serve(server, client), range(CLIENTS)))

    @staticmethod
    def serve(server: Server, client: int) -> int:
        """Each client has rows of its own to change, so none deadlocks. Cascaded deletes are not counted."""
        maker, changes = Maker(1 + client), 0
        documents = list(range(client, DOCUMENTS, CLIENTS))
        maker.shuffle(documents)
        with server.connect(DATABASE) as connection, connection.cursor() as cursor:
            cursor.execute("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED")
            for turn, number in enumerate(range(DOCUMENTS + client, DOCUMENTS + TRANSACTIONS, CLIENTS)):
                customer = key("customer", maker.randrange(client, CUSTOMERS, CLIENTS))
                edit = maker.text(200), maker.moment(), key("document", maker.choice(documents))
                steps: list[tuple[str, tuple[Any, ...]]] = [
                    ("UPDATE customers SET visits = visits + 1, seen = %s WHERE id = %s", (maker.moment(), customer)),
                    ("UPDATE documents SET body = %s, edited = %s WHERE id = %s", edit),
                    (ADD_DOCUMENT, (key("document", number), customer, *maker.document(number)[2:])),
                    (ADD_NOTE, maker.note(number)),
                ]
                if turn % 10 == 0:
                    steps.append(("UPDATE customers SET email = %s WHERE id = %s", (f"{number}@example.org", customer)))
                if turn % 20 == 0:
                    steps.append(("DELETE FROM documents WHERE id = %s", (key("document", documents.pop()),)))
                connection.begin()
                changes += sum(cursor.execute(*step) for step in steps)
                connection.commit()
        return changes
