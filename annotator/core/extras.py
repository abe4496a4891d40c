"""Optional packages, which `./run` installs while the server already answers."""

import importlib
import importlib.util
import os

from filelock import FileLock


def is_installed(module: str) -> bool:
    """If the extras are being installed just now, this waits until they are."""
    if lock := os.environ.get("JOINERY_EXTRAS_LOCK"):
        with FileLock(lock):
            importlib.invalidate_caches()
    return importlib.util.find_spec(module) is not None
