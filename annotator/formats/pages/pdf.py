"""Pages of a PDF, drawn and taken apart by pdfium. Sizes are pixels at 96 dpi, from the top left."""

import ctypes
import io
import sys
import threading
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from annotator.geometry.drawings.strokes import CURVE, LINE, MOVE, Strokes, flatten

from ..errors import FormatError

PIXELS_PER_POINT = 96 / 72
MAX_PAGES, MAX_SIDE = 200, 4000
INK = 232  # anything darker is drawn on
CHECK_SCALE = 2
LOCK = threading.RLock()  # pdfium is not thread-safe, even between documents


def is_pdf(start: bytes) -> bool:
    return b"%PDF-" in start[:1024]


def pixels(size: float) -> int:
    return int(size + 0.5)


def scaled_page(data: bytes, factor: float) -> bytes:
    """A PDF of the given one's first page, at another size."""
    import pypdfium2 as pdfium

    with LOCK, pdfium.PdfDocument(data) as source, pdfium.PdfDocument.new() as scaled:
        page = scaled.new_page(*(side * factor for side in source.get_page_size(0)))
        content = source.page_as_xobject(0, scaled).as_pageobject()
        content.transform(pdfium.PdfMatrix().scale(factor, factor))
        page.insert_obj(content)
        page.gen_content()
        scaled.save(saved := io.BytesIO())
        return saved.getvalue()


