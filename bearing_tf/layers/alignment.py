"""Two losses that can stand in for the MMD: CORAL, and domain-adversarial training."""

from typing import Any

import keras
from keras import ops

from bearing_tf.fitting import Tensor


@keras.saving.register_keras_serializable("bearing_tf")
def coral(source: Tensor, target: Tensor) -> Tensor:
    """Correlation alignment: the squared difference of two covariances, per feature.

    Args:
        source, target: Features, shape `(examples, features)`.

    Example:
        >>> import numpy as np
        >>> from bearing_tf.layers import coral
        >>> float(coral(np.float32([[1], [-1]]), np.float32([[2], [-2]])))
        9.0
    """

    def covariance(batch: Tensor) -> Tensor:
        centred = batch - ops.mean(batch, axis=0)
        examples = ops.cast(ops.shape(centred)[0], centred.dtype)
        return ops.matmul(ops.transpose(centred), centred) / examples

    return ops.mean(ops.sum(ops.square(covariance(source) - covariance(target)), axis=1))


def reverse_gradient(features: Tensor, strength: Tensor = 1.0) -> Tensor:
    """Return `features` unchanged, but multiply the gradient through them by `-strength`.

    Args:
        features: Any shape.
        strength: A scalar.

    Example:
        >>> import keras
        >>> from bearing_tf.layers import reverse_gradient
        >>> float(reverse_gradient(keras.ops.array(3.0), 0.5))
        3.0
    """
    return ops.stop_gradient((1 + strength) * features) - strength * features


@keras.saving.register_keras_serializable("bearing_tf")
class DANN(keras.layers.Layer):
    """Domain-adversarial training: a critic learns to tell the domains apart, and the features
    learn to fool it, more strongly as training goes on (Ganin et al., 2016).

    Args:
        units: Of the critic's hidden layer. A small critic lags behind the features, which then
            drift away from what the task has taught.
        strength: The share of the critic's gradient that reaches the features at the end.

    Example:
        >>> import numpy as np
        >>> from bearing_tf.layers import DANN
        >>> float(DANN()(np.ones((4, 8)), np.zeros((4, 8)), progress=0.5)) > 0
        True
    """

    def __init__(self, units: int = 256, strength: float = 0.1, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units, self.strength = units, strength
        self.hidden, self.critic = keras.layers.Dense(units, "relu"), keras.layers.Dense(1)

    def build(self, source_shape: tuple) -> None:
        self.hidden.build(source_shape)
        self.critic.build((None, self.units))

    def call(self, source: Tensor, target: Tensor, progress: Tensor = 1.0) -> Tensor:
        strength = ops.cast(self.strength * ops.tanh(5.0 * progress), source.dtype)
        of_source, of_target = (
            self.critic(self.hidden(reverse_gradient(batch, strength)))
            for batch in (source, target)
        )
        return (ops.mean(ops.softplus(-of_source)) + ops.mean(ops.softplus(of_target))) / 2
