"""Stage 2: the transfer-regression CNN and its four-term loss (Li et al. 2022, section 2.5)."""

from collections.abc import Iterator
from typing import Any, Self

import keras
from keras import layers, ops

from bearing_tf.copying import Backbone, new_layer, seeded
from bearing_tf.fitting import Tensor, initializers
from bearing_tf.layers.adaptation import Adaptation, DomainAdaptation
from bearing_tf.layers.mmd import mmd
from bearing_tf.metadata import Metadata

KIND = "TR-CNN"
TERMS = ("regression", "classification", "adaptation", "regularization")

# Filters, kernel length, stride and pooling of each convolution block. The paper gives no sizes.
BLOCKS = {
    "spectrum": ((8, 5, 1, 2), (16, 3, 1, 2), (16, 3, 1, 2)),
    "raw": ((8, 32, 8, 2), (16, 3, 1, 2), (16, 3, 1, 2), (32, 3, 1, 2), (32, 3, 1, 2)),
}


def build_network(
    input_shape: tuple[int, ...], metadata: dict, seed: int = 0, backbone: Backbone | None = None
) -> keras.Model:
    """One snapshot to `rul` and `fault`, both in [0, 1], and the `fc7` features behind them.

    Args:
        input_shape: `(bands, channels)` or `(samples, channels)`.
        metadata: Saved with the model; its `front_end` is `spectrum`, `scaled` or `raw`.
        seed: For the initial weights.
        backbone: Gives the features, in place of the paper's layers up to fc7.

    Example:
        >>> from bearing_tf.rul import build_network
        >>> build_network((64, 2), {"front_end": "spectrum"}).output["fc7"].shape
        (None, 16)
    """
    init = initializers(seed)
    inputs = keras.Input(input_shape)
    x = Metadata({"kind": KIND, **metadata})(inputs)
    with seeded(seed):
        fc7 = new_layer(backbone)(x) if backbone else _cnn(x, metadata["front_end"], init)
    rul = layers.Dense(1, "sigmoid", kernel_initializer=next(init), name="rul")(fc7)
    fault = layers.Dense(1, "sigmoid", kernel_initializer=next(init), name="fault")(fc7)
    return keras.Model(inputs, {"rul": rul, "fault": fault, "fc7": fc7}, name="tr_cnn")


def _cnn(x: Tensor, front_end: str, init: Iterator[keras.Initializer]) -> Tensor:
    on_spectra = front_end == "spectrum"
    for filters, kernel, stride, pool in BLOCKS["spectrum" if on_spectra else "raw"]:
        x = layers.Conv1D(filters, kernel, stride, "same", kernel_initializer=next(init))(x)
        x = x if on_spectra else layers.BatchNormalization(momentum=0.9)(x)
        x = layers.MaxPooling1D(pool)(layers.ReLU()(x))
    fc6 = layers.Dense(32, "relu", kernel_initializer=next(init), name="fc6")(layers.Flatten()(x))
    return layers.Dense(16, "relu", kernel_initializer=next(init), name="fc7")(fc6)


@keras.saving.register_keras_serializable("bearing_tf")
class TransferRegression(DomainAdaptation):
    """Trains a network on L1 + λ1 L2 + λ2 L3 + λ3 L4 (eq. 12), and logs each term unweighted.

    `fit` takes `((source_batch, target_batch), source_rul)`, the labels as a column. Sample weights
    act on L1 and L2, and the network's own penalties are added. A loss that is given to `compile`
    takes the place of L1, the mean squared error of eq. 8. The network is what you keep.

    Args:
        network: Any model with the outputs `rul`, `fault` and `fc7`.
        lambdas: The weight of each term: 1, λ1, λ2 and λ3.
        adaptation: L3. The paper's is the MMD.
        steps: As for `DomainAdaptation`.

    Example:
        >>> import numpy as np
        >>> from bearing_tf.rul import TransferRegression, build_network
        >>> trainer = TransferRegression(build_network((64, 2), {"front_end": "spectrum"}), (1, 0, 1, 0))
        >>> trainer.compile("adam")
        >>> log = trainer.fit((np.ones((8, 64, 2)), np.zeros((8, 64, 2))), np.ones((8, 1)), verbose=0)
        >>> sorted(log.history)
        ['adaptation', 'classification', 'loss', 'regression', 'regularization']
    """

    features, predictions, terms = "fc7", "rul", TERMS
    default_loss = keras.losses.MeanSquaredError

    def __init__(
        self,
        network: keras.Model,
        lambdas: tuple[float, ...],
        adaptation: Adaptation = mmd,
        steps: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(network, adaptation, steps=steps, **kwargs)
        self.lambdas = tuple(lambdas)

    def example_labels(self) -> Tensor:
        return ops.ones((2, 1))

    def call(self, inputs: tuple[Tensor, Tensor], training: bool = False) -> tuple[dict, dict]:
        # One pass for both, so that any batch norm treats the two domains alike.
        outputs = self.network(ops.concatenate(list(inputs)), training=training)
        count = ops.shape(inputs[0])[0]
        source = {name: output[:count] for name, output in outputs.items()}
        return source, {name: output[count:] for name, output in outputs.items()}

    def further_terms(self, labels: Tensor, source: dict, sample_weight: Any) -> dict[str, Tensor]:
        """L2 and L4: eqs. 9 and 11."""
        cross_entropy = keras.losses.BinaryCrossentropy()
        kernels = [weight for weight in self.network.trainable_weights if weight.name == "kernel"]
        return {
            "classification": cross_entropy(labels < 1, source["fault"], sample_weight),
            "regularization": sum(ops.sum(ops.square(kernel)) for kernel in kernels) / 2,
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(**keras.saving.deserialize_keras_object(config))
