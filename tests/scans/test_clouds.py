import io
import json

import laspy
import numpy as np
import pytest
from scipy.spatial import KDTree

from annotator.documents.runs import to_runs
from annotator.formats.clouds.containers import container_of
from annotator.geometry.clouds.surfacing import nearest_faces, surface_of
from annotator.geometry.mesh.triangles import transform_points, unit
from annotator.scans import store
from annotator.scans.models import Scan
from tests.harness.clouds import RED, UTM, WRITERS, corner, is_on_box, las, pcd, ply, read_back
from tests.harness.data import DATA, needs_data
from tests.harness.exports import export
from tests.harness.meshes import bundle_of
from tests.harness.ops import label, mark_private, paint
from tests.harness.predictions import scores, send
from tests.harness.proposals import accept, propose

POINTS, COLORS = corner()
ON_BOX = is_on_box(POINTS)
NAME = "scene_00000_00"


def centroids(scan):
    return store.load_surface(Scan.objects.get(pk=scan["id"]).folder).mesh.centroids


def paint_box(person, scan, origin=0):
    runs = to_runs(np.flatnonzero(is_on_box(centroids(scan) - origin)))
    person.edit(scan, label("box", "cabinet"), paint("box", *runs))
    return runs


def read(name, data):
    bundle = bundle_of({name: data})
    return container_of(bundle, name).read(bundle, name)


@pytest.mark.parametrize("suffix", WRITERS)
def test_labels_go_back_to_the_file_s_own_points_and_come_in_again(lab, suffix):
    origin = 0 * UTM if suffix == "pcd" else UTM
    scan = lab.admin.import_scan({f"corner.{suffix}": WRITERS[suffix](POINTS + origin, COLORS)})
    assert (scan["frame"], scan["notices"]) == ({"up": "+z", "metres_per_unit": 1}, [])
    paint_box(lab.admin, scan, origin)
    is_low = centroids(scan)[:, 2] < origin[2] + 0.2
    lab.admin.edit(scan, *mark_private(*to_runs(np.flatnonzero(is_low))))

    files = export(lab.admin, "points")
    points, reds, ids = read_back(suffix, files[f"clouds/{NAME}.{suffix}"])
    arrays = np.load(io.BytesIO(files[f"objects/{NAME}.npz"]))
    assert points == pytest.approx(POINTS + origin, abs=1e-3, rel=0)
    assert arrays["points"] + arrays["offset"] == pytest.approx(POINTS + origin, abs=1e-3, rel=0)
    assert (ids == ON_BOX).all()
    assert (arrays["instances"] + 1 == ON_BOX).all()
    for each in (reds, arrays["colors"][:, 0]):
        assert (each[ON_BOX] == RED[0]).all()
        assert COLORS[~ON_BOX][0, 0] not in each[POINTS[:, 2] < 0.1]

    again = lab.outsider.import_scan(files)
    names = lab.outsider.face_names(again)
    assert (np.array(names) == "cabinet.1").tolist() == is_on_box(centroids(again) - origin).tolist()
    assert len(lab.outsider.records(again, "box")) == 1


def test_predictions_are_about_the_file_s_points(lab):
    scan = lab.admin.import_scan({"corner.ply": ply(POINTS, COLORS)})
    runs = paint_box(lab.admin, scan)
    answer = json.loads(export(lab.admin, "points")[f"answers/{NAME}.json"])
    assert answer["objects"][0]["points"] == np.flatnonzero(ON_BOX).tolist()
    files = {f"{NAME}.json": answer}
    assert "1.0" in json.dumps(scores(lab.admin, files, include_unapproved=True))
    lab.admin.edit(scan, {"op": "paint", "array": "faces", "label": None, "runs": runs})
    assert send(lab.admin, files, "propose")["status"] == "done"
    [item] = propose(lab.admin, scan, task="predictions")["items"]
    assert item["paints"][0]["runs"] == runs


def test_a_splat_is_its_opaque_centres_and_ids_are_proposed(lab):
    haze = np.random.default_rng(0).uniform(0.2, 2.4, (3000, 3))
    harmonics = (np.vstack([COLORS, np.zeros((3000, 3))]) / 255 - 0.5) / 0.2820948
    more = {f"f_dc_{i}": each for i, each in enumerate(harmonics.T)}
    more |= {"opacity": np.repeat([4.0, -4.0], [len(POINTS), 3000])}
    more |= {"scalar_Instance": np.append(ON_BOX * 7.0, np.zeros(3000))}
    scan = lab.admin.import_scan({"splat.ply": ply(np.vstack([POINTS, haze]), np.zeros((0, 0)), **more)})
    assert "the 6,000 opaque Gaussians among 9,000" in scan["notices"][0]
    mesh = store.load_surface(Scan.objects.get().folder).mesh
    on_box = is_on_box(mesh.centroids)
    assert (mesh.face_colors[on_box] == RED).all()
    assert np.abs(mesh.centroids[~on_box] - (0, 3, 0)).min(axis=1).max() < 0.06
    accept(lab.admin, scan, propose(lab.admin, scan, task="file")["items"])
    assert (np.array(lab.admin.face_names(scan)) == "object.1").tolist() == on_box.tolist()


