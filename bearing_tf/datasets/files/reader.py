"""The one reader of a user's recordings: which columns are vibration, and at what sample rate."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bearing_tf.datasets.files import time_axis
from bearing_tf.datasets.files.formats import Columns, columns_of, read_columns
from bearing_tf.datasets.public import pronostia
from bearing_tf.datasets.public.snapshots import SNAPSHOT_NAME, parse_snapshot
from bearing_tf.signals import Recording
from bearing_tf.signals.data import MIN_SAMPLES
from bearing_tf.signals.severity import unit_named

Choice = Sequence[str | int] | None


class NeedsOption(ValueError):
    """The file is sound, but the user must say which channel or sample rate is meant."""


def read_channels(
    source: Any, *, columns: Choice = None, sample_rate_hz: float | None = None
) -> tuple[np.ndarray, float]:
    """Read vibration as `(samples, channels)` with its sample rate, or say why not.

    Args:
        source: A path (text, MATLAB, WAV or NPY), a NumPy array, or a pandas frame or series.
        columns: Names, or numbers from 0 among all the file's columns. Needed if it has several
            channels, unless it is PRONOSTIA's.
        sample_rate_hz: Needed if the file does not tell. If it does, the two must agree.
    """
    signals, rate_hz = _read(source, columns, sample_rate_hz)
    return np.column_stack([signal for _, signal in signals]), rate_hz


def _read(
    source: Any, columns: Choice, sample_rate_hz: float | None
) -> tuple[list[tuple[str, np.ndarray]], float]:
    name = _name(source)
    try:
        table, stated_hz, default = _open(source)
        channels, axes = _sort(table)
        found_hz = next(filter(None, map(time_axis.rate_from, axes, axes.values())), stated_hz)
        chosen = _choose(list(table), channels, columns or default)
        rate_hz = _agree(sample_rate_hz, found_hz)
        if len({len(channels[each]) for each in chosen}) > 1:
            raise ValueError(f"has columns {', '.join(chosen)} of different lengths")
        signals = [(each, _checked(each, channels[each])) for each in chosen]
    except ValueError as error:
        kind = NeedsOption if isinstance(error, NeedsOption) else ValueError
        raise kind(f"{name} {error}") from None
    return signals, rate_hz


def read_recording(
    source: Any,
    *,
    column: str | int | None = None,
    sample_rate_hz: float | None = None,
    **facts: Any,
) -> Recording:
    """One channel, as for `read_channels`. `facts` are the other fields of a `Recording`."""
    columns = None if column is None else [column]
    return read_recordings(source, columns=columns, sample_rate_hz=sample_rate_hz, **facts)[0]


def read_recordings(
    source: Any, *, columns: Choice = None, sample_rate_hz: float | None = None, **facts: Any
) -> list[Recording]:
    """Several channels, each with its column's name, and its unit if the name gives one."""
    signals, rate_hz = _read(source, columns, sample_rate_hz)
    recordings = []
    for column, signal in signals:
        unit = facts.get("unit") or _unit_in(column)
        own: dict[str, Any] = {"channel": None if column == "0" and len(signals) == 1 else column}
        own |= facts | {"unit": unit}
        recordings.append(Recording(_name(source), signal, rate_hz, **own))
    return recordings


def _unit_in(name: str) -> str | None:
    """As in `Accel (g)`, `x [m/s²]` or `acc_g`."""
    found = re.search(r"[(\[]([^()\[\]]+)[)\]]$|[_ ](g)$", name)
    return found and unit_named(found[1] or found[2])


def _name(source: Any) -> str:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else "the array"


def _open(source: Any) -> tuple[Columns, float | None, Choice]:
    if isinstance(source, pd.Series | pd.DataFrame):
        frame = pd.DataFrame(source)
        # `values` gives times with a zone as plain UTC, where `to_numpy` gives objects.
        table = {str(name): np.asarray(frame[name].values) for name in frame}
        if not isinstance(frame.index, pd.RangeIndex):
            table[str(frame.index.name or "time")] = np.asarray(frame.index.values)
        return table, None, None
    if not isinstance(source, str | os.PathLike):
        return columns_of(np.asarray(source)), None, None
    path = Path(source)
    if not path.is_file():
        raise ValueError("is not a file" if path.exists() else "does not exist")
    if SNAPSHOT_NAME.fullmatch(path.name) and path.stat().st_size < 1_000_000:
        text = path.read_bytes()
        if re.search(rb"^\d+([,;])\d+\1\d+\1[^\n]*\1[^\n]*\1", text[:500], re.MULTILINE):
            clock = dict.fromkeys(("hour", "minute", "second", "microsecond"), np.array([""]))
            both = dict(zip(pronostia.CHANNELS, parse_snapshot(text).T, strict=True))
            return clock | both, pronostia.SAMPLE_RATE_HZ, pronostia.CHANNELS
    return *read_columns(path), None


