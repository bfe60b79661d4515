"""Maximum mean discrepancy: how far apart two batches of features are (Li et al. 2022, eq. 6)."""

from collections.abc import Callable, Sequence
from typing import Any

import keras
from keras import ops

from bearing_tf.fitting import Tensor

WIDTHS = (0.25, 0.5, 1.0, 2.0, 4.0)


def _linear(points: Tensor, widths: Sequence[float], scale: float | None) -> Tensor:
    """All dot products. A GPU multiplies with only 11 bits (TF32), so whole numbers that fit in
    those are multiplied apart from the small remainders."""
    unit = ops.stop_gradient(ops.max(ops.abs(points))) / 1024 + 1e-15
    whole = ops.stop_gradient(ops.round(points / unit))
    rest = points / unit - whole
    mixed = ops.matmul(whole + rest / 2, ops.transpose(rest))
    return (ops.matmul(whole, ops.transpose(whole)) + mixed + ops.transpose(mixed)) * unit**2


def _gaussian(points: Tensor, widths: Sequence[float], scale: float | None) -> Tensor:
    products = _linear(points, widths, scale)
    norms = ops.diagonal(products)
    distances = ops.relu(norms[:, None] + norms[None, :] - 2 * products)  # squared
    # The gradient flows through the scale too, so shrinking all features gains a network nothing.
    distances /= ops.mean(distances) + 1e-12 if scale is None else scale
    return sum(ops.exp(-distances / width) for width in widths) / len(widths)


KERNELS: dict[str, Callable[..., Tensor]] = {"gaussian": _gaussian, "linear": _linear}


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
        >>> round(float(mmd(np.zeros((5, 2)), np.ones((3, 2)), kernel="linear")), 4)
        2.0
    """
    _check(kernel, widths, scale)
    source, target = _as_rows(source), _as_rows(target)
    points = ops.concatenate([source, target])
    # Moving all points changes nothing, and near the origin float32 loses less.
    points -= ops.stop_gradient(points[:1])
    signs = ops.concatenate([_shares(source), -_shares(target)])
    similarity = KERNELS[kernel](points, widths, scale)
    return ops.relu(ops.sum(signs[:, None] * similarity * signs[None, :]))


def _as_rows(batch: Tensor) -> Tensor:
    batch = ops.cast(ops.convert_to_tensor(batch), "float32")
    return batch if len(batch.shape) == 2 else ops.reshape(batch, (ops.shape(batch)[0], -1))


def _shares(rows: Tensor) -> Tensor:
    ones = ops.ones_like(rows[:, 0])
    return ones / ops.sum(ones)


def _check(kernel: str, widths: Sequence[float], scale: float | None) -> None:
    if kernel not in KERNELS:
        raise ValueError(f"kernel must be one of {', '.join(KERNELS)}, but is {kernel!r}.")
    if not (len(widths) and min(widths) > 0 and (scale is None or scale > 0)):
        raise ValueError(f"widths and scale must be positive, but are {widths} and {scale}.")


@keras.saving.register_keras_serializable("bearing_tf")
class MMD(keras.layers.Layer):
    """Adds `weight` × `mmd(source, target)` to a model's loss, and passes the source through.

    Call it on `[source_features, target_features]`. Called with the two as separate arguments, as
    `DomainAdaptation` does, it returns that loss instead.

    Args:
        weight: λ2 of eq. 12.
        kernel, widths, scale: As for `mmd`.

    Example:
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
        self.kernel = kernel
        self.widths = tuple(widths)
        self.scale = scale

    def call(self, inputs: Any, target: Tensor = None) -> Tensor:
        source, other = inputs if target is None else (inputs, target)
        distance = mmd(source, other, kernel=self.kernel, widths=self.widths, scale=self.scale)
        if target is not None:
            return self.weight * distance
        self.add_loss(self.weight * distance)
        return source

    def compute_output_shape(self, input_shape: Sequence[tuple]) -> tuple:
        return input_shape[0]

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {
            "weight": self.weight,
            "kernel": self.kernel,
            "widths": self.widths,
            "scale": self.scale,
        }
