"""What both papers' training shares: one call to Keras's `fit`, its optimiser, seeds and inference."""

import math
from collections.abc import Iterator
from typing import Any

import keras
import numpy as np
from keras import ops

type Tensor = Any  # of whichever backend Keras runs on

# JAX is slow without XLA. On TensorFlow, Keras would turn it on for any GPU, but these trainings
# are too short to repay compiling, and a stock LSTM would lose cuDNN.
USES_XLA = keras.backend.backend() == "jax"
_FOR_COMPILE = {"loss", "metrics", "jit_compile", "steps_per_execution", "run_eagerly"}


class DivergenceError(ValueError):
    """A term of the loss became NaN or infinite, so the training was stopped.

    Example:
        >>> from bearing_tf.fitting import DivergenceError
        >>> issubclass(DivergenceError, ValueError)
        True
    """


class StopOnDivergence(keras.callbacks.Callback):
    """Raises at the first batch whose loss is not finite.

    After that batch the weights are NaN, so the term at fault could no longer be found.
    """

    def on_train_batch_end(self, batch: int, logs: dict[str, float]) -> None:
        if not math.isfinite(logs["loss"]):
            terms = [key for key in getattr(self.model, "terms", ()) if not np.isfinite(logs[key])]
            if len(terms) > 1:  # as when a finite loss had no finite gradient
                self._stop(f"each of the terms {', '.join(terms)}, or the gradient before them,")
            self._stop(f"the {terms[0]} term" if terms else "the loss")

    def on_train_end(self, logs: Any = None) -> None:
        if not all(np.isfinite(each).all() for each in self.model.get_weights()):
            self._stop("the last gradient")

    def _stop(self, what: str) -> None:
        raise DivergenceError(
            f"Training diverged: {what} is not finite. Lower the learning rate, or look for a "
            "logarithm, square root or division that can be given zero."
        )


@keras.saving.register_keras_serializable("bearing_tf")
class CosineAdam(keras.optimizers.Adam):
    """Adam with a learning rate that falls to zero along half a cosine, over `steps` batches.

    The last step is then as good as any to stop at, so no validation labels are needed. Keras's own
    `CosineDecay` does the same, but forbids a callback such as `ReduceLROnPlateau` to set the rate.
    Here the decay carries on from any rate that is set, and a rate set after the last step stays.
    """

    def __init__(self, learning_rate: float, steps: int, **kwargs: Any) -> None:
        super().__init__(float(learning_rate), **kwargs)
        self.cosine = keras.optimizers.schedules.CosineDecay(1.0, steps, alpha=1e-9)

    @property
    def learning_rate(self) -> Tensor:
        return self._learning_rate * self.cosine(self.iterations)

    @learning_rate.setter
    def learning_rate(self, rate: float) -> None:
        self._learning_rate.assign(rate / self.cosine(self.iterations))

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"steps": self.cosine.decay_steps}


def fit(
    model: keras.Model, data: Any, epochs: int, steps_per_epoch: int, **options: Any
) -> dict[str, list[float]]:
    """Compile a model and train it, quietly unless `verbose` is given.

    Args:
        model: Any Keras model.
        data: An endless iterator of batches; or an array, with `y` and `batch_size` in the options.
        epochs, steps_per_epoch: How long to train.
        options: `learning_rate` and `beta_1` are for `CosineAdam`, unless an `optimizer` is given. That,
            `loss`, `metrics`, `jit_compile`, `steps_per_execution` and `run_eagerly` go to
            Keras's `compile`, and all others to `fit`.

    Returns:
        Each loss term and metric, by epoch.

    Raises:
        DivergenceError: If the loss becomes NaN or infinite.
    """
    rate, optimizer = options.pop("learning_rate"), options.pop("optimizer", None)
    options = {"jit_compile": USES_XLA, "shuffle": False, "verbose": 0} | options
    compiling = {name: options.pop(name) for name in _FOR_COMPILE & set(options)}
    adam = CosineAdam(rate, epochs * steps_per_epoch, beta_1=options.pop("beta_1", 0.9))
    model.compile(optimizer or adam, **compiling)
    model.optimizer.build(model.trainable_variables)  # or TensorFlow traces the step twice
    options["callbacks"] = [StopOnDivergence(), *keras.tree.flatten(options.get("callbacks") or [])]
    return model.fit(data, epochs=epochs, steps_per_epoch=steps_per_epoch, **options).history


def array_batches(arrays: tuple, size: int, rng: np.random.Generator | None = None) -> Iterator:
    """Endless batches of the rows of these arrays: in order, or shuffled anew for each epoch.

    An epoch's last batch is filled up from its first, so that all have one shape.
    """
    count = len(arrays[-1])
    while True:
        order = rng.permutation(count) if rng else np.arange(count)
        for rows in np.resize(order, (math.ceil(count / size), min(size, count))):
            yield keras.tree.map_structure(lambda array, rows=rows: array[rows], arrays)


def initializers(seed: int) -> Iterator[keras.Initializer]:
    """Keras's default initializer, seeded differently for each layer that asks."""
    rng = np.random.default_rng(seed)
    while True:
        yield keras.initializers.GlorotUniform(seed=int(rng.integers(1 << 30)))


def infer(model: keras.Model, inputs: np.ndarray, batch_size: int = 512) -> Any:
    """As `model.predict`, without tracing a graph, which costs more than a small model's work."""

    def joined(*parts: Tensor) -> np.ndarray:
        return ops.convert_to_numpy(ops.cast(ops.concatenate(parts), "float32"))

    starts = range(0, len(inputs), batch_size)
    outputs = [model(inputs[at : at + batch_size], training=False) for at in starts]
    return keras.tree.map_structure(joined, *outputs)
