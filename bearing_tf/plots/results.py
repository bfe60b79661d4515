"""Training logs and tables of scores."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from bearing_tf.plots.style import axes_or_new, colour


def plot_losses(history: Mapping[str, Sequence[float]], ax: Axes | None = None) -> Axes:
    """Every entry of a Keras history, on a logarithmic scale."""
    ax = axes_or_new(ax)
    for name, values in history.items():
        ax.semilogy(np.arange(len(values)) + 1, values, ".-", label=name)
    ax.set(xlabel="epoch", ylabel="loss term (no unit)")
    ax.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    return ax


def plot_scores(
    table: pd.DataFrame,
    score: str,
    label: str,
    *,
    by: str = "method",
    title: str = "",
    ax: Axes | None = None,
) -> Axes:
    """A bar for each group's median, with a dot for every row so that the spread shows."""
    ax = axes_or_new(ax)
    for name, values in table.groupby(by, sort=False)[score]:
        ax.barh(str(name), values.median(), color=colour(str(name)), alpha=0.7)
        ax.plot(values, [str(name)] * len(values), ".", color="black", markersize=4)
    ax.yaxis.set_inverted(True)
    ax.set(xlabel=label, title=title)
    return ax


def plot_sweep(
    table: pd.DataFrame,
    x: str,
    label: str,
    *,
    by: str = "method",
    title: str = "",
    ax: Axes | None = None,
) -> Axes:
    """Accuracy against a setting: each group's median, in a band from its worst row to its best."""
    ax = axes_or_new(ax)
    for name, rows in table.groupby(by, sort=False):
        spread = rows.groupby(x).accuracy.agg(["median", "min", "max"])
        shade = colour(str(name)) if by == "method" else None
        text = name if isinstance(name, str) else f"{by} {name}"
        (line,) = ax.plot(spread["median"], ".-", color=shade, label=text)
        ax.fill_between(
            spread.index, spread["min"], spread["max"], color=line.get_color(), alpha=0.15
        )
    ax.set(xlabel=label, ylabel="accuracy (0 to 1)", title=title)
    ax.legend()
    return ax
