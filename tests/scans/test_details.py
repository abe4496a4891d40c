"""Fields, relations and descriptions, through the API."""

import json

import numpy as np
import pytest

from annotator.documents.models import Document
from annotator.formats.annotation import Annotation
from annotator.team.second_opinions import hand_out_copy
from tests.harness.exports import export, export_job
from tests.harness.furniture import multiscan_files, sideboard
from tests.harness.ops import change, description, label, merge, paint, relation, uid
from tests.harness.predictions import scores
from tests.harness.proposals import accept, propose
from tests.harness.rooms import study
from tests.harness.server import label_names

AWKWARD = '=1+1 <b>&"柜"\n\\u0041'


def define(lab, name, type, *choices, **more):
    body = {"name": name, "type": type, "choices": [{"name": each} for each in choices], **more}
    return lab.admin.ok("post", f"projects/{lab.project.pk}/fields/", body)


def define_kinds(lab, *names):
    return [
        lab.admin.ok("post", f"projects/{lab.project.pk}/relation-kinds/", {"name": each}) for each in names
    ]


def fill(key, **values):
    return change(key, "attributes", **values)


def details(person, scan):
    name = scan["export_id"]
    return json.loads(export(person)[f"{name}/{name}.annotations.json"]).get("joineryDetails")


def findings(person, scan):
    found = person.ok("get", f"documents/{scan['document']}/checks/")["findings"]
    return [each["text"] for each in found if each["key"].startswith("details")]


@pytest.fixture
def room(lab, scan):
    labels = label("lamp"), label("lamp2", "lamp", 2), label("desk"), label("drawer", parent="desk")
    paints = paint("lamp", 0, 50), paint("lamp2", 50, 50), paint("desk", 100, 50), paint("drawer", 150, 50)
    lab.annotator.edit(scan, *labels, *paints)
    return scan


@pytest.fixture
def material(lab):
    define(lab, "Weight (kg)", "number")
    define_kinds(lab, "stands on")
    return define(lab, "Material", "choice", "Wood", "Cast iron")


def test_a_project_that_defines_nothing_exports_nothing_more(lab, room):
    assert details(lab.admin, room) is None


@pytest.mark.parametrize("format_", ["multiscan", "gltf", "usd"])
def test_details_are_exported_by_name_and_import_into_a_project_that_lacks_them(lab, room, material, format_):
    define(lab, AWKWARD.replace("\n", ""), "text", applies_to="parts", categories=["Drawer"])
    define(lab, "uses", "choices", "pull", "plug in", is_carried=False)
    define(lab, "broken", "flag")
    note = lab.project.fields.get(type="text")
    lab.annotator.edit(
        room,
        fill("lamp", material="cast_iron", weight_kg=2, broken=False),
        fill("drawer", uses=["pull", "plug_in"], **{note.key: AWKWARD}),
        relation("lamp", "stands_on", "desk"),
        description(AWKWARD, "drawer", "desk"),
    )
    written = details(lab.admin, room)
    assert written["attributes"] == {
        "lamp.1": {"Weight (kg)": 2, "Material": "Cast iron", "broken": False},
        "desk.1:drawer.1": {note.name: AWKWARD, "uses": ["pull", "plug in"]},
    }
    assert written["relations"] == [{"kind": "stands on", "source": "lamp.1", "target": "desk.1"}]
    assert written["descriptions"] == [{"text": AWKWARD, "labels": ["desk.1:drawer.1", "desk.1"]}]

    again = lab.outsider.import_scan(export(lab.admin, format_))
    assert 'The project gained the field "Material".' in again["notices"]
    assert details(lab.outsider, again) == written
    assert lab.outsider.ok("get", f"projects/{again['project']}/definitions/")["has_descriptions"]


def test_an_import_keeps_values_that_do_not_fit_the_projects_own_field(lab, room, material):
    lab.annotator.edit(room, fill("lamp", material="wood", weight_kg=2.5))
    theirs = lab.outsider.project.fields
    theirs.create(key="w", name="weight (KG)", type="flag")
    theirs.create(
        key="m", name="material", type="choice", choices=[{"key": "x", "name": "x", "is_retired": False}]
    )
    again = lab.outsider.import_scan(export(lab.admin))
    assert details(lab.outsider, again)["attributes"] == {"lamp.1": {"weight (KG)": 2.5, "material": "Wood"}}
    assert findings(lab.outsider, again) == ["lamp.1 has a value that no longer fits: weight (KG)."]


