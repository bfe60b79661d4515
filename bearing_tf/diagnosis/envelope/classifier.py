"""The classifier behind `diagnose`: from the evidence to a probability for each verdict.

`docs/envelope-classifier.md` is its model card. It is two sets of boosted trees.
One is asked about each fault in turn, so that what it learns from one fault serves the others.
The other is asked whether the bearing is healthy.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import scipy.special

from bearing_tf.signals import FAULTS
from bearing_tf.storage import PathLike, atomic_path

WEIGHTS = Path(__file__).with_name("classifier.npz")

# By name, one number or an array with one for each recording.
Features = Mapping[str, Any]


class Thresholds(NamedTuple):
    """Every fitted limit of `diagnose`. `docs/envelope-classifier.md` says how each is chosen.

    Attributes:
        fault, healthy: The least probability for naming a fault, and for `healthy`.
        impacts: The strength above which impacts are too strong for a sound machine, if neither the
            shaft nor the mains explains them.
        synchronous_impacts: The same for impacts at any rate, a multiple of the shaft's speed too.
        floor_scatter_db, lines_scatter_db: How far the noise floor, and the harmonics, of a sound
            machine rise over its baseline by chance.
        floor_clear_db, lines_clear_db: The rise that is clear enough for an alert.
    """

    fault: float = 0.5
    healthy: float = 0.5
    impacts: float = np.inf
    synchronous_impacts: float = np.inf
    floor_scatter_db: float = 0
    lines_scatter_db: float = 0
    floor_clear_db: float = np.inf
    lines_clear_db: float = np.inf


def fault_question(features: Features, fault: str) -> dict[str, Any]:
    """One fault's own features, and the machine's."""
    own = {
        name.replace(fault, "own"): value
        for name, value in features.items()
        if name.startswith(fault) or not name.startswith(FAULTS)
    }
    return own | {each: np.full_like(own["own depth"], each == fault) for each in FAULTS}


def health_question(features: Features) -> dict[str, Any]:
    """The machine's features, and the strongest of the three faults'."""
    shared = {name: value for name, value in features.items() if not name.startswith(FAULTS)}
    for name in ("depth", "flat", "unwhitened", "broad", "prominence"):
        shared[f"fault {name}"] = np.max([features[f"{each} {name}"] for each in FAULTS], axis=0)
    return shared


class Trees(NamedTuple):
    """Boosted decision trees as plain arrays, with one entry for each node but for the first three.

    They run in NumPy, since importing scikit-learn would double the command's time and its own
    models can only be stored as pickles. A leaf's children are the leaf itself.
    """

    names: np.ndarray
    baseline: np.ndarray
    roots: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    left: np.ndarray
    right: np.ndarray
    value: np.ndarray

    def probability(self, question: Features) -> np.ndarray:
        """Of a yes, shape `(recordings,)`."""
        rows = np.column_stack([question[name] for name in self.names])
        nodes = np.tile(self.roots, (len(rows), 1))
        while (self.left[nodes] != nodes).any():
            small = np.take_along_axis(rows, self.feature[nodes], 1) <= self.threshold[nodes]
            nodes = np.where(small, self.left[nodes], self.right[nodes])
        return scipy.special.expit(self.baseline + self.value[nodes].sum(axis=1))


@dataclass(frozen=True, eq=False)
class EnvelopeClassifier:
    """Two sets of trees, and the thresholds that go with them.

    Attributes:
        fault_trees, health_trees: Answer `fault_question` and `health_question`.
        thresholds: For the probabilities, and for the status.
    """

    fault_trees: Trees
    health_trees: Trees
    thresholds: Thresholds = field(default_factory=Thresholds)

    def probabilities(self, features: Features) -> dict[str, np.ndarray]:
        """For each verdict. `unsure` has what is left: damage of no known type, or a poor signal.

        They sum to 1, unless several faults are each likelier than not: a bearing can have two.
        """
        found = {
            fault: self.fault_trees.probability(fault_question(features, fault))
            * features["machine geometry"]
            for fault in FAULTS
        }
        found["healthy"] = self.health_trees.probability(health_question(features))
        lesser = np.sort([found[fault] for fault in FAULTS], axis=0)[:-1]
        total = sum(found.values()) - np.sum(lesser, axis=0, where=lesser > 0.5)
        found = {name: each / np.maximum(total, 1) for name, each in found.items()}
        return found | {"unsure": np.maximum(1 - total, 0)}

    def decide(self, probabilities: Features) -> np.ndarray:
        """The verdicts."""
        faults = np.column_stack([probabilities[fault] for fault in FAULTS])
        named = faults.max(axis=1) >= self.thresholds.fault
        otherwise = np.where(
            probabilities["healthy"] >= self.thresholds.healthy, "healthy", "unsure"
        )
        return np.where(named, np.array(FAULTS)[faults.argmax(axis=1)], otherwise)

    def save(self, path: PathLike) -> None:
        """Write a `.npz` file."""
        arrays: dict[str, Any] = {"thresholds": self.thresholds}
        for part, trees in (("fault", self.fault_trees), ("health", self.health_trees)):
            arrays |= {f"{part} {name}": array for name, array in trees._asdict().items()}
        with atomic_path(path) as scratch, scratch.open("wb") as file:
            np.savez_compressed(file, **arrays)


@cache
def load_classifier(path: PathLike = WEIGHTS) -> EnvelopeClassifier:
    """The classifier that ships with the package, or one that `EnvelopeClassifier.save` wrote."""
    with np.load(path, allow_pickle=False) as arrays:
        fault, health = (
            Trees(*(arrays[f"{part} {name}"] for name in Trees._fields))
            for part in ("fault", "health")
        )
        return EnvelopeClassifier(fault, health, Thresholds(*arrays["thresholds"].tolist()))
