"""Move a classifier from one rig to another: healthy, inner and outer, on three rigs."""

from collections.abc import Mapping
from operator import attrgetter
from typing import Any

import keras
import numpy as np
import pandas as pd

from bearing_tf.diagnosis.adaptation import adapt
from bearing_tf.diagnosis.classifier import Settings, class_numbers, predict_proba
from bearing_tf.diagnosis.splits import Cut, Windows, cut_windows
from bearing_tf.diagnosis.training import fine_tune, train_classifier
from bearing_tf.diagnosis.turns import TurnCut
from bearing_tf.experiments.diagnosis import ten_classes
from bearing_tf.experiments.judge_cases import Rigs
from bearing_tf.experiments.load_pairs import LOSSES
from bearing_tf.experiments.sweep import Row
from bearing_tf.layers.adaptation import Adaptation

CUTS: dict[str, Cut | TurnCut] = {"spectrum": Cut(), "envelope": TurnCut()}
WINDOWS = 40


def cut_rigs(rigs: Rigs) -> dict[str, dict[str, Windows]]:
    """For each front end, the windows of each rig that has all three classes, in three sizes.

    Args:
        rigs: Each rig's recordings by its name, as from `load_rigs`.

    Example:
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
        >>> rows = from_one_rig(cut_rigs(rigs), "first", "envelope", losses={}, epochs=1)
        >>> rows[0]["target"], rows[0]["method"]
        ('second', 'source-only')
    """
    rigs = windows[front_end]
    model = train_classifier(rigs[source], Settings(front_end=front_end, **choices), seed)
    rows = []
    for target in sorted(set(rigs) - {source}):
        test = rigs[target]
        scored = {"source-only": (model, test)}
        for name, loss in losses.items():
            scored[name] = adapt(model, rigs[source], test, seed, adaptation=loss), test
        given = test.origin.groupby("label").sample(1, random_state=seed)
        labelled = test.origin.recording.isin(given.recording).to_numpy()
        same_fault = test.origin.bearing.isin(given.bearing[given.label != "healthy"]).to_numpy()
        if (others := ~labelled & ~same_fault).any():
            tuned = fine_tune(
                model,
                test.take(labelled),
                seed,
                learning_rate=3e-3,
                epochs=50,
                update_statistics=True,
            )
            scored["few-labels"] = tuned, test.take(others)
        pair = {"source": source, "target": target, "front_end": front_end, "seed": seed}
        rows += [pair | {"method": name} | _score(*each) for name, each in scored.items()]
    return rows


def _score(model: keras.Model, windows: Windows) -> dict[str, float]:
    probabilities, truth = predict_proba(model, windows), class_numbers(model, windows)
    by_recording = pd.DataFrame(probabilities).groupby([windows.origin.recording, truth]).mean()
    right = by_recording.idxmax(axis=1) == by_recording.index.get_level_values(1)
    return {
        "recordings_right": float(right.mean()),
        "windows_right": float(np.mean(probabilities.argmax(axis=1) == truth)),
    }
