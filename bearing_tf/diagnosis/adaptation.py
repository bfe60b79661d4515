"""Transfer with no target labels."""

import math
from typing import Any

import keras
import numpy as np

from bearing_tf.copying import seeded
from bearing_tf.diagnosis import classifier
from bearing_tf.diagnosis.classifier import examples_for, frames_for, hidden_features
from bearing_tf.diagnosis.frames import WAVEFORMS
from bearing_tf.diagnosis.splits import Windows
from bearing_tf.diagnosis.training import batch_norm_layers, fit_windows, trainable_copy
from bearing_tf.fitting import infer
from bearing_tf.layers.adaptation import Adaptation, DomainAdaptation
from bearing_tf.layers.mmd import mmd
from bearing_tf.metadata import metadata_of

MOST_COMPARED = 2000  # windows of each domain; the MMD's cost grows with the square of their number
HEALTHY = ("healthy", "normal")  # what the class without a fault may be called
CONFUSED = 0.5  # the share of faulty windows that a change of domain may move to other faults


def reestimate_statistics(model: keras.Model, target: Windows) -> keras.Model:
    """Adaptive batch norm (AdaBN): a copy with the target's statistics. No weight is trained.

    This assumes that the target has the source's mix of classes. If it may not, use `adapt`.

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
    if not batch_norm_layers(model):
        raise ValueError("This model has no batch norm, and so no statistics to estimate again.")
    return _with_statistics_of(frames_for(model, target), model)


def _with_statistics_of(frames: np.ndarray, model: keras.Model) -> keras.Model:
    copy = trainable_copy(model)
    for layer in batch_norm_layers(copy):
        layer.momentum = 0.0
    copy(frames, training=True)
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
    match_classes: bool = True,
    trainer: type[DomainAdaptation] = DomainAdaptation,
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
        match_classes: First give the target the source's mix of classes, by the model's own
            predictions. Without this, a target that is mostly healthy gets faults invented for it.
        trainer: For a method that needs a `train_step` or a `compute_loss` of its own.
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
    copy, rng = trainable_copy(model), np.random.default_rng([seed, 1])
    (frames, labels), unlabelled = examples_for(copy, source), frames_for(copy, target)
    # Windows come sorted by class, so pairing them in order would leak the target's labels.
    unlabelled = rng.permutation(unlabelled)
    if match_classes:
        unlabelled = rng.permutation(_with_the_sources_mix(copy, frames, labels, unlabelled))
    pairs = frames, unlabelled[np.arange(len(frames)) % len(unlabelled)]
    outputs = {"features": copy.get_layer("softmax").input, "predictions": copy.outputs[0]}
    with seeded(seed):
        adapting = trainer(keras.Model(copy.inputs[0], outputs), adaptation, weight)
        adapting.build((frames.shape, frames.shape))
    # With momentum, the two players of an adversarial method overshoot each other and never settle.
    options = {"epochs": epochs, "learning_rate": learning_rate, "beta_1": 0.0}
    options["shifts"] = metadata_of(copy, classifier.KIND)["front_end"] in WAVEFORMS
    fit_windows(adapting, source, (pairs, labels), seed, **options | fit_options)
    return _with_statistics_of(unlabelled, copy)


def _with_the_sources_mix(
    model: keras.Model, source: np.ndarray, labels: np.ndarray, target: np.ndarray
) -> np.ndarray:
    """For each source window, a target window that the model puts in the same class.

    Where the target has none, the source window stands in for it, so that the model still knows
    that fault when it comes. A model that has not adapted yet confuses one fault with another, and
    matching those would fix its mistakes in place. So the faults count as one class, unless their
    predicted mix is too far from the source's for confusion to explain.
    """
    predicted, matched = infer(model, target).argmax(axis=1), source.copy()
    is_fault = np.array([each.lower() not in HEALTHY for each in classifier.classes_of(model)])
    is_fault[np.bincount(predicted).argmax()] &= not is_fault.all()  # unnamed, it is the commonest
    ours, theirs = (is_fault * np.bincount(x, None, len(is_fault)) for x in (labels, predicted))
    if np.abs(ours / ours.sum() - theirs / max(theirs.sum(), 1)).sum() / 2 < CONFUSED:
        labels, predicted = is_fault[labels], is_fault[predicted]
    for each in np.unique(predicted):
        rows = np.resize(np.flatnonzero(predicted == each), np.sum(labels == each))
        matched[labels == each] = target[rows]
    return matched
