"""The format `frames` and the workspace's photos, on a drawn capture of a box with a red mark."""

import gzip
from types import SimpleNamespace

import numpy as np
import pytest

from annotator.documents.models import Document
from annotator.documents.runs import to_runs
from annotator.formats.packed import unpack_arrays
from annotator.geometry.mesh.triangles import transform_points
from annotator.team.second_opinions import hand_out_copy
from tests.harness.captures import BOX, COLORS, drawn_shots, folder_files, phone_files, true_colors
from tests.harness.exports import MultiScan, export, export_job, unzipped
from tests.harness.frames import ExportedFrames, is_red, mesh_of, painting, picture, to_capture
from tests.harness.ops import change, mark_private, uid

SLIDE = {"kind": "translation", "origin": [0, 0, 0.5], "axis": [0, 0, 1], "limits": [0, 0.2]}
SLIDE |= {"state": 0, "closed_at": "lower"}


def labelled(lab, files):
    """The box is a chest, and its mark a lid."""
    scan = lab.admin.import_scan(files)
    mesh = mesh_of(b"".join(lab.admin.get(f"/api/scans/{scan['id']}/mesh/").streaming_content))
    (alignment,) = lab.admin.records(scan, "alignment").values()
    centres = transform_points(np.reshape(alignment["to_capture"], (4, 4)), mesh.centroids)
    kinds = {name: (true_colors(centres) == color).all(axis=1) for name, color in COLORS.items()}
    ops = *painting(kinds["floor"], "floor"), *painting(kinds["box"], "chest")
    lab.annotator.edit(
        scan,
        *ops,
        *painting(kinds["mark"], "lid", parent="chest"),
        change("lid", "joint") | {"fields": SLIDE},
    )
    return SimpleNamespace(scan=scan, name=scan["export_id"], path=f"scans/{scan['id']}/photos/", **kinds)


def iou(one, other):
    return (one & other).sum() / (one | other).sum()


def test_masks_lie_on_the_things_in_the_photos_and_pycocotools_reads_them(lab, tmp_path):
    room = labelled(lab, folder_files(drawn_shots()))
    lab.project.fields.create(key="note", name="note", type="text")
    lab.annotator.edit(room.scan, change("lid", "attributes", note="Tür"))
    job = lab.admin.job("exports", {"format": "frames", "include_unapproved": True, "every": 3})
    files = unzipped(b"".join(lab.admin.get(f"/api/jobs/{job['id']}/download/").streaming_content))
    frames, dataset = ExportedFrames(files, room.name), export(lab.admin)
    coco, ids = frames.coco(tmp_path), MultiScan(dataset, room.name).objects["chest.1"]
    assert frames.numbers == [0, 3, 6]
    for image in coco.imgs.values():
        number = image["frame"]
        photo, pose = picture(files[image["file_name"]]), frames.matrix(f"pose/{number}")
        objects, parts = frames.picture("instance", number), frames.picture("part", number)
        assert objects.dtype == parts.dtype == np.uint16
        assert to_capture(dataset, room.name) @ pose == pytest.approx(drawn_shots().poses[number], abs=1e-5)
        assert iou(objects == ids["objectId"], is_red(photo) | (photo[..., 0] < 70)) > 0.9
        assert iou(parts == ids["partIds"][1], is_red(photo)) > 0.8
        points, pixels = frames.depth_points(number)
        on_chest = transform_points(
            to_capture(dataset, room.name), points[objects[pixels] == ids["objectId"]]
        )
        assert ((on_chest > BOX[0] - 0.03) & (on_chest < BOX[1] + 0.03)).all(axis=1).mean() > 0.95

        found = {each["label"]: each for each in coco.imgToAnns[image["id"]]}
        assert found.keys() == {"floor.1", "chest.1", "chest.1:lid.1"}
        lid = found["chest.1:lid.1"]
        assert (coco.annToMask(found["chest.1"]) == (objects == ids["objectId"])).all()
        assert (coco.annToMask(lid) == (parts == lid["part_id"])).all()
        assert lid["area"] == (parts == lid["part_id"]).sum()
        assert (coco.cats[lid["category_id"]]["name"], lid["attributes"]) == ("lid", {"note": "Tür"})
        assert pose[:3, :3] @ lid["joint"]["axis"] == pytest.approx(SLIDE["axis"], abs=1e-5)
        assert transform_points(pose, lid["joint"]["origin"]) == pytest.approx(SLIDE["origin"], abs=1e-5)


def test_private_faces_are_blanked_wherever_photos_go_and_the_rest_stays(lab):
    room = labelled(lab, phone_files(drawn_shots(portrait=True)))
    assert lab.annotator.ok("get", room.path, {"label": uid("lid")})["is_prepared"] is False
    lab.annotator.ok("post", room.path)
    best = lab.annotator.ok("get", room.path, {"label": uid("lid")})
    assert (len(best["photos"]), best["quarter_turns"]) == (6, 1)
    address = f"/api/{room.path}{best['photos'][0]['frame']}/"
    photo = picture(lab.annotator.get(address).content)
    faces = unpack_arrays(gzip.decompress(lab.annotator.get(f"{address}faces/").content))[1]["faces"]
    assert iou(room.mark[faces] & (faces >= 0), is_red(photo)) > 0.8

    hand_out_copy(
        original := Document.objects.get(pk=room.scan["document"]), lab.admin.user, lab.colleague.user
    )
    lab.annotator.edit(room.scan, *mark_private(*to_runs(np.flatnonzero(room.mark))))
    theirs = address.replace(f"scans/{room.scan['id']}", f"scans/{original.copies.get().scan.pk}")
    shown = [
        lab.annotator.get(address),
        lab.annotator.get(address, {"small": True}),
        lab.colleague.get(theirs),
    ]
    assert {each["Cache-Control"] for each in shown} == {"private, no-store"}
    photos = [picture(each.content) for each in shown]
    for format_ in ("frames", "multiscan-raw"):
        job, files = export_job(lab.admin, format_)
        frames = ExportedFrames(files, room.name)
        assert (len(frames.numbers), [name for name in files if name.endswith(".mp4")]) == (8, [])
        assert "blanked" in str(job["result"]["notices"])
        photos += [frames.picture("color", number) for number in frames.numbers]
    assert not any(is_red(each).any() for each in photos)
    assert all(0.6 < (each.max(axis=2) > 30).mean() < 0.98 for each in photos)

    lab.admin.ok("patch", f"projects/{lab.project.pk}/", {"photo_role": "verifier"})
    assert [each.get(address).status_code for each in (lab.annotator, lab.verifier, lab.outsider)] == [
        403,
        200,
        404,
    ]
    lab.admin.ok("delete", f"captures/{lab.project.captures.get().pk}/")
    assert (lab.admin.get(address).status_code, list(lab.files.rglob("photo*"))) == (404, [])


def test_a_project_without_captures_is_told_so(lab, scan):
    job = lab.admin.ok("post", f"projects/{lab.project.pk}/exports/", {"format": "frames"})
    assert "No scan of this project has stored frames" in lab.admin.ok("get", f"jobs/{job['id']}/")["message"]
