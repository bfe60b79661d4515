"""Score `diagnose` on rigs that its classifier was not fitted on, beside simpler ways to decide."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from bearing_tf.datasets import make_machine
from bearing_tf.diagnosis.envelope import diagnose
from bearing_tf.diagnosis.envelope.classifier import EnvelopeClassifier
from bearing_tf.experiments import baseline_pairs
from bearing_tf.experiments.envelope_fitting import fit_classifier, fit_trees, with_probabilities
from bearing_tf.experiments.judge_cases import (
    SIMULATED,
    Rigs,
    as_case,
    load_rigs,
    low_passed,
    real_cases,
    simulated_cases,
)
from bearing_tf.experiments.sweep import Row
from bearing_tf.signals import FAULTS, Recording

SPEED_ERRORS = {"speed 8% off": 0.08, "speed 20% off": 0.2}
RECORDER_NOISE = (0.001, 0.1)  # of the low-passed signal's RMS
_FRESH_MACHINES = range(1_000_000, 1_000_600)  # other seeds than the classifier learns from


class Material(NamedTuple):
    """What every seed of the protocol shares.

    Attributes:
        rigs: The real recordings.
        simulated: From `simulated_cases`, to fit on.
        lives: From `pronostia_rises`, to fit on.
        scored: From `scored_cases`.
    """

    rigs: Rigs
    simulated: pd.DataFrame
    lives: pd.DataFrame
    scored: pd.DataFrame


def load_material() -> Material:
    rigs = load_rigs()
    return Material(rigs, simulated_cases(), baseline_pairs.pronostia_rises(), scored_cases(rigs))


def scored_cases(rigs: Rigs) -> pd.DataFrame:
    """Each real recording under each `condition`, and fresh simulated machines."""
    rows = [
        as_case(rig, changed) | {"label": each.label, "condition": condition}
        for rig, recordings in rigs.items()
        for each in recordings
        for condition, changed in _conditions(each)
    ]
    for seed in _FRESH_MACHINES:
        made = make_machine((*FAULTS, *["healthy"] * 3)[seed % 6], seed)
        rows.append(as_case(SIMULATED, made) | {"label": made.label, "condition": "as recorded"})
    return pd.DataFrame(rows)


def leave_rigs_out(data: Material, seed: int = 0) -> list[Row]:
    """How often each method gives each verdict, on each rig, when fitted without that rig.

    The rows of the condition `with a baseline` also have a `status`.

    Args:
        data: What is fitted on and scored.
        seed: For the excerpts of the real recordings, and the trees.
    """
    rigs, simulated, lives, scored = data
    cases = pd.concat([simulated, real_cases(rigs, seed)], ignore_index=True)
    rises = pd.concat([lives, baseline_pairs.rises(rigs, seed)])
    from_simulator = fit_trees(simulated, seed)
    answers = []
    for rig, test in scored.groupby("rig", sort=False):
        kept = (cases.rig != rig) | (cases.rig == SIMULATED)
        classifier = fit_classifier(cases[kept], rises[rises.rig != rig], seed)
        others = scored[~scored.rig.isin([rig, SIMULATED]) & (scored.condition == "as recorded")]
        said = {
            "classifier": classifier.decide(with_probabilities(test, classifier)),
            "simulator-only": from_simulator.decide(with_probabilities(test, from_simulator)),
            "deepest-line": _deepest_line(others, test),
            "commonest": others.fault.mode()[0],
        }
        answers += [test.assign(method=method, verdict=each) for method, each in said.items()]
        answers.append(pd.DataFrame(_statuses(rig, rigs, classifier)))
    keys = ["method", "rig", "condition", "fault", "label", "verdict", "status"]
    counts = pd.concat(answers).value_counts(keys, sort=False, dropna=False).reset_index()
    return counts.assign(seed=seed).to_dict("records")


def _statuses(rig: str, rigs: Rigs, classifier: EnvelopeClassifier) -> Iterator[Row]:
    """For each recording that has a baseline: its status with that, and without."""
    for each, earlier in baseline_pairs.pairs(rig, rigs.get(rig, [])):
        for method, baseline in (("classifier", earlier), ("no-baseline", None)):
            found = diagnose(each, classifier, baseline=baseline)
            row = {
                "rig": rig,
                "condition": "with a baseline",
                "fault": each.fault,
                "label": each.label,
            }
            yield row | {"method": method, "verdict": found.verdict, "status": found.status}


def _conditions(recording: Recording) -> Iterator[tuple[str, Recording]]:
    assert recording.shaft_rpm
    yield "as recorded", recording
    for (condition, error), sign in product(SPEED_ERRORS.items(), (-1, 1)):
        yield condition, replace(recording, shaft_rpm=recording.shaft_rpm * (1 + sign * error))
    for noise in RECORDER_NOISE:
        yield "low-passed", low_passed(recording, 1000, 8, noise, np.random.default_rng(0))


def _deepest_line(train: pd.DataFrame, test: pd.DataFrame) -> np.ndarray:
    """The textbook rule: name the deepest fault line above one depth; healthy below another.

    Both depths are fitted to give the most right, less three for each wrong.
    """

    def decide(cases: pd.DataFrame, healthy_below: float, fault_above: float) -> np.ndarray:
        depths = cases[[f"{fault} depth" for fault in FAULTS]].to_numpy()
        quiet = np.where(
            (depths.max(axis=1) < healthy_below) & cases.good_signal, "healthy", "unsure"
        )
        named = np.array(FAULTS)[depths.argmax(axis=1)]
        return np.where(depths.max(axis=1) > fault_above, named, quiet)

    def merit(depths: tuple) -> float:
        said = decide(train, *depths)
        return np.sum(said == train.fault) - 3 * np.sum((said != train.fault) & (said != "unsure"))

    return decide(test, *max(product(np.arange(0, 1.5, 0.05), repeat=2), key=merit))
