"""Writes the demo's kitchen and stool as plain files, for a first upload."""

import argparse
from pathlib import Path

from annotator.demo.kitchen import kitchen
from annotator.demo.stool import stool_files
from annotator.formats.meshes.ply import write_ply


def write_samples(folder: Path) -> None:
    (folder / "stool").mkdir(parents=True, exist_ok=True)
    for name, data in stool_files().items():
        (folder / "stool" / name).write_bytes(data)

    mesh, _ = kitchen()
    assert mesh.colors is not None
    columns = zip(("x", "y", "z", "red", "green", "blue"), (*mesh.vertices.T, *mesh.colors.T), strict=True)
    with (folder / "kitchen.ply").open("wb") as stream:
        write_ply(stream, dict(columns), mesh.faces, {})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    write_samples(folder)
    print(f"Wrote kitchen.ply and stool/ in {folder}.")
