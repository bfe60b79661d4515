"""Two convolutional backbones. Each reads `(batch, length, channels)`, of any length."""

from collections.abc import Callable

import keras
from keras import layers


def _convolution(filters: int, width: int, stride: int = 1) -> list[keras.Layer]:
    # The default momentum of 0.99 would leave the statistics far behind in a few hundred steps.
    convolution = layers.Conv1D(filters, width, stride, "same", use_bias=False)
    return [convolution, layers.BatchNormalization(momentum=0.9)]


def wdcnn() -> keras.Model:
    """WDCNN (Zhang et al., 2017): a wide first kernel, four narrow ones, and a dense layer."""
    parts = []
    for filters, width, stride in ((16, 64, 16), (32, 3, 1), (64, 3, 1), (64, 3, 1), (64, 3, 1)):
        pooling = layers.MaxPooling1D(padding="same")
        parts += [*_convolution(filters, width, stride), layers.ReLU(), pooling]
    dense = [layers.Dense(100), layers.BatchNormalization(momentum=0.9), layers.ReLU()]
    return keras.Sequential([*parts, layers.Flatten(), *dense])


class Residual(layers.Layer):
    """Two convolutions beside a shortcut (He et al., 2016). It halves the length."""

    def __init__(self, filters: int) -> None:
        super().__init__()
        first, second = _convolution(filters, 3, 2), _convolution(filters, 3)
        self.main = keras.Sequential([*first, layers.ReLU(), *second])
        self.shortcut = keras.Sequential(_convolution(filters, 1, 2))

    def build(self, input_shape: tuple) -> None:
        self.main.build(input_shape)
        self.shortcut.build(input_shape)

    def call(self, x: keras.KerasTensor, training: bool = False) -> keras.KerasTensor:
        return keras.ops.relu(self.main(x, training=training) + self.shortcut(x, training=training))


def resnet() -> keras.Model:
    """A 1-D ResNet of three blocks, narrow enough to train on a laptop."""
    stem = [*_convolution(16, 31, 8), layers.ReLU(), layers.MaxPooling1D(padding="same")]
    return keras.Sequential([*stem, *map(Residual, (16, 32, 64)), layers.GlobalAveragePooling1D()])


BACKBONES: dict[str, Callable[[], keras.Model] | None] = {
    "lstm": None,  # the second paper's, which is the classifier's own
    "wdcnn": wdcnn,
    "resnet": resnet,
}
