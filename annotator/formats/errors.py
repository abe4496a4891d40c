"""How reading a file fails, and the limits past which it is refused."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from annotator.core.extras import is_installed

MAX_FACES = 10_000_000
MAX_VERTICES = 3 * MAX_FACES
MAX_BYTES = 2 * 1024**3
MAX_STREAM_BYTES = 16 * 1024**3  # of a capture's file, which is never read whole
MAX_FILES = 10_000
MAX_ARCHIVED = 100_000  # files; a capture has three for each frame
MAX_MATERIALS = 1024


class FormatError(Exception):
    """A file cannot be read. The message is for the person who supplied it."""

    def __init__(self, file: str, cause: str) -> None:
        super().__init__(f"{file}: {cause}")
        self.file, self.cause = file, cause


def cut_short(file: str) -> FormatError:
    return FormatError(file, "the file is cut short (truncated). Copy or export it again.")


def check_size(file: str, faces: int, vertices: int = 0) -> None:
    for count, limit, what in ((faces, MAX_FACES, "faces"), (vertices, MAX_VERTICES, "vertices")):
        if count > limit:
            raise FormatError(file, f"it has more than the limit of {limit:,} {what}. Simplify or split it.")


def require(module: str, file: str) -> None:
    """For the libraries that have no wheel for some platforms."""
    if not is_installed(module):
        package = {"pxr": "usd-core"}.get(module, module)
        raise FormatError(file, f"reading it needs the Python package {package}, which the server lacks.")


@contextmanager
def library_errors(file: str, kind: str) -> Iterator[None]:
    """For libraries that raise errors of every type over a damaged file."""
    try:
        yield
    except FormatError, MemoryError:
        raise
    except Exception as error:
        # Their messages may name a temporary file.
        reason = re.sub(r"\S*[/\\]\S*", "", " ".join(str(error)[:2000].split()))[:160] or type(error).__name__
        raise FormatError(file, f"it is cut short, or is not valid {kind} ({reason}).") from error
