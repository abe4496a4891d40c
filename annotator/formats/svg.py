"""SVG drawings. A page is redrawn as a PDF, so that nothing of an uploaded SVG reaches a browser."""

import io
import zlib
from collections.abc import Iterator
from functools import cache
from typing import Any
from xml.etree import ElementTree

from PIL import Image

from annotator.geometry.strokes import CURVE, LINE, MOVE

from .errors import FormatError
from .pdf import PIXELS_PER_POINT

MAX_BYTES, MAX_ELEMENTS = 50 * 1024**2, 200_000
Node = tuple[float, ...]  # kind, x, y


def is_svg(start: bytes) -> bool:
    return start.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<") and b"<svg" in start


def parse(file: str, data: bytes) -> Any:
    """The drawing, with transforms and styles resolved."""
    from svgelements import SVG

    if len(data) > MAX_BYTES:
        raise FormatError(file, f"it is larger than the limit of {MAX_BYTES // 1024**2} MB for an SVG.")
    try:
        root = ElementTree.fromstring(data)
        if root.tag.rpartition("}")[2] != "svg":
            raise ValueError("its root is not <svg>")
        if _unfolded_size(root) > MAX_ELEMENTS:
            raise FormatError(file, f"it has more than the limit of {MAX_ELEMENTS:,} elements.")
        root.attrib["style"] = ";".join(  # a size in the root's style is the author's window, not the page
            rule
            for rule in root.get("style", "").split(";")
            if rule.partition(":")[0].strip() not in ("width", "height")
        )
        drawing = SVG.parse(io.BytesIO(ElementTree.tostring(root)), reify=False, ppi=96)
        if not isinstance(drawing, SVG):
            raise ValueError("its root is hidden, or in another namespace")
        return drawing
    except (
        ElementTree.ParseError,
        ValueError,
        TypeError,
        LookupError,
        ArithmeticError,
        RecursionError,
    ) as error:
        raise FormatError(file, f"it is not valid SVG ({error}). Export it again, or as a PDF.") from error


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


def to_pdf(file: str, data: bytes, notices: list[str]) -> bytes:
    import svgelements as svg

    drawing = parse(file, data)
    width, height = float(drawing.width), float(drawing.height)
    unit = 1 / PIXELS_PER_POINT
    content = [f"{unit:.8f} 0 0 {-unit:.8f} 0 {height * unit:.4f} cm 1 J 1 j"]
    images: list[Image.Image] = []
    for each in drawing.elements():
        if each.values.get("visibility") in ("hidden", "collapse") or each.values.get("opacity") == "0":
            continue
        if each.values.get("clip-path") or each.values.get("mask"):
            notices.append(f"{file}: clip paths and masks are ignored. A PDF would keep them.")
        if isinstance(each, svg.Shape):
            content.append(_shape(each))
        elif isinstance(each, svg.Text) and each.text:
            text, size = each.text.strip().encode("cp1252", "replace").hex(), float(each.font_size or 16)
            place = f"1 0 0 -1 {float(each.x or 0):.3f} {float(each.y or 0):.3f} Tm"
            content.append(
                f"q {_matrix(each)} {_color(each.fill) or '0 0 0'} rg "
                f"BT /F {size:.3f} Tf {place} <{text}> Tj ET Q"
            )
        elif isinstance(each, svg.Image):
            try:
                image = Image.open(io.BytesIO(each.data or b"")).convert("RGBA")
            except (OSError, ValueError, Image.DecompressionBombError):
                notices.append(f"{file}: a picture that is linked or damaged is left out.")
                continue
            w, h = float(each.width or image.width), float(each.height or image.height)
            place = f"{w:.3f} 0 0 {-h:.3f} {float(each.x or 0):.3f} {float(each.y or 0) + h:.3f} cm"
            content.append(f"q {_matrix(each)} {place} /I{len(images)} Do Q")
            images.append(Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB"))
    return write_pdf([(width * unit, height * unit, "\n".join(content))], images)


def _shape(shape: Any) -> str:
    fill, stroke = _color(shape.fill), _color(shape.stroke)
    words, controls = [], 0
    for kind, x, y in nodes_of(shape):
        controls = (controls + 1) % 3 if kind == CURVE else 0
        words.append(f"{x:.3f} {y:.3f} {'' if controls else 'mlc'[int(kind)]}")
    if not words or not (fill or stroke):
        return ""
    style = f"{fill or '0 0 0'} rg {stroke or '0 0 0'} RG {shape.implicit_stroke_width or 0:.3f} w"
    paint = ("B" if stroke else "f") + "*" * (shape.values.get("fill-rule") == "evenodd") if fill else "S"
    return f"{style} {' '.join(words)} {paint}"


def _color(color: Any) -> str | None:
    """As it looks on white paper."""
    if color is None or color.value is None or not color.alpha:
        return None
    return " ".join(
        f"{1 - (1 - each / 255) * color.alpha / 255:.3f}" for each in (color.red, color.green, color.blue)
    )


def _matrix(element: Any) -> str:
    return " ".join(f"{getattr(element.transform, name):.6f}" for name in "abcdef") + " cm"


def write_pdf(pages: list[tuple[float, float, str]], images: list[Image.Image] | None = None) -> bytes:
    """From each page's size in points and its content stream, which may use the font /F and images /I0..."""

    def stream(data: bytes, entries: str = "") -> bytes:
        data = zlib.compress(data)
        return f"<<{entries}/Filter/FlateDecode/Length {len(data)}>>stream\n".encode() + data + b"\nendstream"

    images = images or []
    first = 3 + len(images)
    kids = " ".join(f"{first + 2 * i} 0 R" for i in range(len(pages)))
    objects = [b"<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>".encode()]
    for image in images:
        entries = f"/Subtype/Image/Width {image.width}/Height {image.height}"
        entries += "/ColorSpace/DeviceRGB/BitsPerComponent 8"
        objects.append(stream(image.tobytes(), entries))
    resources = "/Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>>>"
    resources += f"/XObject<<{''.join(f'/I{i} {3 + i} 0 R' for i in range(len(images)))}>>"
    for width, height, content in pages:
        page = f"/Type/Page/Parent 2 0 R/MediaBox[0 0 {width:.3f} {height:.3f}]/Resources<<{resources}>>"
        objects += [f"<<{page}/Contents {len(objects) + 2} 0 R>>".encode(), stream(content.encode())]
    out, table = b"%PDF-1.4\n", "0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += f"{len(out):010d} 00000 n \n"
        out += b"%d 0 obj\n%s\nendobj\n" % (number, body)
    size = len(objects) + 1
    return (
        out
        + f"xref\n0 {size}\n{table}".encode()
        + f"trailer\n<</Size {size}/Root 1 0 R>>\nstartxref\n{len(out)}\n%%EOF\n".encode()
    )
