"""What a classifier confuses, and how it groups its classes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes

from bearing_tf.plots.style import axes_or_new, colour


def plot_confusion(
    truth: np.ndarray,
    guesses: np.ndarray,
    classes: Sequence[str],
    title: str = "",
    ax: Axes | None = None,
) -> Axes:
    """A count of windows for each true class and guess, both given as class numbers.

    Args:
        truth, guesses: Shape `(windows,)`.
        classes: Their names.
        title: Above the plot.
        ax: Where to draw; by default a new figure.

    Example:
        >>> import numpy as np
        >>> from bearing_tf.plots import plot_confusion
        >>> ax = plot_confusion(np.array([0, 1]), np.array([0, 0]), ["healthy", "inner"])
    """
    ax = axes_or_new(ax, 5)
    from sklearn.metrics import ConfusionMatrixDisplay  # slow to import

    shown = ConfusionMatrixDisplay.from_predictions(
        truth,
        guesses,
        labels=range(len(classes)),
        display_labels=classes,
        cmap="Blues",
        colorbar=False,
        xticks_rotation=90,
        text_kw={"fontsize": 8},
        ax=ax,
    )
    for text in shown.text_[shown.confusion_matrix == 0]:
        text.set_visible(False)
    ax.tick_params(labelsize=8)
    ax.set(xlabel="guess", ylabel="truth", title=title)
    return ax


def plot_classes(points: np.ndarray, labels: np.ndarray, ax: Axes | None = None) -> Axes:
    """A map of windows, with a colour for each fault, a marker for each size, and a legend beside it.

    Args:
        points: Shape `(windows, 2)`.
        labels: Shape `(windows,)`, such as `inner 0.007`.
        ax: Where to draw; by default a new figure.

    Example:
        >>> from bearing_tf.datasets import make_recording
        >>> from bearing_tf.diagnosis import cut_windows
        >>> from bearing_tf.plots import plot_classes
        >>> recordings = [make_recording(fault, duration_s=2) for fault in ("healthy", "inner")]
        >>> windows = cut_windows(recordings, 20)
        >>> ax = plot_classes(windows.samples[:, :2], windows.labels)
    """
    ax = axes_or_new(ax, 5)
    sizes = sorted({label.partition(" ")[2] for label in labels} - {""})
    for label in np.unique(labels):
        fault, _, size = label.partition(" ")
        x, y = points[labels == label].T
        marker: Any = "o^sD"[sizes.index(size) % 4] if size else "*"
        area = 30 if size else 70  # a star is thin
        look: Any = {"marker": marker, "edgecolors": "white", "linewidths": 0.4}
        ax.scatter(x, y, area, colour(fault), label=label, **look)
    ax.legend(loc="center left", bbox_to_anchor=(1, 0.5), fontsize=8, markerscale=1.4)
    ax.set(xlabel="map axis 1 (no unit)", ylabel="map axis 2 (no unit)")
    return ax


def plot_domains(
    points: np.ndarray, labels: np.ndarray, is_target: np.ndarray, ax: Axes | None = None
) -> Axes:
    """A map of two domains' windows, with a colour for each class. Call `legend` to name them.

    Args:
        points: Shape `(windows, 2)`.
        labels, is_target: Shape `(windows,)`.
        ax: Where to draw; by default a new figure.

    Example:
        >>> import numpy as np
        >>> from bearing_tf.plots import plot_domains
        >>> ax = plot_domains(np.eye(2), np.array(["inner", "outer"]), np.array([False, True]))
    """
    ax, classes, (x, y) = axes_or_new(ax, 5), np.unique(labels), points.T
    shades = colormaps["tab10" if len(classes) <= 10 else "tab20"]
    for at, label in enumerate(classes):
        shade = shades(at % shades.N)
        source, target = (labels == label) & ~is_target, (labels == label) & is_target
        ax.scatter(x[source], y[source], 30, color=shade, alpha=0.45, lw=0, label=f" {label}")
        ax.scatter(x[target], y[target], 22, color=shade, marker="x", lw=1)
    for name, marker in (("source", "o"), ("target", "x")):
        ax.scatter([], [], 25, "black", marker=marker, label=name)
    ax.set(xlabel="map axis 1 (no unit)", ylabel="map axis 2 (no unit)")
    return ax
