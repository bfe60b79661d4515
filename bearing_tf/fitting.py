"""What both papers' training shares: the optimiser, seeds, inference and the tensor type."""

from collections.abc import Callable, Iterator
from typing import Any

import keras
import numpy as np

Tensor = Any  # of whichever backend Keras runs on


def initializers(seed: int) -> Iterator[keras.Initializer]:
    """Keras's default initializer, seeded differently for each layer that asks.

    This leaves the global random state alone, so threads and a user's program do not interfere.
    """
    rng = np.random.default_rng(seed)
    while True:
        yield keras.initializers.GlorotUniform(seed=int(rng.integers(1 << 30)))


def fading_adam(learning_rate: float, steps: int) -> keras.Optimizer:
    """Adam with a rate that falls to zero, so that the last step is as good as any to stop at."""
    return keras.optimizers.Adam(keras.optimizers.schedules.CosineDecay(learning_rate, steps))


def restarter(model: keras.Model) -> Callable[[], None]:
    """A function that takes a compiled model and its optimizer back to their present state.

    Training that model again is much quicker than tracing a new one's graph.
    """
    model.optimizer.build(model.trainable_variables)
    variables = [*model.variables, *model.optimizer.variables]
    values = [keras.ops.convert_to_numpy(each) for each in variables]

    def restart() -> None:
        for variable, value in zip(variables, values, strict=True):
            variable.assign(value)

    return restart


def infer(model: keras.Model, inputs: np.ndarray, batch_size: int = 512) -> Any:
    """As `model.predict`, without tracing a graph, which costs more than a small model's work."""
    starts = range(0, len(inputs), batch_size)
    batches = [model(inputs[at : at + batch_size], training=False) for at in starts]
    return keras.tree.map_structure(
        lambda *parts: np.concatenate([keras.ops.convert_to_numpy(part) for part in parts]),
        *batches,
    )
