"""Stage 2: the transfer-regression CNN and its four-term loss (Li et al. 2022, section 2.5)."""

from typing import Any

import keras
from keras import layers, ops

from bearing_tf.fitting import Tensor, initializers
from bearing_tf.layers.facts import Facts
from bearing_tf.layers.mmd import Adaptation, mmd

KIND = "TR-CNN"
TERMS = ("regression", "classification", "adaptation", "regularization")

# Filters, kernel length, stride and pooling of each convolution block. The paper gives no sizes.
BLOCKS = {
    "spectrum": ((8, 5, 1, 2), (16, 3, 1, 2), (16, 3, 1, 2)),
    "raw": ((8, 32, 8, 2), (16, 3, 1, 2), (16, 3, 1, 2), (32, 3, 1, 2), (32, 3, 1, 2)),
}


def build_network(input_shape: tuple[int, ...], facts: dict, seed: int = 0) -> keras.Model:
    """One snapshot to `rul` and `fault`, both in [0, 1], and the `fc7` features behind them.

    Args:
        input_shape: `(bands, channels)` or `(samples, channels)`.
        facts: Saved with the model; its `front_end` is `spectrum` or `raw`.
        seed: For the initial weights.
    """
    init = initializers(seed)
    inputs = keras.Input(input_shape)
    x = Facts({"kind": KIND, **facts})(inputs)
    for filters, kernel, stride, pool in BLOCKS[facts["front_end"]]:
        x = layers.Conv1D(filters, kernel, stride, "same", kernel_initializer=next(init))(x)
        if facts["front_end"] == "raw":
            x = layers.BatchNormalization()(x)
        x = layers.MaxPooling1D(pool)(layers.ReLU()(x))
    fc6 = layers.Dense(32, "relu", kernel_initializer=next(init), name="fc6")(layers.Flatten()(x))
    fc7 = layers.Dense(16, "relu", kernel_initializer=next(init), name="fc7")(fc6)
    rul = layers.Dense(1, "sigmoid", kernel_initializer=next(init), name="rul")(fc7)
    fault = layers.Dense(1, "sigmoid", kernel_initializer=next(init), name="fault")(fc7)
    return keras.Model(inputs, {"rul": rul, "fault": fault, "fc7": fc7}, name="tr_cnn")


class TransferRegression(keras.Model):
    """Trains a network on L1 + λ1 L2 + λ2 L3 + λ3 L4 (eq. 12), and logs each term unweighted.

    `fit` takes `((source_batch, target_batch), source_rul)`, the labels as a column. The network
    is what you keep, save and predict with.

    Args:
        network: Any model with the outputs `rul`, `fault` and `fc7`.
        lambdas: The weight of each term: 1, λ1, λ2 and λ3.
        adaptation: L3. The paper's is the MMD.
    """

    def __init__(
        self,
        network: keras.Model,
        lambdas: tuple[float, float, float, float],
        adaptation: Adaptation = mmd,
    ) -> None:
        super().__init__()
        self.network = network
        self.lambdas = lambdas
        self.adaptation = adaptation
        self.trackers = [keras.metrics.Mean(name=name) for name in TERMS]
        self.built = True

    def call(self, inputs: tuple[Tensor, Tensor], training: bool = False) -> dict[str, Tensor]:
        source, target = inputs
        # One pass for both, so that any batch norm treats the two domains alike.
        outputs = self.network(ops.concatenate([source, target]), training=training)
        count = ops.shape(source)[0]
        of_source = {name: output[:count] for name, output in outputs.items()}
        return of_source | {"target_fc7": outputs["fc7"][count:]}

    def terms(self, rul: Tensor, outputs: dict[str, Tensor]) -> list[Tensor]:
        """L1 to L4, eqs. 8 to 11."""
        is_faulty = ops.cast(rul < 1, "float32")
        kernels = [weight for weight in self.network.trainable_weights if weight.name == "kernel"]
        return [
            ops.mean(ops.square(rul - outputs["rul"])),
            ops.mean(ops.binary_crossentropy(is_faulty, outputs["fault"])),
            self.adaptation(outputs["fc7"], outputs["target_fc7"]),
            sum(ops.sum(ops.square(kernel)) for kernel in kernels) / 2,
        ]

    def compute_loss(
        self,
        x: Any = None,
        y: Any = None,
        y_pred: Any = None,
        sample_weight: Any = None,
        training: bool = True,
    ) -> Tensor:
        terms = self.terms(y, y_pred)
        for tracker, term in zip(self.trackers, terms, strict=True):
            tracker.update_state(term)
        return sum(weight * term for weight, term in zip(self.lambdas, terms, strict=True))
