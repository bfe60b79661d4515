"""PRONOSTIA's runs as results are scored on them, and their simulated stand-ins."""

import zlib
from pathlib import Path

import numpy as np
import pandas as pd

from bearing_tf.datasets.public import pronostia
from bearing_tf.datasets.simulator import Rig, make_run
from bearing_tf.signals import Run

SOURCES = ("1_2", "1_4", "1_6", "1_7")  # the runs that the TR-CNN paper learns from


def load_onsets() -> pd.DataFrame:
    """The table that only scores, indexed by bearing.

    `onset_s` is the time of the last healthy snapshot, and `end_s` that of the last one used.
    `labelled_by` is `paper` for four onsets and `model` for the others, which are model-labelled:
    the last lasting step in RMS, read off a plot.

    Example:
        >>> from bearing_tf.datasets import load_onsets
        >>> float(load_onsets().onset_s["1_2"])
        8250.0
    """
    path = Path(__file__).with_name("pronostia-onsets.csv")
    table = pd.read_csv(path, dtype={"bearing": str}, index_col="bearing")
    return table.assign(
        onset_s=table.last_healthy * pronostia.INTERVAL_S,
        end_s=(table.snapshots - 1) * pronostia.INTERVAL_S,
    )


def load_benchmark_run(bearing: str, *, simulated: bool = False) -> Run:
    """A run of the table, cut where the table ends it.

    Args:
        bearing: Its name, such as `"2_1"`.
        simulated: Make a stand-in with the run's length, onset, speed and load instead.

    Example:
        >>> from bearing_tf.datasets import load_benchmark_run
        >>> len(load_benchmark_run("2_7", simulated=True))
        230
    """
    table = load_onsets()
    if bearing not in table.index:
        raise ValueError(f"bearing must be one of {', '.join(table.index)}, but is {bearing!r}.")
    row = table.loc[bearing]
    if not simulated:
        return pronostia.load_pronostia(bearing).until(row.end_s)
    seed = zlib.crc32(bearing.encode())
    shaft_rpm, load_n = pronostia.CONDITIONS[bearing[0]]
    resonance_hz, growth = np.random.default_rng(seed).uniform((2500, 4), (3500, 6))
    return make_run(
        row.snapshots,
        row.onset_s,
        rig=Rig(shaft_rpm, load_n, resonance_hz=resonance_hz),
        impact_g=(4.0, 4.0 * growth),
        name=bearing,
        seed=seed,
    )
