"""Reads the XML of URDF and MJCF, and the meshes that it names."""

from xml.etree import ElementTree

from ..bundle import Bundle
from ..errors import FormatError
from ..meshes.pieces import Piece, pieces_of
from ..meshes.readers import read_mesh

MAX_XML_BYTES = 64 << 20
MAX_LINKS = 5000


def read_xml(bundle: Bundle, file: str) -> ElementTree.Element:
    if bundle.members[file].size > MAX_XML_BYTES:
        raise FormatError(file, f"it is larger than the limit of {MAX_XML_BYTES >> 20} MB.")
    try:
        # Many of PyBullet's models declare version 0.0, which no XML has.
        return ElementTree.fromstring(
            bundle.read(file).lstrip().replace(b'<?xml version="0.0"', b'<?xml version="1.0"', 1)
        )
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise FormatError(file, f"it is cut short, or is not valid XML ({error}).") from error


def check_links(file: str, count: int) -> None:
    if count > MAX_LINKS:
        raise FormatError(file, f"it has more than the limit of {MAX_LINKS:,} links or bodies.")


class MeshFiles:
    """Reads each once, however many links use it."""

    def __init__(self, bundle: Bundle) -> None:
        self._bundle, self._read, self.notices = bundle, dict[str, list[Piece]](), list[str]()
        self._textures: dict[bytes, object] = {}

    def pieces(self, file: str) -> list[Piece]:
        if file not in self._read:
            surface = read_mesh(self._bundle, file, keep_uv=True)
            self.notices += surface.notices
            for material in (each for each in surface.materials if each.texture):  # links share textures
                material.texture = self._textures.setdefault(material.texture.data, material.texture)  # type: ignore[union-attr,assignment]
            self._read[file] = list(pieces_of(surface))
        return self._read[file]
