"""Transfer with no target labels. Both ways assume that the target has the source's class mix."""

import math
from typing import Any

import keras
import numpy as np

from bearing_tf.copying import seeded
from bearing_tf.diagnosis.classifier import examples_for, frames_for, hidden_features
from bearing_tf.diagnosis.splits import Windows
from bearing_tf.diagnosis.training import batch_norm_layers, fit_windows, trainable_copy
from bearing_tf.layers.adaptation import Adaptation, DomainAdaptation
from bearing_tf.layers.mmd import mmd

MOST_COMPARED = 2000  # windows of each domain; the MMD's cost grows with the square of their number


def reestimate_statistics(model: keras.Model, target: Windows) -> keras.Model:
    """Adaptive batch norm (AdaBN): a copy with the target's statistics. No weight is trained.

    Args:
        model: A trained classifier.
        target: Windows, whose labels are not read.

    Example:
        >>> from bearing_tf.datasets import make_recording
        >>> from bearing_tf.diagnosis import classes_of, cut_windows, reestimate_statistics, train_classifier
        >>> recordings = [make_recording(fault, duration_s=2) for fault in ("healthy", "inner")]
        >>> windows = cut_windows(recordings, 20)
        >>> classifier = train_classifier(windows, epochs=2)
        >>> classes_of(reestimate_statistics(classifier, windows))
        ['healthy', 'inner']
    """
    copy = trainable_copy(model)
    if not batch_norm_layers(copy):
        raise ValueError("This model has no batch norm, and so no statistics to estimate again.")
    for layer in batch_norm_layers(copy):
        layer.momentum = 0.0
    copy(frames_for(copy, target), training=True)
    for old, new in zip(batch_norm_layers(model), batch_norm_layers(copy), strict=True):
        new.momentum = old.momentum
    return copy


def domain_distance(model: keras.Model, source: Windows, target: Windows) -> float:
    """The squared MMD between two sets of windows, as the model sees them.

    Args:
        model: A trained classifier.
        source, target: Windows, whose labels are not read.

    Example:
        >>> from bearing_tf.datasets import make_recording
        >>> from bearing_tf.diagnosis import cut_windows, domain_distance, train_classifier
        >>> recordings = [make_recording(fault, duration_s=2) for fault in ("healthy", "inner")]
        >>> windows = cut_windows(recordings, 20)
        >>> classifier = train_classifier(windows, epochs=2)
        >>> domain_distance(classifier, windows, windows) < 1e-3
        True
    """
    features = (hidden_features(model, windows) for windows in (source, target))
    return float(mmd(*(each[:: math.ceil(len(each) / MOST_COMPARED)] for each in features)))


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
        fit_options: As for `train_classifier`. `validation_split` holds out source windows.

    Example:
        >>> from bearing_tf.datasets import make_recording
        >>> from bearing_tf.diagnosis import adapt, classes_of, cut_windows, train_classifier
        >>> from bearing_tf.layers import DANN
        >>> recordings = [make_recording(fault, duration_s=2) for fault in ("healthy", "inner")]
        >>> windows = cut_windows(recordings, 20)
        >>> classifier = train_classifier(windows, epochs=2)
        >>> adapted = adapt(classifier, windows, windows, adaptation=DANN, epochs=1)
        >>> classes_of(adapted)
        ['healthy', 'inner']
    """
    copy = trainable_copy(model)
    # Windows come sorted by class, so pairing them in order would leak the target's labels.
    order = np.random.default_rng([seed, 1]).permutation(len(target.samples))
    frames, labels = examples_for(copy, source)
    pairs = frames, frames_for(copy, target)[np.resize(order, len(frames))]
    outputs = {"features": copy.get_layer("softmax").input, "predictions": copy.outputs[0]}
    with seeded(seed):
        trainer = DomainAdaptation(keras.Model(copy.inputs[0], outputs), adaptation, weight)
        trainer.build((frames.shape, frames.shape))
    fit_options |= {"epochs": epochs, "learning_rate": learning_rate}
    fit_windows(trainer, source, (pairs, labels), seed, **fit_options)
    return reestimate_statistics(copy, target) if batch_norm_layers(copy) else copy
