"""What both papers' training shares: the optimiser, seeds, inference and the tensor type."""

from collections.abc import Callable, Iterator
from typing import Any

import keras
import numpy as np

Tensor = Any  # of whichever backend Keras runs on
type Backbone = keras.Layer | Callable[[], keras.Layer]


def initializers(seed: int) -> Iterator[keras.Initializer]:
    """Keras's default initializer, seeded differently for each layer that asks.

    This leaves the global random state alone, so threads and a user's program do not interfere.
    """
    rng = np.random.default_rng(seed)
    while True:
        yield keras.initializers.GlorotUniform(seed=int(rng.integers(1 << 30)))


def seed_keras(seed: int) -> None:
    """Seed a user's own layers, which draw from Keras's global random state."""
    keras.utils.set_random_seed(seed)


def afresh(part: Backbone) -> keras.Layer:
    """A new layer from a class or function; or a copy of a layer, with any weights that it has."""
    if not isinstance(part, keras.Layer):
        return part()
    copy = clone(part)
    if part.weights:
        if not copy.weights:
            copy.build_from_config(part.get_build_config())
        copy.set_weights(part.get_weights())
    return copy


def clone(layer: keras.Layer, changes: dict[str, dict] | None = None) -> keras.Layer:
    """The same layer or model with new weights. Layers named in `changes` get those settings."""
    if isinstance(layer, keras.Sequential | keras.Function):
        return keras.models.clone_model(layer, clone_function=lambda each: clone(each, changes))
    return type(layer).from_config(layer.get_config() | (changes or {}).get(layer.name, {}))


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
        lambda *parts: np.concatenate([_as_float32(part) for part in parts]),
        *batches,
    )


def _as_float32(tensor: Tensor) -> np.ndarray:
    return keras.ops.convert_to_numpy(keras.ops.cast(tensor, "float32"))
