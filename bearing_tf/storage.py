"""Where files go, and how to write one so that no reader ever sees half of it."""

import os
import uuid
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

PathLike = str | os.PathLike[str]


def data_folder() -> Path:
    """The folder of the data sets: `BEARING_TF_DATA`, a checkout's `data/`, or the system's."""
    if named := os.environ.get("BEARING_TF_DATA"):
        return Path(named).expanduser()
    checkout = Path(__file__).resolve().parents[1]
    if (checkout / "pyproject.toml").exists():
        return checkout / "data"
    return platformdirs.user_data_path("bearing_tf")


def data_set_folder(name: str, folder: PathLike | None = None) -> Path:
    """The folder that the user named, or else the data set's own within the data folder."""
    return (data_folder() / name if folder is None else Path(folder).expanduser()).resolve()


def cache_folder() -> Path:
    """The folder of what can be computed again: `BEARING_TF_CACHE`, or the system's."""
    named = os.environ.get("BEARING_TF_CACHE")
    return Path(named).expanduser() if named else platformdirs.user_cache_path("bearing_tf")


def is_whole_zip(path: Path) -> bool:
    """Whether it is there, and each of its members matches its checksum."""
    with (
        suppress(OSError, EOFError, zipfile.BadZipFile, zlib.error),
        zipfile.ZipFile(path) as archive,
    ):
        return archive.testzip() is None
    return False


@contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which replaces `path` if the block succeeds."""
    path = Path(path).expanduser()
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
