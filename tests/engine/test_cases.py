"""Each file in tests/cases runs its `before` part ahead of the task, and its `during` part once that has caught up."""

import itertools
import os
import re
import zlib
from pathlib import Path

import pytest

EVERY_COMBINATION = os.environ.get("PENSTOCK_TEST_CASES") == "all"


def combinations():
    """Every case meets both products, both modes and both consistencies, in two runs unless all are asked for."""
    for path in sorted((Path(__file__).parents[1] / "cases").glob("*.sql")):
        only = re.search(r"^-- only: (\w+)$", path.read_text(), flags=re.MULTILINE)
        flavors = [only[1]] if only else ["mariadb", "mysql"]
        luck = zlib.crc32(path.stem.encode())
        killed_on, shares_when_killed = flavors[luck % len(flavors)], luck % 4 < 2
        for flavor, killed, shares in itertools.product(flavors, [False, True], [False, True]):
            is_chosen = (only or killed == (flavor == killed_on)) and shares == (killed == shares_when_killed)
            if EVERY_COMBINATION or is_chosen:
                name = f"{flavor}-{path.stem}-{'killed' if killed else 'live'}-{'row' if shares else 'transaction'}"
                yield pytest.param(path, flavor, killed, shares, id=name)


# By product, so that a worker starts few servers.
@pytest.mark.parametrize(("case", "flavor", "killed", "shares"), sorted(combinations(), key=lambda it: it.id))
def test_both_ends_are_equal(task, case, killed, shares):
    if shares:
        task.share_every_batch()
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
