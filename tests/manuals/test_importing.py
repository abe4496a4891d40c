import io
import json

import cv2
import numpy as np
import pypdfium2 as pdfium
import pytest
import trimesh
from django.core.management import call_command
from PIL import Image

from annotator.formats.packed import unpack_arrays
from annotator.formats.pages.pdf import INK, Pdf, write_pdf
from annotator.manuals.models import Manual
from tests.harness.data import DATA, needs_data
from tests.harness.exports import export
from tests.harness.manuals import TETRAHEDRON, TINY_MANUAL, outline, painted, records_in, stool, svg_page

PAGE = {"tiny.svg": TINY_MANUAL["tiny.svg"]}


def part_sizes(person, manual):
    snapshot = person.snapshot(manual)
    return [
        (part.get("name", ""), len(painted(snapshot, "faces", part["id"])))
        for part in records_in(snapshot, "part")
    ]


def ends(strokes):
    return np.hstack([strokes.points[strokes.starts[:-1]], strokes.points[strokes.starts[1:] - 1]])


def test_a_new_model_is_centred_and_scaled_with_its_transform_kept(lab, manual_of):
    manual = manual_of(
        PAGE | {"10.obj": TETRAHEDRON.replace("v 1 0 0", "v 40 0 0"), "9.obj": TETRAHEDRON},
        category="Desk",
        licence="CC0",
    )
    assert (manual["export_id"], manual["licence"], manual["progress"]) == ("Desk/tiny", "CC0", 0)
    files = export(lab.admin, "ikea-manual")
    small, large = (trimesh.load(io.BytesIO(files[f"parts/Desk/tiny/0{i}.obj"]), "obj") for i in (0, 1))
    assert np.linalg.norm(large.extents) == pytest.approx(1)
    assert large.bounds.mean(axis=0) == pytest.approx(0)
    assert small.apply_transform(np.linalg.inv(manual["transform"])).extents == pytest.approx(1)


def test_one_file_gives_a_part_for_each_group_or_node(lab, manual_of):
    grouped = TETRAHEDRON.replace("f 1 3 2", "g top\nf 1 3 2\ng legs").replace("f 3 1 4", "g top\nf 3 1 4")
    assert part_sizes(lab.admin, manual_of(PAGE | {"a.obj": grouped})) == [("top", 2), ("legs", 2)]
    scene = trimesh.Scene({"seat": trimesh.creation.box(), "knob": trimesh.creation.icosahedron()})
    sizes = part_sizes(lab.admin, manual_of(PAGE | {"a.glb": scene.export(file_type="glb")}))
    assert sorted(sizes) == [("knob", 20), ("seat", 12)]
    plain = manual_of(PAGE | {"a.obj": TETRAHEDRON})
    assert (part_sizes(lab.admin, plain), plain["name"]) == ([("a", 4)], "tiny_3")


def test_the_command_pairs_pages_and_models_from_separate_folders(lab, tmp_path):
    for name, count in (("ada", 1), ("bo", 2)):
        for path, text in {
            f"pdfs/Desk/{name}/0.svg": PAGE["tiny.svg"],
            **{f"parts/Desk/{name}/{i}.obj": TETRAHEDRON for i in range(count)},
        }.items():
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / path).write_text(text)
    call_command("import", tmp_path / "pdfs", tmp_path / "parts", project="Lab", stdout=io.StringIO())
    assert {each.export_id: each.face_count for each in Manual.objects.all()} == {"Desk/ada": 4, "Desk/bo": 8}
    assert lab.admin.ok("get", "scans/")["count"] == 0


def test_strokes_are_those_that_show_where_pdfium_draws_them():
    content = (
        "q 0 0 60 300 re W n 10 150 m 140 150 l S Q 10 30 m 140 30 l S 1 g 0 20 150 20 re f 30 90 m 90 90 l S"
    )
    data = write_pdf([(150, 300, content)])
    assert ends(Pdf("", data).strokes(0)) == pytest.approx(
        np.array([[13.3, 200, 80, 200], [40, 280, 120, 280]]), abs=2
    )

    source, nested = pdfium.PdfDocument(data), pdfium.PdfDocument.new()
    page, form = nested.new_page(300, 600), source.page_as_xobject(0, nested).as_pageobject()
    form.transform(pdfium.PdfMatrix().scale(2, 2))
    page.insert_obj(form)
    page.gen_content()
    page.set_rotation(90)
    nested.save(saved := io.BytesIO())
    turned = Pdf("", saved.getvalue())
    assert turned.size(0) == (800, 400)
    assert ends(turned.strokes(0))[1] == pytest.approx([240, 80, 240, 240], abs=0.01)


def test_an_svg_is_redrawn_and_never_served(lab, manual_of):
    moved = f'<g transform="translate(100 0)">{outline("M10 10h50")}</g>'
    body = f'<script>alert(1)</script>{moved}<text y="90">Hi</text>'
    manual = manual_of({"a.svg": svg_page(body), "a.obj": TETRAHEDRON})
    path = f"/api/manuals/{manual['id']}"
    served = b"".join(lab.admin.get(f"{path}/files/1/").streaming_content)
    assert served.startswith(b"%PDF")
    assert b"alert" not in served
    points = unpack_arrays(b"".join(lab.admin.get(f"{path}/pages/0/strokes/").streaming_content))[1]["points"]
    assert points[[0, -1]] == pytest.approx(np.array([[110, 10], [160, 10]]), abs=0.01)
    zoomed = lab.admin.get(f"{path}/pages/0/picture/?scale=20&left=120&top=8&width=10&height=80").content
    assert np.flatnonzero(np.array(Image.open(io.BytesIO(zoomed)).convert("L"))[:, 5] < 128).tolist() == list(
        range(30, 50)
    )


