"""Move a classifier from one rig to another: healthy, inner and outer, on three rigs."""

from collections.abc import Mapping
from functools import partial
from operator import attrgetter
from typing import Any

import keras
import numpy as np
import pandas as pd

from bearing_tf.diagnosis.classifier import Settings, class_numbers, predict_proba
from bearing_tf.diagnosis.splits import Cut, Windows, cut_windows
from bearing_tf.diagnosis.training import fine_tune, train_classifier
from bearing_tf.diagnosis.turns import TurnCut
from bearing_tf.experiments.diagnosis import ten_classes
from bearing_tf.experiments.judge_cases import Rigs
from bearing_tf.experiments.load_pairs import LOSSES, adapted_models
from bearing_tf.experiments.sweep import Row, unless_diverged
from bearing_tf.layers.adaptation import Adaptation

CUTS: dict[str, Cut | TurnCut] = {"spectrum": Cut(), "envelope": TurnCut()}
WINDOWS = 40


def cut_rigs(rigs: Rigs) -> dict[str, dict[str, Windows]]:
    """For each front end, the windows of each rig that has a healthy bearing.

    Ball faults are left out, and so are CWRU's 0.028 in faults.

    Args:
        rigs: Each rig's recordings by its name, as from `load_rigs`.

    Example:
        >>> from bearing_tf.datasets import make_recording
        >>> from bearing_tf.experiments import cut_rigs
        >>> recordings = [make_recording(fault, duration_s=2) for fault in ("healthy", "inner")]
        >>> rigs = {"first": recordings, "second": recordings}
        >>> list(cut_rigs(rigs))
        ['spectrum', 'envelope']
    """
    kept = {
        rig: [each for each in ten_classes(recordings) if each.fault != "ball"]
        for rig, recordings in rigs.items()
        if any(each.fault == "healthy" for each in recordings)
    }
    return {
        front_end: {
            rig: cut_windows(recordings, WINDOWS, cut=cut, label=attrgetter("fault"))
            for rig, recordings in kept.items()
        }
        for front_end, cut in CUTS.items()
    }


def from_one_rig(
    windows: Mapping[str, Mapping[str, Windows]],
    source: str,
    front_end: str,
    seed: int = 0,
    losses: Mapping[str, Adaptation] = LOSSES,
    **choices: Any,
) -> list[Row]:
    """A row for each other rig and method, with the share of its recordings and windows right.

    The adaptation losses see all the target's windows, unlabelled. `few-labels` is given one
    random recording of each class. Its faulty bearings are then left out of the score; a rig has
    only one healthy bearing, so that one is scored on its other recordings.

    Args:
        windows: From `cut_rigs`.
        source: The rig to train on.
        front_end: `spectrum` or `envelope`.
        seed, losses, choices: As for `from_one_load`.

    Example:
        >>> from bearing_tf.datasets import make_recording
        >>> from bearing_tf.experiments import cut_rigs, from_one_rig
        >>> recordings = [make_recording(fault, duration_s=2) for fault in ("healthy", "inner")]
        >>> rigs = {"first": recordings, "second": recordings}
        >>> rows = from_one_rig(cut_rigs(rigs), "first", "envelope", losses={}, epochs=1)
        >>> rows[0]["target"], rows[0]["method"]
        ('second', 'source-only')
    """
    rigs = windows[front_end]
    settings = Settings(front_end=front_end, **choices)
    model = unless_diverged(partial(train_classifier, rigs[source], settings, seed), "source-only")
    rows = []
    for target in sorted(set(rigs) - {source}):
        test = rigs[target]
        models = {"source-only": model} | adapted_models(model, rigs[source], test, seed, losses)
        scores = {name: _score(each, test) for name, each in models.items()}
        given = test.origin.groupby("label").sample(1, random_state=seed)
        others, labelled = test.split(test.origin.recording.isin(given.recording))
        others, _ = others.split(
            others.origin.bearing.isin(given.bearing[given.label != "healthy"])
        )
        if len(others.samples):
            options: dict[str, Any] = {
                "learning_rate": 3e-3,
                "epochs": 50,
                "update_statistics": True,
            }
            tuning = partial(fine_tune, model, labelled, seed, **options)
            scores["few-labels"] = _score(model and unless_diverged(tuning, "few-labels"), others)
        pair = {"source": source, "target": target, "front_end": front_end, "seed": seed}
        rows += [pair | {"method": name} | each for name, each in scores.items()]
    return rows


def _score(model: keras.Model | None, windows: Windows) -> Row:
    if not model:
        return {"recordings_right": np.nan, "windows_right": np.nan, "diverged": True}
    probabilities, truth = predict_proba(model, windows), class_numbers(model, windows)
    by_recording = pd.DataFrame(probabilities).groupby([windows.origin.recording, truth]).mean()
    right = by_recording.idxmax(axis=1) == by_recording.index.get_level_values(1)
    return {
        "recordings_right": float(right.mean()),
        "windows_right": float(np.mean(probabilities.argmax(axis=1) == truth)),
        "diverged": False,
    }
