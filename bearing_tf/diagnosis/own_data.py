"""Train on a user's few labelled recordings, score that honestly, and label new ones."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from statistics import multimode
from typing import Any

import keras
import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import DisjointSet
from sklearn.model_selection import StratifiedGroupKFold

from bearing_tf.diagnosis.classifier import (
    Settings,
    build_classifier,
    classes_of,
    cut_of,
    known_of,
    predict_proba,
)
from bearing_tf.diagnosis.copies import find_copies
from bearing_tf.diagnosis.familiarity import Known, familiar
from bearing_tf.diagnosis.frames import to_frames
from bearing_tf.diagnosis.rivals import plain_accuracy
from bearing_tf.diagnosis.splits import Cut, Windows, cut_windows
from bearing_tf.diagnosis.training import BATCH, fine_tune, train_classifier
from bearing_tf.diagnosis.turns import TurnCut
from bearing_tf.fitting import fading_adam
from bearing_tf.signals import Recording

FOLDS = 3
STEPS = 200  # at least, however few the windows
WINDOWS = 60  # from each recording, so that a long one weighs no more than a short one
_BLOCK = 20_000_000  # samples classified at a time, to bound the memory


def train_on(
    recordings: Sequence[Recording],
    *,
    start_from: keras.Model | None = None,
    front_end: str | None = None,
    seed: int = 0,
) -> tuple[keras.Model, pd.DataFrame]:
    """Score on held-out folds, then train on everything.

    A fold holds out whole physical bearings if every recording names its own, and otherwise whole
    recordings. Recordings that share samples stay together. A class with only one bearing or
    recording is always trained on, and so is not scored.

    Args:
        recordings: Each with its class as `fault`.
        start_from: A classifier to fine-tune, in place of a new one.
        front_end: For a new one: `envelope`, which carries over to other machines, or `spectrum`.
            By default `envelope` if every recording has a speed, a geometry and 15 turns.
        seed: For the weights and the order of windows.

    Returns:
        The model, and a row for each fold beside the plain baseline. Its `note` says what the
        score leaves out. If no score is possible there is one row, with NaN and the reason.

    Example:
        >>> model, scores = train_on(recordings)
        >>> classes_of(model)
        ['healthy', 'inner']
    """
    if unlabelled := [each.name for each in recordings if not each.fault]:
        raise ValueError(f"{unlabelled[0]} has no label.")
    if "unsure" in (classes := {each.fault for each in recordings}) or len(classes) < 2:
        raise ValueError("Training needs at least two classes, and none called `unsure`.")
    front_end = front_end or ("envelope" if all(map(TurnCut().suits, recordings)) else "spectrum")
    rate_hz = min(each.sample_rate_hz for each in recordings)
    waveform = Cut(rate_hz, rate_hz / 3)
    cut = cut_of(start_from) if start_from else TurnCut() if front_end == "envelope" else waveform
    options: dict[str, Any] = {"count": WINDOWS, "label": lambda each: str(each.fault)}
    windows = cut_windows(recordings, cut=cut, **options)

    def train(part: Windows) -> keras.Model:
        epochs = max(Settings.epochs, STEPS * BATCH // len(part.samples))
        if start_from:
            return fine_tune(
                start_from, part, seed, learning_rate=3e-3, epochs=epochs, update_statistics=True
            )
        return train_classifier(part, Settings(front_end=front_end, epochs=epochs), seed)

    unit = "bearing" if all(each.bearing for each in recordings) else "recording"
    folds, note = _folds(recordings, unit)
    plain = windows if isinstance(cut, Cut) else cut_windows(recordings, cut=waveform, **options)
    rows = []
    for names, units in folds:
        held_out = windows.origin.recording.isin(names).to_numpy()
        model, unseen = train(windows.take(~held_out)), windows.take(held_out)
        guesses = np.array(classes_of(model))[predict_proba(model, unseen).argmax(axis=1)]
        rows.append(
            {
                "held_out": units,
                "classes_scored": ", ".join(np.unique(unseen.labels)),
                "accuracy": np.mean(guesses == unseen.labels),
                "plain_baseline": plain_accuracy(plain.take(~held_out), plain.take(held_out), seed),
            }
        )
    no_score = {"held_out": 0, "classes_scored": "", "accuracy": np.nan, "plain_baseline": np.nan}
    scores = [{"held_out_by": unit} | row | {"note": note} for row in rows or [no_score]]
    return train(windows), pd.DataFrame(scores)


def _folds(recordings: Sequence[Recording], unit: str) -> tuple[list[tuple[list[str], int]], str]:
    """Each fold's held-out recordings and its count of units; and what the score leaves out."""
    keys = [each.bearing if unit == "bearing" else each.name for each in recordings]
    linked, notes = DisjointSet(keys), []
    for a, b in find_copies([each.signal for each in recordings]):
        pair = f"{recordings[a].name} and {recordings[b].name} hold the same signal"
        if recordings[a].fault != recordings[b].fault:
            raise ValueError(f"{pair}, but have different labels; remove one.")
        if linked.merge(keys[a], keys[b]):
            notes.append(f"{pair}, and count as one {unit}.")
    table = pd.DataFrame(
        [(each.name, each.fault, linked[key]) for each, key in zip(recordings, keys, strict=True)],
        columns=["recording", "label", "unit"],
    )
    units = table.groupby("label").unit.transform("nunique")
    scored = table[~table.unit.isin(table.unit[units == 1])]
    if left_out := ", ".join(sorted(set(table.label) - set(scored.label))):
        notes.append(f"Not scored: {left_out}. That takes two independent {unit}s of a class.")
    if scored.empty:
        return [], " ".join(notes)
    if unit == "recording":
        notes.append("Bearings are not all named, so this scores known bearings, not new ones.")
    count = min(FOLDS, scored.groupby("label").unit.nunique().max())
    with warnings.catch_warnings(action="ignore"):  # that a class has fewer units than folds
        splits = list(StratifiedGroupKFold(max(2, count)).split(scored, scored.label, scored.unit))
    held_out = [scored.iloc[rows] for _, rows in splits if len(rows)]
    return [(list(each.recording), each.unit.nunique()) for each in held_out], " ".join(notes)


