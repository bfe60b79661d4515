"""Diagnose a list of files, each against its baseline. One bad file or channel loses no other."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime
from itertools import chain
from pathlib import Path
from threading import Lock
from typing import NamedTuple

from bearing_tf.datasets.files.manifest import Entry
from bearing_tf.diagnosis.envelope import wording
from bearing_tf.diagnosis.envelope.diagnosis import Diagnosis, diagnose_channels
from bearing_tf.diagnosis.envelope.wording import Finding
from bearing_tf.signals import Recording
from bearing_tf.signals.quality import flaw

_THREADS, _LARGE_BYTES = 2, 50_000_000


class Result(NamedTuple):
    """One channel of one file.

    Attributes:
        entry: The file and its settings.
        recording: `None` if the file could not be read.
        diagnosis: `None` if the channel could not be judged.
        error: Why it could not be judged, or why its baseline could not be used.
        baseline: The file that it was to be compared with.
        is_latest: Whether no later date is listed for the same sensor.
    """

    entry: Entry
    recording: Recording | None = None
    diagnosis: Diagnosis | None = None
    error: str | None = None
    baseline: str | None = None
    is_latest: bool = True


_Earlier = dict[str | None, Result]  # a baseline's results by channel, without their samples


def survey(entries: Sequence[Entry]) -> Iterator[Result]:
    """A result for each channel of each entry, in their order.

    An entry's baseline is the one that it names. Otherwise, if it has a date, it is the earliest
    entry with the same `machine`, `bearing_id` and `columns` that can be judged, of the first three.

    Args:
        entries: Such as those of `read_manifest`.

    Example:
        >>> import numpy as np
        >>> from bearing_tf.datasets import Entry, make_recording
        >>> from bearing_tf.diagnosis import survey
        >>> entries = []
        >>> for date, fault in (("2026-01-05", "healthy"), ("2026-03-02", "inner")):
        ...     np.save(f"{date}.npy", make_recording(fault, duration_s=2).signal)
        ...     settings = {"rpm": "1800", "bearing": "pronostia", "sample_rate": "25600"}
        ...     entries.append(Entry(f"{date}.npy", machine="pump", date=date, **settings))
        >>> [(each.diagnosis.status, each.baseline) for each in survey(entries)]
        [('normal', None), ('alert', '2026-01-05.npy')]
    """
    history, judging = _History(entries), Lock()
    judged: dict[Entry, _Earlier] = {}

    def results_of(entry: Entry) -> list[Result]:
        baseline, earlier = None, _Earlier()
        try:
            for baseline in history.baselines_of(entry):
                with judging:  # or each thread would judge it
                    if baseline not in judged:
                        judged[baseline] = _by_channel(_judge(baseline, {}))
                earlier = judged[baseline]
                if any(each.diagnosis for each in earlier.values()):
                    break
        except ValueError as error:
            earlier = {None: Result(entry, error=str(error))}
        results = _judge(entry, earlier)
        if history.is_earliest(entry):
            judged[entry] = _by_channel(results)
        file, is_latest = baseline.file if baseline else None, history.is_latest(entry)
        return [each._replace(baseline=file, is_latest=is_latest) for each in results]

    # Several files are judged at once, unless one is so large that memory could run short.
    paths = {*history.by_file, *(_path(each.baseline) for each in entries if each.baseline)}
    sizes = (os.path.getsize(path) for path in paths if os.path.isfile(path))
    if max(sizes, default=0) > _LARGE_BYTES:
        yield from chain.from_iterable(map(results_of, entries))
        return
    with ThreadPoolExecutor(_THREADS) as pool:
        yield from chain.from_iterable(pool.map(results_of, entries, buffersize=2 * _THREADS))


class _History:
    """The dated entries of each sensor, and the entries of each file."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self.by_file = defaultdict(list)
        dated: dict[tuple, dict[datetime, list[Entry]]] = defaultdict(dict)
        for entry in entries:
            self.by_file[_path(entry.file)].append(entry)
            if (date := entry.recorded_at()) and (entry.machine or entry.bearing_id):
                dated[_sensor(entry)].setdefault(date, []).append(entry)
        self.earliest = {sensor: dates[min(dates)] for sensor, dates in dated.items()}
        self.first_dates = {sensor: sorted(dates.items())[:3] for sensor, dates in dated.items()}
        self.last_date = {sensor: max(dates) for sensor, dates in dated.items()}

    def is_earliest(self, entry: Entry) -> bool:
        return entry in self.earliest.get(_sensor(entry), [])

    def is_latest(self, entry: Entry) -> bool:
        date = entry.recorded_at()
        return not date or date == self.last_date.get(_sensor(entry), date)

    def baselines_of(self, entry: Entry) -> list[Entry]:
        """The ways to read its baseline, of which the first that works counts.

        A named one is read with its own row's settings if it has one, and else with this entry's.
        It may lack this entry's columns, as where each file names its variable differently.
        """
        if entry.baseline:
            if _path(entry.baseline) == _path(entry.file):
                return []
            listed = self.by_file.get(_path(entry.baseline), [])
            alike = [each for each in listed if _sensor(each)[2] == _sensor(entry)[2]]
            if not alike and len(listed) == 1:
                by_name = not (entry.columns or "0").replace(",", "").isdecimal()
                return [replace(listed[0], columns=entry.columns)] * by_name + listed
            return alike[:1] or [replace(entry, file=entry.baseline, date=None)]
        if not entry.date and _sensor(entry) in self.earliest:
            raise ValueError("this row has no `date`, though the machine's other rows do")
        if not entry.date or self.is_earliest(entry):
            return []
        first = self.earliest.get(_sensor(entry), [])
        if len({_path(each.file) for each in first}) > 1:
            raise ValueError(
                f"{first[0].file} and {first[-1].file} share the machine's earliest date. Name one as "
                "the `baseline`, or give each sensor a `bearing_id` of its own"
            )
        # If that file cannot be judged, the next date's takes its place.
        date, early = entry.recorded_at() or datetime.min, self.first_dates.get(_sensor(entry), [])
        return first[:1] + [rows[0] for at, rows in early[1:] if at < date and len(rows) == 1]


