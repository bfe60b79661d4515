"""Predicted lives, and the features behind them."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes

from bearing_tf.plots.style import axes_or_new, colour
from bearing_tf.rul.labels import relative_rul
from bearing_tf.signals import Run


def plot_rul(
    run: Run,
    true_onset_s: float | None,
    predictions: Mapping[str, np.ndarray],
    *,
    zoom: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """Predictions against the eq. 7 label: the full life or, zoomed, the degradation stage."""
    ax = axes_or_new(ax)
    start_s = -np.inf
    if zoom and true_onset_s is not None:
        start_s = true_onset_s - (run.end_s - true_onset_s) / 3
    shown = run.times_s >= start_s
    lines = {"truth": relative_rul(run, true_onset_s), **predictions}
    for name, values in lines.items():
        main = name in ("truth", "tr-cnn", "monitor")
        ax.plot(
            run.times_s[shown],
            values[shown],
            color=colour(name),
            label=name,
            lw=1 + main,
            zorder=2 + main,
        )
    title = f"Bearing {run.name}: {'degradation stage' if zoom else 'full life'}"
    ax.set(xlabel="time (s)", ylabel="relative RUL (1 = healthy)", ylim=(-0.05, 1.05), title=title)
    ax.legend(loc="lower left")
    return ax


def plot_features(
    source: np.ndarray, target: np.ndarray, title: str = "", ax: Axes | None = None
) -> Axes:
    """Two sets of features, along the two directions in which they vary most."""
    ax = axes_or_new(ax)
    both = np.concatenate([source, target])
    centre = both.mean(axis=0)
    directions = np.linalg.svd(both - centre, full_matrices=False).Vh[:2]
    for name, features, marker in (("source", source, "o"), ("target", target, "^")):
        x, y = directions @ (features - centre).T
        ax.scatter(x, y, 14, colour(name), marker=marker, alpha=0.7, label=name, linewidths=0)
    ax.set(xlabel="first component (no unit)", ylabel="second component (no unit)", title=title)
    ax.legend()
    return ax
