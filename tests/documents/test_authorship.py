"""Checkpoints never change what counts as machine-made."""

import random

from annotator.documents import authorship, log
from annotator.documents.models import Document
from annotator.documents.reading import read_state
from tests.harness.ops import change, label, paint


def test_with_checkpoints_or_without_the_answer_is_the_same(
    lab, scan, monkeypatch, django_capture_on_commit_callbacks
):
    for module in (authorship, log):
        monkeypatch.setattr(module, "CHECKPOINT_REVISIONS", 6)
    chance, undoable = random.Random(0), []
    lab.admin.edit(scan, label("floor"), label("rug"))
    for _ in range(80):
        name, origin = chance.choice(["floor", "rug"]), chance.choice(["human", "machine"])
        with django_capture_on_commit_callbacks(execute=True):
            if undoable and chance.random() < 0.3:
                entry = lab.admin.undo(scan, undoable.pop(-chance.randint(1, min(len(undoable), 12))))
            else:
                ops = paint(name, chance.randrange(150), 50), change(name, number=chance.randint(1, 3))
                entry = lab.admin.edit(scan, *ops, origin=origin)
        undoable.append(entry)

    document = Document.objects.get(pk=scan["document"])
    assert document.checkpoints.count() == authorship.CHECKPOINTS_KEPT
    states = [read_state(document, revision) for revision in range(document.revision, 30, -1)]
    with_checkpoints = [authorship.machine_made(document, state) for state in states]
    monkeypatch.setattr(authorship, "CHECKPOINT_REVISIONS", 1000)
    document.checkpoints.all().delete()
    assert with_checkpoints == [authorship.machine_made(document, state) for state in states]
    assert len({each.counts["machine elements"] for each in with_checkpoints}) > 10
