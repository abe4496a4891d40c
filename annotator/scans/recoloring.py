"""Mends the colours of glTF scans that version 0.1 stored: it ignored emitted light and tinted textures."""

from contextlib import suppress
from functools import partial

import numpy as np
from django.core.files.storage import default_storage

from annotator.formats.bundle import Bundle, Member
from annotator.formats.errors import FormatError
from annotator.formats.meshes.readers import read_mesh, suffix
from annotator.projects.storage import list_folder

from . import store


def recolor(folder: str, files: list[str]) -> None:
    """Reads the scan's kept files again. Its faces and segments stay, so its labels do too."""
    gltf = next((name for name in files if suffix(name) in (".gltf", ".glb")), None)
    if gltf is None:
        return
    with suppress(FormatError, FileNotFoundError):  # it then keeps the colours that it has
        sources = {name: f"{folder}/source-{number}" for number, name in enumerate(files)}
        bundle = Bundle(
            {
                name: Member(default_storage.size(source), partial(default_storage.open, source))
                for name, source in sources.items()
            }
        )
        data = bundle.read(gltf)
        if b"emissive" not in data and b"COLOR_0" not in data:
            return
        stored, surface = store.load_surface(folder), read_mesh(bundle, gltf)
        is_same_mesh = np.array_equal(stored.mesh.faces, surface.mesh.faces)
        if is_same_mesh and not np.array_equal(stored.vertex_rgba(), surface.vertex_rgba()):
            store.save_surface(folder, surface)
            for name in list_folder(folder)[1]:
                if name.startswith("thumbnail"):
                    default_storage.delete(f"{folder}/{name}")
