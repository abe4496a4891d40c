"""IKEA-Manual and COCO exports."""

import io
import json
import re

import numpy as np
import pytest
from django.core.management import call_command
from PIL import Image
from pycocotools.coco import COCO

from annotator.formats.datasets import ikea
from annotator.formats.pages.pdf import write_pdf
from tests.harness.data import DATA, needs_data
from tests.harness.exports import export
from tests.harness.manuals import decoded, main_data, records_in, stool


def picture(data):
    return np.array(Image.open(io.BytesIO(data)).convert("RGB"))


def outlines(svg):
    return sorted(re.findall(rb'<path d="([^"]*)"[^>]*?stroke:([^;]*)', svg))


def test_the_stool_comes_back_unchanged(lab, manual_of):
    assert manual_of(stool(True))["progress"] == 1
    files = export(lab.admin, "ikea-manual")
    assert {name: files[name] for name in stool(True)} == stool(True)
    step = main_data(files)[0]["steps"][0]
    colors = picture(files["mask/Chair/stool/step_0_mask.png"])
    for mask, color in zip(step["masks"], ("ff0000", "00ff4a", "9400ff"), strict=True):
        assert ((colors == list(bytes.fromhex(color))).all(axis=2) == decoded(mask)).all()


@pytest.mark.parametrize(
    "pdfs", [{}, {"0.pdf": write_pdf([(300, 300, "")] * 3), "1.pdf": stool(False)["stool.pdf"]}]
)
def test_a_step_finds_its_page_in_another_pdf_or_does_without(lab, manual_of, pdfs):
    files = {name: data for name, data in stool(True).items() if "pdfs" not in name}
    manual = manual_of(files | {f"pdfs/Chair/stool/{name}": data for name, data in pdfs.items()})
    page = manual["pages"][records_in(lab.admin.snapshot(manual), "step")[0]["page"]]
    assert page["pdf"] == (1 if pdfs else None)
    assert export(lab.admin, "ikea-manual")[ikea.INDEX] == files[ikea.INDEX]


def test_an_export_holds_the_approved_revision_and_indices_follow_the_parts(lab, manual_of):
    manual = manual_of(stool(True))
    lab.verifier.ok("post", f"documents/{manual['document']}/review/", {"action": "approve"})
    snapshot = lab.admin.snapshot(manual)
    seat, pose = records_in(snapshot, "part")[0], records_in(snapshot, "pose")[0]
    lab.annotator.edit(
        manual,
        {"op": "set", "kind": "part", "id": seat["id"], "fields": {"order": 9}},
        {"op": "delete", "kind": "pose", "id": pose["id"]},
    )
    assert export(lab.admin, "ikea-manual", False)[ikea.INDEX] == stool(True)[ikea.INDEX]
    files = export(lab.admin, "ikea-manual")
    [entry] = main_data(files)
    assert [step["parts"] for step in entry["steps"]] == [["0", "2", "1"], ["0,1,2", "3"]]
    assert entry["assembly_tree"] == [[0, 2, 1], 3]
    assert entry["geometric_equivalence_relation"] == {
        "0": ["0", "1"],
        "1": ["0", "1"],
        "2": ["2"],
        "3": ["3"],
    }
    assert files["parts/Chair/stool/03.obj"] == stool(True)["parts/Chair/stool/00.obj"]
    assert "has no pose" in lab.project.jobs.latest("created_at").result["notices"][0]


def test_subassemblies_are_sorted_as_text():
    assert ikea.piece_name([1, 2, 10, 11]) == "1,10,11,2"


def test_coco_loads_in_pycocotools(lab, manual_of, tmp_path):
    manual_of(stool(True))
    files = export(lab.admin, "coco")
    (tmp_path / "a.json").write_bytes(files["annotations.json"])
    coco = COCO(tmp_path / "a.json")
    truth = [mask for step in main_data(stool(True))[0]["steps"] for mask in step["masks"]]
    assert [each["category_id"] for each in coco.anns.values()] == [1, 1, 1, 2, 1]
    for annotation, mask in zip(coco.anns.values(), map(decoded, truth), strict=True):
        assert (decoded(coco.annToRLE(annotation)) == mask).all()
        left, top, width, height = annotation["bbox"]
        assert mask[top : top + height, left : left + width].sum() == annotation["area"]
        assert (
            picture(files[coco.imgs[annotation["image_id"]]["file_name"]]).shape[:2]
            == mask.shape
            == (794, 559)
        )


@needs_data
def test_the_real_dataset_comes_back_unchanged(lab, tmp_path):
    root, said = DATA / "ikea-manual", io.StringIO()
    call_command("import", root, project="Lab", stdout=said)
    call_command(
        "export",
        project="Lab",
        format="ikea-manual",
        out=tmp_path / "out",
        include_unapproved=True,
        stdout=said,
    )
    recoloured = ("voxlov/step_2.svg", "lunnarp/step_2.svg")
    assert said.getvalue().count("Notice") == len(recoloured)
    names = [
        sorted(path.relative_to(top) for path in top.rglob("[!.]*.*")) for top in (root, tmp_path / "out")
    ]
    assert names[0] == names[1]
    for name in names[0]:
        theirs, ours = (root / name).read_bytes(), (tmp_path / "out" / name).read_bytes()
        if name.suffix == ".png":
            assert (picture(theirs) == picture(ours)).all(), name
        elif name.suffix != ".svg":
            assert theirs == ours, name
        elif not str(name).endswith(recoloured):
            assert outlines(theirs) == outlines(ours), name
    scores = [lab.admin.ok("get", f"manuals/{each.pk}/scores/")["iou"] for each in lab.project.manuals.all()]
    assert np.mean([iou for each in scores for iou in each.values()]) == pytest.approx(0.677, abs=0.005)
    assert len(json.loads((root / ikea.INDEX).read_bytes())) == len(scores)
