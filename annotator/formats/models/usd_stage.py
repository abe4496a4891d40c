"""Opens a USD stage from copies of its layers, so that it can refer to nothing outside its bundle."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ..bundle import Bundle, unzip
from ..errors import MAX_FILES, FormatError, library_errors, require
from .shapes import find_asset

SUFFIXES = (".usd", ".usda", ".usdc", ".usdz")
ZIP, BINARY = b"PK", b"PXR-USDC"


@contextmanager
def open_stage(bundle: Bundle, file: str, notices: list[str]) -> Iterator[tuple[Any, Bundle, str]]:
    """The stage, the bundle that holds its textures, and its root layer's name there."""
    require("pxr", file)
    from pxr import Usd

    with bundle.open(file) as stream, tempfile.TemporaryDirectory() as folder:
        root = file
        if stream.read(2) == ZIP:  # a package's first file is its root
            bundle = Bundle(unzip(file, stream))
            root = next((name for name in bundle.members if name.lower().endswith(SUFFIXES)), "")
            if not root:
                raise FormatError(file, "the package holds no USD layer.")
        with library_errors(file, "USD"):
            layers = _copied_layers(bundle, root, Path(folder), notices)
            yield Usd.Stage.Open(layers[0]), bundle, root


def layer_references(bundle: Bundle, file: str) -> set[str]:
    """The other layers that a loose layer is composed of. What is wrong with it shows when it is read."""
    bundle.used.clear()
    with suppress(FormatError), tempfile.TemporaryDirectory() as folder, library_errors(file, "USD"):
        require("pxr", file)
        _copied_layers(bundle, file, Path(folder), [])
    return bundle.used - {file}


def _copied_layers(bundle: Bundle, root: str, folder: Path, notices: list[str]) -> list[Any]:
    from pxr import Sdf

    copies: dict[str, Path] = {}
    names, layers = [root], []

    def copy_of(name: str) -> str:
        if name not in copies:
            if len(copies) == MAX_FILES:
                raise FormatError(root, f"it has more than the limit of {MAX_FILES:,} layers.")
            copies[name] = folder / f"{len(copies)}.usd{'c' if bundle.read(name, 8) == BINARY else 'a'}"
            with bundle.open(name) as stream, copies[name].open("wb") as copy:
                shutil.copyfileobj(stream, copy)
            names.extend({name} - {root})
        return str(copies[name])

    for name in names:  # it grows as layers are found
        layer = Sdf.Layer.FindOrOpen(copy_of(name))
        if not layer:
            raise FormatError(name, "it is cut short, or is not valid USD.")
        for reference in filter(None, layer.GetCompositionAssetDependencies()):
            found = find_asset(bundle, reference, name)
            if found is None or not found.lower().endswith(SUFFIXES[:3]):
                notices.append(f"{reference[:200]} is missing or is a package, so what it holds is left out.")
                found = None
            layer.UpdateCompositionAssetDependency(reference, copy_of(found) if found else "")
        paths: list[Any] = []
        layer.Traverse("/", paths.append)
        for path in (each for each in paths if each.IsPrimPath() or each.IsPrimVariantSelectionPath()):
            if prim := layer.GetPrimAtPath(path):
                prim.ClearInfo("clips")  # these name further files, and only animate
        layers.append(layer)
    return layers
