import pytest

from tests.harness.browser import Workspace
from tests.harness.furniture import multiscan_files, sideboard
from tests.harness.fuzzing import EFFORT
from tests.harness.monkey import Monkey


@pytest.mark.parametrize("seed", range(EFFORT))
def test_random_presses_on_every_tab_of_a_scan_can_all_be_undone(admin, project, open_page, seed):
    admin.import_scan(project, multiscan_files(*sideboard(1.0).build(), "scene_00000_00"))
    scan = admin.import_scan(project, multiscan_files(*sideboard().build(), "scene_00000_01"))
    student = admin.invite(project, "annotator")
    monkey = Monkey(Workspace(open_page(student), student, scan).open(), seed)
    for tab in ("Motion", "Boxes", "Labels", "Rescan", "Labels", "Motion"):
        monkey.play(tab, 25)
    monkey.check()
