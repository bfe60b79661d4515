"""Diagnose a list of files, each against its baseline. One bad file or channel loses no other."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from bearing_tf.datasets.files.manifest import Entry
from bearing_tf.diagnosis.envelope import wording
from bearing_tf.diagnosis.envelope.diagnosis import Diagnosis, diagnose_channels
from bearing_tf.signals import Recording
from bearing_tf.signals.quality import flaw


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


def survey(entries: Sequence[Entry]) -> Iterator[Result]:
    """A result for each channel of each entry, in their order.

    An entry's baseline is the one that it names. Otherwise, if it has a date, it is the earliest
    entry with the same `machine`, `bearing_id` and `columns`.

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
    history = _History(entries)
    judged: dict[Entry, list[Result]] = {}  # without their samples, to serve as baselines
    for entry in entries:
        baseline, earlier = None, []
        try:
            baseline = history.baseline_of(entry)
        except ValueError as error:
            earlier = [Result(entry, error=str(error))]
        if baseline:
            earlier = judged[baseline] = judged.get(baseline) or _without_samples(
                _judge(baseline, [])
            )
        results = _judge(entry, earlier)
        if history.is_earliest(entry):
            judged[entry] = _without_samples(results)
        for each in results:
            yield each._replace(
                baseline=baseline.file if baseline else None, is_latest=history.is_latest(entry)
            )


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
        self.last_date = {sensor: max(dates) for sensor, dates in dated.items()}

    def is_earliest(self, entry: Entry) -> bool:
        return entry in self.earliest.get(_sensor(entry), [])

    def is_latest(self, entry: Entry) -> bool:
        date = entry.recorded_at()
        return not date or date == self.last_date.get(_sensor(entry), date)

    def baseline_of(self, entry: Entry) -> Entry | None:
        """A named baseline is read with its own row's settings if it has one, else with this one's."""
        if entry.baseline:
            if _path(entry.baseline) == _path(entry.file):
                return None
            listed = self.by_file.get(_path(entry.baseline), [])
            alike = [each for each in listed if _sensor(each)[2] == _sensor(entry)[2]]
            own_rows = alike or (listed if len(listed) == 1 else [])
            return own_rows[0] if own_rows else replace(entry, file=entry.baseline, date=None)
        if not entry.date or self.is_earliest(entry):
            return None
        first = self.earliest.get(_sensor(entry), [])
        if len({_path(each.file) for each in first}) > 1:
            raise ValueError(
                f"{first[0].file} and {first[-1].file} share the machine's earliest date. Name one as "
                "the `baseline`, or give each sensor a `bearing_id` of its own"
            )
        return first[0] if first else None


def _path(file: str) -> Path:
    return Path(file).expanduser().resolve()


def _sensor(entry: Entry) -> tuple[str, ...]:
    names = entry.machine, entry.bearing_id, entry.columns
    return tuple("".join((each or "").casefold().split()) for each in names)


def _without_samples(results: list[Result]) -> list[Result]:
    return [each._replace(recording=None) for each in results]


def _judge(entry: Entry, earlier: list[Result]) -> list[Result]:
    """`earlier` has a result for each channel of the baseline, one for its error, or none."""
    try:
        channels = entry.read_channels(checked=False)
        if len(earlier) != len(channels) and any(each.diagnosis for each in earlier):
            error = f"it has {len(earlier)} channel(s), and {entry.file} has {len(channels)}"
            earlier = [Result(entry, error=error)]
        if len(earlier) != len(channels):
            earlier = (earlier[:1] or [Result(entry)]) * len(channels)
        flaws = {each: flaw(each.signal) for each in channels}
        usable = {each: was for each, was in zip(channels, earlier, strict=True) if not flaws[each]}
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
    remark = wording.compared(None, (), baseline.error)
    reason = f"{diagnosis.reason.removesuffix(diagnosis.action)}{remark} {diagnosis.action}"
    return Result(entry, recording, replace(diagnosis, reason=reason), f"{entry.file}: {remark}")
