"""Writes an export into a folder that may hold an earlier one, and the user's own files.

A hidden list in the folder names each file that an export wrote, with its checksum. Those files are replaced
or removed, and all others stay. Where a file could be either, nothing is changed.
"""

import hashlib
import re
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from itertools import groupby
from operator import itemgetter
from pathlib import Path, PurePosixPath

from django.conf import settings
from filelock import FileLock

from annotator.core.errors import Refused
from annotator.formats.bundle import EXPORT_LIST

SCRATCH_PREFIX = ".joinery-unfinished-"
SCAN_NAME = re.compile(r"scene(_\d{5}|\d{4})_\d\d")
REMEDY = "Move it away, or export to an empty folder."


def write_folder(files: Iterable[tuple[str, bytes]], out: Path) -> int:
    """Nothing in `out` changes unless the whole export succeeds. Returns how many earlier files went."""
    out.mkdir(parents=True, exist_ok=True)
    lock = f"export-{hashlib.sha256(bytes(out.resolve())).hexdigest()[:16]}.lock"
    with FileLock(settings.FILE_UPLOAD_TEMP_DIR / lock):
        for abandoned in out.glob(f"{SCRATCH_PREFIX}*"):  # by an export that was killed
            shutil.rmtree(abandoned)
        with tempfile.TemporaryDirectory(prefix=SCRATCH_PREFIX, dir=out) as folder:
            scratch = Path(folder)
            new, earlier = _stage(files, scratch), _earlier_files(out)
            _require_room(out, new, earlier)
            _swap(out, scratch, new, earlier)
    return len(earlier.keys() - new.keys())


def _stage(files: Iterable[tuple[str, bytes]], scratch: Path) -> dict[str, str]:
    """Writes the files under their places in the answer, which gives each name its checksum."""
    digests: dict[str, str] = {}
    for name, pieces in groupby(files, itemgetter(0)):
        digest = hashlib.sha256()
        with (scratch / f"new-{len(digests)}").open("wb") as stream:
            for _, data in pieces:
                digest.update(data)
                stream.write(data)
        digests[name] = digest.hexdigest()
    return digests


def _earlier_files(out: Path) -> dict[str, str]:
    """Those of the listed files that are still there, with their checksums."""
    listed = defaultdict(set)
    for line in (out / EXPORT_LIST).read_text("utf-8").splitlines() if (out / EXPORT_LIST).exists() else ():
        digest, _, name = line.partition("  ")
        listed[name].add(digest)
    earlier = {}
    for name in listed:
        path = out / name
        if path.is_file() and path.resolve().is_relative_to(out.resolve()):
            with path.open("rb") as stream:
                earlier[name] = hashlib.file_digest(stream, "sha256").hexdigest()
            if earlier[name] not in listed[name]:
                raise Refused(f"{path} has been changed since it was exported. {REMEDY}")
    return earlier


def _require_room(out: Path, new: dict[str, str], earlier: dict[str, str]) -> None:
    folders = _folders_of(new)
    for name in sorted({*new, *folders} - earlier.keys()):
        path = out / name
        if path.is_symlink() or (path.exists() and not (name in folders and path.is_dir())):
            raise Refused(f"{path} is in the way, and is not known to be from an export. {REMEDY}")
    if not (out / EXPORT_LIST).exists():
        for path in sorted(out.iterdir()):
            if (path.name in folders and any(path.iterdir())) or SCAN_NAME.match(path.name):
                raise Refused(f"{path} may be from an earlier export, or may be yours. {REMEDY}")


def _swap(out: Path, scratch: Path, new: dict[str, str], earlier: dict[str, str]) -> None:
    """A failure or an interruption undoes each step. After a kill, the list names both exports' files."""
    with ExitStack() as undo:

        def move(source: Path, target: Path) -> None:
            undo.callback(lambda: source.exists() or target.replace(source))
            source.replace(target)

        def write_list(*exports: dict[str, str]) -> None:
            lines = (f"{digest}  {name}\n" for each in exports for name, digest in each.items())
            (scratch / EXPORT_LIST).write_text("".join(lines), "utf-8")
            (scratch / EXPORT_LIST).replace(out / EXPORT_LIST)

        if (out / EXPORT_LIST).exists():
            undo.callback(write_list, earlier)
        else:
            undo.callback((out / EXPORT_LIST).unlink, missing_ok=True)
        write_list(earlier, new)
        for number, name in enumerate(earlier):
            move(out / name, scratch / f"old-{number}")
        for name in sorted(_folders_of(new)):
            if not (out / name).is_dir():
                (out / name).mkdir()
                undo.callback((out / name).rmdir)
        for number, name in enumerate(new):
            move(scratch / f"new-{number}", out / name)
        write_list(new)
        undo.pop_all()
    for name in sorted(_folders_of(earlier), reverse=True):
        with suppress(OSError):  # it holds new files, or the user's
            (out / name).rmdir()


def _folders_of(names: Iterable[str]) -> set[str]:
    return {str(folder) for name in names for folder in PurePosixPath(name).parents[:-1]}
