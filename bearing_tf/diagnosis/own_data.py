"""Train on a user's few labelled recordings, score that honestly, and label new ones."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
import pandas as pd

from bearing_tf.diagnosis.classifier import (
    Settings,
    build_classifier,
    classes_of,
    cut_of,
    predict_proba,
)
from bearing_tf.diagnosis.frames import to_frames
from bearing_tf.diagnosis.rivals import plain_accuracy
from bearing_tf.diagnosis.splits import Cut, Windows, cut_windows
from bearing_tf.diagnosis.training import BATCH, fine_tune, train_classifier
from bearing_tf.fitting import fading_adam
from bearing_tf.signals import Recording

FOLDS = 3
STEPS = 200  # at least, however few the windows
WINDOWS = 60  # from each recording, so that a long one weighs no more than a short one


def train_on(
    recordings: Sequence[Recording],
    *,
    start_from: keras.Model | None = None,
    front_end: str = "spectrum",
    seed: int = 0,
) -> tuple[keras.Model, pd.DataFrame]:
    """Score on held-out folds, then train on everything.

    A fold holds out whole physical bearings if every recording names its own, and otherwise whole
    recordings. A class with only one of them is always trained on, and so is not scored.

    Args:
        recordings: Each with its class as `fault`. They are brought to the lowest sample rate.
        start_from: A classifier to fine-tune, in place of a new one.
        front_end: For a new one.
        seed: For the weights and the order of windows.

    Returns:
        The model, and a row for each fold beside the plain baseline.
    """
    if unlabelled := [each.name for each in recordings if not each.fault]:
        raise ValueError(f"{unlabelled[0]} has no label.")
    if len({each.fault for each in recordings}) < 2:
        raise ValueError("Training needs recordings of at least two classes.")
    _refuse_copies(recordings)
    rate_hz = min(each.sample_rate_hz for each in recordings)
    cut = cut_of(start_from) if start_from else Cut(rate_hz, rate_hz / 3)
    windows = cut_windows(recordings, WINDOWS, cut=cut, label=lambda each: str(each.fault))

    def train(part: Windows) -> keras.Model:
        epochs = max(Settings.epochs, STEPS * BATCH // len(part.samples))
        if start_from:
            return fine_tune(
                start_from, part, seed, learning_rate=3e-3, epochs=epochs, update_statistics=True
            )
        return train_classifier(part, Settings(front_end=front_end, epochs=epochs), seed)

    unit = "bearing" if all(each.bearing for each in recordings) else "recording"
    folds = _folds(windows.origin, unit)
    rows = []
    for fold in np.unique(folds[folds >= 0]):
        seen, unseen = windows.take(folds != fold), windows.take(folds == fold)
        model = train(seen)
        guesses = np.array(classes_of(model))[predict_proba(model, unseen).argmax(axis=1)]
        rows.append(
            {
                "held_out_by": unit,
                "held_out": unseen.origin[unit].nunique(),
                "classes_scored": ", ".join(np.unique(unseen.labels)),
                "accuracy": np.mean(guesses == unseen.labels),
                "plain_baseline": plain_accuracy(seen, unseen, seed),
            }
        )
    return train(windows), pd.DataFrame(rows)


def _refuse_copies(recordings: Sequence[Recording]) -> None:
    """A copy on the other side of a split would make the score a lie."""
    first_with: dict[bytes, Recording] = {}
    for each in recordings:
        first = first_with.setdefault(each.signal[:4096].tobytes(), each)
        if first is not each:
            raise ValueError(f"{first.name} and {each.name} hold the same signal; remove one.")


def _folds(origin: pd.DataFrame, unit: str) -> np.ndarray:
    """Each window's fold, or -1. A class's units are dealt in turn, and no fold takes them all."""
    fold_of: dict[str, int] = {}
    for _, units in origin.groupby("label")[unit].unique().items():
        for at, name in enumerate(units):
            fold_of.setdefault(name, at % FOLDS)
    folds = origin[unit].map(fold_of)
    for label in origin.label.unique():
        if folds[origin.label == label].nunique() == 1:
            folds[origin[unit].isin(origin[unit][origin.label == label])] = -1
    return folds.to_numpy()


def classify(model: keras.Model, recording: Recording) -> dict[str, Any]:
    """The likeliest of the model's classes, and the share of the windows that agree."""
    probabilities = predict_proba(model, cut_windows([recording], cut=cut_of(model)))
    best = probabilities.mean(axis=0).argmax()
    agreement = np.mean(probabilities.argmax(axis=1) == best)
    return {"label": classes_of(model)[best], "agreement": round(float(agreement), 3)}


def sklearn_classifier(windows: Windows, settings: Settings | None = None, seed: int = 0) -> Any:
    """Keras's own scikit-learn wrapper around our classifier, for frames flattened to rows.

    Give it `to_frames(windows, front_end).reshape(len(windows.samples), -1)`. Each fit builds a
    new network and scales the input by that fit's rows alone.
    """
    settings = settings or Settings()
    shape = to_frames(windows.take(np.arange(1)), settings.front_end).shape[1:]

    def build(X: np.ndarray, y: np.ndarray) -> keras.Model:
        classes = [str(number) for number in range(y.shape[1])]
        network = build_classifier(X.reshape(-1, *shape), classes, windows.cut, settings, seed)
        model = keras.Sequential([keras.Input(X.shape[1:]), keras.layers.Reshape(shape), network])
        steps = settings.epochs * -(-len(X) // BATCH)
        model.compile(fading_adam(settings.learning_rate, steps), "categorical_crossentropy")
        return model

    options = {"epochs": settings.epochs, "batch_size": BATCH, "verbose": 0}
    return _Classifier(build, fit_kwargs=options)


class _Classifier(keras.wrappers.SKLearnClassifier):
    def __sklearn_clone__(self) -> "_Classifier":
        """Keras's own clone drops `fit_kwargs`, so that each fold would train for one epoch."""
        return type(self)(self.model, fit_kwargs=dict(self.fit_kwargs))
