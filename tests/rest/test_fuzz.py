import re
import subprocess
import sys

import pytest

from tests.rest.fuzz import ISOLATED


@pytest.mark.long
def test_schemathesis_finds_no_server_error(pytestconfig):
    if subprocess.run([*ISOLATED, "true"], capture_output=True).returncode != 0:
        pytest.skip("generated input needs a network namespace, which this system does not allow")
    options = ["--checks=not_a_server_error", "--phases=fuzzing", "--max-examples=4", "--seed=1", "--no-shrink"]
    command = [sys.executable, "-m", "tests.rest.fuzz", *options]
    result = subprocess.run(command, cwd=pytestconfig.rootpath, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    assert re.search(r"Selected: (\d+)/\1\s+Tested: \1\b", result.stdout), result.stdout
