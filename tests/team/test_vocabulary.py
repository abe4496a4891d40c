"""The vocabulary changes only what was asked."""

from django.core.files.uploadedfile import SimpleUploadedFile

from tests.harness.exports import MultiScan, export
from tests.harness.ops import change, label, merge, paint


def path(lab, what="vocabulary"):
    return f"projects/{lab.project.pk}/{what}/"


def categories(lab):
    return {each.pop("name"): each for each in lab.admin.ok("get", path(lab))}


def import_csv(lab, text):
    file = SimpleUploadedFile("mine.csv", text.encode())
    return lab.admin.post(f"/api/{path(lab, 'vocabulary-csv')}", {"file": file}, format="multipart")


def rename(lab, old, new, **more):
    lab.admin.job("rename-category", {"old": old, "new": new, **more})


def names(lab, scan, **query):
    return sorted(set(lab.admin.face_names(scan, **query)) - {""})


def assert_one_id_a_class(lab):
    pairs = {
        (each["benchmark_class"], each["benchmark_id"])
        for each in categories(lab).values()
        if each["benchmark_class"]
    }
    assert len(pairs) == len({name for name, _ in pairs}) == len({number for _, number in pairs})


def test_an_edit_changes_one_field_and_a_new_category_never_replaces_one(lab):
    before = categories(lab)
    lab.admin.ok("post", path(lab), {"name": "chair", "synonyms": "seat"})
    assert (
        lab.admin.post(f"/api/{path(lab)}", {"name": "Chair", "parts": "", "is_new": True}).status_code == 400
    )
    assert categories(lab) == before | {"chair": before["chair"] | {"synonyms": ["seat"]}}


def test_each_benchmark_class_has_an_id_of_its_own(lab):
    before = categories(lab)
    lab.admin.ok("post", path(lab), {"name": "chair", "benchmark_class": "table"})
    assert categories(lab)["chair"]["benchmark_id"] == before["table"]["benchmark_id"]
    lab.admin.ok("post", path(lab), {"name": "chair", "benchmark_class": "seating"})
    assert_one_id_a_class(lab)
    # A spreadsheet in which the class was changed, and the id beside it was not
    import_csv(lab, f"name,benchmark_class,benchmark_id\nbed,sleeping,{before['bed']['benchmark_id']}")
    assert_one_id_a_class(lab)
    assert categories(lab)["table"] == before["table"]
    import_csv(lab, f"name,benchmark_class,benchmark_id\npiano,piano,{before['table']['benchmark_id']}")
    assert categories(lab)["piano"]["benchmark_id"] == before["table"]["benchmark_id"]
    assert_one_id_a_class(lab)
    refusal = import_csv(lab, "name,benchmark_class,benchmark_id\na,a,90\nb,b,90").json()["detail"]
    assert refusal == "mine.csv: The classes a and b are both given the id 90."


def test_objects_and_parts_are_renamed_apart(lab, scan, review_of):
    made = label("door"), label("cabinet"), label("leaf", "door", parent="cabinet")
    lab.admin.edit(scan, *made, paint("door", 0, 5), paint("leaf", 5, 5))
    review_of(scan).do(lab.admin, "approve")
    assert lab.admin.ok("get", path(lab, "rename-category"), {"old": "door", "new": "Room door"}) == {
        "new": "room_door",
        "labels": 1,
        "scans": 1,
        "approved": 1,
    }
    cabinet, door_class = categories(lab)["cabinet"], lab.project.part_classes["door"]
    rename(lab, "door", "room door")
    assert (names(lab, scan), categories(lab)["cabinet"]) == (["cabinet.1:door.1", "room_door.1"], cabinet)
    rename(lab, "door", "leaf", of_parts=True)
    assert names(lab, scan) == ["cabinet.1:leaf.1", "room_door.1"]
    lab.project.refresh_from_db()
    assert (categories(lab)["cabinet"]["motions"]["leaf"], lab.project.part_classes["leaf"]) == (
        "rotation",
        door_class,
    )
    assert review_of(scan).get("review")["status"] == "approved"


def test_a_renaming_holds_for_the_approved_revision_for_restoring_and_for_undo(lab, scan, review_of):
    made = label("sofa"), label("chair"), label("second", "chair", 2)
    first = lab.admin.edit(scan, *made, paint("sofa", 0, 5), paint("chair", 5, 5), paint("second", 10, 5))
    review_of(scan).do(lab.admin, "approve")
    deletion = lab.admin.edit(scan, *merge("second", None))
    rename(lab, "chair", "sofa")
    assert names(lab, scan) == ["sofa.1", "sofa.2"]
    released = MultiScan(export(lab.admin, include_unapproved=False), scan["export_id"]).face_names()
    assert list(released[:15:5]) == ["sofa.1", "sofa.2", "sofa.3"]

    restoring = lab.admin.ok(
        "get", f"documents/{scan['document']}/restoring/", {"revision": first["revision"]}
    )
    lab.admin.undo(scan, lab.admin.edit(scan, *restoring["ops"]))
    assert "The project has renamed chair to sofa." in lab.admin.undo(scan, deletion)["notices"]
    assert names(lab, scan) == ["sofa.1", "sofa.2", "sofa.3"]


def test_a_name_that_is_used_again_means_the_new_thing(lab, scan, review_of):
    lab.admin.edit(scan, label("chair"), label("stool"), paint("chair", 0, 5), paint("stool", 5, 5))
    before = lab.admin.snapshot(scan)["revision"]
    rename(lab, "chair", "seat")
    rename(lab, "stool", "chair")
    after = lab.admin.edit(scan, label("new", "chair", 2), paint("new", 10, 5))["revision"]
    lab.admin.edit(scan, change("new", category="bed"))
    assert list(lab.admin.face_names(scan, revision=before)[:10:5]) == ["seat.1", "chair.1"]
    assert list(lab.admin.face_names(scan, revision=after)[:15:5]) == ["seat.1", "chair.1", "chair.2"]
