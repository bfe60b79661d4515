"""CWRU: a 2 HP motor whose drive-end bearing was given one seeded fault, run at four loads.

From the Case Western Reserve University Bearing Data Center. These 48 recordings cover twelve
physical bearings: one healthy, and faults of several sizes on the inner race, a ball, or the
outer race at 6 o'clock. The healthy ones are sampled at 48 kHz and the others at 12 kHz.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bearing_tf.datasets.public.listed import (
    fetch_listed,
    find_files,
    listed_contents,
    variables_of,
)
from bearing_tf.datasets.simulator import Rig, make_recording
from bearing_tf.signals import BEARINGS, Recording
from bearing_tf.storage import PathLike, data_set_folder

URL = "https://engineering.case.edu/sites/default/files/{file}"
_SHORTEST_S = 5.0  # the shortest published recording is just over this


def load_cwru_table() -> pd.DataFrame:
    """What each of the 48 files holds, with its published size and checksum."""
    return pd.read_csv(Path(__file__).with_name("cwru-files.csv"))


def fetch_cwru(folder: PathLike | None = None) -> Path:
    """Download those of the 48 files (150 MB) that `folder` lacks. Returns the folder.

    Args:
        folder: By default its own, within `BEARING_TF_DATA`.

    Example:
        >>> from bearing_tf.datasets import fetch_cwru
        >>> fetch_cwru()  # doctest: +SKIP
    """
    return fetch_listed(data_set_folder("cwru", folder), load_cwru_table(), URL)


def load_cwru(
    folder: PathLike | None = None, *, loads_hp: Any = range(4), simulated: bool = False
) -> list[Recording]:
    """The drive-end recordings, each at its true sample rate. It never downloads.

    Args:
        folder: A folder or zip with `97.mat` and the rest somewhere inside. By default, `cwru` in
            the data folder.
        loads_hp: Which of the loads 0 to 3.
        simulated: Make stand-ins with the same faults, speeds and sample rates instead.

    Example:
        >>> from bearing_tf.datasets import load_cwru
        >>> len(load_cwru(loads_hp=[1], simulated=True))
        12
    """
    table = load_cwru_table()
    if unknown := set(loads_hp) - set(table.load_hp):
        raise ValueError(f"CWRU's loads are 0, 1, 2 and 3 HP; there is no {unknown.pop()}.")
    root = data_set_folder("cwru", folder)
    recordings = []
    with find_files(root, [] if simulated else table.file) as files:
        for row in table[table.load_hp.isin(loads_hp)].itertuples():
            diameter_in = None if row.fault == "healthy" else row.diameter_in
            signal, shaft_rpm = _simulate(row) if simulated else _read(row, files, root)
            recordings.append(
                Recording(
                    f"simulated {row.file}" if simulated else row.file,
                    signal,
                    row.sample_rate_hz,
                    shaft_rpm,
                    row.fault,
                    diameter_in,
                    row.load_hp,
                    BEARINGS["6205"],
                    bearing=f"{row.fault} {diameter_in or ''}".strip(),
                    unit="g",
                )
            )
    return recordings


def file_contents() -> Iterator[tuple[str, bytes]]:
    """The name and bytes of each of the 48 files that the data folder holds."""
    return listed_contents(data_set_folder("cwru"), load_cwru_table().file)


def _read(row: Any, files: dict[str, Any], root: Path) -> tuple[np.ndarray, float]:
    """The content is checked and not the checksum, since a user's copy may have been resaved."""
    # 99.mat also holds the signal of 98.mat, and the files from 3001 on have other numbers inside.
    number = {3001: 56, 3002: 57, 3003: 58, 3004: 59, 3005: 48, 3006: 49, 3007: 50, 3008: 51}
    stem = int(Path(row.file).stem)
    prefix = f"X{number.get(stem, stem):03d}"
    with variables_of(row.file, files, root, "cwru", URL.format(file=row.file)) as variables:
        signal = variables[f"{prefix}_DE_time"].ravel().astype(np.float32)
        if len(signal) < _SHORTEST_S * row.sample_rate_hz or not 0 < signal.std() < np.inf:
            raise ValueError("the signal is too short, flat or not finite")
    return signal, float(np.ravel(variables.get(f"{prefix}RPM", row.nominal_rpm))[0])


def _simulate(row: Any) -> tuple[np.ndarray, float]:
    """Each physical bearing rings at a pitch of its own, which the load shifts a little."""
    size = round(np.nan_to_num(row.diameter_in) / 0.007)
    place = ["healthy", "inner", "ball", "outer"].index(row.fault)
    rig = Rig(
        row.nominal_rpm,
        orders=BEARINGS["6205"],
        resonance_hz=900 + 210 * (3 * size + place - 3) + 15 * row.load_hp,
        damping=0.05,
        noise_g=0.1 * np.sqrt(row.sample_rate_hz / 12_000),
        sample_rate_hz=row.sample_rate_hz,
    )
    seed = int(Path(row.file).stem)
    recording = make_recording(row.fault, rig=rig, impact_g=1.0, duration_s=10, seed=seed)
    return recording.signal, row.nominal_rpm
