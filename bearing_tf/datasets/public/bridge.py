"""Read any data set of the `bearing-datasets` package as `Recording`s or `Run`s.

That package downloads some seventy published data sets and stores each as one table with a row
for each signal. We keep them under `collections` in the data folder.
"""

import json
import re
import runpy
import shutil
import sys
import warnings
from pathlib import Path
from subprocess import CalledProcessError
from tokenize import TokenError
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

from bearing_tf.signals import FaultOrders, Recording, Run
from bearing_tf.signals.severity import UNITS
from bearing_tf.storage import PathLike, data_set_folder

_FAULT_NAMES = {"normal": "healthy", "rolling_element": "ball"}
# In a machine with a gearbox, only these places are known to turn at the stated speed.
_AT_STATED_SPEED = ("test_bearing", "support_bearing", "gearbox_bearing_input")


def fetch_collection(name: str, folder: PathLike | None = None) -> Path:
    """Download and convert one data set, such as `xjtu_sy`. Returns its folder.

    It first prints the size. It downloads nothing if the data set holds no acceleration, or if a
    program that is needed to unpack it is missing.

    Args:
        name: As the package `bearing-datasets` calls it.
        folder: By default `collections`, within `BEARING_TF_DATA`.

    Example:
        >>> from bearing_tf.datasets import fetch_collection
        >>> fetch_collection("xjtu_sy")  # doctest: +SKIP
    """
    package, root = _package(), data_set_folder("collections", folder)
    if name not in package.list_datasets():
        raise ValueError(
            f"bearing-datasets has no {name!r}; it has {', '.join(package.list_datasets())}."
        )
    if not (root / name / "manifest.json").exists():
        _check_download(name, root)
    try:
        return package.build(name, root=root)
    except (RuntimeError, CalledProcessError) as error:  # a failed download or unpacking
        raise OSError(str(error)) from None


def _check_download(name: str, root: Path) -> None:
    from bearing_datasets.build import load_spec

    spec = load_spec(name)
    root.mkdir(parents=True, exist_ok=True)
    free_gb = shutil.disk_usage(root).free / 1e9
    print(f"{name}: {spec['size']}. {root} has {free_gb:.1f} GB free.", file=sys.stderr)
    channels = runpy.run_path(spec["dir"] / "builder.py")["CHANNELS"]
    _check_acceleration(name, {channel["quantity"] for channel in channels.values()})
    lock = json.loads((spec["dir"] / "files.lock.json").read_text("utf-8"))
    # The list of files does not show that the zip of IMS holds a 7z archive.
    files = " ".join(file["name"].lower() for file in lock) + (".7z" if name == "ims" else "")
    # bsdtar reads only the first volume of a split RAR archive.
    needs = {r"\.part\d+\.rar": ["unrar"], r"\.7z": ["bsdtar"], r"\.rar": ["unrar", "bsdtar"]}
    for pattern, programs in needs.items():
        if re.search(pattern, files) and not any(map(shutil.which, programs)):
            raise OSError(f"Unpacking {name} needs {' or '.join(programs)}; install it first.")


def load_collection(
    name: str, where: str | None = None, *, folder: PathLike | None = None
) -> list[Recording]:
    """One `Recording` for each acceleration signal. It never downloads.

    What the data set does not state is `None`, as is `shaft_rpm` where the speed is varied on
    purpose. So are, with a warning, `fault` where the fault belongs to another sensor, and `orders`
    where a gearbox leaves the shaft in doubt. Volts with a stated sensitivity become g.

    Args:
        name: The package's name for the data set.
        where: A `DataFrame.query` on its table, such as `"channel == 'FE' and fs == 12000"`.
        folder: By default, `collections` in the data folder.

    Example:
        >>> from bearing_tf.datasets import load_collection
        >>> load_collection("cwru", "channel == 'FE'")  # doctest: +SKIP
    """
    dataset, whole, table = _open(name, where, folder)
    sensors = set(whole.sensor_location)  # of the whole set, so that `where` changes no label
    geared = "gearbox" in " ".join({*sensors, *whole.fault_location})
    recordings, unlabelled, in_doubt = [], set(), set()
    for row in table.to_dict("records"):
        stated = {key: value for key, value in row.items() if value not in ("unknown", "none")}
        fault = _fault(row, sensors)
        if "fault_type" in stated and not fault:
            unlabelled.add(row["channel"])
        orders = [stated.get(key, 0) for key in FaultOrders._fields]
        if all(orders) and geared and not row["sensor_location"].startswith(_AT_STATED_SPEED):
            in_doubt.add(row["channel"])
            orders = [0]
        steady = stated.get("speed_profile", "constant") == "constant"
        signal, unit = _signal(dataset, row)
        recordings.append(
            Recording(
                row["signal_id"],
                signal,
                float(row["fs"]),
                (steady and stated.get("speed_rpm")) or None,
                fault,
                orders=FaultOrders(*orders) if all(orders) else None,
                bearing=stated.get("bearing_id", stated.get("run_id")),
                channel=row["channel"],
                unit=unit,
            )
        )
    _warn(name, "these channels have no label where the fault is elsewhere or in doubt", unlabelled)
    _warn(name, "these channels have no orders, as their shaft's speed is in doubt", in_doubt)
    return recordings