class Pdf:
    def __init__(self, file: str, data: bytes) -> None:
        import pypdfium2 as pdfium

        self.file, self._data = file, data
        self._open: tuple[int, Any] | None = None
        self._document = None
        with LOCK:
            self._document = pdfium.raw.FPDF_LoadMemDocument64(data, len(data), None)
            if not self._document:
                locked = (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY)
                if pdfium.raw.FPDF_GetLastError() in locked:
                    raise FormatError(file, "the PDF is encrypted. Save a copy without a password.")
                raise FormatError(file, "the PDF is damaged or cut short. Download or export it again.")
            self._raw = pdfium.raw
            self.page_count: int = pdfium.raw.FPDF_GetPageCount(self._document)
        if not 0 < self.page_count <= MAX_PAGES:
            raise FormatError(file, f"it has {self.page_count:,} pages. A manual has 1 to {MAX_PAGES}.")

    def __del__(self) -> None:
        if self._document and not sys.is_finalizing():
            with LOCK:
                if self._open:
                    self._raw.FPDF_ClosePage(self._open[1])
                self._raw.FPDF_CloseDocument(self._document)

    def size(self, index: int) -> tuple[float, float]:
        with LOCK:
            page = self._page(index)
            points = self._raw.FPDF_GetPageWidthF(page), self._raw.FPDF_GetPageHeightF(page)
        width, height = (round(side * PIXELS_PER_POINT, 3) for side in points)
        if not (min(width, height) >= 16 and max(width, height) <= MAX_SIDE):
            cause = f"page {index + 1} is {width:,.0f} by {height:,.0f} pixels at 96 dpi."
            raise FormatError(self.file, f"{cause} Scale it so that its sides are 16 to {MAX_SIDE:,}.")
        return width, height

    def draw(self, index: int, scale: float, left: float, top: float, width: int, height: int) -> np.ndarray:
        """A BGRA picture of that size, whose corner is at (left, top) on the page."""
        raw, zoom = self._raw, scale * PIXELS_PER_POINT
        picture = np.full((height, width, 4), 255, np.uint8)
        with LOCK:
            page = self._page(index)
            bitmap = raw.FPDFBitmap_CreateEx(
                width, height, raw.FPDFBitmap_BGRx, picture.ctypes.data, 4 * width
            )
            matrix = raw.FS_MATRIX(zoom, 0, 0, zoom, -left * scale, -top * scale)
            raw.FPDF_RenderPageBitmapWithMatrix(bitmap, page, matrix, raw.FS_RECTF(0, 0, width, height), 0)
            raw.FPDFBitmap_Destroy(bitmap)
        return picture

    def grey(self, index: int, scale: float = 1) -> np.ndarray:
        import cv2

        width, height = (pixels(side * scale) for side in self.size(index))
        return cv2.cvtColor(self.draw(index, scale, 0, 0, width, height), cv2.COLOR_BGRA2GRAY)

    def strokes(self, index: int) -> Strokes:
        """The page's visible strokes. A path may be clipped, or lie under a later white fill."""
        import cv2

        with LOCK:
            nodes, counts, matrices, widths = self._outlines(self._page(index))
            to_page = self._to_pixels(self._page(index), *self.size(index))
        placed = np.array(matrices).reshape(-1, 3, 2)
        linear, shifts = placed[:, :2] @ to_page[:2], placed[:, 2] @ to_page[:2] + to_page[2]
        paths, table = np.repeat(np.arange(len(counts)), counts), np.array(nodes).reshape(-1, 3)
        points = np.einsum("ni,nij->nj", table[:, 1:], linear[paths]) + shifts[paths]
        try:
            found = flatten(table[:, 0], points, paths, np.sqrt(np.abs(np.linalg.det(linear))) * widths)
        except OverflowError as error:
            raise FormatError(self.file, f"page {index + 1} has too many strokes.") from error
        ink = cv2.dilate((self.grey(index, CHECK_SCALE) < INK).view(np.uint8), np.ones((3, 3), np.uint8))
        return found.subset(found.within(ink, CHECK_SCALE))

    def _page(self, index: int) -> Any:
        if not self._open or self._open[0] != index:
            page = self._raw.FPDF_LoadPage(self._document, index)
            if not page:
                raise FormatError(self.file, f"page {index + 1} is damaged. Download or export it again.")
            if self._open:
                self._raw.FPDF_ClosePage(self._open[1])
            self._open = index, page
        return self._open[1]

    def _to_pixels(self, page: Any, width: float, height: float) -> np.ndarray:
        """Rows for x, y and 1. pdfium knows the page's rotation and crop."""
        x, y, corners = ctypes.c_double(), ctypes.c_double(), []
        for column, row in ((0, 0), (1000, 0), (0, 1000)):
            self._raw.FPDF_DeviceToPage(page, 0, 0, 1000, 1000, 0, column, row, x, y)
            corners.append((x.value, y.value, 1))
        return np.linalg.solve(corners, [(0, 0), (width, 0), (0, height)])

    def _paths(self, objects: Iterator[Any], above: np.ndarray | None) -> Iterator[tuple[Any, Any]]:
        raw, m = self._raw, self._raw.FS_MATRIX()
        for each in objects:
            kind = raw.FPDFPageObj_GetType(each)
            if kind in (raw.FPDF_PAGEOBJ_PATH, raw.FPDF_PAGEOBJ_FORM):
                raw.FPDFPageObj_GetMatrix(each, m)
                matrix: Any = (m.a, m.b, m.c, m.d, m.e, m.f)
                if above is not None:
                    matrix = (np.reshape(matrix, (3, 2)) @ above[:2] + above * [[0], [0], [1]]).ravel()
                if kind == raw.FPDF_PAGEOBJ_PATH:
                    yield each, matrix
                else:
                    inner = [
                        raw.FPDFFormObj_GetObject(each, i) for i in range(raw.FPDFFormObj_CountObjects(each))
                    ]
                    yield from self._paths(iter(inner), np.reshape(matrix, (3, 2)))

    def _outlines(self, page: Any) -> tuple[list[float], list[int], list[Any], list[float]]:
        raw = self._raw
        segment_at, point_of, type_of = (
            raw.FPDFPath_GetPathSegment,
            raw.FPDFPathSegment_GetPoint,
            raw.FPDFPathSegment_GetType,
        )
        kinds = {raw.FPDF_SEGMENT_LINETO: LINE, raw.FPDF_SEGMENT_BEZIERTO: CURVE}
        x, y, width = ctypes.c_float(), ctypes.c_float(), ctypes.c_float()
        filled, stroked = ctypes.c_int(), ctypes.c_int()
        red, green, blue, alpha = color = [ctypes.c_uint() for _ in range(4)]
        at_x, at_y = ctypes.byref(x), ctypes.byref(y)
        nodes: list[float] = []
        counts, matrices, widths = [], [], []

        def shows(read: Any, path: Any) -> bool:
            return not read(path, *color) or (
                alpha.value > 0 and min(red.value, green.value, blue.value) < INK
            )

        objects = (raw.FPDFPage_GetObject(page, i) for i in range(raw.FPDFPage_CountObjects(page)))
        for path, matrix in self._paths(objects, None):
            raw.FPDFPath_GetDrawMode(path, filled, stroked)
            if stroked.value and shows(raw.FPDFPageObj_GetStrokeColor, path):
                raw.FPDFPageObj_GetStrokeWidth(path, width)
            elif filled.value and shows(raw.FPDFPageObj_GetFillColor, path):
                width.value = 0
            else:
                continue
            count = max(raw.FPDFPath_CountSegments(path), 0)
            for i in range(count):  # pdfium has already added the line that closes a figure
                segment = segment_at(path, i)
                point_of(segment, at_x, at_y)
                nodes += (kinds.get(type_of(segment), MOVE) if i else MOVE, x.value, y.value)
            counts.append(count)
            matrices.append(matrix)
            widths.append(width.value)
        return nodes, counts, matrices, widths


def write_pdf(pages: list[tuple[float, float, str]]) -> bytes:
    """From each page's size in points and its content stream, which may use the font /F."""

    def stream(data: bytes) -> bytes:
        data = zlib.compress(data)
        return f"<</Filter/FlateDecode/Length {len(data)}>>stream\n".encode() + data + b"\nendstream"

    kids = " ".join(f"{3 + 2 * i} 0 R" for i in range(len(pages)))
    objects = [b"<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>".encode()]
    resources = "/Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>>>"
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
