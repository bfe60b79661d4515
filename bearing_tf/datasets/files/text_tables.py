"""Find the table in a text file, past any preamble, and give it to pandas."""

import re
from collections import Counter
from contextlib import suppress
from itertools import dropwhile, pairwise, takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

_HEAD_CHARACTERS = 32_000  # the table must start within these
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|nan|[-+]?inf", re.IGNORECASE)
_UNIT = re.compile(
    r"[\[(]?([mµun]?s|sec|seconds|m?g|m?v|hz|m/s.{0,2}|counts|-|)[\])]?", re.IGNORECASE
)
_STATED_RATE = re.compile(
    r"\b(?:sampl\w*[ _]?(?:rate|freq\w*)|fs)\b\W*?(k?hz)?"
    r"[\])\s:=,;\"]+(\d+(?:[.,]\d+)?)\W*(k?hz)?\W*$",
    re.IGNORECASE,
)
_SPACES = r"\s+"


class _Layout(NamedTuple):
    separator: str
    numeric: tuple[bool, ...]  # for each field of a row


def read_text(path: Path) -> tuple[dict[str, np.ndarray], float | None]:
    """The columns by name (or by number, without a header), and a sample rate in the preamble."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        head = file.read(_HEAD_CHARACTERS)
    lines = head.split("\n")[: -1 if len(head) == _HEAD_CHARACTERS else None]
    filled = [(at, line) for at, line in enumerate(lines) if line.strip(' \t,;|"')]
    rows = [line for _, line in filled[len(filled) // 2 :][-100:]]
    layout = _layout(rows)
    is_row = [_numeric(line, layout.separator) == layout.numeric for _, line in filled[:-1][:200]]
    first = next((at for at in range(len(is_row)) if all(is_row[at : at + 5])), 0)
    if any(a and b for a, b in pairwise(is_row[:first])):  # a bad row near the top, not a preamble
        first = is_row.index(True)
    preamble = [line for _, line in filled[:first]]
    names = _names(preamble, layout)
    comma = layout.separator != "," and any("," in row for row in rows)
    try:
        table = pd.read_csv(
            path,
            sep=layout.separator,
            decimal="," if comma else ".",
            header=None,
            skiprows=filled[first][0],
            skipinitialspace=True,
            encoding="utf-8-sig",
            encoding_errors="replace",
            low_memory=False,
        )
    except pd.errors.ParserError as error:
        raise ValueError(f"has rows of different lengths ({str(error).strip()})") from None
    if table.shape[1] > 1 and table[0].hasnans:  # a spreadsheet saves an empty row as `,,`
        table = table.dropna(how="all")
    if (
        layout.numeric[0]
        and re.match(r"[#A-Za-z]", str(table[0].iloc[-1]))
        and table[0].dtype.kind not in "iuf"
    ):
        footless = table.iloc[:-1].astype(str).replace(",", ".", regex=True)  # as "End of data"
        with suppress(ValueError):
            table = footless.astype(float)
    columns = {}
    for at, (name, numeric) in enumerate(zip(names, layout.numeric, strict=True)):
        values = table[at]
        if numeric and values.dtype.kind not in "iuf":
            bad = values[~values.astype(str).str.strip().str.fullmatch(_NUMBER)]
            raise ValueError(f"has {[*bad, 'text'][0]!r} among the numbers of column {name}")
        columns[name] = values.to_numpy()
    return columns, _stated_rate(preamble)


def _fields(line: str, separator: str) -> list[str]:
    if separator == _SPACES:
        fields = line.split()
    else:  # a separator inside quotes is part of the field
        fields = (
            re.split(rf'{re.escape(separator)}(?=(?:[^"]*"[^"]*")*[^"]*$)', line)
            if '"' in line
            else line.split(separator)
        )
    fields = [field.strip(' "') for field in fields]
    return list(dropwhile(lambda field: not field, fields[::-1]))[::-1]


def _numeric(line: str, separator: str) -> tuple[bool, ...]:
    return tuple(bool(_NUMBER.fullmatch(field)) for field in _fields(line, separator))


def _layout(rows: list[str]) -> _Layout:
    for separator in (";", "\t", "|", ",", _SPACES):
        if separator == "," and _commas_are_decimal(rows):
            continue
        if separator == _SPACES or sum(separator in row for row in rows) > len(rows) / 2:
            patterns = Counter(_numeric(row, separator) for row in rows).most_common(1)
            if patterns and any(patterns[0][0]) and patterns[0][1] > len(rows) / 2:
                return _Layout(separator, patterns[0][0])
    raise ValueError("holds no table of numbers; text must be UTF-8")


def _commas_are_decimal(rows: list[str]) -> bool:
    """`0,05` is one number, since no logger writes an integer as `05`, or zero as `-0`."""
    text = "\n".join(rows[:-1])
    if "." in text or re.search(r",[-\s\"]|,\d*,", text):
        return False
    return bool(re.search(r"-0,|,0\d", text))


def _names(preamble: list[str], layout: _Layout) -> list[str]:
    """The last line as wide as the table is its header, unless it only gives the units."""
    width = len(layout.numeric)
    split = (_fields(line.lstrip("#% "), layout.separator) for line in reversed(preamble[-2:]))
    above = list(takewhile(lambda fields: len(fields) == width or len(fields) > width > 1, split))
    names = above[0][:width] if above else [""] * width
    if len(above) == 2 and all(map(_UNIT.fullmatch, names)):
        names = [
            f"{name} ({unit.strip('[]()')})" for name, unit in zip(above[1], names, strict=False)
        ]
    return [
        name if name and names.count(name) == 1 else f"{name} {at}".strip()
        for at, name in enumerate(names)
    ]


def _stated_rate(preamble: list[str]) -> float | None:
    for line in preamble:
        if match := _STATED_RATE.search(line):
            kilo = (match[1] or match[3] or "").lower() == "khz"
            number = match[2]
            if not kilo and re.fullmatch(r"\d{1,3}[.,]\d{3}", number):  # thousands, or decimals?
                return None
            return float(number.replace(",", ".")) * (1000 if kilo else 1)
    return None
