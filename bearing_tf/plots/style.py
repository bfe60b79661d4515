"""One look for every figure, in colours, mostly Okabe and Ito's, that the colour-blind can tell apart."""

from typing import Any

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.rcsetup import cycler

BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
SKY, PURPLE, WINE, GREY = "#56B4E9", "#CC79A7", "#661100", "#888888"

_NAMES = {
    RED: ("tr-cnn", "elastic-net-lstm", "degrading", "outer"),
    BLUE: ("cnn", "lstm", "source", "healthy"),
    ORANGE: ("hi", "gru", "rank", "target", "watch", "three-sigma"),
    GREEN: ("svr", "monitor", "bi-lstm", "tr-cnn-shrinkage", "inner"),
    PURPLE: ("clock", "plain-features", "ball"),
    WINE: ("bn-lstm",),
    SKY: ("no-mmd", "learning"),
    "black": ("truth", "no-data"),
}


def colour(name: str) -> str:
    """The colour of a method, domain, fault or state, the same in every figure.

    Args:
        name: Such as `tr-cnn`, `source` or `outer`.

    Example:
        >>> from bearing_tf.plots import colour
        >>> colour("source")
        '#0072B2'
    """
    return next((shade for shade, names in _NAMES.items() if name in names), GREY)


def use_style() -> None:
    """Set Matplotlib's defaults for this process.

    Example:
        >>> from bearing_tf.plots import use_style
        >>> use_style()
    """
    plt.rcParams.update(
        {
            "axes.prop_cycle": cycler(color=[BLUE, ORANGE, GREEN, RED, SKY, PURPLE, GREY]),
            "axes.spines.right": False,
            "axes.spines.top": False,
            "axes.titlesize": 11,
            "figure.constrained_layout.use": True,
            "figure.dpi": 80,
            "figure.figsize": (9, 3.4),
            "legend.fontsize": 9,
        }
    )


def panels(rows: int = 1, columns: int = 2, height: float = 3.2, **options: Any) -> list[Axes]:
    """A new figure's axes, as a flat list. `height` is inches a row.

    Args:
        rows, columns: How many.
        options: Go to Matplotlib's `subplots`.

    Example:
        >>> from bearing_tf.plots import panels
        >>> len(panels(2, 2))
        4
    """
    size = (10, rows * height)
    _, axes = plt.subplots(
        rows, columns, figsize=size, squeeze=False, layout="constrained", **options
    )
    return list(axes.flat)


def axes_or_new(ax: Axes | None, height: float = 3.4) -> Axes:
    """The axes given, or those of a new figure."""
    return ax or panels(1, 1, height)[0]
