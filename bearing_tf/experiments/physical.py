"""Score the envelope diagnosis: on the simulator, where its thresholds were set, and on CWRU."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from bearing_tf.datasets import Rig, make_recording
from bearing_tf.diagnosis.envelope import diagnose
from bearing_tf.signals import BEARINGS, Recording


def make_machine(fault: str, seed: int) -> Recording:
    """A random simulated machine with what misleads an analyst.

    It has shaft harmonics, mains hum, a gear mesh with sidebands, and a stated speed up to 3% off.
    """
    rng = np.random.default_rng(seed)
    rate_hz = float(rng.choice([12_000, 20_000, 25_600, 48_000]))
    rig = Rig(
        rng.uniform(900, 3000),
        orders=list(BEARINGS.values())[rng.integers(len(BEARINGS))],
        resonance_hz=rate_hz * rng.uniform(0.12, 0.4),
        damping=rng.uniform(0.02, 0.1),
        slip=rng.uniform(0.002, 0.02),
        sample_rate_hz=rate_hz,
    )
    impact_g = float(np.exp(rng.uniform(np.log(1), np.log(10))))
    clean = make_recording(
        fault, rig=rig, impact_g=impact_g, duration_s=rng.uniform(2, 6), seed=seed
    )
    shaft_hz, mains_hz, teeth = rig.shaft_rpm / 60, rng.choice([50, 60]), rng.integers(17, 60)
    tones_hz = [
        *shaft_hz * np.arange(1, 7),
        *mains_hz * np.array([1, 2, 3, 6]),
        *shaft_hz * (teeth + np.arange(-3, 4)),
    ]
    times_s = np.arange(len(clean.signal)) / rate_hz
    tones = sum(
        rng.uniform(0, 0.6) * np.sin(2 * np.pi * (hz * times_s + rng.random())) for hz in tones_hz
    )
    return replace(
        clean,
        name=f"{clean.name} {seed}",
        signal=clean.signal + tones,
        shaft_rpm=rig.shaft_rpm * rng.uniform(0.97, 1.03),
    )


def verdicts(recordings: Iterable[Recording]) -> pd.DataFrame:
    """A row for each recording: what it has, and what the envelope diagnosis says."""
    return pd.DataFrame(
        {
            "recording": each.name,
            "fault": each.fault,
            "label": each.label,
            "verdict": diagnose(each).verdict,
        }
        for each in recordings
    )
