"""Whatever is wrong with an upload, it becomes a whole document or a message that names the cause."""

import json
import logging
from random import Random

import pytest
import trimesh
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from PIL import Image

from annotator.documents.models import Document
from annotator.projects.storage import walk
from tests.harness.captures import drawn_shots, folder_files, phone_files
from tests.harness.exports import export
from tests.harness.fuzzing import EFFORT, damaged
from tests.harness.installation import CABINET, annotate
from tests.harness.manuals import TETRAHEDRON, stool, svg_page
from tests.harness.ops import paint
from tests.harness.predictions import send

SHAPES = """<g transform="rotate(10) scale(1.5)" stroke="black" stroke-width="2" fill="none">
<path d="M20 20H80V60a10 10 0 0 1-10 10C50 75 30 75 20 60Z"/><circle cx="50" cy="40" r="8"/></g>
<rect x="130" y="20" width="40" height="30" rx="4"/><polygon points="130,60 170,60 150,90"/>"""


def exported_cabinet(lab, format):
    with transaction.atomic():
        annotate(lab.admin, lab.admin.import_scan(CABINET))
        files = export(lab.admin, format)
        transaction.set_rollback(True)
    return {name: data for name, data in files.items() if name.startswith(("scene_", "scans/"))}


def textured(file_type):
    box = trimesh.creation.box()
    box.visual = trimesh.visual.TextureVisuals(
        box.vertices[:, :2] + 0.5, image=Image.new("RGB", (4, 4), "red")
    )
    if file_type == "gltf":
        return trimesh.exchange.gltf.export_gltf(box.scene())
    text, others = trimesh.exchange.obj.export_obj(box, return_texture=True)
    return {"box.obj": text.encode(), **others}


SAMPLES = {
    "multiscan": lambda lab: exported_cabinet(lab, "multiscan"),
    "scannet": lambda lab: exported_cabinet(lab, "scannet"),
    "gltf": lambda lab: textured("gltf"),
    "obj": lambda lab: textured("obj"),
    "svg": lambda lab: {"a.svg": svg_page(SHAPES).encode(), "a.obj": TETRAHEDRON.encode()},
    "pdf": lambda lab: stool(False),
    "ikea-manual": lambda lab: stool(True),
    "frames": lambda lab: folder_files(drawn_shots(2)),
    "phone": lambda lab: phone_files(drawn_shots(2)),
}


@pytest.mark.parametrize("sample", SAMPLES)
def test_a_damaged_upload_is_imported_whole_or_refused(lab, sample, caplog):
    files = SAMPLES[sample](lab)
    weights = [8 if name.endswith(("json", "jsonl", "gltf")) else 1 for name in files]
    for seed in range(10 * EFFORT):
        random, before = Random(f"{sample}{seed}"), set(walk(""))
        (name,) = random.choices(list(files), weights)
        with transaction.atomic():
            job = lab.admin.upload(files | {name: damaged(files[name], random)})
            if job["status"] == "failed":
                for capture in job["result"].get("captures", []):  # its raw files are kept, to try again
                    lab.admin.ok("delete", f"captures/{capture}/")
                assert (set(walk("")), Document.objects.count()) == (before, 0), (seed, name)
            for noun, format in (("scan", "multiscan"), ("manual", "coco")):
                for pk in job["result"].get(f"{noun}s", []):
                    document = lab.admin.ok("get", f"{noun}s/{pk}/")["document"]
                    lab.admin.ok("get", f"documents/{document}/checks/")
                    wanted = {"format": format, "include_unapproved": True}
                    lab.admin.ok("post", f"projects/{lab.project.pk}/exports/", wanted)
            transaction.set_rollback(True)
        assert not [each for each in caplog.records if each.levelno >= logging.ERROR], (seed, name)


@pytest.mark.parametrize("kind", ["scan", "manual"])
def test_damaged_predictions_are_scored_and_offered_or_refused(lab, kind, caplog):
    if kind == "scan":
        annotate(lab.admin, scan := lab.admin.import_scan(CABINET))
        name = f"answers/{scan['export_id']}.json"
        text = export(lab.admin, "points")[name]
        lab.admin.edit(scan, paint(None, 0, 300))
    else:
        (manual,) = lab.admin.upload(stool(False), category="Chair", name="stool")["result"]["manuals"]
        name = "main_data.json"
        text = json.dumps(
            [json.loads(stool(True)[name])[0] | {"category": "Chair", "name": "stool"}]
        ).encode()
    offered = 0
    for seed in range(12 * EFFORT):
        files = {name: damaged(text, Random(seed))}
        send(lab.admin, files)
        if send(lab.admin, files, "propose")["status"] == "done":
            offered += 1
            if kind == "scan":
                lab.admin.ok("post", f"scans/{scan['id']}/proposals/", {"wanted": {"task": "predictions"}})
            else:
                lab.admin.ok("get", f"manuals/{manual}/prediction/")
        assert not [each for each in caplog.records if each.levelno >= logging.ERROR], seed
    assert 0 < offered < 12 * EFFORT


@pytest.mark.parametrize("what", ["roster", "vocabulary-csv"])
def test_a_damaged_table_is_read_or_refused(lab, what):
    path = f"/api/projects/{lab.project.pk}/{what}/"
    table = b'username,role\nfirst,annotator\n"second",verifier\n'
    if what != "roster":
        table = b"\n".join(lab.admin.get(path).content.split(b"\n")[:12])
    for seed in range(30 * EFFORT):
        file = SimpleUploadedFile("a.csv", damaged(damaged(table, Random(seed)), Random(-seed)))
        assert lab.admin.post(path, {"file": file}, "multipart").status_code < 500, seed
