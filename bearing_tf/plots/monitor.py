"""What a monitor said, over time."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import ConciseDateFormatter

from bearing_tf.plots.style import colour, panels

_YEAR_1980_S = 3e8
_MARKERS = {"learning": ".", "healthy": ".", "watch": "^", "degrading": "x", "no-data": "|"}


def plot_monitor(
    reports: pd.DataFrame, true_end_s: float | None = None, axes: Sequence[Axes] | None = None
) -> Sequence[Axes]:
    """Three panels: the health indicator, the states, and the last alarm's remaining life.

    Args:
        reports: A frame of `Report`s.
        true_end_s: The time of failure, if it is known.
        axes: Three of them; by default a new figure.

    Example:
        >>> import pandas as pd
        >>> from bearing_tf.datasets import make_run
        >>> from bearing_tf.plots import plot_monitor
        >>> from bearing_tf.rul.monitor import Monitor
        >>> run = make_run(snapshots=120, onset_s=900)
        >>> axes = plot_monitor(pd.DataFrame(map(Monitor(25_600, 10).update, run.snapshots)))
    """
    level, states, life = axes = axes or panels(3, 1, height=2.1)
    timed = reports.time_s.notna().all()
    times_s = reports.time_s.to_numpy(float)
    if timed and times_s[0] > _YEAR_1980_S:  # from dates in the files' names
        x, x_label = pd.to_datetime(times_s, unit="s").to_numpy(), "date"
        for ax in (level, life):
            ax.xaxis_date()
            ax.xaxis.set_major_formatter(ConciseDateFormatter(ax.xaxis.get_major_locator()))
    elif timed:
        x, x_label = (times_s - times_s[0]) / 3600, "time (h)"
    else:
        x, x_label = reports.snapshot.to_numpy(float), "snapshot"
    states.sharex(level)
    numbers = reports[["level_db", "relative_rul", "rul_s", "rul_low_s", "rul_high_s"]].astype(
        float
    )

    level.plot(x, numbers.level_db, color="black", linewidth=0.7)
    level.set(xlabel=x_label, ylabel="over healthy (dB)")
    for at, (state, marker) in enumerate(_MARKERS.items()):
        when = x[reports.state == state]
        states.plot(when, np.full(len(when), at), marker, color=colour(state), markersize=4)
    states.set(xlabel=x_label, yticks=range(5), yticklabels=_MARKERS, ylim=(-0.5, 4.5))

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
        life.legend(
            loc="lower right", bbox_to_anchor=(1, 1), ncols=3, frameon=False, borderaxespad=0
        )
    elif last.relative_rul.isna().all():
        life.text(0.5, 0.5, "no remaining life is given", ha="center", transform=life.transAxes)
        life.set(xlim=level.get_xlim(), yticks=[])
    else:
        life.plot(x, last.relative_rul, color=shade)
        life.set(ylabel="relative RUL", ylim=(-0.05, 1.05))
    life.set(xlabel=x_label + (", zoomed to the last alarm" if len(raised) else ""))
    return axes
