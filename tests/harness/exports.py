"""Reads exports with other code than wrote them."""

import io
import json
import zipfile

import numpy as np
import trimesh


def unzipped(data):
    archive = zipfile.ZipFile(io.BytesIO(data))
    return {name: archive.read(name) for name in archive.namelist()}


def export(person, format="multiscan", include_unapproved=True):
    """The files, by path."""
    return export_job(person, format, include_unapproved)[1]


def export_job(person, format="multiscan", include_unapproved=True):
    """The finished job, and its files."""
    job = person.ok(
        "post",
        f"projects/{person.project.pk}/exports/",
        {"format": format, "include_unapproved": include_unapproved},
    )
    job = person.ok("get", f"jobs/{job['id']}/")
    assert job["status"] == "done", job
    return job, unzipped(b"".join(person.get(f"/api/jobs/{job['id']}/download/").streaming_content))


class MultiScan:
    def __init__(self, files, scan_id):
        self.annotations = json.loads(files[f"{scan_id}/{scan_id}.annotations.json"])
        self.mesh = trimesh.load(io.BytesIO(files[f"{scan_id}/{scan_id}.ply"]), "ply", process=False)
        self.faces = self.mesh.metadata["_ply_raw"]["face"]["data"]
        self.objects = {each["label"]: each for each in self.annotations["objects"]}

    def face_names(self):
        names = np.full(len(self.faces), "", object)
        for each in self.annotations["objects"]:
            for part_id in each["partIds"]:
                part = self.annotations["parts"][part_id - 1]
                is_root = part.get("isRoot", part["label"] == each["label"] and "parentId" not in part)
                faces = (self.faces["objectId"] == each["objectId"]) & (self.faces["partId"] == part_id)
                names[faces] = each["label"] if is_root else f"{each['label']}:{part['label']}"
        assert ((names == "") == (self.faces["objectId"] == 0)).all()
        return names

    def check_rules(self):
        """What MultiScan's own scripts need."""
        objects, parts = self.annotations["objects"], self.annotations["parts"]
        assert [each["objectId"] for each in objects] == list(range(1, len(objects) + 1))
        assert [each["partId"] for each in parts] == list(range(1, len(parts) + 1))
        assert sorted(i for each in objects for i in each["partIds"]) == list(range(1, len(parts) + 1))
        assert set(self.faces["partId"]) - {0} == set(range(1, len(parts) + 1))
        assert sum(each["label"].lower().startswith("remove") for each in objects) <= 1
        for each in objects:
            assert each["mobilityType"] in ("arch", "fixed", "movable")
            assert each["label"].startswith("remove") or {"front", "up", "min", "max"} <= set(each["obb"])
            listed = [parts[i - 1] for i in each["partIds"]]
            assert len({part["label"] for part in listed}) == len(listed) > 0
            for position, part in enumerate(listed):
                assert "parentId" not in part or part["parentId"] in each["partIds"][:position]
                if "articulations" in part:
                    keys = {"type", "origin", "axis", "rangeMin", "rangeMax", "state", "isClosed"}
                    assert set(part["articulations"][0]) == keys
                    assert "parentId" in part
