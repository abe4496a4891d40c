"""A scripted annotator, who brings a bare manual to the dataset's annotation over REST and counts gestures.

A gesture is a click, a drag, a key press or a filled field that the same work takes in the workspace.
Looking, zooming and waiting are free.
"""

import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any
from uuid import uuid4

import numpy as np

from annotator.formats.datasets import ikea
from annotator.geometry import Pose
from annotator.geometry.assembly.plans import groups_of
from annotator.geometry.mesh.triangles import joined
from annotator.geometry.pose.projection import iou
from tests.harness.manuals import as_pose, records_in, rotation_error
from tests.harness.server import Client

from .autopose import MAX_ROTATION_ERROR
from .fill import made, picture_of
from .ikea import FOLDER, masks_of, parts_of
from .manual_symmetries import Symmetry, symmetries
from .regions import WORTHWHILE, likely_gestures, page_regions

GOOD_MASK = 0.9  # IoU with the dataset's; a mask this good is left alone
MISPLACED = 0.3  # IoU; a proposed mask below this is turned down
UPLOAD = 5  # Import a manual, the files, the category, Import, and opening it
SUBMISSION = 2  # Submit, and Submit all
KEYPOINTS = 8  # the four pairs that a pose needs at least
Json = dict[str, Any]


@dataclass
class Marked:
    """A step of the dataset, with the records that stand for it and its pieces, and its masks so far."""

    truth: ikea.Step
    step: Json
    pieces: list[Json]
    masks: np.ndarray

    def paint(self, piece: str | None, runs: list[int]) -> Json:
        array = f"pixels.{self.step['fields']['page']}/{self.step['id']}"
        return {"op": "paint", "array": array, "label": piece, "runs": runs}


