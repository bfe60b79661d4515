"""A diagram of the TR-CNN, drawn from the model so that the two cannot disagree."""

from typing import Any

from matplotlib.axes import Axes

from bearing_tf.plots.style import GREY, RED, SKY, axes_or_new


def plot_network(network: Any, ax: Axes | None = None) -> Axes:
    """A Keras model's convolutions and dense layers, its two heads, and where each loss acts."""
    ax = axes_or_new(ax, 2.8)

    def box(x: float, y: float, text: str, shade: str, *parents: Any) -> Any:
        frame = {"boxstyle": "round,pad=0.4", "facecolor": shade, "alpha": 0.35}
        made = ax.text(x, y, text, ha="center", va="center", fontsize=9, bbox=frame)
        for parent in parents:
            patches = {"patchA": parent.get_bbox_patch(), "patchB": made.get_bbox_patch()}
            ax.annotate(
                "", (x, y), parent.get_position(), arrowprops={"arrowstyle": "->"} | patches
            )
        return made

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
    ends = ("RUL head\nL1: squared error", "fault head\nL2: cross-entropy", "both domains\nL3: MMD")
    for y, text in zip((0.8, 0, -0.8), ends, strict=True):
        box(len(trunk) + 1.3, y, text, RED, *last)
    ax.text(
        len(trunk) / 2 + 0.5, -0.6, "shared weights; L4: their squares", ha="center", fontsize=9
    )
    ax.set(xlim=(-0.5, len(trunk) + 2), ylim=(-1.1, 1.1))
    ax.set_axis_off()
    return ax
