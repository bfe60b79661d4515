"""Maximum mean discrepancy: how far apart two batches of features are (Li et al. 2022, eq. 6)."""

from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from bearing_tf.fitting import Tensor

KERNELS = ("gaussian", "linear")
WIDTHS = (0.25, 0.5, 1.0, 2.0, 4.0)


@keras.saving.register_keras_serializable("bearing_tf")
def mmd(
    source: Tensor,
    target: Tensor,
    *,
    kernel: str = "gaussian",
    widths: Sequence[float] = WIDTHS,
    scale: float | None = None,
) -> Tensor:
    """The squared MMD: mean k(s, s') + mean k(t, t') - 2 mean k(s, t).

    This is the biased estimate: never negative, and zero for identical batches.

    Args:
        source: Shape `(n, ...)`; all axes after the first are features.
        target: Shape `(m, ...)`.
        kernel: `gaussian`, the mean over `widths` of exp(-|x - y|² / (width × scale)), or
            `linear`, x·y, which compares only the two means.
        widths: The Gaussian kernel's widths.
        scale: A squared distance. By default the mean one among all n + m points, so that the
            unit of the features does not matter.

    Returns:
        A float32 scalar, whatever the precision of the inputs.

    Example:
        >>> import numpy as np
        >>> from bearing_tf.layers import mmd
        >>> round(float(mmd(np.zeros((5, 2)), np.ones((3, 2)), kernel="linear")), 4)
        2.0
    """
    _check(kernel, widths, scale)
    n = ops.shape(source)[0]
    points = ops.concatenate([_as_rows(source), _as_rows(target)])
    if kernel == "linear":
        return ops.sum(ops.square(ops.mean(points[:n], axis=0) - ops.mean(points[n:], axis=0)))
    return mean_gap(gaussian_kernel(points, widths, scale), n)


def gaussian_kernel(
    points: Tensor, widths: Sequence[float] = WIDTHS, scale: float | None = None
) -> Tensor:
    """The kernel of `mmd` between each two rows of `points`."""
    # Centring changes no distance. It keeps the products below small, and so keeps them accurate on
    # a GPU, which multiplies with 11 bits (TF32).
    points -= ops.mean(points, axis=0)
    products = ops.matmul(points, ops.transpose(points))
    norms = ops.diagonal(products)
    distances = ops.relu(norms[:, None] + norms[None, :] - 2 * products)  # |x - y|²
    # The gradient flows through the scale too, so shrinking all features gains a network nothing.
    distances /= ops.mean(distances) + 1e-12 if scale is None else scale
    return sum(ops.exp(-distances / width) for width in widths) / len(widths)


def mean_gap(k: Tensor, n: Tensor) -> Tensor:
    """The squared MMD from a kernel matrix whose first `n` rows are the source's."""
    return ops.relu(ops.mean(k[:n, :n]) + ops.mean(k[n:, n:]) - 2 * ops.mean(k[:n, n:]))


def _as_rows(batch: Tensor) -> Tensor:
    batch = ops.cast(ops.convert_to_tensor(batch), "float32")
    return batch if len(batch.shape) == 2 else ops.reshape(batch, (ops.shape(batch)[0], -1))


def _check(kernel: str, widths: Sequence[float], scale: float | None) -> None:
    if kernel not in KERNELS:
        raise ValueError(f"kernel must be one of {', '.join(KERNELS)}, but is {kernel!r}.")
    if not (len(widths) and min(widths) > 0 and (scale is None or scale > 0)):
        raise ValueError(f"widths and scale must be positive, but are {widths} and {scale}.")


@keras.saving.register_keras_serializable("bearing_tf")
class MMD(keras.layers.Layer):
    """Adds `weight` × `mmd(source, target)` to a model's loss, and passes the source through.

    Call it on the list `[source_features, target_features]`. For the number itself, call `mmd`.

    Args:
        weight: λ2 of eq. 12.
        kernel, widths, scale: As for `mmd`.

    Example:
        >>> import keras
        >>> from bearing_tf.layers import MMD
        >>> source, target = keras.Input((3,)), keras.Input((3,))
        >>> MMD(weight=2.0)([source, target]).shape
        (None, 3)
    """

    def __init__(
        self,
        weight: float = 1.0,
        *,
        kernel: str = "gaussian",
        widths: Sequence[float] = WIDTHS,
        scale: float | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        _check(kernel, widths, scale)
        if not weight >= 0:
            raise ValueError(f"weight must be at least 0, but is {weight}.")
        self.weight = weight
        self.options = {"kernel": kernel, "widths": tuple(widths), "scale": scale}

    def penalty(self, source: Tensor, target: Tensor) -> Tensor:
        """What the layer adds to the loss."""
        return self.weight * mmd(source, target, **self.options)

    def call(self, inputs: Sequence[Tensor]) -> Tensor:
        source, target = inputs
        self.add_loss(self.penalty(source, target))
        return source

    def compute_output_shape(self, input_shape: Sequence[tuple]) -> tuple:
        return input_shape[0]

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"weight": self.weight, **self.options}
