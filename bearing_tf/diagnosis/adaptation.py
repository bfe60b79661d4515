"""Transfer with no target labels. Both ways assume that the target has the source's class mix."""

from typing import Any

import keras
import numpy as np

from bearing_tf.diagnosis.classifier import class_numbers, frames_for, remember
from bearing_tf.diagnosis.splits import Windows
from bearing_tf.diagnosis.training import copy_of, fit, normalised_layers, steps_per_epoch
from bearing_tf.fitting import infer, seed_keras
from bearing_tf.layers.adaptation import Adaptation, DomainAdaptation
from bearing_tf.layers.mmd import MMD, mmd


def reestimate_statistics(model: keras.Model, target: Windows) -> keras.Model:
    """A copy whose batch norm has measured the target. No weight is trained.

    Args:
        model: A trained classifier.
        target: Windows, whose labels are not read.

    Example:
        >>> classes_of(reestimate_statistics(classifier, windows))
        ['healthy', 'inner']
    """
    copy = copy_of(model)
    if not normalised_layers(copy):
        raise ValueError("This model has no batch norm, and so no statistics to estimate again.")
    for layer in normalised_layers(copy):
        layer.momentum = 0.0
    copy(frames_for(copy, target), training=True)
    for old, new in zip(normalised_layers(model), normalised_layers(copy), strict=True):
        new.momentum = old.momentum
    remember(copy, target.known(labelled=False))
    return copy


def feature_model(model: keras.Model) -> keras.Model:
    """The classifier up to its last hidden state."""
    return keras.Model(model.input, model.get_layer("softmax").input)


def domain_distance(model: keras.Model, source: Windows, target: Windows) -> float:
    """The squared MMD between two sets of windows, as the model sees them.

    Args:
        model: A trained classifier.
        source, target: Windows, whose labels are not read.

    Example:
        >>> domain_distance(classifier, windows, windows) < 1e-3
        True
    """
    features = feature_model(model)
    return float(mmd(*(infer(features, frames_for(model, each)) for each in (source, target))))


def adapt(
    model: keras.Model,
    source: Windows,
    target: Windows,
    seed: int = 0,
    *,
    adaptation: Adaptation = MMD,
    weight: float = 3.0,
    learning_rate: float = 0.01,
    epochs: int = 10,
    **fit_options: Any,
) -> keras.Model:
    """Train a copy on the source's labels while pulling both domains' features together.

    Batch norm measures each domain apart, and ends with the target's statistics. The target's
    labels are not read.

    Args:
        model: Trained on the source.
        source, target: Training windows of each.
        seed: For the order of the windows.
        adaptation: The loss between two batches of features, as in `layers.adaptation`.
        weight: Its weight against the cross-entropy.
        learning_rate, epochs: As in `Settings`.
        fit_options: Go to Keras's `fit`.

    Example:
        >>> adapted = adapt(classifier, windows, windows, adaptation=DANN, epochs=1)
        >>> classes_of(adapted)
        ['healthy', 'inner']
    """
    copy = copy_of(model)
    # Windows come sorted by class, so pairing them in order would leak the target's labels.
    order = np.resize(
        np.random.default_rng([seed, 1]).permutation(len(target.samples)), len(source.samples)
    )
    inputs = (frames_for(copy, source), frames_for(copy, target)[order])
    outputs = {"features": copy.get_layer("softmax").input, "predictions": copy.outputs[0]}
    if adaptation is not MMD:
        seed_keras(seed)
    steps = epochs * steps_per_epoch(len(order))
    trainer = DomainAdaptation(keras.Model(copy.inputs[0], outputs), adaptation, weight, steps)
    fit(trainer, inputs, class_numbers(copy, source), learning_rate, epochs, seed, **fit_options)
    remember(copy, target.known(labelled=False))
    return reestimate_statistics(copy, target) if normalised_layers(copy) else copy
