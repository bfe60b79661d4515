"""Feed a folder of snapshot files to a monitor, as they are or as they arrive."""

import hashlib
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from bearing_tf.datasets.files import timeline
from bearing_tf.datasets.files.reader import Choice, NeedsOption, read_many, read_unchecked
from bearing_tf.rul.monitor.feed import Arrival, arrivals, stamp
from bearing_tf.rul.monitor.journal import Journal, Row
from bearing_tf.rul.monitor.monitor import GAP, Monitor, Report, checked_period
from bearing_tf.rul.monitor.scanner import Scanner
from bearing_tf.signals import FaultOrders
from bearing_tf.signals.evidence import LEAST_REVOLUTIONS
from bearing_tf.storage import PathLike

_BATCH = 500  # rows saved together
_UNKNOWN_STEP_S = 3600  # between files, if neither their names nor their times of writing tell
_LEAST_SILENCE_S = 3600  # for a run that does not follow, so that repeating it gives the same rows
_BASELINE_GONE = (
    "The baseline's files are gone, so any indicator that it lacks, such as a fault's harmonics, is not "
    "compared until you --accept a healthy period."
)
_PATIENCE = 60  # polls for which a file that cannot be opened holds up those after it


@dataclass
class FolderMonitor:
    """Runs a `Monitor` over a folder. Iterate over `rows()`.

    Attributes:
        folder: One file is one snapshot, in any format that `read_channels` takes. A pattern such
            as `pump/ch1_*.csv` chooses some of a folder's files.
        columns, sample_rate_hz: As for `read_channels`.
        interval_s: Time between files. Not needed if their names are timestamps, or PRONOSTIA's.
        healthy, accepted, shaft_rpm, orders, model: As for `Monitor`. With a `state`, a newly
            accepted period may lie in the past, if its files are still there.
        reset_at: Snapshots that are the first after a repair.
        state: A file that keeps the monitor and its rows. A later run yields those rows again
            without reading their files, and goes on from there.
        follow: Wait for new files, for ever.
        poll_s: How often to look for them. A file is read once it has not changed for this long.
        notify: Is told of files that were left out, and of waits. It gets each message once.
        on_idle: Is called when a follower has yielded all the rows so far, and begins to wait.
        monitor: The `Monitor`, once a file has been read.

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
    accepted: Sequence[tuple[int, int]] = ()
    shaft_rpm: float | None = None
    orders: FaultOrders | None = None
    on_idle: Callable[[], None] = lambda: None
    monitor: Monitor | None = field(default=None, init=False)
    _scanner: Scanner = field(init=False, repr=False)
    _said: set[str] = field(default_factory=set, init=False)
    _last_row_s: float = field(default_factory=time.time, init=False)  # by this computer's clock
    _waited: int = field(default=0, init=False)

    def rows(self) -> Iterator[tuple[str | None, Report]]:
        """The file's name and the report, from snapshot 0 on. A row is saved before it is yielded.

        If the logger falls silent, or its latest files cannot be placed in time, a `no-data` row
        with no file says so. Such a row is not saved, and carries the next snapshot's number.
        """
        with closing(Journal(self.state)) as journal:
            stored = journal.rows()
            self._scanner = Scanner(
                self.folder, {row.file: row.stamp for row in stored if row.file}
            )
            if saved := journal.state():
                self._resume(*saved, stored)
            yield from (row[:2] for row in stored)
            del stored
            self._save(journal, [])  # with any period that has just been accepted
            if not timeline.folder_of(self.folder).is_dir():
                raise FileNotFoundError(f"{self.folder} is not a folder.")
            has_said_so = False
            while True:
                polled_s, waited, (listing, unplaced) = time.time(), self._waited, self._scan()
                for batch in self._catch_up(listing):
                    self._last_row_s, has_said_so = time.time(), False
                    self._save(journal, batch)
                    yield from (row[:2] for row in batch)
                if why := self._misplaced(unplaced) or (
                    not has_said_so and self._silence(polled_s)
                ):
                    assert self.monitor
                    yield None, self.monitor.notice(why)
                    has_said_so = True
                if not self.follow and self._waited in (0, waited):
                    return
                self.on_idle()
                time.sleep(self.poll_s)

    def read(self, path: Path) -> tuple[np.ndarray, float]:
        """One file's snapshot and sample rate, with this monitor's columns."""
        return read_unchecked(path, **self._reading())

    def _reading(self) -> dict[str, Any]:
        run_hz = self.monitor.sample_rate_hz if self.monitor else None
        return {"columns": self.columns, "sample_rate_hz": self.sample_rate_hz, "run_hz": run_hz}

    def _say(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            self.notify(message)

    def _save(self, journal: Journal, rows: list[Row]) -> None:
        if self.state and self.monitor:
            journal.add(rows, self.monitor.dumps(), self._source())

    def _source(self) -> dict:
        """What tells these rows from another bearing's with the same file names; and when the last came."""
        folder = timeline.folder_of(self.folder)
        try:
            digest = hashlib.sha256((folder / self._scanner.latest(1)[0]).read_bytes()).hexdigest()
        except OSError:
            digest = None
        return {
            "folder": str(folder.resolve()),
            "last_file": digest,
            "columns": [str(column).casefold() for column in self.columns or ()],
            "reset_at": sorted(self.reset_at),
            "last_row_s": self._last_row_s,
        }

    def _resume(self, saved: str, kept: dict, stored: list[Row]) -> None:
        self.monitor = monitor = Monitor.loads(saved, model=self.model)
        now = self._source()
        # A folder may move, and old files may be cleared away, but not both.
        proof = "last_file" if now["last_file"] and kept["last_file"] else "folder"
        if now[proof] != kept[proof] or now["columns"] != kept["columns"]:
            raise ValueError(
                f"{self.state} is the state of other files or columns, from {kept['folder']}; "
                "give each bearing its own, and let no file be overwritten."
            )
        if (first := min({*self.reset_at} - {*kept["reset_at"]}, default=np.inf)) < monitor.count:
            raise ValueError(f"{self.state} is past snapshot {first}; replay with a new state.")
        self._last_row_s = kept.get("last_row_s", self._last_row_s)
        self.reset_at = sorted({*self.reset_at, *kept["reset_at"]})
        for name in ("sample_rate_hz", "interval_s", "healthy"):
            given, was = getattr(self, name), getattr(monitor, name)
            was_reset = name == "healthy" and self.reset_at
            if given and not was_reset and not (was and np.allclose(given, was, rtol=0.01)):
                raise ValueError(f"{self.state} was started with {name} {was}, not {given}.")
        since = max((at for at in kept["reset_at"] if at < monitor.count), default=0)
        rows = [
            row for row in stored[since:] if row.report.channels or row.report.state != "no-data"
        ]
        self._widen_baseline(monitor, rows, since)

    def _widen_baseline(self, monitor: Monitor, rows: list[Row], since: int) -> None:
        """Apply a new geometry and newly accepted periods. `rows` are those since the last reset."""

        def paths(*periods: tuple[int, int]) -> list[Path]:
            within = (row for row in rows if any(a <= row.report.snapshot <= b for a, b in periods))
            return [timeline.folder_of(self.folder) / str(row.file) for row in within]

        known, given = (monitor.shaft_rpm, monitor.orders), (self.shaft_rpm, self.orders)
        machine = given if all(given) else known
        if machine != known or not monitor.is_measured_in_full:
            monitor.shaft_rpm, monitor.orders = machine
            learned = [row.report.snapshot for row in rows if row.report.state == "learning"]
            own = paths(((monitor.healthy or [0])[0], max(learned, default=-1)), *monitor.accepted)
            if all(path.exists() for path in own):
                monitor.remeasure(self.read(path)[0] for path in own)
            else:
                self._say(_BASELINE_GONE)
                if machine != known:
                    monitor.remeasure([])
        for first, last in sorted({*map(checked_period, self.accepted)} - {*monitor.accepted}):
            if first < since:
                raise ValueError(f"Snapshot {first} precedes a reset, so it cannot be accepted.")
            for path in paths((first, last)):
                monitor.accept([self.read(path)[0]])
            monitor.accepted = [*monitor.accepted, (first, last)]
            self._say(f"Accepted snapshots {first} to {last}; that counts from the next one on.")

    def _scan(self) -> tuple[timeline.Listing, list[Path]]:
        try:
            listing, unplaced = self._scanner.scan(self.monitor.time_s if self.monitor else None)
        except OSError as error:
            self._say(f"Waiting for {self.folder} to come back ({error})")
            return timeline.Listing([], None, []), []
        if not (listing.paths or self._scanner.done or self.follow):
            raise ValueError(f"{self.folder} holds no recordings; name the folder of one run.")
        for message in listing.notes:
            self._say(message)
        return listing, unplaced

    def _misplaced(self, unplaced: list[Path]) -> str | None:
        """Why the state is unknown, if the file that was written last is one of these."""
        if not (unplaced and self._scanner.done):
            return None
        newest = max(unplaced, key=_written)
        last = newest.with_name(self._scanner.latest(1)[0])
        why = f"{newest.name} is named or dated before {last.name}, which has been read"
        self._say(f"Left out {len(unplaced)} file(s): {why}.")
        advice = "check the logger's clock, correct the names, and replay them with a new state"
        return f"{why}; {advice}" if _written(newest) >= _written(last) else None

    def _silence(self, now_s: float) -> str | None:
        """Why the state is unknown, if no new file has come for several intervals."""
        if not ((self.follow or self.state) and self.monitor and self._scanner.done):
            return None
        folder, waited_s = timeline.folder_of(self.folder), now_s - self._last_row_s
        written = [_written(folder / name) for name in self._scanner.latest(timeline.REMEMBERED)]
        longest_s = float(np.diff([each for each in written if each]).max(initial=0))
        step_s = self.monitor.step_s or longest_s or _UNKNOWN_STEP_S
        if waited_s > max(GAP * (step_s + self.poll_s), 0 if self.follow else _LEAST_SILENCE_S):
            return f"no new snapshot has come for {waited_s:,.0f} s: check the logger"
        return None

    def _catch_up(self, listing: timeline.Listing) -> Iterator[list[Row]]:
        paths, times_s, live = listing.paths, listing.times_s, bool(self.follow or self.state)
        ready = paths[: self._settled(paths)] if live else paths
        if not (ready and self._start(ready, paths[-1])):
            return
        assert self.monitor
        read = partial(read_many, **self._reading())
        batch: list[Row] = []
        for at, arrival in enumerate(arrivals(ready, read, self.monitor, live)):
            if live and self._must_wait(paths[at], arrival, is_last=at == len(paths) - 1):
                break
            batch += self._judge(paths[at].name, arrival, times_s[at] if times_s else None)
            if len(batch) >= _BATCH:
                yield batch
                batch = []
        if batch:
            yield batch

    def _settled(self, paths: list[Path]) -> int:
        """How many of these, from the first, have stopped changing."""
        before = list(map(stamp, paths))
        time.sleep(self.poll_s if paths else 0)
        return next((at for at, path in enumerate(paths) if stamp(path) != before[at]), len(paths))

    def _start(self, paths: list[Path], newest: Path) -> bool:
        """Make the monitor, once a file has told the sample rate."""
        problems = []
        for path in paths if self.monitor is None else ():
            try:
                snapshot, rate_hz = self.read(path)
            except (ValueError, OSError) as error:
                if isinstance(error, NeedsOption) and not (self.follow and path == newest):
                    raise
                problems.append(error)
                continue
            interval_s = self.interval_s or timeline.known_interval_s(paths, rate_hz)
            if len(snapshot) / rate_hz * (self.shaft_rpm or np.inf) / 60 < LEAST_REVOLUTIONS:
                self._say(
                    f"A snapshot spans under {LEAST_REVOLUTIONS} revolutions, too few to name a fault."
                )
            shared = "healthy", "accepted", "shaft_rpm", "orders", "model"
            self.monitor = Monitor(
                rate_hz, interval_s, **{each: getattr(self, each) for each in shared}
            )
            break
        if self.monitor is None and not self.follow:
            raise ValueError(f"No file in {self.folder} can be read: {problems[0]}.")
        return self.monitor is not None

    def _must_wait(self, path: Path, arrival: Arrival, *, is_last: bool) -> bool:
        """Whether a file is locked, away or half written, so that a row for it would be wrong."""
        assert self.monitor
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
        assert self.monitor
        if not arrival.measured or arrival.measured.shape[0] < (self.monitor.samples or np.inf):
            return False
        try:
            earlier = path.with_name(self._scanner.latest(1)[0])
            ends = [each.read_bytes().endswith(b"\n") for each in (path, earlier) if each.exists()]
            return ends[0] or not ends[-1]
        except OSError, IndexError:
            return False

    def _judge(self, name: str, arrival: Arrival, time_s: float | None) -> list[Row]:
        monitor = self.monitor
        assert monitor
        rows = []
        earlier = self._scanner.latest(timeline.REMEMBERED)
        missing = 0 if time_s else timeline.missing_before(name, earlier)
        for each in [*[Arrival(None, "its file is missing")] * missing, arrival]:
            if monitor.count in self.reset_at:
                monitor.reset()
            if each.measured:
                report = monitor.report_on(each.measured, time_s)
            else:
                report = monitor.skip(each.problem, time_s)
            rows.append(Row(name if each is arrival else None, report, each.stamp))
        self._scanner.done[name] = arrival.stamp
        return rows


def _written(path: Path) -> float:
    """When, in seconds; 0 if the file is gone."""
    return int(stamp(path) or 0) / 1e9
