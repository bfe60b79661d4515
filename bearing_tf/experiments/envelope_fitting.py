"""Fit the classifier of `diagnose`, and choose its thresholds."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier

from bearing_tf.diagnosis.envelope.classifier import (
    EnvelopeClassifier,
    Thresholds,
    Trees,
    fault_question,
    health_question,
)
from bearing_tf.experiments.judge_cases import SIMULATED, features_of
from bearing_tf.signals import FAULTS

WRONG_SHARE = 0.02  # of any one rig's healthy cases, and of its faulty ones
CANDIDATES = np.linspace(0.5, 0.99, 50)  # a verdict must be likelier than not

# Physics fixes the direction of some features, which keeps the trees sensible on strange rigs.
_SIGNS_OF_DAMAGE = ("depth", "flat", "unwhitened", "broad", "prominence", "kurtosis", "resonance")
_FOR_A_FAULT = ("depth", "flat", "unwhitened", "broad", "of strongest", "from shaft")
_AGAINST_A_FAULT = ("slip", "mains", "series")


def fit_trees(cases: pd.DataFrame, seed: int = 0) -> EnvelopeClassifier:
    """A classifier fitted on these rows of `judge_cases`, with its thresholds not yet chosen."""
    features = features_of(cases)
    faults = pd.concat([pd.DataFrame(fault_question(features, fault)) for fault in FAULTS])
    is_fault = np.concatenate([cases[f"is_{fault}"] for fault in FAULTS])
    own = {f"own {name}": 1 for name in _FOR_A_FAULT} | {
        f"own {name}": -1 for name in _AGAINST_A_FAULT
    }
    health = pd.DataFrame(health_question(features))
    damage = {name: -1 for name in health if name.endswith(_SIGNS_OF_DAMAGE)}
    return EnvelopeClassifier(
        _boost(faults, is_fault, own, 4, seed),
        _boost(health, cases.fault == "healthy", damage, 3, seed),
    )


def fit_classifier(cases: pd.DataFrame, rises: pd.DataFrame, seed: int = 0) -> EnvelopeClassifier:
    """Fit the trees and every threshold.

    Args:
        cases: From `judge_cases`. The thresholds of probability come from folds that each leave
            one real rig out.
        rises: From `baseline_pairs.rises`.
        seed: For the trees.
    """
    held_out = [
        with_probabilities(cases[cases.rig == rig], fit_trees(cases[cases.rig != rig], seed))
        for rig in sorted(set(cases.rig) - {SIMULATED})
    ]
    sound = cases[cases.fault == "healthy"].groupby("rig")[["impacts", "synchronous_impacts"]]
    thresholds = Thresholds(*choose_thresholds(pd.concat(held_out)))._replace(
        **sound.quantile(1 - WRONG_SHARE).max().round(2).to_dict(),
        **choose_rises(rises),
    )
    return replace(fit_trees(cases, seed), thresholds=thresholds)


def choose_rises(rises: pd.DataFrame) -> dict[str, float]:
    """The thresholds for a rise over the baseline. Each comes from the rig that needs the highest.

    The scatter is the rise that one sound pair in ten exceeds. Many things raise the floor, so its
    rise is clear only when it is that of the median faulty bearing. Little but a defect raises the
    harmonics, so for them halfway from the scatter to that median is enough.
    """
    columns, sound = ["floor_db", "lines_db"], rises.fault == "healthy"
    scatter = rises[sound].groupby("rig")[columns].quantile(0.9).max()
    typical = rises[~sound].groupby("rig")[columns].median().max()
    found = {
        "floor_scatter_db": scatter.floor_db,
        "lines_scatter_db": scatter.lines_db,
        "floor_clear_db": typical.floor_db,
        "lines_clear_db": (scatter.lines_db + typical.lines_db) / 2,
    }
    return {name: round(float(each), 1) for name, each in found.items()}


def with_probabilities(cases: pd.DataFrame, classifier: EnvelopeClassifier) -> pd.DataFrame:
    """The cases with a column for each verdict. A poor signal is never `healthy`."""
    found = classifier.probabilities(features_of(cases))
    return cases.assign(**found | {"healthy": found["healthy"] * cases.good_signal})


def choose_thresholds(held_out: pd.DataFrame) -> tuple[float, float]:
    """The lowest at which no rig has more than `WRONG_SHARE` wrong faults, or wrong `healthy`."""
    groups = [held_out.rig, held_out.fault == "healthy"]

    def lowest(verdicts: Sequence[str]) -> float:
        probabilities = held_out[list(verdicts)]
        if_wrong = probabilities.max(axis=1) * (probabilities.idxmax(axis=1) != held_out.fault)
        for threshold in CANDIDATES:
            if (if_wrong >= threshold).groupby(groups).mean().max() <= WRONG_SHARE:
                break
        return round(float(threshold), 2)

    return lowest(FAULTS), lowest(["healthy"])


def _boost(
    rows: pd.DataFrame, answers: np.ndarray, directions: dict[str, int], depth: int, seed: int
) -> Trees:
    model = HistGradientBoostingClassifier(
        learning_rate=0.08,
        max_iter=200,
        max_depth=depth,
        max_features=0.3,
        max_bins=63,
        monotonic_cst=directions,
        early_stopping=False,
        random_state=seed,
    )
    return as_trees(model.fit(rows, answers))


def as_trees(model: HistGradientBoostingClassifier) -> Trees:
    """Copy a fitted model's nodes, which scikit-learn has no public name for."""
    trees = [predictor.nodes for (predictor,) in model._predictors]
    sizes = [len(tree) for tree in trees]
    roots, nodes = np.cumsum([0, *sizes[:-1]]), np.concatenate(trees)
    left, right = (
        np.where(nodes["is_leaf"], np.arange(len(nodes)), nodes[side] + np.repeat(roots, sizes))
        for side in ("left", "right")
    )
    names, baseline = model.feature_names_in_.astype(str), model._baseline_prediction.ravel()
    feature, threshold, value = nodes["feature_idx"], nodes["num_threshold"], nodes["value"]
    return Trees(names, baseline, roots, feature, threshold, left, right, value)