def test_what_is_not_defined_is_refused(lab, room, material):
    cases = [
        (fill("lamp", colour="red"), 'no field with the key "colour"'),
        (fill("lamp", material="Wood"), "takes one of: wood, cast_iron"),
        (fill("lamp", weight_kg=True), "takes a number"),
        (fill("lamp", material="a\0"), "cannot be saved"),
        (fill("nothing", material="wood"), "must have the id of its label"),
        (relation("lamp", "controls", "desk"), "no kind of relation"),
        (relation("lamp", "stands_on", "lamp"), "two different labels"),
        (relation("lamp", "stands_on", "nothing"), "There is no label"),
        (description(" ", "lamp"), "needs some words"),
        (description("It points at nothing"), "cannot be saved"),
    ]
    for op, refusal in cases:
        assert refusal in lab.annotator.send(room, op).json()["detail"]


def test_two_people_conflict_only_on_the_same_field_and_undo_only_their_own(lab, room, material):
    base = lab.admin.snapshot(room)["revision"]
    first = lab.annotator.edit(room, fill("lamp", material="wood"), relation("lamp", "stands_on", "desk"))
    late = fill("lamp", material="cast_iron"), fill("lamp", weight_kg=3)
    second = lab.colleague.edit(room, *late, relation("lamp", "stands_on", "desk", "again"), base=base)
    assert second["held"] == [late[0]]
    assert lab.admin.records(room, "attributes") == {uid("lamp"): {"material": "wood", "weight_kg": 3}}
    assert len(lab.admin.records(room, "relation")) == 1
    lab.annotator.undo(room, first)
    assert lab.admin.records(room, "attributes") == {uid("lamp"): {"weight_kg": 3}}
    history = lab.admin.ok("get", f"documents/{room['document']}/history/")["results"]
    assert history[2]["summary"] == "Changed the fields of lamp.1, made a relation"


def test_details_follow_a_merge_go_with_a_deletion_and_come_back_by_undo(lab, room, material):
    said = relation("lamp2", "stands_on", "desk"), description("Both lamps", "lamp", "lamp2")
    lab.annotator.edit(
        room, fill("lamp", material="wood"), fill("lamp2", material="cast_iron", weight_kg=1), *said
    )
    before = details(lab.admin, room)
    base = lab.admin.snapshot(room)["revision"]
    merged = lab.annotator.edit(room, *merge("lamp2", "lamp"))
    now = details(lab.admin, room)
    assert now["attributes"] == {"lamp.1": {"Material": "Wood", "Weight (kg)": 1}}
    assert (now["relations"][0]["source"], now["descriptions"][0]["labels"]) == ("lamp.1", ["lamp.1"])
    deleted = lab.annotator.edit(room, *merge("lamp", None))
    assert lab.admin.records(room, "relation") == lab.admin.records(room, "description") == {}
    lab.annotator.undo(room, deleted)
    lab.annotator.undo(room, merged)
    assert details(lab.admin, room) == before

    define(lab, "broken", "flag")
    lab.annotator.edit(room, *merge("lamp2", "lamp"))
    lab.colleague.edit(room, description("Late", "lamp2"), fill("lamp2", broken=True), base=base)
    now = details(lab.admin, room)
    assert (now["descriptions"][1]["labels"], now["attributes"]["lamp.1"]["broken"]) == (["lamp.1"], True)


@pytest.mark.parametrize(
    ("kind", "kept", "gained", "late"),
    [("physics", "mass", "friction", "joint_damping"), ("inside", "depth", "width", "shelves")],
)
def test_physics_and_insides_follow_a_merge_as_fields_do(lab, room, kind, kept, gained, late):
    lab.annotator.edit(room, change("lamp", kind, **{kept: 1}), change("lamp2", kind, **{kept: 2, gained: 2}))
    base = lab.admin.snapshot(room)["revision"]
    lab.annotator.undo(room, lab.annotator.edit(room, *merge("lamp2", "lamp")))
    assert lab.admin.records(room, kind)[uid("lamp")] == {kept: 1}
    lab.annotator.edit(room, *merge("lamp2", "lamp"))
    lab.colleague.edit(room, change("lamp2", kind, **{late: 3}), base=base)
    assert lab.admin.records(room, kind)[uid("lamp")] == {kept: 1, gained: 2, late: 3}


