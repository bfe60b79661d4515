"""Find a folder's new snapshot files, and notice when their order or their content cannot be trusted."""

import os
from collections import deque
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import numpy as np

from bearing_tf.datasets.files import timeline
from bearing_tf.datasets.files.dates import read_names
from bearing_tf.rul.monitor.feed import checksum, stamp
from bearing_tf.storage import PathLike

_CONTEXT = 200  # files that have been read, which show how the new ones are named and dated
_RECHECKED = 1000  # files that one poll checks for changes, in rotation
_RESET_S = 5 * 365 * 86_400  # no machine rests for so long between two snapshots


@dataclass
class Scanner:
    """After the first look, the work of a poll hardly grows with the size of the folder.

    Attributes:
        source: A folder, or a pattern within one.
        done: Each file that has a row, in their order, with its stamp.
    """

    source: PathLike
    done: dict[str, str | None]
    _seen: set[str] | None = None  # all the names that need no further look
    _to_recheck: deque[str] = field(default_factory=deque)

    def latest(self, count: int) -> list[str]:
        """The last names that have a row, in their order."""
        return list(islice(reversed(self.done), count))[::-1]

    def scan(self, reached_s: float | None) -> tuple[timeline.Listing, list[Path]]:
        """The files to read next, and the new ones that have no place after those read already.

        `reached_s` is the time of the last row. Raises if a file that has a row has changed.
        """
        folder = timeline.folder_of(self.source)
        names, is_first = set(os.listdir(folder)), self._seen is None
        self._to_recheck = self._to_recheck or deque(self.done)
        for _ in range(min(len(self._to_recheck), len(self.done) if is_first else _RECHECKED)):
            self._check_unchanged(folder / self._to_recheck.popleft())
        new = names.difference(self._seen or (), self.done)
        if not (new or is_first):
            return timeline.Listing([], None, []), []
        context = names.intersection(self.latest(_CONTEXT))
        listing = timeline.list_snapshots(self.source, None if is_first else new | context)
        # A few names may fit another form of date than all of them do.
        if not is_first and (not context or (listing.times_s and reached_s not in listing.times_s)):
            listing = timeline.list_snapshots(self.source)
        paths, times_s, notes, misdated = listing
        if len(paths) > 2 and not self.done:
            _check_no_clock_reset(paths, times_s)
        if len(paths) == 1 and self.done:  # alone, a name does not show that it is a date
            dated = read_names([*self.latest(_CONTEXT), paths[0].name])
            times_s = (
                [dated.times_s[-1].item()] if dated and dated.times_s[-2] == reached_s else None
            )
        start = max((at + 1 for at, path in enumerate(paths) if path.name in self.done), default=0)
        if times_s and reached_s is not None:
            start = max(start, int(np.searchsorted(times_s, reached_s, "right")))
        unplaced = [path for path in (*paths[:start], *misdated) if path.name in new]
        self._seen = names - {path.name for path in paths[start:]} if self.done else None
        return timeline.Listing(paths[start:], times_s and times_s[start:], notes), unplaced

    def _check_unchanged(self, path: Path) -> None:
        if (was := self.done[path.name]) and (now := stamp(path)) and not was.startswith(now):
            if (content := checksum(path)) and not was.endswith(content):
                raise ValueError(
                    f"{path} has changed since it was read, as in a ring buffer. Have the logger put "
                    "the time in each name."
                )
            self.done[path.name] = f"{now}{content}" if content else was


def _check_no_clock_reset(paths: list[Path], times_s: list[float] | None) -> None:
    """Files from after a reset of the logger's clock or count would come first, as the baseline."""
    dated = None if times_s else read_names([path.name for path in paths])
    steps_s = np.diff(times_s or (dated.times_s if dated and dated.certain else [0, 0]))
    at, is_reset = int(steps_s.argmax()), steps_s.max() > max(_RESET_S, 3 * np.median(steps_s))
    # Files that were copied are written in the order of their names, or in no order at all.
    order = np.argsort([path.stat().st_mtime_ns for path in paths], kind="stable")
    names, falls = [paths[each].name for each in order], np.flatnonzero(np.diff(order) < 0)
    if 0 < len(falls) <= min(3, len(paths) / 8) and names != sorted(names):
        later = len(order) - 1 - int(order.argmax())  # how many were written after the last file
        at, is_reset = (
            (at, True) if is_reset else (min(order[-1], len(paths) - 2), later >= timeline.SERIES)
        )
    if is_reset:
        raise ValueError(
            f"{paths[at]} is named or dated before {paths[-1].name}, but may have been recorded after "
            "it, as when a logger's clock or count is reset. Correct the names, or move the files apart."
        )
