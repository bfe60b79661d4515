"""The one reader of a user's recordings: which columns are vibration, and at what sample rate.

Three rules hold. What the user says beats what we guess. We guess only where one reading is
possible. A known format is read by its own library, or refused by its name.
"""

import os
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from bearing_tf.datasets.files import time_axis
from bearing_tf.datasets.files.formats import read_table
from bearing_tf.datasets.files.table import Columns, Table, columns_of
from bearing_tf.datasets.files.time_axis import HIGHEST_RATE_HZ, LOWEST_RATE_HZ
from bearing_tf.datasets.public import snapshots
from bearing_tf.signals import Recording
from bearing_tf.signals.data import MIN_SAMPLES
from bearing_tf.signals.quality import flaw
from bearing_tf.signals.severity import OTHER_QUANTITY, UNSCALED, unit_named

Choice = Sequence[str | int] | None
_UNIT_IN_NAME = re.compile(r"[(\[（] *([^()\[\]]+?) *[)\]）](?: \d+)?$|[_ ](m?g|rpm|[a-z]+/s\S*)$")
_PLACE = re.compile(r"(?i:acc\w*|vib\w*|sensor|bearing|point|n?de)[\W\d]*[(\[][ACKNW][)\]]")


class NeedsOption(ValueError):
    """The file is intact, but the user must say which channel or sample rate is meant."""


def read_recordings(
    source: Any,
    *,
    columns: Choice = None,
    sample_rate_hz: float | None = None,
    checked: bool = True,
    **metadata: Any,
) -> list[Recording]:
    """Read each chosen channel about its mean, with its name and any unit that the name gives.

    Args:
        source: A path (see `docs/files.md`), a NumPy array, or a pandas frame or series.
        columns: Names, or numbers from 0 among all the file's columns. Needed if it has several
            channels, unless it is PRONOSTIA's.
        sample_rate_hz: Needed if the file does not tell. It overrules a guess, but not a rate that
            the file states beyond doubt.
        checked: If false, a flat, dead or NaN channel is returned too, with the values that it has
            in the file, so that `signals.quality.flaw` names what is wrong with it.
        metadata: Other fields of a `Recording`, such as `shaft_rpm`.

    Example:
        >>> from bearing_tf.datasets import make_run, read_recordings
        >>> both = read_recordings(make_run().snapshots[0], columns=[0, 1], sample_rate_hz=25_600)
        >>> [each.channel for each in both]
        ['0', '1']
    """
    signals, rate_hz = _read(source, columns, sample_rate_hz, None, metadata.pop("unit", None))
    recordings = []
    for column, values, unit in signals:
        if (why := flaw(values)) and checked:
            raise ValueError(f"{_name(source)} has a column {column} that {why}")
        own: dict[str, Any] = {"channel": None if column == "0" and len(signals) == 1 else column}
        offset = 0.0 if why else values.mean(dtype=float)
        centred = np.subtract(values, offset, out=np.empty(len(values), np.float32))
        recordings.append(Recording(_name(source), centred, rate_hz, unit=unit, **own | metadata))
    return recordings


def read_recording(source: Any, *, column: str | int | None = None, **options: Any) -> Recording:
    """Read one channel.

    Args:
        source: As for `read_recordings`.
        column: Its name, or its number from 0. Needed if there are several.
        options: As for `read_recordings`: `sample_rate_hz`, and fields such as `shaft_rpm`.

    Example:
        >>> from bearing_tf.datasets import make_recording, read_recording
        >>> read_recording(make_recording().signal, sample_rate_hz=25_600, shaft_rpm=1800).turns
        30.0
    """
    try:
        return read_recordings(source, columns=None if column is None else [column], **options)[0]
    except NeedsOption as error:
        raise NeedsOption(str(error).replace("`columns`", "`column`")) from None


def read_channels(source: Any, **options: Any) -> tuple[np.ndarray, float]:
    """Read vibration as one array `(samples, channels)`, with its sample rate in Hz.

    Args:
        source: As for `read_recordings`.
        options: Its `columns` and `sample_rate_hz`.

    Example:
        >>> from bearing_tf.datasets import make_run, read_channels
        >>> read_channels(make_run().snapshots[0], columns=[0, 1], sample_rate_hz=25_600)[0].shape
        (2560, 2)
    """
    found = read_recordings(source, **options)
    return np.column_stack([each.signal for each in found]), found[0].sample_rate_hz


def read_unchecked(
    path: Path, *, columns: Choice, sample_rate_hz: float | None, run_hz: float | None = None
) -> tuple[np.ndarray, float]:
    """As `read_channels`, but with the values as they are, flat or NaN ones too.

    `run_hz` is the rate of a run's earlier files, which this one must not contradict.
    """
    signals, rate_hz = _read(path, columns, sample_rate_hz, run_hz, None)
    return np.column_stack([values for _, values, _ in signals]), rate_hz


