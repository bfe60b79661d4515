"""Score `diagnose` on rigs that its classifier was not fitted on, beside simpler ways to decide."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from bearing_tf.datasets import make_machine
from bearing_tf.diagnosis.envelope import diagnose
from bearing_tf.experiments.envelope_fitting import fit_classifier, fit_trees, with_probabilities
from bearing_tf.experiments.judge_cases import (
    SIMULATED,
    Rigs,
    as_case,
    low_passed,
    real_cases,
)
from bearing_tf.experiments.sweep import Row
from bearing_tf.signals import FAULTS, Recording

SPEED_ERRORS = (-0.1, -0.06, 0.06, 0.1)
_FRESH_MACHINES = range(
    1_000_000, 1_000_600
)  # other seeds than those that the classifier learns from


def verdicts(recordings: Iterable[Recording]) -> pd.DataFrame:
    """A row for each recording: what it has, and what `diagnose` says with the shipped classifier."""
    return pd.DataFrame(
        {
            "recording": each.name,
            "fault": each.fault,
            "label": each.label,
            "verdict": diagnose(each).verdict,
        }
        for each in recordings
    )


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


def leave_rigs_out(data: tuple[Rigs, pd.DataFrame, pd.DataFrame], seed: int = 0) -> list[Row]:
    """How often each method gives each verdict, on each rig, when fitted without that rig.

    Args:
        data: The rigs, the simulated cases to fit on, and `scored_cases`.
        seed: For the excerpts of the real recordings, and the trees.
    """
    rigs, simulated, scored = data
    real, from_simulator = real_cases(rigs, seed), fit_trees(simulated, seed)
    rows: list[Row] = []
    for rig, test in scored.groupby("rig", sort=False):
        classifier = fit_classifier(
            pd.concat([simulated, real[real.rig != rig]], ignore_index=True), seed
        )
        others = scored[~scored.rig.isin([rig, SIMULATED]) & (scored.condition == "as recorded")]
        said = {
            "classifier": classifier.decide(with_probabilities(test, classifier)),
            "simulator-only": from_simulator.decide(with_probabilities(test, from_simulator)),
            "deepest-line": _deepest_line(others, test),
            "commonest": others.fault.mode()[0],
        }
        for method, verdict in said.items():
            keys = ["rig", "condition", "fault", "label", "verdict"]
            counts = test.assign(verdict=verdict).value_counts(keys, sort=False).reset_index()
            rows += counts.assign(method=method, seed=seed).to_dict("records")
    return rows


def _conditions(recording: Recording) -> Iterator[tuple[str, Recording]]:
    assert recording.shaft_rpm
    yield "as recorded", recording
    for error in SPEED_ERRORS:
        yield "wrong speed", replace(recording, shaft_rpm=recording.shaft_rpm * (1 + error))
    yield "low-passed", low_passed(recording, 1000, 8, 0.001, np.random.default_rng(0))


def _deepest_line(train: pd.DataFrame, test: pd.DataFrame) -> np.ndarray:
    """The textbook rule: name the deepest fault line above one depth; healthy below another.

    Both depths are fitted to give the most right, less three for each wrong.
    """

    def decide(cases: pd.DataFrame, healthy_below: float, fault_above: float) -> np.ndarray:
        depths = cases[[f"{fault} stated depth 1" for fault in FAULTS]].to_numpy()
        quiet = np.where(
            (depths.max(axis=1) < healthy_below) & cases.good_signal, "healthy", "unsure"
        )
        named = np.array(FAULTS)[depths.argmax(axis=1)]
        return np.where(depths.max(axis=1) > fault_above, named, quiet)

    def merit(depths: tuple) -> float:
        said = decide(train, *depths)
        return np.sum(said == train.fault) - 3 * np.sum((said != train.fault) & (said != "unsure"))

    return decide(test, *max(product(np.arange(0, 1.5, 0.05), repeat=2), key=merit))
