"""Diagrams of networks. The TR-CNN's is drawn from the model, so that the two cannot disagree."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise, product
from typing import Any

from matplotlib.axes import Axes

from bearing_tf.plots.style import GREY, RED, SKY, axes_or_new


def plot_network(network: Any, ax: Axes | None = None) -> Axes:
    """A Keras model's convolutions and dense layers, its two heads, and where each loss acts.

    Args:
        network: Built as the TR-CNN is.
        ax: Where to draw; by default a new figure.

    Example:
        >>> from bearing_tf.plots import plot_network
        >>> from bearing_tf.rul import build_network
        >>> ax = plot_network(build_network((64, 2), {"front_end": "spectrum"}))
    """
    ax = axes_or_new(ax, 2.8)

    box = partial(_box, ax)

    def size(shape: tuple) -> str:
        return " × ".join(map(str, shape[1:]))

    last = [
        box(0, y, f"{name}\n{size(network.input_shape)}", GREY)
        for y, name in ((0.6, "source,\nlabelled"), (-0.6, "target,\nunlabelled"))
    ]
    trunk = [layer for layer in network.layers if hasattr(layer, "kernel")][:-2]
    for x, layer in enumerate(trunk, 1):
        name, then = ("conv", "\nthen pool") if hasattr(layer, "filters") else (layer.name, "")
        last = [box(x, 0, f"{name}\n{size(layer.output.shape)}{then}", SKY, *last)]
    ends = ("RUL head:\nregression", "fault head:\nclassification", "both domains:\nadaptation")
    for y, text in zip((0.8, 0, -0.8), ends, strict=True):
        box(len(trunk) + 1.3, y, text, RED, *last)
    ax.text(
        len(trunk) / 2 + 0.5,
        -0.85,
        "Both domains pass through the same weights.\nThe size of all weights: regularization",
        ha="center",
        fontsize=9,
    )
    return _framed(ax, (-0.5, len(trunk) + 2), (-1.1, 1.1))


def plot_neuron(ax: Axes | None = None) -> Axes:
    """One neuron with two inputs.

    Args:
        ax: Where to draw; by default a new figure.

    Example:
        >>> from bearing_tf.plots import plot_neuron
        >>> ax = plot_neuron()
    """
    ax = axes_or_new(ax, 1.9)
    box = partial(_box, ax)
    products = [
        box(1, y, f"× weight $w_{n}$", SKY, box(0, y, f"input $x_{n}$", GREY))
        for n, y in ((1, 0.6), (2, -0.6))
    ]
    total = box(2, 0, "add them,\nand the bias $b$", SKY, *products)
    box(4, 0, "probability\nof a fault", RED, box(3, 0, "sigmoid", SKY, total))
    return _framed(ax, (-0.5, 4.5), (-1, 1))


def plot_dense_layers(sizes: Sequence[int], ax: Axes | None = None) -> Axes:
    """Dense layers from left to right, with a circle for each neuron and a line for each weight.

    Args:
        sizes: The number of inputs, and then the number of neurons in each layer.
        ax: Where to draw; by default a new figure.

    Example:
        >>> from bearing_tf.plots import plot_dense_layers
        >>> ax = plot_dense_layers([2, 4, 3, 1])
    """
    if len(sizes) < 2 or min(sizes) < 1:
        raise ValueError(f"sizes must be two or more positive counts, but is {list(sizes)}.")
    ax = axes_or_new(ax, 2.8)
    columns = [[at - (size - 1) / 2 for at in range(size)] for size in sizes]
    for x, (before, after) in enumerate(pairwise(columns)):
        for ends in product(before, after):
            ax.plot((x, x + 1), ends, color=GREY, linewidth=0.8, zorder=1)
    bottom = -max(sizes) / 2
    for x, heights in enumerate(columns):
        name, shade, marker = (f"layer {x}", SKY, "o") if x else ("inputs", "lightgrey", "s")
        ax.scatter([x] * len(heights), heights, 350, shade, marker=marker, ec="black", zorder=2)
        ax.text(x, bottom, name, ha="center", va="top", fontsize=9)
    return _framed(ax, (-0.4, len(sizes) - 0.6), (bottom - 0.4, -bottom))


def plot_lstm_cell(ax: Axes | None = None) -> Axes:
    """One step of an LSTM, with the place of the paper's batch norm.

    Args:
        ax: Where to draw; by default a new figure.

    Example:
        >>> from bearing_tf.plots import plot_lstm_cell
        >>> ax = plot_lstm_cell()
    """
    ax = axes_or_new(ax, 3.8)
    box = partial(_box, ax)
    inputs = box(0, -0.8, "this frame $x$", GREY), box(0, -2.2, "last output $h$", GREY)
    normalised = box(2, -1.5, "batch\nnorm", RED, box(1.1, -1.5, "$z = xW + hU$", SKY, *inputs))
    names = (
        "sigmoid:\nforget gate $f$",
        "sigmoid:\ninput gate $i$",
        "tanh:\ncandidate $g$",
        "sigmoid:\noutput gate $o$",
    )
    f, i, g, o = (box(3.1, -0.3 - 0.8 * at, name, SKY, normalised) for at, name in enumerate(names))
    kept = box(3.1, 0.7, "keep $f·c$", SKY, box(0, 0.7, "last memory $c$", GREY), f)
    memory = box(
        5.5, 0.7, "new memory\n$c = f·c + i·g$", GREY, kept, box(4.3, -1.1, "add $i·g$", SKY, i, g)
    )
    box(5.5, -2.7, "new output\n$h = o·$tanh$(c)$", GREY, memory, o)
    return _framed(ax, (-0.6, 6.2), (-3.2, 1.2))


def _framed(ax: Axes, xlim: tuple, ylim: tuple) -> Axes:
    ax.set(xlim=xlim, ylim=ylim)
    ax.set_axis_off()
    return ax


def _box(ax: Axes, x: float, y: float, text: str, shade: str, *parents: Any) -> Any:
    """Text in a frame, with an arrow from each of the parents."""
    frame = {"boxstyle": "round,pad=0.4", "facecolor": shade, "alpha": 0.35}
    made = ax.text(x, y, text, ha="center", va="center", fontsize=9, bbox=frame)
    for parent in parents:
        patches = {"patchA": parent.get_bbox_patch(), "patchB": made.get_bbox_patch()}
        ax.annotate("", (x, y), parent.get_position(), arrowprops={"arrowstyle": "->"} | patches)
    return made