def read_many(paths: Sequence[Path], **options: Any) -> list[np.ndarray | Exception]:
    """`read_unchecked` for each path, or its error. PRONOSTIA's files are parsed together."""
    published = not options["columns"] and options["run_hz"] == snapshots.SAMPLE_RATE_HZ
    if published and all(snapshots.SNAPSHOT_NAME.fullmatch(path.name) for path in paths):
        with suppress(ValueError, OSError):
            return list(snapshots.parse_as_published([path.read_bytes() for path in paths]))
    found: list[np.ndarray | Exception] = []
    for path in paths:
        try:
            found.append(read_unchecked(path, **options)[0])
        except (ValueError, OSError) as error:
            found.append(error)
    return found


def check_same_rate(source: Any, rate_hz: float, run_hz: float) -> None:
    """Refuse a snapshot whose sample rate is not its run's."""
    if abs(rate_hz / run_hz - 1) > 0.01:
        raise ValueError(f"{_name(source)} is sampled at {rate_hz:g} Hz, and its run at {run_hz:g}")


def _read(
    source: Any, columns: Choice, given_hz: float | None, run_hz: float | None, unit: str | None
) -> tuple[list[tuple[str, np.ndarray, str | None]], float]:
    try:
        table, default = _open(source)
        channels, axes = _sort(table.columns)
        chosen = _choose(table, channels, columns or default)
        if len({len(channels[each]) for each in chosen}) > 1:
            raise ValueError(f"has columns {', '.join(chosen)} of different lengths")
        for each in chosen:
            _check_waveform(each, channels[each])
        signals = [(each, channels[each], _unit_of(table, each, unit)) for each in chosen]
        if not (rate_hz := _sample_rate(table, chosen, axes, given_hz) or run_hz):
            raise NeedsOption(
                "does not tell its sample rate beyond doubt; give `sample_rate_hz`, or put the "
                "unit in the name of a time column, as in `time (ms)`"
            )
    except ValueError as error:
        kind = NeedsOption if isinstance(error, NeedsOption) else ValueError
        raise kind(f"{_name(source)} {error}") from None
    check_same_rate(source, rate_hz, run_hz or rate_hz)
    return signals, run_hz or rate_hz


def _name(source: Any) -> str:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else "the array"


def _open(source: Any) -> tuple[Table, Choice]:
    """The table, and the columns that are meant if the user names none."""
    if (pd := sys.modules.get("pandas")) and isinstance(source, pd.Series | pd.DataFrame):
        frame = pd.DataFrame(source)
        if not isinstance(frame.index, pd.RangeIndex):
            frame = frame.assign(**{str(frame.index.name or "time"): frame.index})
        # Without a type, times that have a zone would come out as objects.
        kinds = {name: "M8[ns]" for name, each in frame.items() if each.dtype.kind == "M"}
        return Table({str(key): each.to_numpy(kinds.get(key)) for key, each in frame.items()}), None
    if isinstance(source, np.ma.MaskedArray):
        source = np.ma.filled(source.astype(float), np.nan)
    if not isinstance(source, str | os.PathLike):
        return Table(columns_of(np.asarray(source))), None
    path = Path(source).expanduser()
    if not path.is_file():
        raise ValueError("is not a file" if path.exists() else "does not exist")
    table = read_table(path)
    if snapshots.SNAPSHOT_NAME.fullmatch(path.name) and snapshots.has_clock(table):
        clock = dict.fromkeys(("hour", "minute", "second", "microsecond"), np.array([""]))
        both = dict(zip(snapshots.CHANNELS, snapshots.accelerations(table).T, strict=True))
        rates_hz = dict.fromkeys(both, snapshots.SAMPLE_RATE_HZ)
        return Table(clock | both, rates_hz), snapshots.CHANNELS
    return table, None


def _sort(columns: Columns) -> tuple[Columns, Columns]:
    """The columns that could be vibration, and those that are axes."""
    channels: Columns = {}
    axes: Columns = {}
    for name, column in columns.items():
        with_unit, values = time_axis.as_numbers(name, column)
        if values is None:
            continue
        if with_unit == name and not time_axis.is_axis(name, values):
            channels[name] = values
        elif time_axis.TIME_NAME.search(name) or not axes or (np.diff(values[:1000]) > 0).all():
            axes[with_unit] = values  # a later column that only creeps up may be a temperature
    if not channels:
        raise ValueError("holds no column of vibration")
    return channels, axes


def _choose(table: Table, channels: Columns, wanted: Choice) -> list[str]:
    names = list(table.columns)
    usable = [name for name in channels if not OTHER_QUANTITY.fullmatch(_label(table, name))]
    numbers = {name: str(at) for at, name in enumerate(names) if name in usable}
    listing = ", ".join(name if name == at else f"{at}: {name}" for name, at in numbers.items())
    sensors = wanted or [name for name in usable if not _is_setting(table, name)]
    if len(sensors) > 1 and not wanted:
        raise NeedsOption(f"has several channels ({listing}); choose with `columns`")
    chosen = []
    for each in map(str, sensors or (usable or list(channels))[:1]):
        same = [name for name in names if each.casefold() in _short_forms(name.casefold())]
        numbered = names[int(each) : int(each) + 1] if each.isdecimal() else []
        matches = [each] if each in names else same or numbered
        if len(matches) != 1 or matches[0] not in channels:
            raise NeedsOption(f"has no vibration in a column {each!r}; choose from {listing}")
        if matches[0] not in usable:
            raise NeedsOption(f"has a column {matches[0]} that is not acceleration or velocity")
        chosen += matches
    return chosen


