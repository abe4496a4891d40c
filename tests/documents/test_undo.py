import random

import pytest

from tests.harness.ops import change, label, merge, paint, uid


def test_undo_spares_what_was_written_since_and_says_so(lab, scan):
    lab.admin.edit(scan, label("a"), label("b"))
    mine = lab.annotator.edit(scan, paint("a", 0, 5))
    lab.colleague.edit(scan, paint("b", 3, 4))
    lab.colleague.edit(scan, paint("a", 4, 1))
    undone = lab.annotator.undo(scan, mine)
    assert lab.annotator.face_names(scan)[:6].tolist() == ["", "", "", "b.1", "a.1", "b.1"]
    assert undone["notices"] == ["Undo skipped 2 painted elements that had been edited since."]


def test_undoing_a_new_label_keeps_it_for_a_colleague_who_used_it(lab, scan):
    made = lab.annotator.edit(scan, label("a"))
    lab.colleague.edit(scan, paint("a", 0, 1))
    lab.annotator.undo(scan, made)
    assert lab.annotator.face_names(scan)[0] == "a.1"


def test_two_tabs_undoing_one_edit_undo_it_once(lab, scan):
    first = lab.annotator.edit(scan, label("a"), paint("a", 0, 2))
    second = lab.annotator.edit(scan, paint(None, 0, 1))
    lab.annotator.undo(scan, second)
    assert lab.annotator.undo(scan, second)["effects"] == []
    lab.annotator.undo(scan, first)
    assert not lab.annotator.face_names(scan).any()


def test_only_verifiers_undo_other_peoples_edits(lab, scan):
    theirs = lab.colleague.edit(scan, label("a"))
    assert lab.annotator.send(scan, undoes=theirs["id"]).status_code == 400
    assert lab.verifier.undo(scan, theirs)["effects"]


@pytest.mark.parametrize("seed", range(6))
def test_any_mix_of_edits_undos_and_redos_returns_to_the_states_it_left(lab, scan, seed):
    chance, me, keys = random.Random(seed), lab.annotator, "abcde"
    undoable, redoable = [], []
    for _ in range(45):
        before = me.snapshot(scan)["ops"]
        live = [key for key in keys if any(op.get("id") == uid(key) for op in before)]
        move = chance.choice(["edit", "edit", "undo", "undo", "redo"])
        source, target = (undoable, redoable) if move == "undo" else (redoable, undoable)
        if move != "edit" and source:
            entry, expected = source.pop()
            target.append((me.undo(scan, entry), before))
            assert me.snapshot(scan)["ops"] == expected
            continue
        choices = [[label(chance.choice(keys), "thing", chance.randint(1, 3))]]
        if len(live) > 1:
            one, other = chance.sample(live, 2)
            stroke = [paint(one, chance.randrange(12), chance.randint(1, 9))]
            choices += [stroke, stroke, merge(one, other), merge(one, None), [change(one, parent=uid(other))]]
        undoable.append((me.edit(scan, *chance.choice(choices)), before))
        redoable.clear()
