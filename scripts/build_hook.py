"""Adds to the wheel the built pages, the templates and the fixtures, and Open3D where it exists."""

import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from packaging.tags import sys_tags

# What Open3D has wheels for. It has no source release.
OPEN3D_PYTHON = "cp314"
OPEN3D_PLATFORMS = ("manylinux_2_35_x86_64", "manylinux_2_35_aarch64", "macosx_11_0_arm64", "win_amd64")


def has_open3d_wheel() -> bool:
    """A requirement's marker could say this, if it could name the version of glibc."""
    return any(tag.abi == OPEN3D_PYTHON and tag.platform in OPEN3D_PLATFORMS for tag in sys_tags())


class BuildPages(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":  # `./run` builds them
            return
        build_data["force_include"] |= {name: f"annotator/{name}" for name in ("templates", "fixtures")}
        if has_open3d_wheel() and not os.environ.get("JOINERY_WITHOUT_OPEN3D"):
            build_data["dependencies"] += self.metadata.core.optional_dependencies["captures"]
        npm = shutil.which("npm")
        if npm is None:
            raise RuntimeError("Building Joinery from source needs Node 26 or later. A built wheel does not.")
        if not Path(self.root, "node_modules/.stamp").exists():
            subprocess.run(
                [npm, "ci", "--no-audit", "--no-fund", "--ignore-scripts"], cwd=self.root, check=True
            )
        subprocess.run([npm, "run", "build"], cwd=self.root, check=True)
