"""Which files of a folder, or of a pattern, are recordings."""

import fnmatch
import glob
import os
import re
from collections.abc import Collection, Iterable
from pathlib import Path

from bearing_tf.storage import PathLike

Names = Collection[str] | None
_SUFFIX = r"\.(csv|tsv|txt|dat|asc|lvm|uff|unv|tdms|mat|wav|npy|\d[\d_-]*)"
_STRAY = r"[.~].*|temp_\d+\.csv|(readme|licen[cs]e|manifest|notes?)(\..*)?"
_RECORDING = re.compile(rf"(?!({_STRAY})$)([^.]*|.*{_SUFFIX})", re.IGNORECASE)


def list_recordings(folder: Path, among: Names = None, pattern: str = "") -> tuple[list[Path], int]:
    """A folder's recordings with `2` before `10`, and how many stray files were left out.

    `among` gives the only names to consider. Those that do not fit a `pattern` are no strays.
    """
    names = among or [entry.name for entry in os.scandir(folder) if entry.is_file()]
    names = fnmatch.filter([n for n in names if n[0] != "."], pattern) if pattern else names
    kept = sorted(names if pattern else filter(_RECORDING.fullmatch, names), key=_natural)
    return [folder / name for name in kept], len(names) - len(kept)


def expand(arguments: Iterable[PathLike]) -> tuple[list[Path], int]:
    """Files, folders and patterns such as `*.csv` as a list of files, and the stray count."""
    paths, strays = [], 0
    for argument in map(os.path.expanduser, arguments):
        matches = [] if os.path.exists(argument) else sorted(glob.glob(argument), key=_natural)
        for path in map(Path, matches or [argument]):
            found, left_out = list_recordings(path) if path.is_dir() else ([path], 0)
            paths += found
            strays += left_out
    return paths, strays


def _natural(name: str) -> list[str | int]:
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", name.casefold())]
