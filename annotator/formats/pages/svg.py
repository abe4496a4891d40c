"""SVG drawings. A page is redrawn as a PDF, so that nothing of an uploaded SVG reaches a browser."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any
from xml.etree import ElementTree

from annotator.geometry.drawings.strokes import CURVE, LINE, MOVE

from ..errors import FormatError
from .pdf import PIXELS_PER_POINT, scaled_page

MAX_BYTES, MAX_ELEMENTS = 50 * 1024**2, 200_000
NAMESPACE = "http://www.w3.org/2000/svg"
# An element of the same file, or an embedded bitmap. The renderer would open anything else as a file or URL.
SELF_CONTAINED = re.compile(r"#[^/\\]*\Z|data:image/(png|jpe?g|gif|webp);base64,")
FONT_DECLARATION = re.compile(r"(\bfont(?:-family)?\s*:)([^;}!]+)")
SERIF = re.compile(r"times|(?<!sans-)serif", re.IGNORECASE)
Node = tuple[float, ...]  # kind, x, y


def is_svg(start: bytes) -> bool:
    return start.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<") and b"<svg" in start


def parse(file: str, data: bytes) -> Any:
    """The drawing's shapes, with transforms and styles resolved."""
    from svgelements import SVG

    with _refusing_invalid(file):
        drawing = SVG.parse(io.BytesIO(ElementTree.tostring(_root(file, data))), reify=False, ppi=96)
        if not isinstance(drawing, SVG):
            raise ValueError("its root is hidden, or in another namespace")
        return drawing


def to_pdf(file: str, data: bytes, notices: list[str]) -> bytes:
    """A page whose paths stay paths. vl-convert wraps svg2pdf, which is built on resvg."""
    import vl_convert

    with _refusing_invalid(file):
        root = _root(file, data)
        if root.tag == "svg":
            root.set("xmlns", NAMESPACE)
        if _drop_outside_links(root):
            notices.append(f"{file}: a picture that is linked, or is no PNG, JPEG, GIF or WebP, is left out.")
        if root.find(".//{*}foreignObject") is not None:
            notices.append(f"{file}: the HTML inside it is left out. A PDF would keep it.")
        _add_fallback_fonts(root)
        pdf = vl_convert.svg_to_pdf(ElementTree.tostring(root, "unicode"))
    return scaled_page(pdf, 1 / PIXELS_PER_POINT)  # the renderer makes a point of each pixel


@contextmanager
def _refusing_invalid(file: str) -> Iterator[None]:
    try:
        yield
    except (
        ElementTree.ParseError,
        ValueError,
        TypeError,
        LookupError,
        ArithmeticError,
        RuntimeError,
    ) as error:
        cause = str(error).partition("\n")[0].strip(". ")  # the renderer may add its backtrace
        raise FormatError(file, f"it is not valid SVG ({cause}). Export it again, or as a PDF.") from error


def _root(file: str, data: bytes) -> ElementTree.Element:
    if len(data) > MAX_BYTES:
        raise FormatError(file, f"it is larger than the limit of {MAX_BYTES // 1024**2} MB for an SVG.")
    root = ElementTree.fromstring(data)
    if _local_name(root.tag) != "svg":
        raise ValueError("its root is not <svg>")
    if _unfolded_size(root) > MAX_ELEMENTS:
        raise FormatError(file, f"it has more than the limit of {MAX_ELEMENTS:,} elements.")
    root.attrib["style"] = ";".join(  # a size in the root's style is the author's window, not the page
        rule
        for rule in root.get("style", "").split(";")
        if rule.partition(":")[0].strip() not in ("width", "height")
    )
    return root


def _local_name(name: str) -> str:
    return name.rpartition("}")[2]


def _drop_outside_links(root: ElementTree.Element) -> bool:
    """Returns whether any of them would have drawn something."""
    dropped = set()
    for element in root.iter():
        for name, value in element.items():
            if _local_name(name) == "href" and not SELF_CONTAINED.match(value):
                del element.attrib[name]
                dropped.add(_local_name(element.tag))
    return bool(dropped & {"image", "feImage", "use"})


def _add_fallback_fonts(root: ElementTree.Element) -> None:
    """The renderer drops text whose font is not installed, and its default size is not a browser's."""
    root.attrib = {"font-family": "serif", "font-size": "16"} | root.attrib

    def with_fallback(families: str) -> str:
        if families.strip() == "inherit":
            return families
        serifs = "Times New Roman, Liberation Serif, DejaVu Serif, " if SERIF.search(families) else ""
        return f"{families}, {serifs}Liberation Sans"  # which comes with the renderer

    def in_css(css: str) -> str:
        return FONT_DECLARATION.sub(lambda found: found[1] + with_fallback(found[2]), css)

    for element in root.iter():
        if families := element.get("font-family"):
            element.set("font-family", with_fallback(families))
        if style := element.get("style"):
            element.set("style", in_css(style))
        if _local_name(element.tag) == "style":
            element.text = in_css(element.text or "")


def _unfolded_size(root: ElementTree.Element) -> int:
    by_id = {f"#{each.get('id')}": each for each in root.iter()}

    @cache
    def size(element: ElementTree.Element) -> int:
        links = [
            value for name, value in element.items() if name.endswith("href") and element.tag.endswith("use")
        ]
        return 1 + sum(map(size, [*element, *(by_id[link] for link in links if link in by_id)]))

    return size(root)


def nodes_of(shape: Any) -> Iterator[Node]:
    """Its outline on the page, as moves, lines and cubic curves."""
    import svgelements as svg

    for segment in shape.segments(transformed=True):
        if segment.end is None:
            continue
        if isinstance(segment, svg.Move) or segment.start is None:
            yield MOVE, *segment.end
        elif isinstance(segment, svg.QuadraticBezier):
            for end in (segment.start, segment.end):
                yield CURVE, (end.x + 2 * segment.control.x) / 3, (end.y + 2 * segment.control.y) / 3
            yield CURVE, *segment.end
        elif isinstance(segment, svg.Arc | svg.CubicBezier):
            curves = list(segment.as_cubic_curves()) if isinstance(segment, svg.Arc) else [segment]
            yield from (
                (CURVE, *point) for each in curves for point in (each.control1, each.control2, each.end)
            )
            if not curves:
                yield LINE, *segment.end
        else:
            yield LINE, *segment.end
