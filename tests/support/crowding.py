"""A shared server collects databases as its worker goes on, and which tests a worker gets differs from run to run."""

# More than the lines that the picker draws at once.
CROWD = 40


def crowd(server):
    """Adds databases that sort before any test's, so that a test which needs a short list fails in every run."""
    server.execute(*(f"CREATE DATABASE a_crowd_{number:02}" for number in range(CROWD)))