def _fault(row: dict[Any, Any], sensors: set[str]) -> str | None:
    """The faults at this sensor, and those that no other sensor is known to be nearer to."""
    if "sca_label" in row and row["case"] == 11:  # labelled normal, but described as misaligned
        return None
    place, faults = row["sensor_location"], set()
    kinds, locations = row["fault_type"].split("+"), row["fault_location"].split("+")
    for kind, location in zip(kinds, locations * len(kinds), strict=False):  # one `unknown` for all
        other_bearing = "bearing" in place and "bearing" in location
        elsewhere = other_bearing or any(_is_at(sensor, location) for sensor in sensors)
        if place == "unknown" or _is_at(place, location) or not elsewhere:
            faults.add(_FAULT_NAMES.get(kind, kind))
    return "+".join(sorted(faults)) if faults - {"unknown"} else None


def _is_at(sensor: str, fault: str) -> bool:
    """Whether one place is or contains the other, as `motor` contains `motor_bearing_de`."""
    return f"{sensor}_".startswith(f"{fault}_") or f"{fault}_".startswith(f"{sensor}_")


def load_collection_runs(
    name: str, where: str | None = None, *, folder: PathLike | None = None
) -> list[Run]:
    """One `Run` for each bearing that was run to failure, with a channel for each accelerometer.

    A bearing that survived its test is left out, with a warning. Volts with a stated sensitivity
    become g.

    Args:
        name, folder: As for `load_collection`.
        where: Choose runs or channels, such as `"run_id == 'test2' and channel == 'bearing1'"`.

    Example:
        >>> from bearing_tf.datasets import load_collection_runs
        >>> load_collection_runs("xjtu_sy")  # doctest: +SKIP
    """
    dataset, whole, table = _open(name, where, folder)
    if "run_id" not in table or not {"time_s", "shaft_cycles"} & set(table):
        raise ValueError(f"{name} holds no runs to failure; use load_collection.")
    if "time_s" not in table:
        # Such a rig runs at its commonest speed, and is only sped up briefly to be measured.
        shaft_hz = whole.speed_rpm.mode()[0] / 60
        table = table.assign(
            time_s=table.shaft_cycles / shaft_hz, rul_s=table.rul_cycles / shaft_hz
        )
        usual = table.speed_rpm == table.speed_rpm.mode()[0]
        _warn(name, "snapshots at these speeds in rpm are left out", set(table.speed_rpm[~usual]))
        table = table[usual]
    if "failed_bearing" in table:
        pairs = zip(table.bearing_number, table.failed_bearing, strict=True)
        failed = np.array([f"bearing_{number}" in listed.split("+") for number, listed in pairs])
        if not failed.any():
            raise ValueError(f"No bearing of {name} where {where} failed; use load_collection.")
        _warn(name, "these bearings survived, and are left out", set(table.run_id[~failed]))
        table = table[failed]
    else:
        shared = set(table.run_id[table.bearing_number != ""])
        _warn(name, "these bearings shared a test, and which of them failed is not stated", shared)
    return [
        _run(dataset, str(run_id), rows) for run_id, rows in table.groupby("run_id", sort=False)
    ]


