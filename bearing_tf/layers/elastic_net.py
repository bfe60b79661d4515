"""The elastic net with one λ (doi:10.3233/JIFS-210503, eq. 7)."""

import keras
from keras import ops

from bearing_tf.fitting import Tensor


@keras.saving.register_keras_serializable("bearing_tf")
class ElasticNet(keras.Regularizer):
    """The penalty `scale` × ((1 - λ) / 10 × Σ|w| + λ / 2 × Σw²).

    Args:
        lam: λ, from 0 (L1 only) to 1 (L2 only).
        scale: The penalty's weight against the loss. Eq. 7 works if its loss is a *sum* over the
            training set. Keras's losses are means, so give 1 / (number of training examples);
            with 1, the penalty wipes a network out.

    Example:
        >>> import numpy as np
        >>> from bearing_tf.layers import ElasticNet
        >>> round(float(ElasticNet(0.5, scale=1)(np.float32([3, -4]))), 2)
        6.6
    """

    def __init__(self, lam: float, *, scale: float) -> None:
        if not 0 <= lam <= 1:
            raise ValueError(f"lam must be between 0 and 1, but is {lam}.")
        self.lam, self.scale = float(lam), float(scale)
        self.penalty = two_lambda_elastic_net((1 - lam) / 10, lam, scale=scale)

    def __call__(self, weights: Tensor) -> Tensor:
        # Keras sums a model's losses in this type, whatever that of its weights.
        return self.penalty(ops.cast(ops.convert_to_tensor(weights), keras.config.floatx()))

    def get_config(self) -> dict[str, float]:
        return {"lam": self.lam, "scale": self.scale}


def two_lambda_elastic_net(lambda_1: float, lambda_2: float, *, scale: float) -> keras.Regularizer:
    """Eq. 4: `scale` × (λ1 Σ|w| + λ2 / 2 × Σw²). Keras's own L2 lacks the half.

    Args:
        lambda_1, lambda_2: λ1 and λ2.
        scale: As for `ElasticNet`.

    Example:
        >>> import numpy as np
        >>> from bearing_tf.layers import two_lambda_elastic_net
        >>> float(two_lambda_elastic_net(1, 2, scale=1)(np.float32([3])))
        12.0
    """
    if not (lambda_1 >= 0 and lambda_2 >= 0 and scale >= 0):
        raise ValueError(f"The λs and scale must be at least 0: {lambda_1}, {lambda_2}, {scale}.")
    return keras.regularizers.L1L2(float(scale * lambda_1), float(scale * lambda_2 / 2))
