"""A folder holds exactly the latest export and the user's own files, or is left as it was."""

from pathlib import Path

import pytest

from annotator.core.errors import Refused
from annotator.formats.bundle import EXPORT_LIST
from annotator.projects.export_folders import SCRATCH_PREFIX, write_folder

FIRST = {"scene_00000_00/photo.jpg": b"face", "scene_00001_00/a/b.ply": b"old", "splits.csv": b"1"}
SECOND = {"scene_00000_00/photo.png": b"grey", "scene_00002_00/c.ply": b"new", "splits.csv": b"2"}


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.is_file() and path.read_bytes()
        for path in folder.rglob("*")
    }


def files_in(folder):
    return {name: data for name, data in contents(folder).items() if data and name != EXPORT_LIST}


def put(folder, name, data=b"mine"):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_bytes(data)


@pytest.fixture
def out(tmp_path):
    put(tmp_path, "notes.txt")
    write_folder(FIRST.items(), tmp_path)
    return tmp_path


def test_the_earlier_export_goes_and_the_users_files_stay(out):
    put(out, "scene_00000_00/features.npy")
    put(out, f"{SCRATCH_PREFIX}of-a-killed-export/new-0")
    assert write_folder(SECOND.items(), out) == 2
    assert files_in(out) == SECOND | {"notes.txt": b"mine", "scene_00000_00/features.npy": b"mine"}
    assert not (out / "scene_00001_00").exists()


@pytest.mark.parametrize(
    "name",
    ["scene_00002_00", "scene_00002_00/c.ply", "scene_00000_00/photo.png/inside", "splits.csv", EXPORT_LIST],
)
def test_where_a_file_may_be_the_users_nothing_changes(out, name):
    (out / name).unlink() if name == EXPORT_LIST else put(out, name)
    before = contents(out)
    with pytest.raises(Refused, match="export to an empty folder"):
        write_folder(SECOND.items(), out)
    assert contents(out) == before


def test_an_export_from_before_the_list_is_noticed_though_no_name_clashes(tmp_path):
    put(tmp_path, "scene_00007_00/photo.jpg")
    with pytest.raises(Refused, match="scene_00007_00 may be from an earlier export"):
        write_folder(SECOND.items(), tmp_path)


@pytest.mark.parametrize("step", range(8))
def test_an_interruption_at_any_step_leaves_the_folder_as_it_was(out, monkeypatch, step):
    before, replace, calls = contents(out), Path.replace, iter(range(100))

    def interrupted(source, target):
        if next(calls) == step:
            raise KeyboardInterrupt
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write_folder(SECOND.items(), out)
    assert contents(out) == before
