"""Parse PRONOSTIA's `acc_*.csv` files: 2,560 rows of four clock fields and two accelerations."""

import re
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import dropwhile

import numpy as np
import polars as pl

SAMPLES = 2560
SNAPSHOT_NAME = re.compile(r"acc_\d+\.csv", re.IGNORECASE)
_BATCH = 64  # files parsed in one call
_DATA_ROW = re.compile(r'[\s"]*\d+[",;.\s]+\d')  # what precedes one is a title or a header
_SCHEMA = dict.fromkeys("hmsu", pl.String) | dict.fromkeys("xy", pl.Float32)

Reader = Callable[[], bytes]


def read_snapshots(files: Mapping[int, Reader]) -> tuple[np.ndarray, np.ndarray, dict[int, str]]:
    """Read numbered files in order.

    Returns:
        The good snapshots `(snapshots, 2560, 2)`, their file numbers, and what is wrong with
        each of the others.
    """
    numbers = sorted(files)
    snapshots = np.empty((len(numbers), SAMPLES, 2), np.float32)
    problems: dict[int, str] = {}

    def fill(start: int) -> None:
        batch = numbers[start : start + _BATCH]
        try:
            snapshots[start : start + _BATCH] = _parse_as_published([files[n]() for n in batch])
        except (OSError, ValueError, pl.exceptions.PolarsError):
            for row, number in enumerate(batch, start):
                try:
                    snapshots[row] = parse_snapshot(files[number]())
                except (OSError, ValueError) as error:
                    problems[number] = str(error)

    with ThreadPoolExecutor(3) as pool:  # one batch is read while others are parsed
        list(pool.map(fill, range(0, len(numbers), _BATCH)))
    good = ~np.isin(numbers, list(problems))
    return snapshots[good] if problems else snapshots, np.array(numbers, int)[good], problems


def _parse_as_published(texts: list[bytes]) -> np.ndarray:
    """The fast path: many untouched files as one table. Anything unusual raises."""
    separator = ";" if b";" in texts[0][:40] else ","
    for text in texts:  # a short file must not borrow rows from the next
        characters = np.frombuffer(text, np.uint8)
        if (
            not text.endswith(b"\n")
            or np.count_nonzero(characters == ord("\n")) != SAMPLES
            or np.count_nonzero(characters == ord(separator)) != 5 * SAMPLES
        ):
            raise ValueError("not as published")
    table = pl.read_csv(
        b"".join(texts),
        has_header=False,
        separator=separator,
        schema=_SCHEMA,
        columns=[4, 5],
        quote_char=None,
    )
    values = table.to_numpy(order="c")
    if not np.isfinite(values).all():
        raise ValueError("not as published")
    return values.reshape(len(texts), SAMPLES, 2)


def parse_snapshot(text: bytes) -> np.ndarray:
    """One file, also as a spreadsheet saves it again, to `(2560, 2)`; `ValueError` if damaged."""
    lines = text.decode("utf-8-sig", "replace").splitlines()
    if len(lines) == SAMPLES:
        with suppress(ValueError):
            return _parse_rows(lines)
    rows = dropwhile(lambda line: not _DATA_ROW.match(line), filter(_filled, lines))
    return _parse_rows([_tidy(row.rstrip(" \t,;")) for row in rows])


def _parse_rows(rows: list[str]) -> np.ndarray:
    if len(rows) != SAMPLES:
        raise ValueError(f"has {len(rows)} rows of numbers, not {SAMPLES}")
    separator = next((mark for mark in ";\t," if mark in rows[0]), None)
    try:
        table = np.loadtxt(rows, np.float32, delimiter=separator, quotechar='"', comments=None)
    except ValueError as error:
        raise ValueError(f"is damaged: {str(error).split(';')[0].rstrip('.')}") from None
    if table.shape != (SAMPLES, 6):
        raise ValueError(f"has {len(table)} rows of {table.shape[-1]} columns, not {SAMPLES} of 6")
    if not np.isfinite(table[:, 4:]).all():
        raise ValueError("holds NaN or infinity")
    return table[:, 4:]


def _tidy(row: str) -> str:
    """Beside semicolons or tabs, a comma is a decimal one."""
    return row.replace(",", ".") if ";" in row or "\t" in row else row


def _filled(line: str) -> bool:
    return bool(line.strip(' \t,;"'))
