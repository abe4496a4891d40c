"""The files that arrived together. Readers open files only through a bundle, so none can reach outside it."""

import io
import os
import posixpath
import unicodedata
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO
from urllib.parse import unquote

from .errors import MAX_ARCHIVED, MAX_BYTES, MAX_FILES, FormatError
from .text import decode_text

UTF8_FLAG = 0x800
EXPORT_LIST = ".joinery-export"  # what an export wrote into a folder, in the format of sha256sum
CLUTTER = (".DS_Store", "Thumbs.db", "desktop.ini", EXPORT_LIST)


def too_large(most: int) -> str:
    return f"it unpacks to more than the limit of {most // 1024**3} GB. Send it in smaller pieces."


TOO_LARGE = too_large(MAX_BYTES)


@dataclass(frozen=True)
class Member:
    size: int
    open: Callable[[], IO[bytes]]


class Bundle:
    def __init__(self, members: dict[str, Member]) -> None:
        self.members = {name: member for name, member in members.items() if not _is_clutter(name)}
        self.used: set[str] = set()
        self._by_file_name: dict[str, list[str]] = defaultdict(list)
        for name in self.members:
            self._by_file_name[_folded(posixpath.basename(name))].append(name)

    @classmethod
    def of_folder(cls, root: Path, named: Collection[str] = ()) -> Bundle:
        """The files under `root`, without links that lead out of it.

        If someone `named` files there, it holds those and what lies near them: the folder may be a vast one.
        """
        members: dict[str, Member] = {}
        root = root.resolve()
        for folder, subfolders, names in os.walk(root):
            here = Path(folder)
            if named and (len(here.relative_to(root).parts) == 2 or len(members) > MAX_FILES):
                subfolders.clear()
            subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
            for path in (here / name for name in names):
                if (
                    os.access(path, os.F_OK)
                    and path.is_file()
                    and (not path.is_symlink() or path.resolve().is_relative_to(root))
                ):
                    members[path.relative_to(root).as_posix()] = file_member(path)
        bundle = cls(members)
        bundle.members |= {name: file_member(root / name) for name in named}
        return bundle

    @contextmanager
    def open(self, name: str, most: int = MAX_BYTES) -> Iterator[IO[bytes]]:
        if self.members[name].size > most:
            raise FormatError(name, too_large(most))
        self.used.add(name)
        try:
            with self.members[name].open() as stream:
                yield stream
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
            raise FormatError(name, f"its zip archive is damaged ({error}). Zip it again.") from error
        except PermissionError as error:
            raise FormatError(name, "there is no permission to read it.") from error

    def read_zipped(self, name: str) -> bytes:
        """For a format that is a zip archive, and whose library would unpack any size."""
        data = self.read(name)
        if sum(each.file_size for each in zipfile.ZipFile(io.BytesIO(data)).infolist()) > MAX_BYTES:
            raise FormatError(name, TOO_LARGE)
        return data

    def read(self, name: str, size: int = -1) -> bytes:
        with self.open(name) as stream:
            return stream.read(size)

    def find(self, reference: str, referrer: str) -> str | None:
        """The member that `referrer` means by `reference`.

        Exporters write backslashes, absolute paths from the author's machine and the wrong case, and a drop
        of loose files loses its folders. So failing the exact path, the nearest file of that name serves.
        """
        folder = posixpath.dirname(referrer)
        for spelling in (reference, unquote(reference)):
            path = posixpath.normpath(posixpath.join(folder, spelling.strip(' \t"').replace("\\", "/")))
            if path in self.members:
                return path
            namesakes = self._by_file_name.get(_folded(posixpath.basename(path)), [])
            same_path = [name for name in namesakes if _folded(name) == _folded(path)]
            # A namesake in a sibling folder belongs to another scan.
            nearby = [name for name in namesakes if not folder or name.startswith(f"{folder}/")]
            if same_path or len(nearby) == 1:
                return (same_path or nearby)[0]
        return None


def file_member(path: Path) -> Member:
    return Member(path.stat().st_size, lambda: path.open("rb"))


def clean_name(name: str) -> str:
    """A relative path with forward slashes that cannot climb out of its folder."""
    printable = "".join(letter for letter in unicodedata.normalize("NFC", name) if letter.isprintable())
    return "/".join(part for part in printable.replace("\\", "/").split("/") if part not in ("", ".", ".."))


def unzip(
    name: str, stream: IO[bytes], most_bytes: int = MAX_BYTES, most_files: int = MAX_ARCHIVED
) -> dict[str, Member]:
    """An archive's files, named `name/path`. None is extracted, or read past its declared size."""
    try:
        archive = zipfile.ZipFile(stream)
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError) as error:
        raise FormatError(name, "the zip archive is damaged or cut short. Zip it again.") from error
    files = [info for info in archive.infolist() if not info.filename.endswith(("/", "\\"))]
    if len(files) > most_files:
        raise FormatError(name, f"it holds more than the limit of {most_files:,} files.")
    if sum(info.file_size for info in files) > most_bytes:
        raise FormatError(name, too_large(most_bytes))
    if any(info.flag_bits & 1 for info in files):
        raise FormatError(name, "the zip archive needs a password. Zip it again without one.")
    return {
        posixpath.join(name, clean_name(_name_of(info))): Member(info.file_size, partial(archive.open, info))
        for info in files
    }


def _name_of(info: zipfile.ZipInfo) -> str:
    """macOS writes UTF-8 without setting the flag, and `zipfile` then takes it for DOS's code page."""
    if info.flag_bits & UTF8_FLAG or info.filename.isascii() or info.filename != info.orig_filename:
        return info.filename
    return decode_text(info.filename.encode("cp437"), legacy="cp437")


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _is_clutter(name: str) -> bool:
    *folders, file = name.split("/")
    return file.startswith("._") or file in CLUTTER or "__MACOSX" in folders
