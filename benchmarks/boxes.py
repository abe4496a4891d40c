import json
import time
from collections.abc import Iterator

import numpy as np

from annotator.fixtures.kitchen import kitchen
from annotator.geometry import Mesh, suggest_box
from tests.harness.data import ROOM

from .figures import Figure
from .room import room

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


def measure() -> Iterator[Figure]:
    times = []
    for what, cases, target in (
        ("Fronts within 15 degrees of the human ones, in the room", room_cases(), 70),
        ("The same for the demo kitchen's true fronts", kitchen_cases(), None),
    ):
        right = []
        for _, mesh, selected, front in cases:
            began = time.perf_counter()
            right.append(suggest_box(mesh, selected).front @ front > np.cos(np.radians(15)))
            times.append(time.perf_counter() - began)
        yield Figure(what, 100 * float(np.mean(right)), "%", at_least=target)
    yield Figure("One suggestion, p95", 1000 * float(np.quantile(times[1:], 0.95)), "ms", at_most=300)
