"""Parts for anyone's Keras model. Import this before loading a model that holds them."""

from bearing_tf.layers.mmd import MMD, mmd

__all__ = ["MMD", "mmd"]