def encrypted():
    lock = (
        b"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<"
        + b"ab" * 32
        + b">/U<"
        + b"cd" * 32
        + b">>>/ID[<00><00>]"
    )
    return write_pdf([(100, 100, "")]).replace(b"/Root", lock + b"/Root")


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"a.pdf": encrypted()}, "a.pdf: the PDF is encrypted"),
        ({"a.pdf": b"%PDF-1.4 and no more"}, "a.pdf: the PDF is damaged"),
        ({"a.pdf": b""}, "a.pdf: the PDF is damaged"),
        ({"a.pdf": write_pdf([(9000, 100, "")])}, "a.pdf: page 1 is 12,000 by 133 pixels"),
        ({"a.svg": svg_page("", (0, 0))}, "a.svg: it is not valid SVG (SVG has an invalid size)."),
        ({"a.svg": "<svg><path"}, "a.svg: it is not valid SVG"),
        ({"a.svg": svg_page('<g id="a"><use href="#a"/></g>')}, "a.svg: it is not valid SVG"),
        (PAGE | {"a.obj": "v 0 0 0"}, "a.obj: it is a point cloud"),
    ],
)
def test_a_bad_file_is_named_and_leaves_nothing(lab, files, words):
    job = lab.admin.upload({"a.obj": TETRAHEDRON} | files)
    assert (job["status"], job["message"][: len(words)]) == ("failed", words)
    assert not lab.project.documents.exists()
    assert not [path for path in lab.files.rglob("*") if path.is_file()]


def test_a_manual_without_a_model_is_refused(lab):
    assert "needs its 3D model" in lab.admin.upload(PAGE)["message"]


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda entry: entry["steps"][0]["masks"][0].update(counts="o1"), "run lengths do not add up"),
        (lambda entry: entry["steps"][0]["masks"].pop(), "a mask and a camera for each"),
        (lambda entry: entry["connection_relation"].append([0, 9]), "not among its 4"),
        (lambda entry: entry.update(parts_ct=5), "04.obj: main_data.json needs it"),
    ],
)
def test_a_spoilt_dataset_says_what_is_wrong(lab, spoil, words):
    entries = json.loads(stool(True)["main_data.json"])
    spoil(entries[0])
    assert words in lab.admin.upload(stool(True) | {"main_data.json": json.dumps(entries)})["message"]


def test_names_stay_folder_names_and_unique(lab, manual_of):
    first, second = manual_of(TINY_MANUAL, name="../up"), manual_of(TINY_MANUAL, again=True)
    assert first["name"] == "_up"
    for name in ("_UP", "a/b", ".."):
        assert lab.annotator.patch(f"/api/manuals/{second['id']}/", {"name": name}).status_code == 400
    lab.admin.ok("delete", f"manuals/{first['id']}/")
    lab.annotator.ok("patch", f"manuals/{second['id']}/", {"name": "_up"})
    assert lab.admin.ok("post", f"manuals/{first['id']}/restore/")["name"] == "_up_2"


@needs_data
@pytest.mark.parametrize(
    ("name", "page"),
    [("19343_paths_on_page_6", 5), ("94709_segments_on_page_17", 16), ("double_width_sheets", 1)],
)
def test_real_strokes_account_for_the_pages_ink(name, page):
    pdf = Pdf(name, (DATA / f"hard-manuals/{name}.pdf").read_bytes())
    ink, near = pdf.grey(page) < INK / 2, np.zeros(pdf.grey(page).shape, np.uint8)
    x, y = pdf.strokes(page).points.astype(int).T
    near[y.clip(0, len(near) - 1), x.clip(0, near.shape[1] - 1)] = 1
    assert cv2.dilate(near, np.ones((7, 7), np.uint8))[ink].mean() > 0.85  # the rest is text


def test_every_file_that_a_manual_leaves_unused_is_mentioned(lab):
    extras = {"page2.png": "", "notes.docx": "", "paper/a.pdf": "", "parts/Desk/lost/00.obj": TETRAHEDRON}
    job = lab.admin.upload(stool(True) | extras | {".joinery-export": ""})
    assert job["message"] == "Imported 1 manual."
    assert sorted(notice.partition(":")[0] for notice in job["result"]["notices"]) == [
        f"Skipped {name}" for name in ("notes.docx", "page2.png", "paper/a.pdf", "parts/Desk/lost")
    ]


def test_meshes_that_are_meant_for_a_manual_do_not_become_scans(lab):
    assert "a manual needs its pages" in lab.admin.upload({"a.obj": TETRAHEDRON}, kind="manual")["message"]
    assert not lab.project.documents.exists()


@pytest.mark.parametrize("annotated", [False, True])
def test_the_same_manual_is_passed_over_unless_it_is_wanted_again(lab, manual_of, annotated):
    first = manual_of(stool(annotated))
    lab.project.documents.filter(kind="product").update(split="val")
    for _ in range(2):
        result = lab.admin.upload(stool(annotated))["result"]
        assert (result["manuals"], len(result["passed_over"])) == ([first["id"]], 1)
        assert f"here already, as {first['export_id']}" in result["notices"][0]
        lab.project.documents.update(content_digest="")  # as earlier versions stored it
    second = manual_of(stool(annotated), again=True)
    assert Manual.objects.get(pk=second["id"]).document.parent.split == "val"
