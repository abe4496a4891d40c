import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
DATA = Path(os.environ.get("JOINERY_TEST_DATA", ROOT.parent / "shared/data")).resolve()
ROOM = DATA / "scans/scene_00097_02"

needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="JOINERY_TEST_DATA names no folder of real data")
