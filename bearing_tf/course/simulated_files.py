"""Simulated files, as a logger writes them, for a reader who has none at hand."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from bearing_tf.datasets import Rig, make_recording
from bearing_tf.signals import BEARINGS

RATE_HZ, DURATION_S = 12_800, 3
_BEFORE = ("healthy", 0.0, 0.3)  # the fault, its impacts in g, and the noise in g
_AFTER = {
    "A": ("inner", 3.0, 0.3),
    "B": ("outer", 2.0, 0.3),
    "C": _BEFORE,
    "D": ("healthy", 0.0, 1.0),
    "E": ("inner", 1.0, 0.3),
    "F": ("outer", 0.7, 0.3),
    "G": ("inner", 6.0, 0.3),  # it is in no manifest
}


class ExampleFiles(NamedTuple):
    """A damaged pump's file, a manifest of six other pumps, and the first pump's baseline."""

    path: Path
    manifest: Path
    baseline: Path


def example_files(folder: Path) -> ExampleFiles:
    """Write a file from January, when all are sound, and one from March for each of seven pumps.

    Each has a 6205 at 1,730 rpm, though the manifest states 1,772.
    """
    rows: list[tuple] = []
    for number, (pump, after) in enumerate(_AFTER.items()):
        rig = Rig(1730, orders=BEARINGS["6205"], sample_rate_hz=RATE_HZ)
        for date, (fault, impact_g, noise_g) in (("2026-01-05", _BEFORE), ("2026-03-02", after)):
            rig = replace(rig, resonance_hz=2000 + 700 * (number % 4), noise_g=noise_g)
            made = make_recording(
                fault, rig=rig, impact_g=impact_g, duration_s=DURATION_S, seed=len(rows)
            )
            name = f"SIMULATED_{pump}_{date}.csv"
            _write(made.signal, folder / name)
            rows.append((name, f"SIMULATED pump {pump}", date, 1772, 6205, fault, pump))
    columns = ["file", "machine", "date", "rpm", "bearing", "label", "bearing_id"]
    pd.DataFrame(rows[:-2], columns=columns).to_csv(folder / "manifest.csv", index=False)
    return ExampleFiles(folder / rows[-1][0], folder / "manifest.csv", folder / rows[-2][0])


def _write(signal: np.ndarray, path: Path) -> None:
    time_ms = 1000 * np.arange(len(signal)) / RATE_HZ
    table = pd.DataFrame({"Time (ms)": time_ms, "Accel (g)": 1 + signal})
    text = table.to_csv(sep=";", decimal=",", index=False, float_format="%.4f", lineterminator="\n")
    path.write_text(f"Logger 7, SIMULATED\n{text}")
