"""The tables that people type: manifests, and tables of bearings."""

import csv
import re
from itertools import zip_longest
from pathlib import Path

from bearing_tf.datasets.files.delimited import as_text, fields_of, separator_of

_MAX_BYTES = 50_000_000
_POSITIVE = re.compile(r"\+?(\d+\.?\d*|\.\d+)([eE][-+]?\d\d?)?")


def read_sheet(path: Path, spellings: dict[str, str]) -> list[dict[str, str]]:
    """Each row's filled cells, by the name of their column.

    Args:
        path: A CSV, which may have a title above its header and a row of units below it.
        spellings: For each known column, a pattern of its other headings, with their words joined
            by `_`. Every row must fill the first. Other columns keep their heading.
    """
    if path.stat().st_size > _MAX_BYTES:
        raise ValueError(f"{path} is over {_MAX_BYTES:,} bytes, too large for a table of settings.")
    lines, key = as_text(path.read_bytes()).splitlines(keepends=True), next(iter(spellings))
    for at, line in enumerate(lines[:50]):
        separator = separator_of([line]).strip(" ") or ","  # names of files hold spaces
        if key in (names := _names(headings := fields_of(line, separator), spellings)):
            reader = csv.reader(lines[at + 1 :], delimiter=separator, skipinitialspace=True)
            break
    else:
        raise ValueError(f"{path} needs a header with a column `{key}`.")
    rows = [cells for row in reader if any(cells := [cell.strip() for cell in row])]
    if rows and rows[0][names.index(key) :][:1] == [""]:
        pairs = zip_longest(headings, rows.pop(0)[: len(names)], fillvalue="")
        names = _names([f"{name} ({unit})" if unit else name for name, unit in pairs], spellings)
    if twice := [name for name in spellings if names.count(name) > 1]:
        raise ValueError(f"{path} has more than one column for `{twice[0]}`; remove all but one.")
    for row in rows:
        if any(row[len(names) :]) or not any(row[names.index(key) :][:1]):
            raise ValueError(f"{path} has a row with no {key}, or longer than the header: {row}.")
    return [{name: cell for name, cell in zip(names, row, strict=False) if cell} for row in rows]


def _names(headings: list[str], spellings: dict[str, str]) -> list[str]:
    """A column's own name goes before its other headings, so `file` may stand beside `path`."""
    plain = ["_".join(re.findall(r"[^\W_]+", heading.lower())) for heading in headings]
    for name in spellings.keys() - plain:
        plain = [name if re.fullmatch(spellings[name], words) else words for words in plain]
    return [name if name in spellings else each for name, each in zip(plain, headings, strict=True)]


def numbers_in(name: str, text: str, *counts: int) -> list[float]:
    """Separated by commas, or by spaces or semicolons, which allow decimal commas."""
    parts = re.split(r"[;\s]+", text.replace(", ", " ").strip())
    parts = text.split(",") if len(parts) == 1 else [part.replace(",", ".") for part in parts]
    if len(parts) not in counts or not all(map(_POSITIVE.fullmatch, parts)):
        raise ValueError(f"{name} must be {' or '.join(map(str, counts))} number(s), not {text!r}")
    return [float(part) for part in parts]
