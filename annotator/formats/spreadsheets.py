"""CSV as spreadsheets save it, and CSV that is safe to open in one."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from .errors import FormatError
from .text import decode_text

MAX_BYTES = 2 << 20
MAX_ROWS = 5000
TITLE_ROWS = 20  # how far down the header may be
FORMULA = r"[=+\-@\t\r]"


@dataclass
class Row:
    line: int
    cells: dict[str, str]  # by column name; only the columns that the file has


def read_table(
    file: str,
    data: bytes,
    columns: Mapping[str, Sequence[str]],
    needed: Sequence[str],
    most_bytes: int = MAX_BYTES,
    most_rows: int = MAX_ROWS,
) -> list[Row]:
    """The rows under the first line that has one of the `needed` columns. `columns` gives their spellings."""
    if len(data) > most_bytes:
        raise FormatError(file, f"it is larger than the limit of {most_bytes >> 20} MB.")
    if "\0" in (text := decode_text(data)):
        raise FormatError(file, "it is not a CSV file. In the spreadsheet, save it as CSV UTF-8.")
    text = unicodedata.normalize("NFC", text).replace("\N{NO-BREAK SPACE}", " ")
    known = {_key(spelling): name for name, spellings in columns.items() for spelling in (name, *spellings)}
    readings = []
    for delimiter in ",;\t|":
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
        try:
            lines = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
        except csv.Error as error:
            raise FormatError(file, f"line {reader.line_num} cannot be read ({error}).") from error
        for position, (_, cells) in enumerate(lines[:TITLE_ROWS]):
            names = [known.get(_key(cell)) for cell in cells]
            if set(names) & set(needed):
                readings.append((len(set(names) - {None}), -position, names, lines[position + 1 :]))
    if not readings:
        raise FormatError(file, f"no header row has a column called {' or '.join(needed)}.")
    _, _, names, lines = max(readings, key=lambda reading: reading[:2])
    if twice := [name for name in names if name and names.count(name) > 1]:
        raise FormatError(file, f"it has two columns for {twice[0]}. Remove one.")
    rows = []
    for line, cells in lines:
        if any(cells[len(names) :]):
            raise FormatError(file, f"line {line} has more cells than the header.")
        is_blank = not any(cells) or cells[0].startswith("```")  # the fence of a table pasted from a chat
        if not is_blank and [known.get(_key(cell)) for cell in cells] != names:
            values = (re.sub(rf"^'(?={FORMULA})", "", cell) for cell in [*cells, *[""] * len(names)])
            rows.append(Row(line, {name: value for name, value in zip(names, values, strict=False) if name}))
    if len(rows) > most_rows:
        raise FormatError(file, f"it has more than the limit of {most_rows:,} rows.")
    return rows


def write_table(rows: Iterable[Iterable[object]]) -> str:
    """A text that a spreadsheet would run as a formula gets an apostrophe before it."""
    out = io.StringIO()
    for row in rows:
        cells = (f"'{cell}" if isinstance(cell, str) and re.match(FORMULA, cell) else cell for cell in row)
        csv.writer(out).writerow(cells)
    return out.getvalue()


def _key(header: str) -> str:
    return re.sub(r"[\W_]+", "", header).casefold()
