"""The one decoder of text, the one choice of a separator, and the one parser of numbers."""

import csv
import locale
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import charset_normalizer
import numpy as np

if TYPE_CHECKING:
    import polars as pl

SPACE = " "  # as a separator, any run of spaces or tabs
NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|nan|[-+]?inf", re.IGNORECASE)
# A header's few letters, such as `µ` and `²`, fit nearly every code page, so the library's ranking
# is no guide. Of the encodings that fit, the earliest here is taken.
_CODE_PAGE = locale.getencoding() if sys.platform == "win32" else "cp1252"
_ENCODINGS = ["utf_8", "utf_16", _CODE_PAGE, "latin_1", "utf_16_le"]


def as_text(data: bytes) -> str:
    """From UTF-8, UTF-16 or a Windows code page; empty if it is no text."""
    # Any text is under this threshold of disorder, and UTF-16 read byte by byte is over it.
    fits = charset_normalizer.from_bytes(data, steps=1, threshold=3, cp_isolation=_ENCODINGS)
    return str(min(fits, key=lambda each: _ENCODINGS.index(each.encoding), default=""))


def separator_of(rows: Sequence[str]) -> str:
    """The first of `;`, tab, `|` and `,` that most rows have, or else `SPACE`."""
    for mark in ";\t|,":
        if sum(mark in row for row in rows) > len(rows) / 2:
            return SPACE if mark == "," and _commas_are_decimal(rows) else mark
    return SPACE


def fields_of(line: str, separator: str) -> list[str]:
    """Without quotes, padding or empty fields at the end."""
    line = line.replace("\t", SPACE).strip() if separator == SPACE else line
    row = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    fields = [each.strip() for each in row]
    while fields and not fields[-1]:
        fields.pop()
    return fields


def parse_rows(
    source: bytes | Path,
    separator: str,
    numeric: Sequence[bool | None],
    skip: int = 0,
    decimal_comma: bool = False,
) -> list[np.ndarray]:
    """Rows of fields to columns. Empty rows are dropped, and empty cells become NaN.

    Args:
        source: UTF-8, or a file of it.
        separator: As from `separator_of`.
        numeric: For each field, whether it is a number, text or (`None`) not wanted.
        skip: Lines before the first row.
        decimal_comma: Whether `0,5` is a half.
    """
    import polars as pl

    kinds = {str(at): pl.Float64 if kind else pl.String for at, kind in enumerate(numeric)}
    wanted = [at for at, kind in enumerate(numeric) if kind is not None]
    if separator == SPACE and len(numeric) > 1:
        source = _single_spaced(_content(source))
    try:
        table = pl.read_csv(
            source,
            has_header=False,
            separator=separator,
            skip_lines=skip,
            schema=kinds,
            columns=wanted,
            decimal_comma=decimal_comma,
            glob=False,
        )
    except pl.exceptions.PolarsError:
        rows = _content(source).split(b"\n", skip)[-1]
        table = _parse_untidy(rows, separator, numeric).select(map(str, wanted))
    if table[:, 0].null_count():
        table = table.filter(pl.any_horizontal(pl.all().is_not_null()))
    return [column.to_numpy() for column in table]


def _parse_untidy(rows: bytes, separator: str, numeric: Sequence[bool | None]) -> pl.DataFrame:
    """Read the cells as text, to pass over padding, comments and a footer, or name a bad cell."""
    import polars as pl

    names = [str(at) for at in range(len(numeric) + 1)]  # the last catches a row that is too long
    numbers = [name for name, kind in zip(names, numeric, strict=False) if kind]
    try:
        text = pl.read_csv(
            separator.join(names).encode() + b"\n" + rows,
            separator=separator,
            infer_schema=False,
            truncate_ragged_lines=True,
            encoding="utf8-lossy",
        ).with_columns(pl.all().str.strip_chars().replace("", None))
    except pl.exceptions.PolarsError as error:
        raise ValueError(f"is damaged ({str(error).splitlines()[0][:100]})") from None
    dotted = pl.col(numbers).str.replace(",", ".", literal=True)
    table = text.with_columns(dotted.cast(pl.Float64, strict=False))
    # Lines of words after the last number, such as "End of data", are a footer.
    last = table[numbers[0]].is_not_null().arg_true().last()
    if isinstance(last, int) and text["0"][last + 1 :].str.contains(r"^[#*\p{L}]").all():
        text, table = text.head(last + 1), table.head(last + 1)
    for name in numbers:
        if len(bad := text[name].filter(text[name].is_not_null() & table[name].is_null())):
            raise ValueError(f"has {bad[0][:40]!r} among the numbers of column {name}")
    if text[names[-1]].str.contains(r"^[-+]?[\d.,]+\S*$").any():
        raise ValueError(f"has rows of different lengths, some over {len(numeric)} columns")
    return table


def _content(source: bytes | Path) -> bytes:
    return source.read_bytes() if isinstance(source, Path) else source


def _commas_are_decimal(rows: Sequence[str]) -> bool:
    """`0,05` is one number, since no logger writes an integer as `05`, or zero as `-0`."""
    text = "\n".join(rows[:-1])
    return bool(re.search(r"-0,|,0\d", text)) and not re.search(r"\.|,[-\s\"]|,\d*,", text)


def _single_spaced(data: bytes) -> bytes:
    """With one space between fields, and none at the start of a line."""
    characters = np.frombuffer(b"\n" + data.replace(b"\t", b" "), np.uint8)
    redundant = (characters[1:] == ord(" ")) & (characters[:-1] <= ord(" "))
    return characters[1:][~redundant].tobytes()
