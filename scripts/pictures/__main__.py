"""`python -m scripts.pictures` retakes docs/images, and fails at a step that no longer works as described."""

import tempfile
from pathlib import Path

from scripts.sample_files import write_samples
from tests.harness.browser import chromium, new_page
from tests.harness.server import Server

from . import doors, first_manual, first_scan, guides


def main() -> None:
    errors: list[str] = []
    with (
        tempfile.TemporaryDirectory() as scratch,
        Server(Path(scratch, "data")) as server,
        chromium() as browser,
    ):
        samples, admin = Path(scratch, "samples"), server.first_admin()
        write_samples(samples)
        guides.take_pictures(admin, lambda person: new_page(browser, person, errors))
        page = new_page(browser, admin, errors)
        first_scan.follow(page, admin, samples)
        first_manual.follow(page, admin, samples)
        doors.show_front_view(page, admin)
    assert not errors, errors


if __name__ == "__main__":
    main()
