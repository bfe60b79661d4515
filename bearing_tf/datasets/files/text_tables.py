"""Find the table in a text file, past any preamble, and name its columns."""

import io
import re
from collections import Counter
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bearing_tf.datasets.files.delimited import (
    HEAD_BYTES,
    NUMBER,
    SPACE,
    as_text,
    encoding_of,
    fields_of,
    parse_rows,
    separator_of,
)
from bearing_tf.datasets.files.table import Table

_UNIT = re.compile(
    r"[\[(]?([mµμun]?s|sec\w*|m?g|m?v|volts?|hz|m?m/s.{0,2}|counts|sequence|-|)[\])]?",
    re.IGNORECASE,
)
_STATED_RATE = re.compile(
    r"\b(?:(sampl\w*[ _]?(?:rate|freq\w*))|fs)\b\W*?(k?hz)?"
    r"[\])\s:=,;\"]+(\d+(?:[.,]\d+)?)\W*(k?hz)?\W*$",
    re.IGNORECASE,
)
_MINUS = "\N{MINUS SIGN}"  # as Nordic number formats write it
_DECIMAL = re.compile(r"[-+]?\d*[.,]\d")


class _Layout(NamedTuple):
    skip: int  # lines before the first row
    separator: str
    numeric: tuple[bool, ...]  # for each field of a row
    decimal_comma: bool
    preamble: list[str]


def read_text(source: Path | bytes) -> Table:
    """The table in a text file. Its columns are named by number if there is no header."""
    with source.open("rb") if isinstance(source, Path) else io.BytesIO(source) as file:
        head = file.read(HEAD_BYTES + 2)
        if encoding_of(head).startswith("utf_16") or b"\n" not in head or _MINUS.encode() in head:
            whole = as_text(head + file.read()).replace(_MINUS, "-")
            source = whole.replace("\r\n", "\n").replace("\r", "\n").encode()
            head = source[: HEAD_BYTES + 2]
    text, is_whole = as_text(head), len(head) <= HEAD_BYTES
    # Most preambles are short, and a long look costs as much as a small file's numbers.
    layout = _layout(text[:4000], len(text) <= 4000, sure=True) or _layout(text, is_whole)
    if not layout:
        within = f" that starts within its first {HEAD_BYTES // 2000} kB" * (not is_whole)
        raise ValueError(f"holds no table of numbers{within}")
    skip, separator, numeric, comma, preamble = layout
    above = [_header_fields(line, separator) for line in preamble[-3:]]
    if above and _is_bad_row(above, numeric):
        raise ValueError(
            "has a first row and a later one that differ in which cells are numbers: "
            f"{preamble[-1][:60]!r} and {text.splitlines()[skip][:60]!r}"
        )
    table = Table({})
    columns = parse_rows(source, separator, numeric, skip=skip, decimal_comma=comma)
    for name, values in zip(_names(above, len(numeric), separator), columns, strict=True):
        if _has_grouped_thousands(values):
            raise ValueError(
                "seems to group thousands, as in 987 beside 1,234 or 1.234; save it without that"
            )
        table.add(name, values)
    if match := next(filter(None, map(_STATED_RATE.search, preamble)), None):
        kilo = (match[2] or match[4] or "").lower() == "khz"
        if kilo or not re.fullmatch(r"\d{1,3}[.,]\d{3}", match[3]):  # thousands, or decimals?
            table.hint_hz = float(match[3].replace(",", ".")) * (1000 if kilo else 1)
            if match[1] and (match[2] or match[4]):
                table.stated_hz = dict.fromkeys(table.columns, table.hint_hz)
    return table


def _layout(text: str, is_whole: bool, *, sure: bool = False) -> _Layout | None:
    """`None` unless the second half of the text is a table; with `sure`, one of numbers alone."""
    numbered = enumerate(text.replace("\r", "").split("\n")[: None if is_whole else -1])
    lines = [(at, line) for at, line in numbered if line.strip(' \t,;|"') and "\0" not in line]
    late = [line for _, line in lines[len(lines) // 2 :]]
    sample = late[:: len(late) // 30 + 1]
    separator = separator_of(sample)

    def kinds(line: str) -> tuple[bool, ...]:
        return tuple(bool(NUMBER.fullmatch(field)) for field in fields_of(line, separator))

    ((numeric, count),) = Counter(map(kinds, sample)).most_common(1) or [((), 0)]
    if not any(numeric) or count <= len(sample) / 2:
        return None
    if sure and (count < max(10, len(sample)) or not all(numeric)):
        return None  # these may still be lines of a preamble, such as `Gain 3,10`
    is_row: list[bool] = []
    while len(is_row) < len(lines) and is_row[-5:] != [True] * 5:
        is_row.append(kinds(lines[len(is_row)][1]) == numeric)
    first = max(0, len(is_row) - 5)
    if any(a and b for a, b in pairwise(is_row[:first])) or not is_row[first]:
        first = is_row.index(True)  # what follows is a bad row, and no preamble
    comma = any("," in field for line in sample for field in fields_of(line, separator))
    return _Layout(lines[first][0], separator, numeric, comma, [line for _, line in lines[:first]])


def _header_fields(line: str, separator: str) -> list[str]:
    """Between spaces, a unit in brackets belongs to the name before it."""
    line = line.lstrip("#% ")
    if separator == SPACE:
        line = re.sub(r"(?<=[^\s)\]])\s+(?=[(\[])", "\N{NO-BREAK SPACE}", line)
    return [each.replace("\N{NO-BREAK SPACE}", " ") for each in fields_of(line, separator)]


def _has_grouped_thousands(values: np.ndarray) -> bool:
    """Read as decimals, such counts are whole in the hundreds, and never a fraction below one."""
    if values.dtype.kind != "f" or not 100 <= max(values.max(), -values.min()) < 1000:
        return False
    sizes = np.abs(values)
    whole = sizes == sizes.round()
    fractions = sizes[~whole]
    has_three_decimals = (fractions != fractions.round(2)).any()
    return bool(has_three_decimals and fractions.min() > 1 and whole[sizes >= 100].mean() > 0.5)


def _is_bad_row(above: list[list[str]], numeric: tuple[bool, ...]) -> bool:
    """Whether the line just above the table is a damaged row, and neither a header nor a note."""
    fields = above[-1]
    if not any(map(_DECIMAL.match, fields[: len(numeric)])):
        return False
    under_header = len(above) > 1 and len(above[-2]) == len(fields) == len(numeric) > 1
    under_header = under_header and not any(map(NUMBER.fullmatch, above[-2]))
    return under_header or not re.search(r"[^\W\d_]{2}", fields[0]) or fields[0] == "#N/A"


def _names(above: list[list[str]], width: int, separator: str) -> list[str]:
    """The last line as wide as the table is its header, unless it only gives the units."""
    may_have_more = width > 1 and separator != SPACE  # there, more words are names with spaces
    wide = [len(fields) == width or (may_have_more and len(fields) > width) for fields in above]
    if wide[-1:] != [True]:
        return [""] * width
    names = above[-1][:width]
    if wide[-2:] == [True, True] and all(map(_UNIT.fullmatch, names)):
        units = (unit.strip("[]()") for unit in names)
        return [f"{a} ({b})" if b else a for a, b in zip(above[-2], units, strict=False)]
    return names
