"""Objects whose fronts are known."""

import json
from collections.abc import Iterator

import numpy as np

from annotator.demo.kitchen import kitchen
from annotator.geometry import Mesh
from tests.harness.data import ROOM
from tests.harness.room import room

Case = tuple[str, Mesh, np.ndarray, np.ndarray]  # a name, the scene, the object's faces and its true front


def room_cases() -> Iterator[Case]:
    mesh, objects = room()
    for each in json.loads((ROOM / f"{ROOM.name}.annotations.json").read_text())["objects"]:
        yield each["label"], mesh, objects == each["objectId"], np.array(each["obb"]["front"])


def kitchen_cases() -> Iterator[Case]:
    mesh, annotation = kitchen()
    for i, label in enumerate(annotation.labels):
        if label.box:
            yield label.name, mesh, annotation.faces_of(annotation.members(i)), label.box.front
