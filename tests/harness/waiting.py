import os
import time

PATIENCE = float(os.environ.get("JOINERY_TEST_PATIENCE", 150))  # seconds; lower it to see failures sooner


def until(condition, seconds=PATIENCE):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.03)
    return value
