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
    """Predictions against the eq. 7 label: the full life or, zoomed, the degradation stage.

    Args:
        run: The run.
        true_onset_s: In seconds.
        predictions: Relative RULs of shape `(snapshots,)`, by name.
        zoom: Show only the end.
        ax: Where to draw; by default a new figure.

    Example:
        >>> import numpy as np
        >>> from bearing_tf.datasets import make_run
        >>> from bearing_tf.plots import plot_rul
        >>> run = make_run(snapshots=120, onset_s=900)
        >>> ax = plot_rul(run, 900, {"constant": np.full(120, 0.5)}, zoom=True)
    """
    ax = axes_or_new(ax)
    start_s = -np.inf
    if zoom and true_onset_s is not None:
        start_s = true_onset_s - (run.end_s - true_onset_s) / 3
    shown = run.times_s >= start_s
    lines = {"truth": relative_rul(run, true_onset_s), **predictions}
    for name, values in lines.items():
        main = len(lines) <= 3 or name in ("truth", "tr-cnn", "monitor")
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
    """Two sets of features, along the two directions in which they vary most if they have more.

    Args:
        source, target: Shape `(examples, features)`.
        title: Above the plot.
        ax: Where to draw; by default a new figure.

    Example:
        >>> import numpy as np
        >>> from bearing_tf.plots import plot_features
        >>> ax = plot_features(np.eye(3), -np.eye(3))
    """
    ax = axes_or_new(ax)
    from sklearn.decomposition import PCA  # slow to import

    is_flat = source.shape[1] == 2
    components = PCA(2, svd_solver="full").fit(np.concatenate([source, target]))
    for name, features, marker, edge in (("source", source, "o", 0), ("target", target, "^", 0.3)):
        x, y = (features if is_flat else components.transform(features)).T
        ax.scatter(
            x, y, 20, colour(name), marker=marker, alpha=0.8, label=name, lw=edge, ec="black"
        )
    axis = "feature" if is_flat else "component"
    ax.set(xlabel=f"{axis} 1 (no unit)", ylabel=f"{axis} 2 (no unit)", title=title)
    ax.legend()
    return ax
