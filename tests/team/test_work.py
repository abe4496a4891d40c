import csv
import io

import pytest
from PIL import Image

from tests.harness.exports import export
from tests.harness.meshes import ply_bytes, sheet
from tests.harness.ops import label, paint

SHEET = sheet((0, 0, 0), (1, 0, 0), (0, 1, 0))


def work(person, view, **more):
    return person.ok("get", "work/", {"view": view, **more})["results"]


def names(person, view, **more):
    return [row["name"] for row in work(person, view, **more)]


def take(person):
    answer = person.post(f"/api/projects/{person.project.pk}/next/").json()
    return answer.get("name") or answer["detail"]


def test_only_accepted_scans_are_handed_out_and_each_once(lab):
    a, b, c, d = (lab.admin.import_scan({f"{name}.ply": ply_bytes(SHEET)}) for name in "abcd")
    assert "wait for an admin" in take(lab.annotator)
    lab.admin.bulk("approve", b, c, d, phases=["quality"])
    lab.admin.bulk("send_back", a, phases=["quality"], reason="Full of holes.")
    outcome = lab.admin.bulk("assign", a, c, assignee="verifier", phases=["boxes"])
    assert (outcome["done"], [text[:35] for text in outcome["refusals"]]) == (
        1,
        ["a: It was rejected for its quality."],
    )
    assert [take(lab.annotator), take(lab.colleague), take(lab.annotator)] == ["b", "d", "Nothing is free."]
    assert names(lab.annotator, "assigned") == names(lab.admin, "all", assignee="annotator") == ["b"]

    lab.admin.ok("delete", f"memberships/{lab.colleague.user.memberships.get().pk}/")
    assert take(lab.annotator) == "d"
    assert "scene_00000_00/scene_00000_00.ply" not in export(lab.admin)


def test_lists_follow_the_work_and_the_dashboard_counts_it(lab, finished):
    assert names(lab.annotator, "recent") == ["sheet"]
    finished.do(lab.annotator, "submit")
    assert (names(lab.verifier, "queue"), names(lab.colleague, "queue")) == (["sheet"], [])
    finished.do(lab.verifier, "send_back", "labels", reason="=1+1")
    finished.do(lab.verifier, "approve", "boxes", "motion")
    assert work(lab.annotator, "assigned")[0]["phases"][1]["reason"] == "=1+1"

    summary = lab.admin.ok("get", f"projects/{lab.project.pk}/dashboard/")
    (person,) = summary["people"]
    assert (person["title"], person["passed"], person["sent_back"]) == ("annotator", 2, 1)
    assert person["minutes"] == pytest.approx(sum(phase["minutes"] for phase in summary["phases"]))
    assert person["minutes"] > 0
    assert {(each["name"], each["count"]) for each in summary["categories"]} == {("floor", 1), ("rug", 1)}
    table = lab.admin.get(f"/api/projects/{lab.project.pk}/progress-csv/").content.decode("utf-8-sig")
    assert [row["reason"] for row in csv.DictReader(io.StringIO(table))] == ["", "'=1+1", "", ""]


def test_a_hidden_test_hides_the_original_and_is_scored(lab, scan, finished, review_of):
    finished.do(lab.admin, "approve")
    lab.admin.bulk("copy", scan, assignee="colleague")
    (row,) = work(lab.colleague, "assigned")
    copy = {"document": row["id"]}
    assert (row["name"], row["export_id"]) == ("sheet", "scene_00000_00")
    assert not lab.colleague.face_names(copy).any()
    for hidden in (f"documents/{scan['document']}/", f"scans/{scan['id']}/", f"{finished.path}/history/"):
        assert lab.colleague.get(f"/api/{hidden}").status_code == 404

    lab.colleague.edit(
        copy, label("x", "floor", 7), label("y", "rug"), paint("x", 0, 100), paint("y", 100, 50)
    )
    scores = review_of(copy).get("agreement", lab.verifier)["scores"]
    assert scores == pytest.approx({"Area in the same category": 0.75, "Mean IoU of objects": 0.75})
    picture = Image.open(io.BytesIO(lab.verifier.get(f"/api/documents/{row['id']}/differences/").content))
    assert picture.getbbox()
    assert (names(lab.admin, "all"), names(lab.admin, "copies")) == (["sheet"], ["sheet"])
    assert sum(name.endswith(".ply") for name in export(lab.admin)) == 1


def test_deleted_documents_and_projects_come_back_from_the_bin(lab, scan):
    project = f"projects/{lab.project.pk}/"
    lab.admin.ok("delete", f"scans/{scan['id']}/")
    (row,) = work(lab.admin, "bin")
    lab.admin.ok("delete", project)
    assert (
        lab.annotator.ok("get", "projects/")["count"]
        == lab.annotator.ok("get", "projects/bin/")["count"]
        == 0
    )
    assert lab.annotator.post(f"/api/{project}restore/").status_code == 404
    assert lab.admin.ok("get", "projects/bin/")["count"] == 1
    lab.admin.ok("post", f"{project}restore/")
    lab.admin.ok("post", f"{row['path']}restore/")
    assert names(lab.annotator, "all") == ["sheet"]


def test_a_password_link_cannot_open_an_account_that_reaches_further(lab):
    def link(person):
        membership = lab.project.memberships.get_or_create(user=person.user, defaults={"role": "annotator"})[
            0
        ]
        return lab.admin.post(f"/api/memberships/{membership.pk}/password-link/")

    assert link(lab.annotator).status_code == 201
    assert link(lab.outsider).status_code == 400
