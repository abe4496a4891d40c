"""The common layout of a file for each frame: color/, depth/, pose/ and intrinsic/."""

import io
import re
from collections.abc import Iterator, Sequence

import numpy as np
from PIL import Image

from annotator.geometry.reconstruction.cameras import Camera

from ..bundle import Bundle
from ..errors import FormatError
from ..text import decode_text, format_rows, parse_numbers
from .frames import MAX_DEPTH_SIDE, MAX_PHOTO_SIDE, Frames, check_count, check_size, fits, pixels

FRAME_FILE = re.compile(
    r"(?P<root>(?:.*/)?)(?:(?P<kind>color|depth|pose)/(?P<number>[0-9]{1,18})\.(?:jpe?g|png|txt)"
    r"|intrinsic/(?P<intrinsic>intrinsic_(?:color|depth))\.txt)",
    re.IGNORECASE,
)
KINDS = {"color": "jpg", "depth": "png", "pose": "txt"}
POSES, INTRINSICS = ((4, 4), (3, 4)), ((4, 4), (3, 4), (3, 3))  # the shapes that are read
MAX_TEXT = 1 << 16
LOST_POSE = b"-inf -inf -inf -inf\n" * 4  # as ScanNet writes it


class FolderFrames(Frames):
    other_depth_units = {10: "centimetres"} | {
        1000 / steps: f"steps of 1/{steps:g} m" for steps in (256, 512, 2000, 4000, 5000, 6553.5, 10_000)
    }

    def __init__(self, bundle: Bundle, root: str) -> None:
        self._bundle, self._root, self.notices = bundle, root, []
        self._files: dict[str, dict[int, str]] = {kind: {} for kind in KINDS}
        intrinsics = {}
        for name in bundle.members:
            if (match := FRAME_FILE.fullmatch(name)) and match["root"] == root:
                if match["kind"]:
                    self._files[match["kind"].lower()][int(match["number"])] = name
                else:
                    intrinsics[match["intrinsic"].lower()] = name
        self._numbers = sorted({number for files in self._files.values() for number in files})
        check_count(f"{root}depth", len(self._numbers))
        for kind, ending in KINDS.items():
            if lacking := [number for number in self._numbers if number not in self._files[kind]]:
                cause = f"it is missing. {kind}/ lacks {len(lacking):,} of {len(self._numbers):,} frames."
                raise FormatError(f"{root}{kind}/{lacking[0]}.{ending}", cause)
        self._lenses = {
            kind: self._read_lens(kind, intrinsics.get(f"intrinsic_{kind}"), longest)
            for kind, longest in (("color", MAX_PHOTO_SIDE), ("depth", MAX_DEPTH_SIDE))
        }
        self.poses = np.array([self._read_matrix(self._files["pose"][each], POSES) for each in self._numbers])

    def depths(self, numbers: Sequence[int]) -> Iterator[tuple[np.ndarray, Camera]]:
        for number in numbers:
            depth = np.asarray(self._picture("depth", number), np.float32) / 1000 * self.reading.depth_scale
            yield depth, Camera(self.poses[number], *self._lenses["depth"])

    def photo_camera(self, number: int) -> Camera:
        return Camera(self.poses[number], *self._lenses["color"])

    def photos(self, numbers: Sequence[int]) -> Iterator[np.ndarray]:
        return (np.asarray(self._picture("color", number).convert("RGB")) for number in numbers)

    def anonymous_files(self, name: str) -> Iterator[tuple[str, bytes]]:
        """In the layout's own conventions. Pictures are encoded again, which drops their EXIF data."""
        for kind, (intrinsic, _) in self._lenses.items():
            padded = np.eye(4)
            padded[:3, :3] = intrinsic
            yield f"intrinsic/intrinsic_{kind}.txt", format_rows(b"", padded)
        for index, number in enumerate(self._numbers):
            pose = self.poses[index]
            yield f"pose/{number}.txt", format_rows(b"", pose) if np.isfinite(pose).all() else LOST_POSE
            depth = np.rint(np.asarray(self._picture("depth", index)) * self.reading.depth_scale)
            pictures = {
                "color": (np.asarray(self._picture("color", index).convert("RGB")), "JPEG"),
                "depth": (np.where(depth < 2**16, depth, 0).astype(np.uint16), "PNG"),
            }
            for kind, (plain, format_) in pictures.items():
                Image.fromarray(plain).save(file := io.BytesIO(), format_, quality=95, compress_level=1)
                yield f"{kind}/{number}.{KINDS[kind]}", file.getvalue()

    def _read_lens(self, kind: str, file: str | None, longest: int) -> tuple[np.ndarray, tuple[int, int]]:
        if file is None:
            raise FormatError(f"{self._root}intrinsic/intrinsic_{kind}.txt", "it is missing.")
        first = self._files[kind][self._numbers[0]]
        intrinsic, size = self._read_matrix(file, INTRINSICS)[:3, :3], self._open(first).size
        check_size(first, size, longest)
        if not (np.isfinite(intrinsic).all() and fits(intrinsic, size)):
            raise FormatError(file, f"it is not for {pixels(size)}, as {first} has. The two do not match.")
        return intrinsic, size

    def _read_matrix(self, file: str, shapes: tuple[tuple[int, int], ...]) -> np.ndarray:
        """As 4x4, filled up from the identity."""
        lines = decode_text(self._bundle.read(file, MAX_TEXT)).splitlines()
        words = [word for line in lines if not line.lstrip().startswith("#") for word in line.split()]
        # Programs built on Windows write infinity and NaN as -1.#INF and -nan(ind).
        numbers = parse_numbers(file, re.sub(r"\S*(?:\.#|nan\()\S*", "nan", " ".join(words)).encode())
        for rows, columns in shapes:
            if len(numbers) == rows * columns:
                matrix = np.eye(4)
                matrix[:rows, :columns] = numbers.reshape(rows, columns)
                return matrix
        raise FormatError(file, f"it has {len(numbers)} numbers, where a 4 by 4 matrix should be.")

    def _open(self, file: str) -> Image.Image:
        try:
            return Image.open(io.BytesIO(self._bundle.read(file)), formats=["JPEG", "PNG"])
        except (OSError, ValueError, Image.DecompressionBombError) as error:
            raise FormatError(file, "it is cut short, or is no JPEG or PNG picture.") from error

    def _picture(self, kind: str, index: int) -> Image.Image:
        file, size = self._files[kind][self._numbers[index]], self._lenses[kind][1]
        picture = self._open(file)
        if picture.size != size:
            cause = f"it has {pixels(picture.size)}, but the first has {pixels(size)}. The two do not match."
            raise FormatError(file, cause)
        if kind == "depth" and not picture.mode.startswith("I"):
            raise FormatError(file, "depth must be a 16-bit grey PNG, in millimetres.")
        try:
            picture.load()
        except (OSError, SyntaxError) as error:
            raise FormatError(file, "the picture is cut short or damaged. Copy it again.") from error
        return picture
