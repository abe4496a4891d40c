"""Exports of manuals hold what the workspace shows, and say what is doubtful."""

import json
from uuid import uuid4

from annotator.documents.models import Document
from annotator.manuals.models import Manual
from tests.harness.exports import export
from tests.harness.manuals import TETRAHEDRON, TINY_MANUAL, main_data, painted, records_in, stool


def record(kind, key=None, **fields):
    return {"op": "set", "kind": kind, "id": key or str(uuid4()), "fields": fields}


def add_joining_step(person, manual, **fields):
    step = record("step", page=0, box=[0, 0, 99, 99], order=9, **fields)
    parts = records_in(person.snapshot(manual), "part")[:2]
    pieces = [record("piece", step=step["id"], parts=[part["id"]], order=part["order"]) for part in parts]
    person.edit(manual, step, *pieces, record("join", a=pieces[0]["id"], b=pieces[1]["id"]))


def latest_job(lab):
    return lab.project.jobs.latest("created_at")


def test_steps_keep_their_split_and_imported_ones_their_number(lab, manual_of):
    entries = main_data(stool(True))
    for step, number in zip(entries[0]["steps"], (40, 41), strict=True):
        step["step_id_global"] = number
    dataset = stool(True) | {"main_data.json": json.dumps(entries)}
    add_joining_step(lab.admin, manual_of(dataset))
    added = manual_of(stool(False), category="Bench")
    add_joining_step(lab.admin, added)
    add_joining_step(lab.admin, added, split="test")
    Document.objects.filter(kind="product").update(split="test")
    entries[0]["name"] = "copy"
    copy = {name.replace("/stool/", "/copy/"): data for name, data in dataset.items()}
    manual_of(copy | {"main_data.json": json.dumps(entries), "parts/Chair/copy/00.obj": TETRAHEDRON})

    steps = {f"{e['category']}/{e['name']}": e["steps"] for e in main_data(export(lab.admin, "ikea-manual"))}
    assert [(name, [step["step_id_global"] for step in own]) for name, own in steps.items()] == [
        ("Chair/stool", [40, 41, 42]),
        ("Bench/stool", [43, 44]),
        ("Chair/copy", [45, 46]),
    ]
    assert sorted(step["part_segmentation_split"] for step in steps["Bench/stool"]) == ["test", "train"]


def test_coco_numbers_steps_as_the_dataset_does_and_counts_what_it_holds(lab, manual_of):
    lab.admin.edit(manual_of(stool(True)), record("step", page=0, box=[0, 0, 99, 99], order=-1))
    manual_of(TINY_MANUAL)
    images = json.loads(export(lab.admin, "coco")["annotations.json"])["images"]
    assert [(image["step_id"], image["file_name"]) for image in images] == [
        (number, f"images/Chair/stool/step_{number}.png") for number in (0, 1)
    ]
    assert latest_job(lab).message == "Exported 1 manual as COCO."
    assert "Misc/tiny has no joining step with a mask" in latest_job(lab).result["notices"][-1]


def test_a_part_joined_to_itself_and_a_changed_part_are_named(lab, manual_of):
    manual = manual_of(stool(True))
    snapshot = lab.admin.snapshot(manual)
    parts = records_in(snapshot, "part")
    rail = next(piece for piece in records_in(snapshot, "piece") if piece["parts"] == [parts[3]["id"]])
    seat_face = int(painted(snapshot, "faces", parts[0]["id"])[0])
    lab.admin.edit(
        manual,
        record("piece", rail["id"], parts=[parts[1]["id"]]),
        {"op": "paint", "array": "faces", "label": None, "runs": [seat_face, 1]},
    )
    connections = main_data(export(lab.admin, "ikea-manual"))[0]["steps"][0]["connections"]
    assert [sorted(pair) for pair in connections] == [["1", "2"]]
    for format in ("ikea-manual", "coco"):
        export(lab.admin, format)
        [notice] = latest_job(lab).result["notices"]
        assert "step 1 uses part 1 twice" in notice
        assert "0 in step 2 changed after it was posed" in notice


def test_folders_differ_in_more_than_case_and_none_is_reserved(lab, manual_of):
    def imported(number, category, name):
        files = TINY_MANUAL | {"tiny.obj": TETRAHEDRON.replace("v 1", f"v {number}")}
        return manual_of(files, category=category, name=name)

    names = [("Stühle", "a"), ("STÜHLE", "A"), ("aux", "Con.v2"), ("Desk", "b")]
    manuals = [imported(number, *each) for number, each in enumerate(names, 1)]
    assert [each["export_id"] for each in manuals] == ["Stühle/a", "Stühle/A_2", "aux_/Con_.v2", "Desk/b"]
    path = f"manuals/{manuals[3]['id']}/"
    assert lab.admin.patch(f"/api/{path}", {"name": "lpt1"}).status_code == 400
    assert lab.admin.ok("patch", path, {"category": "stühle"})["export_id"] == "Stühle/b"
    assert lab.admin.ok("get", "manuals/", {"search": "ühle/b"})["count"] == 1

    Manual.objects.filter(pk=manuals[3]["id"]).update(category="stühle", name="NUL")  # as 0.1.1 allowed
    folders = {name.rpartition("/")[0] for name in export(lab.admin, "ikea-manual") if "parts/" in name}
    assert folders == {f"parts/{name}" for name in ("Stühle/a", "Stühle/A_2", "aux_/Con_.v2", "Stühle/NUL_")}
    assert latest_job(lab).result["notices"][0].startswith("stühle/NUL is now Stühle/NUL_")
