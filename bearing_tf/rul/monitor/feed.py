"""Read and measure snapshot files, a few ahead of the monitor that judges them."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import batched, chain
from pathlib import Path
from typing import NamedTuple

from bearing_tf.rul.monitor.monitor import Monitor
from bearing_tf.rul.monitor.quality import Measured, as_snapshot

_BLOCK_BYTES, _BLOCK_FILES = 8_000_000, 64


class Arrival(NamedTuple):
    """One file, measured; or why it is not.

    Attributes:
        measured: For `Monitor.report_on`.
        problem: In plain words.
        unreachable: Whether it could not be opened at all, which may pass.
        stamp: Its `stamp` and `checksum`.
    """

    measured: Measured | None
    problem: str = ""
    unreachable: bool = False
    stamp: str | None = None


def stamp(path: Path) -> str | None:
    """When a file was written; `None` if it is away."""
    with suppress(OSError):
        return f"{path.stat().st_mtime_ns} "
    return None


def checksum(path: Path) -> str | None:
    with suppress(OSError):
        return f"{zlib.crc32(path.read_bytes()):08x}"
    return None


def arrivals(
    paths: Sequence[Path], read: Callable, monitor: Monitor, stamped: bool
) -> Iterator[Arrival]:
    """One for each path, in order. A dead channel is kept, since another may be failing.

    Args:
        paths: One run's files.
        read: Does what `read_many` does, with the run's columns and sample rate.
        monitor: Measures the snapshots.
        stamped: Whether to take each file's stamp.
    """

    def block(paths: Sequence[Path]) -> list[Arrival]:
        stamps = [(stamp(each), checksum(each)) if stamped else (None, None) for each in paths]
        found, snapshots = [], []
        for path, each, (when, content) in zip(paths, read(paths), stamps, strict=True):
            try:
                if isinstance(each, Exception):
                    raise each
                snapshots.append(as_snapshot(each))
                found.append(Arrival(None, stamp=when and content and when + content))
            except (ValueError, OSError) as error:
                is_away = isinstance(error, OSError) or not path.exists()
                found.append(Arrival(None, str(error).replace(str(path), path.name), is_away))
        measured = iter(monitor.measure(snapshots))
        return [each if each.problem else each._replace(measured=next(measured)) for each in found]

    size = 1
    with suppress(OSError):
        size = min(_BLOCK_FILES, 1 + _BLOCK_BYTES // (paths[0].stat().st_size + 1))
    with ThreadPoolExecutor(2) as pool:
        yield from chain.from_iterable(
            pool.map(block, batched(paths, size, strict=False), buffersize=3)
        )
