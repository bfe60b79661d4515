"""Train on a user's few labelled recordings, and score that honestly."""

import warnings
from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import DisjointSet
from sklearn.model_selection import StratifiedGroupKFold

from bearing_tf.diagnosis.classifier import Settings, cut_of, evaluate
from bearing_tf.diagnosis.own_data.abstention import with_abstention
from bearing_tf.diagnosis.own_data.baseline import plain_accuracy
from bearing_tf.diagnosis.splits import Cut, Windows, cut_windows
from bearing_tf.diagnosis.training import BATCH, fine_tune, train_classifier
from bearing_tf.diagnosis.turns import TurnCut
from bearing_tf.signals import Recording
from bearing_tf.signals.copies import find_copies

FOLDS = 3
STEPS = 200  # at least, however few the windows
WINDOWS = 60  # from each recording, so that a long one weighs no more than a short one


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
            By default `envelope` if every recording has a speed, a geometry and 15 revolutions.
        seed: For the weights and the order of windows.

    Returns:
        The model, ready for `classify`, and a row for each fold beside the baseline method.
        Its `note` says what the score leaves out. If no score is possible there is one row, with
        NaN and the reason.

    Example:
        >>> from bearing_tf.datasets import make_recording
        >>> from bearing_tf.diagnosis import classes_of, train_on
        >>> recordings = [make_recording(fault, duration_s=2) for fault in ("healthy", "inner")]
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
        held_out = windows.origin.recording.isin(names)
        seen, unseen = windows.split(held_out)
        rows.append(
            {
                "held_out": units,
                "classes_scored": ", ".join(np.unique(unseen.labels)),
                "accuracy": evaluate(train(seen), unseen)["accuracy"],
                "plain_baseline": plain_accuracy(*plain.split(held_out), seed),
            }
        )
    no_score = {"held_out": 0, "classes_scored": "", "accuracy": np.nan, "plain_baseline": np.nan}
    scores = [{"held_out_by": unit} | row | {"note": note} for row in rows or [no_score]]
    return with_abstention(train(windows), recordings, options["label"]), pd.DataFrame(scores)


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