def _run(dataset: Any, name: str, rows: pd.DataFrame) -> Run:
    times_s, channels = np.unique(rows.time_s.to_numpy(float)), list(rows.channel.unique())
    complete = len(rows) == len(times_s) * len(channels)
    if not complete or rows.fs.nunique() > 1 or rows.duplicated(["time_s", "channel"]).any():
        raise ValueError(
            f"The run {name} of {dataset.name} does not have each channel once at each time, at "
            "one sample rate; choose channels with `where`."
        )
    samples = rows.n_samples.min()
    if rows.n_samples.max() > samples:
        _warn(dataset.name, f"snapshots are cut to the shortest, {samples} samples, in", {name})
    snapshots = np.empty((len(times_s), samples, len(channels)), np.float32)
    for row in rows.to_dict("records"):
        at, channel = times_s.searchsorted(row["time_s"]), channels.index(row["channel"])
        snapshots[at, :, channel] = _signal(dataset, row)[0][:samples]
    return Run(name, snapshots, times_s, rows.fs.max(), (rows.time_s + rows.get("rul_s", 0)).max())


def _signal(dataset: Any, row: dict[Any, Any]) -> tuple[np.ndarray, str | None]:
    """One row's samples, and their unit."""
    in_volts = row.get("sensitivity", "none") not in ("unknown", "none")
    signal = dataset.signal(row["signal_id"], unit="g" if in_volts else None).astype(np.float32)
    if (gaps := np.isnan(signal)).any():
        _warn(dataset.name, "gaps are filled with the signal's mean in", {row["channel"]})
        signal[gaps] = np.nanmean(signal)
    if in_volts:  # a sensor's bias voltage is no acceleration
        return signal - signal.mean(), "g"
    return signal, row["unit"] if row.get("unit") in UNITS else None


def _package() -> ModuleType:
    try:
        import bearing_datasets
    except ModuleNotFoundError:
        raise ModuleNotFoundError(
            "This data set needs the package bearing-datasets: pip install bearing-datasets"
        ) from None
    return bearing_datasets


def _open(
    name: str, where: str | None, folder: PathLike | None
) -> tuple[Any, pd.DataFrame, pd.DataFrame]:
    """The data set, the rows of all its acceleration signals, and those that `where` chooses."""
    root = data_set_folder("collections", folder)
    if not (root / name).is_dir():
        own = name in ("cwru", "mfpt")  # by these names, the command fetches our own selections
        remedy = f"fetch_collection({name!r})" if own else f"bearing-tf download {name}"
        raise FileNotFoundError(f"No {name} in {root}. Run `{remedy}`.")
    dataset = _package().open(name, root=root)
    if dataset.outdated:  # it has no standard places, on which the labels rest
        raise ValueError(f"{root / name} is in an old format; delete it and download it again.")
    whole = dataset.metadata()
    if "quantity" in whole:
        _check_acceleration(name, set(whole.quantity))
        whole = whole[whole.quantity == "acceleration"]
    try:
        table = whole.query(where) if where else whole
    except NameError, SyntaxError, KeyError, TypeError, TokenError:
        raise ValueError(f"{where!r} is no query on the columns {', '.join(whole)}.") from None
    if table.empty:
        raise ValueError(f"{name} has no acceleration signal where {where}.")
    if "run_id" in table:
        # Where one test holds several bearings, only a channel's name tells which it is on.
        number = table.channel.str.extract(r"^(?:bearing|acc_)(\d+)", expand=False).fillna("")
        run_id = table.run_id.astype(str) + ("_bearing" + number).where(number != "", "")
        table = table.assign(bearing_number=number, run_id=run_id)
    return dataset, whole, table


def _check_acceleration(name: str, quantities: set[str]) -> None:
    if "acceleration" not in quantities:
        raise ValueError(
            f"{name} has no channel that is stated to be acceleration (it has "
            f"{', '.join(sorted(quantities))}); read it with bearing-datasets itself."
        )


def _warn(name: str, message: str, subjects: set[Any]) -> None:
    if subjects:
        text = f"In {name}, {message}: {', '.join(map(str, sorted(subjects)))}."
        warnings.warn(text, skip_file_prefixes=(str(Path(__file__).parent),))
