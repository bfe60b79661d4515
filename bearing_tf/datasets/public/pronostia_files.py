"""Find PRONOSTIA's runs wherever a user keeps them: in folders, a zip, or zips inside zips."""

import os
import re
import shutil
import tempfile
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from bearing_tf.datasets.public.snapshots import SNAPSHOT_NAME, Reader

_RUN = re.compile(r"bearing(\d_\d)", re.IGNORECASE)
_SKIPPED = {"test_set", "test_set.zip", "__macosx"}  # Test_set has the same runs, cut short
_MAX_FOLDER_DEPTH = 5
_MAX_ZIP_DEPTH = 3
_MAX_SNAPSHOT_BYTES = 1_000_000  # a real one has about 80,000
_MAX_INNER_ZIP_BYTES = 4_000_000_000


def find_sources(root: Path, bearing: str) -> list[Path]:
    """The folders of this run under `root` or, if there is none, the zips that may hold it."""
    if root.is_file():
        return [root]
    if _bearing(root.name) == bearing and root.is_dir():
        return [root]
    folders, zips = [], []
    for parent, children, names in os.walk(root, followlinks=True):
        here = Path(parent)
        folders += [here / child for child in children if _bearing(child) == bearing]
        zips += [here / name for name in names if name.lower().endswith(".zip") and _wanted(name)]
        deep = len(here.relative_to(root).parts) >= _MAX_FOLDER_DEPTH
        children[:] = [c for c in children if _wanted(c) and not _bearing(c) and not deep]
    return sorted(folders or zips)


def snapshot_entries(folder: Path) -> list[os.DirEntry[str]]:
    """The `acc_*.csv` files of a run's folder, without its temperature logs."""
    return [entry for entry in os.scandir(folder) if SNAPSHOT_NAME.fullmatch(entry.name)]


def folder_readers(entries: Iterable[os.DirEntry[str]]) -> dict[int, Reader]:
    """A reader for each snapshot, by file number."""
    return _numbered((entry.path, partial(_read_file, entry)) for entry in entries)


def runs_in_zip(file: Path | IO[bytes], depth: int = 1) -> Iterator[tuple[str, dict[int, Reader]]]:
    """Each run of an archive with its readers, which work until the next run is asked for."""
    with zipfile.ZipFile(file) as archive:
        runs = defaultdict(list)
        for member in archive.infolist():
            path = PurePosixPath(member.filename.replace("\\", "/"))
            if not all(map(_wanted, path.parts)):
                continue
            if SNAPSHOT_NAME.fullmatch(path.name) and (bearing := _bearing(path.parent.name)):
                runs[bearing].append((str(path), partial(_read_member, archive, member)))
            elif (
                path.suffix.lower() == ".zip"
                and depth < _MAX_ZIP_DEPTH
                and member.file_size < _MAX_INNER_ZIP_BYTES
            ):
                # Seeking inside a compressed member would inflate it again for every file.
                with tempfile.TemporaryFile() as inner, archive.open(member) as packed:
                    shutil.copyfileobj(packed, inner)
                    yield from runs_in_zip(inner, depth + 1)
        for bearing, members in runs.items():
            yield bearing, _numbered(members)


def _bearing(name: str) -> str | None:
    match = _RUN.fullmatch(name)
    return match[1] if match else None


def _wanted(name: str) -> bool:
    return name.lower() not in _SKIPPED and not name.startswith(".")


def _numbered(files: Iterable[tuple[str, Reader]]) -> dict[int, Reader]:
    readers: dict[int, Reader] = {}
    for path, reader in files:
        number = int(path[path.rindex("_") + 1 : -len(".csv")])
        if number in readers:
            raise ValueError(f"{path} is a second snapshot number {number}; remove one of them.")
        readers[number] = reader
    return readers


def _read_file(entry: os.DirEntry[str]) -> bytes:
    _check_size(entry.stat().st_size)
    with open(entry, "rb", buffering=0) as file:
        return file.read()


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    _check_size(member.file_size)
    try:
        return archive.read(member)
    except (zipfile.BadZipFile, zlib.error) as error:
        raise ValueError(f"is damaged in the zip: {error}") from None


def _check_size(size: int) -> None:
    if size > _MAX_SNAPSHOT_BYTES:
        raise ValueError(f"has {size:,} bytes; a snapshot may have {_MAX_SNAPSHOT_BYTES:,}")
