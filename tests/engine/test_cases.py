"""Each file in tests/cases runs its `before` part ahead of the task, and its `during` part once that has caught up."""

import re
from pathlib import Path

import pytest

CASES = [
    pytest.param(path, flavor, id=f"{flavor}-{path.stem}")
    for flavor, other in [("mariadb", "mysql"), ("mysql", "mariadb")]
    for path in sorted((Path(__file__).parents[1] / "cases").glob("*.sql"))
    if f"-- only: {other}\n" not in path.read_text()
]


@pytest.mark.parametrize("killed", [False, True], ids=["live", "killed"])
@pytest.mark.parametrize(("case", "flavor"), CASES)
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
    task.stop()
