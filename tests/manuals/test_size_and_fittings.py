"""A manual's real size and its fittings, from the import through review to the exports."""

import io
import json
import struct

import numpy as np
import pytest
import trimesh

from annotator.formats.datasets import ikea
from tests.harness.exports import export
from tests.harness.manuals import TINY_MANUAL, records_in, stool
from tests.harness.ops import uid

ONLY = "00000000-0000-0000-0000-000000000000"


def sized(metres):
    return {"op": "set", "kind": "size", "id": ONLY, "fields": {"metres_per_unit": metres}}


def nuts(**fields):
    return {"op": "set", "kind": "fitting", "id": uid("nuts"), "fields": fields}


@pytest.mark.parametrize(("length", "metres"), [(296, 0.296), (120, 1.2), (0.8, 0.8)])
def test_the_unit_is_guessed_and_stated_beside_normalised_meshes(lab, manual_of, length, metres):
    board = trimesh.creation.box(np.multiply((1, 0.5, 0.2), length)).export(file_type="obj")
    manual_of(TINY_MANUAL | {"tiny.obj": board})
    files = export(lab.admin, "ikea-manual")
    extras = json.loads(files[ikea.EXTRAS])["Misc/tiny"]
    stored = trimesh.load(io.BytesIO(files["parts/Misc/tiny/00.obj"]), "obj").extents
    assert np.linalg.norm(stored) == pytest.approx(1, abs=1e-4)
    assert stored[0] * extras["metres_per_unit"] == pytest.approx(metres, rel=1e-4)
    assert extras["is_guessed"]


@pytest.fixture
def fastened(lab, manual_of):
    """The annotated stool at twice its stored size, with two wing nuts between its left side and its rail."""
    manual = manual_of(stool(True))
    snapshot = lab.admin.snapshot(manual)
    steps, parts = ([each["id"] for each in records_in(snapshot, kind)] for kind in ("step", "part"))
    fields = {"step": steps[0], "a": parts[3], "b": parts[1], "kind": "wing <nut>", "count": 2, "order": 0}
    lab.annotator.edit(manual, sized(2), nuts(**fields, places=[(-0.2, -0.1, 0)]))
    return manual, steps, parts


def test_an_assembly_is_in_metres_and_plays_its_steps_in_order(lab, fastened):
    files = export(lab.admin, "assembly")
    described, glb = json.loads(files["Chair/stool.json"]), files["Chair/stool.glb"]
    scene = trimesh.load(io.BytesIO(glb), "glb")
    seat = trimesh.load(io.BytesIO(stool(True)["parts/Chair/stool/00.obj"]), "obj")
    assert sorted(scene.graph.nodes_geometry) == [part["node"] for part in described["parts"]]
    assert scene.geometry["part_00"].extents == pytest.approx(2 * seat.extents, abs=1e-5)
    assert (described["scale"], described["tree"]) == ("given", [[1, 3, 2], 0])
    assert described["size"] == pytest.approx(scene.extents, abs=1e-5)
    connections = {tuple(each["parts"]): each for each in described["connections"]}
    assert [each["step_id"] for each in connections.values()] == [1, 1, 0, 0]
    [fitting] = connections[1, 3]["fittings"]
    assert (fitting["kind"], fitting["count"], fitting["places"]) == ("wing <nut>", 2, [[-0.4, -0.2, 0]])

    length = struct.unpack_from("<I", glb, 12)[0]
    document, binary = json.loads(glb[20 : 20 + length]), glb[28 + length :]
    [animation] = document["animations"]
    views = [document["accessors"][each["output"]]["bufferView"] for each in animation["samplers"]]
    paths = [np.frombuffer(binary, "<f4", 9, document["bufferViews"][view]["byteOffset"]) for view in views]
    is_away = np.reshape(paths, (4, 3, 3)).any(axis=2)
    assert is_away[:, 0].sum() == 3
    assert is_away[:, 1].tolist() in ([True, False, False, False], [False, True, True, True])
    assert not is_away[:, 2].any()


def test_size_and_fittings_come_back_from_a_dataset(lab, manual_of, fastened):
    files = export(lab.admin, "ikea-manual")
    lab.admin.ok("delete", f"manuals/{fastened[0]['id']}/")
    again = manual_of(files)
    assert export(lab.admin, "ikea-manual")[ikea.EXTRAS] == files[ikea.EXTRAS]
    kinds = lab.annotator.ok("get", f"manuals/{again['id']}/fitting-kinds/")["kinds"]
    assert kinds == ["screw", "dowel", "cam lock", "glue", "wing <nut>"]


def test_review_lists_a_fitting_and_finds_what_is_wrong_with_it(lab, fastened):
    manual, _, parts = fastened

    def findings(**fields):
        lab.annotator.edit(manual, nuts(**fields))
        checks = lab.verifier.ok("get", f"documents/{manual['document']}/checks/")
        assert sum("wing <nut>" in stop["name"] for stop in checks["walk"]) == 1
        return " ".join(each["text"] for each in checks["findings"])

    assert findings(count=3) == ""
    assert "on neither part" in findings(places=[(5, 5, 5)])
    assert "does not have together" in findings(a=parts[0])


def test_a_senseless_size_or_fitting_is_refused(lab, fastened):
    manual, steps, parts = fastened
    wrong = [{"count": 0}, {"kind": " "}, {"a": parts[1]}, {"a": steps[0]}, {"step": parts[0]}]
    for op in (sized(0), sized(1) | {"id": steps[0]}, *(nuts(**each) for each in wrong)):
        assert lab.annotator.send(manual, op).status_code == 400
