"""The leakage ladder: one model and one task, under ever stricter splits.

The task is the type of fault: inner, outer or ball. Healthy is left out, because CWRU has one
healthy bearing, which cannot be both trained on and held out.
"""

from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import Any

from bearing_tf.datasets.simulator import make_assorted_faults
from bearing_tf.diagnosis.classifier import Settings, evaluate
from bearing_tf.diagnosis.rivals import plain_accuracy
from bearing_tf.diagnosis.splits import (
    Windows,
    cut_windows,
    leaked_share,
    leaky_random_split,
    split_by_bearing,
    split_in_time,
)
from bearing_tf.diagnosis.training import train_classifier
from bearing_tf.experiments.diagnosis import ten_classes
from bearing_tf.experiments.sweep import Row
from bearing_tf.signals import Recording

RUNGS = ("random windows", "split in time", "held-out load", "held-out bearing", "simulator only")
BY_FAULT: dict[str, Any] = {"label": attrgetter("fault")}


def folds(
    recordings: Sequence[Recording], rung: str, seed: int = 0
) -> Iterator[tuple[Windows, Windows]]:
    """The training and test windows of each of a rung's folds, all of one size."""
    faulty = [recording for recording in ten_classes(recordings) if recording.fault != "healthy"]
    if rung == "random windows":
        yield leaky_random_split(cut_windows(faulty, 100, **BY_FAULT), seed)
    elif rung == "split in time":
        yield split_in_time(faulty, counts=(70, 1, 30), **BY_FAULT)[::2]
    elif rung == "held-out load":
        for load in sorted({recording.load_hp or 0 for recording in faulty}):
            train = [recording for recording in faulty if recording.load_hp != load]
            test = [recording for recording in faulty if recording.load_hp == load]
            yield cut_windows(train, 70, **BY_FAULT), cut_windows(test, 70, **BY_FAULT)
    elif rung == "held-out bearing":
        for size in sorted({recording.diameter_in or 0 for recording in faulty}):
            held_out = [str(each.bearing) for each in faulty if each.diameter_in == size]
            yield split_by_bearing(faulty, held_out, 70, **BY_FAULT)
    elif rung == "simulator only":
        simulated = make_assorted_faults(faulty[0], seed=seed)
        yield cut_windows(simulated, 5, **BY_FAULT), cut_windows(faulty, 70, **BY_FAULT)
    else:
        raise ValueError(f"rung must be one of {', '.join(RUNGS)}, but is {rung!r}.")


def climb(recordings: Sequence[Recording], rung: str, seed: int = 0) -> list[Row]:
    """A row for each fold and method: the LSTM on spectra, on envelopes, and the plain baseline."""
    rows = []
    for fold, (train, test) in enumerate(folds(recordings, rung, seed)):
        accuracies = {
            name: evaluate(train_classifier(train, Settings(front_end=name), seed), test)[
                "accuracy"
            ]
            for name in ("spectrum", "envelope")
        }
        accuracies["plain-features"] = plain_accuracy(train, test, seed)
        shared = {"rung": rung, "fold": fold, "seed": seed, "leaked": leaked_share(train, test)}
        rows += [shared | {"method": name, "accuracy": value} for name, value in accuracies.items()]
    return rows
