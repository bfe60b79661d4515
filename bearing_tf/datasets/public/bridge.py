"""Read any data set of the `bearing-datasets` package as `Recording`s or `Run`s.

That package downloads some seventy published data sets and stores each as one table with a row
for each signal. We keep them under `collections` in the data folder.
"""

from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

from bearing_tf.signals import FaultOrders, Recording, Run
from bearing_tf.signals.severity import UNITS
from bearing_tf.storage import PathLike, data_set_folder

_FAULT_NAMES = {"normal": "healthy", "rolling_element": "ball"}


def fetch_collection(name: str, folder: PathLike | None = None) -> Path:
    """Download and convert one data set, such as `xjtu_sy`. Returns its folder.

    Args:
        name: As the package `bearing-datasets` calls it.
        folder: By default `collections`, within `BEARING_TF_DATA`.

    Example:
        >>> from bearing_tf.datasets import fetch_collection
        >>> fetch_collection("xjtu_sy")  # doctest: +SKIP
    """
    package = _package()
    if name not in package.list_datasets():
        raise ValueError(
            f"bearing-datasets has no {name!r}; it has {', '.join(package.list_datasets())}."
        )
    try:
        return package.build(name, root=data_set_folder("collections", folder))
    except RuntimeError as error:  # how it reports a failed download
        raise OSError(str(error)) from None


def load_collection(
    name: str, where: str | None = None, *, folder: PathLike | None = None
) -> list[Recording]:
    """One `Recording` for each acceleration signal. It never downloads.

    A fact that the data set does not state is `None`. So is `fault` for a sensor that is not at
    the faulty part, and `shaft_rpm` for a recording whose speed is varied on purpose.

    Args:
        name: The package's name for the data set.
        where: A `DataFrame.query` on its table, such as `"channel == 'FE' and fs == 12000"`.
        folder: By default, `collections` in the data folder.

    Example:
        >>> from bearing_tf.datasets import load_collection
        >>> load_collection("cwru", "channel == 'FE'")  # doctest: +SKIP
    """
    dataset, table = _open(name, where, folder)
    recordings = []
    for row in table.to_dict("records"):
        stated = {key: value for key, value in row.items() if value not in ("unknown", "none")}
        orders = [stated.get(key, 0) for key in FaultOrders._fields]
        fault = stated.get("fault_type")
        if fault and (fault == "normal" or row["sensor_at_fault"]):
            fault = "+".join(_FAULT_NAMES.get(part, part) for part in fault.split("+"))
        else:
            fault = None
        steady = stated.get("speed_profile", "constant") == "constant"
        recordings.append(
            Recording(
                row["signal_id"],
                dataset.signal(row["signal_id"]).astype(np.float32),
                float(row["fs"]),
                stated.get("speed_rpm") if steady else None,
                fault,
                orders=FaultOrders(*orders) if all(orders) else None,
                bearing=stated.get("bearing_id"),
                channel=row["channel"],
                unit=stated["unit"] if stated.get("unit") in UNITS else None,
            )
        )
    return recordings


def load_collection_runs(
    name: str, where: str | None = None, *, folder: PathLike | None = None
) -> list[Run]:
    """One `Run` for each run to failure, with a channel for each accelerometer.

    Args:
        name, folder: As for `load_collection`.
        where: Choose runs or channels, such as `"run_id == 'test2' and channel == 'bearing1'"`.

    Example:
        >>> from bearing_tf.datasets import load_collection_runs
        >>> load_collection_runs("xjtu_sy")  # doctest: +SKIP
    """
    dataset, table = _open(name, where, folder)
    if not {"run_id", "time_s"} <= set(table):
        raise ValueError(f"{name} holds no runs to failure; use load_collection.")
    runs = []
    for run_id, rows in table.groupby("run_id", sort=False, observed=True):
        whole = len(rows) == rows.time_s.nunique() * rows.channel.nunique()
        if not whole or rows.fs.nunique() > 1 or rows.duplicated(["time_s", "channel"]).any():
            raise ValueError(
                f"The run {run_id} of {name} does not have each channel once at each time, at one "
                "sample rate; choose channels with `where`."
            )
        ids = rows.pivot(index="time_s", columns="channel", values="signal_id")
        ids, samples = ids[rows.channel.unique()], rows.n_samples.min()
        snapshots = np.empty((len(ids), samples, ids.shape[1]), np.float32)
        for (at, channel), signal_id in np.ndenumerate(ids.to_numpy()):
            snapshots[at, :, channel] = dataset.signal(signal_id, stop=samples)
        end_s = (rows.time_s + rows.get("rul_s", 0)).max()
        runs.append(Run(str(run_id), snapshots, ids.index.to_numpy(float), rows.fs.max(), end_s))
    return runs


def _package() -> ModuleType:
    try:
        import bearing_datasets
    except ModuleNotFoundError:
        raise ModuleNotFoundError(
            "This data set needs the package bearing-datasets: pip install bearing-datasets"
        ) from None
    return bearing_datasets


def _open(name: str, where: str | None, folder: PathLike | None) -> tuple[Any, pd.DataFrame]:
    root = data_set_folder("collections", folder)
    if not (root / name).is_dir():
        raise FileNotFoundError(f"No {name} in {root}. Run `bearing-tf download {name}`.")
    dataset = _package().open(name, root=root)
    table = dataset.metadata()
    if "quantity" in table:
        table = table[table.quantity == "acceleration"]
    table = table.query(where) if where else table
    if table.empty:
        raise ValueError(
            f"{name} has no acceleration signal" + (f" where {where}." if where else ".")
        )
    return dataset, table
