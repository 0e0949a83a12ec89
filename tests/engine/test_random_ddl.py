"""Seeded DDL with writes in between, during the copy and the stream, with kills."""

import pytest

from tests.support.random_ddl import TABLES, Author


@pytest.mark.parametrize("flavor", ["mariadb", "mysql"])
@pytest.mark.parametrize("seed", range(3))
def test_both_ends_stay_equal(task, seed):
    with task.source.connect(task.database) as connection, connection.cursor() as cursor:
        author = Author(cursor, seed)
        for table in TABLES:
            author.run(author.create(table))
            author.write()
        task.start().await_log("Tables selected")
        for step in range(1, 181):
            author.change_schema()
            author.write()
            if step % 60 == 0:
                task.assert_exact()
            elif step % 25 == 0:
                assert task.process.poll() is None, task.log
                task.kill()
                task.start()
