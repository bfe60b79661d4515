"""One way to adapt a network to an unlabelled target, for both papers' models.

A *method* is a function, or a Keras layer, from a batch of source features and one of target
features to a loss. It is also given any of these that it names as an argument:

| name | what |
| --- | --- |
| `source_predictions`, `target_predictions` | class probabilities, or the RUL |
| `labels` | the source's |
| `progress` | of the training, from 0 to 1 |

A layer may have weights, which are trained with the network's. Give its class or an instance;
each run gets a new one. Given an `MMD` layer, the trainer uses its weighted MMD as the loss.
A method should return all of its loss: on JAX, Keras drops what a method gives to `add_loss`.
"""

import inspect
from collections.abc import Callable
from typing import Any, Self

import keras
from keras import ops

from bearing_tf.copying import new_method
from bearing_tf.fitting import StopOnDivergence, Tensor
from bearing_tf.layers.mmd import MMD, mmd

type Adaptation = Callable[..., Any]


@keras.saving.register_keras_serializable("bearing_tf")
class DomainAdaptation(keras.Model):
    """Trains a network on its task's loss + `weight` × a method's loss + its own penalties.

    `fit` takes `((source_batch, target_batch), source_labels)`, and any sample weights. The loss
    and the metrics that are given to `compile` compare the source's `predictions` with its labels.
    With no loss given, it is the cross-entropy of class numbers. Each term is logged unweighted,
    and one that becomes NaN stops the training with a `DivergenceError`.

    Args:
        network: Its outputs are a dictionary that holds `features` and `predictions`.
        adaptation: A method, as described above.
        weight: Multiplies the method's loss.
        steps: The length of the training, for `progress`. By default that of the first `fit`.

    Example:
        >>> import keras
        >>> import numpy as np
        >>> from bearing_tf.layers import DANN, DomainAdaptation
        >>> x = keras.Input((3,))
        >>> hidden = keras.layers.Dense(4)(x)
        >>> outputs = {"features": hidden, "predictions": keras.layers.Dense(2, "softmax")(hidden)}
        >>> trainer = DomainAdaptation(keras.Model(x, outputs), DANN, weight=1.0, steps=10)
        >>> trainer.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
        >>> log = trainer.fit((np.ones((8, 3)), np.zeros((8, 3))), np.zeros(8), verbose=0)
        >>> sorted(log.history)
        ['accuracy', 'adaptation', 'classification', 'loss']
    """

    features, predictions = "features", "predictions"  # which of the network's outputs they are
    terms: tuple[str, ...] = ("classification", "adaptation")  # the first is the task's
    default_loss = keras.losses.SparseCategoricalCrossentropy

    def __init__(
        self,
        network: keras.Model,
        adaptation: Adaptation = mmd,
        weight: float = 1.0,
        steps: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.network, self.adaptation, self.steps = network, new_method(adaptation), steps
        self.lambdas: tuple[float, ...] = (1.0, weight)
        self.trackers = [keras.metrics.Mean(name=name) for name in self.terms]
        # On JAX, a loss cannot read the optimiser's own count.
        self.steps_done = self.add_weight((), "zeros", "float32", trainable=False, autocast=False)

    def build(self, input_shape: tuple) -> None:
        """Run the network and the method once, so that their weights exist before any training."""
        batch = keras.tree.map_shape_structure(lambda s: ops.ones((2, *s[1:])), input_shape[0])
        outputs = keras.tree.map_structure(_as_float, self.network(batch))
        if isinstance(self.adaptation, keras.Layer):
            self.adaptation_loss(self.example_labels(), outputs, outputs, False)

    def example_labels(self) -> Tensor:
        return ops.zeros(2, "int32")

    def call(self, inputs: tuple[Tensor, Tensor], training: bool = False) -> tuple[dict, dict]:
        """The network's outputs for each domain. Any batch norm measures the two apart."""
        source, target = (self.network(batch, training=training) for batch in inputs)
        return source, target

    def compute_loss(
        self, x: Any, y: Any, y_pred: Any, sample_weight: Any = None, training: bool = True
    ) -> Tensor:
        source, target = keras.tree.map_structure(_as_float, y_pred)
        adaptation = self.adaptation_loss(y, source, target, training)
        penalties = sum(ops.sum(_as_float(each)) for each in self.losses)
        if self.loss is None:
            task = self.default_loss()(y, source[self.predictions], sample_weight)
        else:  # Keras adds the penalties to the compiled loss
            task = super().compute_loss(x, y, source[self.predictions], sample_weight) - penalties
        terms = {self.terms[0]: task, "adaptation": adaptation}
        terms |= self.further_terms(y, source, sample_weight)
        if training:
            self.steps_done.assign_add(1.0)
        total = penalties
        for tracker, weight in zip(self.trackers, self.lambdas, strict=True):
            term = ops.mean(_as_float(terms[tracker.name]))
            tracker.update_state(term, sample_weight=ops.shape(y)[0])
            total += weight * term
        return total

    def further_terms(self, labels: Tensor, source: dict, sample_weight: Any) -> dict[str, Tensor]:
        """A subclass's other `terms`, by name."""
        return {}

    def adaptation_loss(self, labels: Tensor, source: dict, target: dict, training: bool) -> Tensor:
        """The method's loss, with those optional arguments that it names."""
        offered = {
            "source_predictions": source[self.predictions],
            "target_predictions": target[self.predictions],
            "labels": labels,
            "progress": ops.minimum(_as_float(self.steps_done) / (self.steps or 1), 1.0),
        }
        method = self.adaptation.penalty if isinstance(self.adaptation, MMD) else self.adaptation
        named = list(inspect.signature(getattr(method, "call", method)).parameters)[2:]
        extras = {name: offered[name] for name in named if name in offered}
        if isinstance(method, keras.Layer):
            extras["training"] = training
        return method(source[self.features], target[self.features], **extras)

    def compute_metrics(self, x: Any, y: Any, y_pred: Any, sample_weight: Any = None) -> dict:
        return super().compute_metrics(x, y, y_pred[0][self.predictions], sample_weight)

    def fit(self, *args: Any, callbacks: list | None = None, **kwargs: Any) -> Any:
        callbacks = [_Watcher(), *keras.tree.flatten(callbacks or [])]
        return super().fit(*args, callbacks=callbacks, **kwargs)

    def get_config(self) -> dict[str, Any]:
        own = {"network": self.network, "adaptation": self.adaptation, "steps": self.steps}
        own["lambdas"] = self.lambdas
        return super().get_config() | keras.saving.serialize_keras_object(own)

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        config = keras.saving.deserialize_keras_object(config)
        weight = config.pop("lambdas")[1]
        return cls(weight=weight, **config)


class _Watcher(StopOnDivergence):
    def on_train_begin(self, logs: Any = None) -> None:
        """Tell the model the length of its training, which only a callback is told."""
        self.model.steps = self.model.steps or self.params["epochs"] * (self.params["steps"] or 0)


def _as_float(tensor: Tensor) -> Tensor:
    """Losses are summed in Keras's own float type, whatever precision the network runs in."""
    return ops.cast(tensor, keras.config.floatx())
