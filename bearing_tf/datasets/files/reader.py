"""The one reader of a user's recordings: which columns are vibration, and at what sample rate.

Three rules hold. What the user says beats what we guess. We guess only where one reading is
possible. A known format is read by its own library, or refused by its name.
"""

import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from bearing_tf.datasets.files import time_axis
from bearing_tf.datasets.files.formats import read_table
from bearing_tf.datasets.files.table import Columns, Table, columns_of
from bearing_tf.datasets.files.time_axis import HIGHEST_RATE_HZ, LOWEST_RATE_HZ, Rate
from bearing_tf.datasets.public import snapshots
from bearing_tf.signals import Recording
from bearing_tf.signals.data import MIN_SAMPLES
from bearing_tf.signals.quality import flaw
from bearing_tf.signals.severity import unit_named

Choice = Sequence[str | int] | None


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
    signals, rate_hz = _read(source, columns, sample_rate_hz)
    recordings = []
    for column, values in signals:
        if (why := flaw(values)) and checked:
            raise ValueError(f"{_name(source)} has a column {column} that {why}")
        own: dict[str, Any] = {"channel": None if column == "0" and len(signals) == 1 else column}
        own |= metadata | {"unit": metadata.get("unit") or _unit_in(column)}
        offset = 0.0 if why else values.mean(dtype=float)
        centred = np.subtract(values, offset, out=np.empty(len(values), np.float32))
        recordings.append(Recording(_name(source), centred, rate_hz, **own))
    return recordings


def read_recording(
    source: Any,
    *,
    column: str | int | None = None,
    sample_rate_hz: float | None = None,
    **metadata: Any,
) -> Recording:
    """Read one channel.

    Args:
        source, sample_rate_hz, metadata: As for `read_recordings`.
        column: Its name, or its number from 0. Needed if there are several.

    Example:
        >>> from bearing_tf.datasets import make_recording, read_recording
        >>> read_recording(make_recording().signal, sample_rate_hz=25_600, shaft_rpm=1800).turns
        30.0
    """
    columns = None if column is None else [column]
    try:
        return read_recordings(source, columns=columns, sample_rate_hz=sample_rate_hz, **metadata)[
            0
        ]
    except NeedsOption as error:
        raise NeedsOption(str(error).replace("`columns`", "`column`")) from None


def read_channels(
    source: Any, *, columns: Choice = None, sample_rate_hz: float | None = None
) -> tuple[np.ndarray, float]:
    """Read vibration as one array `(samples, channels)`, with its sample rate in Hz.

    Args:
        source, columns, sample_rate_hz: As for `read_recordings`.

    Example:
        >>> from bearing_tf.datasets import make_run, read_channels
        >>> read_channels(make_run().snapshots[0], columns=[0, 1], sample_rate_hz=25_600)[0].shape
        (2560, 2)
    """
    found = read_recordings(source, columns=columns, sample_rate_hz=sample_rate_hz)
    return np.column_stack([each.signal for each in found]), found[0].sample_rate_hz


def read_unchecked(
    path: Path, *, columns: Choice, sample_rate_hz: float | None, run_hz: float | None = None
) -> tuple[np.ndarray, float]:
    """As `read_channels`, but with the values as they are, flat or NaN ones too.

    `run_hz` is the rate of a run's earlier files, which this one must not contradict.
    """
    signals, rate_hz = _read(path, columns, sample_rate_hz, run_hz)
    return np.column_stack([values for _, values in signals]), rate_hz


def read_many(
    paths: Sequence[Path], *, columns: Choice, sample_rate_hz: float | None, run_hz: float
) -> list[np.ndarray | Exception]:
    """`read_unchecked` for each path, or its error. PRONOSTIA's files are parsed together."""
    published = not columns and run_hz == snapshots.SAMPLE_RATE_HZ
    if published and all(snapshots.SNAPSHOT_NAME.fullmatch(path.name) for path in paths):
        try:
            return list(snapshots.parse_as_published([path.read_bytes() for path in paths]))
        except ValueError, OSError:
            pass
    found: list[np.ndarray | Exception] = []
    for path in paths:
        try:
            values, _ = read_unchecked(
                path, columns=columns, sample_rate_hz=sample_rate_hz, run_hz=run_hz
            )
            found.append(values)
        except (ValueError, OSError) as error:
            found.append(error)
    return found


def check_same_rate(source: Any, rate_hz: float, run_hz: float) -> None:
    """Refuse a snapshot whose sample rate is not its run's."""
    if abs(rate_hz / run_hz - 1) > 0.01:
        raise ValueError(
            f"{_name(source)} is sampled at {rate_hz:g} Hz, and the earlier files at {run_hz:g}"
        )


def _read(
    source: Any, columns: Choice, given_hz: float | None, run_hz: float | None = None
) -> tuple[list[tuple[str, np.ndarray]], float]:
    try:
        table, default = _open(source)
        channels, axes = _sort(table.columns)
        chosen = _choose(list(table.columns), channels, columns or default)
        if len({len(channels[each]) for each in chosen}) > 1:
            raise ValueError(f"has columns {', '.join(chosen)} of different lengths")
        for each in chosen:
            _check_waveform(each, channels[each])
        rate_hz = _sample_rate(given_hz, _rates(table, chosen, axes), run_hz)
    except ValueError as error:
        kind = NeedsOption if isinstance(error, NeedsOption) else ValueError
        raise kind(f"{_name(source)} {error}") from None
    check_same_rate(source, rate_hz, run_hz or rate_hz)
    return [(each, channels[each]) for each in chosen], run_hz or rate_hz


