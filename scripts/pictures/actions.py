"""Taking a picture, and the steps that both walk-throughs share."""

import io
from pathlib import Path

from PIL import Image
from playwright.sync_api import Locator, Page, expect

from tests.harness.browser import TWO_FRAMES
from tests.harness.data import ROOT
from tests.harness.exports import unzipped

IMAGES = ROOT / "docs/images"
MAX_BYTES = 150_000


def take_picture(page: Page, name: str, height: int | None = None) -> None:
    """`height` keeps only so many pixels from the top, for a page that is mostly empty."""
    page.mouse.move(0, 0)  # away from tooltips and previews
    expect(page.locator(".toast")).to_have_count(0)
    expect(page.locator("[aria-busy=true]")).to_have_count(0)
    page.evaluate(TWO_FRAMES)
    picture = Image.open(io.BytesIO(page.screenshot()))
    path = IMAGES / f"{name}.webp"
    picture.crop((0, 0, picture.width, height or picture.height)).save(path, quality=78, method=6)
    assert path.stat().st_size < MAX_BYTES, f"{path.name} is too large"
    print(f"Took {path.name}")


def button(within: Page | Locator, name: str) -> Locator:
    return within.get_by_role("button", name=name, exact=True)


def link(page: Page, name: str) -> Locator:
    return page.get_by_role("link", name=name, exact=True)


def region(page: Page, name: str) -> Locator:
    return page.get_by_role("region", name=name, exact=True)


def choose_files(page: Page, button_name: str, files: list[Path]) -> None:
    with page.expect_file_chooser() as chooser:
        button(page, button_name).click()
    chooser.value.set_files(files)


def expect_status(page: Page, status: str) -> None:
    expect(page.locator(".top-bar .badge")).to_have_text(status)


def approve_all(page: Page) -> None:
    button(page, "Approve all").click()
    expect_status(page, "Approved")


def export(page: Page, project: str, format_name: str) -> dict[str, bytes]:
    """From a workspace to the files of the downloaded archive."""
    page.get_by_role("link", name=project).click()
    link(page, "Export").click()
    page.get_by_role("radio", name=format_name, exact=True).check()
    button(page, "Export").click()
    with page.expect_download() as download:
        region(page, "Exports").locator(".job", has_text=format_name).get_by_role(
            "link", name="Download"
        ).click()
    return unzipped(download.value.path().read_bytes())
