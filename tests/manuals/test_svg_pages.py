"""SVG pages look as they do in a browser, and their strokes lie on what is drawn."""

import base64
import io

import numpy as np
import pytest
from PIL import Image

from annotator.formats.pages import svg
from annotator.formats.pages.pdf import Pdf
from tests.harness.manuals import svg_page


def drawn(body, notices=None):
    pdf = Pdf("", svg.to_pdf("a.svg", svg_page(body).encode(), [] if notices is None else notices))
    assert pdf.size(0) == (200, 100)
    return pdf.grey(0), pdf.strokes(0).points


def ink_box(grey):
    rows, columns = np.nonzero(grey < 128)
    return [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]


def test_gradients_and_faint_shapes_keep_their_shades():
    stops = '<stop stop-color="#fff"/><stop offset="1" stop-color="#999"/>'
    grey, points = drawn(
        f'<linearGradient id="g">{stops}</linearGradient>'
        '<rect x="10" y="10" width="80" height="80" fill="url(#g)" stroke="black"/>'
        '<rect x="110" y="10" width="80" height="80" style="opacity:0.05"/>'
    )
    assert grey[50, [14, 50, 86, 150]].tolist() == pytest.approx([250, 204, 158, 242], abs=3)
    assert [*points.min(axis=0), *points.max(axis=0)] == pytest.approx([10, 10, 90, 90], abs=0.01)


def test_dashes_and_arrowheads_are_drawn_and_can_be_labelled():
    grey, points = drawn(
        '<marker id="a" markerWidth="10" markerHeight="10" refX="5" refY="5"><path d="M0 0L10 5L0 10z"/>'
        '</marker><path d="M20 50H160" stroke="#000" stroke-width="3" stroke-dasharray="12 8" '
        'marker-end="url(#a)"/>'
    )
    assert (grey[50, [26, 36, 46, 170]] < 128).tolist() == [True, False, True, True]
    assert [*points.min(axis=0), *points.max(axis=0)] == pytest.approx([20, 35, 175, 65], abs=0.1)


def test_symbols_are_placed_and_clip_paths_cut():
    grey, points = drawn(
        '<symbol id="s" viewBox="0 0 10 10"><circle cx="5" cy="5" r="5"/></symbol>'
        '<clipPath id="c"><rect width="120" height="100"/></clipPath>'
        '<g clip-path="url(#c)"><use href="#s" x="80" y="10" width="80" height="80"/></g>'
    )
    assert ink_box(grey) == pytest.approx([80, 10, 120, 90], abs=1)
    assert np.linalg.norm(points - (120, 50), axis=1) == pytest.approx(40, abs=0.1)
    assert points[:, 0].max() < 123


@pytest.mark.parametrize(
    "font",
    ["", 'font-family="Nowhere"', 'style="font-family:Nowhere"', 'style="font:40px Nowhere"', 'class="a"'],
)
def test_cyrillic_text_is_drawn_about_its_anchor_whatever_font_it_names(font):
    style = "<style>.a{font-family:serif}</style>"
    text = f'{style}<text x="100" y="60" font-size="40" text-anchor="middle" {font}>'
    grey = drawn(f"{text}Шаг</text>")[0]
    left, _, right, _ = ink_box(grey)
    assert (left + right) / 2 == pytest.approx(100, abs=3)
    assert (grey != drawn(f"{text}Щит</text>")[0]).any()


def test_a_script_that_no_font_covers_leaves_the_rest_of_the_page():
    grey, _ = drawn('<text y="30" font-size="30">1 步 \U000e0fff</text><rect y="60" width="200" height="9"/>')
    assert grey[:40].min() == grey[64, 100] == 0


def test_only_pictures_inside_the_file_are_drawn(tmp_path):
    Image.new("L", (4, 4)).save(png := io.BytesIO(), "PNG")
    (path := tmp_path / "black.png").write_bytes(png.getvalue())

    def image(href, attribute="href"):
        return f'<image width="200" height="100" {attribute}="{href}"/>'

    def embedded(kind, data):
        return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"

    assert drawn(image(embedded("png", png.getvalue())))[0][50, 100] == 0
    for body in (
        image(path),
        image(path, 'xmlns:x="http://www.w3.org/1999/xlink" x:href'),
        image(embedded("svg+xml", svg_page(image(path)).encode())),
        f'<filter id="f"><feImage href="{path}"/></filter><rect width="200" height="100" filter="url(#f)"/>',
    ):
        assert drawn(body, notices := [])[0].min() == 255
        assert "is left out" in notices[0]
    assert drawn(image(embedded("png", svg_page(image(path)).encode())))[0].min() == 255


def test_a_page_without_a_namespace_or_in_millimetres_has_its_size():
    data = b'<svg width="50.8mm" height="25.4mm" viewBox="0 0 2 1"><rect width="1" height="1"/></svg>'
    pdf = Pdf("", svg.to_pdf("a.svg", data, []))
    assert (pdf.size(0), ink_box(pdf.grey(0))) == ((192, 96), pytest.approx([0, 0, 96, 96], abs=1))
