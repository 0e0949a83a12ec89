import json
import os
import subprocess

import pytest

from tests.console.conftest import database, destination, source
from tests.console.steps import SMALL_LOG

__all__ = ["database", "destination", "source"]


@pytest.fixture
def cli(penstock, tmp_path):
    """Runs the binary in a folder of the test's own."""

    def run(*arguments, **variables):
        command, environment = [penstock, *arguments], os.environ | variables
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=300)

    return run


@pytest.fixture
def task_file(tmp_path, source, destination, database):
    def write(**fields):
        task = {"name": database, "source": source.url, "destination": destination.url}
        path = tmp_path / "task.json"
        path.write_text(json.dumps(task | SMALL_LOG | {"objects": [{"database": database}]} | fields))
        return path

    return write
