"""Damages files in ways that keep them nearly readable."""

import json
import os
import re

EFFORT = int(os.environ.get("JOINERY_TEST_EFFORT", 1))  # multiplies the number of generated cases
NUMBERS = [
    b"-1",
    b"0",
    b"1e308",
    b"1e-320",
    b"nan",
    b"inf",
    b"4294967296",
    b"99999999999999999999",
    b"0.5",
    b"",
]
VALUES = [
    None,
    True,
    -1,
    0,
    1,
    0.5,
    2**31,
    2**64,
    1e308,
    "",
    "x",
    "\0",
    "\ud800",
    "../x",
    "1,1",
    [],
    [[]],
    {},
]


def damaged(data, random):
    is_json = data.lstrip()[:1] in (b"{", b"[")
    if is_json and b"}\n{" in data:  # JSON Lines
        first, rest = data.split(b"\n", 1)
        return damaged(first, random) + b"\n" + rest
    return random.choice([_value, _value, _value, _number] if is_json else [_number, _number, _line, _bytes])(
        data, random
    )


def _bytes(data, random):
    at = random.randrange(min(len(data), random.choice([300, len(data)])) + 1)
    return data[:at] + random.randbytes(random.randrange(4)) + data[at + 2 :]


def _number(data, random):
    found = list(re.finditer(rb"-?[0-9][0-9.]*", data[:20_000]))
    if not found:
        return _bytes(data, random)
    number = random.choice(found[: random.choice([12, len(found)])])
    return data[: number.start()] + random.choice(NUMBERS) + data[number.end() :]


def _line(data, random):
    lines = data.split(b"\n")
    at = random.randrange(min(len(lines), random.choice([20, len(lines)])))
    lines[at : at + 1] = random.choice([[], [lines[at]] * 2, [random.choice(lines)]])
    return b"\n".join(lines)


def _value(data, random):
    holder, key = (root := [json.loads(data)]), 0
    while isinstance(inner := holder[key], dict | list) and inner and random.random() < 0.85:
        holder, key = inner, random.choice(list(inner) if isinstance(inner, dict) else range(len(inner)))
    if holder is not root and random.random() < 0.25:
        del holder[key]
    else:
        holder[key] = random.choice(VALUES)
    return json.dumps(root[0]).encode()
