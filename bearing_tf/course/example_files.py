"""Simulated files, as a logger writes them, for a reader who has none at hand."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from bearing_tf.datasets import Rig, make_recording, make_run
from bearing_tf.signals import BEARINGS


class ExampleFiles(NamedTuple):
    """One file, a manifest, the folders of three runs to failure, and that of a fourth."""

    path: Path
    manifest: Path
    failed_runs: list[Path]
    watched: Path


def example_files(folder: Path) -> ExampleFiles:
    """Write them. The shaft turns at 1,772 rpm in a 6205, and a run has a snapshot every hour."""
    rows = []
    for number, fault in enumerate(["inner", "outer", "healthy"] * 2 + ["inner"]):
        resonance_hz = 2000 + 700 * (number % 4)
        rig = Rig(1772, orders=BEARINGS["6205"], resonance_hz=resonance_hz, sample_rate_hz=12_800)
        signal = make_recording(fault, rig=rig, duration_s=3, seed=number).signal
        table = pd.DataFrame({"Time (ms)": np.arange(len(signal)) / 12.8, "Accel (g)": 1 + signal})
        text = table.to_csv(
            sep=";", decimal=",", index=False, float_format="%.4f", lineterminator="\n"
        )
        path = folder / f"simulated_pump_{number}.csv"
        path.write_text(f"Logger 7, SIMULATED\n{text}")
        rows.append((path.name, 1772, 6205, fault, f"pump {number}"))
    manifest = pd.DataFrame(rows[:-1], columns=["file", "rpm", "bearing", "label", "bearing_id"])
    manifest.to_csv(folder / "manifest.csv", index=False)
    runs = []
    for hours in (20, 24, 28, 25):
        runs.append(folder / f"simulated_run_{hours}")
        runs[-1].mkdir(exist_ok=True)
        run = make_run(70 + hours, 69 * 3600, rig=rig, interval_s=3600, seed=hours)
        for number, snapshot in enumerate(run.snapshots):
            np.save(runs[-1] / f"{number}.npy", snapshot[:, 0])
    return ExampleFiles(path, folder / "manifest.csv", runs[:3], runs[3])
