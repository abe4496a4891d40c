"""Text files. Tables of numbers are read and written without a Python loop over the rows."""

import codecs
import re

import msgspec
import numpy as np

from .errors import FormatError

_NUMBER = rb"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|nan|inf|infinity)"


def decode_text(data: bytes, legacy: str = "cp1252") -> str:
    """By its byte order mark, else as UTF-8 if it is valid as that, else in the `legacy` encoding."""
    from bs4 import UnicodeDammit

    return UnicodeDammit(data, user_encodings=["utf-8", legacy]).unicode_markup or ""


def plain_lines(file: str, data: bytes) -> bytes:
    """The text without a byte order mark, with one kind of line end and one kind of blank."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise FormatError(file, "it is saved as UTF-16. Save it as UTF-8.")
    text = data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
    return text.translate(bytes.maketrans(b"\r\t", b"\n "))


def parse_numbers(file: str, text: bytes, dtype: type = np.float64) -> np.ndarray:
    if not text or text.isspace():
        return np.zeros(0, dtype)
    try:
        return np.fromstring(text, dtype, sep=" ")
    except ValueError as error:
        number = _NUMBER if dtype is np.float64 else rb"[-+]?\d+"
        odd = re.search(rb"(?<!\S)(?!" + number + rb"(?!\S))\S{1,40}", text, re.IGNORECASE)
        word = odd[0].decode(errors="replace") if odd else ""
        hint = " Write decimals with a point, and no commas between numbers." if "," in word else ""
        raise FormatError(file, f'"{word}" stands where a number should be.{hint}') from error


def format_rows(prefix: bytes, rows: np.ndarray, separators: bytes = b" ") -> bytes:
    """A line a row, with `separators` taken in turn between its numbers. Floats keep every digit."""
    if len(rows) == 0:
        return b""
    text = np.frombuffer(msgspec.json.encode(rows.ravel().tolist()), np.uint8)[1:].copy()
    pattern = np.resize(np.frombuffer(separators, np.uint8), rows.shape[1])
    pattern[-1] = ord("\n")
    text[-1] = ord(",")
    text[text == ord(",")] = np.tile(pattern, len(rows))
    return prefix + text[:-1].tobytes().replace(b"\n", b"\n" + prefix) + b"\n"
