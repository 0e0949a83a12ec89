"""Each file in tests/cases runs its `before` part ahead of the task, and its `during` part once that has caught up."""

import itertools
import os
import re
import zlib
from pathlib import Path

import pytest

EVERY_COMBINATION = os.environ.get("PENSTOCK_TEST_CASES") == "all"


def combinations():
    """Every case meets both products and both modes, in two runs unless all four are asked for."""
    for path in sorted((Path(__file__).parents[1] / "cases").glob("*.sql")):
        only = re.search(r"^-- only: (\w+)$", path.read_text(), flags=re.MULTILINE)
        flavors = [only[1]] if only else ["mariadb", "mysql"]
        killed_on = flavors[zlib.crc32(path.stem.encode()) % len(flavors)]
        for flavor, killed in itertools.product(flavors, [False, True]):
            if EVERY_COMBINATION or only or killed == (flavor == killed_on):
                yield pytest.param(path, flavor, killed, id=f"{flavor}-{path.stem}-{'killed' if killed else 'live'}")


# By product, so that a worker starts few servers.
@pytest.mark.parametrize(("case", "flavor", "killed"), sorted(combinations(), key=lambda it: it.id))
def test_both_ends_are_equal(task, case, killed):
    _, before, during = re.split(r"^-- (?:before|during)$", case.read_text(), flags=re.MULTILINE)
    task.source.run_script(before, task.database)
    task.start().assert_exact()
    if killed:
        task.kill()
    task.source.run_script(during, task.database)
    if killed:
        task.start()
    task.assert_exact()
    task.assert_verified()
    task.stop()
