"""How much a score owes to leakage: one model and one task, under ever stricter split protocols.

The task is the type of fault: inner, outer or ball. Healthy is left out, because CWRU has one
healthy bearing, which cannot be both trained on and held out.
"""

from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import Any

import numpy as np

from bearing_tf.datasets.simulator import make_assorted_faults
from bearing_tf.diagnosis.classifier import Settings, evaluate
from bearing_tf.diagnosis.own_data.baseline import plain_accuracy
from bearing_tf.diagnosis.splits import Windows, cut_windows, leaked_share, split_in_time
from bearing_tf.diagnosis.training import train_classifier
from bearing_tf.experiments.diagnosis import ten_classes
from bearing_tf.experiments.sweep import Row
from bearing_tf.signals import Recording

SPLITS = ("random windows", "split in time", "held-out load", "held-out bearing", "simulator only")
BY_FAULT: dict[str, Any] = {"label": attrgetter("fault")}


def folds(
    recordings: Sequence[Recording], split: str, seed: int = 0
) -> Iterator[tuple[Windows, Windows]]:
    """The training and test windows of each of a split protocol's folds, all of one size."""
    faulty = [recording for recording in ten_classes(recordings) if recording.fault != "healthy"]
    if split == "random windows":
        windows = cut_windows(faulty, 100, **BY_FAULT)  # the common mistake, here to be measured
        yield windows.split(np.random.default_rng(seed).random(len(windows.samples)) < 0.3)
    elif split == "split in time":
        yield split_in_time(faulty, counts=(70, 1, 30), **BY_FAULT)[::2]
    elif split in ("held-out load", "held-out bearing"):
        # One bearing of each fault has each size of pit.
        group = attrgetter("load_hp" if split == "held-out load" else "diameter_in")
        windows = cut_windows(faulty, 70, **BY_FAULT)
        groups = windows.origin.recording.map({each.name: group(each) for each in faulty})
        yield from (windows.split(groups == held_out) for held_out in sorted(set(groups)))
    elif split == "simulator only":
        simulated = make_assorted_faults(faulty[0], seed=seed)
        yield cut_windows(simulated, 5, **BY_FAULT), cut_windows(faulty, 70, **BY_FAULT)
    else:
        raise ValueError(f"split must be one of {', '.join(SPLITS)}, but is {split!r}.")


def score_split(recordings: Sequence[Recording], split: str, seed: int = 0) -> list[Row]:
    """A row for each fold and method: the LSTM on spectra, on envelopes, and extra trees."""
    rows = []
    for fold, (train, test) in enumerate(folds(recordings, split, seed)):
        accuracies = {}
        for name in ("spectrum", "envelope"):
            model = train_classifier(train, Settings(front_end=name), seed)
            accuracies[name] = evaluate(model, test)["accuracy"]
        accuracies["plain-features"] = plain_accuracy(train, test, seed)
        shared = {"split": split, "fold": fold, "seed": seed, "leaked": leaked_share(train, test)}
        rows += [shared | {"method": name, "accuracy": value} for name, value in accuracies.items()]
    return rows
