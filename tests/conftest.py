import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def penstock():
    return Path(os.environ.get("PENSTOCK_BINARY", Path(__file__).parents[1] / "target" / "debug" / "penstock"))
