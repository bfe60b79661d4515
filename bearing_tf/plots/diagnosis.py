"""What a classifier confuses, and how it groups its classes."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from bearing_tf.plots.style import axes_or_new, colour


def plot_confusion(
    truth: np.ndarray,
    guesses: np.ndarray,
    classes: Sequence[str],
    title: str = "",
    ax: Axes | None = None,
) -> Axes:
    """A count of windows for each true class and guess, both given as class numbers."""
    ax = axes_or_new(ax, 5)
    counts = np.zeros((len(classes), len(classes)), int)
    np.add.at(counts, (truth, guesses), 1)
    ax.imshow(counts, cmap="Blues", vmax=1.8 * counts.max())
    for row, column in np.argwhere(counts):
        ax.text(column, row, counts[row, column], ha="center", va="center", fontsize=8)
    ax.set_xticks(range(len(classes)), classes, rotation=90, fontsize=8)
    ax.set_yticks(range(len(classes)), classes, fontsize=8)
    ax.set(xlabel="guess", ylabel="truth", title=title)
    return ax


def plot_classes(points: np.ndarray, labels: np.ndarray, ax: Axes | None = None) -> Axes:
    """A map of windows, with a colour for each fault and a marker for each size."""
    ax = axes_or_new(ax, 5)
    for at, label in enumerate(np.unique(labels)):
        x, y = points[labels == label].T
        ax.scatter(x, y, 12, colour(label.split()[0]), marker="o^+"[at % 3], label=label)
    ax.set(xlabel="map axis 1 (no unit)", ylabel="map axis 2 (no unit)")
    ax.legend(loc="center left", bbox_to_anchor=(1, 0.5), fontsize=7, handletextpad=0)
    return ax
