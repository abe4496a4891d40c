import io
import json

import msgspec
import numpy as np
import pytest
from django.core.management import call_command

from annotator.documents.models import Document
from annotator.formats.datasets import ikea
from annotator.team.second_opinions import hand_out_copy
from tests.harness.exports import export
from tests.harness.manuals import decoded, main_data, records_in, stool
from tests.harness.predictions import scores, send, tables_in

FILE = "mine.json"


@pytest.fixture
def manual(manual_of):
    return manual_of(stool(True))


@pytest.fixture
def entry(lab, manual):
    return main_data(export(lab.admin, "ikea-manual"))[0]


def accept_all(person, manual):
    """How many steps were offered."""
    count = 0
    while step := person.ok("get", f"manuals/{manual['id']}/prediction/")["next"]:
        person.edit(manual, *step["ops"], origin="machine")
        count += 1
        assert count < 10
    return count


def test_an_export_is_perfect_against_itself_and_worse_once_damaged(lab, entry):
    tables = scores(lab.admin, {FILE: [entry]})
    assert list(tables["Assembly plans"]) == ["The model", "GeoCluster", "All parts in one step"]
    assert tables["Assembly plans"]["The model"] == [1] * 6
    mask, pose, on_mask, true_on_mask = tables["Masks and poses"].values()
    assert (mask, pose, on_mask) == ([1], [1], true_on_mask)

    first, count = entry["steps"][0], sum(len(step["parts"]) for step in entry["steps"])
    pixels = np.flatnonzero(whole := decoded(first["masks"][0]))
    whole.flat[pixels[::2]] = False
    first["masks"][:2] = msgspec.to_builtins(ikea.encode_mask(whole)), None
    first["extrinsics"][0][0][3] += 100
    entry["assembly_tree"] = list(range(entry["parts_ct"]))
    tables = scores(lab.admin, {FILE: [entry]})
    assert tables["Masks and poses"]["Mask IoU"] == pytest.approx([1 - 1.5 / count], abs=1e-3)
    assert tables["Masks and poses"]["Pose IoU"] == pytest.approx([1 - 1 / count])
    plans = tables["Assembly plans"]
    assert plans["The model"] == plans["All parts in one step"]
    assert plans["The model"][:2] == pytest.approx([1, 1 / len(entry["steps"])])


def test_with_no_files_the_command_scores_the_baselines(lab, manual):
    call_command("score", "--project", "Lab", "--include-unapproved", "--json", stdout=(out := io.StringIO()))
    assert list(tables_in(json.loads(out.getvalue()))["Assembly plans"]) == [
        "GeoCluster",
        "All parts in one step",
    ]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"assembly_tree": [0, [1, 1]]}, "each at most once"),
        ({"assembly_tree": [0, "1"]}, "part numbers"),
        ({"assembly_tree": [0, 99]}, "part 99"),
        ({"steps": [{"step_id": 0, "parts": ["0", "1"], "masks": [None]}]}, "for each of its parts"),
        (
            {"steps": [{"step_id": 0, "parts": ["0"], "masks": [{"size": [2, 2], "counts": "4"}]}]},
            "size [2, 2]",
        ),
    ],
)
def test_bad_predictions_are_refused_by_file_and_cause(lab, manual, change, cause):
    for action in ("score", "propose"):
        job = send(
            lab.admin, {FILE: [{"category": manual["category"], "name": manual["name"]} | change]}, action
        )
        assert job["message"].startswith(FILE)
        assert cause in job["message"]


def test_predictions_annotate_a_bare_manual_and_leave_done_work_alone(lab, manual, entry, manual_of):
    bare = manual_of(stool(False))
    given = [entry, entry | {"category": bare["category"], "name": bare["name"]}]
    assert send(lab.admin, {FILE: given}, "propose")["status"] == "done"
    assert (accept_all(lab.annotator, manual), accept_all(lab.annotator, bare)) == (0, len(entry["steps"]))
    tables = scores(lab.admin, {FILE: given[1:]})
    assert (tables["Assembly plans"]["The model"], tables["Masks and poses"]["Mask IoU"]) == ([1] * 6, [1])

    piece = next(iter(lab.annotator.records(bare, "pose")))
    lab.annotator.edit(bare, {"op": "delete", "kind": "pose", "id": piece})
    (op,) = lab.annotator.ok("get", f"manuals/{bare['id']}/prediction/")["next"]["ops"]
    assert (op["kind"], op["id"]) == ("pose", piece)


def test_a_second_annotator_who_has_done_nothing_agrees_in_nothing(lab, manual):
    hand_out_copy(Document.objects.get(pk=manual["document"]), lab.admin.user, lab.colleague.user)
    copy = Document.objects.get(original=manual["document"])
    assert set(lab.verifier.ok("get", f"documents/{copy.pk}/agreement/")["scores"].values()) == {0}


def test_predictions_follow_their_parts_and_go_out_of_date_with_them(lab, entry, manual_of):
    bare = manual_of(stool(False), name="bare")
    name, path = {"category": bare["category"], "name": "bare"}, f"manuals/{bare['id']}/prediction/"
    tree_alone = name | {"assembly_tree": entry["assembly_tree"]}
    assert "only steps can be offered" in send(lab.admin, {FILE: [tree_alone]}, "propose")["message"]
    send(lab.admin, {FILE: [entry | name]}, "propose")
    seat = records_in(lab.admin.snapshot(bare), "part")[0]["id"]
    lab.admin.edit(bare, {"op": "relabel", "array": "faces", "source": seat, "target": None})
    assert lab.admin.ok("get", path)["next"]["notes"][0].endswith("the pieces 0; 2; 1")
    assert lab.admin.ok("get", path, {"step_id": 1})["next"] is None