def _name(source: Any) -> str:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else "the array"


def _open(source: Any) -> tuple[Table, Choice]:
    """The table, and the columns that are meant if the user names none."""
    if (pd := sys.modules.get("pandas")) and isinstance(source, pd.Series | pd.DataFrame):
        frame = pd.DataFrame(source)
        if not isinstance(frame.index, pd.RangeIndex):
            frame = frame.assign(**{str(frame.index.name or "time"): frame.index})
        zoned = frame.select_dtypes("datetimetz")  # `to_numpy` would give objects for these
        plain = dict(frame.items()) | {name: zoned[name].dt.tz_convert(None) for name in zoned}
        return Table({str(name): each.to_numpy() for name, each in plain.items()}), None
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
        return Table(
            clock | both, dict.fromkeys(both, snapshots.SAMPLE_RATE_HZ)
        ), snapshots.CHANNELS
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


def _choose(names: list[str], channels: Columns, wanted: Choice) -> list[str]:
    listing = ", ".join(
        name if name == str(at) else f"{at}: {name}"
        for at, name in enumerate(names)
        if name in channels
    )
    if not wanted:
        sensors = [name for name, values in channels.items() if not _is_setting(name, values)]
        if len(sensors) > 1:
            raise NeedsOption(f"has several channels ({listing}); choose with `columns`")
        return sensors or list(channels)[:1]
    chosen = []
    for each in map(str, wanted):
        same = [name for name in names if each.casefold() in _short_forms(name.casefold())]
        numbered = names[int(each) : int(each) + 1] if each.isdecimal() else []
        matches = [each] if each in names else same or numbered
        if len(matches) != 1 or matches[0] not in channels:
            raise NeedsOption(f"has no vibration in a column {each!r}; choose from {listing}")
        chosen += matches
    return chosen


def _is_setting(name: str, values: np.ndarray) -> bool:
    """A constant such as the speed. Zeros, or a constant acceleration, may be a dead sensor."""
    return np.ptp(values[:100_000]) == 0 and values[0] != 0 and not _unit_in(name)


def _short_forms(name: str) -> tuple[str, ...]:
    """As it is, without a unit in brackets, and also without the struct or group in front."""
    bare = re.sub(r"\s*[(\[](?!\d+[)\]])[^(\[]*[)\]]$", "", name)
    return name, bare, bare.rpartition(".")[2]


def _unit_in(name: str) -> str | None:
    """As in `Accel (g)`, `x [m/s²]` or `acc_g`."""
    found = re.search(r"[(\[]([^()\[\]]+)[)\]]$|[_ ](g)$", name)
    return found and unit_named(found[1] or found[2])


def _check_waveform(name: str, values: np.ndarray) -> None:
    if len(values) < MIN_SAMPLES:
        raise ValueError(
            f"is too short, or a trend: {len(values)} samples, where a waveform needs {MIN_SAMPLES}"
        )
    # Magnitudes crowd against zero; an offset waveform does not.
    if values.min() >= 0 and not flaw(values):
        low, middle, high = np.quantile(values[:: len(values) // 20_000 + 1], [0.01, 0.5, 0.99])
        if low < middle / 3 and high - middle > 1.6 * (middle - low):
            raise ValueError(
                f"looks like a spectrum or a trend: column {name} swings to one side only; "
                "export the time waveform"
            )


def _rates(table: Table, chosen: list[str], axes: Columns) -> list[Rate]:
    """All that the file says of these channels' rate. Their clock is one of their own length."""
    length = len(table.columns[chosen[0]])
    clocks = [time_axis.rate_from(name, each) for name, each in axes.items() if len(each) == length]
    stated = [Rate(table.stated_hz[each], True) for each in chosen if each in table.stated_hz]
    return [
        *stated,
        *filter(None, clocks),
        *([Rate(table.hint_hz, False)] if table.hint_hz else []),
    ]


def _sample_rate(given_hz: float | None, rates: list[Rate], run_hz: float | None) -> float:
    certain = [rate.hertz for rate in rates if rate.certain]
    guessed = [rate.hertz for rate in rates if LOWEST_RATE_HZ <= rate.hertz <= HIGHEST_RATE_HZ]
    if certain and certain[0] < LOWEST_RATE_HZ:
        raise ValueError(
            f"has {certain[0]:.3g} values a second: that is a trend, or too slow for a bearing; "
            "export the time waveform"
        )
    if given_hz:
        if given_hz < LOWEST_RATE_HZ:
            raise NeedsOption(
                f"cannot be sampled at {given_hz:g} Hz; `sample_rate_hz` is not in kHz"
            )
        if other := [each for each in certain if abs(given_hz / each - 1) > 0.01]:
            raise NeedsOption(
                f"is sampled at {other[0]:g} Hz, but `sample_rate_hz` says {given_hz:g}"
            )
        return float(given_hz)
    found = certain or guessed
    if not found or max(found) > 1.01 * min(found):
        if run_hz:
            return run_hz
        raise NeedsOption(
            "does not tell its sample rate beyond doubt; give `sample_rate_hz`, or put the unit in "
            "the name of a time column, as in `time (ms)`"
        )
    return float(round(found[0]) if abs(found[0] - round(found[0])) < 2e-5 * found[0] else found[0])
