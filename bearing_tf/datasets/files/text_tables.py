"""Find the table in a text file, past any preamble, and name its columns."""

import io
import re
from collections import Counter
from itertools import pairwise
from pathlib import Path

import numpy as np

from bearing_tf.datasets.files import delimited
from bearing_tf.datasets.files.delimited import NUMBER, SPACE, as_text, fields_of
from bearing_tf.datasets.files.table import Table
from bearing_tf.signals.severity import is_unit

_HEAD_BYTES = 200_000
_AXIS_UNIT = re.compile(r"[mµμun]?s|sec\w*|sequence|", re.IGNORECASE)
_STATED_RATE = re.compile(
    r"\b(?:(sampl\w*[ _]?(?:rate|freq\w*))|fs)\b\W*?(k?hz)?"
    r"[\])\s:=,;\"]+(\d+(?:[.,]\d+)?)\W*(k?hz)?\W*$",
    re.IGNORECASE,
)
_MINUS = "\N{MINUS SIGN}"  # as Nordic number formats write it
_FILLED = re.compile(r'(?!.*\0).*[^\s,;|"]')
_DECIMAL = re.compile(r"[-+]?\d*[.,]\d")


def read_text(source: Path | bytes) -> Table:
    """The table in a text file. Its columns are named by number if there is no header."""
    with source.open("rb") if isinstance(source, Path) else io.BytesIO(source) as file:
        head = file.read(_HEAD_BYTES)
        # Polars takes neither UTF-16, nor lines that end in a return alone, nor that minus.
        if b"\0" in head or b"\n" not in head or _MINUS.encode() in head:
            whole = as_text(head + file.read()).replace(_MINUS, "-")
            source = whole.replace("\r\n", "\n").replace("\r", "\n").encode()
            head = source[:_HEAD_BYTES]
    text = as_text(head if len(head) < _HEAD_BYTES else head.rpartition(b"\n")[0])
    # Most preambles are short, and a long look costs as much as a small file's numbers.
    if not (layout := _layout(text[:4000].rpartition("\n")[0], sure=True) or _layout(text)):
        raise ValueError(f"holds no table of numbers in its first {_HEAD_BYTES // 2000} kB")
    preamble, separator, numeric, comma = layout
    above = [_header_fields(line, separator) for line in filter(_FILLED.match, preamble)]
    # Some loggers put the speed or the load after the first sample. One sample less does no harm.
    if above and _kinds(above[-1])[: len(numeric)] == numeric and all(_kinds(above[-1])):
        above.pop()
    if above and _is_bad_row(above, numeric):
        raise ValueError(f"has a first row unlike the later ones: {' '.join(above[-1])[:60]!r}")
    table = Table({})
    columns = delimited.parse_rows(source, separator, numeric, len(preamble), comma)
    for name, values in zip(_names(above, len(numeric), separator), columns, strict=True):
        if _has_grouped_thousands(values):
            raise ValueError("seems to group thousands, as in 1,234; save it without that")
        table.add(name, values)
    if match := next(filter(None, map(_STATED_RATE.search, preamble)), None):
        kilo = (match[2] or match[4] or "").lower() == "khz"
        if kilo or not re.fullmatch(r"\d{1,3}[.,]\d{3}", match[3]):  # thousands, or decimals?
            table.hint_hz = float(match[3].replace(",", ".")) * (1000 if kilo else 1)
            if match[1] and (match[2] or match[4]):
                table.stated_hz = dict.fromkeys(table.columns, table.hint_hz)
    return table


def _layout(text: str, *, sure: bool = False) -> tuple[list[str], str, tuple, bool] | None:
    """The lines above the table, its separator, which fields are numbers, and if commas are decimal.

    It is `None` unless the second half of the text is a table; with `sure`, one of numbers alone.
    """
    lines = text.replace("\r", "").split("\n")
    filled = [at for at, line in enumerate(lines) if _FILLED.match(line)]
    sample = [lines[at] for at in filled[len(filled) // 2 :: len(filled) // 60 + 1]]
    separator = delimited.separator_of(sample)
    rows = [fields_of(line, separator) for line in sample]
    ((numeric, count),) = Counter(map(_kinds, rows)).most_common(1) or [((), 0)]
    if not any(numeric) or count <= len(sample) / 2:
        return None
    if sure and (count < max(10, len(sample)) or not all(numeric)):
        return None  # these may still be lines of a preamble, such as `Gain 3,10`
    is_row: list[bool] = []
    while len(is_row) < len(filled) and is_row[-5:] != [True] * 5:
        is_row.append(_kinds(fields_of(lines[filled[len(is_row)]], separator)) == numeric)
    first = max(0, len(is_row) - 5)
    if any(a and b for a, b in pairwise(is_row[:first])) or not is_row[first]:
        first = is_row.index(True)  # what follows is a bad row, and no preamble
    return lines[: filled[first]], separator, numeric, any("," in "".join(row) for row in rows)


def _kinds(fields: list[str]) -> tuple[bool, ...]:
    return tuple(bool(NUMBER.fullmatch(field)) for field in fields)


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
    units = [each.strip("[]()-") for each in above[-1][:width]]
    if wide[-2:] == [True, True] and all(is_unit(u) or _AXIS_UNIT.fullmatch(u) for u in units):
        return [f"{a} ({b})" if b else a for a, b in zip(above[-2], units, strict=False)]
    return above[-1][:width]
