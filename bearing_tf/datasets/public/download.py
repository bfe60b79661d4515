"""Fetch one file over a poor network."""

import hashlib
import time
from pathlib import Path

import requests
from filelock import FileLock
from tqdm import tqdm

TIMEOUT_S = 30
MAX_REQUESTS = 200  # even a server that always sends a little more is left in the end


class DownloadError(OSError):
    """A file could not be fetched whole."""


def download(
    url: str, path: Path, *, size: int, sha256: str, retries: int = 4, pause_s: float = 1.0
) -> Path:
    """Fetch `url` to `path`, which appears only once it is whole and matches its checksum.

    A cut transfer resumes, in this call or a later one. A file already at `path` is the user's
    and is left alone.

    Args:
        url: Where the file is published.
        path: Where to put it.
        size: Its length in bytes.
        sha256: Its checksum.
        retries: How many attempts in a row may fail to get any further.
        pause_s: The wait before a retry; it doubles each time.
    """
    if path.exists():
        return path
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(path.name + ".part")
    with FileLock(path.with_name(f".{path.name}.lock")):
        if path.exists():  # another process fetched it while we waited
            return path
        failures, furthest = 0, _length(partial)
        for _ in range(MAX_REQUESTS):
            try:
                if _length(partial) < size:
                    _transfer(url, partial, size)
                _verify(partial, size, sha256)
                return partial.replace(path)
            except (requests.RequestException, DownloadError) as error:
                cause = _in_plain_words(error)
            failures = 0 if _length(partial) > furthest else failures + 1
            furthest = max(furthest, _length(partial))
            if failures > retries:
                break
            time.sleep(pause_s * 2 ** (failures - 1))
    raise DownloadError(
        f"Could not download {url} ({cause}). Run this again to resume, or fetch the file "
        f"another way and save it as {path}"
    )


def _length(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _transfer(url: str, partial: Path, size: int) -> None:
    have = _length(partial)
    headers = {"Accept-Encoding": "identity", "Range": f"bytes={have}-"}
    with requests.get(url, headers=headers, stream=True, timeout=TIMEOUT_S) as response:
        response.raise_for_status()
        if "text/html" in response.headers.get("Content-Type", ""):
            raise DownloadError("the server sent a web page in place of the file")
        if response.status_code != requests.codes.partial_content:
            have = 0  # the server ignored the range, and starts from the top
        with (
            partial.open("ab" if have else "wb") as file,
            tqdm(desc=partial.stem, total=size, initial=have, unit="B", unit_scale=True) as bar,
        ):
            for chunk in response.iter_content(1 << 16):
                bar.update(file.write(chunk))
                if file.tell() > size:
                    break


def _verify(partial: Path, size: int, sha256: str) -> None:
    if _length(partial) < size:
        raise DownloadError(f"the transfer stopped at {_length(partial):,} of {size:,} bytes")
    with partial.open("rb") as file:
        matches = hashlib.file_digest(file, "sha256").hexdigest() == sha256
    if not matches:
        partial.unlink()
        raise DownloadError("what arrived does not match the published checksum")


def _in_plain_words(error: Exception) -> str:
    if isinstance(error, requests.ConnectionError | requests.Timeout):
        return "no connection"
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the transfer was cut"
    return str(error)
