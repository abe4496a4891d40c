import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from tests.harness.exports import MultiScan, export
from tests.harness.ops import label, paint

ROSTER = "Name,Email,Role\nZoë Müller,zoe@example.org,Verifier\n=Åsa,asa@example.org,\n"
SAVED_AS = {
    "clean": lambda text: text.encode(),
    "Excel in Europe": lambda text: (
        ("sep=;\n" + text.replace(",", ";")).replace("\n", "\r\n").encode("cp1252")
    ),
    "Unicode text": lambda text: text.replace(",", "\t").encode("utf-16"),
    "title and gaps": lambda text: (
        "Spring class,,\n\n" + text.replace("\n", "\n,,\n").replace(",", " , ")
    ).encode("utf-8-sig"),
}


def post(lab, what, data):
    path = f"/api/projects/{lab.project.pk}/{what}/"
    return lab.admin.post(path, {"file": SimpleUploadedFile("list.csv", data)}, "multipart").json()


def categories(person):
    return {
        each.pop("name"): each | {"id": 0}
        for each in person.ok("get", f"projects/{person.project.pk}/vocabulary/")
    }


def table(person, layout):
    return person.get(f"/api/projects/{person.project.pk}/vocabulary-csv/?layout={layout}").content


@pytest.mark.parametrize("saved_as", SAVED_AS)
def test_a_roster_gives_a_link_to_each_person(lab, saved_as):
    answer = post(lab, "roster", SAVED_AS[saved_as](ROSTER))
    assert [(each["name"], each["role"]) for each in answer["people"]] == [
        ("Zoë Müller", "verifier"),
        ("=Åsa", "annotator"),
    ]
    assert "\n'=Åsa," in answer["csv"]
    assert 'value="zoe"' in Client().get(answer["people"][0]["link"]).text


@pytest.mark.parametrize(
    ("what", "data", "cause"),
    [
        ("roster", ROSTER.replace("Verifier", "boss").encode(), 'line 2: the role "boss"'),
        ("roster", b"zoe@example.org\n", "no header row"),
        ("roster", b"PK\x03\x04\0\0\x08\0\x90\x81", "not a CSV file"),
        ("vocabulary-csv", b"name,mobility\nurn,fixed\nsofa,wobbly", 'line 3: The mobility "wobbly"'),
        ("vocabulary-csv", b"name,parts\nurn,lid,handle", "line 2 has more cells"),
        ("vocabulary-csv", b"name,mobility\nurn,fixed\nUrn,arch", "stands earlier"),
    ],
    ids=range(6),
)
def test_a_bad_table_names_its_line_and_changes_nothing(lab, what, data, cause):
    before = categories(lab.admin)
    assert cause in post(lab, what, data)["detail"]
    assert categories(lab.admin) == before


def test_a_vocabulary_goes_from_one_project_to_another(lab):
    post(lab, "vocabulary-csv", b'Category;Parts;Synonyms\nTool Chest;"Top Lid: rotation, handle";toolbox\n')
    assert categories(lab.admin)["tool_chest"]["motions"] == {"top_lid": "rotation"}
    ours, lab.admin, lab.project = (
        (categories(lab.admin), table(lab.admin, "vocabulary")),
        lab.outsider,
        lab.outsider.project,
    )
    post(lab, "vocabulary-csv", ours[1])
    assert categories(lab.outsider) == ours[0]


def test_multiscans_label_maps_are_read_and_written(lab):
    parts = b"partName,partSemanticName,partSemanticId\r\nflap,door,2\r\n"
    post(lab, "vocabulary-csv", parts)
    post(
        lab,
        "vocabulary-csv",
        b"objectName,objectSemanticName,objectSemanticId\noven,cabinet,7\nurn,vessel,21\n",
    )
    assert table(lab.admin, "parts") == parts
    assert {b"oven,cabinet,7", b"urn,vessel,21"} < set(table(lab.admin, "objects").split())
    assert categories(lab.admin)["oven"]["mobility"] == "fixed"


def test_merging_a_category_renames_it_in_approved_work_too(lab, scan):
    lab.annotator.edit(scan, label("stool"), label("chair"), paint("stool", 0, 9), paint("chair", 9, 191))
    lab.verifier.ok("post", f"documents/{scan['document']}/review/", {"action": "approve"})
    lab.admin.ok("post", f"projects/{lab.project.pk}/rename-category/", {"old": "stool", "new": "Chair"})
    assert set(MultiScan(export(lab.admin, include_unapproved=False), "scene_00000_00").face_names()) == {
        "chair.1",
        "chair.2",
    }
    assert "stool" not in categories(lab.admin)
    assert "stool" in categories(lab.admin)["chair"]["synonyms"]
