"""Parse PRONOSTIA's `acc_*.csv` files: 2,560 rows of four clock fields and two accelerations."""

import re
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from bearing_tf.datasets.files.delimited import parse_rows, separator_of
from bearing_tf.datasets.files.table import Table
from bearing_tf.datasets.files.text_tables import read_text

SAMPLES = 2560
SAMPLE_RATE_HZ = 25_600.0
INTERVAL_S = 10.0
CHANNELS = ("horizontal", "vertical")
SNAPSHOT_NAME = re.compile(r"acc_\d+\.csv", re.IGNORECASE)
_BATCH = 64  # files parsed in one call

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
            snapshots[start : start + _BATCH] = parse_as_published([files[n]() for n in batch])
        except OSError, ValueError:
            for row, number in enumerate(batch, start):
                try:
                    snapshots[row] = parse_snapshot(files[number]())
                except (OSError, ValueError) as error:
                    problems[number] = str(error)

    with ThreadPoolExecutor(3) as pool:  # one batch is read while others are parsed
        list(pool.map(fill, range(0, len(numbers), _BATCH)))
    good = ~np.isin(numbers, list(problems))
    return snapshots[good] if problems else snapshots, np.array(numbers, int)[good], problems


def parse_as_published(texts: list[bytes]) -> np.ndarray:
    """The fast path: many untouched files as one table. Anything unusual raises."""
    separator = separator_of([texts[0][:40].decode("latin-1")])
    for text in texts:  # a short file must not borrow rows from the next
        characters = np.frombuffer(text, np.uint8)
        if (
            not text.endswith(b"\n")
            or np.count_nonzero(characters == ord("\n")) != SAMPLES
            or np.count_nonzero(characters == ord(separator)) != 5 * SAMPLES
        ):
            raise ValueError("not as published")
    both = parse_rows(b"".join(texts), separator, [None] * 4 + [True] * 2)
    values = np.stack(both, axis=1, dtype=np.float32)
    if not np.isfinite(values).all():
        raise ValueError("not as published")
    return values.reshape(len(texts), SAMPLES, 2)


def parse_snapshot(text: bytes) -> np.ndarray:
    """One file, also as a spreadsheet saves it again, to `(2560, 2)`; `ValueError` if damaged."""
    values = accelerations(read_text(text))
    if not np.isfinite(values).all():
        raise ValueError("holds NaN or infinity")
    return values


def has_clock(table: Table) -> bool:
    """Whether six columns start with whole hours, minutes and seconds."""
    columns = list(table.columns.values())
    return len(columns) == 6 and all(
        each.dtype.kind == "f" and not (each[:20] % 1).any() for each in columns[:3]
    )


def accelerations(table: Table) -> np.ndarray:
    columns = list(table.columns.values())
    if (len(columns[0]), len(columns)) != (SAMPLES, 6):
        raise ValueError(
            f"has {len(columns[0])} rows of {len(columns)} columns, not {SAMPLES} of 6"
        )
    return np.column_stack(columns[4:]).astype(np.float32)
