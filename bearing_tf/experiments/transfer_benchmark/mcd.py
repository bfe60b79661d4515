"""Maximum classifier discrepancy (Saito et al., 2018), a method with a training step of its own."""

from typing import Any

import keras
from keras import ops

from bearing_tf.fitting import Tensor
from bearing_tf.layers import DomainAdaptation

GENERATOR_STEPS = 2  # the paper's n


def discrepancy(first: Tensor, second: Tensor) -> Tensor:
    """The mean absolute difference of two classifiers' probabilities."""
    return ops.mean(ops.abs(first - second))


class MCD(DomainAdaptation):
    """Adds a second classifier to the network, and takes the paper's three steps in turn.

    In step A, everything learns the source's labels. In step B, only the classifiers learn: to
    disagree on the target while they stay right on the source. In step C, only the features learn:
    to make the classifiers agree on the target. The network's own classifier gives the final answer.
    """

    terms = ()

    def build(self, input_shape: tuple) -> None:
        super().build(input_shape)
        first = self.network.get_layer("softmax")
        self.second = keras.layers.Dense(first.units)
        self.second.build(first.input.shape)

    def compute_loss(
        self, x: Any, y: Any, y_pred: Any, sample_weight: Any = None, training: bool = True
    ) -> Tensor:
        step = ops.mod(ops.convert_to_tensor(self.steps_done), 2 + GENERATOR_STEPS)
        in_b, in_c = ops.cast(step == 1, "float32"), ops.cast(step >= 2, "float32")
        source, target = (self._both(each["features"], in_b, in_c) for each in y_pred)
        task = sum(self.default_loss()(y, each, sample_weight) for each in source)
        if training:
            self.steps_done.assign_add(1.0)
        disagreement = self.lambdas[1] * discrepancy(*target)
        return (
            (1 - in_c) * task + (in_c - in_b) * disagreement + (1 - in_b - in_c) * sum(self.losses)
        )

    def _both(self, features: Tensor, in_b: Tensor, in_c: Tensor) -> list[Tensor]:
        """Each classifier's probabilities, with no gradient to whatever this step holds fixed."""

        def held(tensor: Tensor, is_fixed: Tensor) -> Tensor:
            tensor = ops.cast(tensor, "float32")
            return is_fixed * ops.stop_gradient(tensor) + (1 - is_fixed) * tensor

        return [
            ops.softmax(held(features, in_b) @ held(each.kernel, in_c) + held(each.bias, in_c))
            for each in (self.network.get_layer("softmax"), self.second)
        ]
