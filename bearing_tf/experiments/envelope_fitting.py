"""Fit the classifier of `diagnose`, and choose its two thresholds on rigs that it was not fitted on."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier

from bearing_tf.diagnosis.envelope.classifier import (
    EnvelopeClassifier,
    Trees,
    fault_question,
    health_question,
)
from bearing_tf.experiments.judge_cases import SIMULATED, features_of
from bearing_tf.signals import FAULTS

WRONG_SHARE = 0.02  # of any one rig's healthy cases, and of its faulty ones
CANDIDATES = np.linspace(0.5, 0.99, 50)  # a verdict must be likelier than not

# Physics fixes the direction of some features, which keeps the trees sensible on strange rigs.
_SIGNS_OF_DAMAGE = (
    "depth",
    "flat",
    "unwhitened",
    "broad",
    "kurtosis",
    "resonance",
    "lines",
    "modulation",
)
_FOR_A_FAULT = (
    "depth 1",
    "flat",
    "unwhitened",
    "broad",
    "of strongest",
    "of unexplained",
    "from shaft",
)
_AGAINST_A_FAULT = ("from measured", "mains", "subharmonic")


def fit_trees(cases: pd.DataFrame, seed: int = 0) -> EnvelopeClassifier:
    """A classifier fitted on these rows of `judge_cases`, with thresholds of one half."""
    features = features_of(cases)
    faults = pd.concat([pd.DataFrame(fault_question(features, fault)) for fault in FAULTS])
    is_fault = np.concatenate([cases.answer == fault for fault in FAULTS])
    own = {
        name: name.endswith(_FOR_A_FAULT) - name.endswith(_AGAINST_A_FAULT)
        for name in faults
        if name.startswith(("stated", "measured"))
    }
    others = {name: -1 for name in faults if name.startswith("other fault")}
    health = pd.DataFrame(health_question(features))
    damage = {name: -1 for name in health if any(sign in name for sign in _SIGNS_OF_DAMAGE)}
    return EnvelopeClassifier(
        _boost(faults, is_fault, own | others, 4, seed),
        _boost(health, cases.answer == "healthy", damage, 3, seed),
    )


def fit_classifier(cases: pd.DataFrame, seed: int = 0) -> EnvelopeClassifier:
    """Fit on all the cases, with thresholds from folds that each leave one real rig out."""
    held_out = [
        with_probabilities(cases[cases.rig == rig], fit_trees(cases[cases.rig != rig], seed))
        for rig in sorted(set(cases.rig) - {SIMULATED})
    ]
    return replace(fit_trees(cases, seed), thresholds=choose_thresholds(pd.concat(held_out)))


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