def _is_setting(table: Table, name: str) -> bool:
    """A constant such as the speed. Zeros, or a constant acceleration, may be a dead sensor."""
    values = table.columns[name][:100_000]
    return np.ptp(values) == 0 and values[0] != 0 and not unit_named(_label(table, name))


def _short_forms(name: str) -> tuple[str, ...]:
    """As it is, without a unit in brackets, and also without the struct or group in front."""
    bare = re.sub(r"\s*[(\[](?!\d+[)\]])[^(\[]*[)\]]$", "", name)
    return name, bare, bare.rpartition(".")[2]


def _label(table: Table, name: str) -> str:
    """What may be a unit in a column's name, as in `Accel (g)`, `x [m/s²]` or `acc_g`."""
    # In `Sensor (A)`, and in `DE (V)` beside `DE (H)`, the letter is a place or a direction.
    lettered = any(f"{name[:-2]}{letter}{name[-1:]}" in table.columns for letter in "BHRXYZ")
    is_place = _PLACE.fullmatch(name) or (lettered and "current" not in name.lower())
    return "" if is_place or not (found := _UNIT_IN_NAME.search(name)) else found[1] or found[2]


def _unit_of(table: Table, name: str, given: str | None) -> str | None:
    """The unit that the file states or the user gives. Raises if the file rules the user's out."""
    label, head = _label(table, name), table.columns[name][:1000]
    if not given or unit_named(label) == given:
        return unit_named(label)
    if unit_named(label) or UNSCALED.fullmatch(label):
        raise NeedsOption(f"has a column {name} in {label}, not in {given}; leave the unit out")
    # No sensor measures in whole g, but some do in whole mg.
    if not table.has_scale or (given != "mg" and np.ptp(head) > 0 and (head == head.round()).all()):
        raise NeedsOption(f"holds integer counts with no scale, not {given}; leave the unit out")
    return given


def _check_waveform(name: str, values: np.ndarray) -> None:
    if len(values) < MIN_SAMPLES:
        raise ValueError(f"is too short, or a trend: {len(values)} samples, under {MIN_SAMPLES}")
    if values.min() < 0 or flaw(values):
        return
    sample, top = values[:: len(values) // 20_000 + 1], float(values.max())
    # Saved without a sign, -1 becomes 65,535 or the like, and no value is near half of that.
    is_split = sample.min() < top / 4 and not (np.abs(sample / top - 0.5) < 0.125).any()
    if is_split and top > 200 and -np.log2(top) % 1 < 0.05:
        raise ValueError(f"has signed counts saved as unsigned in column {name}; save them signed")
    # Magnitudes crowd against zero. So does a settling offset, but its ripple stays as it falls.
    low, middle, high = np.quantile(sample, [0.01, 0.5, 0.99])
    start, *_, end = np.array_split(sample.astype(float), 8)
    settles = start.mean() > 2 * end.mean() and np.diff(start).std() < 1.5 * np.diff(end).std()
    if low < middle / 3 and high - middle > 1.6 * (middle - low) and not settles:
        raise ValueError(f"looks like a spectrum or a trend in column {name}; export the waveform")


def _sample_rate(table: Table, chosen: list[str], axes: Columns, given_hz: float | None) -> float:
    """From what the file states, or else the user, or else what the file suggests; 0 if none."""
    stated = [table.stated_hz[each] for each in chosen if each in table.stated_hz]
    hints = [table.hint_hz or 0]
    for name, times in axes.items():
        if len(times) == len(table.columns[chosen[0]]) and (step := time_axis.step_of(name, times)):
            if unit_s := time_axis.seconds_in(name):
                stated.append(1 / (step * unit_s))
            elif 1000 / step > HIGHEST_RATE_HZ:  # milliseconds would be far too fast
                hints.append(1 / step)
    if stated and stated[0] < LOWEST_RATE_HZ:
        raise ValueError(f"has {stated[0]:.3g} values a second: a trend, or too slow for a bearing")
    if given_hz and given_hz < LOWEST_RATE_HZ:
        raise NeedsOption(f"cannot be sampled at {given_hz:g} Hz; `sample_rate_hz` is not in kHz")
    if other := [each for each in stated if given_hz and abs(given_hz / each - 1) > 0.01]:
        raise NeedsOption(f"is sampled at {other[0]:g} Hz, but `sample_rate_hz` says {given_hz:g}")
    found = stated or [each for each in hints if LOWEST_RATE_HZ <= each <= HIGHEST_RATE_HZ]
    if given_hz or not found or max(found) > 1.01 * min(found):
        return float(given_hz or 0)
    return float(round(found[0]) if abs(round(found[0]) / found[0] - 1) < 2e-5 else found[0])