def classify(model: keras.Model, recording: Recording) -> dict[str, Any]:
    """Label a recording with one of the model's classes, or `unsure`.

    A model of spectra answers only for a recording that sounds like one it learned from. A model
    of envelopes also answers for other machines, where `diagnose` bears its answer out.

    Args:
        model: A trained classifier.
        recording: With a speed and a geometry, if the model reads envelopes.

    Returns:
        The `label`; `agreement`, the share of the windows that the network gives that class, or its
        likeliest for an `unsure`; and the `reason` for an `unsure`.

    Example:
        >>> classify(classifier, recordings[1])["label"]
        'inner'
    """
    classes, known, parts, heard_parts = np.array(classes_of(model)), known_of(model), [], []
    for signal in np.array_split(recording.signal, len(recording.signal) // _BLOCK + 1):
        windows = cut_windows([replace(recording, signal=signal)], cut=cut_of(model))
        parts.append(predict_proba(model, windows))
        heard_parts += windows.known()
    probabilities = np.concatenate(parts)
    likeliest = str(classes[probabilities.mean(axis=0).argmax()])
    answers = {_checked(likeliest, each, known): each for each in heard_parts}
    label, reason = next(iter(answers)) if len(answers) == 1 else None, None
    heard = answers.get(None, heard_parts[0])
    if label is None:
        reason = "It is unlike every training recording: another machine, sensor, speed or fault."
        if heard.verdict:
            reason += f" The network suggests {likeliest}, but `diagnose` says {heard.verdict}."
    agreement = np.mean(classes[probabilities.argmax(axis=1)] == (label or likeliest))
    return {"label": label or "unsure", "agreement": round(float(agreement), 3), "reason": reason}


def _checked(likeliest: str, heard: Known, known: Sequence[Known]) -> str | None:
    """The class to answer, given the network's choice; `None` if nothing known supports one."""
    similar = familiar(heard.profile, known)
    if not heard.verdict:
        return likeliest if similar or not known else None
    verdicts = [each.verdict for each in known if each.label == likeliest]
    if heard.verdict in multimode(each for each in verdicts if each != "unsure"):
        return likeliest
    # An envelope drops the timbre, which tells known bearings apart where they have no rhythm.
    # In doubt it may overrule the network only with a class that is known not to be the healthy one.
    healthy = {each.label for each in known if each.verdict == "healthy"}
    for each in similar:
        label, in_doubt = each.label or likeliest, heard.verdict == "unsure"
        if in_doubt and label != likeliest and (label in healthy or not healthy):
            continue
        if each.verdict == heard.verdict or (in_doubt and each.label == likeliest):
            return label
    return None


def sklearn_classifier(windows: Windows, settings: Settings | None = None, seed: int = 0) -> Any:
    """Keras's own scikit-learn wrapper around our classifier, for frames flattened to rows.

    Give it `to_frames(windows, front_end).reshape(len(windows.samples), -1)`. Each fit builds a
    new network and scales the input by that fit's rows alone.

    Args:
        windows: Any that are cut as those to be classified.
        settings: By default, `Settings()`.
        seed: For the weights.

    Example:
        >>> sklearn_classifier(windows).get_params()["fit_kwargs"]["epochs"]
        10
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
    def __sklearn_clone__(self) -> _Classifier:
        """Keras's own clone drops `fit_kwargs`, so that each fold would train for one epoch."""
        return type(self)(self.model, fit_kwargs=dict(self.fit_kwargs))
