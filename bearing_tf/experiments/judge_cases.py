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
from bearing_tf.signals.evidence import SPEED_ERROR, gather

SIMULATED = "simulated"
MACHINES = 8000
MIX = ("healthy",) * 8 + FAULTS * 4 + ("rough", "mimic") * 2 + ("stopped",)
EXCERPTS = {"healthy": 60} | dict.fromkeys(FAULTS, 5)  # real healthy recordings are few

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
    """A row for each machine: `rig`, its `fault`, the `answer` to teach, `good_signal` and features."""
    tasks = (joblib.delayed(_simulated_case)(seed) for seed in range(machines))
    rows = joblib.Parallel(return_as="generator")(tasks)
    return pd.DataFrame(tqdm(rows, "simulating", machines, leave=False, disable=None))


def real_cases(rigs: Rigs, seed: int = 0) -> pd.DataFrame:
    """The same for random excerpts of each real recording."""
    rng, rows = np.random.default_rng(seed), []
    for rig, recordings in rigs.items():
        for each in recordings:
            rows += [_case(rig, _excerpt(each, rng), rng) for _ in range(EXCERPTS[str(each.fault)])]
    return pd.DataFrame(rows)


def as_case(rig: str, recording: Recording) -> dict[str, Any]:
    evidence = gather(recording)
    columns = {
        "rig": rig,
        "fault": recording.fault,
        "good_signal": not lacking(recording, evidence),
    }
    return columns | evidence.features


def features_of(cases: pd.DataFrame) -> dict[str, np.ndarray]:
    return {name: cases[name].to_numpy() for name in cases.select_dtypes(float)}


def low_passed(
    recording: Recording, hertz: float, order: int, noise: float, rng: np.random.Generator
) -> Recording:
    """As through a dull sensor, with the recorder's own noise at this share of the RMS."""
    low_pass = scipy.signal.butter(order, hertz, fs=recording.sample_rate_hz, output="sos")
    signal = scipy.signal.sosfilt(low_pass, recording.signal)
    return replace(recording, signal=signal + rng.normal(0, noise * signal.std(), len(signal)))


def _simulated_case(seed: int) -> dict[str, Any]:
    return _case(SIMULATED, make_machine(MIX[seed % len(MIX)], seed), np.random.default_rng(seed))


def _excerpt(recording: Recording, rng: np.random.Generator) -> Recording:
    assert recording.shaft_rpm
    samples = len(recording.signal)
    shortest = int(
        1.2 * REVOLUTIONS_FOR_HEALTHY * recording.sample_rate_hz * 60 / recording.shaft_rpm
    )
    length = rng.integers(min(shortest, samples), samples + 1)
    start = rng.integers(samples - length + 1)
    error = SPEED_ERROR * rng.uniform(-1, 1) * rng.choice([0.1, 1])
    signal, rpm = recording.signal[start : start + length], recording.shaft_rpm * (1 + error)
    return replace(recording, signal=signal, shaft_rpm=rpm)


def _case(rig: str, recording: Recording, rng: np.random.Generator) -> dict[str, Any]:
    """A third are given a wrong speed, a dull sensor or no geometry."""
    assert recording.shaft_rpm
    healthy = recording.fault == "healthy"
    answer = recording.fault if healthy or recording.fault in FAULTS else "unsure"
    mishap = rng.choice(["none", "speed", "dull", "geometry"], p=[0.66, 0.18, 0.08, 0.08])
    if mishap == "speed":
        error = rng.uniform(0.05, 0.14) if rng.random() < 0.8 else rng.uniform(0.14, 0.7)
        rpm = recording.shaft_rpm * np.exp(error * rng.choice([-1, 1]))
        recording, answer = replace(recording, shaft_rpm=rpm), answer if healthy else "unsure"
    elif mishap == "dull":
        hertz, order, noise = (
            rng.uniform(500, 1500),
            rng.integers(4, 13),
            10 ** -rng.uniform(1.5, 4),
        )
        recording = low_passed(recording, hertz, int(order), noise, rng)
        answer = "unsure" if healthy else answer
    elif mishap == "geometry":
        recording, answer = replace(recording, orders=None), answer if healthy else "unsure"
    return as_case(rig, recording) | {"answer": answer}
