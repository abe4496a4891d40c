import pytest

from tests.harness.meshes import ply_bytes, sheet
from tests.harness.ops import change, label, merge, paint, uid


@pytest.fixture
def base(lab, scan):
    return lab.admin.edit(scan, label("a"), label("b"), paint("a", 100, 5))["revision"]


@pytest.fixture
def rescan(lab, scan):
    return lab.admin.import_scan(
        {"again.ply": ply_bytes(sheet((0, 0, 0), (1, 0, 0), (0, 1, 0)))}, scene=scan["scene"]
    )


def test_a_stale_tab_does_not_overwrite_a_colleague(lab, scan, base):
    lab.colleague.edit(scan, paint("a", 2, 2))
    late = lab.annotator.edit(scan, paint("b", 0, 5), base=base)
    assert lab.annotator.face_names(scan)[:5].tolist() == ["b.1", "b.1", "a.1", "a.1", "b.1"]
    assert late["held"] == [paint("b") | {"runs": [2, 2]}]
    lab.annotator.edit(scan, *late["held"])
    assert set(lab.annotator.face_names(scan)[:5]) == {"b.1"}


def test_own_queued_edits_do_not_conflict_but_another_device_does(lab, scan, base):
    lab.annotator.edit(scan, paint("a", 0, 2), base=base, client="laptop")
    assert not lab.annotator.edit(scan, paint("b", 0, 2), base=base, client="laptop")["held"]
    assert lab.annotator.edit(scan, paint("a", 0, 2), base=base, client="desktop")["held"]


def test_only_the_same_field_conflicts(lab, scan, base):
    lab.colleague.edit(scan, change("a", category="sofa"))
    assert lab.annotator.edit(scan, change("a", category="bed"), base=base)["held"]
    assert not lab.annotator.edit(scan, change("a", number=3), paint("a", 0, 1), base=base)["held"]
    assert lab.annotator.face_names(scan)[0] == "sofa.3"


def test_two_new_labels_of_one_name_get_two_numbers_even_in_two_scans(lab, scan, rescan):
    lab.colleague.edit(rescan, label("theirs", "chair", 3), paint("theirs", 0, 1))
    late = lab.annotator.edit(scan, label("mine", "chair", 3), paint("mine", 0, 1), base=1)
    assert (lab.annotator.face_names(rescan)[0], lab.annotator.face_names(scan)[0]) == ("chair.3", "chair.4")
    assert late["notices"] == ["chair.3 was taken, so yours is chair.4."]


def test_late_paint_and_late_parts_follow_a_merge(lab, scan, base):
    lab.colleague.edit(scan, *merge("a", "b"))
    lab.annotator.edit(scan, paint("a", 0, 1), label("door", parent="a"), paint("door", 1, 1), base=base)
    assert lab.annotator.face_names(scan)[:2].tolist() == ["b.1", "b.1:door.1"]
    assert uid("a") not in lab.annotator.records(scan, "label")


def test_late_paint_revives_a_deleted_part_and_its_object(lab, scan, base):
    base = lab.admin.edit(scan, label("door", parent="b"))["revision"]
    lab.colleague.edit(scan, *merge("door", None), *merge("b", None))
    late = lab.annotator.edit(scan, paint("door", 0, 1), base=base)
    assert lab.annotator.face_names(scan)[0] == "b.1:door.1"
    assert "door.1 had been deleted" in late["notices"][0]


def test_a_late_delete_spares_a_colleagues_new_paint(lab, scan, base):
    lab.colleague.edit(scan, paint("a", 0, 2))
    late = lab.annotator.edit(scan, *merge("a", None), base=base)
    assert lab.annotator.face_names(scan).nonzero()[0].tolist() == [0, 1]
    assert "still in use" in late["notices"][0]


def test_two_labels_made_parts_of_each_other_leave_one_an_object(lab, scan, base):
    lab.colleague.edit(scan, change("a", parent=uid("b")))
    lab.annotator.edit(scan, change("b", parent=uid("a")), base=base)
    assert sorted("parent" in fields for fields in lab.annotator.records(scan, "label").values()) == [
        False,
        True,
    ]


def test_names_are_shared_by_a_scene_but_merging_is_not(lab, scan, base, rescan):
    lab.colleague.edit(rescan, label("door", parent="a"), paint("door", 0, 1))
    lab.annotator.edit(scan, change("a", category="cabinet"))
    lab.annotator.edit(scan, *merge("a", "b"))
    assert lab.annotator.face_names(scan)[100] == "b.1"
    assert lab.annotator.face_names(rescan)[0] == "cabinet.1:door.1"
    log = lab.colleague.ok("get", f"documents/{rescan['document']}/log/")
    assert [op["label"] for entry in log["entries"] for op in entry["effects"] if op["op"] == "paint"] == [
        uid("door")
    ]
