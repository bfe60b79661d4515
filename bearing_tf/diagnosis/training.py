"""Algorithm 1: pre-train, transfer the weights, and fine-tune on a few labelled windows."""

import math
from collections.abc import Sequence
from functools import partial
from operator import itemgetter
from typing import Any

import keras
import numpy as np

from bearing_tf.copying import copy_layer
from bearing_tf.diagnosis import classifier
from bearing_tf.diagnosis.classifier import Settings, examples_for
from bearing_tf.diagnosis.frames import WAVEFORMS, to_frames
from bearing_tf.diagnosis.splits import Windows, hold_out_ends
from bearing_tf.fitting import array_batches, fit
from bearing_tf.layers import BatchNormLSTM
from bearing_tf.metadata import FORMAT_VERSION, metadata_layer
from bearing_tf.signals.windows import shifted_frames

BATCH = 64


def train_classifier(
    windows: Windows,
    settings: Settings | None = None,
    seed: int = 0,
    *,
    watch: Windows | None = None,
    **fit_options: Any,
) -> keras.Model:
    """Pre-train a classifier. `model.history.history` has each epoch's scores.

    Args:
        windows: Their labels become its classes.
        settings: By default, `Settings()`.
        seed: For the weights, and the order of the windows.
        watch: Windows to score after each epoch too.
        fit_options: Go to Keras's `fit`, such as `epochs`, `callbacks` and `verbose`.
            `validation_split` holds out the last windows of each recording, and drops any
            training window that overlaps them.

    Example:
        >>> from bearing_tf.datasets import make_recording
        >>> from bearing_tf.diagnosis import cut_windows, train_classifier
        >>> recordings = [make_recording(fault, duration_s=2) for fault in ("healthy", "inner")]
        >>> windows = cut_windows(recordings, 20)
        >>> len(train_classifier(windows, epochs=2).history.history["loss"])
        2
    """
    settings = settings or Settings()
    trained_on, _ = hold_out_ends(windows, fit_options.get("validation_split") or 0)
    frames = to_frames(windows, settings.front_end)
    model = classifier.build_classifier(frames[trained_on], windows, settings, seed)
    options = {
        "epochs": settings.epochs,
        "learning_rate": settings.learning_rate,
        "validation_data": watch and examples_for(model, watch),
        "shifts": settings.shifts and settings.front_end in WAVEFORMS,
    }
    examples = frames, classifier.class_numbers(model, windows)
    fit_windows(model, windows, examples, seed, **options | fit_options)
    return model


def fine_tune(
    model: keras.Model,
    windows: Windows,
    seed: int = 0,
    *,
    frozen: Sequence[str] = (),
    update_statistics: bool = False,
    learning_rate: float = 3e-4,
    epochs: int = 20,
    **fit_options: Any,
) -> keras.Model:
    """Train a copy on a few labelled windows. The model given stays as it was.

    Args:
        model: A trained classifier. Its input scaling and penalty are kept.
        windows: If they have a class that it lacks, the copy gets a new softmax for their classes.
        seed: For the order of the windows, and any new weights.
        frozen: Layers to keep as they are: `recurrent` or `backbone`, and `softmax`.
            By default all weights learn.
        update_statistics: Let batch norm follow these windows. By default it keeps what it
            measured in pre-training, on far more of them.
        learning_rate: Low, since a few windows are soon fitted and the penalty then acts alone.
        epochs: Passes over the windows.
        fit_options: As for `train_classifier`.

    Example:
        >>> from bearing_tf.datasets import make_recording
        >>> from bearing_tf.diagnosis import cut_windows, fine_tune, train_classifier
        >>> recordings = [make_recording(fault, duration_s=2) for fault in ("healthy", "inner")]
        >>> windows = cut_windows(recordings, 20)
        >>> classifier = train_classifier(windows, epochs=2)
        >>> len(fine_tune(classifier, windows.few(3), frozen=["recurrent"]).trainable_weights)
        2
    """
    tuned = trainable_copy(model)
    if not set(windows.labels) <= set(classifier.classes_of(model)):
        tuned = classifier.with_classes(tuned, np.unique(windows.labels).tolist(), seed)
    for name in frozen:
        tuned.get_layer(name).trainable = False
    for layer in batch_norm_layers(tuned):
        if isinstance(layer, BatchNormLSTM):
            layer.freeze_statistics = not update_statistics
        elif not update_statistics:
            layer.trainable = False
    fit_options |= {"epochs": epochs, "learning_rate": learning_rate}
    fit_windows(tuned, windows, examples_for(tuned, windows), seed, **fit_options)
    return tuned


def fit_windows(
    model: keras.Model, windows: Windows, examples: tuple, seed: int, **options: Any
) -> None:
    """Minimise the cross-entropy on `examples`: inputs and labels, with a row for each window.

    Keras would shuffle with a global generator. So the batches are drawn here, from the seed alone,
    and the options of `fit` that say how to draw them are applied here too.
    """
    trained_on, held_out = hold_out_ends(windows, options.pop("validation_split", None) or 0)
    if held_out.any() and options.get("validation_data") is None:
        options["validation_data"] = keras.tree.map_structure(itemgetter(held_out), examples)
    inputs, labels = keras.tree.map_structure(itemgetter(trained_on), examples)
    class_weight = options.pop("class_weight", None) or {}
    weights = np.array([class_weight.get(label, 1) for label in labels], np.float32)
    if (sample_weight := options.pop("sample_weight", None)) is not None:
        weights *= np.asarray(sample_weight)[trained_on]

    rng, size = np.random.default_rng(seed), options.pop("batch_size", None) or BATCH
    order = rng if options.pop("shuffle", True) else None
    batches = array_batches((inputs, labels, weights), size, order)
    if options.pop("shifts", False):
        shift = partial(shifted_frames, rng=rng)
        batches = ((keras.tree.map_structure(shift, x), *rest) for x, *rest in batches)
    defaults: dict[str, Any] = {
        "loss": "sparse_categorical_crossentropy",
        "metrics": ["accuracy"],
        "steps_per_epoch": math.ceil(len(labels) / size),
        "validation_batch_size": 1024,
    }
    fit(model, batches, **defaults | options)


def trainable_copy(model: keras.Model) -> keras.Model:
    """A copy in which all weights and statistics may change."""
    copy = copy_layer(model)
    copy.trainable = True
    if layer := metadata_layer(copy):  # a model that is trained further is no longer the stored one
        layer.format_version = FORMAT_VERSION
    for layer in batch_norm_layers(copy):
        layer.freeze_statistics = False
    return copy


def batch_norm_layers(model: keras.Model) -> list[keras.Layer]:
    """Every layer that has batch norm, however deeply it is nested."""
    kinds = keras.layers.BatchNormalization | BatchNormLSTM
    found = (layer for layer in model._flatten_layers() if isinstance(layer, kinds))
    return [layer for layer in found if hasattr(layer, "moving_mean")]
