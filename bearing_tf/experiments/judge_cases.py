"""The cases that the classifier learns from: simulated machines and real rigs, often badly recorded."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import joblib
import numpy as np
import pandas as pd
import scipy.signal
from tqdm import tqdm

from bearing_tf.datasets import load_cwru, load_hit_sm, load_mfpt, make_machine
from bearing_tf.diagnosis.envelope.quality import REVOLUTIONS_FOR_HEALTHY, lacking
from bearing_tf.signals import FAULTS, Recording
from bearing_tf.signals.evidence import gather
from bearing_tf.signals.lines import SLIP
from bearing_tf.signals.speed import SPEED_ERROR

SIMULATED = "simulated"
MACHINES = 6000
MIX = ("healthy",) * 8 + FAULTS * 4 + ("rough",) * 2 + ("mimic",) * 3
TWO_FAULTS = 0.15  # of the simulated bearings that have one
EXCERPTS = {"healthy": 60} | dict.fromkeys(FAULTS, 10)  # real healthy recordings are few

Rigs = Mapping[str, Sequence[Recording]]


def load_rigs() -> Rigs:
    """The four real rigs.

    Example:
        >>> from bearing_tf.experiments import load_rigs
        >>> len(load_rigs()["MFPT"])  # doctest: +SKIP
        14
    """
    return {
        "CWRU": load_cwru(),
        "HIT-SM SpectraQuest": load_hit_sm("spectraquest"),
        "HIT-SM self-built": load_hit_sm("self_built"),
        "MFPT": load_mfpt(),
    }


def simulated_cases(machines: int = MACHINES) -> pd.DataFrame:
    """A row of `as_case` for each machine, with the answers to teach: `is_outer` and so on."""
    tasks = (joblib.delayed(_simulated_case)(seed) for seed in range(machines))
    rows = joblib.Parallel(return_as="generator")(tasks)
    return pd.DataFrame(tqdm(rows, "simulating", machines, leave=False, disable=None))


def real_cases(rigs: Rigs, seed: int = 0) -> pd.DataFrame:
    """The same for random excerpts of each real recording."""
    rng, rows = np.random.default_rng(seed), []
    for rig, recordings in rigs.items():
        for each in recordings:
            rows += [_case(rig, excerpt(each, rng), rng) for _ in range(EXCERPTS[str(each.fault)])]
    return pd.DataFrame(rows)


def as_case(rig: str, recording: Recording) -> dict[str, Any]:
    """The features, whose names hold a space, and what else the fitting needs to know."""
    evidence = gather(recording)
    columns = {
        "rig": rig,
        "fault": recording.fault,
        "good_signal": not lacking(recording, evidence),
        "measured_rpm": evidence.shaft_rpm,
        "impacts": evidence.unexplained.strength,
        "synchronous_impacts": evidence.strongest.strength,
    }
    return columns | evidence.features


def features_of(cases: pd.DataFrame) -> dict[str, np.ndarray]:
    return {name: cases[name].to_numpy() for name in cases if " " in name}


def low_passed(
    recording: Recording, hertz: float, order: int, noise: float, rng: np.random.Generator
) -> Recording:
    """As through a dull sensor, with the recorder's own noise at this share of the RMS."""
    low_pass = scipy.signal.butter(order, hertz, fs=recording.sample_rate_hz, output="sos")
    signal = scipy.signal.sosfilt(low_pass, recording.signal)
    return replace(recording, signal=signal + rng.normal(0, noise * signal.std(), len(signal)))


def excerpt(
    recording: Recording, rng: np.random.Generator, revolutions: float | None = None
) -> Recording:
    """A random part. By default it spans enough revolutions to be called healthy if the whole does."""
    samples = len(recording.signal)
    shortest = int(1.2 * REVOLUTIONS_FOR_HEALTHY * samples / recording.turns)
    length = int(rng.integers(min(shortest, samples), samples + 1))
    if revolutions:
        length = min(samples, round(revolutions * samples / recording.turns))
    start = rng.integers(samples - length + 1)
    return replace(recording, signal=recording.signal[start : start + length])


def _simulated_case(seed: int) -> dict[str, Any]:
    rng, condition, second = np.random.default_rng(seed), MIX[seed % len(MIX)], None
    if condition in FAULTS and rng.random() < TWO_FAULTS:
        second = str(rng.choice([each for each in FAULTS if each != condition]))
    return _case(SIMULATED, make_machine(condition, seed, second), rng, second)


def _case(
    rig: str, recording: Recording, rng: np.random.Generator, second_fault: str | None = None
) -> dict[str, Any]:
    """The stated speed is a little off. A quarter get a far worse one, a dull sensor or no geometry."""
    true_rpm = recording.shaft_rpm
    assert true_rpm
    mishap = rng.choice(["none", "speed", "dull", "geometry"], p=[0.76, 0.08, 0.08, 0.08])
    error = SPEED_ERROR * rng.random() * float(rng.choice([0.05, 0.3, 0.95, 0.95]))
    if mishap == "speed":
        error = rng.uniform(SPEED_ERROR, 0.7)
    elif mishap == "dull":
        hertz, order = rng.uniform(500, 1500), int(rng.integers(4, 13))
        recording = low_passed(recording, hertz, order, 10 ** -rng.uniform(1.5, 4), rng)
    elif mishap == "geometry":
        recording = replace(recording, orders=None)
    case = as_case(
        rig, replace(recording, shaft_rpm=true_rpm * np.exp(error * rng.choice([-1, 1])))
    )
    # At a wrong speed no fault should be named, since a right name would be luck.
    nameable = recording.orders and abs(np.log(case["measured_rpm"] / true_rpm)) < 2 * SLIP
    faults = {recording.fault, second_fault} if nameable else set()
    return case | {f"is_{fault}": fault in faults for fault in FAULTS}
