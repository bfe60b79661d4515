"""One way to adapt a network to an unlabelled target, for both papers' models.

A *method* is a function, or a Keras layer, from a batch of source features and one of target
features to a loss. It is also given any of these that it names as an argument:

| name | what |
| --- | --- |
| `source_predictions`, `target_predictions` | class probabilities (`ops.log` gives logits), or the RUL |
| `labels` | the source's |
| `progress` | of the training, from 0 to 1 |

A layer may have weights, which are trained with the network's. Give its class or an instance;
each run gets a new one.
"""

import inspect
from collections.abc import Callable
from typing import Any

import keras
from keras import ops

from bearing_tf.fitting import Tensor, afresh
from bearing_tf.layers.mmd import MMD

Adaptation = Callable[..., Any]


def coral(source: Tensor, target: Tensor) -> Tensor:
    """Correlation alignment: the squared difference of two covariances, per feature.

    Args:
        source, target: Features, shape `(examples, features)`.

    Example:
        >>> float(coral(np.float32([[1], [-1]]), np.float32([[2], [-2]])))
        9.0
    """

    def covariance(batch: Tensor) -> Tensor:
        centred = batch - ops.mean(batch, axis=0)
        return ops.mean(centred[:, :, None] * centred[:, None, :], axis=0)

    return ops.mean(ops.sum(ops.square(covariance(source) - covariance(target)), axis=1))


def reverse_gradient(features: Tensor, strength: Tensor = 1.0) -> Tensor:
    """Return `features` unchanged, but multiply the gradient through them by `-strength`.

    Args:
        features: Any shape.
        strength: A scalar.

    Example:
        >>> float(reverse_gradient(keras.ops.array(3.0), 0.5))
        3.0
    """
    return ops.stop_gradient((1 + strength) * features) - strength * features


