"""Fetch one file over a poor network."""

import hashlib
import time
from pathlib import Path

import requests
from filelock import FileLock
from tqdm import tqdm
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

TIMEOUT_S = 30
LONGEST_WAIT_S = 300  # that a server's Retry-After is honoured for
_LONGEST_MESSAGE = 4000  # bytes; a whole answer that is shorter is an error message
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
                cause, wait_s = _in_plain_words(error), _wait_asked_s(error)
                if _is_lasting(error) or wait_s > LONGEST_WAIT_S:
                    break
            failures = 0 if _length(partial) > furthest else failures + 1
            furthest = max(furthest, _length(partial))
            if failures > retries:
                break
            time.sleep(max(wait_s, pause_s * 2 ** (failures - 1)))
    raise DownloadError(
        f"Could not download {url} ({cause}). Run this again to resume, or fetch the file "
        f"another way and save it as {path}"
    )


def _length(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _transfer(url: str, partial: Path, size: int, ranged: bool = True) -> None:
    have = _length(partial)
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={have}-"} if ranged else {})
    with requests.get(url, headers=headers, stream=True, timeout=TIMEOUT_S) as response:
        if ranged and response.status_code == requests.codes.range_not_satisfiable:
            return _transfer(url, partial, size, ranged=False)
        response.raise_for_status()
        if "text/html" in response.headers.get("Content-Type", ""):
            raise DownloadError("the server sent a web page in place of the file")
        # A server that ignores the range starts from the top; the bytes that we have are kept.
        at = have if response.status_code == requests.codes.partial_content else 0
        promised = int(response.headers.get("Content-Length", size))
        with (
            partial.open("ab") as file,
            tqdm(desc=partial.stem, total=size, initial=have, unit="B", unit_scale=True) as bar,
        ):
            for chunk in response.iter_content(1 << 16):
                if not at and promised < size:
                    raise DownloadError("the server sent something shorter in place of the file")
                bar.update(file.write(chunk[max(0, have - at) :]))
                at += len(chunk)
                if at > size:
                    break
    if not have and _length(partial) < min(size, _LONGEST_MESSAGE):
        partial.unlink()
        raise DownloadError("the server sent a short message in place of the file")


def _verify(partial: Path, size: int, sha256: str) -> None:
    if _length(partial) < size:
        raise DownloadError(f"the transfer stopped at {_length(partial):,} of {size:,} bytes")
    with partial.open("rb") as file:
        matches = hashlib.file_digest(file, "sha256").hexdigest() == sha256
    if not matches:
        partial.unlink()
        raise DownloadError("what arrived does not match the published checksum")


def _is_untrusted(error: Exception) -> bool:
    return isinstance(error, requests.exceptions.SSLError) and "CERTIFICATE" in str(error)


def _is_lasting(error: Exception) -> bool:
    """Whether asking again cannot help."""
    status = getattr(getattr(error, "response", None), "status_code", 0)
    return _is_untrusted(error) or (400 <= status < 500 and status not in (408, 425, 429))


def _wait_asked_s(error: Exception) -> float:
    headers = getattr(getattr(error, "response", None), "headers", {})
    try:
        return Retry().parse_retry_after(headers.get("Retry-After", "0"))
    except InvalidHeader:
        return 0


def _in_plain_words(error: Exception) -> str:
    if _is_untrusted(error):
        return (
            "the server's certificate is not trusted; behind a proxy, set REQUESTS_CA_BUNDLE to "
            "your network's certificates"
        )
    if isinstance(error, requests.ConnectionError | requests.Timeout):
        return "no connection"
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the transfer was cut"
    return str(error)
