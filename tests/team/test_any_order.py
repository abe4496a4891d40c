"""Every role takes every action in a seeded random order, and the server must agree with `team_model`."""

import random
import re

import numpy as np
import pytest
from django.core.management import call_command
from django.db import connection
from django.test import Client

from annotator.geometry import Mesh
from tests.conftest import Person
from tests.harness.exports import MultiScan, unzipped
from tests.harness.fuzzing import EFFORT
from tests.harness.meshes import ply_bytes, sheet
from tests.harness.ops import label, mark_private, paint
from tests.team.team_model import FACES, PHASES, RETURNED, WAITING, Archive, Label, Scan, Team, names_of

STEPS = 170
MOST_SCANS = 4
GRID = sheet((0, 0, 0), (1, 0, 0), (0, 1, 0), (4, 3))
# No two faces share a vertex, so that each has a colour of its own in an export.
MESH = Mesh(GRID.vertices[GRID.faces.ravel()], np.arange(3 * FACES).reshape(-1, 3), [(255, 0, 0)] * 3 * FACES)
ACTIONS = []
# Features meet in runs of actions by one person on one scan, which chance alone seldom brings about.
STORIES = [
    ("stroke", "submit", "reject", "approve"),
    ("stroke", "submit", "come_and_go", "send_back_labels", "come_back"),
    ("stroke", "stroke_offline", "move", "reconnect"),
    ("stroke", "approve", "stroke", "rename", "build"),
]


def action(weight):
    def register(method):
        ACTIONS.extend([method] * weight)
        return method

    return register


