"""Which files of a folder, or of a pattern, are recordings."""

import glob
import os
import re
from collections.abc import Iterable
from pathlib import Path

from bearing_tf.storage import PathLike

_SUFFIX = r"\.(csv|tsv|txt|dat|asc|lvm|uff|unv|tdms|mat|wav|npy|\d[\d_-]*)"
_STRAY = r"[.~].*|temp_\d+\.csv|(readme|licen[cs]e|manifest|notes?)(\..*)?"
_RECORDING = re.compile(rf"(?!({_STRAY})$)([^.]*|.*{_SUFFIX})", re.IGNORECASE)


def list_recordings(folder: PathLike) -> tuple[list[Path], int]:
    """A folder's recordings with `2` before `10`, and how many stray files were left out."""
    folder = Path(folder).expanduser()
    if not folder.is_dir():
        raise FileNotFoundError(f"{folder} is not a folder.")
    names = [entry.name for entry in os.scandir(folder) if entry.is_file()]
    kept = sorted(filter(_RECORDING.fullmatch, names), key=_natural)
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
