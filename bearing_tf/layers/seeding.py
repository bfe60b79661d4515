"""Repeatable weights without touching the global random state of a user's program."""

from collections.abc import Iterator

import keras
import numpy as np


def initializers(seed: int) -> Iterator[keras.Initializer]:
    """Keras's default initializer, seeded differently for each layer that asks."""
    rng = np.random.default_rng(seed)
    while True:
        yield keras.initializers.GlorotUniform(seed=int(rng.integers(1 << 30)))