class Run:
    def __init__(self, lab, seed, folder):
        self.lab, self.random, self.folder = lab, random.Random(seed), folder
        self.admin, self.pages = lab.admin, f"projects/{lab.project.pk}"
        self.people = {
            name: getattr(lab, name) for name in ("verifier", "annotator", "colleague", "outsider")
        }
        self.people["deputy"] = Person("deputy", lab.project, "admin")
        self.given_roles = {
            "verifier": "verifier",
            "annotator": "annotator",
            "colleague": "annotator",
            "deputy": "admin",
        }
        self.team = Team(dict(self.given_roles))
        self.categories = {False: ["chair", "door", "table", "cabinet"], True: ["door", "drawer", "lid"]}
        self.unsent, self.invitations, self.files, self.count = [], [], [], 0

    def step(self):
        self.count += 1
        if len(self.team.originals()) < 2:
            return self.upload()
        scan = self.random.choice([each for each in self.team.scans if self.team.is_live(each)])
        name = self.random.choice(list(self.people))
        if scan.blind and self.random.random() < 0.6:
            name = scan.blind
        actions = [self.random.choice(ACTIONS).__name__]
        if self.random.random() < 0.15:
            actions = self.random.choice(STORIES)
        for each in actions:
            getattr(self, each)(scan, name)
            if scan in self.team.scans:
                self.check(scan)

    def check(self, scan):
        path = f"/api/documents/{scan.row['document']}"
        for name, person in self.people.items():
            assert (person.get(f"{path}/review/").status_code == 200) == self.team.may_see(name, scan), name
        if self.team.is_live(scan):
            assert bare(self.admin.face_names(scan.row)) == names_of(scan.faces)
            assert self.admin.get(f"{path}/comments/").json()["count"] == scan.comments
            for phase in self.admin.get(f"{path}/review/").json()["phases"]:
                assert scan.original or (phase["status"] == "returned") == (
                    scan.phases[phase["name"]] == RETURNED
                )
                assert phase["status"] not in ("open", "returned") or phase["assignee"] in (
                    None,
                    *self.team.roles,
                )
        queue = {row["id"] for row in self.admin.ok("get", "work/?view=queue")["results"]}
        assert not (scan.is_rejected and scan.row["document"] in queue)

    def review(self, person, scan, action, *phases):
        body = {"action": action, "reason": "Because."} | ({"phases": phases} if phases else {})
        return person.post(f"/api/documents/{scan.row['document']}/review/", body).status_code == 200

    def take_id(self, scan, row):
        assert row["export_id"] not in self.team.used_ids
        self.team.used_ids.add(row["export_id"])
        scan.row = row

    def new_label(self, parent=None):
        made = Label(
            str(self.random.getrandbits(64)), self.random.choice(self.categories[bool(parent)]), parent
        )
        self.team.labels.append(made)
        return made

    def send(self, name, scan, ops, target, faces, **patch):
        response = self.people[name].send(scan.row, *ops, **patch)
        assert (response.status_code == 200) == self.team.may_edit(name, scan), response.content
        if response.status_code == 200:
            entry = response.json()["entry"]
            assert entry["held"] == []
            for face in faces:
                scan.faces[face] = target
            if entry["effects"]:
                scan.edited(entry["revision"])

    def revision(self, scan):
        return self.admin.snapshot(scan.row)["revision"]

    @action(3)
    def upload(self, scan=None, name=None):
        data = self.random.choice(self.files) if scan and self.random.random() < 0.4 else ply_bytes(MESH)
        twin = next((each for each in self.team.originals() if each.file == data), None)
        if twin or len(self.team.originals()) < MOST_SCANS:
            scene = {"scene": scan.row["scene"]} if scan in self.team.originals() and self.count % 2 else {}
            row = self.admin.import_scan(
                {f"{self.count}.ply": data, f"{self.count}.align.json": b"{}"}, **scene
            )
            if twin:
                assert row["id"] == twin.row["id"]
            else:
                self.team.scans.append(made := Scan(row, data))
                self.files.append(data)
                self.take_id(made, row)

    @action(9)
    def stroke(self, scan, name):
        """On the first half of the faces. The second half is for edits that arrive late."""
        whole = self.new_label()
        target, ops = whole, [label(whole.id, whole.category)]
        if self.random.random() < 0.5:
            target = self.new_label(whole)
            ops.append(label(target.id, target.category, parent=whole.id))
        first = self.random.randrange(FACES // 2 - 3)
        ops.append(paint(target.id, first, 3))
        self.send(name, scan, ops, target, range(first, first + 3), base=self.revision(scan))

    @action(3)
    def stroke_offline(self, scan, name):
        waiting = {face for other, _, _, face, _ in self.unsent if other is scan}
        free = [face for face in range(FACES // 2, FACES) if not scan.faces[face] and face not in waiting]
        if free and (painted := [each for each in scan.faces if each]):
            self.unsent.append((scan, name, self.random.choice(painted), free[0], self.revision(scan)))

    @action(2)
    def reconnect(self, *_):
        while self.unsent:
            scan, name, target, face, base = self.unsent.pop()
            self.send(name, scan, [paint(target.id, face, 1)], target, [face], base=base)

    @action(2)
    def restore_revision(self, scan, _):
        if scan.history and not scan.original and not any(each[0] is scan for each in self.unsent):
            revision, faces = self.random.choice(scan.history)
            ops = self.admin.ok(
                "get", f"documents/{scan.row['document']}/restoring/", {"revision": revision}
            )["ops"]
            if ops and (entry := self.admin.edit(scan.row, *ops))["effects"]:
                scan.faces = list(faces)
                scan.edited(entry["revision"])

    @action(2)
    def mark(self, scan, name):
        original = scan.original or scan
        face = self.random.choice(sorted(set(range(FACES)) - original.private) or [None])
        if face is not None and self.team.may_see(name, scan):
            self.people[name].edit(scan.row, *mark_private(face, 1))
            original.private.add(face)
            self.team.recall(original)

    @action(1)
    def comment(self, scan, name):
        posted = self.people[name].post(f"/api/documents/{scan.row['document']}/comments/", {"text": "Hm."})
        scan.comments += posted.status_code == 201

    @action(5)
    def submit(self, scan, name):
        if self.team.may_see(name, scan):
            path, person = f"documents/{scan.row['document']}", self.people[name]
            for finding in person.ok("get", f"{path}/checks/")["findings"]:
                person.post(f"/api/{path}/waivers/", {"finding": finding["key"], "reason": "Fine."})
            if scan.original and self.review(person, scan, "submit"):
                assert scan.blind == name
                scan.blind = None
            elif not scan.original and self.review(person, scan, "submit", "labels"):
                assert not scan.is_rejected
                scan.phases["labels"] = WAITING

    @action(7)
    def approve(self, scan, name):
        if scan.original:
            if self.team.roles.get(name, "annotator") != "annotator" and self.team.may_see(name, scan):
                compared = self.people[name].get(f"/api/documents/{scan.row['document']}/agreement/")
                assert (compared.status_code == 200) == (scan.blind != name)
        elif self.team.roles.get(name, "annotator") == "annotator":
            assert not self.review(self.people[name], scan, "approve")
            done = self.admin.bulk("approve", scan.row)["done"]
            if RETURNED in scan.phases.values():
                assert not done
            else:
                scan.approve(PHASES, overrules=False)
        elif self.random.random() < 0.5:
            self.review(self.admin, scan, "approve")
            scan.approve(PHASES, overrules=False)
        else:
            phases = [phase for phase in PHASES if scan.phases[phase] == RETURNED] or PHASES
            assert self.review(self.admin, scan, "approve", *phases) == scan.approve(phases, overrules=True)

    @action(4)
    def take_back(self, scan, name):
        phase = self.random.choice(["quality", "labels", "labels", "boxes"])
        verdict, status = self.random.choice([("send_back", RETURNED)] * 2 + [("reopen", WAITING)])
        if scan.original:
            assert scan.blind or not self.review(self.admin, scan, verdict, "labels")
        elif name != "annotator":  # who may take back their own submission
            allowed = self.team.roles.get(name, "annotator") != "annotator" and self.team.may_see(name, scan)
            if allowed or verdict == "send_back":
                assert self.review(self.people[name], scan, verdict, phase) == allowed
            if allowed:
                scan.take_back(phase, status)

    def reject(self, scan, _):
        if not scan.original:
            assert self.review(self.admin, scan, "send_back", "quality")
            scan.take_back("quality", RETURNED)

    def send_back_labels(self, scan, _):
        if not scan.original:
            assert self.review(self.admin, scan, "send_back", "labels")
            scan.take_back("labels", RETURNED)

    @action(2)
    def assign(self, scan, name):
        if name in self.team.roles and self.admin.bulk("assign", scan.row, assignee=name)["done"]:
            assert self.team.may_edit(name, scan)
            assigned = self.people[name].ok("get", "work/?view=assigned")["results"]
            assert scan.row["document"] in {row["id"] for row in assigned}

    @action(3)
    def second_opinion(self, scan, name):
        if scan.original and self.random.random() < 0.5:
            self.admin.bulk("withdraw", scan.row)
            self.team.withdraw(scan)
        elif name in self.team.roles:
            phases = self.admin.ok("get", f"documents/{scan.row['document']}/review/")["phases"]
            if self.admin.bulk("copy", scan.row, assignee=name)["done"]:
                assert name not in {phase["assignee"] for phase in phases}
                newest = self.admin.ok("get", "work/?view=copies")["results"][-1]
                self.team.scans.append(Scan(self.admin.ok("get", newest["path"]), original=scan, blind=name))

    @action(4)
    def move(self, scan, _):
        scene = self.random.choice([None, *(each.row["scene"] for each in self.team.originals())])
        if not scan.original and scene != scan.row["scene"]:
            self.take_id(scan, self.admin.ok("post", f"scans/{scan.row['id']}/move/", {"scene": scene}))

    @action(2)
    def rename(self, *_):
        of_parts = self.random.random() < 0.4
        names = self.categories[of_parts]
        old = names.pop(self.random.randrange(len(names)))
        new = self.random.choice([f"name_{self.count}", names[0]])
        names.append(f"name_{self.count}")
        self.admin.job("rename-category", {"old": old, "new": new, "of_parts": of_parts})
        self.team.rename(old, new, of_parts)

    @action(2)
    def use_bin(self, scan, _):
        binned = [each for each in self.team.scans if each.is_deleted]
        if not binned or self.count % 3 == 0:
            if not scan.original:
                self.admin.ok("delete", f"scans/{scan.row['id']}/")
                scan.is_deleted = True
        elif self.count % 3 == 1 and not binned[0].original:
            if all(each.file != binned[0].file for each in self.team.originals()):
                self.admin.ok("post", f"scans/{binned[0].row['id']}/restore/")
                binned[0].is_deleted = False
        else:
            self.admin.job("empty-bin")
            for each in binned:
                self.team.recall(each)
            self.team.scans = [each for each in self.team.scans if self.team.is_live(each)]

    @action(3)
    def come_and_go(self, _, name):
        if name == "deputy" and name in self.team.roles:
            self.invitations.append(
                self.people[name].ok("post", f"{self.pages}/invitations/", {"role": "admin"})["link"]
            )
        if name in self.team.roles:
            self.admin.ok(
                "delete", f"memberships/{self.lab.project.memberships.get(user__username=name).pk}/"
            )
            self.team.remove(name)
        elif name in self.given_roles:
            assert {self.people[name].post(link).status_code for link in self.invitations} <= {410}
            role = self.team.roles[name] = self.given_roles[name]
            self.people[name].post(
                self.admin.ok("post", f"{self.pages}/invitations/", {"role": role})["link"]
            )

    @action(2)
    def come_back(self, *_):
        for name in sorted(self.given_roles.keys() - self.team.roles.keys()):
            self.come_and_go(None, name)

    @action(1)
    def password_link(self, _, name):
        if name in self.team.roles:
            membership = self.lab.project.memberships.get(user__username=name)
            link = self.admin.ok("post", f"memberships/{membership.pk}/password-link/")["link"]
            assert Client().post(link).status_code == 200  # the form again, and no session
            elsewhere = self.lab.outsider.project.memberships.create(user=membership.user, role="admin")
            assert Client().get(link).status_code == 410
            elsewhere.delete()

    @action(5)
    def build(self, *_):
        is_release, unapproved = self.random.random() < 0.4, self.random.random() < 0.25
        body = {"format": "multiscan", "include_unapproved": unapproved, "name": f"v{self.count}"}
        job = self.admin.ok("post", f"{self.pages}/{'releases' if is_release else 'exports'}/", body)["id"]
        download, dataset = self.admin.get(f"/api/jobs/{job}/download/"), self.team.dataset(unapproved)
        assert (download.status_code == 200) == bool(dataset)
        if dataset:
            self.check_files(unzipped(b"".join(download.streaming_content)), dataset)
            self.team.archives.append(Archive(job, is_release, list(dataset)))

    @action(2)
    def export_to_folder(self, *_):
        if dataset := self.team.dataset(False):
            call_command("export", project="Lab", format="multiscan", out=self.folder)
            paths = (path for path in self.folder.rglob("*") if path.is_file())
            self.check_files(
                {path.relative_to(self.folder).as_posix(): path.read_bytes() for path in paths}, dataset
            )

    @action(3)
    def look_after_archives(self, *_):
        for archive in self.team.archives:
            path = f"/api/jobs/{archive.job}"
            download = self.admin.get(f"{path}/download/")
            assert (download.status_code == 200) == (archive.status == "available")
            list(download)  # which closes its file
            if archive.status == "withheld" and self.random.random() < 0.5:
                assert self.admin.post(f"{path}/offer-again/").status_code == 200
                archive.status = "available"
            elif self.random.random() < 0.15:
                assert self.admin.delete(f"{path}/download/").status_code == 204
                archive.status = "deleted"

    def check_files(self, files, dataset):
        assert {name.split("/")[0] for name in files if "/" in name} == {
            scan.row["export_id"] for scan in dataset
        }
        splits = dict(line.split(",") for line in files["scans_split.csv"].decode().split()[1:])
        assert len({(name[:-3], split) for name, split in splits.items()}) == len(
            {name[:-3] for name in splits}
        )
        for scan, faces in dataset.items():
            exported = MultiScan(files, scan.row["export_id"])
            assert bare(exported.face_names()) == names_of(faces)
            greens = exported.mesh.visual.vertex_colors[exported.mesh.faces[:, 0], 1]
            assert set(np.flatnonzero(greens).tolist()) == scan.private


def bare(names):
    """Without their numbers, which merging may change."""
    return [re.sub(r"\.\d+", "", name) for name in names]


@pytest.mark.parametrize("seed", range((3 if connection.vendor == "sqlite" else 1) * EFFORT))
def test_any_order_of_actions_releases_what_was_approved_and_nothing_private(lab, tmp_path, seed):
    run = Run(lab, seed, tmp_path / "dataset")
    for _ in range(STEPS):
        run.step()
    run.look_after_archives()
    assert run.team.archives
