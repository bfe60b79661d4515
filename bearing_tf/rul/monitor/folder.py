"""Feed a folder of snapshot files to a monitor, as they are or as they arrive."""

import hashlib
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from bearing_tf.datasets.files import timeline
from bearing_tf.datasets.files.reader import Choice, NeedsOption, read_unchecked
from bearing_tf.rul.monitor.feed import Arrival, Feed, checksum, stamp
from bearing_tf.rul.monitor.journal import Journal, Row
from bearing_tf.rul.monitor.monitor import Monitor, Report
from bearing_tf.storage import PathLike

_BATCH = 500  # rows saved together
_SUMMER_TIME_S = 3600  # clocks go back this far each autumn, and the files soon catch up
_PATIENCE = 60  # polls for which a file that cannot be opened holds up those after it


@dataclass
class FolderMonitor:
    """Runs a `Monitor` over a folder. Iterate over `rows()`.

    Attributes:
        folder: One file is one snapshot, in any format that `read_channels` takes. A pattern such
            as `pump/ch1_*.csv` chooses some of a folder's files.
        columns, sample_rate_hz: As for `read_channels`.
        interval_s: Time between files. Not needed if their names are timestamps, or PRONOSTIA's.
        healthy, model: As for `Monitor`.
        reset_at: Snapshots that are the first after a repair.
        state: A file that keeps the monitor and its rows. A later run yields those rows again
            without reading their files, and goes on from there.
        follow: Wait for new files, for ever.
        poll_s: How often to look for them. A file is read once it has not changed for this long.
        notify: Is told of files that were left out, and of waits. It hears each message once.

    Example:
        >>> import numpy as np
        >>> from bearing_tf.datasets import make_run
        >>> from bearing_tf.rul.monitor import FolderMonitor
        >>> run = make_run(snapshots=120, onset_s=900)
        >>> np.save("pump0.npy", run.snapshots[0, :, 0])
        >>> [report.state for _, report in FolderMonitor("pump*.npy", sample_rate_hz=25_600).rows()]
        ['learning']
    """

    folder: PathLike
    columns: Choice = None
    sample_rate_hz: float | None = None
    interval_s: float | None = None
    healthy: tuple[int, int] | None = None
    model: Any = None
    reset_at: Sequence[int] = ()
    state: PathLike | None = None
    follow: bool = False
    poll_s: float = 1.0
    notify: Callable[[str], None] = lambda message: None
    _monitor: Monitor | None = field(default=None, init=False)
    _last_files: list[str] = field(default_factory=list, init=False)
    _done: dict[str, str | None] = field(default_factory=dict, init=False)  # with each one's stamp
    _said: set[str] = field(default_factory=set, init=False)
    _waited: int = field(default=0, init=False)

    def rows(self) -> Iterator[tuple[str | None, Report]]:
        """The file's name and the report, from snapshot 0 on. A row is saved before it is yielded."""
        with closing(Journal(self.state)) as journal:
            stored = journal.rows()
            self._done = {row.file: row.stamp for row in stored if row.file}
            self._last_files = list(self._done)[-timeline.REMEMBERED :]
            if saved := journal.state():
                self._resume(*saved)
            yield from (row[:2] for row in stored)
            del stored
            listing: timeline.Listing | None = timeline.list_snapshots(self.folder)
            if not ((listing and listing.paths) or self._done or self.follow):
                raise ValueError(f"{self.folder} holds no recordings; name the folder of one run.")
            while True:
                waited = self._waited
                for batch in self._catch_up(listing) if listing else ():
                    if self.state and self._monitor:
                        journal.add(batch, self._monitor.dumps(), self._source())
                    yield from (row[:2] for row in batch)
                if not self.follow and self._waited in (0, waited):
                    return
                time.sleep(self.poll_s)
                try:
                    listing = timeline.list_snapshots(self.folder)
                except OSError as error:
                    listing = None
                    self._say(f"Waiting for {self.folder} to come back ({error})")

    def read(self, path: Path) -> tuple[np.ndarray, float]:
        """One file's snapshot and sample rate, with this monitor's columns."""
        run_hz = self._monitor.sample_rate_hz if self._monitor else None
        return read_unchecked(
            path, columns=self.columns, sample_rate_hz=self.sample_rate_hz, run_hz=run_hz
        )

    def _say(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            self.notify(message)

    def _source(self) -> dict:
        """What tells these rows from those of another bearing with the same file names."""
        folder = timeline.folder_of(self.folder)
        try:
            digest = hashlib.sha256((folder / self._last_files[-1]).read_bytes()).hexdigest()
        except OSError:
            digest = None
        return {
            "folder": str(folder.resolve()),
            "last_file": digest,
            "columns": [str(column).casefold() for column in self.columns or ()],
            "reset_at": sorted(self.reset_at),
        }

    def _resume(self, saved: str, kept: dict) -> None:
        self._monitor = monitor = Monitor.loads(saved, model=self.model)
        now = self._source()
        # A folder may move, and old files may be cleared away, but not both.
        proof = "last_file" if now["last_file"] and kept["last_file"] else "folder"
        if now[proof] != kept[proof] or now["columns"] != kept["columns"]:
            raise ValueError(
                f"{self.state} is the state of other files or columns, from {kept['folder']}; "
                "give each bearing its own, and let no file be overwritten."
            )
        if late := [
            at for at in self.reset_at if at < monitor.count and at not in kept["reset_at"]
        ]:
            raise ValueError(
                f"{self.state} is past snapshot {late[0]}; remove it to replay with the reset."
            )
        self.reset_at = sorted({*self.reset_at, *kept["reset_at"]})
        for name in ("sample_rate_hz", "interval_s", "healthy"):
            given, was = getattr(self, name), getattr(monitor, name)
            was_reset = name == "healthy" and self.reset_at
            if given and not was_reset and not (was and np.allclose(given, was, rtol=0.01)):
                raise ValueError(f"{self.state} was started with {name} {was}, not {given}.")

    def _catch_up(self, listing: timeline.Listing) -> Iterator[list[Row]]:
        paths, times_s, notes = listing
        live = bool(self.follow or self.state)
        for message in notes:
            self._say(message)
        if times_s:
            self._check_none_ran_ahead(paths, times_s)
        pending = self._pending(paths)
        if live:
            pending = pending[: self._settled([paths[at] for at in pending])]
        if not (pending and self._start(paths, pending)):
            return
        assert self._monitor
        feed = Feed(self.columns, self.sample_rate_hz, self._monitor.sample_rate_hz, stamped=live)
        batch: list[Row] = []
        for at, arrival in zip(pending, feed.arrivals([paths[at] for at in pending]), strict=True):
            if live and self._must_wait(paths[at], arrival, is_last=at == len(paths) - 1):
                break
            batch += self._judge(paths[at].name, arrival, times_s[at] if times_s else None)
            if len(batch) >= _BATCH:
                yield batch
                batch = []
        if batch:
            yield batch

    def _pending(self, paths: list[Path]) -> range:
        """The files after the last one that has a row. Raises if one with a row has changed."""
        newest = max((at for at, path in enumerate(paths) if path.name in self._done), default=-1)
        for path in paths[: newest + 1]:
            if path.name not in self._done:
                self._say(f"Left out {path.name}, which came after later snapshots.")
            elif (
                (was := self._done[path.name]) and (now := stamp(path)) and not was.startswith(now)
            ):
                if (content := checksum(path)) and not was.endswith(content):
                    raise ValueError(
                        f"{path} has changed since it was read, as in a ring buffer. Have the "
                        "logger put the time in each name."
                    )
                self._done[path.name] = f"{now}{content}" if content else was
        return range(newest + 1, len(paths))

    def _check_none_ran_ahead(self, paths: list[Path], times_s: list[float]) -> None:
        """A row whose file was dated too late would shut out every snapshot up to that date."""
        reached_s = self._monitor.time_s if self._monitor else None
        if reached_s is None or times_s[-1] > reached_s:
            return
        latest = [at for at, path in enumerate(paths) if path.name in self._done][
            -timeline.SERIES :
        ]
        shut_out = [path for path in paths[min(latest, default=0) :] if path.name not in self._done]
        is_stuck = len(shut_out) >= timeline.SERIES or paths[-1] in shut_out
        if is_stuck and reached_s - times_s[paths.index(shut_out[-1])] > _SUMMER_TIME_S:
            raise ValueError(
                f"{self._last_files[-1]} has been read, but is dated after {shut_out[-1].name}, "
                "which came later. Correct or remove it, and replay the folder with a new state."
            )

    def _settled(self, paths: list[Path]) -> int:
        """How many of these, from the first, have stopped changing."""
        before = list(map(stamp, paths))
        time.sleep(self.poll_s if paths else 0)
        return [*(a == b for a, b in zip(before, map(stamp, paths), strict=True)), False].index(
            False
        )

    def _start(self, paths: list[Path], pending: range) -> bool:
        """Make the monitor, once a file has told the sample rate."""
        problems = []
        for at in pending if self._monitor is None else ():
            try:
                _, rate_hz = self.read(paths[at])
            except (ValueError, OSError) as error:
                if isinstance(error, NeedsOption) and not (self.follow and at == len(paths) - 1):
                    raise
                problems.append(error)
                continue
            interval_s = self.interval_s or timeline.known_interval_s(paths, rate_hz)
            self._monitor = Monitor(rate_hz, interval_s, healthy=self.healthy, model=self.model)
            break
        if self._monitor is None and not self.follow:
            raise ValueError(f"No file in {self.folder} can be read: {problems[0]}.")
        return self._monitor is not None

    def _must_wait(self, path: Path, arrival: Arrival, *, is_last: bool) -> bool:
        """Whether a file is locked, away or half written, so that a row for it would be wrong."""
        assert self._monitor
        if arrival.unreachable:
            # One file that never opens must not hide those after it for ever.
            self._waited = 0 if is_last or not path.parent.is_dir() else self._waited + 1
            if self._waited <= _PATIENCE:
                until = "" if self.follow or self._waited else " for the next run"
                self._say(f"{arrival.problem}; it waits{until}.")
                return True
        self._waited = 0
        if is_last and not self._whole(path, arrival):
            if not self.follow:
                self._say(f"{path.name} may be half written, so it waits for the next run.")
            return True
        return False

    def _whole(self, path: Path, arrival: Arrival) -> bool:
        """As long as the earlier snapshots and, if it is text, not cut within its last number."""
        assert self._monitor
        if not arrival.measured or arrival.measured.shape[0] < (self._monitor.samples or np.inf):
            return False
        try:
            earlier = path.with_name(self._last_files[-1])
            ends = [each.read_bytes().endswith(b"\n") for each in (path, earlier) if each.exists()]
            return ends[0] or not ends[-1]
        except OSError, IndexError:
            return False

    def _judge(self, name: str, arrival: Arrival, time_s: float | None) -> list[Row]:
        monitor = self._monitor
        assert monitor
        rows = []
        missing = 0 if time_s else timeline.missing_before(name, self._last_files)
        for each in [*[Arrival(None, "its file is missing")] * missing, arrival]:
            if monitor.count in self.reset_at:
                monitor.reset()
            if each.measured:
                report = monitor.report_on(each.measured, time_s)
            else:
                report = monitor.skip(each.problem, time_s)
            rows.append(Row(name if each is arrival else None, report, each.stamp))
        self._last_files = [*self._last_files, name][-timeline.REMEMBERED :]
        self._done[name] = arrival.stamp
        return rows
