"""What a monitor said, over time."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.dates import ConciseDateFormatter
from matplotlib.patches import Patch

from bearing_tf.plots.history import channel_histories, time_axis
from bearing_tf.plots.style import GREEN, GREY, PURPLE, WINE, colour, panels

_HATCHES = {"learning": "..", "healthy": "", "watch": "//", "degrading": "xx", "no-data": "||"}
_SHADES = ("black", GREEN, PURPLE, WINE, GREY)  # unlike those of the states


def plot_monitor(
    reports: pd.DataFrame,
    true_end_s: float | None = None,
    axes: Sequence[Axes] | None = None,
    names: Sequence[str] = (),
) -> Sequence[Axes]:
    """Three panels: each channel's level, each channel's states, and the last alarm's remaining life.

    Args:
        reports: A frame of `Report`s.
        true_end_s: The time of failure, if it is known.
        axes: Three of them; by default a new figure.
        names: Of the channels.

    Example:
        >>> import pandas as pd
        >>> from bearing_tf.datasets import make_run
        >>> from bearing_tf.plots import plot_monitor
        >>> from bearing_tf.rul.monitor import Monitor
        >>> run = make_run(snapshots=120, onset_s=900)
        >>> axes = plot_monitor(pd.DataFrame(map(Monitor(25_600, 10).update, run.snapshots)))
    """
    level, states, life = axes = axes or panels(3, 1, height=2.1)
    (x, x_label), histories = time_axis(reports), channel_histories(reports)
    times_s = reports.time_s.to_numpy(float)
    numbers = reports[["relative_rul", "rul_s", "rul_low_s", "rul_high_s"]].astype(float)
    states.sharex(level)
    names = names or [f"channel {at}" for at in range(len(histories))]
    for at, (history, name) in enumerate(zip(histories, names, strict=True)):
        level.plot(x, history.level_db, color=_SHADES[at % len(_SHADES)], linewidth=0.8, label=name)
        _shade_states(states, x, history, (-at - 0.4, -at + 0.4))
    level.axhline(0, color=GREY, linewidth=0.8, linestyle=":")
    level.set(xlabel=x_label, ylabel="RMS over\nthe baseline (dB)")
    states.set(xlabel=x_label, yticks=-np.arange(len(names)), yticklabels=names)
    _legend(level)
    _legend(states, _state_patches(pd.concat(histories).state))

    alarm = (reports.state == "degrading").to_numpy()
    raised = np.flatnonzero(np.diff(alarm, prepend=False) & alarm)
    start = raised[-1] if len(raised) else 0
    x, last, shade = x[start:], numbers.iloc[start:], colour("monitor")
    if last.rul_s.notna().any():
        unit, unit_s = ("h", 3600) if last.rul_s.max() > 7200 else ("s", 1)
        low, middle, high = (last[name] / unit_s for name in ("rul_low_s", "rul_s", "rul_high_s"))
        life.fill_between(x, low, high, color=shade, alpha=0.2, label="90% interval")
        life.plot(x, middle, color=shade, label="monitor")
        if true_end_s is not None:
            life.plot(x, (true_end_s - times_s[start:]) / unit_s, color="black", label="truth")
        life.set(ylabel=f"remaining ({unit})")
        _legend(life)
    elif last.relative_rul.isna().all():
        life.text(
            0.5, 0.5, "The remaining life is not estimated.", ha="center", transform=life.transAxes
        )
        life.set(xlim=level.get_xlim(), yticks=[])
    else:
        life.plot(x, last.relative_rul, color=shade)
        life.set(ylabel="relative RUL", ylim=(-0.05, 1.05))
    zoomed = len(raised) and last.relative_rul.notna().any()
    life.set(xlabel=x_label + (", zoomed to the last alarm" if zoomed else ""))
    _short_dates(axes, x_label)
    return axes


def plot_channel(history: pd.DataFrame, unit: str | None, axes: Sequence[Axes]) -> None:
    """One channel's RMS over its states and, on a second axes, its faults' harmonics."""
    (x, x_label), level = time_axis(history), axes[0]
    baseline = history.rms / 10 ** (history.level_db / 20)
    level.plot(x, history.rms, color="black", linewidth=0.9)
    line = level.plot(x, baseline, color="black", linewidth=0.9, linestyle="--", label="baseline")
    top = 1.1 * np.nanmax([*history.rms, *baseline, 1e-30])
    unusual = history.assign(state=history.state.where(history.state != "healthy"))
    _shade_states(level, x, unusual, (0, top), alpha=0.35)
    level.set(ylabel=f"RMS ({unit or 'unit of the files'})", ylim=(0, top))
    _legend(level, [*line, *_state_patches(unusual.state, alpha=0.35)])
    for ax in axes[1:]:
        ax.plot(x, history.lines_db, color="black", linewidth=0.9)
        ax.set(ylabel="fault harmonics\nover the baseline (dB)")
    axes[-1].set(xlabel=x_label)
    _short_dates(axes, x_label)


def _shade_states(
    ax: Axes, x: np.ndarray, history: pd.DataFrame, span: tuple[float, float], alpha: float = 1
) -> None:
    """Each snapshot's state reaches back to the snapshot before it."""
    for state in _HATCHES:
        if (within := (history.state == state).to_numpy()).any():
            edges = np.flatnonzero(np.diff(within, prepend=False, append=False)).reshape(-1, 2)
            spans = [
                (x[max(first - 1, 0)], x[end - 1] - x[max(first - 1, 0)]) for first, end in edges
            ]
            ax.broken_barh(spans, (span[0], span[1] - span[0]), **_look(state, alpha))


def _look(state: str, alpha: float) -> dict[str, Any]:
    """Hatching tells the states apart in black-and-white print."""
    shade = to_rgba(colour(state), alpha)
    return {"facecolor": shade, "hatch": _HATCHES[state], "hatchcolor": "white", "linewidth": 0}


def _state_patches(states: pd.Series, alpha: float = 1) -> list[Patch]:
    return [Patch(label=each, **_look(each, alpha)) for each in _HATCHES if (states == each).any()]


def _legend(ax: Axes, handles: Sequence[Any] | None = None) -> None:
    above: dict[str, Any] = {"loc": "lower right", "bbox_to_anchor": (1, 1), "borderaxespad": 0}
    ax.legend(handles=handles, ncols=5, frameon=False, fontsize=8, columnspacing=1, **above)


def _short_dates(axes: Sequence[Axes], x_label: str) -> None:
    for ax in axes if x_label == "date" else ():
        ax.xaxis_date()
        ax.xaxis.set_major_formatter(ConciseDateFormatter(ax.xaxis.get_major_locator()))
