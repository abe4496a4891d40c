"""The binary side of glTF: the container, buffers, accessors, and Draco and meshopt compression."""

import base64
import json
import struct
from typing import Any

import DracoPy
import meshopt
import numpy as np

from ..bundle import TOO_LARGE, Bundle
from ..errors import MAX_BYTES, FormatError, check_size, cut_short

COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4}
DRACO = "KHR_draco_mesh_compression"
MESHOPT = ("EXT_meshopt_compression", "KHR_meshopt_compression")

Json = dict[str, Any]


class GltfFile:
    def __init__(self, bundle: Bundle, file: str) -> None:
        self.bundle, self.file = bundle, file
        self._buffers: dict[int, memoryview] = {}
        self._views: dict[int, memoryview] = {}
        self._decoded_bytes = 0
        data = memoryview(bundle.read(file))
        text = self._unpack_glb(data) if data[:4] == b"glTF" else data
        try:
            self.json: Json = json.loads(bytes(text))
        except ValueError as error:
            raise FormatError(file, f"it is cut short or is not glTF ({error}).") from error

    def _unpack_glb(self, data: memoryview) -> memoryview:
        if len(data) < 20:
            raise cut_short(self.file)
        version, length, json_length = struct.unpack_from("<III", data, 4)
        if version != 2:
            raise FormatError(self.file, f"it is glTF {version}. Export it as glTF 2.0.")
        if length > len(data):
            raise cut_short(self.file)
        self._embedded = data[28 + json_length : length]
        return data[20 : 20 + json_length]

    def _buffer(self, index: int) -> memoryview:
        if index not in self._buffers:
            uri = self.json["buffers"][index].get("uri")
            if uri is None:
                self._buffers[index] = self._embedded
            elif uri.startswith("data:"):
                self._buffers[index] = memoryview(decode_data_uri(uri))
            elif name := self.bundle.find(uri, self.file):
                self._buffers[index] = memoryview(self.bundle.read(name))
            else:
                raise FormatError(
                    self.file, f"it needs {uri[:200]}, which is missing. Import the two together."
                )
        return self._buffers[index]

    def view(self, index: int) -> memoryview:
        if index not in self._views:
            view = self.json["bufferViews"][index]
            packed = next(
                (value for name, value in view.get("extensions", {}).items() if name in MESHOPT), None
            )
            source = packed or view
            data = self._buffer(source["buffer"])[source.get("byteOffset", 0) :][: source["byteLength"]]
            if len(data) < source["byteLength"]:
                raise cut_short(self.file)
            self._views[index] = self._unpack_meshopt(packed, data) if packed else data
        return self._views[index]

    def _unpack_meshopt(self, packed: Json, data: memoryview) -> memoryview:
        count, stride = packed["count"], packed["byteStride"]
        self._decoded_bytes += count * stride
        if self._decoded_bytes > MAX_BYTES:
            raise FormatError(self.file, TOO_LARGE)
        rows = meshopt.decode_gltf_buffer(bytes(data), count, stride, packed["mode"], packed.get("filter"))
        return memoryview(rows.tobytes())

    def accessor(self, index: int) -> np.ndarray:
        accessor = self.json["accessors"][index]
        dtype = np.dtype(COMPONENTS[accessor["componentType"]])
        count, width = accessor["count"], WIDTHS[accessor["type"]]
        check_size(self.file, 0, count)
        if "bufferView" in accessor:
            values = self._rows(accessor, count, width, dtype)
        else:
            values = np.zeros((count, width), dtype)
        if sparse := accessor.get("sparse"):
            index_type = np.dtype(COMPONENTS[sparse["indices"]["componentType"]])
            rows = self._rows(sparse["indices"], sparse["count"], 1, index_type)[:, 0]
            values = values.copy()
            values[rows] = self._rows(sparse["values"], sparse["count"], width, dtype)
        return self._scaled(index, values)

    def _rows(self, source: Json, count: int, width: int, dtype: np.dtype) -> np.ndarray:
        stride = self.json["bufferViews"][source["bufferView"]].get("byteStride") or width * dtype.itemsize
        data, offset = self.view(source["bufferView"]), source.get("byteOffset", 0)
        if offset < 0 or stride < 0 or offset + (count - 1) * stride + width * dtype.itemsize > len(data):
            raise cut_short(self.file)
        return np.ndarray((count, width), dtype, data, offset, (stride, dtype.itemsize))

    def _scaled(self, index: int, values: np.ndarray) -> np.ndarray:
        if self.json["accessors"][index].get("normalized") and values.dtype.kind != "f":
            return np.maximum(values / np.iinfo(values.dtype).max, -1)
        return values

    def primitive(self, primitive: Json, names: list[str]) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """Those of the named attributes that the primitive has, and its indices."""
        accessors = {name: primitive["attributes"][name] for name in names if name in primitive["attributes"]}
        if packed := primitive.get("extensions", {}).get(DRACO):
            try:
                decoded = DracoPy.decode(bytes(self.view(packed["bufferView"])))
            except DracoPy.FileTypeException as error:
                raise FormatError(self.file, "its Draco data is damaged. Export it again.") from error
            attributes = {
                name: self._scaled(
                    index, decoded.get_attribute_by_unique_id(packed["attributes"][name])["data"]
                )
                for name, index in accessors.items()
            }
            return attributes, np.asarray(decoded.faces).ravel()
        attributes = {name: self.accessor(index) for name, index in accessors.items()}
        if "indices" in primitive:
            return attributes, self.accessor(primitive["indices"])[:, 0]
        return attributes, np.arange(len(attributes["POSITION"]))


def decode_data_uri(uri: str) -> bytes:
    return base64.b64decode(uri.partition(",")[2])