def test_a_surface_faces_the_room_and_leaves_stray_points_out():
    points = np.vstack([POINTS, [(9, 9, 9), (np.nan, 0, 0)]])
    mesh = surface_of(points)
    faces, is_near = nearest_faces(mesh, points)
    assert is_near.tolist() == [True] * len(POINTS) + [False] * 2
    assert mesh.areas.sum() == pytest.approx(24 + 6 * 0.64, rel=0.05)
    outward = np.where(ON_BOX[:, None], POINTS - (1.4, 1.4, 0.8), (1.5, 1.5, 1) - POINTS)
    assert np.mean(np.sum(mesh.normals[faces[:-2]] * outward, axis=1) > 0) > 0.99
    ball = unit(np.random.default_rng(0).normal(size=(3000, 3))) * 0.2
    for normals, side in ((None, 1), (-5 * ball, -1)):
        mesh = surface_of(ball, None, normals)
        assert np.mean(side * np.sum(mesh.normals * mesh.centroids, axis=1) > 0) > 0.99


def test_text_and_feet_are_read_as_people_have_them():
    text = pcd(POINTS, COLORS, "ascii").replace(b"\n", b" \r\n")
    assert read("a.pcd", text).points == pytest.approx(POINTS, abs=1e-5)
    wkt = 'PROJCS["a",GEOGCS["b",UNIT["degree",0.0174]],UNIT["US survey foot",0.304800609601219]]'
    feet = las(POINTS / 0.3048006096, COLORS, records=[laspy.vlrs.known.WktCoordinateSystemVlr(wkt)])
    assert read("a.las", feet).points == pytest.approx(POINTS, abs=1e-4)


def test_what_is_no_usable_cloud_is_refused_with_its_cause(lab):
    files = {f"cut.{suffix}": write(POINTS, COLORS)[:9000] for suffix, write in WRITERS.items()}
    files["line.ply"] = ply(np.outer(np.arange(99.0), (1, 0, 0)), COLORS[:99])
    files["three.ply"] = ply(POINTS[:2], COLORS[:2])
    files["vast.ply"] = ply(POINTS, COLORS).replace(b"vertex 6000", b"vertex 50000001")
    errors = dict(each.split(": ", 1) for each in lab.admin.upload(files)["result"]["errors"])
    assert all("cut short" in errors[name] for name in files if name.startswith("cut")), errors
    assert errors["line.ply"] == errors["three.ply"]
    assert "no surface" in errors["line.ply"]
    assert "limit of 50,000,000 points" in errors["vast.ply"]


@needs_data
def test_two_real_laser_scans_of_one_room_align(lab):
    first = lab.admin.import_scan({"1.pcd": (DATA / "clouds/room_scan1.pcd").read_bytes()})
    second = lab.admin.import_scan(
        {"2.pcd": (DATA / "clouds/room_scan2.pcd").read_bytes()}, scene=first["scene"]
    )
    overlay = propose(lab.admin, first, task="rescan", source=second["id"])["overlay"]
    matrix = np.reshape(overlay["matrix"], (4, 4))
    assert overlay["same_room"]
    ours, theirs = (read("a.pcd", (DATA / f"clouds/room_scan{i}.pcd").read_bytes()).points for i in (1, 2))
    moved = transform_points(
        matrix, theirs[np.linalg.norm(theirs, axis=1) > 1]
    )  # not the scanner's own stand
    # Within 3 m of the first scanner, its own points are 3 to 6 cm apart.
    assert np.median(KDTree(ours).query(moved[np.linalg.norm(moved, axis=1) < 3])[0]) < 0.05


def test_finer_triangles_change_no_point_s_label_and_show_no_private_one(lab):
    scan = lab.admin.import_scan({"corner.ply": ply(POINTS, COLORS)})
    stripes = to_runs(np.flatnonzero(centroids(scan).sum(axis=1) % 0.4 < 0.2))
    lab.admin.edit(scan, label("box", "cabinet"), paint("box", *stripes), *mark_private(*stripes))
    before = export(lab.admin, "points")[f"clouds/{NAME}.ply"]
    lab.admin.ok("post", f"scans/{scan['id']}/refinement/", {"edge": 0.06})
    assert len(centroids(scan)) > scan["face_count"]
    assert export(lab.admin, "points")[f"clouds/{NAME}.ply"] == before
