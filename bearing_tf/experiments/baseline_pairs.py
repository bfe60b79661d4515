"""Real recordings, each with a baseline from its own rig, to fit and score the comparison on."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from bearing_tf.datasets import load_benchmark_run, load_onsets
from bearing_tf.diagnosis.envelope.baseline import SPEED_RATIO
from bearing_tf.experiments.judge_cases import Rigs, excerpt
from bearing_tf.signals import Recording
from bearing_tf.signals.evidence import gather
from bearing_tf.signals.indicators import Indicators, noise_floor

EXCERPTS = 10  # of each sound pair, since those are few
SNAPSHOTS = 16  # of each PRONOSTIA run while it is sound, and as many after its onset
_FIRST_SNAPSHOT = 10  # a run's baseline; before it, the rig may still be starting


def pairs(rig: str, recordings: Sequence[Recording]) -> Iterator[tuple[Recording, Recording]]:
    """Each recording that has a healthy one at about its speed, and that baseline.

    A healthy recording with no such other is cut in two, with a gap. HIT-SM's files differ a
    hundredfold in scale, so there a faulty recording is scaled to its baseline's noise floor, and
    only its harmonics can rise.
    """

    def apart(first: Recording, second: Recording) -> float:
        return abs(np.log((first.shaft_rpm or np.nan) / (second.shaft_rpm or np.nan)))

    for each in recordings:
        healthy = [other for other in recordings if other.fault == "healthy" and other is not each]
        baseline = min(healthy, key=lambda other: apart(each, other), default=None)
        if baseline and apart(each, baseline) < np.log(SPEED_RATIO):
            if rig.startswith("HIT-SM"):
                rise = _floor(each).rise_over(_floor(baseline))
                each = replace(each, signal=each.signal * 10 ** (-rise.floor_db / 20))
            yield each, baseline
        elif each.fault == "healthy":
            half = int(0.495 * len(each.signal))
            late, early = each.signal[-half:], each.signal[:half]
            yield replace(each, signal=late), replace(each, signal=early)


def rises(rigs: Rigs, seed: int = 0) -> pd.DataFrame:
    """A row for equally long excerpts of each pair: `rig`, `fault`, `floor_db` and `lines_db`."""
    rng, rows = np.random.default_rng(seed), []
    for rig, recordings in rigs.items():
        for pair in pairs(rig, recordings):
            for _ in range(EXCERPTS if pair[0].fault == "healthy" else 1):
                revolutions = excerpt(min(pair, key=lambda each: each.turns), rng).turns
                now, before = (gather(excerpt(each, rng, revolutions)).indicators for each in pair)
                floor_db, lines_db = now.rise_over(before)
                rows.append((rig, pair[0].fault, floor_db, max(lines_db.values())))
    return pd.DataFrame(rows, columns=["rig", "fault", "floor_db", "lines_db"])


def pronostia_rises() -> pd.DataFrame:
    """The same for whole lives, which show how far a sound bearing's floor wanders over time.

    Only the first half of the time before the onset counts as sound, since some bearings wear slowly.
    A snapshot spans too few revolutions for an envelope spectrum, so there is no `lines_db`.
    """
    rows = []
    for bearing, onset in load_onsets().last_healthy.items():
        run = load_benchmark_run(bearing)
        spans = {"healthy": (_FIRST_SNAPSHOT + 1, onset // 2), "worn": (onset + 1, len(run) - 1)}
        for channel in np.moveaxis(run.snapshots, -1, 0):
            before = _floor(Recording(bearing, channel[_FIRST_SNAPSHOT], run.sample_rate_hz))
            for fault, span in spans.items():
                for at in np.linspace(*span, SNAPSHOTS, dtype=int):
                    now = _floor(Recording(bearing, channel[at], run.sample_rate_hz))
                    rows.append(("PRONOSTIA", fault, now.rise_over(before).floor_db))
    return pd.DataFrame(rows, columns=["rig", "fault", "floor_db"])


def _floor(recording: Recording) -> Indicators:
    return Indicators(noise_floor(recording.signal, recording.sample_rate_hz), {})
