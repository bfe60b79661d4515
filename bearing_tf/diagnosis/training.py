"""Algorithm 1: pre-train, transfer the weights, and fine-tune on a few labelled windows."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np

from bearing_tf.diagnosis.classifier import (
    KIND,
    Settings,
    build_classifier,
    class_numbers,
    frames_for,
    remember,
)
from bearing_tf.diagnosis.frames import to_frames
from bearing_tf.diagnosis.splits import Windows
from bearing_tf.fitting import clone, fading_adam, initializers
from bearing_tf.layers import BatchNormLSTM, DomainAdaptation
from bearing_tf.layers.facts import facts_of
from bearing_tf.signals.windows import shifted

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
        fit_options: Go to Keras's `fit`, such as `callbacks` and `verbose`.

    Example:
        >>> len(train_classifier(windows, Settings(epochs=2)).history.history["loss"])
        2
    """
    settings = settings or Settings()
    frames = to_frames(windows, settings.front_end)
    classes = np.unique(windows.labels).tolist()
    model = build_classifier(frames, classes, windows.cut, settings, seed)
    watched = watch and (frames_for(model, watch), class_numbers(model, watch))
    labels = class_numbers(model, windows)
    shifts = settings.shifts and settings.front_end == "raw"
    options = {"validation_data": watched} | fit_options
    fit(model, frames, labels, settings.learning_rate, settings.epochs, seed, shifts, **options)
    remember(model, windows.known())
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
        fit_options: Go to Keras's `fit`.

    Example:
        >>> len(fine_tune(classifier, windows.few(3), frozen=["recurrent"]).trainable_weights)
        2
    """
    facts = facts_of(model, KIND)
    changes: dict[str, dict] = {}
    if not set(windows.labels) <= set(facts["classes"]):
        classes = np.unique(windows.labels).tolist()
        changes["facts"] = {"facts": facts | {"classes": classes, "known": []}}
        changes["softmax"] = {"units": len(classes), "kernel_initializer": next(initializers(seed))}
    tuned = copy_of(model, changes)
    for name in frozen:
        tuned.get_layer(name).trainable = False
    for layer in normalised_layers(tuned):
        if isinstance(layer, BatchNormLSTM):
            layer.freeze_statistics = not update_statistics
        elif not update_statistics:
            layer.trainable = False
    frames, labels = frames_for(tuned, windows), class_numbers(tuned, windows)
    fit(tuned, frames, labels, learning_rate, epochs, seed, **fit_options)
    remember(tuned, windows.known())
    return tuned


def steps_per_epoch(examples: int) -> int:
    return -(-examples // BATCH)


def fit(
    model: keras.Model,
    inputs: Any,
    labels: np.ndarray,
    learning_rate: float,
    epochs: int,
    seed: int,
    shifts: bool = False,
    **fit_options: Any,
) -> None:
    """Minimise the cross-entropy, in an order that depends on the seed alone."""
    rng, steps = np.random.default_rng(seed), steps_per_epoch(len(labels))

    def shown(frames: np.ndarray) -> np.ndarray:
        return (
            shifted(frames.reshape(len(frames), -1), rng).reshape(frames.shape)
            if shifts
            else frames
        )

    batches = (
        (
            keras.tree.map_structure(lambda array, rows=rows: shown(array[rows]), inputs),
            labels[rows],
        )
        for _ in range(epochs + 1)  # Keras reads ahead
        for rows in np.resize(rng.permutation(len(labels)), (steps, min(BATCH, len(labels))))
    )
    optimizer = fading_adam(learning_rate, epochs * steps)
    if isinstance(model, DomainAdaptation):
        model.compile(optimizer)
    else:
        model.compile(optimizer, "sparse_categorical_crossentropy", metrics=["accuracy"])
    options = {"validation_batch_size": 1024, "shuffle": False, "verbose": 0} | fit_options
    model.fit(batches, epochs=epochs, steps_per_epoch=steps, **options)


def copy_of(model: keras.Model, changes: dict[str, dict] | None = None) -> keras.Model:
    """A copy in which all may learn. Layers named in `changes` get those settings, and new weights."""
    copy = clone(model, changes)
    for old, new in zip(model.layers, copy.layers, strict=True):
        if old.name not in (changes or {}):
            new.set_weights(old.get_weights())
    copy.trainable = True
    for layer in normalised_layers(copy):
        layer.freeze_statistics = False
    return copy


def normalised_layers(layer: keras.Layer) -> list[keras.Layer]:
    """Every layer within that has batch norm."""
    if isinstance(layer, keras.layers.Bidirectional):
        return normalised_layers(layer.forward_layer) + normalised_layers(layer.backward_layer)
    if isinstance(layer, keras.Model):
        return [found for inner in layer.layers for found in normalised_layers(inner)]
    is_normalised = isinstance(layer, BatchNormLSTM) and layer.normalize
    return [layer] if is_normalised or isinstance(layer, keras.layers.BatchNormalization) else []
