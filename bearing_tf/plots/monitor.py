"""What a monitor said, over time."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from bearing_tf.plots.style import colour, panels

_MARKERS = {"learning": ".", "healthy": ".", "watch": "^", "degrading": "x", "no-data": "|"}


def plot_monitor(
    reports: pd.DataFrame, true_end_s: float | None = None, axes: Sequence[Axes] | None = None
) -> Sequence[Axes]:
    """Three panels: the health indicator, the states, and the last alarm's remaining life."""
    level, states, life = axes = axes or panels(3, 1, height=2.1)
    timed = reports.time_s.notna().all()
    x = (reports.time_s - reports.time_s.iloc[0] if timed else reports.snapshot).to_numpy(float)
    x_label = "time (s)" if timed else "snapshot"
    numbers = reports[["level_db", "relative_rul", "rul_s", "rul_low_s", "rul_high_s"]].astype(
        float
    )

    level.plot(x, numbers.level_db, color="black", linewidth=0.7)
    level.set(xlabel=x_label, ylabel="over healthy (dB)")
    for at, (state, marker) in enumerate(_MARKERS.items()):
        when = x[reports.state == state]
        states.plot(when, np.full(len(when), at), marker, color=colour(state), markersize=4)
    states.sharex(level)
    states.set(xlabel=x_label, yticks=range(5), yticklabels=_MARKERS, ylim=(-0.5, 4.5))

    alarm = (reports.state == "degrading").to_numpy()
    raised = np.flatnonzero(np.diff(alarm, prepend=False) & alarm)
    start = raised[-1] if len(raised) else 0
    x, last, shade = x[start:], numbers.iloc[start:], colour("monitor")
    if last.rul_s.notna().any():
        life.fill_between(x, last.rul_low_s, last.rul_high_s, color=shade, alpha=0.2, label="90%")
        life.plot(x, last.rul_s, color=shade, label="monitor")
        if true_end_s is not None:
            life.plot(x, true_end_s - reports.time_s.iloc[start:], color="black", label="truth")
        life.set(ylabel="remaining (s)")
        life.legend()
    else:
        life.plot(x, last.relative_rul, color=shade)
        life.set(ylabel="relative RUL", ylim=(-0.05, 1.05))
    life.set(xlabel=x_label + (", zoomed to the last alarm" if len(raised) else ""))
    return axes
