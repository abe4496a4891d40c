"""Puts the built pages into the wheel, so that an installation needs no Node."""

import shutil
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class BuildPages(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":  # `./run` builds them
            return
        npm = shutil.which("npm")
        if npm is None:
            raise RuntimeError(
                "Building Joinery from source needs Node 20.19 or later. A built wheel does not."
            )
        if not Path(self.root, "node_modules/.stamp").exists():
            subprocess.run(
                [npm, "ci", "--no-audit", "--no-fund", "--ignore-scripts"], cwd=self.root, check=True
            )
        subprocess.run([npm, "run", "build"], cwd=self.root, check=True)
