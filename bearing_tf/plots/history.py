"""A monitor's reports as a history of each channel, and a summary of each history."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np
import pandas as pd

from bearing_tf.rul.monitor.channel import ChannelReport

_YEAR_1980_S = 3e8  # a later time comes from a date in a file's name
_FIGURES = ["rms", "level_db", "lines_db", "score", "cusum"]
_TREND = 20  # the fewest snapshots over which growth is measured


def channel_histories(reports: pd.DataFrame) -> list[pd.DataFrame]:
    """For each channel, a row for each snapshot with its `state`, `fault` and figures.

    The figures are `rms`; `level_db` and `lines_db`, the rises of the RMS and of a fault's harmonics
    over the baseline; the snapshot's `score`; and the accumulated `cusum`.

    Args:
        reports: A frame of a monitor's `Report`s.

    Example:
        >>> from bearing_tf.datasets import make_run
        >>> from bearing_tf.experiments import replay
        >>> from bearing_tf.plots import channel_histories
        >>> [each.state.iloc[-1] for each in channel_histories(replay(make_run(120, onset_s=900)))]
        ['degrading', 'degrading']
    """
    histories = []
    for at in range(max(1, reports.channels.map(len).max())):
        # A row with no channels, as for a lost file, speaks for all of them.
        rows = [
            row.channels[at]
            if at < len(row.channels)
            else ChannelReport(row.state, level_db=row.level_db)
            for row in reports.itertuples()
        ]
        history = pd.DataFrame(map(tuple, rows), columns=["state", "fault", *_FIGURES])
        history = history.astype(dict.fromkeys(_FIGURES, float) | {"fault": object})
        histories.append(reports[["snapshot", "time_s"]].reset_index(drop=True).join(history))
    return histories


class Summary(NamedTuple):
    """One channel's present state in words. What is not known is empty."""

    state: str
    since: str
    fault: str
    level: str
    growth: str


def summarise(history: pd.DataFrame, unit: str | None = None) -> Summary:
    """Of one of `channel_histories`. Snapshots with no data do not interrupt a state."""
    judged = history[history.state != "no-data"]
    state, rows = history.state.iloc[-1], judged
    if state == "no-data":
        rows = history
        state += ", under alarm" * (judged.state.tail(1).tolist() == ["degrading"])
    lasting = rows.loc[changes(rows).index[-1] :]
    fault = judged.fault.tail(1).dropna().tolist()
    last, levels = history.iloc[-1], []
    if unit and pd.notna(last.rms):
        levels.append(f"{last.rms:.3g} {unit} RMS")
    if pd.notna(last.level_db):
        levels.append(f"{last.level_db:+z.1f} dB")
    trend = history.dropna(subset=["rms", "level_db", "time_s"]).tail(max(_TREND, len(lasting)))
    growth = _growth(trend) if levels and len(trend) >= _TREND / 4 else ""
    return Summary(state, when(lasting.iloc[0]), "".join(fault), ", ".join(levels), growth)


def _growth(trend: pd.DataFrame) -> str:
    hours = (trend.time_s - trend.time_s.iloc[0]).to_numpy(float) / 3600
    each_hour = np.polyfit(hours, 20 * np.log10(trend.rms), 1)[
        0
    ]  # `level_db` moves with the baseline
    if hours[-1] < 1:  # a day's growth cannot be told from minutes
        return f"{each_hour:+z.1f} dB an hour"
    return f"{24 * each_hour:+z.1f} dB a day"


def when(row: pd.Series) -> str:
    """A row's date and time, or else the time since the first snapshot, or else its number."""
    if pd.isna(row.time_s):
        return f"snapshot {row.snapshot}"
    if row.time_s > _YEAR_1980_S:
        return f"{datetime.fromtimestamp(row.time_s, UTC):%Y-%m-%d %H:%M}"
    hours, seconds = divmod(round(row.time_s), 3600)
    return f"{hours} h {seconds // 60:02} min {seconds % 60:02} s"


def time_axis(reports: pd.DataFrame) -> tuple[np.ndarray, str]:
    """Dates, or else hours, or else snapshot numbers; and the label for such an axis."""
    times_s = reports.time_s.to_numpy(float)
    if np.isnan(times_s).any():
        return reports.snapshot.to_numpy(float), "snapshot"
    if times_s[0] > _YEAR_1980_S:
        return pd.to_datetime(times_s, unit="s").to_numpy(), "date"
    return (times_s - times_s[0]) / 3600, "time (h)"


def changes(reports: pd.DataFrame) -> pd.DataFrame:
    """The reports at which the state changes."""
    return reports[reports.state != reports.state.shift()]


def remaining_life(last: pd.Series, why_not: str | None) -> str:
    """A sentence on the remaining life at the last report."""
    if pd.notna(last.rul_s):
        middle, low, high = durations([last.rul_s, last.rul_low_s, last.rul_high_s])
        return f"The remaining life is about {middle}; its 90% interval is {low} to {high}."
    otherwise = "there is no data" if last.state == "no-data" else "there is no alarm"
    return f"The remaining life is not estimated, because {why_not or otherwise}."


def durations(seconds: Sequence[float]) -> list[str]:
    """In one unit that suits the longest."""
    units = {"days": 86_400, "h": 3600, "min": 60, "s": 1}
    unit = next((name for name, size in units.items() if max(seconds) >= 10 * size), "s")
    return [f"{each / units[unit]:.0f} {unit}" for each in seconds]
