"""Read and measure snapshot files, a few ahead of the monitor that judges them."""

import zlib
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from bearing_tf.datasets.files.reader import Choice, read_many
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


@dataclass(frozen=True)
class Feed:
    """How one run's files are read. A dead channel is kept, since another may be failing.

    Attributes:
        columns, given_hz: What the user said.
        monitor: Measures the snapshots, and knows the run's sample rate.
        stamped: Whether to take each file's stamp.
    """

    columns: Choice
    given_hz: float | None
    monitor: Monitor
    stamped: bool = False

    def arrivals(self, paths: Sequence[Path]) -> Iterator[Arrival]:
        """One for each path, in order."""
        size = 1
        with suppress(OSError):
            size = min(_BLOCK_FILES, 1 + _BLOCK_BYTES // (paths[0].stat().st_size + 1))
        with ThreadPoolExecutor(2) as pool:
            ahead = []
            for at in range(0, len(paths), size):
                ahead.append(pool.submit(self._block, paths[at : at + size]))
                if len(ahead) > 2:
                    yield from ahead.pop(0).result()
            for block in ahead:
                yield from block.result()

    def _block(self, paths: Sequence[Path]) -> list[Arrival]:
        stamps = [(stamp(each), checksum(each)) if self.stamped else (None, None) for each in paths]
        arrivals, snapshots = [], {}
        found = read_many(
            paths,
            columns=self.columns,
            sample_rate_hz=self.given_hz,
            run_hz=self.monitor.sample_rate_hz,
        )
        for at, (path, each, (when, content)) in enumerate(zip(paths, found, stamps, strict=True)):
            arrivals.append(Arrival(None, stamp=when and content and when + content))
            try:
                if isinstance(each, Exception):
                    raise each
                snapshots[at] = as_snapshot(each)
            except (ValueError, OSError) as error:
                problem = str(error).replace(str(path), path.name)
                arrivals[at] = Arrival(
                    None, problem, isinstance(error, OSError) or not path.exists()
                )
        measured = self.monitor.measure(list(snapshots.values()))
        for at, result in zip(snapshots, measured, strict=True):
            arrivals[at] = arrivals[at]._replace(measured=result)
        return arrivals
