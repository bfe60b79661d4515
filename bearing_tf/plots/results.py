"""Training logs and tables of scores."""

from collections.abc import Mapping, Sequence
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from bearing_tf.plots.style import axes_or_new, colour


def plot_losses(history: Mapping[str, Sequence[float]], ax: Axes | None = None) -> Axes:
    """Every entry of a Keras history, on a logarithmic scale.

    Args:
        history: Each loss by epoch.
        ax: Where to draw; by default a new figure.

    Example:
        >>> from bearing_tf.plots import plot_losses
        >>> ax = plot_losses({"loss": [1.0, 0.5, 0.2]})
    """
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
    """A bar for each group's median, with a dot for every row so that the spread shows.

    Args:
        table: Rows of results.
        score: The column to draw.
        label: For its axis.
        by: The column that names the bars.
        title: Above the plot.
        ax: Where to draw; by default a new figure.

    Example:
        >>> from bearing_tf.plots import plot_scores
        >>> from bearing_tf.results import load_results
        >>> ax = plot_scores(load_results("noise"), "accuracy", "accuracy (0 to 1)")
    """
    ax = axes_or_new(ax)
    for name, values in table.groupby(by, sort=False)[score]:
        lost = f" ({values.isna().sum()} of {len(values)} diverged)" if values.hasnans else ""
        ax.barh(f"{name}{lost}", np.nan_to_num(values.median()), color=colour(str(name)), alpha=0.7)
        ax.plot(values, [f"{name}{lost}"] * len(values), ".", color="black", markersize=4)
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
    """Accuracy against a setting: each group's median, in a band from its worst row to its best.

    Args:
        table: Rows of results, with the column `accuracy`.
        x: The column of the setting.
        label: For its axis.
        by: The column that names the lines.
        title: Above the plot.
        ax: Where to draw; by default a new figure.

    Example:
        >>> from bearing_tf.plots import plot_sweep
        >>> from bearing_tf.results import load_results
        >>> ax = plot_sweep(load_results("noise"), "snr_db", "signal-to-noise ratio (dB)")
    """
    ax = axes_or_new(ax)
    groups = table.groupby(by, sort=False)
    for (name, rows), style in zip(groups, cycle(["o-", "s--", "^-.", "D:", "v--"])):
        spread = rows.groupby(x).accuracy.agg(["median", "min", "max"])
        shade = colour(str(name)) if by == "method" else None
        text = name if isinstance(name, str) else f"{by} {name}"
        (line,) = ax.plot(
            spread["median"],
            style,
            color=shade,
            label=text,
            markersize=4,
            markevery=len(spread) // 10 + 1,
        )
        ax.fill_between(
            spread.index,
            spread["min"],
            spread["max"],
            color=line.get_color(),
            alpha=0.3 / groups.ngroups,
            linewidth=0,
        )
    ax.set(xlabel=label, ylabel="accuracy (0 to 1)", title=title)
    ax.legend()
    return ax
