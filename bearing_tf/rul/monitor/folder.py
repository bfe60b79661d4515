"""Feed a folder of snapshot files to a monitor, as they are or as they arrive."""

import hashlib
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from bearing_tf.datasets.files import timeline
from bearing_tf.datasets.files.reader import Choice, NeedsOption, read_channels
from bearing_tf.rul.monitor.journal import Journal
from bearing_tf.rul.monitor.monitor import Monitor, Report
from bearing_tf.storage import PathLike

Row = tuple[str | None, Report]  # the file's name, unless it is missing, and the report on it
_BATCH = 500  # rows saved together


@dataclass
class FolderMonitor:
    """Runs a `Monitor` over a folder. Iterate over `rows()`.

    Attributes:
        folder: One file is one snapshot, in any format that `read_channels` takes.
        columns, sample_rate_hz: As for `read_channels`.
        interval_s: Time between files. Not needed if their names are timestamps, or PRONOSTIA's.
        healthy, model: As for `Monitor`.
        reset_at: Snapshots that are the first after a repair.
        state: A file that keeps the monitor and its rows. A later run yields those rows again
            without reading their files, and goes on from there.
        follow: Wait for new files, for ever.
        poll_s: How often to look for them. A file is read once it has not changed for this long.
        notify: Is told of files that were left out.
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

    def rows(self) -> Iterator[Row]:
        """Every row from snapshot 0 on, each once. A row is saved before it is yielded."""
        with closing(Journal(self.state)) as journal:
            stored = journal.rows()
            done = {file for file, _ in stored}
            self._last_files = [file for file, _ in stored if file][-timeline.REMEMBERED :]
            if saved := journal.state():
                self._resume(*saved)
            yield from stored
            del stored
            paths, times_s, strays = timeline.list_snapshots(self.folder)
            if strays:
                self.notify(f"Left out {strays} file(s) that are not snapshots.")
            if not (paths or done or self.follow):
                raise ValueError(f"{self.folder} holds no recordings; name the folder of one run.")
            while True:
                for batch in self._catch_up(paths, times_s, done):
                    if self.state and self._monitor:
                        journal.add(batch, self._monitor.dumps(), self._source())
                    yield from batch
                if not self.follow:
                    return
                time.sleep(self.poll_s)
                paths, times_s, _ = timeline.list_snapshots(self.folder)

    def _source(self) -> dict:
        """What tells these rows from those of another bearing with the same file names."""
        last = Path(self.folder, self._last_files[-1])
        return {
            "folder": str(Path(self.folder).resolve()),
            "last_file": hashlib.sha256(last.read_bytes()).hexdigest() if last.exists() else None,
            "columns": [str(column).casefold() for column in self.columns or ()],
            "reset_at": sorted(self.reset_at),
        }

    def _resume(self, saved: str, kept: dict) -> None:
        self._monitor = monitor = Monitor.loads(saved, model=self.model)
        now = self._source()
        # A folder may move, and old files may be cleared away, but not both.
        proof = "last_file" if now["last_file"] else "folder"
        if now[proof] != kept[proof] or now["columns"] != kept["columns"]:
            raise ValueError(
                f"{self.state} is the state of other files or columns, from {kept['folder']}; "
                "give each bearing its own."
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

    def _catch_up(
        self, paths: list[Path], times_s: list[float] | None, done: set
    ) -> Iterator[list[Row]]:
        newest_done = max((at for at, path in enumerate(paths) if path.name in done), default=-1)
        for path in paths[: max(newest_done, 0)]:
            if path.name not in done:
                warnings.warn(
                    f"{path.name} came after later snapshots, and is left out.", stacklevel=2
                )
                done.add(path.name)
        pending = range(newest_done + 1, len(paths))
        live = self.follow or self.state
        if live:
            pending = pending[: self._settled([paths[at] for at in pending])]
        if not (pending and self._start(paths, pending)):
            return
        batch: list[Row] = []
        for at in pending:
            snapshot = self._read(paths[at])
            if live and at == len(paths) - 1 and not self._whole(paths[at], snapshot):
                if not self.follow:
                    self.notify(
                        f"{paths[at].name} may be half written, so it waits for the next run."
                    )
                break
            batch += self._judge(paths[at], snapshot, times_s[at] if times_s else None)
            done.add(paths[at].name)
            if len(batch) >= _BATCH:
                yield batch
                batch = []
        if batch:
            yield batch

    def _settled(self, paths: list[Path]) -> int:
        """How many of these, from the first, have stopped changing."""

        def states() -> list[tuple[int, int]]:
            return [(stat.st_size, stat.st_mtime_ns) for stat in map(Path.stat, paths)]

        before = states()
        time.sleep(self.poll_s if paths else 0)
        return [*(a == b for a, b in zip(before, states(), strict=True)), False].index(False)

    def _start(self, paths: list[Path], pending: range) -> bool:
        """Make the monitor, once a file has told the sample rate."""
        problems = []
        for at in pending if self._monitor is None else ():
            try:
                _, rate_hz = read_channels(
                    paths[at], columns=self.columns, sample_rate_hz=self.sample_rate_hz
                )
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

    def _read(self, path: Path) -> np.ndarray | str:
        """A snapshot, or why there is none."""
        assert self._monitor
        try:
            return read_channels(
                path, columns=self.columns, sample_rate_hz=self._monitor.sample_rate_hz
            )[0]
        except (ValueError, OSError) as error:
            return str(error).replace(str(path), path.name)

    def _whole(self, path: Path, snapshot: np.ndarray | str) -> bool:
        """As long as the earlier snapshots and, if it is text, not cut within its last number."""
        assert self._monitor
        if isinstance(snapshot, str):
            return "is flat" in snapshot  # a dead sensor must not wait to be reported
        if len(snapshot) < (self._monitor.samples or np.inf):
            return False
        earlier = path.with_name(self._last_files[-1])
        ends = [each.read_bytes().endswith(b"\n") for each in (path, earlier) if each.exists()]
        return ends[0] or not ends[-1]

    def _judge(self, path: Path, snapshot: np.ndarray | str, time_s: float | None) -> list[Row]:
        monitor = self._monitor
        assert monitor
        rows: list[Row] = []
        missing = 0 if time_s else timeline.missing_before(path.name, self._last_files)
        for each in [*["its file is missing"] * missing, snapshot]:
            if monitor.count in self.reset_at:
                monitor.reset()
            report = (
                monitor.skip(each, time_s)
                if isinstance(each, str)
                else monitor.update(each, time_s)
            )
            rows.append((path.name if each is snapshot else None, report))
        self._last_files = [*self._last_files, path.name][-timeline.REMEMBERED :]
        return rows
