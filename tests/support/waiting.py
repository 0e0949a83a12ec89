import time


def wait_for(condition, what, seconds=90):
    """Polls until `condition` gives something true. The limit only catches hangs: it measures nothing."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return result