def _path(file: str) -> Path:
    return Path(file).expanduser().resolve()


def _sensor(entry: Entry) -> tuple[str, ...]:
    columns = ",".join(sorted(plain_name(entry.columns).split(",")))
    return plain_name(entry.machine), plain_name(entry.bearing_id), columns


def plain_name(name: str | None) -> str:
    """Names that differ only in spaces or capitals mean the same."""
    return "".join((name or "").casefold().split())


def _by_channel(results: list[Result]) -> _Earlier:
    return {
        getattr(each.recording, "channel", None): each._replace(recording=None) for each in results
    }


def _paired(entry: Entry, channels: list[Recording], earlier: _Earlier) -> list[Result]:
    """The baseline's result for each channel: by name if it has them all, and else by position."""
    results = list(earlier.values())
    if all(each.channel in earlier for each in channels):
        return [earlier[each.channel] for each in channels]
    if len(results) == len(channels):
        return results
    if any(each.diagnosis for each in results):
        error = f"it has {len(results)} channel(s), and {entry.file} has {len(channels)}"
        results = [Result(entry, error=error)]
    return (results[:1] or [Result(entry)]) * len(channels)


def _judge(entry: Entry, earlier: _Earlier) -> list[Result]:
    try:
        channels = entry.read_channels(checked=False)
        flaws = {each: flaw(each.signal) for each in channels}
        pairs = zip(channels, _paired(entry, channels, earlier), strict=True)
        usable = {each: was for each, was in pairs if not flaws[each]}
        baselines = [each.diagnosis for each in usable.values()]
        found = diagnose_channels(
            list(usable), baselines=baselines, machine_class=entry.iso_class()
        )
    except (ValueError, OSError) as error:
        return [Result(entry, error=str(error))]
    diagnoses = dict(zip(usable, found, strict=True))
    return [
        _judged(entry, each, diagnoses[each], usable[each])
        if each in usable
        else Result(entry, each, error=f"{entry.file} has a column {each.channel or 0} that {why}")
        for each, why in flaws.items()
    ]


def _judged(entry: Entry, recording: Recording, diagnosis: Diagnosis, baseline: Result) -> Result:
    if baseline.diagnosis or not baseline.error:
        return Result(entry, recording, diagnosis)
    own = Finding(diagnosis.summary, diagnosis.reason.removesuffix(f" {diagnosis.action}"), "")
    summary, reason, *_ = wording.compared(own, None, (), baseline.error)
    remarked = replace(diagnosis, summary=summary, reason=f"{reason} {diagnosis.action}")
    return Result(entry, recording, remarked, f"{entry.file}:{reason.removeprefix(own.reason)}")
