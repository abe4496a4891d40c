import json
import re
from pathlib import Path
from uuid import uuid4

import pytest

from annotator.documents.arrays import CHUNK
from tests.harness.meshes import ply_bytes, sheet
from tests.harness.ops import change, label, merge, paint, uid

# The browser's tests apply the same cases.
CASES = Path(__file__).with_name("patch_cases.json").read_text()


@pytest.mark.parametrize(
    "case", json.loads(re.sub(r"@(\w)", lambda key: uid(key[1]), CASES)), ids=lambda case: case["name"]
)
def test_shared_cases_apply_and_undo(lab, scan, case):
    lab.annotator.edit(scan, label("a"), label("b"))
    before = lab.annotator.snapshot(scan)["ops"]
    entry = lab.annotator.edit(scan, *case["ops"])
    assert "".join(name[:1] or "-" for name in lab.annotator.face_names(scan)[:10]) == case["faces"]
    assert lab.annotator.records(scan, "label") == case["labels"]
    lab.annotator.undo(scan, entry)
    assert lab.annotator.snapshot(scan)["ops"] == before


def test_a_retry_is_applied_once(lab, scan):
    patch = {"id": str(uuid4()), "base": 1}
    first = lab.annotator.edit(scan, label("a"), paint("a", 0, 5), **patch)
    lab.annotator.edit(scan, paint(None, 0, 5))
    assert lab.annotator.edit(scan, label("a"), paint("a", 0, 5), **patch) == first
    assert not lab.annotator.face_names(scan).any()
    assert lab.colleague.send(scan, paint(None, 0, 1), **patch).status_code == 400


@pytest.mark.parametrize(
    ("op", "cause"),
    [
        (paint("a", 199, 2), "past the last"),
        (paint("a", 5, 2, 6, 1), "must not overlap"),
        (paint("a", 5), "pairs"),
        (paint("a", -1, 2), "not valid"),
        (paint("unknown", 0, 1), "no label"),
        (paint("a", 0, 1) | {"array": "pixels"}, "no label array"),
        (change("a", kind="sofa"), "no record kind"),
        (change("a", colour="red"), "colour"),
        (label("b", "two words"), "category"),
        (label("b", "remover"), "discards"),
        (label("b", parent="unknown"), "no label"),
        (change("unknown", "traits", mobility="fixed"), "id of its label"),
        (change("a", "traits", base=uid("a")), "rides on it"),
        (change("second", "frame", up="+y", metres_per_unit=1), "one frame"),
        ({"op": "delete", "kind": "frame", "id": "0" * 32}, "not deleted"),
    ],
)
def test_a_bad_patch_is_refused_whole(lab, scan, op, cause):
    before = lab.annotator.snapshot(scan)
    response = lab.annotator.send(scan, label("a"), paint("a", 0, 3), op)
    assert response.status_code == 400
    assert cause in response.json()["detail"]
    assert lab.annotator.snapshot(scan) == before


@pytest.mark.parametrize("body", [b"", b"{", b"\xff", b"[" * 100_000, b'{"id": 1}'], ids=range(5))
def test_a_body_that_is_no_patch_is_refused(lab, scan, body):
    path = f"/api/documents/{scan['document']}/patches/"
    assert lab.annotator.post(path, body, content_type="application/json").status_code == 400


def test_runs_cross_chunks_and_progress_follows_area(lab):
    scan = lab.admin.import_scan({"big.ply": ply_bytes(sheet((0, 0, 0), (1, 0, 0), (0, 1, 0), (200, 100)))})
    lab.annotator.edit(scan, label("a"), label("b"), paint("a", CHUNK - 2, 10_000, 39_999, 1))
    lab.annotator.edit(scan, *merge("a", "b"))
    assert lab.annotator.face_names(scan).nonzero()[0].tolist() == [*range(CHUNK - 2, CHUNK + 9998), 39_999]
    assert lab.annotator.ok("get", f"scans/{scan['id']}/")["progress"] == pytest.approx(0.25, abs=1e-3)


def test_every_earlier_revision_can_be_read(lab, scan):
    seen = {}
    for ops in (
        [label("a"), label("b"), paint("a", 0, 9)],
        [paint("b", 5, 9)],
        merge("a", "b"),
        [change("b", number=4)],
    ):
        revision = lab.annotator.edit(scan, *ops)["revision"]
        seen[revision] = lab.annotator.snapshot(scan)["ops"]
    assert {revision: lab.annotator.snapshot(scan, revision=revision)["ops"] for revision in seen} == seen


def test_the_answer_brings_what_others_did(lab, scan):
    theirs = lab.colleague.edit(scan, label("a"), paint("a", 0, 2))
    patch = {"id": str(uuid4()), "base": 1, "ops": [label("b")]}
    receipt = lab.annotator.ok("post", f"documents/{scan['document']}/patches/?after=1", patch)
    assert receipt["log"] == {"revision": 2, "more": False, "entries": [theirs]}
    assert receipt["entry"]["revision"] == 3
