import os
import time

PATIENCE = float(os.environ.get("JOINERY_TEST_PATIENCE", 150))  # seconds; lower it to see failures sooner


def until(condition, seconds=PATIENCE):
    """The condition's first true value."""
    began = time.monotonic()
    while not (value := condition()):
        waited = time.monotonic() - began
        assert waited < seconds, "waited too long"
        time.sleep(
            min(max(0.03, waited / 20), 0.5)
        )  # asking often would take a third of a core from the work
    return value
