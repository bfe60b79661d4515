"""Keep parsed arrays for as long as the files that they came from are unchanged."""

import hashlib
import os
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from bearing_tf.storage import atomic_path, cache_folder

_LAYOUT = 1  # raise when parsing or the stored arrays change


def fingerprint(files: Iterable[Path | os.DirEntry[str]]) -> str:
    """A digest that changes when a file is added, removed or written. Take it before reading.

    The change time catches an edit that restores the modification time.
    """
    states = ((file.name, file.stat()) for file in files)
    stamps = sorted((name, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for name, s in states)
    return hashlib.sha256(repr((_LAYOUT, stamps)).encode()).hexdigest()


def recall(key: str, stamp: str) -> dict[str, np.ndarray] | None:
    """The arrays stored under `key` with this fingerprint, if they are there and intact."""
    damaged = (OSError, ValueError, KeyError, EOFError, NotImplementedError, zipfile.BadZipFile)
    with suppress(*damaged), _path(key).open("rb") as file, np.load(file) as stored:
        if stored["stamp"] == stamp:
            # zipfile checks each array's CRC
            return {name: stored[name] for name in stored if name != "stamp"}
    return None


def remember(key: str, stamp: str, arrays: dict[str, Any]) -> None:
    """Store arrays. A full or read-only cache only costs time, so it is no error."""
    with suppress(OSError), atomic_path(_path(key)) as scratch:
        np.savez(scratch, stamp=stamp, **arrays)


def _path(key: str) -> Path:
    return cache_folder() / "runs" / f"{hashlib.sha256(os.fsencode(key)).hexdigest()[:24]}.npz"
