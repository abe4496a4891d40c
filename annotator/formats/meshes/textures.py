"""Texture images. One that cannot be used gives a notice, never an error."""

import io
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from PIL import Image

from ..bundle import Bundle
from .image_metadata import without_metadata

MAX_SIDE = 16384
Image.MAX_IMAGE_PIXELS = MAX_SIDE**2
SAMPLING_SIDE = 2048  # pixels; enough for one colour a face
FINE_SIDE = 8192  # pixels; enough for the seams between doors


@dataclass(eq=False)
class Texture:
    data: bytes
    extension: str  # "jpg" or "png", which browsers and the field's tools all read

    def __post_init__(self) -> None:
        # Browsers rotate a picture as its EXIF data says and 3D tools do not. It can also hold a location.
        self.data = without_metadata(self.data)

    @cached_property
    def only_color(self) -> np.ndarray | None:
        pixels = np.asarray(self.image(SAMPLING_SIDE)).reshape(-1, 3)
        return pixels[0] if (pixels == pixels[0]).all() else None

    def image(self, longest_side: int) -> Image.Image:
        image = Image.open(io.BytesIO(self.data))
        image.draft("RGB", (longest_side, longest_side))
        rgb = _as_rgb(image)
        rgb.thumbnail((longest_side, longest_side), Image.Resampling.BOX)
        return rgb

    def sample(self, uv: np.ndarray) -> np.ndarray:
        return _pixels_at(_sampled_pixels(self), uv)

    def sample_finely(self, uv: np.ndarray) -> np.ndarray:
        return _pixels_at(self._fine_pixels, uv)

    @cached_property
    def _fine_pixels(self) -> np.ndarray:
        return np.asarray(self.image(FINE_SIDE))


@lru_cache(maxsize=4)
def _sampled_pixels(texture: Texture) -> np.ndarray:
    """An export asks for each object's colours in turn, and decoding takes far longer than sampling."""
    return np.asarray(texture.image(SAMPLING_SIDE))


def _pixels_at(pixels: np.ndarray, uv: np.ndarray) -> np.ndarray:
    height, width = pixels.shape[:2]
    columns = (uv[..., 0] % 1 * width).astype(np.int32).clip(0, width - 1)
    rows = ((1 - uv[..., 1] % 1) * height).astype(np.int32).clip(0, height - 1)
    return pixels.reshape(-1, 3).take(rows * width + columns, axis=0)


def _as_rgb(image: Image.Image) -> Image.Image:
    """Pillow would clip 16-bit grey to white."""
    if image.mode.startswith("I;16"):
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    return image.convert("RGB")


def decode_texture(name: str, data: bytes, notices: list[str]) -> Texture | None:
    try:
        image = Image.open(io.BytesIO(data), formats=["JPEG", "PNG", "WEBP", "BMP", "TIFF", "GIF", "TGA"])
        if max(image.size) > MAX_SIDE:
            raise Image.DecompressionBombError
        if image.format in ("JPEG", "PNG") and image.mode not in ("CMYK", "I;16"):
            image.draft("RGB", (64, 64))
            image.load()
            return Texture(data, "jpg" if image.format == "JPEG" else "png")
        converted = io.BytesIO()
        _as_rgb(image).save(converted, "PNG", compress_level=1)
        return Texture(converted.getvalue(), "png")
    except Image.DecompressionBombError:
        notices.append(f"The texture {name} is over {MAX_SIDE:,} pixels a side, so it is not shown.")
    except OSError, ValueError, SyntaxError:
        notices.append(f"The texture {name} is damaged or of an unknown type, so it is not shown.")
    return None


def load_texture(bundle: Bundle, reference: str, referrer: str, notices: list[str]) -> Texture | None:
    name = bundle.find(reference, referrer)
    if name is None:
        notices.append(f"The texture {reference[:200]} is missing. Import it with the mesh to see it.")
        return None
    return decode_texture(name, bundle.read(name), notices)
