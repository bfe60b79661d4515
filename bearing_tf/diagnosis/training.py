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
from bearing_tf.fitting import fading_adam, initializers
from bearing_tf.layers import BatchNormLSTM
from bearing_tf.layers.facts import facts_of

BATCH = 64


def train_classifier(
    windows: Windows,
    settings: Settings | None = None,
    seed: int = 0,
    *,
    watch: Windows | None = None,
) -> keras.Model:
    """Pre-train. `model.history.history` has each epoch's scores, also on `watch` if given."""
    settings = settings or Settings()
    frames = to_frames(windows, settings.front_end)
    classes = np.unique(windows.labels).tolist()
    model = build_classifier(frames, classes, windows.cut, settings, seed)
    watched = watch and (frames_for(model, watch), class_numbers(model, watch))
    labels = class_numbers(model, windows)
    fit(model, frames, labels, settings.learning_rate, settings.epochs, seed, watched)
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
) -> keras.Model:
    """Train a copy on a few labelled windows. The model given stays as it was.

    Args:
        model: A trained classifier. Its input scaling and penalty are kept.
        windows: If they have a class that it lacks, the copy gets a new softmax for their classes.
        seed: For the order of the windows, and any new weights.
        frozen: Layers to keep as they are: `recurrent`, `softmax`. By default all weights learn.
        update_statistics: Let batch norm follow these windows. By default it keeps what it
            measured in pre-training, on far more of them.
        learning_rate: Low, since a few windows are soon fitted and the penalty then acts alone.
        epochs: Passes over the windows.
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
        layer.freeze_statistics = not update_statistics
    fit(
        tuned,
        frames_for(tuned, windows),
        class_numbers(tuned, windows),
        learning_rate,
        epochs,
        seed,
    )
    remember(tuned, windows.known())
    return tuned


def fit(
    model: keras.Model,
    inputs: Any,
    labels: np.ndarray,
    learning_rate: float,
    epochs: int,
    seed: int,
    watched: Any = None,
) -> None:
    """Minimise the cross-entropy, in an order that depends on the seed alone."""
    rng = np.random.default_rng(seed)
    steps = -(-len(labels) // BATCH)
    batches = (
        (keras.tree.map_structure(lambda array, rows=rows: array[rows], inputs), labels[rows])
        for _ in range(epochs + 1)  # Keras reads ahead
        for rows in np.resize(rng.permutation(len(labels)), (steps, min(BATCH, len(labels))))
    )
    loss = "sparse_categorical_crossentropy"
    model.compile(fading_adam(learning_rate, epochs * steps), loss, metrics=["accuracy"])
    options = {"validation_data": watched, "validation_batch_size": 1024, "shuffle": False}
    model.fit(batches, epochs=epochs, steps_per_epoch=steps, verbose=0, **options)


def copy_of(model: keras.Model, changes: dict[str, dict] | None = None) -> keras.Model:
    """A trainable copy. Layers named in `changes` get those settings, and fresh weights."""
    changes = changes or {}

    def renew(layer: keras.Layer) -> keras.Layer:
        return type(layer).from_config(layer.get_config() | changes.get(layer.name, {}))

    copy = keras.models.clone_model(model, clone_function=renew)
    for old, new in zip(model.layers, copy.layers, strict=True):
        if old.name not in changes:
            new.set_weights(old.get_weights())
    copy.trainable = True
    return copy


def normalised_layers(model: keras.Model) -> list[BatchNormLSTM]:
    return [layer for layer in model.layers if isinstance(layer, BatchNormLSTM) and layer.normalize]