def _sort(table: Columns) -> tuple[Columns, Columns]:
    """The columns that could be vibration, and those that are axes."""
    channels: Columns = {}
    axes: Columns = {}
    for name, column in table.items():
        with_unit, values = time_axis.as_numbers(name, column)
        if values is None:
            continue
        if with_unit != name or time_axis.is_axis(values):
            time_axis.check_not_frequency(name)
            # A later column that only creeps up may be a temperature.
            steady = time_axis.TIME_NAME.search(name) or (np.diff(values[:1000]) > 0).all()
            if len(values) >= MIN_SAMPLES and (steady or not axes):
                axes[with_unit] = values
        else:
            channels[name] = values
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
        varying = [name for name, values in channels.items() if np.ptp(values[:100_000]) != 0]
        if len(varying) > 1:
            raise NeedsOption(f"has several channels ({listing}); choose with --columns")
        return varying or list(channels)[:1]
    chosen = []
    for each in map(str, wanted):
        same = [name for name in names if each.casefold() in (name.casefold(), _bare(name))]
        numbered = names[int(each) : int(each) + 1] if each.isdecimal() else []
        matches = [each] if each in names else same or numbered
        if len(matches) != 1 or matches[0] not in channels:
            raise NeedsOption(f"has no vibration in a column {each!r}; choose from {listing}")
        chosen += matches
    return chosen


def _bare(name: str) -> str:
    """Without a unit in brackets, or the struct in front."""
    return re.sub(r"\s*[(\[](?!\d+[)\]])[^(\[]*[)\]]$", "", name).rpartition(".")[2].casefold()


def _agree(given_hz: float | None, found_hz: float | None) -> float:
    rate_hz = given_hz or found_hz
    if rate_hz is None:
        raise NeedsOption("does not tell its sample rate; give it in Hz with --sample-rate")
    if found_hz and found_hz < time_axis.LOWEST_RATE_HZ:
        raise ValueError(
            f"has {found_hz:.3g} values a second: that is a trend, or too slow for a bearing; "
            "export the time waveform, or name the time column's unit"
        )
    if found_hz and abs(rate_hz / found_hz - 1) > 0.01:
        raise NeedsOption(f"is sampled at {found_hz:g} Hz, but --sample-rate says {rate_hz:g}")
    if not rate_hz >= time_axis.LOWEST_RATE_HZ:
        raise NeedsOption(f"cannot be sampled at {rate_hz:g} Hz; give --sample-rate in Hz, not kHz")
    return float(rate_hz)


def _checked(name: str, values: np.ndarray) -> np.ndarray:
    """The column about its mean, if it can be a waveform."""
    if len(values) < MIN_SAMPLES:
        raise ValueError(
            f"is too short, or a trend: {len(values)} samples, where a waveform needs {MIN_SAMPLES}"
        )
    finite = np.isfinite(values)
    if not finite.all():
        cause = "is truncated" if finite[:-1].all() else "has missing samples"
        raise ValueError(f"{cause}: column {name} has no number in row {finite.argmin() + 1}")
    if values.min() == values.max():
        raise ValueError(f"is flat: every sample of column {name} is {values[0]}")
    if values.min() >= 0:  # magnitudes crowd against zero; an offset waveform does not
        low, middle, high = np.quantile(values[:: len(values) // 20_000 + 1], [0.01, 0.5, 0.99])
        if low < middle / 3 and high - middle > 1.6 * (middle - low):
            raise ValueError(
                f"looks like a spectrum or a trend: column {name} swings to one side only; "
                "export the time waveform"
            )
    return (values - values.mean(dtype=np.float64)).astype(np.float32)
