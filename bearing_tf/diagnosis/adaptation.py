"""Transfer with no target labels. Both ways assume that the target has the source's class mix."""

import keras
import numpy as np

from bearing_tf.diagnosis.classifier import class_numbers, frames_for, remember
from bearing_tf.diagnosis.splits import Windows
from bearing_tf.diagnosis.training import copy_of, fit, normalised_layers
from bearing_tf.fitting import Tensor, infer
from bearing_tf.layers.mmd import Adaptation, mmd


def reestimate_statistics(model: keras.Model, target: Windows) -> keras.Model:
    """A copy whose batch norm has measured the target. No weight is trained."""
    copy = copy_of(model)
    if not normalised_layers(copy):
        raise ValueError("This model has no batch norm, and so no statistics to estimate again.")
    for layer in normalised_layers(copy):
        layer.momentum, layer.freeze_statistics = 0.0, False
    copy(frames_for(copy, target), training=True)
    for old, new in zip(normalised_layers(model), normalised_layers(copy), strict=True):
        new.momentum = old.momentum
    remember(copy, target.known(labelled=False))
    return copy


def feature_model(model: keras.Model) -> keras.Model:
    """The classifier up to its last hidden state."""
    return keras.Model(model.input, model.get_layer("recurrent").output)


def domain_distance(model: keras.Model, source: Windows, target: Windows) -> float:
    """The squared MMD between two sets of windows, as the model sees them."""
    features = feature_model(model)
    return float(mmd(*(infer(features, frames_for(model, each)) for each in (source, target))))


class DomainAdaptation(keras.Model):
    """Classifies the source, and adds the distance to the target's features to the loss."""

    def __init__(self, model: keras.Model, adaptation: Adaptation, weight: float) -> None:
        super().__init__()
        self.features, self.softmax = feature_model(model), model.get_layer("softmax")
        self.adaptation, self.weight = adaptation, weight
        self.built = True

    def call(self, inputs: tuple[Tensor, Tensor], training: bool = False) -> Tensor:
        source, target = (self.features(batch, training=training) for batch in inputs)
        self.add_loss(self.weight * self.adaptation(source, target))
        return self.softmax(source)


def adapt(
    model: keras.Model,
    source: Windows,
    target: Windows,
    seed: int = 0,
    *,
    adaptation: Adaptation = mmd,
    weight: float = 3.0,
    learning_rate: float = 0.01,
    epochs: int = 10,
) -> keras.Model:
    """Train a copy on the source's labels while pulling both domains' features together.

    Batch norm measures each domain apart, and ends with the target's statistics. The target's
    labels are not read.

    Args:
        model: Trained on the source.
        source, target: Training windows of each.
        seed: For the order of the windows.
        adaptation: The loss between two batches of features, written with `keras.ops`.
        weight: Its weight against the cross-entropy.
        learning_rate, epochs: As in `Settings`.
    """
    copy = copy_of(model)
    # Windows come sorted by class, so pairing them in order would leak the target's labels.
    order = np.resize(
        np.random.default_rng([seed, 1]).permutation(len(target.samples)), len(source.samples)
    )
    inputs = (frames_for(copy, source), frames_for(copy, target)[order])
    trainer = DomainAdaptation(copy, adaptation, weight)
    fit(trainer, inputs, class_numbers(copy, source), learning_rate, epochs, seed)
    remember(copy, target.known(labelled=False))
    return reestimate_statistics(copy, target) if normalised_layers(copy) else copy
