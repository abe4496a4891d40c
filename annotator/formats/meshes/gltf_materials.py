"""Reduces a glTF material to one colour and one texture."""

from dataclasses import dataclass, field

import numpy as np

from .gltf_buffers import GltfFile, Json, decode_data_uri
from .textures import Texture, decode_texture, load_texture

DARK = 0.005  # in linear light; about 16 of 255 on a screen


@dataclass
class Look:
    factor: np.ndarray  # linear RGB, which multiplies the texture
    texture: Texture | None = None
    reference: Json = field(default_factory=dict)  # how the texture is laid on
    is_emitted: bool = False  # vertex colours do not apply to emitted light
    lacks_texture: bool = False

    @property
    def placement(self) -> Json:
        return self.reference.get("extensions", {}).get("KHR_texture_transform", {})

    @property
    def uv_name(self) -> str:
        return f"TEXCOORD_{self.placement.get('texCoord', self.reference.get('texCoord', 0))}"

    def simplified(self) -> Look:
        """With a texture of one colour, which is a placeholder, folded into the factor."""
        color = self.texture.only_color if self.texture else None
        return self if color is None else Look(self.factor * to_linear(color))


class Looks:
    def __init__(self, gltf: GltfFile) -> None:
        self._gltf = gltf
        self._textures: dict[int, Texture | None] = {}
        self._looks: dict[int, Look] = {}
        self.notices: list[str] = []

    def of(self, index: int) -> Look:
        """An index of -1 means no material."""
        if index not in self._looks:
            self._looks[index] = self._read(self._gltf.json["materials"][index] if index >= 0 else {})
        return self._looks[index]

    def _read(self, material: Json) -> Look:
        older = material.get("extensions", {}).get("KHR_materials_pbrSpecularGlossiness", {})
        model = material.get("pbrMetallicRoughness", {})
        base = self._look(
            model.get("baseColorFactor") or older.get("diffuseFactor"),
            model.get("baseColorTexture") or older.get("diffuseTexture"),
        )
        # Exporters make a photo immune to lighting by emitting it, over a base that shows nothing.
        factor, reference = material.get("emissiveFactor"), material.get("emissiveTexture")
        if any(factor or [reference]):
            plain = base.simplified()
            if plain.factor.max() < DARK or (reference and plain.texture is None):
                emitted = self._look(factor, reference)
                emitted.is_emitted = True
                return emitted
        return base

    def _look(self, factor: list[float] | None, reference: Json | None) -> Look:
        rgb = np.array((factor or [1, 1, 1])[:3], float).reshape(3)
        if not reference:
            return Look(rgb)
        texture = self._texture(reference["index"])
        return Look(rgb, texture, reference, lacks_texture=texture is None)

    def _texture(self, index: int) -> Texture | None:
        gltf, entry = self._gltf, self._gltf.json["textures"][index]
        holders = [entry, *entry.get("extensions", {}).values()]
        source = next((each["source"] for each in holders if "source" in each), None)
        if source is None:
            self.notices.append(f"The texture number {index} has no image, so it is not shown.")
            return None
        if source not in self._textures:
            image = gltf.json["images"][source]
            uri = image.get("uri")
            if uri is not None and not uri.startswith("data:"):
                self._textures[source] = load_texture(gltf.bundle, uri, gltf.file, self.notices)
            else:
                data = decode_data_uri(uri) if uri else bytes(gltf.view(image["bufferView"]))
                self._textures[source] = decode_texture(f"number {source}", data, self.notices)
        return self._textures[source]


def to_srgb(linear: np.ndarray) -> np.ndarray:
    linear = np.nan_to_num(linear).clip(0, 1)
    encoded = np.where(linear < 0.0031308, linear * 12.92, 1.055 * linear ** (1 / 2.4) - 0.055)
    return (encoded * 255 + 0.5).astype(np.uint8)


def to_linear(colors: np.ndarray | tuple[int, ...]) -> np.ndarray:
    shares = np.divide(colors, 255)
    return np.where(shares <= 0.04045, shares / 12.92, ((shares + 0.055) / 1.055) ** 2.4)