class Annotator:
    def __init__(self, admin: Client, project: Json, entry: ikea.Entry) -> None:
        name = f"{entry.category}/{entry.name}"
        paths = [FOLDER / f"pdfs/{name}/0.pdf", *(FOLDER / "parts" / name).iterdir()]
        job = admin.upload(project, {path.name: path.read_bytes() for path in paths})
        self.admin, self.entry, self.path = admin, entry, f"manuals/{job['result']['manuals'][0]}"
        self.manual = admin.get(f"{self.path}/")
        self.document = f"documents/{self.manual['document']}"
        self.parts = [part["id"] for part in records_in(admin.get(f"{self.document}/"), "part")]
        self.meshes = [part.transformed(np.array(self.manual["transform"])) for part in parts_of(entry)]
        self.symmetries = symmetries(self.meshes)
        self.gestures = Counter({"upload and submission": UPLOAD + SUBMISSION})
        self.marked: list[Marked] = []
        self.counts = Counter[str]()
        self.poses: dict[str, Json] = {}  # those that were accepted with their steps
        self.waits: list[float] = []  # for each proposal, in seconds
        self.mask_ious: list[float] = []

    def annotate(self) -> None:
        self.relate()
        self.mark_steps()
        self.paint_masks()
        self.pose_pieces()
        self.submit()

    def save(self, *ops: Json) -> None:
        self.admin.post(f"{self.document}/patches/", {"id": str(uuid4()), "base": 1, "ops": ops})

    def relate(self) -> None:
        """Enter confirms the suggestions, and a click corrects a connection."""
        suggested = self.admin.get(f"{self.path}/relations/")
        found = {frozenset(map(self.parts.index, pair)) for pair in suggested["connections"]}
        self.gestures["parts"] += 1 + len(found ^ set(map(frozenset, self.entry.connection_relation)))
        self.save(
            *(
                made("connection", a=self.parts[a], b=self.parts[b])
                for a, b in self.entry.connection_relation
            ),
            *(made("twin", a=a, b=b) for a, b in suggested["twins"]),
        )

    def mark_steps(self) -> None:
        """The tab and G, then X for each box that is offered and is not the dataset's next step."""
        boxes = [
            {"page": page, "box": box}
            for page in range(len(self.manual["pages"]))
            for box in self.admin.get(f"{self.path}/pages/{page}/steps/")["boxes"]
        ]
        self.counts["boxes"] = len(boxes)
        self.gestures["steps"] += 2
        for truth in self.entry.steps:
            masks, page = masks_of(truth) > 0, truth.page_id - 1
            shares = [_share(masks, place["box"]) * (place["page"] == page) for place in boxes]
            position = int(np.argmax(shares)) if max(shares, default=0) > 0.99 else -1
            for place in boxes[: max(position, 0)]:
                is_offered = not self.propose_at(place)["joins_nothing"]
                self.gestures["steps"] += is_offered
                self.counts["offered"] += is_offered
            rows, columns = np.nonzero(masks)
            by_hand = np.array(
                [columns.min() - 9, rows.min() - 9, columns.max() + 9, rows.max() + 9]
            ).tolist()
            place = boxes[position] if position >= 0 else {"page": page, "box": by_hand}
            proposal, boxes = self.propose_at(place), boxes[position + 1 :]
            is_found = position >= 0 and not proposal["joins_nothing"]
            self.gestures["steps"] += 1 if is_found else 3  # Enter; before that, to its page and a click
            self.counts.update(offered=is_found, found=is_found, steps=1)
            self.confirm(truth, place["box"], proposal["pieces"])

    def propose_at(self, place: Json) -> Json:
        return self.propose({"place": place | {"after": self.marked[-1].step["id"] if self.marked else None}})

    def propose(self, question: Json) -> Json:
        began = time.perf_counter()
        job = self.admin.finished(self.admin.post(f"{self.path}/step-proposals/", question))
        self.waits.append(time.perf_counter() - began)
        return self.admin.get(f"{self.path}/step-proposals/{job['id']}/")

    def confirm(self, truth: ikea.Step, box: list[int], proposed: list[Json]) -> None:
        """A click for each piece too many or too few, and one on each that lies in the wrong place."""
        wanted, truths = [frozenset(ikea.indices_in(name)) for name in truth.parts], masks_of(truth)

        def differences(pieces: list[Json]) -> tuple[int, float]:
            overlaps = [
                iou(picture_of(piece["pixels"], truths.shape), truths == wanted.index(piece["parts"]) + 1)
                for piece in pieces
                if piece["parts"] in wanted
            ]
            return len({piece["parts"] for piece in pieces} ^ set(wanted)), -sum(overlaps)

        ways = self.open_symmetries()
        proposed = min(([self.turned(piece, way) for piece in proposed] for way in ways), key=differences)
        changes = differences(proposed)[0]
        self.gestures["pieces"] += changes
        self.counts["right pieces"] += not changes
        marked = self.add_step(truth, box)
        if changes:
            again = self.propose({"step": marked.step["id"]})["pieces"]
            proposed = min(([self.turned(piece, way) for piece in again] for way in ways), key=differences)
        for piece in proposed:
            position = wanted.index(piece["parts"])
            key, mask = marked.pieces[position]["id"], picture_of(piece["pixels"], marked.masks.shape)
            if iou(mask, truths == position + 1) < MISPLACED:
                self.gestures["pieces"] += 1
                continue
            marked.masks[mask] = position + 1
            self.counts["good masks"] += iou(mask, truths == position + 1) >= GOOD_MASK
            self.save(made("mask", made="painted") | {"id": key}, marked.paint(key, piece["pixels"]))
            if piece["pose"]:
                self.poses[key] = piece["pose"]
                self.save(made("pose", **piece["pose"]) | {"id": key})

    def open_symmetries(self) -> list[Symmetry]:
        """Those that take each thing built so far onto itself, so that all are equally right."""
        earlier = self.entry.steps[: len(self.marked)]
        links = [
            (ikea.indices_in(a)[0], part)
            for step in earlier
            for a, b in step.connections
            for part in ikea.indices_in(b)
        ]
        built = [set(group) for group in groups_of(range(len(self.parts)), links) if len(group) > 1]
        return [way for way in self.symmetries if all({way.parts[i] for i in each} == each for each in built)]

    def turned(self, piece: Json, way: Symmetry) -> Json:
        """The same mask and the same picture, told of the parts that the symmetry takes the piece to."""
        pose = piece["pose"]
        if pose:
            extrinsic = np.array(pose["extrinsic"])
            extrinsic[:3, :3] = extrinsic[:3, :3] @ way.rotation.T
            pose = pose | {"extrinsic": extrinsic.tolist()}
        return piece | {
            "parts": frozenset(way.parts[self.parts.index(key)] for key in piece["parts"]),
            "pose": pose,
        }

    def add_step(self, truth: ikea.Step, box: list[int]) -> Marked:
        """Pieces that connect are joined unasked, and a click corrects a join."""
        step = made("step", page=truth.page_id - 1, box=box, order=truth.step_id)
        pieces = {
            name: made(
                "piece", step=step["id"], parts=[self.parts[i] for i in ikea.indices_in(name)], order=n
            )
            for n, name in enumerate(truth.parts)
        }
        touching = {
            frozenset((one, other))
            for one, other in combinations(truth.parts, 2)
            if any(
                (min(a, b), max(a, b)) in self.entry.connection_relation
                for a in ikea.indices_in(one)
                for b in ikea.indices_in(other)
            )
        }
        self.gestures["pieces"] += len(touching ^ set(map(frozenset, truth.connections)))
        joins = [made("join", a=pieces[a]["id"], b=pieces[b]["id"]) for a, b in truth.connections]
        self.save(step, *pieces.values(), *joins)
        self.marked.append(Marked(truth, step, list(pieces.values()), np.zeros_like(masks_of(truth))))
        return self.marked[-1]

    def paint_masks(self) -> None:
        """The tab; an arrow key for each step on the way; a click on any piece but the first; its regions."""
        furthest = 0
        for reached, marked in enumerate(self.marked, 1):
            regions = page_regions(self.admin, self.manual, marked.step["fields"]["page"], marked.masks.shape)
            for number in range(1, len(marked.pieces) + 1):
                if count := sum(1 for _ in self.corrections(marked, number, regions)):
                    self.gestures["masks"] += count + (number > 1)
                    furthest = reached
            truths = masks_of(marked.truth)
            self.mask_ious += [iou(marked.masks == i, truths == i) for i in range(1, len(marked.pieces) + 1)]
        self.gestures["masks"] += furthest

    def corrections(self, marked: Marked, number: int, regions: np.ndarray) -> Iterator[None]:
        """Makes the best click or straight drag, while the mask is not good and one is worthwhile."""
        piece, truth = marked.pieces[number - 1]["id"], masks_of(marked.truth) == number
        box = marked.step["fields"]["box"]
        while iou(mask := marked.masks == number, truth) < GOOD_MASK:
            is_free = (truth & ~mask & (marked.masks > 0)).sum() < 0.1 * (truth & ~mask).sum()
            questions = [
                {"piece": piece, "path": path, "erase": erase, "spare_others": bool(is_free)}
                for erase, wanted, had in ((False, truth, mask), (True, ~truth, ~mask))
                for path in likely_gestures(regions, box, wanted, had)
            ]
            answers = [self.admin.post(f"{self.path}/regions/", question) for question in questions]
            changes = [
                [picture_of(each[name], mask.shape) for name in ("pixels", "lost_pixels")] for each in answers
            ]
            overlaps = [iou(mask & ~lost | gained, truth) for gained, lost in changes]
            if max(overlaps, default=0) < iou(mask, truth) + WORTHWHILE:
                return
            best = int(np.argmax(overlaps))
            marked.masks[changes[best][0]], marked.masks[changes[best][1]] = number, 0
            self.save(
                made("mask", made="painted") | {"id": piece},
                marked.paint(piece, answers[best]["pixels"]),
                marked.paint(None, answers[best]["lost_pixels"]),
            )
            yield

    def pose_pieces(self) -> None:
        """The tab; Ctrl+G for the pieces with no pose, and a click and G for each with a wrong one. Then J
        until a pose is right, and Enter; or else keypoints, and on to the next."""
        pieces = {
            piece["id"]: (marked.truth, position)
            for marked in self.marked
            for position, piece in enumerate(marked.pieces)
        }
        wrong = [key for key, pose in self.poses.items() if not self.is_right(*pieces[key], pose)]
        missing = [key for key in pieces if key not in self.poses]
        self.counts.update({"pieces": len(pieces), "right poses": len(self.poses) - len(wrong)})
        self.gestures["poses"] += bool(wrong or missing) + bool(missing) + 2 * len(wrong)
        for wanted in filter(None, [missing, *([key] for key in wrong)]):
            job = self.admin.finished(self.admin.post(f"{self.path}/poses/", {"pieces": wanted}))
            for found in job["result"]["pieces"]:
                right = [self.is_right(*pieces[found["piece"]], pose) for pose in found["poses"]]
                self.gestures["poses"] += 1 + (right.index(True) if any(right) else KEYPOINTS)
                self.counts["keypoints"] += not any(right)
                theirs = self.true_pose(*pieces[found["piece"]])
                by_hand = {"intrinsic": theirs.intrinsic.tolist(), "extrinsic": theirs.extrinsic.tolist()}
                pose = found["poses"][right.index(True)] if any(right) else by_hand
                self.save(made("pose", **pose) | {"id": found["piece"]})

    def submit(self) -> None:
        """Where even the dataset's pose fits its mask badly, the finding is waived with a reason."""
        for finding in self.admin.get(f"{self.document}/checks/")["findings"]:
            self.admin.post(f"{self.document}/waivers/", {"finding": finding["key"], "reason": "As drawn"})
            self.gestures["upload and submission"] += 2
        self.admin.post(f"{self.document}/review/", {"action": "submit"})

    def true_pose(self, truth: ikea.Step, position: int) -> Pose:
        """The dataset's, for the model as it was stored."""
        transform = np.array(self.manual["transform"])
        extrinsic = np.array(truth.extrinsics[position]) @ np.linalg.inv(transform)
        extrinsic[:3] *= transform[0, 0]
        return Pose(np.array(truth.intrinsics[position]), extrinsic, 0)

    def is_right(self, truth: ikea.Step, position: int, pose: Json) -> bool:
        mesh = joined([self.meshes[i] for i in ikea.indices_in(truth.parts[position])])
        return bool(rotation_error(mesh, as_pose(pose), self.true_pose(truth, position)) < MAX_ROTATION_ERROR)


def _share(mask: np.ndarray, box: list[int]) -> float:
    left, top, right, bottom = box
    return mask[top:bottom, left:right].sum() / mask.sum()