@pytest.mark.parametrize("kind", ["attributes", "physics"])
def test_undoing_a_first_value_spares_those_that_a_colleague_has_added(lab, room, kind):
    for name in ("mass", "friction"):
        define(lab, name, "number")
    first = lab.annotator.edit(room, change("lamp", kind, mass=2), change("desk", kind, mass=2))
    lab.colleague.edit(room, change("lamp", kind, friction=1), change("desk", kind, mass=3))
    assert lab.annotator.undo(room, first)["notices"] == ["Undo skipped 1 record that had been edited since."]
    assert lab.admin.records(room, kind) == {uid("lamp"): {"friction": 1}, uid("desk"): {"mass": 3}}


def test_changing_a_definition_loses_no_value_and_says_what_it_touches(lab, room, material):
    lab.annotator.edit(room, fill("lamp", material="wood"), fill("desk", material="cast_iron"))
    path = f"fields/{material['id']}/"
    lab.admin.ok("patch", path, {"name": "Stuff", "type": "choices"})
    fewer = {"choices": [{"key": "wood", "name": "Oak"}]}
    refused = lab.admin.patch(f"/api/{path}", fewer)
    assert (refused.status_code, refused.json()["detail"][:18]) == (409, '1 value of "Stuff"')
    lab.admin.ok("patch", path, fewer | {"keep_unfit": True})
    kept = {"lamp.1": {"Stuff": ["Oak"]}, "desk.1": {"Stuff": ["Cast iron"]}}
    assert details(lab.admin, room)["attributes"] == kept
    assert findings(lab.admin, room) == ["desk.1 has a value that no longer fits: Stuff."]

    assert lab.admin.ok("get", f"{path}uses/") == {"uses": 2}
    lab.admin.ok("patch", path, {"is_retired": True})
    assert "are left out: Stuff." in str(export_job(lab.admin)[0]["result"]["notices"])
    lab.admin.ok("patch", path, {"is_retired": False, "choices": [{"name": "Oak"}, {"name": "Cast iron"}]})
    assert (details(lab.admin, room)["attributes"], findings(lab.admin, room)) == (kept, [])


def test_a_faulty_definition_is_refused(lab, material):
    cases = [
        {"name": " material ", "type": "text"},
        {"name": "a\x1b", "type": "text"},
        {"name": "a", "type": "choice"},
        {"name": "a", "type": "choice", "choices": [{"name": "x"}, {"name": "X"}]},
    ]
    for body in cases:
        assert lab.admin.post(f"/api/projects/{lab.project.pk}/fields/", body).status_code == 400, body


def test_required_fields_are_checked_where_they_apply_and_follow_a_renamed_category(lab, room):
    assert findings(lab.admin, room) == []
    define(lab, "watts", "number", is_required=True, categories=["lamp"])
    define(lab, "locked", "flag", is_required=True, applies_to="parts")
    lab.annotator.edit(room, fill("lamp", watts=0))
    assert findings(lab.admin, room) == ["lamp.2 lacks: watts.", "desk.1:drawer.1 lacks: locked."]
    lab.annotator.edit(room, fill("drawer", locked=False))
    lab.admin.job("rename-category", {"old": "lamp", "new": "light"})
    assert findings(lab.admin, room) == ["light.2 lacks: watts."]


def test_details_stay_with_a_scan_that_moves_to_a_scene_with_the_same_names(lab, room, material):
    lab.annotator.edit(room, fill("lamp", material="wood"), description("The lamp", "lamp", "desk"))
    lab.annotator.edit(room, relation("lamp", "stands_on", "desk"))
    before = details(lab.admin, room)
    other = lab.admin.import_scan(multiscan_files(*sideboard().build(), "other"))
    lab.admin.edit(other, label("theirs", "lamp"))
    moved = lab.admin.ok("post", f"scans/{room['id']}/move/", {"scene": other["scene"]})
    assert uid("theirs") in lab.admin.records(moved, "attributes")
    assert details(lab.admin, moved) == before