@keras.saving.register_keras_serializable("bearing_tf")
class DANN(keras.layers.Layer):
    """Domain-adversarial training: a critic learns to tell the domains apart, and the features
    learn to fool it, more strongly as training goes on (Ganin et al., 2016).

    Args:
        units: Of the critic's hidden layer. A small critic lags behind the features, which then
            drift away from what the task has taught.
        strength: The share of the critic's gradient that reaches the features at the end.

    Example:
        >>> float(DANN()(np.ones((4, 8)), np.zeros((4, 8)), progress=0.5)) > 0
        True
    """

    def __init__(self, units: int = 256, strength: float = 0.1, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.strength = strength
        self.hidden, self.critic = keras.layers.Dense(units, "relu"), keras.layers.Dense(1)

    def build(self, source_shape: tuple) -> None:
        self.hidden.build(source_shape)
        self.critic.build((None, self.hidden.units))

    def call(self, source: Tensor, target: Tensor, progress: Tensor = 1.0) -> Tensor:
        strength = ops.cast(self.strength * ops.tanh(5.0 * progress), source.dtype)
        of_source, of_target = (
            self.critic(self.hidden(reverse_gradient(batch, strength)))
            for batch in (source, target)
        )
        return (ops.mean(ops.softplus(-of_source)) + ops.mean(ops.softplus(of_target))) / 2


class DomainAdaptation(keras.Model):
    """Trains a network on its task's loss + `weight` × a method's loss + its own penalties.

    `fit` takes `((source_batch, target_batch), source_labels)`, and any sample weights. The task
    here is classification; a subclass changes it through `task_losses`.

    Args:
        network: Its outputs are a dictionary that holds `features` and `predictions`.
        adaptation: A method, as described above.
        weight: Of the method's loss.
        steps: The length of the training, for `progress`.

    Example:
        >>> x = keras.Input((3,))
        >>> hidden = keras.layers.Dense(4)(x)
        >>> outputs = {"features": hidden, "predictions": keras.layers.Dense(2, "softmax")(hidden)}
        >>> trainer = DomainAdaptation(keras.Model(x, outputs), DANN, weight=1.0, steps=10)
        >>> trainer.compile("adam")
        >>> log = trainer.fit((np.ones((8, 3)), np.zeros((8, 3))), np.zeros(8), verbose=0)
        >>> sorted(log.history)
        ['adaptation', 'classification', 'loss']
    """

    features, predictions = "features", "predictions"
    terms: tuple[str, ...] = ("classification", "adaptation")

    def __init__(
        self,
        network: keras.Model,
        adaptation: Adaptation = MMD,
        weight: float = 1.0,
        steps: int = 1,
    ) -> None:
        super().__init__()
        self.network, self.steps = network, steps
        self.adaptation = _new_method(adaptation)
        call = getattr(self.adaptation, "call", self.adaptation)
        self.wanted = list(inspect.signature(call).parameters)[2:]
        self.term_weights = {"classification": 1.0, "adaptation": weight}
        self.trackers = {name: keras.metrics.Mean(name=name) for name in self.terms}
        # On JAX, a loss cannot read the optimizer's own count.
        self.steps_done = self.add_weight(
            shape=(), initializer="zeros", dtype="float32", trainable=False, autocast=False
        )
        self.built = True
        # A layer's weights must exist before the optimizer's.
        if isinstance(self.adaptation, keras.Layer):
            shapes = {name: (2, *each.shape[1:]) for name, each in network.output.items()}
            outputs = {name: ops.full(shape, 0.5) for name, shape in shapes.items()}
            self._adaptation_loss(self.example_labels(), outputs, outputs, 0.0)

    def example_labels(self) -> Tensor:
        return ops.zeros(2, "int32")

    def call(self, inputs: tuple[Tensor, Tensor], training: bool = False) -> tuple[dict, dict]:
        """The network's outputs for each domain. Any batch norm measures the two apart."""
        source, target = (self.network(batch, training=training) for batch in inputs)
        return source, target

    def task_losses(self, labels: Tensor, outputs: dict[str, Tensor]) -> dict[str, Tensor]:
        """Named losses, each with one value for every source example or one for the batch."""
        loss = keras.losses.sparse_categorical_crossentropy(labels, outputs[self.predictions])
        return {"classification": loss}

    def compute_loss(
        self,
        x: Any = None,
        y: Any = None,
        y_pred: Any = None,
        sample_weight: Any = None,
        training: bool = True,
    ) -> Tensor:
        source, target = keras.tree.map_structure(_as_float, y_pred)
        progress = ops.minimum(_as_float(self.steps_done) / self.steps, 1.0)
        if training:
            self.steps_done.assign_add(1.0)
        terms = self.task_losses(y, source)
        terms["adaptation"] = self._adaptation_loss(y, source, target, progress)
        total = sum(map(_as_float, self.losses))
        for name, term in terms.items():
            term = _as_float(term)
            if sample_weight is not None and len(term.shape):
                term *= ops.reshape(_as_float(sample_weight), (-1,))
            self.trackers[name].update_state(ops.mean(term))
            total += self.term_weights[name] * ops.mean(term)
        return total

    def _adaptation_loss(
        self, labels: Tensor, source: dict, target: dict, progress: Tensor
    ) -> Tensor:
        offered = {
            "source_predictions": source[self.predictions],
            "target_predictions": target[self.predictions],
            "labels": labels,
            "progress": ops.convert_to_tensor(progress),
        }
        extras = {name: offered[name] for name in self.wanted if name in offered}
        return self.adaptation(source[self.features], target[self.features], **extras)


def _as_float(tensor: Tensor) -> Tensor:
    """Losses are summed in Keras's own float type, whatever precision the network runs in."""
    return ops.cast(tensor, keras.config.floatx())


def _new_method(adaptation: Adaptation) -> Adaptation:
    if isinstance(adaptation, type | keras.Layer):
        return afresh(adaptation)
    if inspect.isfunction(adaptation):
        seen = inspect.getclosurevars(adaptation)
        if any(
            isinstance(each, keras.Layer) for each in {**seen.nonlocals, **seen.globals}.values()
        ):
            raise ValueError(
                "This adaptation is a function that uses a Keras layer, whose weights would never "
                "be trained. Give a layer with `call(self, source, target)`, or its class."
            )
    return adaptation