def test_agreement_compares_the_details_of_labels_that_overlap(lab, room, material):
    lab.annotator.edit(room, fill("lamp", material="wood"), fill("desk", material="wood"))
    lab.annotator.edit(room, relation("lamp", "stands_on", "desk"), relation("lamp2", "stands_on", "desk"))
    hand_out_copy(original := Document.objects.get(pk=room["document"]), lab.admin.user, lab.colleague.user)
    copy = {"document": original.copies.get().pk}
    labels = label("a", "lamp", 7), label("b", "lamp", 8), label("c", "desk")
    lab.colleague.edit(copy, *labels, paint("a", 0, 50), paint("b", 50, 50), paint("c", 100, 100))
    lab.colleague.edit(copy, fill("a", material="wood"), relation("a", "stands_on", "c"))
    found = lab.verifier.ok("get", f"documents/{copy['document']}/agreement/")["scores"]
    assert (found["Same Material"], found["F1 of relations"]) == (0.5, pytest.approx(2 / 3))


def test_what_is_left_out_of_scoring_counts_neither_way(lab):
    starter = lab.admin.ok("get", f"projects/{lab.project.pk}/starter-fields/")[-1]
    key = define(lab, starter["name"], starter["type"])["key"]
    scans = [lab.admin.import_scan(multiscan_files(*sideboard().build(), name)) for name in "ab"]
    first, second = (f"{each['export_id']}.json" for each in scans)
    answers = {first: export(lab.admin, "points")[f"answers/{first}"], second: {"objects": []}}
    assert scores(lab.admin, answers)["Object instances"]["cabinet"][0] == pytest.approx(0.5)
    (cabinet,) = (
        uuid for uuid, name in label_names(lab.admin.snapshot(scans[1])).items() if name == "cabinet.1"
    )
    lab.admin.edit(scans[1], fill("", **{key: True}) | {"id": cabinet})
    assert scores(lab.admin, answers)["Object instances"]["cabinet"][0] == pytest.approx(1)


def test_standing_and_hanging_are_proposed_from_contact_and_carried_to_a_rescan(lab):
    mesh, annotation = study().build()
    scan = lab.admin.import_scan(multiscan_files(mesh, annotation, "first"))
    names = label_names(lab.admin.snapshot(scan))
    ids, path = {name: uuid for uuid, name in names.items()}, f"scans/{scan['id']}/suggest-relations/"
    assert lab.annotator.ok("get", path) == {"relations": []}
    define_kinds(lab, "Stands on", "hangs on")
    proposed = lab.annotator.ok("get", path)["relations"]
    assert {(names[each["source"]], each["kind"], names[each["target"]]) for each in proposed} == {
        *((name, "stands_on", "floor.1") for name in ("table.1", "box.1", "cabinet.1")),
        ("book.1", "stands_on", "table.1"),
        ("clothes.1", "hangs_on", "wall.1"),
    }
    define(lab, "title", "text")
    define(lab, "open", "flag", is_carried=False)
    ops = [change(str(each), "relation") | {"fields": each} for each in proposed]
    ops += [fill("", title="Emma", open=True) | {"id": ids["book.1"]}]
    ops += [change("d", "description", text="Open the drawer", labels=[ids["cabinet.1:drawer.1"]])]
    lab.annotator.edit(scan, *ops)
    assert lab.annotator.ok("get", path) == {"relations": []}

    annotation = Annotation([], np.full(len(mesh.faces), -1))
    rescan = lab.admin.import_scan(multiscan_files(mesh, annotation, "second"), scene=scan["scene"])
    accept(lab.annotator, rescan, propose(lab.annotator, rescan, task="rescan", source=scan["id"])["items"])
    assert lab.admin.records(rescan, "attributes") == {ids["book.1"]: {"title": "Emma"}}
    for kind in ("relation", "description"):
        assert lab.admin.records(rescan, kind) == lab.admin.records(scan, kind)
